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


def test_a_replacement_must_give_booleans_where_they_are_read(prove):
    result = prove("b2f32(ine(a, 0)) -> b2f32(a)")
    assert result.returncode == 1
    assert "a boolean operand in the replacement gets" in result.stdout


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
    assert "iand(a, a) -> a" in result.stdout and "fsqrt" not in result.stdout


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
