"""pytest collects `test_*.toml`, one test per claim. Nothing heavy loads until there is such a file."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from verify.language.claim import Claim
    from verify.results import Result


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("verify_files", "patterns of the claim files to collect", "args", ["test_*.toml"])
    parser.addini("verify_timeout", "seconds per claim", default="10")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> ClaimFile | None:
    if file_path.suffix != ".toml":
        return None
    is_named = parent.session.isinitpath(file_path) and file_path.name != "pyproject.toml"
    if not is_named and not any(map(file_path.match, parent.config.getini("verify_files"))):
        return None
    # Other tools keep fixtures under such names; those files are not ours to fail.
    content = file_path.read_bytes().replace(b"\0", b"").lower()
    is_ours = b"statement" in content or b"[claim" in content
    return ClaimFile.from_parent(parent, path=file_path) if is_ours else None


class ClaimFile(pytest.File):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.results: dict[ClaimItem, Result] = {}

    def result(self, item: ClaimItem) -> Result:
        """The first test checks all the file's selected claims at once, unless xdist shares them out."""
        from verify.checking import check_claims
        from verify.language.files import time_limit

        if item not in self.results:
            selected = [] if hasattr(self.config, "workerinput") else self.session.items
            others = [x for x in selected if isinstance(x, ClaimItem) and x.parent is self and x is not item]
            batch = [item, *others]
            timeout = time_limit(self.config.getini("verify_timeout"))
            self.results.update(zip(batch, check_claims([x.claim for x in batch], timeout), strict=True))
        return self.results[item]

    def collect(self) -> Iterator[ClaimItem]:
        from verify.errors import InputError, printable
        from verify.language import load_claims

        try:
            claims = load_claims(self.path)
        except InputError as error:
            raise self.CollectError(printable(str(error))) from None
        for claim in claims:
            yield ClaimItem.from_parent(self, name=printable(claim.name, one_line=True), claim=claim)


class ClaimItem(pytest.Item):
    """Passes if the verdict is the claim's `expect`; with none, if the claim is proved or supported."""

    def __init__(self, *, claim: Claim, **options: Any) -> None:
        super().__init__(**options)
        self.claim = claim

    def runtest(self) -> None:
        assert isinstance(self.parent, ClaimFile)
        result = self.parent.result(self)
        if result.status:
            pytest.fail(str(result), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"claim {self.name}"
