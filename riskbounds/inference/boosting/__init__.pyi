from .formulas import curvature_bound as curvature_bound
from .formulas import frank_wolfe_rate as frank_wolfe_rate
from .formulas import frank_wolfe_step as frank_wolfe_step
from .formulas import gaussian_chi_squared as gaussian_chi_squared
from .formulas import laplace_chi_squared as laplace_chi_squared
from .formulas import laplace_chi_squared_bound as laplace_chi_squared_bound
