import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def make_table():
    """Rows with numbers, a category and an identifier, whose target is a class or a number."""

    def make(rows=160, *, binary=True, seed=0):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(
            {
                "id": rng.permutation(rows) + 1000,
                "height": rng.normal(170, 10, rows).round(1),
                "dose": rng.uniform(0, 2, rows).round(3),
                "site": rng.choice(["north", "south", "west"], rows),
            }
        )
        score = (table.height - 170) / 10 + np.sin(3 * table.dose) + (table.site == "north")
        score += rng.normal(0, 0.2, rows)
        return table.assign(
            outcome=np.where(score > 0.3, "Yes", "No") if binary else 50 + 8 * score
        )

    return make
