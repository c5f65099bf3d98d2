\name{score}
\alias{score}
\alias{expected_score}
\alias{entropy}
\alias{divergence}
\alias{minimum_score}
\alias{bregman}
\alias{distribution}
\title{Proper scoring rules}
\description{
\code{score} is the loss for quoting a distribution when \code{x} happens; less is better. \code{expected_score} is
its mean under \code{truth}, \code{entropy} the least such mean, and \code{divergence} their difference.
\code{minimum_score} estimates parameters by the least mean score.
}
\usage{
score(x, quote, rule = "logarithmic")
expected_score(truth, quote, rule = "logarithmic")
entropy(truth, rule = "logarithmic")
divergence(truth, quote, rule = "logarithmic")
minimum_score(x, family, start, rule = "logarithmic")
bregman(phi, derivative)
distribution(name, ...)
}
\arguments{
  \item{x}{Outcomes: values, rows, or categories, which are counted from 1 or matched to the names of the
    probabilities.}
  \item{quote, truth}{A vector of probabilities, a matrix with one such in each row, a \code{distribution}, or a
    fit.}
  \item{rule}{"logarithmic", "brier", "spherical", "hyvarinen", or a \code{bregman} rule.}
  \item{family}{A function from the parameters to a quote.}
  \item{start}{The first parameters. Their names are kept.}
  \item{phi, derivative}{A concave function that is zero at zero, and its derivative. Both take vectors.}
  \item{name, ...}{A distribution of \code{scipy.stats}, and its parameters.}
}
\value{
Numbers. \code{minimum_score} gives an object with \code{coef}, \code{vcov} and \code{confint} methods.
}
\examples{
score(1:2, c(0.75, 0.25), "brier")
divergence(distribution("norm"), distribution("norm", loc = 1))
}
