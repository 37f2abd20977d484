"""Reports: one template gives a page and a PDF. Typst and matplotlib load only when one is written."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from verify.engines.result import Regret
    from verify.results import Result


def write_check_report(results: Sequence[Result], directory: str | Path) -> Path:
    """Write report.html, report.pdf and results.json for checked claims."""
    from verify.report.claims import check_document
    from verify.report.publishing import publish

    return publish(check_document(results), {"claims": [result.to_json() for result in results]}, directory)


def write_regret_report(results: Sequence[Regret], directory: str | Path) -> Path:
    """Write report.html, report.pdf and results.json for regret curves."""
    from verify.report.publishing import publish
    from verify.report.regrets import regret_document

    return publish(regret_document(results), {"regret": [result.to_json() for result in results]}, directory)
