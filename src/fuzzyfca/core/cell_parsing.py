"""Parsing of cell text, for files and DataFrames alike: numbers, answers, missing markers."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np

from fuzzyfca.core.degrees import is_unknown_cell

MISSING_MARKERS = frozenset(
    {"", "?", "-", "–", "—", ".", "na", "n/a", "n.a.", "#n/a", "nan", "null"}
)
"""Casefolded texts that stand for a missing number, date or answer."""
CODE_PATTERN = r"^(0[0-9]+|[0-9]{16,})$"
"""Digits that are an identifier: a float would lose their leading zeros or their precision."""

NEVER_A_CATEGORY = frozenset({"", "?", "#N/A"})
"""Missing in any column. The other markers can be categories, as NA is for North America."""

# The foreign words are what spreadsheets in those languages save for true and false.
YES_WORDS = frozenset(
    {"1", "x", "×", "✓", "✔", "✅", "+", "y", "yes", "true", "wahr", "vrai", "verdadero"}
)
NO_WORDS = frozenset({"0", "n", "no", "false", "falsch", "faux", "falso"})
DASHES = frozenset({".", "-", "–", "—"})
"""Missing among numbers and answers, but "no" in a cross table and beside `+`."""

SAMPLE_SIZE = 100
"""The number of leading cells that decide whether a column may be numeric."""

_CODE = re.compile(CODE_PATTERN)
_ZERO_OR_ONE = re.compile(r"([01])[.,]0+")
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
_POINT_DECIMAL = re.compile(r"-?(?:0\.[0-9]+|[0-9]{1,300}\.(?:[0-9]{4,}|[0-9]{1,2}))")
_PLAIN_NUMBER = re.compile(r"-?(0\.[0-9]+|[0-9]+(\.([0-9]{1,2}|[0-9]{4,}))?)")
_SYMBOL = r"(?:[A-Z]{0,2}\$|[£¥฿\u20a0-\u20c0])"
# Any three capitals would also match identifiers, such as `ROW 12`.
_CURRENCY_CODES = (
    "AED ARS AUD BDT BGN BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HUF IDR ILS INR ISK JPY "
    "KRW MXN MYR NGN NOK NZD PEN PHP PKR PLN RMB RON RUB SAR SEK SGD THB TRY TWD UAH USD VND ZAR"
)
_CURRENCY = rf"{_SYMBOL}|{'|'.join(_CURRENCY_CODES.split())}|(?:Rs|Rp|kr|Fr)\.?(?= )"
_FORMATTED_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])?(?:(?P<currency>{_CURRENCY}) *(?P<late_sign>[-(])?)?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]{0,40}[0-9])?\.??)(?P<exponent>[eE][-+]?[0-9]{1,3})?"
    r"(?:[.,][-–]{1,2}|(?P<end_sign>-))?"  # 12.- is a whole amount, and 12- is negative
    rf"(?P<unit> ?(?:%|{_SYMBOL}|°[CF]?)| [^\W\d_][^\s)]{{0,7}})?(?P<close>\))?"
)
_ACCOUNTING_ZERO = re.compile(rf"({_CURRENCY}) *[-–]|[-–] *({_SYMBOL})")
_INDIAN_GROUPING = r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
_DIGITS = {
    ".": re.compile(
        rf"([0-9]*|[1-9][0-9]{{0,2}}(?:[,' ][0-9]{{3}})+|{_INDIAN_GROUPING})(?:\.([0-9]*))?"
    ),
    ",": re.compile(r"([0-9]*|[1-9][0-9]{0,2}(?:[.' ][0-9]{3})+)(?:,([0-9]*))?"),
}
_POINT_CURRENCIES = frozenset("$£¥₹")


class Number(NamedTuple):
    """A cell's value with a point and with a comma as the decimal mark; NaN if that is invalid."""

    by_point: float
    by_comma: float
    unit: str = ""

    @property
    def decimal_mark(self) -> str:
        """The only decimal mark under which the text is valid, or an empty string."""
        return "," if math.isnan(self.by_point) else "." if math.isnan(self.by_comma) else ""

    def get_value(self, default_mark: str | None) -> float:
        """Return the value, with `default_mark` if the text is valid under both."""
        return self.by_comma if (self.decimal_mark or default_mark) == "," else self.by_point


def parse_number(text: str) -> Number | None:
    """Parse `12.5`, `12,5`, `1 234,5`, `1e-3`, `(7)`, `40%`, `$5`, `CHF 5.-` or `12 kg`."""
    if _PLAIN_NUMBER.fullmatch(text):
        if _CODE.match(text) or math.isinf(value := float(text)):
            return None
        return Number(value, math.nan if "." in text else value)
    normalized = unicodedata.normalize("NFKC", text).replace("−", "-").replace("’", "'")
    if not (parts := _FORMATTED_NUMBER.fullmatch(normalized)):
        zero = _ACCOUNTING_ZERO.fullmatch(normalized)
        return Number(0, 0, zero[1] or zero[2]) if zero else None
    if normalized.count("(") != bool(parts["close"]):
        return None
    is_negative = parts["close"] or "-" in (parts["sign"], parts["late_sign"], parts["end_sign"])
    unit = parts["currency"] or (parts["unit"] or "").strip()
    exponent = int((parts["exponent"] or "e0")[1:]) - 2 * (unit == "%")
    values = []
    for pattern in _DIGITS.values():
        value = math.nan
        if digits := pattern.fullmatch(parts["digits"]):
            value = float(f"{re.sub('[^0-9]', '', digits[1])}.{digits[2] or 0}e{exponent}")
        values.append(-value if is_negative else value)
    return Number(values[0], values[1], unit) if any(map(math.isfinite, values)) else None


def detect_decimal_separator(texts: Iterable[str]) -> str:
    """Return the decimal mark of the first unambiguous number, or an empty string."""
    numbers = (parse_number(text) for text in texts if "." in text or "," in text)
    return next((number.decimal_mark for number in numbers if number and number.decimal_mark), "")


def normalize_word(text: str) -> str:
    """Return the form of `text` to look up in `YES_WORDS`, `NO_WORDS` and `MISSING_MARKERS`."""
    return unicodedata.normalize("NFKC", text).casefold().removesuffix("\ufe0f")


def is_missing(text: str) -> bool:
    """Whether `text` is a missing marker in a column of numbers, dates or answers."""
    return text.casefold() in MISSING_MARKERS


def make_marker_test(markers: Collection[str], decimal_mark: str | None) -> Callable[[str], bool]:
    """Return a test for the cells in `markers`, whatever their case. `-99` matches `-99.0` too."""
    words = set(map(normalize_word, markers))
    values = {number.get_value(".") for number in map(parse_number, markers) if number}

    def is_marker(text: str) -> bool:
        text = text.strip()
        number = parse_number(text) if values else None
        if number and not number.unit and number.get_value(decimal_mark) in values:
            return True
        return normalize_word(text) in words

    return is_marker


def parse_answer(text: str) -> bool | None:
    """Return True for a yes word, False for a no word, and None for any other text."""
    word = match[1] if (match := _ZERO_OR_ONE.fullmatch(text)) else normalize_word(text)
    return True if word in YES_WORDS else False if word in NO_WORDS else None


def get_spelling_key(text: str) -> str:
    """Return the key that spellings of one category share, such as `red`, `Red` and `red.`."""
    normalized = unicodedata.normalize("NFKC", text)
    folded = normalized.casefold().removesuffix(".")
    # In short codes, such as grades and genotypes, case is significant.
    return folded if len(folded) > 2 or folded in ("x", "no") else normalized


def merge_spellings(texts: Sequence[str], counts: np.ndarray) -> list[str]:
    """Return each text's most frequent spelling. Ties are broken by code point, not row order."""
    keys = list(map(get_spelling_key, texts))
    preferred: dict[str, str] = {}
    for _, text, key in sorted(zip((-counts).tolist(), texts, keys, strict=True)):
        preferred.setdefault(key, unicodedata.normalize("NFC", text))
    return [preferred[key] for key in keys]


# The model file keys of the fields below, in order. Never rename one.
_FORMAT_KEYS = ("kind", "decimal_mark", "unit", "day_first")


class ColumnFormat(NamedTuple):
    """How a column's text is parsed. It is inferred in training, and reused for new rows."""

    kind: str
    """One of number, date, answer, text, numeric_category, and any (inferred per cell)."""
    decimal_mark: str | None = ""
    """Empty if no training cell determined it. None if unrecorded: it is then inferred."""
    unit: str = ""
    day_first: bool | None = None

    def to_dict(self) -> dict[str, Any]:
        return dict(zip(_FORMAT_KEYS, self, strict=True))

    @classmethod
    def from_dict(cls, state: dict[str, Any]) -> Self:
        return cls(*(state[key] for key in _FORMAT_KEYS))


class CellError(Exception):
    """A text that does not fit its column. Callers turn it into an InputError with its location."""

    def __init__(
        self, index: int, problem: str, *, is_word: bool = False, is_ambiguous: bool = False
    ):
        super().__init__(problem)
        self.index = index
        """The index among the column's distinct texts."""
        self.problem = problem
        self.is_word = is_word
        self.is_ambiguous = is_ambiguous
        """Whether the text is a number under both decimal marks, with different values."""


def may_be_numeric(sample: Iterable[str]) -> bool:
    """Whether at least half of a column's first non-missing cells are numbers."""
    present = [text for text in sample if not (is_missing(text) or is_unknown_cell(text))]
    return sum(parse_number(text) is not None for text in present) * 2 >= len(present)


class NumberTexts:
    """The distinct, stripped texts of a column, each parsed under both decimal marks."""

    def __init__(self, texts: Sequence[str], decimal_mark: str | None = None):
        """With a `decimal_mark`, a number that is valid only under the other one is an error."""
        self._decimal_mark = decimal_mark
        self.texts = texts
        # Unambiguous point decimals are the common case, and are converted in bulk.
        self._is_number = np.fromiter(map(_POINT_DECIMAL.fullmatch, texts), bool, len(texts))
        self._values = np.full((len(texts), 2), np.nan)
        self._values[self._is_number, 0] = list(map(float, compress(texts, self._is_number)))
        self._units = np.full(len(texts), "", object)
        self._detected_marks = {"."} if self._is_number.any() else set()
        remaining = np.flatnonzero(~self._is_number).tolist()
        if parsed := {index: each for index in remaining if (each := parse_number(texts[index]))}:
            indices = list(parsed)
            by_point, by_comma, units = zip(*parsed.values(), strict=True)
            self._values[indices] = np.transpose([by_point, by_comma])
            self._units[indices] = units
            self._is_number[indices] = True
            self._detected_marks |= {each.decimal_mark for each in parsed.values()} - {""}
        self._is_word = ~self._is_number
        self._are_integers = not (np.fmin(*self._values.T)[self._is_number] % 1).any()
        self._has_codes = False
        for index in np.flatnonzero(self._is_word).tolist():
            if _CODE.match(texts[index]):
                self._values[index] = float(texts[index])
                self._is_number[index] = self._has_codes = True
            self._is_word[index] = not (self._is_number[index] or is_missing(texts[index]))
        # Among degrees, `unknown` is a context's unknown cell. Elsewhere it may be a category.
        values = np.fmin(*self._values.T)[self._is_number]
        if len(values) and 0 <= values.min() <= values.max() <= 1:
            for index in np.flatnonzero(self._is_word).tolist():
                self._is_word[index] = not is_unknown_cell(texts[index])

    def infer_format(
        self, counts: np.ndarray, *, default_mark: str = "", may_be_names: bool = False
    ) -> ColumnFormat | None:
        """Return the format of a numeric column, or None for a column of text.

        `counts` holds the frequency of each text. A few words among numbers raise CellError.
        """
        are_integers = self._are_integers
        distinct_count = self._is_number.sum()
        if are_integers and self._has_codes:
            return None
        units = list(dict.fromkeys(self._units[self._units != ""]))
        if len(units) > 1 and are_integers and (distinct_count <= 20 or len(units) > 3):
            return None  # categories such as 1 day and 2 weeks, or codes such as 1012 AB
        has_words = self._is_word.any()
        if may_be_names and are_integers and (has_words or any(map(str.isalpha, self.texts))):
            return None  # names such as 10, 2 and NA
        if has_words:
            number_count = counts[self._is_number].sum()
            # A few words among measurements are typos; among small integers, they are categories.
            max_typos = number_count / 2
            if are_integers:
                max_typos = number_count / 10 if distinct_count > 20 else 0
            if number_count >= 3 and counts[self._is_word].sum() <= max(1, max_typos):
                raise CellError(int(self._is_word.argmax()), " among numbers.", is_word=True)
            return None
        return ColumnFormat("number", self._get_detected_mark(default_mark), "".join(units[:1]))

    def infer_decimal_mark(self, delimiter: str | None) -> str:
        """Return the decimal mark of a column in which no single number shows it, as with 1.250.

        The result is empty if the defaults of `parse_values` apply. Ambiguity is a CellError.
        """
        is_ambiguous = self._compute_ambiguous_mask()
        if self._detected_marks or not is_ambiguous.any():
            return ""
        texts = list(compress(self.texts, is_ambiguous))
        integers = np.abs(self._values[self._is_number & ~is_ambiguous, 0])
        largest = integers.max(initial=0)
        # A program that writes 950 without decimals does not pad 1.25 to 1.250.
        is_grouped = 100 <= largest < 1000 and any(re.search("[.,]..0", text) for text in texts)
        units = set(self._units[is_ambiguous])
        if all("," in text for text in texts):
            return "." if delimiter != ";" and (is_grouped or units <= _POINT_CURRENCIES) else ""
        if largest >= 1000 or units <= _POINT_CURRENCIES:
            return ""
        if is_grouped and delimiter != "," and all("." in text for text in texts):
            return ","
        if largest or delimiter == ";" or "€" in units:
            raise _make_ambiguity_error(is_ambiguous)
        return ""

    def parse_values(self, column_format: ColumnFormat) -> np.ndarray:
        """Return the value of each text, NaN if it is missing. Raises CellError.

        Given a recorded format, other texts can cause an error but never change a text's value.
        """
        by_point, by_comma = self._values.T
        units = self._units
        unit = column_format.unit or next(iter(units[units != ""]), "")
        _reject_any(
            (units != "") & (units != unit),
            f", in another unit than the column's {unit!r}. Use one unit.",
        )
        if unit == "%":
            _reject_any(
                (units == "") & (np.fmin(by_point, by_comma) > 1),
                " among percentages. Add the % sign, or write a fraction.",
            )
        if (mark := self._decimal_mark or column_format.decimal_mark) is None:
            mark = self._get_detected_mark("")
        is_ambiguous = self._compute_ambiguous_mask()
        if is_ambiguous.any() and self._detected_marks <= {mark or "."}:
            is_ambiguous &= np.array([not mark and "," in text for text in self.texts], bool)
        preferred, other = (by_comma, by_point) if mark == "," else (by_point, by_comma)
        if self._decimal_mark:
            problem = f", which is not a number with the decimal mark {mark!r}. Correct it."
            _reject_any(np.isnan(preferred) & ~np.isnan(other), problem)
        elif is_ambiguous.any():
            raise _make_ambiguity_error(is_ambiguous)
        values = preferred.copy()
        np.copyto(values, other, where=np.isnan(preferred))
        for index in np.flatnonzero(self._is_word).tolist():
            if is_unknown_cell(self.texts[index]):
                continue  # the column is known to be numeric, so this is no category
            if not _INFINITY.fullmatch(self.texts[index]):
                problem = ", which is not a number. Correct it, or leave the cell empty."
                raise CellError(index, problem)
            values[index] = float(self.texts[index])
        return values

    def _compute_ambiguous_mask(self) -> np.ndarray:
        """Return whether each text has two different values under the two decimal marks."""
        return np.fmin(*self._values.T) < np.fmax(*self._values.T)

    def _get_detected_mark(self, default_mark: str) -> str:
        if self._decimal_mark:
            return self._decimal_mark
        marks = self._detected_marks or {default_mark}
        return next(iter(marks)) if len(marks) == 1 else ""


def _make_ambiguity_error(is_ambiguous: np.ndarray) -> CellError:
    problem = (
        ", and it is ambiguous whether it has decimals or thousands. Write the column with "
        "decimal points and without thousands separators."
    )
    return CellError(int(is_ambiguous.argmax()), problem, is_ambiguous=True)


def _reject_any(is_invalid: np.ndarray, problem: str) -> None:
    if is_invalid.any():
        raise CellError(int(is_invalid.argmax()), problem)
