\name{bootstrap}
\alias{bootstrap}
\title{Uncertainty of a learned graph}
\description{
Learns the graph again on resamples of the rows: by default on random halves, which keeps chance edges as rare as in
a new sample.
}
\usage{
bootstrap(data, resamples = 1000, level = 0.95, rng = NULL, ...)
}
\arguments{
  \item{data}{A matrix or data frame of rows, a file's path, or \link{covariance}.}
  \item{resamples}{How many to draw.}
  \item{level}{The coverage of the intervals.}
  \item{rng}{A seed. By default one is drawn from R's generator, so \code{set.seed} applies.}
  \item{...}{Options of \link{learn}, or \code{scheme = "replacement"} for the ordinary bootstrap.}
}
\value{
A list with the \code{fit} to all rows, an \code{edge_table} of inclusion rates and intervals, the sparse matrix
\code{inclusion}, and the numbers of resamples that were \code{degenerate} or \code{failed}.
}
\examples{
resampled <- bootstrap(example_data("marks"), resamples = 50)
plot(resampled)
}
