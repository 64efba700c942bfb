"""The result of a label audit, as the table that `find_label_issues` describes."""

import difflib
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from fuzzyfca._utils.formatting import format_names, join_truncated
from fuzzyfca.core.cell_parsing import get_spelling_key
from fuzzyfca.learning.targets import Targets

_MIN_UNRESOLVED_SHARE = 0.08  # by which a class's upper bound must exceed its estimate for a note
_MIN_UNRESOLVED_LABELS = 0.25  # the same as a number of rows, relative to the smallest class
_MIN_NAME_SIMILARITY = 0.8
_MAX_LISTED_VARIANTS = 10


def build_issue_table(
    index: pd.Index,
    targets: Targets,
    error_log_odds: np.ndarray,
    suggested_classes: np.ndarray,
    wrong_shares: np.ndarray,
    predicted_classes: np.ndarray,
) -> pd.DataFrame:
    """List the labelled rows by descending `error_log_odds`, and then the unlabelled rows.

    `suggested_classes` is for the labelled rows and `predicted_classes` for the others. Both index
    the classes that have a labelled row. `wrong_shares` is as in `LabelPosterior`.
    """
    classes, codes = np.unique(targets.labels, return_inverse=True)
    labelled = pd.DataFrame(
        {
            "row": np.flatnonzero(targets.is_labelled),
            "given": targets.labels,
            "suggested": classes[suggested_classes],
            "score": expit(error_log_odds),
            "suspect": (error_log_odds > 0) & (suggested_classes != codes),
        }
    )
    issues = labelled.iloc[np.argsort(-error_log_odds, kind="stable")]
    if len(predicted_classes):
        rows = np.flatnonzero(~targets.is_labelled)
        unlabelled = {"row": rows, "suggested": classes[predicted_classes], "suspect": False}
        # A nullable dtype keeps integer labels beside the missing ones.
        issues = issues.assign(given=issues["given"].convert_dtypes())
        issues = pd.concat([issues, pd.DataFrame(unlabelled)])
    issues = issues.set_axis(index[issues["row"].to_numpy()])
    issues.attrs = _summarize_noise(classes, codes, expit(error_log_odds), wrong_shares)
    return issues


def _summarize_noise(
    classes: np.ndarray, codes: np.ndarray, scores: np.ndarray, wrong_shares: np.ndarray
) -> dict[Hashable, Any]:
    """Return the table's `attrs`, as plain Python values, which pandas can compare and store."""
    names, sizes = classes.tolist(), np.bincount(codes)
    shares, bounds = wrong_shares
    wrong_share = float(scores.mean())
    max_wrong_share = float(np.minimum(wrong_share + np.average(bounds - shares, weights=sizes), 1))
    # Even a low rate in a large class could account for many of the labels of a small one.
    gaps = bounds - shares
    min_size = sizes.min(where=sizes > 1, initial=sizes.max())
    is_unresolved = (sizes > 1) & (
        (gaps > _MIN_UNRESOLVED_SHARE) | (gaps * sizes > _MIN_UNRESOLVED_LABELS * min_size)
    )
    notes = list(_iter_class_notes(names, sizes.tolist()))
    if np.isnan(max_wrong_share):
        notes.append("The model file holds no upper bound on the wrong labels. Fit it again.")
    elif unresolved := classes[is_unresolved].tolist():
        notes.append(
            f"The data cannot tell wrong labels from class overlap for {format_names(unresolved)}. "
            f"Up to {max_wrong_share:.0%} of all labels may be wrong, so review the rows with the "
            "highest scores even if they are not suspect."
        )
    return {
        "wrong_share": wrong_share,
        "wrong_share_by_class": dict(zip(names, shares.tolist(), strict=True)),
        "wrong_share_by_label": dict(
            zip(names, (np.bincount(codes, scores) / sizes).tolist(), strict=True)
        ),
        "max_wrong_share": max_wrong_share,
        "notes": notes,
    }


def _iter_class_notes(classes: list[Any], sizes: list[int]) -> Iterator[str]:
    """Yield notes on the classes that may be misspellings, which no score reveals."""
    by_size = sorted(zip(classes, sizes, strict=True), key=lambda pair: -pair[1])
    class_by_key: dict[str, object] = {}
    variants, singletons = {}, []
    for name, size in by_size:
        key = get_spelling_key(str(name).strip())
        matches = [key] if key in class_by_key else []
        if size == 1 and isinstance(name, str) and not matches:
            matches = difflib.get_close_matches(key, class_by_key, 1, _MIN_NAME_SIMILARITY)
        if matches:
            variants[name] = class_by_key[matches[0]]
        elif size == 1:
            singletons.append(name)
        else:
            class_by_key[key] = name
    if variants:
        pairs = [f"{name!r} for {other!r}" for name, other in variants.items()]
        listed = join_truncated(pairs[:_MAX_LISTED_VARIANTS], len(pairs))
        yield f"These labels count as classes of their own, but may be misspelled: {listed}."
    if singletons:
        yield f"A label that only one row has cannot be checked: {format_names(singletons)}."
