"""Which pass is blamed when two compilers' passes do not line up."""
import pytest

from reports.explain.passes import first_divergence, lasting_divergence, trace_of_steps

pytestmark = pytest.mark.python_only


def trace(text):
    """`a1` is the pass a, leaving the code 1."""
    return trace_of_steps([{"pass": word[0], "hash": word[1:]} for word in text.split()])


@pytest.mark.parametrize("after, name, remark", [
    ("t0 a1 b5 c6 d7", "b", ""),
    ("t0 a1 b1 c6 d7", "b", "it is now idle there"),
    ("t0 a1 c6 d7", "b", "it no longer runs"),
    ("t0 a1 n5 b6 c7 d8", "n", "it is new"),
    ("t0 a1 n5 c6 d7", "n", "it replaces b"),
    ("t0 n1 b2 c6 d7", "c", ""),  # A pass that is only renamed changes nothing.
    ("t0 d5 a6 b7 c8", "d", "it has moved"),
    ("t0 b5 c6 d7 a8", "a", "it has moved")])
def test_the_pass_that_was_touched_is_named(after, name, remark):
    found = first_divergence(trace("t0 a1 b2 c3 d4"), trace(after))
    assert (found.name, found.remark) == (name, remark)


def test_a_difference_that_is_undone_does_not_last():
    before, after = trace("t0 a1 b2 c3"), trace("t0 a7 b2 c8")
    assert first_divergence(before, after).name == "a"
    assert lasting_divergence(before, after).name == "c"
    assert not lasting_divergence(before, trace("t0 a7 b2 c3"))
    assert not first_divergence(before, trace("t0 n0 a1 b2 c3"))
