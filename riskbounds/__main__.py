"""`python -m riskbounds` is the `riskbounds` command."""

from riskbounds.cli.main import main

if __name__ == "__main__":
    main()
