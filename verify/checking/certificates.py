"""Certificate files: one certificate as a JSON object, or several as a list."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from verify.errors import InputError
from verify.language.files import read_text

MAX_NESTING = 300


def require_destination(path: str | os.PathLike[str]) -> None:
    """Fail before the long work, if the certificate could not be saved after it."""
    file = Path(path).resolve()
    if file.suffix.lower() == ".toml":
        raise InputError(f"A certificate is JSON, and {path} names a claim file. Choose another name.")
    if (
        (file.exists() and not file.is_file())
        or not file.parent.is_dir()
        or not os.access(file.parent, os.W_OK)
    ):
        raise InputError(
            f"Cannot write {path}: it must be a file in a folder that exists and can be written."
        )


def write_certificates(certificates: Sequence[Mapping[str, Any]], path: str | os.PathLike[str]) -> None:
    content = dict(certificates[0]) if len(certificates) == 1 else list(map(dict, certificates))
    file = Path(path).resolve()
    draft = Path(f"{file}.{os.getpid()}.tmp")
    try:
        draft.write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
        draft.replace(file)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)


def read_certificates(path: str | os.PathLike[str]) -> list[Mapping[str, Any]]:
    text = read_text(path)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a certificate: it is not valid JSON ({error}).") from None
    certificates = content if isinstance(content, list) else [content]
    if not certificates or not all(isinstance(certificate, dict) for certificate in certificates):
        raise InputError(f"{path} holds no certificate. `verify check --certificate FILE` writes one.")
    level: list[Any] = certificates
    for _ in range(MAX_NESTING):
        containers = [item.values() if isinstance(item, dict) else item for item in level]
        level = [item for container in containers for item in container if isinstance(item, dict | list)]
        if not level:
            return certificates
    raise InputError(f"{path} is nested too deeply: the limit is {MAX_NESTING}.")
