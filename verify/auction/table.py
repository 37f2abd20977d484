"""Tables of numbers as people save them: finds the separator, the header and the decimal mark."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from verify.errors import InputError

HEAD_ROWS = 200
HEAD_CHARACTERS = 1_000_000

Row = tuple[int, list[str]]

_DECORATION = re.compile(r"^[$€£¥]\s*|\s*[$€£¥]$|(?<=\d)[\s'’](?=\d{3}(?!\d))")
_MISSING = re.compile(r"[-+]?(nan|inf|infinity|n/?a|null|none|#\S+[!?]|#n/a)", re.IGNORECASE)
_TOTAL = re.compile(r"\s*((grand |sub)?totals?|sum|average|mean)\W*", re.IGNORECASE)
_SPELLING = {
    mark: re.compile(
        rf"[-+]?(([1-9]\d{{0,2}}([{group}]\d{{3}})+|\d+)([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


def to_number(cell: str, mark: str) -> float | None:
    """The cell's value when `mark` is the decimal mark and the other of `.,` groups thousands."""
    bare = _DECORATION.sub("", cell.strip())
    if not _SPELLING[mark].fullmatch(bare):
        return None
    return float(bare.replace("," if mark == "." else ".", "").replace(mark, "."))


def is_number(cell: str) -> bool:
    return any(to_number(cell, mark) is not None for mark in ".,")


@dataclass(frozen=True)
class Table:
    """`names` is empty when there is no header. The data are the rows after line `skip`."""

    text: str
    separator: str
    names: tuple[str, ...]
    skip: int
    numeric: tuple[bool, ...]

    def head(self) -> list[Row]:
        return list(_rows(_head(self.text), self.separator, self.skip))

    def label(self, column: int) -> str:
        return repr(self.names[column]) if self.names else str(column + 1)

    def read(self, columns: Sequence[int], counts: int | None = None) -> list[NDArray[np.float64]]:
        """The finite, non-negative numbers of some columns. In column `counts`, 1,234 is a whole number."""
        last_line = self.text[-HEAD_CHARACTERS:].rstrip(f"{self.separator}\n ").rpartition("\n")[2]
        if any(_TOTAL.fullmatch(cell.strip('"')) for cell in last_line.split(self.separator)):
            raise InputError(f"the last row, {last_line[:60]!r}, is a summary and not data: delete it")
        return self._read_plain(columns) or self._read_spelled(columns, counts)

    def _read_plain(self, columns: Sequence[int]) -> list[NDArray[np.float64]] | None:
        """NumPy's reader is several times faster, where every row is full and every number is plain."""
        if self.separator in "; ":
            return None
        fields = [(f"c{i}", "f8" if i in columns else "U1") for i in range(len(self.numeric))]
        try:
            records = np.loadtxt(
                self.text.split("\n"),
                dtype=fields,
                delimiter=self.separator,
                quotechar='"',
                comments=None,
                skiprows=self.skip,
                ndmin=1,
            )
        except ValueError:
            return None
        arrays = [records[f"c{column}"] for column in columns]
        # An unclosed quote swallows rows without a complaint, so count them.
        complete = '"' not in self.text or len(records) == self.text.rstrip().count("\n") + 1 - self.skip
        return arrays if complete and all(np.all((a >= 0) & (a < np.inf)) for a in arrays) else None

    def _read_spelled(self, columns: Sequence[int], counts: int | None) -> list[NDArray[np.float64]]:
        width, lines = len(self.numeric), []
        cells: dict[int, list[str]] = {column: [] for column in columns}
        for line, row in _rows(self.text, self.separator, self.skip):
            if len(row) > width and "".join(row[width:]).strip():
                raise InputError(
                    f"line {line} has {len(row)} cells where the table has {width}: "
                    f"put quotes around a cell that holds {self.separator!r}"
                )
            lines.append(line)
            for column, found in cells.items():
                found.append(row[column] if column < len(row) else "")
        readings = {column: _readings(found) for column, found in cells.items()}
        settled = {mark for reading in readings.values() if len(reading) == 1 for mark in reading}
        arrays = []
        for column, found in cells.items():
            try:
                values = self._choose(found, readings[column], settled, whole=column == counts)
            except _BadCell as bad:
                cell, cause = bad.args
                where = f"line {lines[found.index(cell)]}, column {self.label(column)}"
                raise InputError(
                    f"{where}: {repr(cell[:40]) if cell.strip() else 'the empty cell'} {cause}"
                ) from None
            arrays.append(values)
        return arrays

    def _choose(
        self, cells: list[str], readings: dict[str, NDArray[np.float64]], settled: set[str], whole: bool
    ) -> NDArray[np.float64]:
        if not readings:
            for cell in cells:
                if not is_number(cell):
                    raise _BadCell(cell, "is not a number: mend it or delete the row")
            comma = next(cell for cell in cells if to_number(cell, ".") is None)
            raise _BadCell(comma, "has a decimal comma, but other rows have a decimal point")
        values = next(iter(readings.values()))
        if len(readings) == 2 and len(differ := np.flatnonzero(readings["."] != readings[","])):
            cell = cells[differ[0]]
            mark = "," if "," in cell else "."
            if len(settled) == 1:
                values = readings[min(settled)]
            elif whole and (mark == "," or self.separator == ";"):
                values = np.maximum(readings["."], readings[","])
            elif (mark == ",") == (self.separator == ";"):
                values = readings[mark]
            else:
                both = " or ".join(f"{reading[differ[0]]:g}" for reading in readings.values())
                raise _BadCell(cell, f"can mean {both}: save the file with commas, and plain decimal points")
        if len(bad := np.flatnonzero((values < 0) | np.isinf(values))):
            raise _BadCell(cells[bad[0]], "is negative" if values[bad[0]] < 0 else "is too large")
        return values


class _BadCell(Exception):
    """Carries the cell's text and what is wrong with it."""


def _readings(cells: list[str]) -> dict[str, NDArray[np.float64]]:
    """The column under each decimal mark that suits all of it."""
    joined = "\0".join(cells)
    for mark, other in (".,", ",."):
        # Bare digits with a number such as 0,25 among them leave no doubt, and convert in bulk.
        if not re.search(rf"[^\d\0 eE+\-{mark}]", joined) and any(
            to_number(cell, other) is None for cell in cells[:HEAD_ROWS]
        ):
            try:
                return {mark: np.array(joined.replace(mark, ".").split("\0"), dtype=np.float64)}
            except ValueError:
                break
    readings, distinct = {}, set(cells)
    for mark in ".,":
        values = {cell: to_number(cell, mark) for cell in distinct}
        if None not in values.values():
            readings[mark] = np.array([values[cell] for cell in cells], dtype=np.float64)
    return readings


def _rows(text: str, separator: str, skip: int = 0) -> Iterator[Row]:
    """The rows that hold something, each with its line number."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if reader.line_num > line and row[-1].endswith("\n"):
                raise InputError(f"line {line} opens a quote that is never closed")
            if line > skip and "".join(row).strip():
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line} cannot be read as CSV: {error}") from None


def _head(text: str) -> str:
    head = "".join(islice(io.StringIO(text[:HEAD_CHARACTERS]), HEAD_ROWS))
    if head.count('"') % 2:
        head = text[: text.find('"', len(head)) + 1] or text
    return head


def _pattern(row: list[str]) -> tuple[bool, ...]:
    """Which cells are numbers, up to the last that holds anything."""
    filled = max(i for i, cell in enumerate(row) if cell.strip())
    return tuple(is_number(cell) for cell in row[: filled + 1])


def _layout(text: str, head: str, separator: str, is_known: Callable[[str], bool]) -> Table | None:
    rows = list(_rows(head, separator))
    patterns = [_pattern(row) for _, row in rows]
    named = [i for i, (_, row) in enumerate(rows) if not any(patterns[i]) and any(map(is_known, row))]
    data = Counter(pattern for pattern in patterns[max(named, default=0) :] if any(pattern))
    if not data:
        return None
    usual = data.most_common(1)[0][0]
    first = patterns.index(usual)
    # A title may hold a known name too, but only the header has data right below it.
    header = next((i for i in named if patterns[i + 1 : i + 2] == [usual]), max(named, default=None))
    if header is not None and all(usual) and first < header:
        header = None  # data above it: a stray row, which reading will report
    if header is None:
        is_text = [
            not any(patterns[i]) and not _MISSING.fullmatch(rows[i][1][0].strip()) for i in range(first)
        ]
        header = max((i for i in range(first) if is_text[i]), default=None)
        if header is None:
            return Table(text, separator, (), 0, usual)
        if len(patterns[header]) < len(usual):
            return Table(text, separator, (), rows[header][0], usual)
    line, names = rows[header]
    width = len(names)
    last_line = line + sum(name.count("\n") for name in names)
    numeric = (usual + (False,) * width)[:width]
    return Table(text, separator, tuple(name.strip() for name in names), last_line, numeric)


def find_table(text: str, is_known: Callable[[str], bool]) -> Table:
    """The table in a file. A row with a name that `is_known` is its header, whatever stands above it."""
    head = _head(text)
    tables = [table for separator in "\t;|, " if (table := _layout(text, head, separator, is_known))]
    single = next((table for table in tables if len(table.numeric) == 1), None)
    if single and single.names and is_known(single.names[0]) and "," not in single.names[0]:
        return single
    for table in tables:
        # A space also stands inside titles, numbers and dates, so it is the last resort.
        if len(table.numeric) > 1 and not (single and table.separator == " "):
            return table
    if single is None:
        raise InputError("it holds no row of numbers" if text.strip() else "it is empty")
    return single
