"""Generated files for the commands to work on."""

from __future__ import annotations

import random
from pathlib import Path

# True for every 0 < c <= 1, so that each claim of a long file can differ.
_LEMMAS = (
    ("kl(p, q) >= 2*{c}*(p - q)^2", ["0 < p < 1", "0 < q < 1"]),
    ("kl(p, q) >= {c}*(q - p)^2/(2*q)", ["0 < p <= q < 1"]),
    ("kl({c}*v/2, v) >= v/8", ["0 < v < 1"]),
    ("exp({c}*x) <= 1 + {c}*x + x^2", ["-1 <= x <= 1"]),
    ("(1 + x)*log(1 + x) - x >= {c}*x^2/(2 + 2*x/3)", ["x >= 0"]),
    ("regret(v, b) >= {c}*beta/2*(v - b)^2", ["0 <= v <= 1", "0 <= b <= 1", "beta > 0", "f >= beta"]),
)


def claim_file(folder: Path, count: int) -> str:
    lines = []
    for index in range(count):
        statement, assume = _LEMMAS[index % len(_LEMMAS)]
        statement = statement.format(c=f"{1 - index // len(_LEMMAS) / 1000:.3f}")
        lines += ["[[claim]]", f'name = "lemma_{index}"', f'statement = "{statement}"', f"assume = {assume}"]
    (path := folder / f"claims_{count}.toml").write_text("\n".join(lines))
    return path.name


def price_file(folder: Path, rows: int) -> str:
    """A log of prices around 0.2, nearly all distinct."""
    draws = random.Random(0)
    with (path := folder / f"prices_{rows}.csv").open("w") as file:
        file.write("auction,price\n")
        file.writelines(f"{row},{draws.lognormvariate(-1.6, 0.7):.8f}\n" for row in range(rows))
    return path.name
