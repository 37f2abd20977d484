import contextlib
import functools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import verify
from verify.checking.certificates import read_certificates
from verify.prover import replay


@functools.cache
def certificates():
    true = verify.check("log(x) <= x - 1", "x > 0")
    false = verify.check("exp(x) <= 1 + 2*x", "0 <= x <= 2")
    return json.dumps(true.certificate), json.dumps(false.certificate)


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["", "x", "1/0", "x > 1", "9^9^9^9"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["x", "rule"]), inner, max_size=2)
    ),
    max_leaves=4,
)


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.sampled_from([0, 1]), st.integers(0, 10**6), JSON)
def test_a_damaged_certificate_is_refused_or_keeps_its_verdict(which, choice, junk):
    certificate = json.loads(certificates()[which])
    spots = list(places(certificate))
    node, key = spots[choice % len(spots)]
    node[key] = junk
    with contextlib.suppress(verify.InputError):
        assert replay(certificate).verdict == ("proved", "refuted")[which]


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\xff\xfe",
        b"[]",
        b"3",
        b"[3]",
        b'{"a": 1',
        b"[" * 100_000,
        b'{"a":' * 500 + b"1" + b"}" * 500,
        b"9" * 9999,
    ],
    ids=range(9),
)
def test_a_file_that_is_no_certificate_is_refused(tmp_path, content):
    path = tmp_path / "proof.json"
    path.write_bytes(content)
    with pytest.raises(verify.InputError, match="proof.json"):
        read_certificates(path)
