"""This project's own results, in the order of docs/derivations.md."""
