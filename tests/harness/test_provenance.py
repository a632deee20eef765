"""What steers a compiler is stored with its run, and runs that differ in it are not mixed."""
import os
import pathlib

import pytest

# Counts the letters of INTEL_DEBUG as instructions.
COMMAND = """--compiler=sh -c 'for f; do echo "$f - FS shader: ${#INTEL_DEBUG} inst"; done' sh"""
SECRETS = dict.fromkeys(["INTEL_API_KEY", "MESA_CI_TOKEN", "AMD_PASSWORD", "TOKEN"], "hunter2")


@pytest.fixture(autouse=True)
def programs(corpus, monkeypatch):
    corpus(a=1, b=2)
    for name in "LD_LIBRARY_PATH", "LD_PRELOAD":
        monkeypatch.delenv(name, raising=False)


def having(**variables):
    return {"env": {**os.environ, **variables}}


def cut_short(fake):
    for table in "outcomes", "results", "measurements":
        fake.query(f"DELETE FROM {table}")
    fake.query("UPDATE runs SET finished = 0")


def test_only_steering_variables_are_stored(fake):
    variables = having(INTEL_DEBUG="no16", ACO_DEBUG="noopt", glsl_zero_init="true", **SECRETS)
    fake("run", "--name=plain", COMMAND, "corpus")
    fake("run", "--name=steered", COMMAND, "--env=ACO_DEBUG=novn", "corpus", **variables)
    fake("run", "--name=genc", "corpus", **variables)
    stored = "ACO_DEBUG=novn\nINTEL_DEBUG=no16\nglsl_zero_init=true"
    assert fake.query("SELECT env FROM runs ORDER BY id") == [("",), (stored,), ("",)]
    assert b"hunter2" not in pathlib.Path("shaderstat.db").read_bytes()
    assert fake("compare", "plain", "steered").stderr == (
        f"warning: the runs differ in environment: none -> {' '.join(stored.split())}\n")


def test_mesa_inherits_the_variables_of_its_own_driver(real, build):
    if not (build / "genc-mesa").exists():
        pytest.skip("built without Mesa")
    pathlib.Path("a.frag").write_text("void main() { gl_FragColor = gl_FragCoord; }\n")
    variables = having(INTEL_DEBUG="no16", ACO_DEBUG="novn", LP_DEBUG="fs", **SECRETS)
    real("run", "--driver=mesa", "a.frag", **variables)
    assert real.query("SELECT env FROM runs") == [("ACO_DEBUG=novn\nINTEL_DEBUG=no16",)]
    assert real.query("SELECT variant FROM shaders WHERE stage = 'FS'") == [("SIMD8",)]


def test_a_resumed_run_keeps_its_environment(fake):
    fake("run", "--name=r", COMMAND, "corpus", **having(INTEL_DEBUG="no16"))
    cut_short(fake)
    assert "NIR_SKIP=x" in fake("run", "--resume", status=2, **having(NIR_SKIP="x")).stderr
    assert "INTEL_DEBUG=no16" in fake("run", "--resume", "--name=r", COMMAND, "corpus",
                                      status=2).stderr
    fake("run", "--resume")
    assert fake.query("SELECT value FROM measurements") == [(4,), (4,)]


def test_a_baseline_is_reused_only_in_the_same_environment(fake, repository):
    repository.commit()
    for flags, runs in ("no8", 2), ("no8", 3), ("no16", 5):
        report = fake("run", "--against=HEAD", *repository.options, COMMAND, "-c", "corpus",
                      **having(INTEL_DEBUG=flags))
        assert report.stdout.startswith("No changes")
        assert fake.query("SELECT count(*) FROM runs") == [(runs,)]


def test_a_stated_property_is_shown_and_compared(fake):
    fake("run", "--name=silent", "corpus")
    for version in "12.0.0", "16.1.0":
        fake("run", "--name", version, "corpus", **having(LIBRARY=version))
    assert "\nglslang:  16.1.0\n" in fake("show").stdout
    assert fake("compare").stderr == "warning: the runs differ in glslang: 12.0.0 -> 16.1.0\n"
    assert not fake("compare", "silent", "12.0.0").stderr
    fake("merge", "--db=copy.db", "shaderstat.db")
    assert "differ in glslang" in fake("compare", "--db=copy.db").stderr


@pytest.mark.parametrize("name, options, message", [
    ("LIBRARY", [], "glslang 1"), ("BUILD_HASH", [], "build"),
    ("INTEL_DEBUG", [COMMAND], "INTEL_DEBUG=1")])
def test_neither_merge_nor_resume_mixes(name, options, message, fake):
    for index in "1", "2":
        fake("run", f"--db={index}.db", f"--shard={index}/2", *options, "corpus",
             **having(**{name: index}))
    assert message in fake("merge", "1.db", "2.db", status=2).stderr
    words = "run", "--resume", "--name=r", *options, "corpus"
    fake(*words, **having(**{name: "1"}))
    cut_short(fake)
    assert message in fake(*words, status=2, **having(**{name: "2"})).stderr
    fake(*words, **having(**{name: "1"}))


def test_each_vulkan_drivers_drirc_variables_are_stored(fake):
    names = ["anv_disable_link_time_optimization", "hk_disable_border_emulation", "nvk_app_layer",
             "radv_split_fma", "tu_enable_softfloat32"]
    fake("run", COMMAND, "corpus", **having(tu_password="x", **dict.fromkeys(names, "true")))
    assert fake.query("SELECT env FROM runs") == [("\n".join(f"{name}=true" for name in names),)]


def test_an_edit_to_drirc_is_a_change_of_environment(fake, tmp_path):
    for name in "first", "second":
        (tmp_path / ".drirc").write_text(f"<driconf><!-- {name} --></driconf>")
        fake("run", "--name", name, COMMAND, "corpus")
    assert fake("compare").stderr.count("DRIRC_HASH=") == 2
    cut_short(fake)
    assert "DRIRC_HASH" in fake("run", "--resume", "--name=first", status=2).stderr
    fake("run", "--resume", "--name=second")
