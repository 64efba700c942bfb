"""Every public function and command, on a small input, a large one and one ten times larger.

A step is in proportion if its time grows about tenfold. Memory, which needs Linux, is the peak at
the largest size: what a function adds, and a command's whole process. `--data` adds real tables.
"""

import contextlib
import ctypes
import re
import subprocess
import sys
import tempfile
import time
import warnings
from functools import cache, cached_property, partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from harness import build_parser, measure_process, print_header, print_row, time_interleaved
from inputs import make_baskets
from matplotlib.figure import Figure

import fuzzyfca as ff

ANIMALS = Path(__file__).parent.parent / "examples" / "animals.csv"
SMALL = 40


class Inputs:
    """Seeded inputs of `n` rows, each made when it is first needed."""

    def __init__(self, n):
        self.n = n
        self.constraints = ff.Constraints({"a0": "a1", "a2": ["a1", "a3"]}, [["a4", "a5", "a6"]])

    @cached_property
    def degrees(self):
        rng = np.random.default_rng(0)
        return rng.random((self.n, 12)).round(2) * (rng.random((self.n, 12)) < 0.6)

    @cached_property
    def graded(self):
        return ff.Context(self.degrees, attributes=[f"a{index}" for index in range(12)])

    @cached_property
    def partial(self):
        degrees = np.where(self.degrees > 0.9, np.nan, self.degrees)
        return ff.Context(degrees, attributes=self.graded.attributes, missing="unknown")

    @cached_property
    def covering(self):
        return self.constraints | ff.Constraints(exactly_one=[["a7", "a8", "a9"]])

    @cached_property
    def sparse(self):
        return ff.Context(make_baskets(self.n, min(self.n, 1000), 4))

    @cached_property
    def lattice(self):
        return ff.concept_lattice(self.sparse, progress=False)

    @cached_property
    def rules(self):
        return ff.association_rules(self.sparse, min_support=2, min_confidence=0.5, progress=False)

    @cached_property
    def table(self):
        rng = np.random.default_rng(0)
        kinds = rng.integers(3, size=self.n)
        values = rng.normal(size=(self.n, 8)) + 2 * rng.normal(size=(3, 8))[kinds]
        frame = pd.DataFrame(values.round(3)).add_prefix("x")
        return frame.assign(kind=np.array(["ash", "elm", "oak"])[kinds])

    @cached_property
    def baskets(self):
        return np.random.default_rng(0).integers(500, size=(self.n, 8)).astype(str).tolist()

    @cached_property
    def points(self):
        return self.table.drop(columns="kind")

    @cached_property
    def model(self):
        return make_fitter(ff.ConceptClassifier)(Inputs(min(self.n, 500)).table)

    @cached_property
    def exploration(self):
        return ff.Exploration(self.graded)

    def write_input(self, name):
        """The input that the stem names, in the format of the suffix."""
        path = Path(f"{self.n}-{name}")
        if not path.exists():
            save = {"model": ff.save_model, "exploration": ff.save_exploration}
            save.get(Path(name).stem, ff.write)(getattr(self, Path(name).stem), path)
        return path


def disable_progress(function, **options):
    return partial(function, progress=False, **options)


def make_writer(name):
    return lambda result: ff.write(result, name)


def expect_limit_error(context):
    with contextlib.suppress(ff.TooManyConceptsError):
        ff.concept_lattice(context, ff.OneSided(), max_concepts=10_000, progress=False)


def query_concepts(lattice):
    for index in range(0, len(lattice), len(lattice) // 100 + 1):
        assert lattice[index] in lattice and lattice.index(lattice[index]) == index


def traverse_covers(lattice):
    for index in range(0, len(lattice), len(lattice) // 10 + 1):
        lattice.meet(index, *lattice.upper_covers(lattice.join(index, 1)))


def make_fitter(classifier):
    return lambda table: disable_progress(classifier)().fit(
        table.drop(columns="kind"), table["kind"]
    )


# The name, the rows of the large input, the function, and the inputs that it takes.
FUNCTIONS = [
    ("Context", 100_000, ff.Context, "degrees"),
    ("Context.to_frame", 100_000, ff.Context.to_frame, "graded"),
    *[
        case
        for kind, suffix, n in [
            ("graded", "csv", 30_000),
            ("graded", "parquet", 30_000),
            ("graded", "xlsx", 1000),
            ("sparse", "dat", 30_000),
            ("sparse", "cxt", 1000),
            ("sparse", "cex", 3000),
        ]
        for case in [
            (f"write .{suffix}", n, make_writer(f"out.{suffix}"), kind),
            (f"read .{suffix}", n, ff.read, f"{kind}.{suffix}"),
        ]
    ],
    ("read baskets", 30_000, partial(ff.read, layout="baskets"), "sparse.dat"),
    ("Context.from_baskets", 30_000, ff.Context.from_baskets, "baskets"),
    ("read_table", 30_000, ff.read_table, "table.csv"),
    ("read_constraints", SMALL, ff.read_constraints, "constraints.toml"),
    ("read_scales", SMALL, lambda: ff.read_scales(ANIMALS.with_name("survey-scales.toml")), ""),
    ("scale", 30_000, ff.scale, "table"),
    ("Scaler", 30_000, lambda table: ff.Scaler().fit_transform(table), "table"),
    ("factorize_context", 30_000, disable_progress(ff.factorize_context), "graded"),
    ("proper premises", 30_000, disable_progress(ff.implications, basis="proper"), "graded"),
    ("transpose_context", 100_000, ff.transpose_context, "sparse"),
    ("complement_context", 100_000, ff.complement_context, "graded"),
    ("concatenate_contexts", 100_000, lambda part: ff.concatenate_contexts([part] * 2), "graded"),
    ("write rules .json", 3_000, make_writer("rules.json"), "rules"),
    ("clarify", 30_000, ff.clarify, "sparse"),
    ("reduce", 30_000, ff.reduce, "sparse"),
    ("repair", 30_000, lambda *given: ff.repair(*given).changes, "graded constraints"),
    ("repair, unknown cells", 30_000, lambda *given: ff.repair(*given).changes, "partial covering"),
    ("suggest, unknown cells", 30_000, disable_progress(ff.suggest_constraints), "partial"),
    ("suggest_constraints", 30_000, disable_progress(ff.suggest_constraints), "graded"),
    ("constraint_impact", 30_000, disable_progress(ff.constraint_impact), "graded constraints"),
    ("concept_lattice", 30_000, disable_progress(ff.concept_lattice), "sparse"),
    ("concept_lattice, top_k", 30_000, disable_progress(ff.concept_lattice, top_k=1000), "sparse"),
    ("concept_lattice, refused", 3000, expect_limit_error, "graded"),
    *[
        (
            f"count_concepts, {method}",
            3000,
            disable_progress(ff.count_concepts, method=method, top_k=100),
            "graded",
        )
        for method in (ff.OneSided(), ff.Closure(), ff.Closure("lukasiewicz", 5))
    ],
    (
        "iter_concepts",
        10_000,
        lambda c: sum(1 for _ in disable_progress(ff.iter_concepts)(c)),
        "sparse",
    ),
    ("estimate_concepts", 30_000, ff.estimate_concepts, "sparse"),
    ("build_hierarchy", 1000, lambda c: ff.build_hierarchy(c).to_frame(), "sparse"),
    (
        "compare_hierarchies",
        1000,
        lambda c: ff.compare_hierarchies(
            ff.build_hierarchy(c, min_support=2), ff.build_hierarchy(c)
        ),
        "sparse",
    ),
    ("granular_concepts", 30_000, lambda c: list(islice(ff.granular_concepts(c), 20)), "graded"),
    ("GranularSpace.to_frame", 1000, lambda c: ff.granular_concepts(c).to_frame(), "sparse"),
    ("Lattice.covers", 10_000, lambda lattice: ff.Lattice(lattice._store).covers, "lattice"),
    *[
        (f"Lattice.{name}", 10_000, getattr(ff.Lattice, name), "lattice")
        for name in ("intents", "extents", "stability", "lift", "to_frame", "__repr__")
    ],
    ("Lattice[i], in, index × 100", 10_000, query_concepts, "lattice"),
    ("Lattice.meet, join × 10", 10_000, traverse_covers, "lattice"),
    ("Lattice.concepts_of", 10_000, lambda lattice: lattice.concepts_of(["0", "1"]), "lattice"),
    *[
        (f"write lattice .{suffix}", n, make_writer(f"out.{suffix}"), "lattice")
        for suffix, n in [
            *[(suffix, 10_000) for suffix in ("parquet", "csv", "json", "txt")],
            *[(suffix, 1000) for suffix in ("xlsx", "svg", "html")],
        ]
    ],
    ("read_lattice", 10_000, ff.read_lattice, "lattice.parquet"),
    ("plot", 1000, lambda lattice: ff.plot(lattice, Figure().subplots()), "lattice"),
    ("implications", 10_000, disable_progress(ff.implications, min_support=2), "sparse"),
    ("association_rules", 10_000, disable_progress(ff.association_rules, min_support=2), "sparse"),
    (
        "association_rules, short",
        10_000,
        disable_progress(ff.association_rules, min_support=2, max_premise_size=2),
        "sparse",
    ),
    (
        "Concept.find_generators",
        10_000,
        lambda lattice: lattice[-2].find_generators(),
        "lattice",
    ),
    ("RuleSet.to_frame", 10_000, ff.RuleSet.to_frame, "rules"),
    ("find_subgroups", 10_000, disable_progress(ff.find_subgroups, target="kind"), "table"),
    ("check_rule", 30_000, lambda context: ff.check_rule(context, "a0", "a1"), "graded"),
    ("explore", 3000, lambda context: ff.explore(context, lambda _: True), "graded"),
    ("save_exploration", 3000, lambda state: ff.save_exploration(state, "out.json"), "exploration"),
    ("load_exploration", 3000, ff.load_exploration, "exploration.json"),
    *[
        (
            f"FuzzyCMeans, fuzzifier {p}",
            30_000,
            disable_progress(ff.FuzzyCMeans)(fuzzifier=p).fit,
            "points",
        )
        for p in (2, 1.7)
    ],
    ("ConceptClassifier.fit", 200, make_fitter(ff.ConceptClassifier), "table"),
    ("ConceptClassifier.predict", 3000, ff.ConceptClassifier.predict, "model points"),
    ("ConceptRuleClassifier.fit", 1000, make_fitter(ff.ConceptRuleClassifier), "table"),
    ("FCLSCLClassifier.fit", 100, make_fitter(ff.FCLSCLClassifier), "table"),
    (
        "find_label_issues",
        200,
        lambda t: disable_progress(ff.find_label_issues)(t.iloc[:, :8], t.kind),
        "table",
    ),
    ("save_model", 200, lambda model: ff.save_model(model, "out.safetensors"), "model"),
    ("load_model", 200, ff.load_model, "model.safetensors"),
]
COMMANDS = [
    (10_000, "concepts sparse.dat -o out.parquet"),
    (1000, "hierarchy sparse.dat -o out.ttl"),
    (1000, "compare sparse.dat sparse.dat"),
    (10_000, "count sparse.dat"),
    (10_000, "rules sparse.dat --min-support 2 -o out.csv"),
    (30_000, "repair graded.csv --constraints constraints.toml -o out.csv"),
    (30_000, "suggest graded.csv"),
    (30_000, "factorize graded.csv"),
    (30_000, "constraints constraints.toml"),
    (10_000, "subgroups table.csv --target kind -o out.html"),
    (30_000, "scale table.csv -o out.csv"),
    (30_000, "convert graded.csv out.parquet"),
    (3000, "explore graded.csv"),
    (30_000, "cluster table.csv --clusters 3 -o out.csv"),
    (200, "train table.csv --label kind -o out.safetensors"),
    (1000, "train table.csv --label kind --model rules -o out.safetensors"),
    (3000, "predict model.safetensors table.csv -o out.csv"),
    (200, "evaluate table.csv --label kind --folds 2"),
    (200, "labels table.csv --label kind"),
]
inputs = cache(Inputs)


def read_memory_megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure_call(function, *arguments):
    """Seconds, and the megabytes that the call added at its peak."""
    pa.default_memory_pool().release_unused()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before, start_time = read_memory_megabytes("VmRSS"), time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start_time, read_memory_megabytes("VmHWM") - before


def print_growth(name, n, small, large, larger):
    times = (1000 * seconds for seconds, _ in (small, large, larger))
    print_row(name, n, *times, larger[0] / large[0], round(larger[1]))


def run_function(function, needs, n):
    given = inputs(n)
    arguments = [
        given.write_input(need) if "." in need else getattr(given, need) for need in needs.split()
    ]
    return measure_call(function, *arguments)


def run_command(line, n):
    words = (inputs(n).write_input(w) if "." in w and "out." not in w else w for w in line.split())
    return measure_process("-m", "fuzzyfca", *words)


def time_start_up():
    lines = {
        'python -c "import numba, pandas"': ("-c", "import numba, pandas"),
        "fuzzyfca concepts examples/animals.csv": ("-m", "fuzzyfca", "concepts", ANIMALS),
        "fuzzyfca --help": ("-m", "fuzzyfca", "--help"),
    }
    run = partial(subprocess.run, capture_output=True, check=True)
    results = time_interleaved(*(partial(run, [sys.executable, *line]) for line in lines.values()))
    print_header("Start-up", "command", "ms", "× the import")
    for name, (_, seconds) in zip(lines, results, strict=True):
        print_row(name, 1000 * seconds, seconds / results[0][1])


def time_real_tables(data):
    print_header("Real tables", "table", "concepts", "step", "ms", "MB")
    for name, min_support in ("mushroom", 0), ("retail", 50):
        context = ff.read(data / "mining" / f"{name}.dat")
        lattice = ff.concept_lattice(context, min_support=min_support, progress=False)
        for step in "covers", "extents", "stability":
            method = getattr(ff.Lattice, step)
            seconds, peak = measure_call(getattr(method, "func", method), lattice)
            print_row(name, len(lattice), step, 1000 * seconds, round(peak))


def main():
    options = build_parser(__doc__)
    options.add_argument("names", nargs="*", help="run only the rows whose name holds one of these")
    chosen = options.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # what a format leaves out is no news here
    data = chosen.data and chosen.data.resolve()

    def is_selected(name):
        return not chosen.names or any(part in name for part in chosen.names)

    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        print_header(
            "Every function and command",
            *("step", "n, rows", f"{SMALL} rows, ms", "n, ms", "10 n, ms", "growth", "MB"),
        )
        for name, n, function, needs in FUNCTIONS:
            if is_selected(name):
                try:
                    run_function(function, needs, SMALL)  # loads the kernels
                except ff.MissingExtraError:
                    continue
                sizes = SMALL, n, 10 * n
                print_growth(name, n, *(run_function(function, needs, size) for size in sizes))
        for n, line in COMMANDS:
            if is_selected(name := f"fuzzyfca {line.split()[0]}"):
                run_command(line, SMALL)  # compiles, the first time
                print_growth(name, n, *(run_command(line, size) for size in (SMALL, n, 10 * n)))
        if is_selected("start-up"):
            time_start_up()
        if data and is_selected("real"):
            time_real_tables(data)


if __name__ == "__main__":
    main()
