"""Messages that refer to parameters, which the command line renders as flags."""

from collections.abc import Callable, Iterator
from string.templatelib import Template, convert
from typing import NamedTuple, Self

NO_VALUE = ...


class Option(NamedTuple):
    """Reference to a parameter or public name inside a t-string message.

    `Option("grades", 5)` reads `grades=5` in Python and `--grades 5` on the command line.
    """

    name: str
    value: object = NO_VALUE

    def __str__(self) -> str:
        if self.value is NO_VALUE:
            return self.name
        value = f'"{self.value}"' if isinstance(self.value, str) else self.value
        return f"{self.name}={value}"


class Message(str):
    """The Python rendering of a t-string, which keeps its `Option` references in `parts`.

    A t-string may interpolate other t-strings, messages and errors; an f-string would drop their
    references.
    """

    parts: tuple[str | Option, ...]

    def __new__(cls, source: object) -> Self:
        parts = tuple(_iter_parts(source))
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = parts
        return message

    def format_text(self, format_option: Callable[[Option], str]) -> str:
        """Return the text, with `format_option` applied to each reference."""
        return "".join(
            format_option(part) if isinstance(part, Option) else part for part in self.parts
        )


class MessageError(Exception):
    """Exception whose text is a `Message`."""

    def __init__(self, message: str | Template = "") -> None:
        super().__init__(Message(message))

    @property
    def message(self) -> Message:
        """The text, with references to the parameters that it names."""
        return Message(self.args[0])


def _iter_parts(source: object) -> Iterator[str | Option]:
    if isinstance(source, Template):
        for part in source:
            if isinstance(part, str):
                yield part
            elif part.conversion or part.format_spec:
                yield format(convert(part.value, part.conversion), part.format_spec)
            else:
                yield from _iter_parts(part.value)
    elif isinstance(source, Warning) and len(source.args) == 1:
        yield from _iter_parts(source.args[0])
    elif isinstance(source, MessageError):
        yield from source.message.parts
    elif isinstance(source, Message):
        yield from source.parts
    else:
        yield source if isinstance(source, Option) else str(source)
