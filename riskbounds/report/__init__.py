"""How a result is shown: as tables on a screen, in a notebook, in a file or in a paper."""
