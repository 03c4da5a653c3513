from .kernels import Kernel as Kernel
