"""`run --time` from end to end. The fake compiler states its times, so no verdict is timed."""
import json
import pathlib

import pytest

# The fewest rounds, which are enough for one program whose times never vary.
QUICK = "--time", "--time-limit=0.001"


def timings(result):
    return [each.get("compile_time") for each in json.loads(result.stdout)["comparisons"]]


def names(estimates):
    return [each["name"] for each in estimates]


def test_a_slowdown_is_reported_and_compare_shows_it_again(fake, corpus, repository):
    corpus(a="10", b="10", refused="refuse")
    repository.commit()
    repository.edit(a="4")
    report = fake("run", "--against=HEAD", "--time", *repository.options, "corpus")
    assert "Total CPU time (seconds): " in report.stdout
    assert report.words.endswith(
        "Compile time: 10.0% slower (95% interval +8.9% to +11.1%) "
        "40.0 ms -> 44.0 ms for 2 programs, in 10 rounds. "
        "Slower Before After Change 95% interval "
        "pass costly 20.0 ms 24.0 ms +20.0% +14.2% to +26.0% "
        "corpus/a.shader_test 20.0 ms 24.0 ms +20.0% +16.5% to +23.6%")
    assert fake("compare").stdout == report.stdout
    for form in "totals", "lines", "markdown":
        shown = fake("compare", f"--format={form}").stdout
        assert "Compile time: 10.0% slower" in shown and "pass costly" in shown
    time, = timings(fake("compare", "--format=json"))
    assert time["verdict"] == "slower" and time["total"]["relative"] == pytest.approx(0.1)
    assert names(time["passes"] + time["shaders"]) == ["costly", "corpus/a.shader_test"]


def test_a_kept_baseline_is_timed_afresh_and_a_result_is_only_its_own_pairs(
        fake, corpus, repository, trace):
    corpus(a="10")
    baseline = repository.commit()[:12]
    command = "run", "--against=HEAD", *repository.options, "corpus"
    assert "Compile time" not in fake(*command).stdout
    trace()
    same = fake(*command, *QUICK, "--name=same").stdout
    assert "Compile time: +0.0% is within noise (95% interval -1.0% to +1.0%)" in same
    assert "A change of more than 1.0% is ruled out." in same and "slower" not in same.lower()
    assert trace().count("a") > 8
    repository.edit(a="-5")
    assert "25.0% faster" in fake(*command, *QUICK, "--name=quick").stdout
    assert "within noise" in fake("compare", baseline, "same").stdout
    for pair in ("same", "quick"), ("quick", baseline):
        assert "Compile time" not in fake("compare", *pair).stdout


def test_each_step_of_a_series_and_the_whole(fake, corpus, repository):
    corpus(a="10")
    repository.history(4, {1: {"a": "10"}, 2: {"broken": True}, 3: {"a": "5"}})
    for _ in "new runs", "kept runs":
        found = timings(fake("run", "--against=HEAD~3..", *QUICK, "--format=json",
                             *repository.options, "corpus"))
        assert [each["total"]["relative"] for each in found] == pytest.approx([0.5, -1 / 6, 0.25])
    assert fake.query("SELECT count(*) FROM run_properties WHERE key GLOB 'timing *'") == [(6,)]


def test_each_gpu_has_its_own_time(fake, corpus):
    corpus(a="10 tgl=20")
    report = fake("run", "--try-rule=new: a -> a", "--option=gpu=kbl,tgl", *QUICK, "--check",
                  "--format=json", "corpus")
    assert [each["total"]["before"] for each in timings(report)] == pytest.approx([0.02, 0.04])


@pytest.mark.parametrize("shares", [False, True])
def test_programs_of_an_archive_that_fail_on_one_side_are_left_out(
        fake, corpus, repository, monkeypatch, shares):
    if shares:
        monkeypatch.setenv("SHARES", "1")
    corpus(lost="10")
    pathlib.Path("corpus/game.foz").write_text(":1 10\n:2 refuse\n:3 30\n")
    pathlib.Path("corpus/bad.foz").write_text(":1 crash\n:2 10\n")
    repository.commit()
    repository.edit(lost="refuse")
    time, = timings(fake("run", "--against=HEAD", "--time", "--format=json", *repository.options,
                         "corpus", status=1))
    assert (time["programs"], time["programs_timed"]) == (3, 3 if shares else 2)
    assert time["total"]["before"] == pytest.approx(0.08 if shares else 0.06)
    assert (time["verdict"], time["remarks"]) == ("noise", [])


def test_a_baseline_that_does_not_time_its_passes(fake, corpus, repository):
    corpus(a="10")
    repository.commit(untimed="1")
    (repository.path / "costs/untimed").unlink()
    time, = timings(fake("run", "--against=HEAD", *QUICK, "--format=json",
                         *repository.options, "corpus"))
    assert time["passes"] == [] and "does not time its passes" in " ".join(time["remarks"])
    assert time["total"]["before"] > 0 and time["rounds"] >= 4


def test_two_builds_of_a_command_take_turns_with_mesas_cache_off(fake, corpus, repository):
    corpus(a="10")
    script = ('for f; do echo "$f - FS SIMD8 shader: 1 inst"; done; '
              'echo %s $MESA_SHADER_CACHE_DISABLE >>"$GATE"\n')
    (repository.path / "cc.sh").write_text(script % "old")
    repository.commit()
    (repository.path / "cc.sh").write_text(script % "new")
    time, = timings(fake("run", "--against=HEAD", "--repo", repository.path, "-j1", "--time",
                         "--compiler=sh built.sh\n", "--build=cp cc.sh built.sh",
                         "--time-limit=0.2", "--format=json", "corpus"))
    calls = pathlib.Path("gate").read_text().splitlines()[2:]
    assert len(calls) >= 2 * time["rounds"] >= 8
    assert all({*pair} == {"old true", "new true"} for pair in zip(calls[::2], calls[1::2]))


def test_genc_times_its_passes_and_a_new_one_is_named(real, root):
    time, = timings(real("run", "--without=schedule", *QUICK, "--no-cache",
                         "--format=json", root / "shaders/arena/water.shader_test"))
    new, = (each for each in time["passes"] if not each["before"])
    assert (new["name"], new["relative"]) == ("schedule", None)
    assert new["after"] < time["total"]["after"]
    assert not list(pathlib.Path().glob("cache/shaderstat/*"))


def test_mistakes(fake, corpus):
    corpus(a="refuse")
    assert "--time compares two runs" in fake("run", "--time", "corpus", status=2).stderr
    assert "is for --time" in fake("run", "--without=x", "--time-limit=5", "corpus",
                                   status=2).stderr
    assert "nothing to time" in fake("run", "--without=x", "--time", "corpus", status=2).stderr


def test_each_permutation_is_timed_with_its_macros(real):
    pathlib.Path("a.frag").write_text("#version 450\nlayout(location = 0) out vec4 colour;\n"
                                      "void main() { colour = vec4(SHADE); }\n")
    time, = timings(real("run", "--without=schedule", "--vary=SHADE=1,2", *QUICK, "--format=json",
                         "a.frag"))
    assert time["programs"] == time["programs_timed"] == 2


def test_two_versions_of_the_shaders(fake, repository):
    shader = repository.path / "a.shader_test"
    shader.write_text("10\n")
    repository.commit()
    shader.write_text("15\n")
    (repository.path / "new.shader_test").write_text("50\n")
    for _ in "a new baseline", "a kept one":
        time, = timings(fake("run", "--shaders-against=HEAD", *QUICK, "--format=json",
                             repository.path))
        assert (time["total"]["before"], time["total"]["after"]) == pytest.approx((0.02, 0.025))
