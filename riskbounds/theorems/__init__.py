"""Referee a PAC-Bayes theorem: reduce it to a known one, or find a problem on which it fails."""
