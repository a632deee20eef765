"""Drivers name one stage or one measure differently. What the user selects covers them all."""
import json

import pytest

pytestmark = pytest.mark.python_only

STAGES = ["VS SIMD8", "vertex", "Vertex Shader", "VERT", "Binning VS", "vertex + geometry", "GEOM",
          "Vertex + Tessellation Control Shaders", "TES", "tessellation evaluation", "PS", "FRAG",
          "FS SIMD8", "FS SIMD16", "SIMD16 fragment", "Fragment Shader", "closest hit", "any hit"]


def lines(stages, items):
    return [f"a.foz:1 - {stage} shader: {items}" for stage in stages]


@pytest.mark.parametrize("typed, judged", [
    ("VS", ["VS SIMD8", "vertex", "Vertex Shader", "VERT", "vertex + geometry",
            "Vertex + Tessellation Control Shaders"]),
    ("fragment", ["PS", "FRAG", "FS SIMD8", "FS SIMD16", "SIMD16 fragment", "Fragment Shader"]),
    ("ps simd16", ["FS SIMD16", "SIMD16 fragment"]),
    ("SIMD8", ["VS SIMD8", "FS SIMD8"]),
    ("GS", ["vertex + geometry", "GEOM"]),
    ("TCS", ["Vertex + Tessellation Control Shaders"]),
    ("TES", ["TES", "tessellation evaluation"]),
    ("vertex + geometry", ["vertex + geometry"]),
    ("binning vs", ["Binning VS"]),
    ("any hit", ["any hit"])])
def test_a_stage_is_selected_by_any_of_its_names(compare_json, typed, judged):
    result = compare_json(lines(STAGES, "1 inst"), lines(STAGES, "2 inst"), "-S", typed,
                          "--fail-above=inst=0")
    assert sorted(result["failed_gates"][0]["items"]) == sorted(
        f"a.foz:1 {stage}: 1 -> 2 (100.00%)" for stage in judged)


def test_a_stage_that_was_respelled_still_pairs(compare):
    before = lines(["Vertex + Tessellation Control Shaders", "Fragment Shader", "GS copy shader"],
                   "10 inst")
    after = lines(["fragment", "vertex + tessellation control"], "9 inst")
    report = compare(before, after).out
    assert "shared programs: 20 -> 18 " in report and "LOST:   1\nGAINED: 0" in report


@pytest.mark.parametrize("typed", ["code size", "bytes"])
def test_code_size_is_that_of_both_apis(compare, typed):
    before = ["a FS: 16 bytes", "b FS: 32 Code size"]
    for after in ["a FS: 17 bytes", before[1]], [before[0], "b FS: 33 Code size"]:
        result = compare(before, after, "-m", typed, f"--fail-above={typed}=0")
        assert result.status == 1 and "does not apply" not in result.err
        assert "total bytes" in result.out and "total Code size" in result.out


def test_a_gate_says_which_shaders_it_cannot_judge(compare):
    both = ["a PS: 8 VGPRs", "b FS: 8 VGPRs, 5 inst"]
    result = compare(both, both, "--fail-above=inst=0")
    assert (result.status, result.err) == (
        0, "warning: --fail-above does not apply to 1 shader with no value of inst\n")


@pytest.mark.parametrize("form", ["text", "lines", "markdown", "totals", "html"])
@pytest.mark.parametrize("option, lacking", [("-mvgprs", "vgprs"), ("-SVS", "the stage VS")])
def test_a_gpu_without_the_selection_is_not_called_unchanged(command, log, form, option, lacking):
    for name, count in ("before", 1), ("after", 2):
        log(f"{name}@amd.log", "a VS: 8 VGPRs")
        log(f"{name}@intel.log", f"a FS: {count} inst")
    report = command("compare", "-c", option, "--format", form, "before.log", "after.log").out
    assert "had the same results" not in report
    assert report.count(f"No shader here has {lacking}.") == 1 and report.count("No changes.") <= 1


def test_a_gpu_that_an_unfinished_list_did_not_reach_fails_the_gate(command, store):
    for gpu in "ab":
        store(f"before@{gpu}", {"x": {"instructions": 1}})
    store("after@a", {"x": {"instructions": 1}})
    store("after@b", {}, finished=0)
    result = command("compare", "--format=json", "--fail-above=instructions=0", "before", "after")
    assert result.status == 1
    assert [[note["kind"] for note in each["failed_gates"]]
            for each in json.loads(result.out)["comparisons"]] == [[], ["missing", "unfinished"]]


def test_a_shader_is_found_in_any_letter_case(command, store):
    store("run", {"Water": {"instructions": 77}})
    assert "77" in command("show", "run", "water", "fs").out
