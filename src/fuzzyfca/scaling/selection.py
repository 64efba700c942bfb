"""Choose and fit a scale for each column: the specified one, else the default for its cells."""

from collections.abc import Mapping
from typing import Any

from fuzzyfca._utils.formatting import format_count, format_names
from fuzzyfca._utils.parallel import choose_n_jobs, map_on_threads
from fuzzyfca._utils.validation import make_unknown_name_error, validate_choice
from fuzzyfca.core.cell_parsing import parse_answer
from fuzzyfca.errors import InputError
from fuzzyfca.scaling.column import Column
from fuzzyfca.scaling.identifiers import UNUSABLE_DESCRIPTIONS, UnusableReason, find_unusable_reason
from fuzzyfca.scaling.scales.base import SCALE_TYPES, Scale
from fuzzyfca.scaling.scales.bins import DEFAULT_BIN_COUNT
from fuzzyfca.scaling.scales.nominal import Nominal, has_signs
from fuzzyfca.scaling.scales.options import ScaleOptions
from fuzzyfca.scaling.scales.ordinal import Ordinal
from fuzzyfca.scaling.scales.tags import detect_tags, suggest_tags
from fuzzyfca.scaling.survey_answers import detect_answer_order, is_non_response

type Scales = Mapping[Any, str | Mapping[str, Any]] | str
type ScaleSpecs = dict[str, dict[str, Any]]

OTHER_COLUMNS = "*"
"""The key that stands for every column without a scale of its own."""

_ADVICE = {
    "identifier": " To keep it, give it a scale.",
    **dict.fromkeys(["free text", "comments"], ' To keep it, give it the scale "nominal".'),
}


def parse_scale_specs(scales: Scales | None) -> ScaleSpecs:
    """Validate scale names and option keys; normalize each spec to `{"scale": name, **options}`."""
    if scales is None:
        return {}
    if isinstance(scales, str):
        scales = {OTHER_COLUMNS: scales}
    if not isinstance(scales, Mapping):
        raise InputError(
            f'scales must map columns to scales, like {{"age": "bins"}}; got {scales!r}. '
            "For a file, use fuzzyfca.read_scales."
        )
    return {str(column): _parse_spec(str(column), value) for column, value in scales.items()}


def fit_scales(
    columns: Mapping[str, Column], specs: ScaleSpecs, numbers: str = "terms"
) -> tuple[dict[str, Scale], list[str]]:
    """Return the scale of each used column, and notes on the automatic decisions."""
    validate_choice("numbers", numbers, ("terms", "minmax"))
    for name in specs:
        if name != OTHER_COLUMNS and name not in columns:
            raise make_unknown_name_error("column", name, columns, "the scales")
    default_spec = specs.get(OTHER_COLUMNS, {"scale": "auto"})

    def fit_column(column: Column) -> tuple[Scale | None, list[str]]:
        return _fit_column(column, specs.get(column.name, default_spec), numbers)

    n_rows = max(map(len, columns.values()), default=0)
    results = list(map_on_threads(fit_column, columns.values(), choose_n_jobs(n_rows)))
    scales = {scale.column: scale for scale, _ in results if scale and scale.attributes}
    notes = [note for _, column_notes in results for note in column_notes]
    ordinal_names = [
        name
        for name, scale in scales.items()
        if isinstance(scale, Ordinal) and specs.get(name, default_spec)["scale"] == "auto"
    ]
    if ordinal_names:
        notes.append(
            f"Ordered answers became `>=` steps in {format_names(ordinal_names)}. For one "
            'attribute per answer, give such a column the scale "nominal".'
        )
    return scales, notes


def describe_dropped_column(name: str, reason: UnusableReason) -> str:
    """Return the note on a column that automatic scaling does not use."""
    advice = _ADVICE.get(reason, "")
    return f"Column {name!r} was left out: {UNUSABLE_DESCRIPTIONS[reason]}.{advice}"


def _parse_spec(column_name: str, value: str | Mapping[str, Any]) -> dict[str, Any]:
    location = f"the scale of column {column_name!r}"
    spec = dict(value) if isinstance(value, Mapping) else {"scale": value}
    name = spec.get("scale")
    if not isinstance(name, str):
        raise InputError(
            f'Specify {location} as a name, like "bins", or with options, like '
            f'{{scale = "bins", count = 3}}; got {value!r}.'
        )
    if name not in (names := [*SCALE_TYPES, "auto", "ignore"]):
        raise make_unknown_name_error("scale", name, names, f"column {column_name!r}")
    option_keys = SCALE_TYPES[name].option_keys if name in SCALE_TYPES else ()
    for key in spec:
        if key != "scale" and key not in option_keys:
            raise make_unknown_name_error("option", key, option_keys, location)
    return spec


def _fit_column(
    column: Column, spec: dict[str, Any], numbers: str
) -> tuple[Scale | None, list[str]]:
    if spec["scale"] == "ignore":
        return None, []
    notes = []
    parsed = column
    is_inferred = spec["scale"] == "auto" and not column.is_declared_text
    if is_inferred and (tags := detect_tags(column)):
        return tags, []
    if is_inferred and detect_answer_order(column):
        spec, notes = {"scale": "ordinal"}, _describe_non_responses(column)
    elif spec["scale"] == "auto":
        reason = find_unusable_reason(column)
        if column.kind == "text":
            # Notes are stored in model files, so they must not quote a dropped column.
            notes = suggest_tags(column, include_example=reason is None)
        if reason:
            return None, [describe_dropped_column(column.name, reason), *notes]
        if column.kind == "number" and column.cells.dtype.kind not in "iufm":
            parsed = Column(column.name, column.numbers, column.row_names)  # as from a file
        spec = _choose_default_spec(parsed, numbers)
    scale = SCALE_TYPES[spec["scale"]].fitter(parsed, ScaleOptions(parsed, spec))
    column.clear_fit_caches()
    if isinstance(scale, Nominal):
        notes = [*scale.describe_merged_spellings(column), *notes]
    count = spec.get("count", DEFAULT_BIN_COUNT if spec["scale"] == "bins" else 0)
    if "edges" not in spec and len(scale.attributes) < count:
        notes.append(
            f"Column {column.name!r} has {format_count(len(scale.attributes), 'attribute')} "
            f"instead of {count}, because its values are tied."
        )
    return scale, notes


def _describe_non_responses(column: Column) -> list[str]:
    labels = [label for label in column.labels if is_non_response(label)]
    if not labels:
        return []
    return [f"In column {column.name!r}, these answers count as missing: {format_names(labels)}."]


def _choose_default_spec(column: Column, numbers: str) -> dict[str, Any]:
    if column.kind in ("ordered", "text"):
        return {"scale": "ordinal" if column.kind == "ordered" else "nominal"}
    if column.kind != "answer" and numbers == "minmax":
        return {"scale": "minmax", "robust": True}
    if column.kind == "date" or (column.kind == "number" and not _is_binary(column)):
        return {"scale": "terms"}
    # A single attribute would not distinguish "no" from a missing answer.
    answers = [parse_answer(label) for label in column.labels]
    has_missing = column.n_present < len(column) or (None in answers and not has_signs(column))
    has_no = False in answers or has_signs(column)
    return {"scale": "nominal" if has_missing and has_no else "boolean"}


def _is_binary(column: Column) -> bool:
    extremes = set(column.sorted_numbers[[0, -1]].tolist())
    return extremes <= {0, 1} and len(column.distinct_numbers) == len(extremes)
