"""The arrays of an .npz archive. Nothing is unpickled, and no size is believed unchecked."""

import math
import warnings
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

from numpy.lib import format as npy
from numpy.typing import NDArray

from bellman.errors import InputError, LimitError
from bellman.model.text import label_text, quote

ALWAYS_UNPACKED = 2**28  # bytes
MAX_EXPANSION = 100

_HEADER_READERS = {(1, 0): npy.read_array_header_1_0, (2, 0): npy.read_array_header_2_0}


def read_archive(path: Path, wanted: Collection[str]) -> dict[str, NDArray[Any] | None]:
    """Each array by name. One that is not wanted is left unread, as None."""
    with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        try:
            with zipfile.ZipFile(stream) as archive:
                members = _members(archive)
                needed = {name: info for name, info in members.items() if name in wanted}
                _require_modest(sum(info.file_size for info in needed.values()), path)
                arrays = {name: _array(archive, info) for name, info in needed.items()}
                return dict.fromkeys(members) | arrays
        except (InputError, MemoryError):
            raise
        except Exception as error:  # zipfile, zlib and NumPy's header parser raise a dozen kinds
            raise InputError(
                "It is not an .npz archive, is damaged, or unpacks to another size than it says "
                f"({label_text(error)[:100]}). Save it again."
            ) from None


def _members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    members = {info.filename.removesuffix(".npy"): info for info in archive.infolist()}
    if len(members) < len(archive.infolist()):
        raise InputError("Two of its arrays have the same name. Keep one.")
    return members


def _require_modest(unpacked: int, path: Path) -> None:
    if unpacked > max(ALWAYS_UNPACKED, MAX_EXPANSION * path.stat().st_size):
        raise LimitError(
            f"It would unpack to {unpacked:,} bytes, over {MAX_EXPANSION} times its size. "
            "If it is a true model, save it without compression."
        )


def _array(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> NDArray[Any]:
    name = f"The array {quote(info.filename)}"
    # The other methods unpack without a bound.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"{name} is not compressed as NumPy does it. Use numpy.savez.")
    with archive.open(info) as member:
        shape, _, dtype = _HEADER_READERS[npy.read_magic(member)](member)
        if dtype.kind not in "biufSU" or not dtype.itemsize:
            held = "pickled objects, which are never loaded" if dtype.hasobject else quote(dtype)
            raise InputError(f"{name} holds {held}. Save plain arrays of numbers.")
        size = info.file_size - member.tell()
        if math.prod(shape) * dtype.itemsize != size or max(shape, default=0) > max(size, 1):
            raise InputError(
                f"{name} claims the shape {quote(shape)}, but has {size:,} bytes. Save it again."
            )
        member.seek(0)
        return npy.read_array(member, allow_pickle=False)
