"""The documented limits on input size. Each is checked before the memory is allocated."""

from fuzzyfca.errors import LimitError

MAX_FILE_BYTES = 4_000_000_000
MIN_UNPACKED_BYTES = 100_000_000
"""A .gz or .zip file may always unpack to this size, and beyond it by MAX_COMPRESSION_RATIO."""
MAX_COMPRESSION_RATIO = 200  # real tables have ratios of 3 to 30
MAX_ROWS = 50_000_000
MAX_COLUMNS = 200_000
MAX_CELLS = 500_000_000
MAX_XML_BYTES = 500_000_000
"""For a ConExp file, and for a workbook, once decompressed."""
MAX_SHEET_CELLS = 20_000_000


def validate_limit(size: int, limit: int, unit: str, remedy: str) -> None:
    """Raise `LimitError` if `size` exceeds `limit`."""
    if size > limit:
        raise LimitError(f"It has {size:,} {unit}, and the limit is {limit:,}. {remedy}")


def validate_shape(n_rows: int, n_columns: int) -> None:
    """Raise `LimitError` if a dense table of this shape is too large."""
    remedy = "Split the table or, if it is sparse, save it as baskets, as pairs or as FIMI."
    validate_limit(n_rows, MAX_ROWS, "rows", "Take a sample of them.")
    validate_limit(n_columns, MAX_COLUMNS, "columns", remedy)
    validate_limit(n_rows * n_columns, MAX_CELLS, "cells", remedy)
