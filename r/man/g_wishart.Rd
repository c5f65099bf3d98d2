\name{g_wishart}
\alias{g_wishart}
\alias{log_normalizer}
\alias{wishart_mode}
\alias{mean.gaussgraph_g_wishart}
\alias{simulate.gaussgraph_g_wishart}
\alias{update.gaussgraph_g_wishart}
\title{The G-Wishart law}
\description{
The law of a precision matrix K with the zeros of a graph, whose density is proportional to \eqn{\det(K)^{(\delta -
2)/2} \exp(-\mathrm{tr}(KD)/2)}{det(K)^((delta - 2)/2) exp(-tr(KD)/2)}. See also \link{log_density}.
}
\usage{
g_wishart(graph, delta = 3, D = 1)
log_normalizer(law, rng = NULL, ...)
wishart_mode(law)
\method{mean}{gaussgraph_g_wishart}(x, rng = NULL, ...)
\method{simulate}{gaussgraph_g_wishart}(object, nsim = 1, seed = NULL, method = "auto", ...)
\method{update}{gaussgraph_g_wishart}(object, data, ...)
}
\arguments{
  \item{graph}{A graph in any form of \link{models}.}
  \item{delta}{A number above 2.}
  \item{D}{A symmetric matrix, a diagonal, or a multiple of the identity. Names are matched to the vertices.}
  \item{law, x, object}{A law.}
  \item{rng, seed}{A seed. By default one is drawn from R's generator, so \code{set.seed} applies.}
  \item{nsim}{The number of draws.}
  \item{method}{"exact", "mcmc", or "auto" for exact draws where they are affordable.}
  \item{data}{A matrix or data frame of rows, a file's path, or \link{covariance}.}
  \item{...}{The options \code{method}, \code{tolerance} and \code{draws} of \code{log_normalizer}, \code{draws} of
    \code{mean}, and \code{mean} of \code{update}.}
}
\value{
\code{g_wishart} gives the law, and \code{update} the posterior law. \code{log_normalizer} gives a list with
\code{value}, \code{error} and \code{method}. \code{simulate} gives an array with one matrix for each draw, as
\code{rWishart} does.
}
\examples{
law <- g_wishart(~ a:b + b:c + c:d + d:a)
log_normalizer(law)
simulate(law, 2)
}
