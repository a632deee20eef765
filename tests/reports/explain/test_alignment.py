"""Which line of an edited file was which."""
import random

import pytest

from reports.explain.alignment import align, pair_files

pytestmark = pytest.mark.python_only

TEXT = ["void main() {", "    float a = x * 2.0;", "    float b = sin(a) + y;", "    out = b;", "}"]


def edits(after):
    return [(edit.kind, edit.old, edit.new) for edit in align(TEXT, after).edits]


def test_comments_and_spacing_move_lines_and_edit_none():
    after = ["/* Two", "lines. */", TEXT[0], "", "float a=x*2.0; // Twice.", *TEXT[2:]]
    assert align(TEXT, after).matches == {1: 3, 2: 5, 3: 6, 4: 7, 5: 8} and not edits(after)


def test_an_edited_line_is_told_from_one_that_is_added_beside_it():
    after = [*TEXT[:2], "    discard_if_far();", "    float b = sin(a) * cos(a) + y;", *TEXT[3:]]
    assert edits(after) == [("added", (), (3,)), ("edited", (3,), (4,))]
    assert edits([TEXT[0], *TEXT[2:]]) == [("removed", (2,), ())]


def test_a_line_that_moved_is_the_same_line():
    assert align(TEXT, [TEXT[0], *TEXT[2:4], TEXT[1], TEXT[4]]).matches[2] == 4


def test_undoing_every_edit_gives_the_earlier_text():
    chance = random.Random(1)

    def line():
        return f"{chance.choice('abc')} = {chance.choice('xyz')} + {chance.randrange(3)};"

    for _ in range(300):
        before = [line() for _ in range(chance.randrange(12))]
        after = [new for old in before
                 for new in chance.choice([[old], [old], [], [line()], [old, line()]])]
        text = after
        for edit in reversed(align(before, after).edits):
            text = edit.undone(before, text)
        assert text == before


def test_files_pair_across_folders():
    assert pair_files(["v1/a.frag", "v1/x/light.glsl", "v1/y/light.glsl", "v1/gone.glsl"],
                      ["v2/b.frag", "v2/y/light.glsl", "v2/x/light.glsl", "v2/new.glsl"]) == {
        "v1/a.frag": "v2/b.frag", "v1/x/light.glsl": "v2/x/light.glsl",
        "v1/y/light.glsl": "v2/y/light.glsl"}
