"""Results as terminal text, as LaTeX, as notebook output and as JSON."""

import json


def strict_json(data: object) -> str:
    """JSON that every reader accepts: what is not a finite number becomes null."""
    return json.dumps(json.loads(json.dumps(data), parse_constant=lambda _: None), indent=2)
