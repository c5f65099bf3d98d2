\name{independence_test}
\alias{independence_test}
\title{Test of conditional independence}
\description{
Tests whether two sets of variables are independent given others, assuming normal rows and no graph.
}
\usage{
independence_test(data, first, second, given = NULL, ...)
}
\arguments{
  \item{data}{A matrix or data frame of rows, a file's path, or \link{covariance}.}
  \item{first, second}{Names of variables.}
  \item{given}{Names. The default is all the others, and \code{character()} tests marginal independence.}
  \item{...}{The option \code{mean}.}
}
\value{
An \code{htest}.
}
\examples{
independence_test(example_data("marks"), "mechanics", "statistics", "algebra")
}
