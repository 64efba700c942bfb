"""Validation of scalar parameters, shared by every public function."""

import difflib
from collections.abc import Collection, Iterable
from contextlib import suppress
from numbers import Integral, Real
from typing import Literal

from fuzzyfca._messages import Option
from fuzzyfca._utils.formatting import format_names
from fuzzyfca.errors import InputError, MissingExtraError

type Limit = int | Literal["auto"] | None


def validate_count(name: str, value: object, min_value: int = 1) -> None:
    """Raise `InputError` unless the parameter `name` is an integer of at least `min_value`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < min_value:
        raise InputError(
            t"{Option(name)} must be an integer of at least {min_value}; got {value!r}."
        )


def resolve_limit(limit: Limit, auto_limit: int | None) -> int | None:
    """Return `auto_limit` if `limit` is "auto", and otherwise `limit`, which is not validated."""
    return auto_limit if isinstance(limit, str) and limit == "auto" else limit


def validate_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Raise `InputError` unless the parameter `name` is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise make_unknown_name_error(Option(name), value, choices)


def parse_fraction(name: str, value: object) -> float:
    """Return the parameter `name`, a number in [0, 1] or a percentage string, as a float."""
    fraction = value
    if isinstance(fraction, str):
        with suppress(ValueError):
            fraction = float(fraction.strip().removesuffix("%")) / (100 if "%" in fraction else 1)
    if not isinstance(fraction, Real) or not 0 <= float(fraction) <= 1:
        raise InputError(
            t'{Option(name)} must be a number from 0 to 1 or a percentage such as "80%"; '
            t"got {value!r}."
        )
    return float(fraction)


def exclude_columns(
    columns: Collection[str], ignore: Collection[str], location: str = ""
) -> list[str]:
    """Return `columns` without `ignore`. Raise `InputError` if a name to ignore is no column."""
    for name in ignore:
        if name not in columns:
            raise make_unknown_name_error("column", name, columns, location)
    return [name for name in columns if name not in ignore]


def make_unknown_name_error(
    kind: str | Option, name: object, candidates: Iterable[str], location: str = ""
) -> InputError:
    """Return the error for a `name` that is not among `candidates`, with the closest match."""
    by_casefold = {candidate.casefold(): candidate for candidate in candidates}
    key = str(name).casefold()
    matches = (
        difflib.get_close_matches(key, by_casefold, n=1, cutoff=0.75)
        # One word of a long name, such as a survey question, is better evidence than a weak match.
        or sorted((each for each in by_casefold if len(key) >= 3 and key in each), key=len)
        or difflib.get_close_matches(key, by_casefold, n=1, cutoff=0.5)
    )
    if matches:
        hint = f"Did you mean {by_casefold[matches[0]]!r}?"
    elif by_casefold:
        hint = f"Choose from {format_names(list(by_casefold.values()))}."
    else:
        hint = "There is none."
    return InputError(t"Unknown {kind} {name!r}{f' in {location}' if location else ''}. {hint}")


def make_missing_extra_error(feature: str, package: str, extra: str) -> MissingExtraError:
    """Return the error for a `feature` whose optional dependency is not installed."""
    return MissingExtraError(
        f'{feature} needs {package}. In the fuzzyfca checkout, run: pip install ".[{extra}]"'
    )
