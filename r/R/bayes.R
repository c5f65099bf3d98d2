# The G-Wishart law and the posterior over graphs.

g_wishart <- function(graph, delta = 3, D = 1) {
  edges <- python("GWishart", as_model(graph))$graph
  # A bare list of edges has no order of its own, and may leave out isolated vertices.
  bare <- (is.data.frame(graph) || is_matrix(graph) && is_edge_list(graph)) && is.null(attr(graph, "vertices"))
  if (bare && is_matrix(D)) attr(edges, "vertices") <- square_names(D)
  as_law(python("GWishart", as_model(edges), delta, in_order(D, attr(edges, "vertices"))))
}

as_law <- function(law) {
  structure(law, python = NULL, recipe = recipe("GWishart", as_model(law$graph), law$delta, law$D))
}

log_normalizer <- function(law, rng = NULL, ...) method(law, "log_normalizer", rng = as_seed(rng), ...)

wishart_mode <- function(law) structure(method(law, "mode"), dimnames = dimnames(law$D))

mean.gaussgraph_g_wishart <- function(x, rng = NULL, ...) {
  structure(method(x, "mean", rng = as_seed(rng), ...), dimnames = dimnames(x$D))
}

simulate.gaussgraph_g_wishart <- function(object, nsim = 1, seed = NULL, method = "auto", ...) {
  draws <- python("sample", nsim, rng = as_seed(seed), method = method, .owner = to_python(object))
  structure(
    aperm(draws, c(2, 3, 1)),
    dimnames = c(dimnames(object$D), list(NULL)),
    method = attr(draws, "method"),
    effective_size = attr(draws, "effective_size")
  )
}

update.gaussgraph_g_wishart <- function(object, data, ...) as_law(method(object, "update", as_data(data), ...))

log_density.gaussgraph_g_wishart <- function(object, x) {
  if (length(dim(x)) == 3) return(apply(x, 3, log_density, object = object))
  method(object, "log_density", in_order(x, object$names))
}

posterior <- function(data, D = NULL, edge_prior = NULL, rng = NULL, ...) {
  names <- data_names(data, D, edge_prior)
  python(
    "posterior", as_data(data),
    D = in_order(D, names), edge_prior = in_order(edge_prior, names), rng = as_seed(rng), ...
  )
}

precision_posterior <- function(data, graph, D = NULL, rng = NULL, ...) {
  D <- in_order(D, data_names(data, D, graph = graph))
  python("precision_posterior", as_data(data), as_model(graph), D = D, rng = as_seed(rng), ...)
}

log_marginal_likelihood <- function(data, graph, D = NULL, rng = NULL, ...) {
  D <- in_order(D, data_names(data, D, graph = graph))
  python("log_marginal_likelihood", as_data(data), as_model(graph), D = D, rng = as_seed(rng), ...)
}

coef.gaussgraph_posterior <- function(object, ...) object$precision

as.double.gaussgraph_log_integral <- function(x, ...) x$value
