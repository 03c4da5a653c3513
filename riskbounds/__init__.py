"""Compute and verify excess-risk bounds for variational inference."""

import lazy_loader

from riskbounds.core.version import VERSION

# The public names are listed in __init__.pyi and imported on first use, to keep start-up quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = VERSION
