"""Storing a lattice, its edges beside odis, size estimates, and the work that a cluster shares."""

import heapq
import tempfile
import time
import tracemalloc
from concurrent.futures import Future
from functools import partial
from pathlib import Path

import inputs
import odis
from harness import build_parser, print_header, print_row, time_interleaved

import fuzzyfca as ff
from fuzzyfca.search import distributed, scheduler, workspace
from fuzzyfca.search.driver import Search
from fuzzyfca.search.problem import build_search_problem


def time_storage():
    print_header(
        "Graded tables, one thread",
        "table",
        "logic",
        "concepts",
        "count s",
        "store s",
        "× count",
        "peak MB",
    )
    for shape in ((50, 10), (100, 12)):
        for logic in ("godel", "lukasiewicz"):
            arguments = ff.Context(inputs.make_graded_table(*shape)), ff.Closure(logic)
            (count, counting), (stored, listing) = time_interleaved(
                partial(ff.count_concepts, *arguments, n_jobs=1),
                lambda arguments=arguments: len(ff.concept_lattice(*arguments, n_jobs=1)),
            )
            assert count == stored
            tracemalloc.start()
            ff.concept_lattice(*arguments, n_jobs=1)
            peak = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            print_row(
                "{} × {}".format(*shape), logic, count, counting, listing, listing / counting, peak
            )


def time_threads():
    print_header(
        "Two threads, on longer runs", "input", "support", "concepts", "1 thread s", "gain"
    )
    for name, table, min_support in [
        ("r300x52, 0.5", inputs.make_crisp_table(300, 52, 0.5), 0),
        ("r20000x55, 0.25", inputs.make_crisp_table(20_000, 55, 0.25), 0),
        ("r2000x40, 0.7", inputs.make_crisp_table(2000, 40, 0.7), 250),
        ("baskets 1,000,000 x 1,000", inputs.make_baskets(1_000_000, 1000, 8), 10),
    ]:
        count = partial(ff.count_concepts, ff.Context(table), min_support=min_support)
        (actual, one), (again, two) = time_interleaved(
            partial(count, n_jobs=1), partial(count, n_jobs=2), rounds=3
        )
        assert actual == again
        print_row(name, min_support, actual, one, one / two)


def time_edges(data):
    print_header("A lattice with its edges", "input", "edges", "odis s", "fuzzyfca s", "ratio")
    contexts = {"r100x30, 0.3": ff.Context(inputs.make_crisp_table(100, 30, 0.3))}
    if data:
        contexts["tictactoe"] = ff.read(data / "mining" / "tictactoe.dat")
    for name, context in contexts.items():
        with tempfile.TemporaryDirectory() as directory:
            ff.write(context, path := Path(directory, "table.cxt"))
            peer_result = odis.FormalContext.from_file(str(path))
        (expected, peer), (actual, own) = time_interleaved(
            lambda peer_result=peer_result: sum(
                len(peer_result.upper_neighbor(c.extent)) for c in peer_result.concepts()
            ),
            lambda context=context: len(ff.concept_lattice(context, n_jobs=1).covers),
        )
        assert actual == expected
        print_row(name, actual, peer, own, peer / own)


def check_estimates(data):
    print_header("Estimates", "input", "concepts", "estimate ÷ count", "in its range", "s")
    tables = list(inputs.iter_standard_inputs(data))
    if data:
        tables.append(("ryssel", ff.read(data / "contexts/conexp-clj/context_ryssel.cxt"), 0))
    for name, context, min_support in tables:
        count = ff.count_concepts(context, min_support=min_support)
        [(size, seconds)] = time_interleaved(
            partial(ff.estimate_concepts, context, min_support=min_support), rounds=1
        )
        print_row(
            name,
            count,
            size.size / count,
            "yes" if size.low <= count <= size.high else "no",
            seconds,
        )


class Simulation:
    """Runs each task here and now, and hands its result over when `n_workers` would have."""

    LATENCY = 0.01  # seconds from one task's end to the start of the next that depends on it

    def __init__(self, search, n_workers):
        self.search, self.free, self.due = search, [0.0] * n_workers, []
        self.now = self.work = 0.0

    def submit_task(self, search_range):
        start_time = time.process_time()
        result = distributed.run_remote_task(self.search, search_range)
        seconds = time.process_time() - start_time
        end = max(self.now + self.LATENCY, heapq.heappop(self.free)) + seconds
        heapq.heappush(self.free, end)
        self.work += seconds
        heapq.heappush(self.due, (end, id(result), future := Future(), result))
        return future

    def wait_for_task(self, finished):
        self.now, _, future, result = heapq.heappop(self.due)
        future.set_result(result)
        return finished.get()


def simulate_workers():
    print_header(
        "100 workers, simulated from measured tasks",
        "input",
        "concepts",
        "one worker s",
        "100 workers s",
        "gain",
    )
    for shape in ((400, 60, 0.5), (800, 64, 0.5)):
        simulation = Simulation(
            Search(
                build_search_problem(ff.Context(inputs.make_crisp_table(*shape))),
                store_intents=False,
            ),
            100,
        )
        slices = scheduler.schedule_tasks(
            simulation.submit_task, workspace.FULL_RANGE, 100, wait=simulation.wait_for_task
        )
        count = sum(result.n_concepts for _, result in slices)
        name = "r{}x{}, {}".format(*shape)
        print_row(name, count, simulation.work, simulation.now, simulation.work / simulation.now)


if __name__ == "__main__":
    data = build_parser(__doc__).parse_args().data
    assert len(
        ff.concept_lattice(inputs.make_crisp_table(9, 9, 0.5), ff.Closure()).covers
    )  # compile
    time_storage()
    time_threads()
    time_edges(data)
    check_estimates(data)
    simulate_workers()
