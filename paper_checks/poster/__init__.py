"""The poster of Locatello et al. (2018) on boosting VI, with errata P1–P6."""
