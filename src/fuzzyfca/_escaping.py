"""Escape user text that a terminal or a spreadsheet would interpret."""

import json
import re
from collections.abc import Callable
from functools import wraps

# C0 except tab and line feed; DEL and C1; line separators; bidi overrides and isolates; surrogates.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# A spreadsheet runs such a cell as a formula, unless an apostrophe precedes it. A signed number
# and a run of signs are constants. East Asian locales also accept the full-width characters.
_FORMULA = re.compile(
    r"'*[\t\r\n]*(?![-+]+\Z|[-+][0-9.,]+(?:[eE][-+]?[0-9]+)?%?\Z)[-+=@\uff0b\uff0d\uff1d\uff20]"
)
INVALID_XML_CHARACTER = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_XML_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})


def escape_controls(text: str) -> str:
    r"""Replace control characters by escapes such as `\u001b`, which JSON and TOML also accept."""
    return _CONTROL.sub(lambda match: json.dumps(match[0])[1:-1], text)


def escape_invalid_xml(text: str) -> str:
    r"""Replace the characters that XML cannot represent by escapes such as `\u001b`."""
    return INVALID_XML_CHARACTER.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def escape_xml(text: str) -> str:
    """Return `text` as the content of an XML element."""
    return escape_invalid_xml(text).translate(_XML_ESCAPES)


def with_escaped_controls[T](method: Callable[[T], str]) -> Callable[[T], str]:
    """Decorate a `__str__` or `__repr__` whose result contains user text."""
    return wraps(method)(lambda self: escape_controls(method(self)))


def escape_formula[Cell](cell: Cell) -> Cell | str:
    """Prefix an apostrophe if `cell` is text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unescape_formula(text: str) -> str:
    """Remove the apostrophe that `escape_formula` added."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
