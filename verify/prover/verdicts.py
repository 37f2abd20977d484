from verify.kernel.certificate import check
from verify.results import Result


def checked(certificate, algebra, claim):
    c = check(certificate, algebra)
    return Result(
        claim,
        {"undefined": "ill-posed", "contradictory": "ill-posed"}.get(c.finding, c.finding),
        "",
        witness=certificate.get("point") if c.finding != "proved" else None,
        certificate=certificate,
        density=certificate.get("density"),
    )


def unsettled(claim, obstacle, goals, hunts):
    return Result(claim, "unknown", obstacle)
