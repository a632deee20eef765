"""What makes two failures the same, and which passes are suspected of one."""
import pytest

from harness.reduce.oracle.compiler import THE_FILE, Outcome, Shader
from harness.reduce.oracle.fault import Fault, faults_of
from harness.reduce.oracle.judge import Setup, suspects
from harness.workers.client import Command

ABORTED = "the compiler was killed by signal 6 (Aborted): "
ILLEGAL = "the back end made illegal code\ninstruction "


def fault(kind, text):
    outcome = (Outcome(shaders=[Shader("FS", "SIMD8", verdict="wrong", detail=text)])
               if kind == "wrong" else Outcome(status=kind, message=text))
    return faults_of(outcome, None, "instructions")[0][0]


@pytest.mark.parametrize("kind, first, alike, other", [
    ("crashed", ABORTED + "ssa_12 = fadd\nrun: a.c:7: f: Assertion `x' failed.\nin 0x7f00",
     ABORTED + "run: a.c:7: f: Assertion `x' failed.", ABORTED + "a.c:9: f: Assertion `x' failed."),
    ("refused", f"{THE_FILE}:40: id 17[%x] is too wide", "inc/a.glsl:2: id 3[%3] is too wide",
     f"{THE_FILE}:40: id 17[%x] is too long"),
    ("wrong", ILLEGAL + "189: bad jump: (f1.0) break", ILLEGAL + "4: bad jump: break",
     ILLEGAL + "189: bad region: (f1.0) break")])
def test_particulars_do_not_count(kind, first, alike, other):
    assert fault(kind, first) == fault(kind, alike) != fault(kind, other)


def test_a_lost_width_and_a_measure_where_higher_is_better():
    before = Outcome(shaders=[Shader("FS", "SIMD8", {"max waves": 8}), Shader("FS", "SIMD16")])
    after = Outcome(shaders=[Shader("FS", "SIMD8", {"max waves": 4})])
    assert [found for found, _ in faults_of(after, before, "max waves")] == [
        Fault("hurt", "FS SIMD8", "max waves"), Fault("lost", "FS SIMD16")]
    assert not faults_of(before, after, "max waves")


def test_wrong_machine_code_is_blamed_only_on_the_back_end(build):
    genc = Command([build / "genc"], {})
    setup = Setup(genc, None, genc, True, "instructions", 60, 2048)
    of_code = suspects(setup, fault("wrong", ILLEGAL + "4: bad jump: break"))
    of_crash = suspects(setup, fault("crashed", "the compiler was killed by signal 11 (Fault)"))
    assert "schedule" in of_code and "algebraic" not in of_code
    assert {"algebraic", *of_code} <= set(of_crash)
    assert not suspects(setup, fault("crashed", ABORTED + "a.c:7: f: Assertion `x' failed."))
