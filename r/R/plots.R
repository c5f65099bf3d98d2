# Pictures in base graphics.

positive_color <- "#0072B2"
negative_color <- "#D55E00"

plot.gaussgraph_fit <- function(x, layout = NULL, labels = length(x$names) <= 100, ...) {
  if (is.null(layout) && is_live(x)) layout <- do.call(rbind, lapply(method(x, "layout"), unlist))
  edges <- x$edge_table
  fill <- rep("gray92", length(x$names))
  shared <- Filter(function(class) length(class) > 1, x[["model"]]$vertex_classes)
  fill[match(unlist(shared), x$names)] <- rep(grDevices::hcl.colors(length(shared), "Pastel 1"), lengths(shared))
  caption <- sub("^Factors: ", "", grep("^Factors: ", strsplit(attr(x, "text"), "\n")[[1]], value = TRUE))
  caption <- if (isTRUE(x[["factors"]] > 0)) caption[1]
  draw_network(x$names, edges, edges$partial_correlation, edge_colors(x), fill, layout, labels, ..., .caption = caption)
}

# By class if any edges share one, and otherwise NULL, which means by sign.
edge_colors <- function(fit) {
  shared <- Filter(function(class) nrow(class) > 1, fit[["model"]]$edge_classes)
  if (!length(shared)) return(NULL)
  key <- function(ends) {
    ends <- matrix(match(ends, fit$names), ncol = 2)
    paste(pmin(ends[, 1], ends[, 2]), pmax(ends[, 1], ends[, 2]))
  }
  colors <- rep("gray60", nrow(fit$edge_table))
  members <- match(key(do.call(rbind, shared)), key(as.matrix(fit$edge_table[c("source", "target")])))
  colors[members] <- rep(grDevices::hcl.colors(length(shared), "Dark 3"), vapply(shared, nrow, 0))
  colors
}

plot.gaussgraph_posterior <- function(x, least = 0.5, layout = NULL, labels = length(x$names) <= 100, ...) {
  edges <- x$edge_table[x$edge_table$probability >= least, ]
  draw_network(x$names, edges, edges$probability * sign(edges$partial_correlation), NULL, "gray92", layout, labels, ...)
}

plot_with <- function(.defaults, ...) {
  given <- list(...)
  do.call(graphics::plot, c(.defaults[!names(.defaults) %in% names(given)], given), quote = TRUE)
}

draw_network <- function(names, edges, weights, colors, fill, layout, labels, ..., .caption = NULL) {
  shown <- names
  if (is.character(labels) && length(labels) == length(names)) {
    shown <- in_order(labels, names)
    labels <- TRUE
  }
  if (!isTRUE(labels) && !isFALSE(labels)) refuse("labels is TRUE, FALSE, or ", length(names), " names.")
  angles <- 2 * pi * (seq_along(names) - 1) / length(names)
  layout <- layout %||% cbind(sin(angles), cos(angles))
  if (!is.matrix(layout) || !identical(dim(layout), c(length(names), 2L))) {
    refuse("layout is a matrix with a row for each of the ", length(names), " variables, and two columns.")
  }
  if (!is.null(rownames(layout))) layout <- layout[places(names, rownames(layout)), , drop = FALSE]
  dimnames(layout) <- list(names, c("x", "y"))
  limits <- apply(layout, 2, grDevices::extendrange, f = 0.15)
  before <- graphics::par(mar = c(1, 1, 3, 1), xpd = NA)
  on.exit(graphics::par(before))
  plot_with(list(x = limits[, 1], y = limits[, 2], type = "n", asp = 1, axes = FALSE, xlab = "", ylab = ""), ...)
  if (!is.null(.caption)) graphics::mtext(.caption, side = 1, line = -0.2, cex = 0.7)
  scale <- min(1, 6 / sqrt(length(names)))
  ends <- lapply(edges[c("source", "target")], function(side) layout[match(side, names), , drop = FALSE])
  if (length(weights)) {
    graphics::segments(
      ends$source[, 1], ends$source[, 2], ends$target[, 1], ends$target[, 2],
      lwd = 0.3 + 6 * scale * abs(weights) / max(abs(weights), na.rm = TRUE),
      col = colors %||% ifelse(weights < 0, negative_color, positive_color),
      lty = ifelse(!is.null(colors) & weights < 0, "21", "solid")
    )
  }
  inside <- labels && max(nchar(shown)) <= 3
  graphics::points(layout, pch = 21, bg = fill, col = "gray30", cex = scale * if (inside) 4 else 2.5)
  if (labels) graphics::text(layout, labels = shown, cex = 0.85 * scale, pos = if (!inside) 3, offset = 0.8 * scale)
  invisible(layout)
}

plot.gaussgraph_bootstrap <- function(x, edges = 30, ...) {
  table <- x$edge_table[seq_len(min(edges, nrow(x$edge_table))), ]
  if (!nrow(table)) refuse("No resample had an edge, so there is nothing to plot.")
  table <- table[order(table$partial_correlation), ]
  labels <- paste(table$source, table$target, sep = " : ")
  rows <- seq_along(labels)
  before <- graphics::par(mai = c(0.9, max(graphics::strwidth(labels, "inches", cex = 0.8)) + 0.3, 0.6, 0.7))
  on.exit(graphics::par(before))
  defaults <- list(
    x = table$partial_correlation, y = rows, xlim = range(0, table$lower, table$upper, table$partial_correlation),
    pch = ifelse(table$selected, 19, 1), yaxt = "n", xlab = "Partial correlation", ylab = ""
  )
  plot_with(defaults, ...)
  graphics::abline(v = 0, col = "gray70")
  graphics::segments(table$lower, rows, table$upper, rows)
  graphics::axis(2, rows, labels, las = 1, cex.axis = 0.8, gap.axis = -1)
  rates <- sprintf("%.0f%%", 100 * table$inclusion)
  graphics::axis(4, rows, rates, las = 1, cex.axis = 0.8, tick = FALSE, gap.axis = -1)
  invisible(table)
}
