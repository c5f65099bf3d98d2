source("helpers/checks.R")

# A library in which reticulate claims to be too old.
old <- file.path(tempfile(), "reticulate")
dir.create(old, recursive = TRUE)
writeLines(c("Package: reticulate", "Version: 1.28"), file.path(old, "DESCRIPTION"))
.libPaths(c(dirname(old), .libPaths()))
check(grepl("needs reticulate 1.38 or later, but found 1.28", try(loadNamespace("gaussgraph"), silent = TRUE)))
