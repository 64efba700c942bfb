"""The JSON data that the explorer's script reads: lattice arrays, diagrams and style."""

from collections import deque

import numpy as np
lazy from scipy import sparse

from fuzzyfca._utils.csr import CsrSets, compute_offsets
from fuzzyfca.core.context import Context
from fuzzyfca.core.degrees import DEGREE_SCALE, FuzzySets
from fuzzyfca.encoding.crisp_encoding import list_alpha_cut_cells
from fuzzyfca.encoding.methods import Closure, Method, OneSided, Threshold
from fuzzyfca.lattice.top_concepts import TopConcepts
from fuzzyfca.plotting import style
from fuzzyfca.plotting.diagram.geometry import Drawing, Label, Node
from fuzzyfca.plotting.explorer.packing import Arrays, Json, delta_encode_sets
from fuzzyfca.plotting.text import wrap_names

type Span = tuple[str] | tuple[str, int, int]

MAX_OBJECTS, MAX_CELLS = 200_000, 4_000_000
STYLE_PAYLOAD = {
    "paper": style.BACKGROUND,
    "ink": style.FOREGROUND,
    "muted": style.DARK_GRAY,
    "faint": style.LIGHT_GRAY,
    "darkOrange": style.VERMILION,
    "blue": style.BLUE,
    "orange": style.ORANGE,
    "edge": style.EDGE_STYLES["cover"].color,
    "edgeWidth": style.EDGE_STYLES["cover"].width,
    "radii": (style.MIN_RADIUS, style.MAX_RADIUS),
    "roles": {
        role: {"colour": color, "background": background, "italic": is_italic}
        for role, (color, background, is_italic) in style.TEXT_STYLES.items()
    },
    "labelOpacity": style.LABEL_OPACITY,
    "fontFamily": style.FONT_FAMILY,
    "fontSize": style.FONT_SIZE,
    "captionSize": style.CAPTION_SIZE,
    "lineHeight": style.LINE_HEIGHT,
    "baseline": style.BASELINE,
}


def count_listed_objects(context: Context) -> int:
    """Return the number of leading rows within `MAX_OBJECTS` and `MAX_CELLS` nonzero cells."""
    if context.is_sparse:
        indptr = context.scaled_degrees.indptr[: MAX_OBJECTS + 1]
    else:
        indptr = compute_offsets(np.count_nonzero(context.scaled_degrees[:MAX_OBJECTS], axis=1))
    return int(np.searchsorted(indptr, MAX_CELLS, side="right")) - 1


def take_leading_rows(context: Context, n_objects: int) -> Context:
    return context if n_objects == context.shape[0] else context.take(np.arange(n_objects))


def serialize_lattice(selection: TopConcepts, n_objects: int) -> tuple[Json, Arrays]:
    """Serialize the concepts, and the first `n_objects` rows, from which extents are derived."""
    context = selection.problem.context
    head = take_leading_rows(context, n_objects)
    visible_rows, is_row_partial = _compute_visible_rows(head, selection)
    codes = np.full(context.shape[1], -1, np.int32)  # the index on the page of each attribute
    codes[selection.attribute_indices] = np.arange(len(selection.attribute_indices))
    rows, intents = (
        sets._replace(members=codes[sets.members]) for sets in (visible_rows, selection.intents)
    )
    lower, upper = selection.covers.T
    cover_indptr = compute_offsets(np.bincount(lower, minlength=len(selection.supports)))
    arrays = {
        "supports": selection.supports,
        "isRowPartial": is_row_partial,
        **_compute_measures(selection),
        **delta_encode_sets("intent", *intents),
        **delta_encode_sets("row", *rows),
        **delta_encode_sets("upper", cover_indptr, upper),
    }
    arrays |= serialize_unknown_cells("unknown", head, selection.attribute_indices)
    data = {
        "attributes": [context.attributes[index] for index in selection.attribute_indices],
        "objects": None if head.objects == tuple(map(str, range(n_objects))) else head.objects,
        "nObjects": context.shape[0],
        "isGraded": not context.is_crisp,
        "derivation": _serialize_derivation(selection.problem.method),
    }
    return data, arrays


def serialize_unknown_cells(name: str, context: Context, attribute_indices: np.ndarray) -> Arrays:
    """Serialize each row's unknown cells among `attribute_indices`, as indices into those."""
    if context.unknown_mask is None:
        return {}
    cells = sparse.csr_array(context.unknown_mask[:, attribute_indices]).sorted_indices()
    return delta_encode_sets(name, cells.indptr, cells.indices)


def serialize_drawing(drawing: Drawing, attribute_indices: np.ndarray) -> Json:
    """Serialize `drawing` for a page that has the attributes `attribute_indices`."""
    nodes: list[Json] = [
        {
            "concept": concept,
            "x": round(x, 1),
            "y": round(y, 1),
            "radius": round(node.radius, 1),
            "hasAttribute": "attribute" in node.filled_halves,
            "hasObject": "object" in node.filled_halves,
            "labels": [],
        }
        for concept, (node, x, y) in enumerate(drawing.iter_nodes())
    ]
    for label in drawing.labels:
        x, y = drawing.centers[label.node].tolist()
        box = [
            round(float(v), 1) for v in (label.left - x, label.top - y, label.width, label.height)
        ]
        lines = _split_into_spans(label.lines, drawing.nodes[label.node], attribute_indices)
        nodes[label.node]["labels"].append({"box": box, "lines": lines})
    return {
        "nodes": nodes,
        "edges": [edge[:2] for edge in drawing.edges],
        "edgeWeight": round(drawing.edge_width_factor, 2),
        "caption": drawing.caption,
    }


def _split_into_spans(
    label: Label, node: Node, attribute_indices: np.ndarray
) -> list[tuple[list[Span], str]]:
    """Split each line into spans: (text,), or (text, index, scaled degree) for a member's name."""
    fragments: dict[str, deque[tuple[str, int, int]]] = {role: deque() for _, role in label}
    for role, index, scaled_degree, name in node.members:
        if role in fragments:
            code = int(attribute_indices.searchsorted(index)) if role == "attribute" else index
            fragments[role].extend((part, code, scaled_degree) for part in wrap_names([name]))
    lines: list[tuple[list[Span], str]] = []
    for text, role in label:
        spans: list[Span] = []
        pending = fragments[role]
        while pending and pending[0][0] in text:
            start = text.index(pending[0][0])
            spans += (text[:start],), pending.popleft()
            text = text[start + len(spans[-1][0]) :]
        lines.append(([span for span in (*spans, (text,)) if span[0]], role))
    return lines


def _compute_measures(selection: TopConcepts) -> dict[str, np.ndarray]:
    measures = {"lifts": selection.compute_lifts().clip(max=1e38).astype(np.float32)}
    if (instability := selection.compute_prefix_instability()) is not None:
        low, high, _ = instability.to_stability()
        measures |= {"stabilityLows": low.round(3), "stabilityHighs": high.round(3)}
        low, high, _ = instability.to_log_stability()
        measures |= {"logStabilityLows": low.round(1), "logStabilityHighs": high.round(1)}
    return measures


def list_method_rows(context: Context, method: Method) -> FuzzySets:
    """Return the cells that `method` counts: the nonzero ones, or those that reach its alpha."""
    alpha = method._scaled_alpha if isinstance(method, Threshold) else 1
    rows, degrees = list_alpha_cut_cells(context, alpha)
    return FuzzySets(rows.indptr, rows.indices, degrees)


def round_rows_down(rows: FuzzySets, sets: FuzzySets) -> FuzzySets:
    """Round each cell down to a degree that its attribute has in `sets`, or else drop it."""
    stride = np.int64(DEGREE_SCALE + 1)
    keys = np.union1d(sets.members * stride + sets.units, [0])
    offsets = rows.members * stride
    return _replace_degrees(
        rows, keys[keys.searchsorted(offsets + rows.units, "right") - 1] - offsets
    )


def _replace_degrees(rows: FuzzySets, degrees: np.ndarray) -> FuzzySets:
    """Return `rows` with `degrees`, without the cells where that is not positive."""
    sets = CsrSets(rows.starts, rows.members).filter_entries(degrees > 0)
    return FuzzySets(*sets, degrees[degrees > 0])


def _compute_visible_rows(context: Context, selection: TopConcepts) -> tuple[FuzzySets, np.ndarray]:
    """Return the rows that the page may disclose, and the mask of those that lost something.

    For an incomplete lattice, these are the lowest degrees that preserve the selected extents.
    """
    problem, intents = selection.problem, selection.intents
    rows = list_method_rows(context, problem.method)
    if selection.is_complete:
        return rows, np.zeros(rows.n_sets, bool)
    if isinstance(problem.method, OneSided):
        visible = round_rows_down(rows, intents)
    else:
        max_degrees = np.zeros(context.shape[1], np.int32)
        np.maximum.at(max_degrees, intents.members, intents.units)
        visible = _replace_degrees(rows, np.minimum(rows.units, max_degrees[rows.members]))
    sums, visible_sums = (np.diff(compute_offsets(s.units)[s.starts]) for s in (rows, visible))
    is_partial = visible_sums < sums
    if problem.dropped_degrees is not None:
        is_partial |= problem.dropped_degrees[: rows.n_sets] == DEGREE_SCALE
    return visible, is_partial


def _serialize_derivation(method: Method) -> Json:
    """Return the parameters with which the script derives an extent from an intent."""
    if isinstance(method, Threshold):
        return {"kind": method.name, "least": method._scaled_alpha}
    if not isinstance(method, Closure):
        return {"kind": method.name}
    derivation = {"kind": method.logic.name, "grades": method.grades}
    if method.logic.chain is not None:
        grades = method.logic.chain.scaled_degrees
        table = method._compute_residuum(grades[:, None], grades).tolist()
        rows = (dict(zip(grades.tolist(), row, strict=True)) for row in table)
        derivation["residua"] = dict(zip(grades.tolist(), rows, strict=True))
    return derivation
