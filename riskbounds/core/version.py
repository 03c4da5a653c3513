"""The package's version, and that of the JSON that it writes."""

VERSION = "0.2.0"
SCHEMA = 1
