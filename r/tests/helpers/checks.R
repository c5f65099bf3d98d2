options(warn = 2)

check <- stopifnot

near <- function(found, expected, tolerance = 1e-6) stopifnot(all.equal(found, expected, tolerance = tolerance))

prints <- function(x, pattern) stopifnot(any(grepl(pattern, utils::capture.output(print(x)))))

refused <- function(call, pattern, class = "gaussgraph_input_error") {
  error <- tryCatch(call, gaussgraph_error = identity)
  stopifnot(inherits(error, class), grepl(pattern, conditionMessage(error)))
}
