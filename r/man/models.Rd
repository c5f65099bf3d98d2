\name{models}
\alias{models}
\alias{colored_graph}
\alias{linear_model}
\title{Graphs and models}
\description{
A graph is a formula of cliques such as \code{~ a:b:c + c:d}, a list of cliques, a matrix or data frame whose first
two columns are the ends of the edges, an adjacency matrix (dense or sparse), a file's path, or a fit. With a bare
list of edges a fit uses every column of the data, and otherwise only those that the model names.

\code{colored_graph} makes the entries of K equal within classes. \code{linear_model} lets K be any combination of
given symmetric matrices.
}
\usage{
colored_graph(vertex_classes, edge_classes = list(), kind = "rcon")
linear_model(basis)
}
\arguments{
  \item{vertex_classes}{A list of classes, each a vector of names or a formula such as \code{~ a + b}.}
  \item{edge_classes}{A list of classes, each a formula such as \code{~ a:b + c:d}, a matrix of two columns, or a
    list of pairs.}
  \item{kind}{"rcon" for equal entries of K, or "rcor" for equal partial correlations.}
  \item{basis}{A list of matrices. Its names label the parameters, and their dimnames the variables.}
}
\value{
A model for \link{fit} and \link{estimability}. It is checked when it is used.
}
\examples{
sons <- colored_graph(list(~ l1 + l2, ~ b1 + b2), list(~ l1:b1 + l2:b2, ~ l1:l2, ~ b1:b2))
coef(fit(example_data("frets"), sons))
}
