"""Sanitize, measure and wrap the text of labels."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence
from functools import cache
from pathlib import Path

lazy from matplotlib import ft2font, get_data_path

from fuzzyfca.plotting.style import FONT_SIZE

_MAX_UNWRAPPED_LENGTH, _WRAP_WIDTH = 36, 28  # characters
_MAX_NAME_LINES, _MAX_CONDITION_LINES = 5, 3
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def sanitize_text(text: object) -> str:
    """Replace control characters by spaces, giving one line that is valid in XML, TeX and DOT."""
    return _UNPRINTABLE.sub(" ", str(text))


def truncate_text(text: object, max_length: int) -> str:
    """Sanitize `text`, and cut it to `max_length` characters with an ellipsis."""
    line = sanitize_text(text)
    return line if len(line) <= max_length else f"{line[: max_length - 1]}…"


def wrap_condition(text: str, width: int) -> str:
    """Sanitize and wrap `text`. Excess lines go from the middle, since the value is at the end."""
    lines = textwrap.wrap(sanitize_text(text), width) or [""]
    if len(lines) > _MAX_CONDITION_LINES:
        lines[1 : 1 - _MAX_CONDITION_LINES] = []
        lines[0] += " …"
    return "\n".join(lines)


def format_number(number: float) -> str:
    """Format to three decimals or, below 0.001, to two significant digits."""
    return f"{number:.2g}" if 0 < abs(number) < 1e-3 else f"{number:,.3f}".rstrip("0").rstrip(".")


def measure_width(text: str, font_size: float = FONT_SIZE) -> float:
    """Return the width in points in DejaVu Sans, the widest font that any back end uses."""
    return font_size * sum(map(_measure_advance, text))


def has_glyph(character: str) -> bool:
    return bool(_load_font().get_char_index(ord(character)))


def wrap_names(names: Sequence[str]) -> list[str]:
    """Return a line per name or, for over 3 names, comma-separated lines in a compact block."""
    names = [sanitize_text(name) for name in names]
    width = 0 if len(names) <= 3 else max(12, (5 * sum(len(name) + 2 for name in names)) ** 0.5)
    lines: list[str] = []
    can_append = False
    for name in names:
        if can_append and len(lines[-1]) + len(name) + 2 <= width:
            lines[-1] += f", {name}"
        elif len(name) <= _MAX_UNWRAPPED_LENGTH:
            lines.append(name)
        else:
            lines += textwrap.wrap(name, _WRAP_WIDTH, max_lines=_MAX_NAME_LINES, placeholder="…")
        can_append = len(name) <= _MAX_UNWRAPPED_LENGTH
    return lines


@cache
def _load_font() -> ft2font.FT2Font:
    font = ft2font.FT2Font(str(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")))
    font.set_size(100, 72)
    return font


@cache
def _measure_advance(character: str) -> float:
    """Return the advance width in ems."""
    if not has_glyph(character):
        return 1.3 if unicodedata.category(character) == "So" else 1.0  # emoji are wider than an em
    return _load_font().load_char(ord(character)).linearHoriAdvance / 65536 / 100
