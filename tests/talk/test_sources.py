from verify.talk.experiments import PLOTTED
from verify.talk.sources import ERRATA, FIGURES, HERE, chapters

CHAPTERS = chapters()
CLAIMS = {claim.name: claim for chapter in CHAPTERS for claim in chapter.claims}
STANDING, FALLEN = ("proved", "supported"), ("refuted", "contradicted")


def test_every_claim_file_is_in_the_report():
    assert [chapter.name for chapter in CHAPTERS] == sorted(
        p.stem for p in HERE.parents[1].glob("proofs/*.toml")
    )


def test_claims_have_distinct_names_a_source_and_a_settled_expectation():
    assert len(CLAIMS) == sum(len(chapter.claims) for chapter in CHAPTERS)
    assert all(claim.source and claim.expect in STANDING + FALLEN for claim in CLAIMS.values())


def test_each_false_claim_belongs_to_one_erratum_with_a_correction():
    false = [name for name, claim in CLAIMS.items() if claim.expect in FALLEN]
    assert sorted(name for erratum in ERRATA for name in erratum.wrong) == sorted(false)
    assert all(name.endswith("_as_printed") for name in false)
    for erratum in ERRATA:
        assert erratum.right and all(CLAIMS[name].expect in STANDING for name in erratum.right)


def test_each_result_is_stated_by_claims_of_its_own_file():
    for chapter in CHAPTERS:
        assert set(chapter.headline) <= {claim.name for claim in chapter.claims if claim.expect in STANDING}


def test_every_published_curve_is_simulated():
    assert {name for figure in FIGURES.values() for name in figure.points} == {
        bidder.curve for bidder in PLOTTED
    }
