"""Regret curves as parts of a report."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from verify.report.document import (
    Block,
    Bullets,
    Document,
    Heading,
    Paragraph,
    Picture,
    Styled,
    Table,
    Text,
    joined,
    prose,
)
from verify.report.formulas import figure, growth, measured, rounds
from verify.report.plots import PALETTE, distinct_labels, plot_overview, plot_regret, svg, swept
from verify.report.theorems import bound_constant, predicted_constant, why_no_bound

if TYPE_CHECKING:
    from verify.engines.result import Regret

ERRORS = "An error is a bound for the exact engine, and half a 95% interval for the others."
CONSTANTS = prose(
    "Constants of $log^2 T$. The prediction comes from the bid formula. The bound is the theorem's, with "
    "$beta = f(v)$, the smallest that it allows. The last column is the bound over the measured constant."
)


def regret_document(results: Sequence[Regret]) -> Document:
    named = list(zip(distinct_labels(results), results, strict=True))
    rows: list[list[Text]] = [
        [Styled("code", label), measured(result.regret, result.error), growth(result.rate), method(result)]
        for label, result in named
    ]
    blocks: list[Block] = [
        Heading("Regret at the horizon"),
        Table("wrln", ["Policy", "Regret", "Growth", "Engine"], rows),
        Paragraph(ERRORS, small=True),
    ]
    if parameters := swept(results):
        overview = Picture(svg(lambda ax: plot_overview(results, ax)), f"Regret against {parameters[0]}")
        blocks += [Heading("The sweep"), overview]
    if not parameters or len(results) <= len(PALETTE):
        blocks.append(Heading("Curves"))
        blocks += [
            _curves(named[start : start + len(PALETTE)]) for start in range(0, len(named), len(PALETTE))
        ]
    if covered := [(Styled("code", label), result) for label, result in named if not why_no_bound(result)]:
        blocks += [
            Heading("Against the theorems"),
            constants_table(covered),
            Paragraph(CONSTANTS, small=True),
        ]
    if notes := _notes(named):
        blocks += [Heading("Notes"), Bullets(notes)]
    return Document("Expected regret", _setting(results), blocks)


def constants_table(named: Sequence[tuple[Text, Regret]]) -> Table:
    rows: list[list[Text]] = []
    for label, result in named:
        predicted, bound, factor = predicted_constant(result), bound_constant(result), looseness(result)
        rate = result.rate
        fitted = (
            measured(rate.constant, rate.error)
            if rate and rate.law == "log^2" and rate.constant
            else "no fit"
        )
        rows.append([label, fitted, *("–" if x is None else figure(x) for x in (predicted, bound, factor))])
    return Table("wrrrr", ["Policy", "Measured", "Predicted", "Bound", "Ratio"], rows)


def looseness(result: Regret) -> float | None:
    """The theorem's constant over the measured one."""
    bound, rate = bound_constant(result), result.rate
    return bound / rate.constant if bound and rate and rate.law == "log^2" and rate.constant else None


def method(result: Regret) -> str:
    return (
        result.engine if result.runs is None else f"{result.engine}, {result.runs:,} runs, seed {result.seed}"
    )


def _curves(named: Sequence[tuple[str, Regret]]) -> Picture:
    labels, results = zip(*named, strict=True)
    return Picture(svg(lambda ax: plot_regret(results, ax, labels)), "Expected regret against time")


def _notes(named: Sequence[tuple[str, Regret]]) -> list[Text]:
    """Each remark once, with the runs that it concerns unless it concerns all."""
    concerned: dict[str, list[Text]] = {}
    for label, result in named:
        for note in filter(None, (*result.notes, why_no_bound(result))):
            concerned.setdefault(note, []).append(Styled("code", label))
    return [
        note if len(labels) == len(named) else [joined(labels, "; "), ": ", note]
        for note, labels in concerned.items()
    ]


def _setting(results: Sequence[Regret]) -> Text:
    """The values, market and horizon; of each that varies, the first and the last."""

    def span(items: list[Text]) -> Text:
        return items[0] if all(item == items[0] for item in items) else [items[0], " … ", items[-1]]

    fixed = [
        f"{name} = {value:g}" for name, value in results[0].parameters.items() if name not in swept(results)
    ]
    parts: list[Text] = [
        ["values ", span([Styled("code", result.values) for result in results])],
        ["market ", span([Styled("code", result.market) for result in results])],
        ["horizon ", span([rounds(result.horizon) for result in results])],
    ]
    return joined([*parts, *fixed], "; ")
