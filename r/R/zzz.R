# R enforces a version in Imports only for packages that NAMESPACE imports from, and these are called with `::`.
.onLoad <- function(libname, pkgname) {
  field <- function(package, name) read.dcf(system.file("DESCRIPTION", package = package), name)[[1]]
  imports <- field(pkgname, "Imports")
  for (bound in regmatches(imports, gregexpr("[[:alnum:].]+\\s+\\(>=\\s+[0-9.-]+", imports))[[1]]) {
    words <- strsplit(bound, "\\s+")[[1]]
    found <- if (nzchar(system.file(package = words[1]))) field(words[1], "Version") else "none"
    if (found == "none" || package_version(found) < words[3]) {
      refuse("gaussgraph needs ", words[1], " ", words[3], " or later, but found ", found,
             ". Run install.packages(\"", words[1], "\"), and restart R.")
    }
  }
}
