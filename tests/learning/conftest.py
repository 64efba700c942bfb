import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

import fuzzyfca as ff


@pytest.fixture(name="birds", scope="session")
def make_birds():
    """A mixed-type table, its ground truth, and labels of which 25% are wrong."""
    points, codes = make_blobs(240, centers=[[0, 0], [6, 0], [0, 6]], random_state=0)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "weight": 500 + 40 * points[:, 0],
            "span": 30 + points[:, 1],
            "ring": rng.choice(["red", "blue", "none"], 240),
            "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(99, size=240), "D"),
            "tame": rng.random(240) < 0.5,
            "planet": 3,
        },
        [f"no. {number}" for number in range(240)],
    )
    table.iloc[::40, 1] = np.nan
    table.iloc[7, 0] = 1e12
    names = np.array(["owl", "bat", "elk"])
    shifts = rng.integers(1, 3, 240) * (np.arange(240) % 4 == 1)
    return table, names[codes], names[(codes + shifts) % 3]


@pytest.fixture(name="fitted_model", scope="session")
def fit_model(birds):
    table, _, labels = birds
    return ff.ConceptClassifier().fit(table, labels)
