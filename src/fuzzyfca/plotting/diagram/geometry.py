"""The geometry of a line diagram, in points with y pointing down. Back ends only serialize it."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fuzzyfca.plotting.layout.label_placement import LABEL_GAP, place_labels
from fuzzyfca.plotting.layout.layered import NodeBounds, compute_layered_layout
from fuzzyfca.plotting.style import BASELINE, CAPTION_SIZE, LINE_HEIGHT, PADDING, EdgeKind, Role
from fuzzyfca.plotting.text import measure_width, sanitize_text, wrap_names

MAX_NODES = 2_000
_MARGIN = 12.0
_MIN_CAPTION_WIDTH = 64  # characters


class Line(NamedTuple):
    text: str
    role: Role


type Label = tuple[Line, ...]


class Member(NamedTuple):
    """An attribute or object that a label names, as `text`, in a line with this `role`."""

    role: Role
    position: int  # its index in the context
    scaled_degree: int
    text: str


class Node(NamedTuple):
    """A circle with labels. Of its `filled_halves`, "attribute" is the upper one."""

    radius: float
    above: Label = ()
    below: Label = ()
    filled_halves: tuple[Role, ...] = ()
    tooltip: str = ""
    members: tuple[Member, ...] = ()


class Edge(NamedTuple):
    start: int
    end: int
    kind: EdgeKind = "cover"


class PlacedLabel(NamedTuple):
    node: int
    lines: Label
    left: float
    top: float
    width: float
    height: float

    def iter_baselines(self) -> Iterator[tuple[Line, float, float]]:
        """Yield each line with the x and y of its baseline's midpoint."""
        for index, line in enumerate(self.lines):
            yield line, self.left + self.width / 2, self.top + BASELINE + index * LINE_HEIGHT


@dataclass(frozen=True)
class Drawing:
    """Nodes, edges and labels between (0, 0) and `size`, with a caption below them."""

    nodes: Sequence[Node]
    edges: Sequence[Edge]
    centers: np.ndarray
    labels: Sequence[PlacedLabel]
    size: tuple[float, float]
    caption: tuple[str, ...] = ()

    @cached_property
    def caption_size(self) -> float:
        """Font size that grows with the width, to stay legible when scaled to a page."""
        return CAPTION_SIZE * max(1.0, self.size[0] / 800)

    @cached_property
    def caption_lines(self) -> list[tuple[str, float, float]]:
        """Each line of the caption with the x and y of its baseline's left end."""
        width = max(_MIN_CAPTION_WIDTH, int(self.size[0] / (0.56 * self.caption_size)))
        lines = [*textwrap.wrap(sanitize_text(sentence), width) for sentence in self.caption]
        step = 1.35 * self.caption_size
        return [(line, _MARGIN, self.size[1] + (i + 0.8) * step) for i, line in enumerate(lines)]

    @cached_property
    def page_size(self) -> tuple[float, float]:
        """Width and height, including the caption."""
        width, height = self.size
        for line, left, baseline in self.caption_lines:
            width = max(width, left + measure_width(line, self.caption_size) + _MARGIN)
            height = baseline + _MARGIN
        return width, height

    @cached_property
    def edge_width_factor(self) -> float:
        """Factor that thins the edges as their number grows."""
        return float(np.clip((80 / max(1, len(self.edges))) ** 0.3, 0.55, 1))

    def iter_nodes(self) -> Iterator[tuple[Node, float, float]]:
        """Yield each node with the x and y of its center."""
        return zip(self.nodes, *self.centers.T.tolist(), strict=True)

    def compute_endpoints(self, edge: Edge) -> np.ndarray:
        """Return the two points where `edge` meets the circles of its nodes."""
        start, end = self.centers[edge.start], self.centers[edge.end]
        direction = (end - start) / np.hypot(*(end - start))
        start_radius, end_radius = self.nodes[edge.start].radius, self.nodes[edge.end].radius
        return np.array([start + direction * start_radius, end - direction * end_radius])

    def compute_arrowhead(self, edge: Edge) -> np.ndarray:
        """Return the vertices of the triangle at the end of `edge`."""
        start, end = self.compute_endpoints(edge)
        dx, dy = (end - start) / np.hypot(*(end - start))
        return end + np.array([[0, 0], [-8, 3], [-8, -3]]) @ np.array([[dx, dy], [-dy, dx]])

    def translate_points(self, dx: float, dy: float) -> Drawing:
        labels = [box._replace(left=box.left + dx, top=box.top + dy) for box in self.labels]
        return replace(self, centers=self.centers + np.array([dx, dy]), labels=labels)

    def flip_horizontally(self) -> Drawing:
        width = self.size[0]
        labels = [box._replace(left=width - box.left - box.width) for box in self.labels]
        return replace(self, centers=self.centers * (-1, 1) + (width, 0), labels=labels)

    def center_on_page(self) -> Drawing:
        """Center the drawing on its page, which the caption may have widened."""
        translated = self.translate_points((self.page_size[0] - self.size[0]) / 2, 0)
        return replace(translated, size=(self.page_size[0], self.size[1]))


def make_label(names: Sequence[str], role: Role, prefix: str = "") -> Label:
    """Wrap `names` into lines, each starting with `prefix`."""
    return tuple(Line(prefix + line, role) for line in wrap_names(names))


def lay_out_graph(
    nodes: Sequence[Node], edges: Sequence[Edge], iteration_factor: float = 1.0
) -> Drawing:
    """Lay out a graph so that, on every edge, the node with the smaller index is the higher."""
    if not nodes:
        return Drawing((), (), np.zeros((0, 2)), (), (2 * _MARGIN, _MARGIN))
    pairs = np.array([(max(edge[:2]), min(edge[:2])) for edge in edges], np.int64).reshape(-1, 2)
    radii = np.array([node.radius for node in nodes])
    sizes = np.array([[_measure_label(node.above), _measure_label(node.below)] for node in nodes])
    above, below = radii + np.where(sizes[:, :, 1] > 0, sizes[:, :, 1] + LABEL_GAP, 0).T
    bounds = NodeBounds(np.maximum(2 * radii, sizes[:, :, 0].max(axis=1)), above, below, radii)
    centers = compute_layered_layout(pairs, bounds, iteration_factor)
    indices, sides = np.nonzero(sizes[:, :, 1])
    boxes = place_labels(centers, radii, pairs, indices, 2 * sides - 1, sizes[indices, sides])
    labels = [
        PlacedLabel(index, nodes[index].below if side else nodes[index].above, *box[:2], *size)
        for index, side, box, size in zip(
            indices.tolist(), sides, boxes.tolist(), sizes[indices, sides].tolist(), strict=True
        )
    ]
    low = np.vstack([centers - radii[:, None], boxes[:, :2]]).min(axis=0) - _MARGIN
    width, height = np.vstack([centers + radii[:, None], boxes[:, 2:]]).max(axis=0) + _MARGIN - low
    return Drawing(nodes, edges, centers, labels, (width, height)).translate_points(*-low)


def _measure_label(label: Label) -> tuple[float, float]:
    if not label:
        return 0.0, 0.0
    width = max(measure_width(line.text) for line in label)
    return width + 2 * PADDING, len(label) * LINE_HEIGHT + 2
