"""Errors, validation, records, arithmetics and searches. Nothing here is public."""
