"""Scaling and repairing a large table, against reading it from a CSV file."""

import tempfile
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from harness import build_parser, print_header, print_row, time_interleaved
from pyarrow import csv

import fuzzyfca as ff

COLUMNS = 20
REPAIRED_COLUMNS = 50


def make_measurements(rng, n_rows):
    return {f"x{index}": rng.normal(50, 10, n_rows).round(3) for index in range(COLUMNS)}


def make_survey(rng, n_rows):
    """An identifier, 9 measurements with gaps, 3 counts, 5 categories and 2 answers."""
    columns = {"id": np.arange(n_rows) + 1}
    for index in range(9):
        values = rng.gamma(3, 10, n_rows).round(2)
        columns[f"x{index}"] = pa.array(values, mask=rng.random(n_rows) < 0.02)
    for index in range(3):
        columns[f"count {index}"] = rng.poisson(6, n_rows)
    for index in range(5):
        words = pa.array(["north", "south", "east", "west", "centre"])
        columns[f"area {index}"] = words.take(rng.integers(5, size=n_rows))
    for index in range(2):
        columns[f"answer {index}"] = pa.array(["yes", "no"]).take(rng.integers(2, size=n_rows))
    return columns


def assert_matches_reference(context, frame):
    """The term `high` of one column, from its definition."""
    middle, upper = frame["x0"].quantile([0.5, 0.75])
    expected = ((frame["x0"] - middle) / (upper - middle)).clip(0, 1)
    actual = context.select(attributes="x0: high").to_frame().iloc[:, 0]
    assert np.allclose(actual, expected, 0, 1e-6, equal_nan=True)


def make_constraints(rng, names):
    """60 requirements that lead up three layers, and 40 exclusions in the lowest."""
    low, middle, high = np.split(np.array(names), [30, 40])
    requires = {name: [str(rng.choice(middle))] for name in low.tolist()}
    requires |= {name: rng.choice(high, 3, replace=False).tolist() for name in middle.tolist()}
    pairs = [*combinations(low.tolist(), 2)]
    exclusive = [pairs[index] for index in rng.choice(len(pairs), 40, replace=False)]
    return ff.Constraints(requires, exclusive)


def time_scaling(path, n_rows):
    print_header(
        f"Reading and scaling {n_rows:,} × {COLUMNS}",
        *("table", "attributes", "pandas.read_csv, s", "read and scale, s", "× read_csv"),
    )
    for make in make_measurements, make_survey:
        table = pa.table(make(np.random.default_rng(0), n_rows))
        csv.write_csv(table, path, csv.WriteOptions(quoting_style="none"))
        del table
        (frame, peer), (context, ours) = time_interleaved(
            lambda: pd.read_csv(path), lambda: ff.scale(ff.read_table(path))[0], rounds=3
        )
        assert_matches_reference(context, frame)
        print_row(make.__name__, context.shape[1], peer, ours, ours / peer)


def time_repair(path, n_rows):
    rng = np.random.default_rng(0)
    names = [f"a{index}" for index in range(REPAIRED_COLUMNS)]
    constraints = make_constraints(rng, names)
    print_header(
        f"Repairing {n_rows:,} × {len(names)} under {len(constraints)} constraints",
        *("cells above 0", "strategy", "cells changed", "pandas.read_csv, s", "fuzzyfca.read, s"),
        *("repair, s", "× the faster reader"),
    )
    for density in 0.2, 1:
        table = {n: rng.random(n_rows).round(2) * (rng.random(n_rows) < density) for n in names}
        csv.write_csv(pa.table(table), path)
        del table
        (_, peer), (context, own) = time_interleaved(
            lambda: pd.read_csv(path).shape, lambda: ff.read(path), rounds=2
        )
        for strategy in "strongest", "complete", "levels":
            [(repair, ours)] = time_interleaved(
                partial(ff.repair, context, constraints, strategy), rounds=2
            )
            assert not len(ff.repair(repair.context, constraints))
            print_row(
                f"{density:.0%}", strategy, len(repair), peer, own, ours, ours / min(peer, own)
            )


def main():
    options = build_parser(__doc__)
    options.add_argument("--rows", type=int, default=1_000_000)
    n_rows = options.parse_args().rows
    with tempfile.TemporaryDirectory() as directory:
        time_scaling(Path(directory, "table.csv"), n_rows)
        time_repair(Path(directory, "table.csv"), n_rows)


if __name__ == "__main__":
    main()
