"""The file that `fuzzyfca labels` writes: the audit's columns beside the table's own."""

from collections.abc import Collection
from pathlib import Path

lazy import pandas as pd

from fuzzyfca._utils.formatting import format_count, format_names
from fuzzyfca.cli.output import print_notes
from fuzzyfca.errors import InputError

_AUDIT_COLUMNS = ("given", "suggested", "score", "suspect")
_INPUT_SUFFIX = " (input)"


def append_input_columns(audit: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Return `audit` beside `rows`, whose columns get a suffix if their names are taken."""
    rows = rows.reset_index(drop=True)
    for name in rows.columns.intersection(audit.columns):
        new_name = name + _INPUT_SUFFIX
        while new_name in rows:
            new_name += _INPUT_SUFFIX
        rows = rows.rename(columns={name: new_name})
    return pd.concat([audit, rows], axis="columns")


def is_review_table(table: pd.DataFrame) -> bool:
    """Whether `table` begins with the columns of an audit."""
    return tuple(table.columns[1:5]) == _AUDIT_COLUMNS


def validate_complete(table: pd.DataFrame, path: Path) -> None:
    """Raise `InputError` if the review `table` holds only the rows that the audit selected."""
    is_suspect = table["suspect"].astype(str).str.casefold() == "true"
    if (is_suspect | table["given"].isna()).all():
        raise InputError(
            f"{path} holds only the {format_count(len(table), 'row')} that `fuzzyfca labels` "
            "listed. Correct them in the original table, or write every row with `labels --all`."
        )


def restore_input_columns(table: pd.DataFrame, kept: Collection[str | None]) -> pd.DataFrame:
    """Undo `append_input_columns`, but leave the audit's columns that are named in `kept`."""
    key, inputs = table.columns[0], table.iloc[:, 5:]
    original_names = {}
    for name in table.columns[:5]:
        # `append_input_columns` gives the first free name, so the longest one is its own.
        renamed = name
        while renamed + _INPUT_SUFFIX in inputs:
            renamed += _INPUT_SUFFIX
        if renamed != name and renamed not in kept:
            original_names[renamed] = name
    # `given` and `suggested` would leak the label into the features.
    dropped = [n for n in _AUDIT_COLUMNS if n not in kept or n in original_names.values()]
    if dropped:
        print_notes([f"Left out the columns of `fuzzyfca labels`: {format_names(dropped)}."])
    copies = [name for name, cells in inputs.items() if cells.equals(table[key])]
    # The column that named the rows must not become a feature.
    dropped += [name for name in copies if name not in kept]
    if key in original_names.values() or any(name in kept for name in copies):
        dropped.append(key)
    return table.drop(columns=dropped).rename(columns=original_names)
