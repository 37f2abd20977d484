"""What passes between a caller and its worker process."""

from __future__ import annotations

import pickle
from typing import IO, Any, Literal, NamedTuple


class Task(NamedTuple):
    """A call of `module:function`, killed after `seconds`. `prepare` is run first, off the clock."""

    function: str
    args: tuple[Any, ...]
    seconds: float
    prepare: str | None = None


class Outcome(NamedTuple):
    """`value` is what the function returned, or the message of a refusal or a fault."""

    kind: Literal["done", "refused", "fault", "timeout"]
    value: Any
    seconds: float


def send(stream: IO[bytes], message: object) -> None:
    stream.write(pickle.dumps(message))
    stream.flush()
