"""State mathematical claims, and have them proved, tested or refuted."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
