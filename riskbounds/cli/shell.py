"""What every command shares: options that default to the library's, --config, --json, --output."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from riskbounds.cli.delivery import Destination, deliver, refuse_overwriting
from riskbounds.cli.failures import ExitCode
from riskbounds.cli.terminal import Command, print_report, printing
from riskbounds.core.errors import InputError
from riskbounds.core.files import check_writable
from riskbounds.core.progress import working
from riskbounds.core.validation import refuse
from riskbounds.report.results import Report, report_format


class _Numbers(click.ParamType[Any]):
    """A number, a list 1,2 or a matrix [[2,1],[1,2]]. The library judges any other text."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        for parse in (int, float, self._listed):
            try:
                return parse(value)
            except ValueError:
                continue
        return value

    def _listed(self, text: str) -> list[Any]:
        if rows := re.fullmatch(r"\s*\[\s*\[(.*)\]\s*,?\s*\]\s*", text, re.DOTALL):
            return [self._listed(row) for row in re.split(r"\]\s*,\s*\[", rows[1])]
        parts = text.strip("[]() ").split(",")
        return [int(part) if part.strip().isdigit() else float(part) for part in parts]


NUMBERS = _Numbers()
PATH = click.Path(path_type=Path, readable=False)


def option(name: str, meaning: str, kind: Any = NUMBERS, **extra: Any) -> click.Option:
    """The flag for the keyword `name`. If it is not given, the library's default holds."""
    flag = "--" + name.rstrip("_").replace("_", "-")
    return click.Option([flag, name], help=meaning, type=kind, default=None, **extra)


class Picture(click.Option):
    """A flag that names a picture's file. `page` is the function in `plots.pages` that draws it."""

    def __init__(self, name: str, meaning: str, page: str) -> None:
        super().__init__(["--" + name.replace("_", "-"), name], help=meaning, type=PATH)
        self.page = page

    def destination(self, path: Path, curves: Any) -> Destination:
        # Matplotlib is slow to import.
        from riskbounds.plots import pages, style

        def draw(report: Report) -> None:
            with working(f"Drawing {path}", show=True):
                style.save_figure(getattr(pages, self.page)(report, curves), path)

        style.check_picture_path(path)
        return Destination(draw)


def shell(
    name: str,
    summary: str,
    parameters: Sequence[click.Parameter],
    run: Callable[..., Report],
    *,
    failed: Callable[[Any], bool] = lambda report: False,
    shared_config: Iterable[str] = (),
    kind: type[Command] = Command,
) -> click.Command:
    """A command that calls `run` with the options that were given, and delivers what it returns.

    It exits with 1 if `failed` says so of the report. `shared_config` names config keys of other
    commands that this one passes over, so that one file can serve them all.
    """
    pictures = {str(each.name): each for each in parameters if isinstance(each, Picture)}

    def callback(config: Path | None, **flags: Any) -> None:
        given = {key: value for key, value in flags.items() if value not in (None, ())}
        stored = (
            _configured(config, [*parameters, *delivery], shared_config, given) if config else {}
        )
        options = stored | given
        as_json, details = (_switch(key, options.pop(key, False)) for key in ("json", "details"))
        curves = options.pop("curves", None)
        files = {key: options.pop(key) for key in ("output", *pictures) if key in options}
        if curves and files.keys().isdisjoint(pictures):
            raise InputError(
                "`curves` chooses what `plot` or `plot_terms` draws: give one of them."
            )
        refuse_overwriting(files, options | {"config": config})
        with working(f"riskbounds {name}", show=True):
            destinations = [
                *([_saved(files["output"], details)] if "output" in files else []),
                Destination(partial(show, as_json=as_json, details=details), whole=as_json),
                *(
                    pictures[key].destination(files[key], curves or "all" * details)
                    for key in pictures
                    if key in files
                ),
            ]
            report = run(**options)
        code = deliver(report, destinations, command)
        raise click.exceptions.Exit(code or (ExitCode.VERDICT if failed(report) else ExitCode.DONE))

    def show(report: Report, *, as_json: bool, details: bool) -> None:
        with printing():
            if as_json:
                click.echo(report.to_json())
            else:
                print_report(report, command, details=details)

    source = option("config", "A TOML file of these options, or a saved result. Flags win.", PATH)
    delivery = [
        option("details", "Show every table, and draw every bound.", None, is_flag=True),
        option("json", "Print JSON instead of tables.", None, is_flag=True),
        option("output", "Also save the result, as .json, .md, .tex or .csv.", PATH),
    ]
    everything = [*parameters, source, *delivery]
    command = kind(name, callback=callback, params=everything, help=summary)
    return command


def _saved(path: Path, details: bool) -> Destination:
    whole = report_format(path) == ".json"
    check_writable(path)
    return Destination(lambda report: report.save(path, details=details), whole)


def _switch(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        refuse(name, value, "true or false")
    return value


def _configured(
    path: Path, parameters: Sequence[click.Parameter], shared: Iterable[str], given: Collection[str]
) -> dict[str, Any]:
    from riskbounds.cli.config import read_config

    kinds = {str(parameter.name): parameter.type for parameter in parameters}
    repeated = {item.name for item in parameters if item.nargs != 1 or item.multiple}
    flags = {flag: str(parameter.name) for parameter in parameters for flag in parameter.opts}
    stored = read_config(path, {name: name for name in (*kinds, *shared)} | flags, given)
    options = {key: value for key, value in stored.items() if key in kinds and value is not None}
    for key, value in options.items():
        if kinds[key] is PATH:
            # A config's paths are relative to it; a saved result's, to where it was run.
            folder = Path() if path.suffix.lower() == ".json" else path.parent
            if key in repeated and isinstance(value, list):
                options[key] = [_located(key, item, folder) for item in value]
            else:
                options[key] = _located(key, value, folder)
        elif kinds[key] is NUMBERS:
            options[key] = _unquoted(value)
    return options


def _unquoted(value: Any) -> Any:
    if isinstance(value, list):
        return [_unquoted(item) for item in value]
    return NUMBERS.convert(value, None, None) if isinstance(value, str) else value


def _located(name: str, value: Any, folder: Path) -> Path:
    if not isinstance(value, str) or not value or "\0" in value:
        refuse(name, value, "a path")
    return Path.home() / value[2:] if value.startswith("~/") else folder / value
