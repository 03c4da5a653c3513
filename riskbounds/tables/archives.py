"""Open gzip and zip files within the size limit, which also holds for what they unpack to."""

import gzip
import io
import zipfile
import zlib

from riskbounds.core import files
from riskbounds.core.errors import InputError
from riskbounds.core.files import PathLike
from riskbounds.core.validation import within_limit

GZIP_MAGIC = b"\x1f\x8b"
ZIP_MAGIC = b"PK\x03\x04"
_BLOCK_BYTES = 2**22


def read_unzipped(path: PathLike) -> bytes:
    """A file's bytes, with gzip undone. A zip (xlsx, npz) is only measured, and stays packed."""
    content = files.read_bytes(path)
    unpacked_size = f"The unzipped size in bytes of {path}"
    try:
        if content.startswith(GZIP_MAGIC):
            unpacked = io.BytesIO()
            with gzip.GzipFile(fileobj=io.BytesIO(content)) as stream:
                while block := stream.read(_BLOCK_BYTES):
                    within_limit(unpacked_size, unpacked.tell() + len(block), files.MAX_FILE_BYTES)
                    unpacked.write(block)
            content = unpacked.getvalue()
        if content.startswith(ZIP_MAGIC):
            # zipfile never yields more of a member than the size that it declares.
            members = zipfile.ZipFile(io.BytesIO(content)).infolist()
            size = sum(member.file_size for member in members)
            within_limit(unpacked_size, size, files.MAX_FILE_BYTES)
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot unzip {path}: it is damaged or cut short ({error}).") from error
    return content
