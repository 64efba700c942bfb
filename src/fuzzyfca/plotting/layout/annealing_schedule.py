"""The annealing schedule of a layout: restarts, moves and temperatures. The seed is fixed."""

from itertools import product
from typing import NamedTuple

import numpy as np

from fuzzyfca._kernels.annealing import NO_NODE, CostWeights, Graph, LayoutState, anneal_layout
from fuzzyfca._utils.chunking import iter_row_slices
from fuzzyfca._utils.progress import Progress

_MOVES_PER_NODE_PAIR = 20
_FULL_TEMPERATURE_MOVES = 500  # per node; a shorter run starts at a lower temperature
_GREEDY_FRACTION = 0.07  # the last moves of a run are made at temperature 0
_WORK_PER_SLICE = 30_000_000  # moves × edges; interrupts are handled between slices


class GridLayout(NamedTuple):
    cell: np.ndarray
    layer: np.ndarray
    energy: float = 0.0


class _Stage(NamedTuple):
    temperature_range: tuple[float, float]
    overlap_weight: float
    min_moves_per_node: int
    max_moves: int  # summed over its runs
    max_runs: int


# Overlap costs add many local minima, so the first stage omits them.
_STAGES = (
    _Stage((9.0, 0.4), overlap_weight=0.0, min_moves_per_node=400, max_moves=450_000, max_runs=12),
    _Stage((0.6, 0.05), overlap_weight=1.8, min_moves_per_node=800, max_moves=250_000, max_runs=6),
)


def optimize_layout(
    graph: Graph, weights: CostWeights, initial: GridLayout, n_cells: int, iteration_factor: float
) -> GridLayout:
    """Anneal in two stages: restarts at high temperature, then refinement of the best layouts."""
    plans = [_plan_stage(graph, stage, iteration_factor) for stage in _STAGES]
    rng = np.random.default_rng(0)
    layouts = [initial]
    moves_per_slice = 1 + _WORK_PER_SLICE // (1 + len(graph.lower))
    n_total = sum(n_runs * len(temperatures) for n_runs, temperatures, _ in plans)
    n_done = 0
    with Progress("Laying out the diagram", n_total, enabled=iteration_factor >= 1) as progress:
        for n_runs, temperatures, overlap_weight in plans:
            weights = weights._replace(overlap=overlap_weight)
            layouts = [layouts[run % len(layouts)] for run in range(n_runs)]
            slices = iter_row_slices(len(temperatures), moves_per_slice)
            for run, moves in product(range(n_runs), slices):
                state = create_state(graph, layouts[run], n_cells)
                random_values = rng.random((moves.stop - moves.start, 4))
                energy = anneal_layout(graph, state, weights, temperatures[moves], random_values)
                layouts[run] = GridLayout(state.cell, state.layer, energy)
                progress.set_completed(n_done := n_done + len(random_values))
            layouts.sort(key=lambda layout: layout.energy)
    return layouts[0]


def _plan_stage(graph: Graph, stage: _Stage, factor: float) -> tuple[int, np.ndarray, float]:
    """Return the number of runs, the temperature of each move of a run, and the overlap weight."""
    n_nodes, n_edges, n_layers = len(graph.half_width), len(graph.lower), len(graph.layer_y)
    # The number of crossings that one move changes grows with the edge density.
    energy_scale = max(1.0, n_edges / n_nodes * (n_edges / n_layers) ** 0.5 / 3)
    target_moves = n_nodes * max(stage.min_moves_per_node, _MOVES_PER_NODE_PAIR * n_nodes)
    n_moves = int(min(target_moves, stage.max_moves * factor)) + 1
    n_runs = min(stage.max_moves * factor / n_moves, stage.max_runs * factor**0.5)
    damping = min(1.0, n_moves / min(target_moves, _FULL_TEMPERATURE_MOVES * n_nodes))
    temperatures = energy_scale * damping * np.geomspace(*stage.temperature_range, n_moves)
    temperatures[int((1 - _GREEDY_FRACTION) * n_moves) :] = 0
    return max(1, int(n_runs)), temperatures, stage.overlap_weight * energy_scale**0.5


def create_state(graph: Graph, layout: GridLayout, n_cells: int) -> LayoutState:
    """Return a state with the positions of `layout`, and no node or edge inserted."""
    n_edges, n_layers = len(graph.lower), len(graph.layer_y)
    return LayoutState(
        layout.cell.copy(),
        layout.layer.copy(),
        occupant=np.full((n_layers, n_cells), NO_NODE, np.int64),
        edge_x=np.full((n_layers, n_edges), np.nan, np.float32),
        margin=np.zeros((n_layers, n_edges), np.float32),
        edge_range=np.tile(np.array([n_edges, 0], np.int64), (n_layers, 1)),
    )
