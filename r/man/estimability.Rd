\name{estimability}
\alias{estimability}
\alias{is_jordan}
\title{Whether a model can be estimated}
\description{
\code{estimability} finds the fewest zero-mean rows for which the score matching estimate exists, with the reason.
\code{is_jordan} says whether the model is a Jordan algebra, in which that estimate equals the MLE.
}
\usage{
estimability(model, data = NULL, ...)
is_jordan(model)
}
\arguments{
  \item{model}{A graph or model in any form of \link{models}.}
  \item{data}{If given, the result also says which estimates exist for them.}
  \item{...}{The options \code{mean} and \code{rng}.}
}
\value{
A list with \code{threshold}, \code{proved} and \code{reason}, and for data \code{sme_exists}, \code{sme_definite},
\code{mle_exists} and \code{findings}. \code{is_jordan} gives \code{TRUE} or \code{FALSE}.
}
\examples{
estimability(~ a:b + b:c + c:d + d:a)
}
