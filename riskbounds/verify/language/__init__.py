"""What claims are written in: domains, relations and functions."""
