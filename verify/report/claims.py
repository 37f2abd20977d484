"""Results of checks as parts of a report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from verify.errors import InputError
from verify.language import parse_expression
from verify.language.claim import Claim
from verify.language.tree import Relation, Var
from verify.report.document import (
    Badge,
    Beside,
    Block,
    Card,
    Display,
    Document,
    Folded,
    Heading,
    Link,
    Paragraph,
    Picture,
    Styled,
    Table,
    Text,
    joined,
)
from verify.report.formulas import condition, formula
from verify.report.plots import SMALL, plot_sides, svg
from verify.results import Result

MEANINGS = {
    "proved": "the kernel replayed a proof that covers every allowed point",
    "refuted": "the kernel checked a counterexample",
    "supported": "computation or simulation found no violation, which is evidence and not proof",
    "contradicted": "computation or simulation shows a violation beyond its error",
    "unknown": "nothing was settled in time",
    "ill-posed": "the claim is undefined at an allowed point, or its assumptions conflict",
}


def check_document(results: Sequence[Result]) -> Document:
    anchors = [f"claim-{index}" for index in range(1, len(results) + 1)]
    rows: list[list[Text]] = [
        [verdict(result), [Link(anchor, Styled("strong", result.name)), ": ", _in_brief(result.claim)]]
        for anchor, result in zip(anchors, results, strict=True)
    ]
    return Document(
        "Checked claims",
        tally(results),
        [
            Heading("Verdicts"),
            Table("lw", ["Verdict", "Claim"], rows),
            *key(results),
            Heading("Proofs and counterexamples"),
            *(
                card(result, anchor, unfold=len(results) <= 10)
                for anchor, result in zip(anchors, results, strict=True)
            ),
        ],
    )


def verdict(result: Result) -> Text:
    badge = Badge(result.verdict, result.verdict)
    if result.as_expected is False:
        return [badge, Styled("strong", f" (expected {result.claim.expect})")]
    return badge


def tally(results: Sequence[Result]) -> Text:
    counts = Counter[str](result.verdict for result in results)
    return joined([Badge(name, f"{counts[name]} {name}") for name in MEANINGS if counts[name]], " ")


def key(results: Sequence[Result]) -> list[Block]:
    """What each verdict that occurs means."""
    present = {result.verdict for result in results}
    return [
        Paragraph([Badge(name, name), f" {meaning}."], small=True)
        for name, meaning in MEANINGS.items()
        if name in present
    ]


def card(result: Result, anchor: str | None = None, unfold: bool = False) -> Card:
    plotted = result.slice and result.verdict not in ("proved", "supported")
    grounds = _grounds(result)
    body = statement(result) + ([Beside([grounds, [_picture(result)]])] if plotted else grounds)
    if result.proof:
        lines = [
            Paragraph(
                [part if isinstance(part, str) else formula(part, large=True) for part in line.parts],
                small=True,
                indent=min(line.depth, 8),
            )
            for line in result.proof
        ]
        body.append(Folded("Proof" if result.verdict == "proved" else "Argument", lines, open=unfold))
    title: Text = [verdict(result), " ", Styled("strong", result.name)]
    return Card(result.verdict, title, result.claim.source or "", body, anchor)


def statement(result: Result) -> list[Block]:
    """The claim as it was understood, and its note."""
    claim = result.claim
    blocks: list[Block] = [Display(formula(claim.statement), condition(claim.assumptions))]
    if setting := _setting(claim):
        blocks.append(Paragraph(setting, small=True, indent=1))
    if claim.note:
        blocks.append(Paragraph(Styled("muted", claim.note), small=True))
    return blocks


def _grounds(result: Result) -> list[Block]:
    blocks: list[Block] = []
    if result.witness:
        label = "Counterexample" if result.verdict in ("refuted", "contradicted") else "At"
        point = joined([_equation(name, value) for name, value in result.witness.items()])
        blocks.append(Paragraph([Styled("strong", f"{label}: "), point], small=True))
    if result.density and result.verdict != "proved":
        blocks.append(Paragraph([Styled("strong", "Density: "), result.density], small=True))
    if result.sides:
        blocks += [
            Paragraph([Styled("strong", f"{side} side: "), value], small=True)
            for side, value in zip(("Left", "Right"), result.sides, strict=True)
        ]
    is_repeated = {"proved": result.proof, "refuted": result.sides and len(result.claim.statement) == 1}
    if not is_repeated.get(result.verdict):
        blocks.append(Paragraph(result.reason[:1].upper() + result.reason[1:], small=True))
    return blocks


def _picture(result: Result) -> Picture:
    return Picture(svg(lambda ax: plot_sides(result, ax), SMALL), f"Both sides of {result.statement}")


def _in_brief(claim: Claim) -> Text:
    return joined(
        [part for part in (formula(claim.statement), condition(claim.assumptions), _setting(claim)) if part]
    )


def _setting(claim: Claim) -> Text:
    parts: list[Text] = [[f"{name} ", Styled("code", text)] for name, text in claim.setting.items()]
    if claim.using:
        parts.append(f"using {', '.join(lemma.name for lemma in claim.using)}")
    return joined(parts, "; ")


def _equation(name: str, value: str) -> Text:
    try:
        return formula(Relation(Var(name), "==", parse_expression(value)))
    except InputError:
        return f"{name} = {value}"
