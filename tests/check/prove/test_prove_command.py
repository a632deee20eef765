"""`genc --prove` as a user runs it."""
import os
import re
import shutil
import subprocess

import pytest

SELECT = "bcsel({0}(A, b), c, bcsel({0}(D, b), e, c)) {1} -> bcsel({0}(D, b), e, c)"
SUM_IS_ZERO = "sum_is_zero: feq(fadd(a, b), 0.0) -> feq(a, fneg(b))"


@pytest.fixture
def prove(build):
    def run(*arguments, seconds="120", genc=build / "genc"):
        return subprocess.run([genc, "--prove", *arguments], capture_output=True, text=True,
                              env={**os.environ, "GENC_PROVE_SECONDS": seconds})
    return run


def test_every_built_in_rule_is_proved(prove, root):
    result = prove()
    *lines, summary = result.stdout.splitlines()
    assert [line for line in lines if not line.startswith("proved")] == []
    assert result.returncode == 0
    written = sum(re.sub("#.*", "", path.read_text()).count("->")
                  for path in (root / "compiler" / "rules").glob("*.rules"))
    inexact = sum(line.startswith("proved over the reals: ~") for line in lines)
    assert summary == (f"{written} rules: {written - inexact} proved, {inexact} proved over the "
                       "reals, 0 refuted, 0 unproved")


@pytest.mark.parametrize("rule, names", [
    ("fand(a, a) -> a", "a"),
    ("for(a, a) -> a", "a"),
    ("for(a, 0.0) -> a", "a"),
    ("fmin(fmax(a, 1.0), 0.0) -> fsat(a)", "a"),
    (SELECT.format("ieq", ""), "AbcDe"),
    (SELECT.format("feq", ""), "AbcDe"),
    (SUM_IS_ZERO, "ab"),
    ("fabs(a) when reciprocal(a) -> a", "a"),
    ("fabs(a) when !reciprocal(a) -> a", "a"),
])
def test_mistakes_that_were_once_posted_are_refuted_with_values(prove, rule, names):
    result = prove(rule)
    assert result.returncode == 1
    assert result.stdout.startswith("refuted: ")
    assert re.findall(r"(?m)^    (\w) = \S+ \(0x[0-9a-f]{8}\)$", result.stdout) == list(names)
    pattern, replacement = re.findall(r"gives \S+ \((0x\w+)\)", result.stdout)
    assert pattern != replacement


@pytest.mark.parametrize("comparison", ["ieq", "feq"])
def test_the_select_rule_holds_with_its_condition(prove, comparison):
    result = prove(SELECT.format(comparison, "when A != D"))
    assert (result.returncode, result.stdout.split()[0]) == (0, "proved:")


def test_an_inexact_rule_is_marked_and_the_mark_is_suggested(prove):
    assert "it holds over the reals" in prove(SUM_IS_ZERO).stdout
    assert "it holds over the reals" not in prove("fand(a, a) -> a").stdout
    result = prove("~" + SUM_IS_ZERO)
    assert (result.returncode, result.stdout) == (0, f"proved over the reals: ~{SUM_IS_ZERO}\n")


def test_a_replacement_must_be_defined_wherever_the_pattern_is(prove):
    result = prove("~square: fabs(a) -> fmul(fsqrt(a), fsqrt(a))")
    assert result.returncode == 1
    assert re.search(r"a = -\d.*\n.*\n    the replacement is not defined", result.stdout)


SWALLOWS, NAN_TEST = "swallows its smaller term", "may not remove a test for NaN"
NOT_FINITE = "may not make a NaN or an infinity"


@pytest.mark.parametrize("rule, cause", [
    ("flt(B, fsqrt(a)) when B >= 0.0 && B < 1e18 -> flt(B * B, a)", "which underflows"),
    ("fmul(fmul(a, B), C) -> fmul(a, B * C)", "which is not finite"),
    ("flt(fadd(a, B), C) -> flt(a, C - B)", SWALLOWS),
    ("flrp(A, B, t) -> ffma(t, B - A, A)", SWALLOWS),
    ("fadd(fadd(a, B), C) when B + C == B -> fadd(a, B)", SWALLOWS),
    ("fadd(fadd(a, B), C) when safe(B + C) || B == 1.0 -> fadd(a, B + C)", SWALLOWS),
    ("fmul(frsq(a), frsq(b)) -> frsq(fmul(a, b))", NOT_FINITE),
    ("fmul(fsqrt(a), fsqrt(b)) -> fsqrt(fmul(a, b))", NOT_FINITE),
    ("fadd(flog2(a), flog2(b)) -> flog2(fmul(a, b))", NOT_FINITE),
    ("fexp2(fadd(a, b)) -> fmul(fexp2(a), fexp2(b))", NOT_FINITE),
    ("fmul(a, B) when B > 3.3 && B < 3.4 && a > 0.0 -> fmul(fsqrt(fmul(a, a)), B)", NOT_FINITE),
    ("flt(b, fsqrt(a)) when b >= 0.0 -> flt(fmul(b, b), a)", None),
    ("flt(fsqrt(a), b) when a >= 0.0 && b >= 0.0 -> flt(a, fmul(b, b))", "an underflow"),
    ("fneu(a, a) -> false", NAN_TEST),
    ("fge(fabs(a), 0.0) -> true", NAN_TEST),
    ("fge(a, b) when a >= b -> true", NAN_TEST),
    ("inot(flt(a, b)) -> fge(a, b)", NAN_TEST),
    ("ior(flt(a, 0.0), flt(0.0, a)) -> fneu(a, 0.0)", NAN_TEST),
    ("bcsel(fneu(a, a), 1.0, fsat(a)) -> fsat(a)", NAN_TEST),
    ("fmax(a, 0.0) when a >= 0.0 -> a", NAN_TEST),
    ("flt(fsqrt(a), 2.0) -> flt(a, 4.0)", NAN_TEST),
    ("feq(fabs(a), inf) -> false", "a test for infinity"),
    ("feq(fadd(a, a), a) -> feq(a, 0.0)", "a test for infinity"),
    ("feq(frcp(a), 0.0) -> false", "a test for infinity"),
    ("flt(0.0, fmul(a, a)) -> flt(0.0, fabs(a))", "catches an underflow"),
    ("feq(fexp2(a), 0.0) -> false", "catches an underflow"),
    ("fadd(fadd(a, -1.0), 1e-10) -> fadd(fadd(a, 1e-10), -1.0)", "lose a whole term"),
    ("flt(fadd(a, B), C) -> flt(fadd(a, fneg(C)), fneg(B))", "lose a whole term"),
    ("fneg(a) -> fadd(1e9, fneg(fadd(a, 1e9)))", "lose a whole term"),
    ("ilt(a, b) -> flt(i2f(a), i2f(b))", "only integers"),
    ("fadd(fadd(a, 1e-10), -1.0) -> fadd(fadd(a, -1.0), 1e-10)", None),
    ("flt(fmul(a, 0.5), 0.0) -> flt(a, 0.0)", None),
    ("flt(i2f(a), i2f(b)) -> ilt(a, b)", None),
    ("fmul(a, 0.0) -> 0.0", None),
    ("fmax(a, 0.0) when a >= 0.0 && number(a) -> a", None),
    ("flrp(A, B, t) when safe(B - A) -> ffma(t, B - A, A)", None),
    ("fadd(fmul(a, b), fmul(a, c)) -> fmul(a, fadd(b, c))", None),
])
def test_a_rule_over_the_reals_may_change_only_rounding(prove, rule, cause):
    result = prove("~r: " + rule)
    if cause:
        assert (result.returncode, result.stdout.split(":")[0]) == (1, "refuted")
        assert cause in result.stdout
    else:
        assert (result.returncode, result.stdout) == (0, f"proved over the reals: ~r: {rule}\n")


def test_the_mark_is_not_suggested_for_a_rule_that_it_would_not_save(prove):
    result = prove("fneu(a, a) -> false")
    assert result.returncode == 1 and "over the reals" not in result.stdout


def test_a_replacement_must_give_booleans_where_they_are_read(prove):
    result = prove("b2f32(ine(a, 0)) -> b2f32(a)")
    assert result.returncode == 1
    assert "a boolean operand in the replacement gets" in result.stdout


def test_a_rule_that_names_no_size_is_about_32_bits(prove):
    rule = "ishl(a, iand(b, 31)) -> ishl(a, b)"
    assert prove(rule).stdout == f"proved: {rule}\n"


def test_a_counterexample_names_its_size(prove):
    result = prove("ishl(a@N, iand(b, 31)) -> ishl(a, b)")
    assert result.returncode == 1
    assert re.search(r"\n    at 64 bits for N\n    a = \d+ \(0x[0-9a-f]{16}\)\n", result.stdout)


def test_a_proof_names_its_sizes(prove):
    result = prove("iadd(iadd(a@N, 200), -200) -> a")
    assert result.returncode == 0
    assert result.stdout.endswith("\n    at 16, 32, 64 bits for N\n")


@pytest.mark.parametrize("rule, bits, cause", [
    ("fmul(fmul(a@N, B), C) when B > 1.0 && C > 1.0 && B < 1e4 && C < 1e4 -> fmul(a, B * C)", 16,
     "which is not finite"),
    ("fmul(fsqrt(a@N), fsqrt(b)) when a >= 1.0 && a <= 1e3 && b >= 1.0 && b <= 1e3 && number(a)"
     " -> fsqrt(fmul(a, b))", 16, NOT_FINITE),
    ("fmul(frsq(a@N), frsq(b)) when N == 64 -> frsq(fmul(a, b))", 64, NOT_FINITE),
    ("flt(fadd(a@N, B), C) when N == 64 -> flt(a, C - B)", 64, SWALLOWS),
])
def test_hazards_depend_on_the_size(prove, rule, bits, cause):
    result = prove("~r: " + rule)
    assert result.returncode == 1
    assert f"at {bits} bits for N" in result.stdout and cause in result.stdout


def test_a_time_out_is_unproved(prove):
    result = prove("udiv(a, 3) -> ushr(umul_high(a, 0xaaaaaaab), 1)", seconds="0.05")
    assert result.returncode == 2
    assert result.stdout.startswith("unproved: ") and "ran out of time" in result.stdout


def test_a_rule_too_big_to_state_in_time_is_unproved(prove):
    chain = "a"
    for step in range(25):
        chain = f"ffma({chain}, 1.{step}, a)"
    rule = f"ishl(ishl(a, B), C) when {chain} == 7.123 && {chain.replace('1.', '2.')} == 1.5 -> a"
    result = prove(rule, seconds="0.1")
    assert result.returncode == 2
    assert result.stdout.startswith("unproved: ") and result.stdout.count("ran out of time") == 1


def test_a_name_picks_built_in_rules(prove):
    result = prove("logic")
    assert result.returncode == 0
    assert "iand(a@N, a) -> a" in result.stdout and "fsqrt" not in result.stdout


@pytest.mark.parametrize("rule, seconds, message", [
    ("fadd(a, b -> a", "1", "fadd(a, b -> a\n          ^"),
    ("no_such_rule", "1", "neither a rule nor the name of one"),
    ("iand(a, a) -> a", "soon", "GENC_PROVE_SECONDS is `soon`"),
])
def test_a_mistake_gives_no_verdict(prove, rule, seconds, message):
    result = prove(rule, seconds=seconds)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_genc_does_not_load_z3_and_says_when_the_prover_is_missing(prove, build, tmp_path):
    assert "libz3" not in subprocess.check_output(["ldd", build / "genc"], text=True)
    result = prove(genc=shutil.copy(build / "genc", tmp_path))
    assert result.returncode == 2
    assert f"cannot start {tmp_path}/genc-prove" in result.stderr
