"""Claims of two papers and of docs/derivations.md. Run them: `riskbounds verify paper_checks`."""
