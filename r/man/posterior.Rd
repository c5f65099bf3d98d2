\name{posterior}
\alias{posterior}
\alias{precision_posterior}
\alias{log_marginal_likelihood}
\title{Bayesian inference on graphs}
\description{
\code{posterior} weighs all graphs, by enumeration or by Markov chains. \code{precision_posterior} gives credible
intervals on one graph, and \code{log_marginal_likelihood} the evidence for it. The prior of K is \link{g_wishart},
on the standardized variables.
}
\usage{
posterior(data, D = NULL, edge_prior = NULL, rng = NULL, ...)
precision_posterior(data, graph, D = NULL, rng = NULL, ...)
log_marginal_likelihood(data, graph, D = NULL, rng = NULL, ...)
}
\arguments{
  \item{data}{A matrix or data frame of rows, a file's path, or \link{covariance}.}
  \item{graph}{A graph in any form of \link{models}.}
  \item{D}{The prior's matrix, diagonal or multiple of the identity. The default is chosen from the data.}
  \item{edge_prior}{The prior probability of an edge, or a matrix of them.}
  \item{rng}{A seed. By default one is drawn from R's generator, so \code{set.seed} applies.}
  \item{...}{Options such as \code{delta}, and for \code{posterior} \code{method} ("enumerate" or "mcmc"),
    \code{decomposable}, \code{chains} and \code{sweeps}.}
}
\value{
\code{posterior} gives a list with the matrices \code{edge_probabilities}, \code{standard_errors} and
\code{precision} (which is its \code{coef}), \code{median_graph}, the data frames \code{edge_table} and
\code{top_graphs} (whose list \code{graph} holds each one's edges), \code{converged} and \code{r_hat}. \code{precision_posterior} has \code{precision} and
\code{edge_table}. \code{log_marginal_likelihood} has \code{value}, \code{error} and \code{method}.
}
\examples{
found <- posterior(example_data("frets"))
round(found$edge_probabilities, 2)
}
