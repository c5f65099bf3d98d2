\name{bootstrap}
\alias{bootstrap}
\alias{coef.gaussgraph_bootstrap}
\alias{confint.gaussgraph_bootstrap}
\title{Uncertainty of a learned graph}
\description{
Learns the graph again on resamples of the rows: by default on random halves, which keeps chance edges as rare as in
a new sample. The number of hidden factors is chosen once, on all the rows.
}
\usage{
bootstrap(data, resamples = 1000, level = 0.95, rng = NULL, ...)
\method{coef}{gaussgraph_bootstrap}(object, ...)
\method{confint}{gaussgraph_bootstrap}(object, parm, level = object$level, ...)
}
\arguments{
  \item{data}{A matrix or data frame of rows, a file's path, or \link{covariance}.}
  \item{resamples}{How many to draw.}
  \item{object, parm}{A result, and the pairs to give, by default all.}
  \item{level}{The coverage of the intervals.}
  \item{rng}{A seed. By default one is drawn from R's generator, so \code{set.seed} applies.}
  \item{...}{Options of \link{learn}, or \code{scheme = "replacement"} for the ordinary bootstrap.}
}
\value{
A list with the \code{fit} to all rows, an \code{edge_table} of inclusion rates and intervals, the sparse matrix
\code{inclusion}, and the numbers of resamples that were \code{degenerate} or \code{failed}. \code{coef} and
\code{confint} give the table's partial correlations and their intervals.
}
\examples{
resampled <- bootstrap(example_data("marks"), resamples = 50)
plot(resampled)
}
