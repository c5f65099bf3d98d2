"""What the score matching searches share: candidates, regressions and moves."""
