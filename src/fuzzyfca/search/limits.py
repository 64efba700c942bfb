"""The values of `max_concepts="auto"`, by job."""

MAX_STORED = 20_000_000
"""A stored lattice: about 500 MB."""
MAX_WRITTEN = 1_000_000_000
"""A stream that is written to a file: several GB."""
MAX_COUNTED = 100_000_000_000
"""A count: about an hour."""

MAX_VISITED = 200_000_000
"""The search for a basis: several minutes."""
