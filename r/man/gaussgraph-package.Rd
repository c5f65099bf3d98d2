\name{gaussgraph-package}
\alias{gaussgraph-package}
\alias{gaussgraph}
\title{Gaussian graphical models}
\description{
An interface to the Python library gaussgraph, which does all the computing. Start with \link{learn} or \link{fit}.
}
\details{
Install the library in a Python, and name that Python in the environment variable \code{RETICULATE_PYTHON}, or with
\code{reticulate::use_python}, before the first call.

Options passed through \code{...} are those of the Python function of the same name. Variables are matched by name;
unnamed columns are called "1", "2" and so on.

Results are lists. \code{print} gives a short account, \code{summary} a longer one, and \code{as.data.frame} the
main table. \code{saveRDS} keeps their components, but not the Python object behind methods that compute, such as
\code{predict}.

A refusal is an error of class \code{gaussgraph_error}, and also of \code{gaussgraph_input_error},
\code{gaussgraph_not_estimable_error} or \code{gaussgraph_python_error}.
}
