"""Writing a report's files, so that a failure leaves the previous ones whole."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from verify.errors import InputError


@contextmanager
def _staging(directory: Path) -> Iterator[Path]:
    """A scratch folder on the same file system as `directory`, so that moving out of it is atomic."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".writing-", dir=directory) as scratch:
            yield Path(scratch)
    except OSError as error:
        cause = "it is a file, not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"cannot write to {directory}: {cause}") from error


def require_writable(directory: str | Path) -> Path:
    """Fail now, not after the long computation, if nothing can be written to `directory`."""
    path = Path(directory).expanduser()
    with _staging(path):
        return path


def replace_files(directory: Path, contents: Mapping[str, bytes]) -> None:
    """No file is replaced until all are written."""
    with _staging(directory) as scratch:
        for name, content in contents.items():
            if (directory / name).is_dir():
                raise InputError(f"cannot write {directory / name}: it is a folder")
            (scratch / name).write_bytes(content)
        for name in contents:
            (scratch / name).replace(directory / name)
