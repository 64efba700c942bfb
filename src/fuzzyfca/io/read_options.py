"""The options that say how to read a file, as one validated object that every reader receives."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Literal, Self

from fuzzyfca._messages import Option
from fuzzyfca.errors import InputError

Layout = Literal["table", "pairs", "baskets"]
type DecimalMark = Literal[".", ","]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The options that `read` and `read_table` share. None means "infer it from the file"."""

    sheet: str | None = None
    header: bool | None = None
    skip_rows: frozenset[int] | None = None
    """1-based line numbers, as in error messages. An empty set keeps every row."""
    delimiter: str | None = None
    decimal: DecimalMark | None = None
    missing_values: tuple[str, ...] | None = None
    encoding: str | None = None
    """None is UTF-8."""

    @classmethod
    def from_arguments(
        cls,
        *,
        sheet: str | None,
        header: bool | None,
        skip_rows: Iterable[int] | None,
        delimiter: str | None,
        decimal: DecimalMark | None,
        missing_values: Iterable[str | float] | None,
        encoding: str | None,
    ) -> Self:
        """Validate and normalize the arguments of a public function."""
        if header is not None and not isinstance(header, bool):
            raise InputError(
                t"{Option('header')} must be True, False or None; got {header!r}. To skip lines "
                t"above the header, pass {Option('skip_rows')}."
            )
        if decimal not in (None, ".", ","):
            raise InputError(t"{Option('decimal')} must be '.' or ','; got {decimal!r}.")
        if delimiter is not None and (
            not isinstance(delimiter, str) or len(delimiter) != 1 or delimiter in '"\r\n\0'
        ):
            raise InputError(
                t"{Option('delimiter')} must be one character other than a quote or a line break; "
                t"got {delimiter!r}."
            )
        if encoding is not None:
            _validate_encoding(encoding)
        return cls(
            sheet=sheet,
            header=header,
            skip_rows=None if skip_rows is None else _parse_line_numbers(skip_rows),
            delimiter=delimiter,
            decimal=decimal,
            missing_values=None if missing_values is None else _parse_markers(missing_values),
            encoding=encoding,
        )

    def validate_supported(self, supported: Collection[str], suffix: str) -> None:
        """Raise `InputError` if an option is set whose name is not in `supported`."""
        for name in (field.name for field in fields(self) if field.name not in supported):
            value = getattr(self, name)
            # A format without these two options has its names stored, and skips no row.
            is_implied = (name, value) in (("header", True), ("skip_rows", frozenset()))
            if value is not None and not is_implied:
                raise make_option_error(name, suffix)


def make_option_error(name: str, suffix: str) -> InputError:
    """Return the error for an option that files with this `suffix` do not support."""
    return InputError(t"The {Option(name)} option does not apply to {suffix} files. Omit it.")


def _validate_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except LookupError, TypeError, ValueError:
        raise InputError(
            t"{Option('encoding')} must name a text encoding, such as cp1252, latin-1 or utf-16; "
            t"got {encoding!r}."
        ) from None


def _parse_line_numbers(skip_rows: Iterable[int]) -> frozenset[int]:
    # A bare 3 is rejected, since pandas reads it as a count.
    if isinstance(skip_rows, Iterable) and not isinstance(skip_rows, str):
        lines = list(skip_rows)
        if all(isinstance(n, Integral) and not isinstance(n, bool) and n >= 1 for n in lines):
            return frozenset(map(int, lines))
    raise InputError(
        t"{Option('skip_rows')} must list line numbers, counted from 1, as in "
        t"{Option('skip_rows', [2, 3])}; got {skip_rows!r}."
    )


def _parse_markers(missing_values: Iterable[str | float]) -> tuple[str, ...] | None:
    is_scalar = isinstance(missing_values, str) or not isinstance(missing_values, Iterable)
    markers = [missing_values] if is_scalar else list(missing_values)
    if hasattr(missing_values, "keys") or not all(isinstance(m, str | Real) for m in markers):
        raise InputError(
            t"{Option('missing_values')} must list strings or numbers; got {missing_values!r}."
        )
    return tuple(str(marker).strip() for marker in markers) or None
