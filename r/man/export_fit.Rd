\name{export_fit}
\alias{export_fit}
\alias{save_fit}
\alias{load_fit}
\title{Write and read fits}
\description{
\code{export_fit} writes the kind of file that its name ends in: an offline report (.html), the edges (.csv), the
graph (.graphml) or K (.mtx). \code{save_fit} and \code{load_fit} keep a whole fit, in a format that Python reads
too.
}
\usage{
export_fit(fit, path)
save_fit(fit, path)
load_fit(path)
}
\arguments{
  \item{fit}{A fit.}
  \item{path}{A file.}
}
\value{
\code{load_fit} gives the fit.
}
\examples{
export_fit(learn(example_data("marks")), tempfile(fileext = ".html"))
}
