import shutil

import numpy as np
import pytest

import fuzzyfca as ff


@pytest.fixture(name="special_names", scope="session")
def list_special_names():
    return ["</script>", "a & b", "50%_$x$", '"q"', "_x\\N{y}", "<b>&amp;", "[1] ~^#", "süß ≥ α"]


@pytest.fixture(name="special_context", scope="session")
def build_special_context(special_names):
    """A context with `special_names` as both its objects and its attributes."""
    return ff.Context(np.eye(len(special_names)), special_names, special_names)


@pytest.fixture(name="fruit", scope="session")
def build_fruit_context():
    return ff.Context(
        [[1, 0, 1, 0.5], [0.75, 0.5, 1, 0], [0, 1, 0.25, 0], [1, 0, 0.5, 1], [0, 0.75, 0, 0.5]],
        objects=["plum", "apple", "lime", "cherry", "currant"],
        attributes=["sweet", "sour", "ripe", "red"],
    )


@pytest.fixture(name="constraints", scope="session")
def build_constraints():
    return ff.Constraints(exclusive=[["sweet", "sour"]], requires={"sweet": ["ripe"]})


@pytest.fixture(scope="session")
def find_executable():
    """Return a function that finds an executable on PATH, or skips the test."""

    def find_path(*names):
        path = next(filter(None, map(shutil.which, names)), None)
        return path or pytest.skip(f"needs {names[0]} on PATH")

    return find_path
