"""The Frank–Wolfe formulas, gathered for the public API."""

from riskbounds.theory.frank_wolfe import (
    curvature_bound,
    frank_wolfe_rate,
    frank_wolfe_step,
    gaussian_chi_squared,
    laplace_chi_squared,
    laplace_chi_squared_bound,
)

__all__ = [
    "curvature_bound",
    "frank_wolfe_rate",
    "frank_wolfe_step",
    "gaussian_chi_squared",
    "laplace_chi_squared",
    "laplace_chi_squared_bound",
]
