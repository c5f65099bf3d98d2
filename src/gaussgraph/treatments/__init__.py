"""From what the user passes to a sample whose rows are as good as independent and Gaussian."""
