\name{plots}
\alias{plot.gaussgraph_fit}
\alias{plot.gaussgraph_posterior}
\alias{plot.gaussgraph_bootstrap}
\title{Pictures of results}
\description{
A fit is drawn as a network, whose edges are as wide as their partial correlations: blue if positive and orange if
negative, or colored by class with negative edges dashed. For a posterior the width is the probability. A bootstrap
is drawn as intervals, with the inclusion rates on the right.
}
\usage{
\method{plot}{gaussgraph_fit}(x, layout = NULL, labels = length(x$names) <= 100, ...)
\method{plot}{gaussgraph_posterior}(x, least = 0.5, layout = NULL,
  labels = length(x$names) <= 100, ...)
\method{plot}{gaussgraph_bootstrap}(x, edges = 30, ...)
}
\arguments{
  \item{x}{The result.}
  \item{layout}{A matrix with the position of each variable in a row, such as another plot returned. The default is
    the library's layout, or a circle for a posterior and for a fit from \code{readRDS}.}
  \item{labels}{Whether to show the names, or the text to show for each variable.}
  \item{least}{The least probability of an edge that is drawn.}
  \item{edges}{How many of the most often included edges to show.}
  \item{...}{Passed to \code{plot}, such as \code{main}.}
}
\value{
Invisibly, the layout or the table that was drawn.
}
\examples{
plot(learn(example_data("marks")), main = "Marks")
}
