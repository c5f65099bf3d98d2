\name{fit-methods}
\alias{fit-methods}
\alias{coef.gaussgraph_fit}
\alias{vcov.gaussgraph_fit}
\alias{confint.gaussgraph_fit}
\alias{logLik.gaussgraph_fit}
\alias{deviance.gaussgraph_fit}
\alias{anova.gaussgraph_fit}
\alias{fitted.gaussgraph_fit}
\alias{predict.gaussgraph_fit}
\alias{simulate.gaussgraph_fit}
\alias{log_density}
\title{Methods for a fit}
\description{
Estimates, tests, predictions and draws from the result of \link{fit}, \link{learn} or \link{learn_colors}.
}
\usage{
\method{coef}{gaussgraph_fit}(object, ...)
\method{vcov}{gaussgraph_fit}(object, ...)
\method{confint}{gaussgraph_fit}(object, parm, level = 0.95, ...)
\method{logLik}{gaussgraph_fit}(object, ...)
\method{deviance}{gaussgraph_fit}(object, ...)
\method{anova}{gaussgraph_fit}(object, other = NULL, ..., bartlett = FALSE)
\method{fitted}{gaussgraph_fit}(object, ...)
\method{predict}{gaussgraph_fit}(object, newdata, targets = NULL, ...)
\method{simulate}{gaussgraph_fit}(object, nsim = object$n, seed = NULL, ...)
log_density(object, x)
}
\arguments{
  \item{object}{A fit. For \code{log_density}, also a \link{g_wishart} law.}
  \item{parm, level}{The parameters, by default all, and the coverage of their intervals.}
  \item{other}{A nested fit to the same data. The default is the complete graph.}
  \item{bartlett}{Whether to apply Bartlett's correction.}
  \item{newdata, x}{New rows. A factor or text is matched to the fit's \code{levels}. For a law, \code{x} is a
    matrix K, or an array of draws.}
  \item{targets}{The variables to predict. The default is those that \code{newdata} lacks.}
  \item{nsim}{The number of rows to draw.}
  \item{seed}{A seed. By default one is drawn from R's generator, so \code{set.seed} applies.}
  \item{...}{Not used. The methods that compute refuse any further argument.}
}
\value{
\code{coef} gives the diagonal of K and then its edges, or one value for each color class or basis matrix.
With hidden factors K is \code{direct_precision}.
\code{vcov} and \code{confint} follow that order, and are refused for a learned model. \code{logLik} is the full
log-likelihood; it counts the parameters of K and of any loadings, and not the means, for \code{AIC} and \code{BIC}. \code{anova} gives
the likelihood-ratio test as an \code{htest}. \code{fitted} is the covariance matrix, with any hidden factors. \code{predict} gives
conditional means, with the attribute \code{variances}.
}
\examples{
model <- fit(example_data("marks"), ~ mechanics:vectors:algebra + algebra:analysis:statistics)
confint(model)
anova(model)
predict(model, data.frame(algebra = c(40, 60)), "statistics")
}
