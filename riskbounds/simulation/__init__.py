"""Monte Carlo cross-checks of the bounds against real VI runs."""
