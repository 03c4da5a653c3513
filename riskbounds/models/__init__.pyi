from .kernels import Kernel as Kernel
from .likelihood import Likelihood as Likelihood
from .likelihoods.custom import Custom as Custom
from .likelihoods.gaussian import Gaussian as Gaussian
from .likelihoods.logistic import Logistic as Logistic
from .likelihoods.poisson import Poisson as Poisson
from .likelihoods.square import Square as Square
