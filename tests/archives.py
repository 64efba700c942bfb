"""Zip archives in memory, for the tests of the readers and for their fuzzer."""

import io
import zipfile


def pack_zip(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()
