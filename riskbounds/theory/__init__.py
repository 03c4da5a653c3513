"""Formulas and bounds. A formula takes its arithmetic first: FLOATS, BALLS or SYMBOLS."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
