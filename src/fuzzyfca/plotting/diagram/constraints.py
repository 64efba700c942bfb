"""Constraints as a graph: an arrow for each requirement, and a hub node for each group."""

from dataclasses import replace

import numpy as np
lazy from scipy.sparse import coo_array, csgraph

from fuzzyfca._utils.formatting import format_count
from fuzzyfca.constraints.model import Constraints
from fuzzyfca.errors import LimitError
from fuzzyfca.plotting.diagram.geometry import (
    MAX_NODES,
    Drawing,
    Edge,
    Node,
    lay_out_graph,
    make_label,
)
from fuzzyfca.plotting.style import EdgeKind

_GROUP_STYLES: dict[str, tuple[EdgeKind, str]] = {
    "exclusive": ("exclusive", "at most one"),
    "together": ("together", "all or none"),
    "exactly_one": ("exclusive", "exactly one"),
    "at_least_one": ("cover", "at least one"),
}
_LEGEND = {
    "requires": "An arrow points to what an attribute requires.",
    "exclusive": "Dashed lines join attributes that exclude each other.",
    "together": "Thick lines join attributes that go together.",
    "cover": "Thin lines join attributes of which every object has at least one.",
}
_MIN_ROW_WIDTH, _COMPONENT_GAP = 520.0, 24.0


def build_constraint_drawing(constraints: Constraints) -> Drawing:
    """Lay out each connected component separately, and pack the components into rows."""
    if len(constraints.attributes) > MAX_NODES:
        raise LimitError(
            f"These constraints name {len(constraints.attributes):,} attributes, and a diagram "
            f"holds at most {MAX_NODES:,}. Write them to a .toml file instead."
        )
    nodes, edges = _build_graph(constraints)
    drawings = []
    for members in _find_components(len(nodes), edges):
        indices = {node: index for index, node in enumerate(members)}
        own_edges = [Edge(indices[a], indices[b], kind) for a, b, kind in edges if a in indices]
        factor = min(1.0, 2 * len(members) / len(nodes))
        drawings.append(lay_out_graph([nodes[node] for node in members], own_edges, factor))
    kinds = {edge.kind for edge in edges}
    legend = (text for kind, text in _LEGEND.items() if kind in kinds)
    caption = f"{format_count(len(constraints), 'constraint')}.", *legend
    return replace(_pack_drawings(drawings), caption=caption).center_on_page()


def _build_graph(constraints: Constraints) -> tuple[list[Node], list[Edge]]:
    """Order the nodes so that a requirement is above its dependents, and a hub below its group."""
    depths = {name: len(constraints.trace_requirements(name)) for name in constraints.attributes}
    names = sorted(depths, key=depths.__getitem__)
    indices = {name: index for index, name in enumerate(names)}
    nodes = [Node(5.0, make_label([name], "attribute"), (), ("attribute",), name) for name in names]
    edges = []
    for statement in constraints.statements:
        members = [indices[name] for name in statement.names]
        if statement.kind != "requires":
            kind, text = _GROUP_STYLES[statement.kind]
            edges += [Edge(len(nodes), member, kind) for member in members]
            nodes.append(Node(3.0, below=make_label([text], "note"), tooltip=str(statement)))
        elif members[0] != members[1]:
            edges.append(Edge(members[0], members[1], "requires"))
    return nodes, edges


def _find_components(n_nodes: int, edges: list[Edge]) -> list[list[int]]:
    pairs = np.array([edge[:2] for edge in edges], np.int32).reshape(-1, 2)
    adjacency = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(n_nodes, n_nodes))
    n_components, labels = csgraph.connected_components(adjacency, directed=False)
    return [np.flatnonzero(labels == label).tolist() for label in range(n_components)]


def _pack_drawings(drawings: list[Drawing]) -> Drawing:
    """Pack `drawings` into the rows of a landscape page, in order of decreasing height."""
    if not drawings:
        return lay_out_graph([], [])
    area = sum(drawing.size[0] * drawing.size[1] for drawing in drawings)
    row_width = max(_MIN_ROW_WIDTH, 1.4 * area**0.5)
    nodes: list[Node] = []
    edges, centers, labels = [], [], []
    left = top = right = bottom = 0.0
    for drawing in sorted(drawings, key=lambda drawing: -round(drawing.size[1])):
        if left and left + drawing.size[0] > row_width:
            left, top = 0.0, bottom
        placed = drawing.translate_points(left, top)
        edges += [Edge(len(nodes) + a, len(nodes) + b, kind) for a, b, kind in placed.edges]
        labels += [label._replace(node=len(nodes) + label.node) for label in placed.labels]
        nodes.extend(placed.nodes)
        centers.append(placed.centers)
        right, bottom = max(right, left + drawing.size[0]), max(bottom, top + drawing.size[1])
        left += drawing.size[0] + _COMPONENT_GAP
    return Drawing(nodes, edges, np.vstack(centers), labels, (right, bottom))
