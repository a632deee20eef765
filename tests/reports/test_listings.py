"""`diff` shows the real change and hides renumbering."""
import pytest

from reports.listings import hunks

pytestmark = pytest.mark.python_only

OLD = "mul r10 r2.1 r3\nadd r11 r10 1.0\nif jip L1\nL1:\nsend r112 r11\n"
NEW = "mul r8  r2.3 r3\nif jip L2\nL2:\nsend r120 r8\n"


@pytest.fixture
def diff(store, command):
    store("a", {"g/1.frag": {"code": OLD, "ir_text": "%1 = fneg %0\n"}, "g/11.frag": {"code": "x"},
                "g/2.frag": {}}, prefix="old/")
    store("b", {"g/1.frag": {"code": NEW, "ir_text": "%7 = fneg %4\n", "wrong": "w"},
                "g/11.frag": {"code": "x"}, "g/2.frag": {}})
    return lambda *words: command("diff", "a", "b", *words)


def test_unified(diff):
    assert diff("1.frag") == (0, """\
--- a: g/1.frag FS SIMD8
+++ b: g/1.frag FS SIMD8
@@ -1,5 +1,4 @@
 mul r8  r2.3 r3
-add r11 r10 1.0
 if jip L2
 L2:
 send r120 r8
""", "")


def test_side_by_side(diff):
    assert diff("-y", "-U", "1", "g/1.frag", "FS").out.splitlines()[3:] == [
        "mul r10 r2.1 r3   mul r8  r2.3 r3", "add r11 r10 1.0 <", "if jip L1         if jip L2"]


def test_side_by_side_drops_shared_padding(store, command):
    product = "    mul (8)       r1:f       r2:f\n"
    store("a", {"x": {"code": product + "    add (16)      r10:f      1:f\n"}})
    store("b", {"x": {"code": product}})
    assert command("diff", "-y", "a", "b", "x").out.splitlines()[3:] == [
        "mul (8)   r1:f   r2:f   mul (8)  r1:f  r2:f", "add (16)  r10:f  1:f  <"]


@pytest.mark.parametrize("old, new, same", [
    ("mad r1:f r2.0:f r4:f", "mad r1:f r4:f r2.0:f", False),
    ("send r10-r13 r2", "send r10-r11 r2", False),
    ("send r10-r13 r2", "send r98-r101 r7", True),
    ("(f0.0) sel r1 r2.1", "(f1.1) sel r3 r5.7", True),
    ("mov r1 0x3f1:ud", "mov r1 0x3f2:ud", False),
])
def test_what_counts_as_renumbering(old, new, same, store, command):
    store("a", {"x": {"code": old}})
    store("b", {"x": {"code": new}})
    assert ("only the numbering differs" in command("diff", "a", "b", "x").out) == same


def test_only_numbering(diff):
    assert "only the numbering differs" in diff("--ir", "1.frag").out
    assert diff("--ir", "--raw", "1.frag").out.endswith("-%1 = fneg %0\n+%7 = fneg %4\n")
    assert diff("11").out == "g/11.frag FS SIMD8: no difference\n"


@pytest.mark.parametrize("name, message", [
    ("frag", "matches 3 shaders"), ("3.frag", "no shader"), ("2.frag", "has no code stored")])
def test_mistakes(name, message, diff):
    result = diff(name)
    assert result.status == 2 and message in result.err


def test_machine_code_goes_through_genc(store, command, tmp_path, monkeypatch):
    genc = tmp_path / "genc"
    genc.write_text('#!/bin/sh\n[ "$1" = --disassemble ] && echo "$2:" && tr a-z A-Z < "$2"\n')
    genc.chmod(0o755)
    store("a", {"x": {"instructions": 2, "code": b"one\ntwo\n"}})
    store("b", {"x": {"instructions": 1, "code": b"one\n"}})
    monkeypatch.setenv("SHADERSTAT_GENC", str(genc))
    assert command("diff", "a", "b", "x").out.endswith("@@\n ONE\n-TWO\n")
    monkeypatch.setenv("SHADERSTAT_GENC", str(tmp_path / "absent"))
    assert command("diff", "a", "b", "x").status == 2
    page = command("compare", "--format", "html")
    assert page.status == 0 and "the page has no diffs" in page.err


@pytest.mark.parametrize("before, renumbered, changed", [
    ("v_add_f32 v2, s9, v5  ; 4a040a09", "v_add_f32 v3, s1, v15 ; 4a060a01",
     "v_add_f32 v2, v9, v5"),
    ("s_load s[4:7], s[0:1]", "s_load s[8:11], s[2:3]", "s_load s[4:5], s[0:1]"),
    ("s_cbranch_execz BB6", "s_cbranch_execz BB7", "s_cbranch_execnz BB6"),
    ("mad.f32 r9.z, hr3.x", "mad.f32 r1.x, hr0.w", "mad.f16 r9.z, hr3.x"),
    ("ssa_5 = fmul ssa_3, ssa_4", "ssa_6 = fmul ssa_1, ssa_2", "ssa_5 = fadd ssa_3, ssa_4")])
def test_each_vendors_numbering_is_no_change(before, renumbered, changed):
    assert not hunks([before], [renumbered], 0) and hunks([before], [changed], 0)
