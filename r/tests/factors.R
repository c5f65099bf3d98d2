library(gaussgraph)
source("helpers/checks.R")

set.seed(1)
draw <- function(n, p) {
  x <- matrix(rnorm(n * p), n, p, dimnames = list(NULL, paste0("v", seq_len(p))))
  for (j in seq(2, p, by = 2)) x[, j] <- x[, j] + 0.7 * x[, j - 1]
  x + tcrossprod(matrix(rnorm(n * 2), n), cbind(1, rep(c(1, 1, -1, -1), length.out = p)))
}
n <- 400
p <- 24
x <- draw(n, p)

# The components and methods describe the whole model.
learned <- learn(x, factors = 2, robust = FALSE)
K <- as.matrix(learned$direct_precision)
sigma <- solve(K) + tcrossprod(learned$loadings)
check(learned$factors == 2, identical(dimnames(learned$loadings), list(colnames(x), c("factor_1", "factor_2"))))
check(inherits(learned$direct_precision, "dsCMatrix"), nrow(learned$factor_table) == 2)
near(fitted(learned), sigma)
near(as.matrix(learned$precision), solve(sigma))
near(unname(coef(learned)), unname(c(diag(K), K[learned$graph])))
densities <- -(mahalanobis(x, colMeans(x), sigma) + c(determinant(2 * pi * sigma)$modulus)) / 2
count <- p + nrow(learned$graph) + 2 * p - 1
near(c(logLik(learned)), sum(densities))
near(AIC(learned), 2 * count - 2 * sum(densities))
near(BIC(learned), log(n) * count - 2 * sum(densities))
near(log_density(learned, x), densities)
slopes <- solve(sigma[-1, -1], sigma[-1, 1])
near(c(predict(learned, x[1:5, -1])), c(sweep(x[1:5, -1], 2, colMeans(x)[-1]) %*% slopes) + mean(x[, 1]))
near(cov(simulate(learned, 20000, seed = 1)), sigma, 0.05)
prints(learned, "2 hidden factors removed")
pdf(NULL)
plot(learned, main = "Given two factors")

# A fit as the model keeps its factors, even after saveRDS.
new <- draw(n, p)
again <- fit(new, learned)
check(again$factors == 2, fit(new, learned$graph)$factors == 0, fit(new, learned, factors = 0)$factors == 0)
check(identical(rownames(vcov(again)), names(coef(again))), anova(again)$parameter == p * (p + 1) / 2 - count)
near(rowMeans(confint(again)), coef(again))
kept <- unserialize(serialize(learned, NULL))
near(fit(new, kept)$loadings, again$loadings)
refused(learn_colors(x, kept), "no hidden factors")
refused(learn(x, factors = 1.5), "whole number")
check(bootstrap(x, resamples = 4, factors = 2)$fit$factors == 2)

plain <- learn(example_data("marks"), factors = "auto")
check(plain$factors == 0, identical(dim(plain$loadings), c(5L, 0L)), identical(plain$precision, plain$direct_precision))

# A large fit forms its full precision matrix only on demand.
wide <- draw(100, 600)
large <- fit(wide, "empty", factors = 2, robust = FALSE)
check(!"precision" %in% names(large), identical(large$precision, large[["precision"]]))
near(as.matrix(large$precision), solve(fitted(large)))
tight <- fit(wide, "empty", factors = 2, robust = FALSE, memory = "4 MB")
check(length(coef(tight)) == 600)
refused(tight$precision, "direct_precision")
