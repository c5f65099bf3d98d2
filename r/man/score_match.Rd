\name{score_match}
\alias{score_match}
\alias{exponential_family}
\alias{named_family}
\alias{learn_family}
\title{Score matching in exponential families}
\description{
\code{score_match} estimates the parameters of a family without its normalizing constant. \code{learn_family} learns
the graph of non-negative variables or of angles.
}
\usage{
score_match(x, family)
exponential_family(gradient, laplacian, names = NULL, ...)
named_family(name, ...)
learn_family(data, family, ...)
}
\arguments{
  \item{x, data}{A matrix or data frame of n rows and p columns, or a file's path. \code{x} may also be a vector.}
  \item{family}{An \code{exponential_family} or a \code{named_family}. For \code{learn_family}, "nonnegative" or
    "torus".}
  \item{gradient}{A function from a matrix of rows to the n by d by p array of the derivatives of the d statistics.}
  \item{laplacian}{A function from a matrix of rows to the n by d matrix of their Laplacians.}
  \item{names}{The names of the parameters.}
  \item{name}{"Gamma"; "Polynomial", with its degree; "VonMisesFisher" or "Bingham", with the dimension;
    "NonNegativeGaussian" or "TorusGraph", with a graph.}
  \item{...}{Further arguments, such as \code{base_gradient} and \code{weight} for a family, or
    \code{false_discovery_rate} for \code{learn_family}.}
}
\value{
\code{score_match} gives an object with \code{coef}, \code{vcov} and \code{confint} methods, and the components
\code{parameters} and \code{in_parameter_space}. \code{learn_family} gives a list with \code{graph},
\code{edge_table} and \code{parameters}.
}
\examples{
score_match(rgamma(500, shape = 3), named_family("Gamma"))
}
