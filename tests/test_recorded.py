"""Seeded runs of each command still give the numbers that release 0.1.0 gave."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from riskbounds.cli.main import cli

TESTS = Path(__file__).parent
RECORDED = json.loads((TESTS / "recorded.json").read_text("utf-8"))


def figures(result):
    """The numbers of a result, each under a name that does not depend on its place."""
    found = {}
    for bound in result.get("bounds", ()):
        found[f"{bound['name']} at {bound['n']}"] = bound["value"]
    for size in result.get("samples", ()):
        found[f"least n by {size['name']}"] = size["n"]
    fits = {fit["id"]: fit for fit in result.get("measured", ())}
    for bound in (bound for bound in result.get("bounds", ()) if bound.get("measured_id")):
        for risk in ("gibbs", "bayes"):
            name = f"measured {risk} of {bound['name']} at {bound['n']}"
            found[name] = fits[bound["measured_id"]][risk]["value"]
    for claim in result.get("claims", ()):
        found[f"{claim['id']} is refuted"] = int(claim["status"] == "refuted")
    if result["command"] == "certify":
        found["measured certificate"] = result["bound"]
    if result["command"] == "curvature":
        found["measured curvature"] = result["curvature"]["upper"]
    return found


@pytest.mark.parametrize("line", RECORDED)
def test_a_seeded_run_gives_the_recorded_figures(line, monkeypatch):
    monkeypatch.chdir(TESTS)
    found = figures(json.loads(CliRunner().invoke(cli, [*line.split(), "--json"]).stdout))
    for name, value in RECORDED[line].items():
        # A fit stops within 1e-7 nats of its optimum, which fixes its risk to about 1e-3.
        tolerance = 1e-3 if name.startswith("measured") else 1e-9
        assert found[name] == pytest.approx(value, rel=tolerance), name
