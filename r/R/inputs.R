# Data and models in R's forms, as calls to the library's constructors.

as_labels <- function(x) {
  if (anyNA(x)) refuse("The name of a variable is missing.")
  I(if (is.numeric(x)) format(x, scientific = FALSE, trim = TRUE) else as.character(x))
}

column_names <- function(x) {
  names <- as_labels(if (is.null(colnames(x))) seq_len(ncol(x)) else colnames(x))
  repeated <- anyDuplicated(names)
  if (repeated) refuse("Each column needs its own name, but '", names[repeated], "' is repeated.")
  names
}

is_matrix <- function(x) is.matrix(x) || inherits(x, "Matrix")

as_data <- function(data) {
  if (is_word(data)) return(path.expand(data))
  if (inherits(data, "gaussgraph_recipe")) return(data)
  if (is.data.frame(data)) return(bridge()$frame(as.list(column_names(data)), unname(lapply(data, as_column))))
  if (!is_matrix(data)) {
    refuse("Data are a matrix, a data frame, a file's path or covariance(), not of class ", class(data)[1], ".")
  }
  if (!all(dim(data))) refuse("The data need rows and columns, but are ", nrow(data), " by ", ncol(data), ".")
  recipe("Table", reticulate::tuple(as.list(column_names(data))), numbers(as.matrix(data)))
}

# Text, dates and unordered factors travel as text, for the library to read or to set aside with a note.
as_column <- function(column) {
  if (is.ordered(column)) column <- as.integer(column)
  if (is.numeric(column) || is.logical(column)) return(numbers(column))
  text <- enc2utf8(as.character(column))
  as.list(ifelse(is.na(text), "NA", text))
}

# New rows with no column names are in the order of the fit's variables.
as_rows <- function(x) {
  if (is.numeric(x) && is.null(dim(x))) x <- t(x)
  if (is.matrix(x) && is.null(colnames(x))) x else as_data(x)
}

as_model <- function(model) {
  if (inherits(model, "gaussgraph_recipe") || !is.null(attr(model, "recipe"))) return(model)
  if (inherits(model, "gaussgraph_fit")) return(if (is_live(model)) model else as_model(model$model %||% model$graph))
  if (is_word(model)) return(path.expand(model))
  if (inherits(model, "formula")) return(recipe("Graph.from_cliques", formula_terms(model)))
  if (is.data.frame(model)) return(edge_list(model[[1]], model[[2]], NULL))
  if (is_matrix(model) && is_edge_list(model)) return(edge_list(model[, 1], model[, 2], attr(model, "vertices")))
  if (is_matrix(model)) return(recipe("Graph.from_adjacency", model, square_names(model)))
  if (is.list(model) && !is.object(model)) return(recipe("Graph.from_cliques", unname(lapply(model, as_labels))))
  refuse("A model is a formula such as ~ a:b + b:c, a list of cliques, two columns of edges, an adjacency matrix, ",
         "colored_graph() or linear_model(), not an object of class ", class(model)[1], ".")
}

is_edge_list <- function(x) {
  if (ncol(x) != 2 || !is.matrix(x)) return(FALSE)
  if (nrow(x) != 2 || is.character(x)) return(TRUE)
  is.null(rownames(x)) && isTRUE(all(x >= 1, x == round(x), x[, 1] != x[, 2]))
}

edge_list <- function(source, target, vertices) {
  recipe("Graph", name_pairs(source, target), vertices = if (!is.null(vertices)) as_labels(vertices))
}

name_pairs <- function(source, target) unname(Map(c, as_labels(source), as_labels(target)))

square_names <- function(x) {
  if (is.null(colnames(x))) colnames(x) <- rownames(x)
  if (!is.null(rownames(x)) && !identical(rownames(x), colnames(x))) {
    refuse("The matrix must have the same names, in the same order, on its rows and on its columns.")
  }
  column_names(x)
}

# The terms between plus signs, each as the names between its colons or stars.
formula_terms <- function(formula) {
  if (length(formula) != 2) refuse("A model has no response: write ~ a:b + b:c.")
  operands <- function(part, signs) {
    if (is.call(part) && deparse(part[[1]]) %in% c(signs, "(")) {
      unlist(lapply(as.list(part)[-1], operands, signs))
    } else {
      list(part)
    }
  }
  name <- function(part) {
    if (is.call(part)) refuse("A formula joins names by ':' or '*' and terms by '+', but has ", deparse(part)[1], ".")
    as_labels(if (is.name(part)) as.character(part) else part)
  }
  lapply(operands(formula[[2]], "+"), function(term) I(vapply(operands(term, c(":", "*")), name, "")))
}

covariance <- function(matrix, n, ddof = 1, mean_known = FALSE) {
  matrix <- as.matrix(matrix)
  recipe("Covariance", matrix, n, square_names(matrix), ddof = ddof, mean_known = mean_known)
}

colored_graph <- function(vertex_classes, edge_classes = list(), kind = "rcon") {
  vertices <- function(class) as_labels(if (inherits(class, "formula")) unlist(formula_terms(class)) else class)
  edges <- function(class) {
    if (inherits(class, "formula")) return(formula_terms(class))
    if (is.matrix(class) || is.data.frame(class)) return(name_pairs(class[, 1], class[, 2]))
    unname(lapply(if (is.list(class)) class else list(class), as_labels))
  }
  classes <- function(x, each) unname(lapply(if (is.list(x)) x else list(x), each))
  recipe("ColoredGraph", classes(vertex_classes, vertices), classes(edge_classes, edges), kind = kind)
}

linear_model <- function(basis) {
  if (!is.list(basis) || !length(basis) || !all(vapply(basis, is_matrix, NA))) {
    refuse("The basis is a list of matrices.")
  }
  names <- square_names(basis[[1]])
  recipe("LinearModel", lapply(basis, in_order, names), names)
}

# A matrix or a vector with its rows and columns in the order of `names`, if it has names of its own.
in_order <- function(x, names) {
  own <- if (is_matrix(x)) colnames(x) else names(x)
  if (is.null(own)) return(x)
  order <- match(names, own)
  if (anyNA(order)) refuse("There is no entry for '", names[is.na(order)][1], "' among ", toString(own, 60), ".")
  if (is_matrix(x)) x[order, order, drop = FALSE] else unname(x[order])
}

print.gaussgraph_recipe <- function(x, ...) {
  cat(method(x, "__repr__"), "\n", sep = "")
  invisible(x)
}

`%||%` <- function(x, otherwise) if (is.null(x)) otherwise else x
