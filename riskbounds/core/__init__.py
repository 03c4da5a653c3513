"""Errors, validation, records, files, arithmetics and searches. Nothing here is public."""
