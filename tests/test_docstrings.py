"""Every public function, class and method has a valid numpydoc docstring."""

import pytest
from numpydoc.validate import validate
from public_api import iter_public_callables

# Optional sections, and layout rules that PEP 257 states differently.
IGNORED_CHECKS = {"ES01", "SA01", "EX01", "GL01", "GL02"}


@pytest.mark.parametrize("name", [name for name, _ in iter_public_callables()])
def test_public_docstring_is_valid_numpydoc(name):
    errors = [
        error for error in validate(f"fuzzyfca.{name}")["errors"] if error[0] not in IGNORED_CHECKS
    ]
    assert errors == []
