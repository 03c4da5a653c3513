"""Bounds against n on logarithmic axes, with any measured risks; and one bound's terms."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath

from matplotlib.axes import Axes

from riskbounds.core import validation
from riskbounds.core.errors import InputError
from riskbounds.guarantees.bounds import BoundReport
from riskbounds.plots import style
from riskbounds.plots.curves import Panel, Station, along_n
from riskbounds.plots.legends import add_legend
from riskbounds.plots.looks import BOUND_LOOKS, TERM_LOOKS, Look, looks_for

N_LABEL, RISK_LABEL = "sample size $n$", "excess risk"
_PAPERS = ("paper", "sharp")
_TOTAL = Look("black", "-", "o")


def plot_bounds(
    report: BoundReport, *, ax: Axes | None = None, names: Iterable[str] | str | None = None
) -> Axes:
    """Draw bounds against n, with any measured risks and the slope of each curve.

    Parameters
    ----------
    report : BoundReport
        The result of `bound` or `check`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure.
    names : list of str or "all", optional
        The bounds to draw. By default: the paper's, those that are best at some n, and your own.

    Returns
    -------
    matplotlib.axes.Axes
        The axes. A slope in the legend is fitted to the curve's last decade.

    Examples
    --------
    >>> import riskbounds
    >>> report = riskbounds.bound("logistic", n="1e2:1e6")
    >>> ax = riskbounds.plots.plot_bounds(report, names=["paper", "sharp"])
    >>> [line.get_label() for line in ax.lines]
    ['paper', 'sharp']
    """
    stations = _stations(report)
    looks = chosen_looks(stations, names)
    panel = Panel(style.prepared(ax), stations)
    draw_bounds(panel, looks)
    panel.ax.set(xlabel=N_LABEL, ylabel=RISK_LABEL)
    panel.ax.set_title(title(report), loc="left", fontsize=style.text_points(panel.ax))
    add_legend(panel.ax, panel.remarks())
    return panel.ax


def plot_terms(report: BoundReport, name: str, *, ax: Axes | None = None) -> Axes:
    """Draw the terms that add up to one bound, against n.

    Parameters
    ----------
    report : BoundReport
        The result of `bound` or `check`.
    name : str
        The bound.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes. A term is left out where it is zero.

    Examples
    --------
    >>> import riskbounds
    >>> ax = riskbounds.plots.plot_terms(riskbounds.bound("logistic", n="1e2:1e6"), "sharp")
    >>> ax.lines[0].get_label()
    'total'
    """
    stations = _stations(report)
    name = report[name][0].name
    panel = Panel(style.prepared(ax), stations)
    draw_terms(panel, name, term_looks(stations, [name]))
    panel.ax.set(xlabel=N_LABEL, ylabel=RISK_LABEL)
    panel.ax.set_title(style.literal(name), loc="left", fontsize=style.text_points(panel.ax))
    add_legend(panel.ax, panel.remarks())
    return panel.ax


def draw_bounds(panel: Panel, looks: Mapping[str, Look]) -> None:
    """These bounds, and all that was measured."""
    panel.bounds(looks)
    panel.measurements(looks)
    panel.shade_vacuous()
    if not panel.ax.has_data():
        panel.ax.text(0.5, 0.5, "No bound applies.", transform=panel.ax.transAxes, ha="center")


def draw_terms(panel: Panel, name: str, looks: Mapping[str, Look]) -> None:
    """One bound, and those of these terms that it has."""
    values = [station.bounds.get(name) for station in panel.stations]
    panel.curve("total", (v.value if v else None for v in values), _TOTAL)
    for term, look in looks.items():
        panel.curve(style.literal(term), (v.terms.get(term) if v else None for v in values), look)


def term_looks(stations: Sequence[Station], names: Iterable[str]) -> dict[str, Look]:
    """A look for each term of these bounds."""
    values = [s.bounds[name] for name in names for s in stations if name in s.bounds]
    return looks_for((term for value in values for term in value.terms), TERM_LOOKS)


def chosen_looks(stations: Sequence[Station], names: Iterable[str] | str | None) -> dict[str, Look]:
    """The bounds to draw, each with a look that does not depend on that choice."""
    looks = looks_for((name for station in stations for name in station.bounds), BOUND_LOOKS)
    if names is None:
        wanted = {name for station in stations for name in _worth_showing(station)}
    elif names == "all":
        wanted = {name for s in stations for name, bound in s.bounds.items() if bound.applies}
    else:
        listed = [names] if isinstance(names, str) else names
        wanted = {validation.choice("names", name, looks) for name in listed}
    return {name: look for name, look in looks.items() if name in wanted}


def title(report: BoundReport) -> str:
    """The model and the data, in a line."""
    setting = report.setting
    parts = [setting["model"], setting.get("algorithm"), f"M = {report.constants['dim']:,}"]
    parts.append("boosted" if setting.get("posterior") == "boosted" else None)
    parts.append(PurePath(setting["data"]).name if setting.get("data") else None)
    return style.literal(", ".join(filter(None, parts)), 50)


def _worth_showing(station: Station) -> set[str]:
    """The paper's bounds, the user's, any that is violated, and the least of each kind."""
    names, least = set(), {}
    applying = [bound for bound in station.bounds.values() if bound.applies]
    for bound in sorted(applying, key=lambda bound: -(bound.value or 0)):
        proven = getattr(bound, "proven", True)
        if bound.name in _PAPERS or not proven or getattr(bound, "holds", None) is False:
            names.add(bound.name)
        if proven:
            least[bound.conditional, bound.confidence, bound.risk] = bound.name
    return names | set(least.values())


def _stations(report: BoundReport) -> list[Station]:
    if not isinstance(report, BoundReport):
        raise InputError(f"Only a result of bound or check can be drawn, got {type(report)}.")
    return along_n(report)
