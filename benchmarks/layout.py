"""Edge crossings of the line diagram, against Graphviz `dot`; and the explorer on a large lattice.

One geometric count serves both: the pairs of edges that share no concept and cross as drawn.
`dot` may curve its edges, and gets the better of two runs: with the labels and with bare nodes.
"""

import json
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import harness
import numpy as np

import fuzzyfca as ff
from fuzzyfca.plotting.diagram.dot import render_dot
from fuzzyfca.plotting.diagram.lattice import build_lattice_drawing

CONTEXTS = ("livingbeings_en", "tealady", "music_en", "planets_en", "driveconcepts_en")


def iter_lattices(data):
    if data is not None:
        for name in CONTEXTS:
            yield name, ff.concept_lattice(ff.read(data / "contexts" / "fcatools" / f"{name}.cxt"))
        context, implied = ff.scale(ff.read_table(data / "classify" / "iris.csv"))
        yield "iris, scaled", ff.concept_lattice(context, constraints=implied)
    for seed, shape in enumerate([(8, 7), (12, 9), (16, 10), (24, 12)]):
        crosses = np.random.default_rng(seed).random(shape) < 0.4
        yield f"random {shape[0]} × {shape[1]}", ff.concept_lattice(crosses)


def count_crossings(ends, paths):
    """`paths` holds the corners of each edge, and `ends` its two concepts."""

    def turns_left(a, b, c):
        u, v = b - a, c - a
        return u[..., 0] * v[..., 1] > u[..., 1] * v[..., 0]

    ends = np.array(ends)
    owners = np.repeat(np.arange(len(paths)), [len(path) - 1 for path in paths])
    starts, stops = np.vstack([p[:-1] for p in paths]), np.vstack([p[1:] for p in paths])
    total = 0
    for edge, path in enumerate(paths):
        others = (owners > edge) & ~np.isin(ends, ends[edge]).any(axis=1)[owners]
        a, b, c, d = path[:-1, None], path[1:, None], starts[others], stops[others]
        meet = (turns_left(a, b, c) != turns_left(a, b, d)) & (
            turns_left(c, d, a) != turns_left(c, d, b)
        )
        total += len(set(owners[others][meet.any(axis=0)]))
    return total


def run_dot(source):
    process = subprocess.run(
        ["dot", "-Tjson0"], input=source.encode(), capture_output=True, check=True
    )
    return json.loads(process.stdout)


def count_dot_crossings(graph):
    t = np.linspace(0, 1, 5)[1:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    paths = []
    for edge in graph["edges"]:
        controls = np.array([point.split(",") for point in edge["pos"].split()], float)
        curves = (weights @ controls[first : first + 4] for first in range(0, len(controls) - 1, 3))
        paths.append(np.vstack([controls[:1], *curves]))
    return count_crossings([(edge["tail"], edge["head"]) for edge in graph["edges"]], paths)


def compare_with_peer(lattice):
    labelled = render_dot(build_lattice_drawing(lattice, top=len(lattice)))
    bare = "digraph { edge [dir=none]; " + "; ".join(re.findall(r"n\d+ -> n\d+", labelled)) + "}"
    (drawing, seconds), (graph, dot_seconds) = harness.time_interleaved(
        lambda: build_lattice_drawing(lattice, top=len(lattice)),
        lambda: run_dot(labelled),
        rounds=2,
    )
    ends = [edge[:2] for edge in drawing.edges]
    ours = count_crossings(ends, [drawing.centers[list(pair)] for pair in ends])
    peer_result = min(count_dot_crossings(graph), count_dot_crossings(run_dot(bare)))
    dot_width = float(graph["bb"].split(",")[2])
    return (
        len(lattice),
        len(ends),
        ours,
        peer_result,
        drawing.size[0],
        dot_width,
        seconds,
        dot_seconds,
    )


def time_explorer(lattice, chromium):
    from playwright.sync_api import sync_playwright

    with tempfile.TemporaryDirectory() as directory, sync_playwright() as driver:
        path = Path(directory, "lattice.html")
        [(_, writing)] = harness.time_interleaved(
            lambda: ff.write(lattice, path), rounds=2, timeout=120
        )
        page = driver.chromium.launch(executable_path=chromium).new_page()
        start_time = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector(".node")
        opened = time.perf_counter()
        page.locator(".node").last.dispatch_event("click")
        page.wait_for_selector("#extent")
        clicked = time.perf_counter()
        return (
            len(lattice),
            path.stat().st_size / 1e6,
            writing,
            opened - start_time,
            clicked - opened,
        )


def main():
    options = harness.build_parser(__doc__).parse_args()
    columns = "concepts", "edges", "crossings", "dot", "width, pt", "dot", "seconds", "dot"
    harness.print_header("Line diagrams", "lattice", *columns)
    for name, lattice in iter_lattices(options.data):
        harness.print_row(name, *compare_with_peer(lattice))
    if chromium := shutil.which("chromium"):
        columns = "concepts", "MB", "write, s", "open, s", "click, s"
        harness.print_header("The explorer", "lattice", *columns)
        tables = {"random 620 × 30": np.random.default_rng(0).random((620, 30)) < 0.3}
        for name in ("tictactoe", "mushroom") if options.data else ():
            tables[name] = ff.read(options.data / "mining" / f"{name}.dat")
        for name, table in tables.items():
            harness.print_row(name, *time_explorer(ff.concept_lattice(table, n_jobs=1), chromium))


if __name__ == "__main__":
    main()
