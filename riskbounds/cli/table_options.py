"""The flags that say how to read a table, for every command that takes one."""

import click

from riskbounds.cli.shell import option

TABLE_OPTIONS = [
    option("target", "The column to predict, by name or number from 1. [default: the last]", str),
    option("positive", "The target's label to tell from all the others.", str, metavar="LABEL"),
    option(
        "missing", "For missing or non-numeric cells: error, drop or impute. [default: error]", str
    ),
    option("categorical", "Columns of labels that look like numbers.", str, metavar="A,B"),
    option(
        "missing_values",
        "The spellings of a missing cell, besides the empty one. [default: ?, NA, N/A, NaN, null]",
        str,
        metavar="A,B",
    ),
    option("numeric", "Columns to use as numbers, whatever they look like.", str, metavar="A,B"),
    option("ignore", "Columns to leave out.", str, metavar="A,B"),
    option(
        "header",
        "Whether the table starts with names. [default: detected]",
        click.BOOL,
        metavar="yes|no",
    ),
    option("delimiter", "comma, semicolon, tab, bar or space. [default: detected]", str),
    option("decimal", "The decimal mark: point or comma. [default: detected]", str),
    option("sheet", "A workbook's sheet, by name. [default: the first of the longest]", str),
]
