# Scoring rules, and score matching in exponential families.

as_rule <- function(rule) {
  if (inherits(rule, "gaussgraph_recipe")) return(rule)
  rules <- c("logarithmic", "brier", "spherical", "hyvarinen")
  if (!is_word(rule) || !rule %in% rules) refuse("rule is bregman(), or one of ", toString(sQuote(rules, FALSE)), ".")
  recipe(paste0("scoring.", rule))
}

bregman <- function(phi, derivative) recipe("scoring.Bregman", phi, derivative)

distribution <- function(name, ...) recipe("distribution", name, ...)

as_quote <- function(quote) if (is.numeric(quote)) I(quote) else quote

# R counts categories from one, and the library from zero.
as_outcomes <- function(x, quote) {
  if (inherits(quote, "gaussgraph_result")) return(as_rows(x, quote))
  if (!is.numeric(quote)) return(I(x))
  labels <- if (is.matrix(quote)) colnames(quote) else names(quote)
  count <- if (is.matrix(quote)) ncol(quote) else length(quote)
  by_name <- is.character(x) || is.factor(x) && !is.null(labels)
  categories <- if (by_name) match(as.character(x), labels) else match(as.numeric(x), seq_len(count))
  if (anyNA(categories)) {
    refuse("The outcome ", x[is.na(categories)][1], " is not among the categories: ",
           toString(if (by_name) labels else seq_len(count), 60), ".")
  }
  I(categories - 1)
}

score <- function(x, quote, rule = "logarithmic") method(as_rule(rule), "score", as_outcomes(x, quote), as_quote(quote))

expected_score <- function(truth, quote, rule = "logarithmic") compare("expected_score", truth, quote, rule)

divergence <- function(truth, quote, rule = "logarithmic") compare("divergence", truth, quote, rule)

compare <- function(name, truth, quote, rule) {
  if (is.numeric(truth) && is.numeric(quote) && !is.null(names(truth)) && length(truth) == length(names(quote))) {
    quote <- in_order(quote, names(truth))
  }
  method(as_rule(rule), name, as_quote(truth), as_quote(quote))
}

entropy <- function(truth, rule = "logarithmic") method(as_rule(rule), "entropy", as_quote(truth))

minimum_score <- function(x, family, start, rule = "logarithmic") {
  member <- function(theta) family(stats::setNames(theta, names(start)))
  labels <- if (!is.null(names(start))) as_labels(names(start))
  python("minimum_score", as_outcomes(x, family(start)), member, I(start), rule = as_rule(rule), names = labels)
}

exponential_family <- function(gradient, laplacian, names = NULL, ...) {
  recipe("ExponentialFamily", gradient, laplacian, names = if (!is.null(names)) as_labels(names), ...)
}

named_family <- function(name, ...) {
  known <- c("Bingham", "Gamma", "NonNegativeGaussian", "Polynomial", "TorusGraph", "VonMisesFisher")
  if (!is_word(name) || !name %in% known) refuse("name is one of ", toString(sQuote(known, FALSE)), ".")
  arguments <- lapply(list(...), function(x) if (inherits(x, "formula") || is_matrix(x)) as_model(x) else x)
  do.call(recipe, c(paste0("families.", name), arguments))
}

score_match <- function(x, family) {
  python("score_match", if (is.numeric(x) && is.null(dim(x))) I(x) else as_data(x), family)
}

learn_family <- function(data, family, ...) python("learn_family", as_data(data), family, ...)

coef.gaussgraph_parameters <- function(object, ...) object$theta

vcov.gaussgraph_parameters <- function(object, ...) object$covariance

confint.gaussgraph_parameters <- function(object, parm, level = 0.95, ...) {
  as_intervals(method(object, "table", level = level, ...), object$names, parm, level)
}
