import pytest

from reports.globs import glob_matches

LIT = "shaders/world/lit.frag:FOG=0:SHADOWS=1"


@pytest.mark.parametrize("pattern", [
    "*", "**", "*.frag", "lit.frag", "world", "world/", "world/*", "*/lit.*", "shaders/**/*.frag",
    "shaders/**.frag", "shaders/world/**/lit.frag", "/shaders", "./shaders/world", "l?t.[ef]rag",
    "shaders\\world\\*.frag", "lit.frag:SHADOWS=1", "*:SHADOWS=1:FOG=*", "world:FOG=0",
    "*SHADOWS=1*", LIT])
def test_what_matches(pattern):
    assert glob_matches(pattern, LIT)


@pytest.mark.parametrize("pattern", [
    "*.vert", "lit", "orld", "/world", "./lit.frag", "shaders/*.frag", "world/shaders", "LIT.frag",
    "lit.frag:SHADOWS=0", "lit.frag:FOG=0:RAIN=1", "lit.frag/more"])
def test_what_does_not(pattern):
    assert not glob_matches(pattern, LIT)
