"""Published PAC-Bayes bounds, and what `referee` says of each. See docs/published.md."""
