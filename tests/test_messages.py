import pickle

import pytest

from fuzzyfca._messages import Message, Option
from fuzzyfca.cli.flags import format_flag
from fuzzyfca.errors import InputError

TEMPLATE = t"Pass {Option('max_rules', 5)} or {Option('missing', 'absent')}, not {Option('top')}."
FLAG_TEXT = "Pass --max-rules 5 or --missing absent, not --top."


def test_message_renders_options_as_parameters_or_flags():
    assert Message(TEMPLATE) == 'Pass max_rules=5 or missing="absent", not top.'
    assert Message(TEMPLATE).format_text(format_flag) == FLAG_TEXT


def test_message_applies_conversions_and_format_specs():
    assert Message(t"{'a'!r} has {1200:,} rows") == "'a' has 1,200 rows"


@pytest.mark.parametrize(
    "inner", [TEMPLATE, Message(TEMPLATE), InputError(TEMPLATE), UserWarning(Message(TEMPLATE))]
)
def test_nested_message_preserves_options(inner):
    assert Message(t"Note: {inner}").format_text(format_flag) == f"Note: {FLAG_TEXT}"


def test_pickled_error_preserves_options_and_path():
    error = InputError(TEMPLATE)
    error.path = "a.csv"
    assert (
        pickle.loads(pickle.dumps(error)).message.format_text(format_flag) == f"a.csv: {FLAG_TEXT}"
    )
