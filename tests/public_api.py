"""The public functions, classes and methods, by introspection."""

import inspect

import fuzzyfca as ff


def iter_public_callables():
    """Yield (name, callable). Exceptions and methods inherited from other packages are omitted."""
    for name in ff.__all__:
        value = getattr(ff, name)
        if inspect.isclass(value) and issubclass(value, Exception):
            continue
        yield name, value
        for member_name, member in inspect.getmembers(value, callable):
            is_own = (getattr(member, "__module__", None) or "").startswith("fuzzyfca")
            if is_own and not member_name.startswith("_"):
                yield f"{name}.{member_name}", member
