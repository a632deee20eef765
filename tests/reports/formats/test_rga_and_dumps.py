"""Two forms whose rows do not name their shader: RGA's statistics and INTEL_DEBUG's dumps."""
import pytest

from reports.formats.read import read_contents

pytestmark = pytest.mark.python_only
RGA = ("DEVICE,SCRATCH_MEM,THREADS_PER_WORKGROUP,WAVEFRONT_SIZE,AVAILABLE_LDS_BYTES,USED_LDS_BYTES,"
       "AVAILABLE_SGPRs,USED_SGPRs,SGPR_SPILLS,AVAILABLE_VGPRs,USED_VGPRs,VGPR_SPILLS,"
       "CL_WORKGROUP_X_DIMENSION,CL_WORKGROUP_Y_DIMENSION,CL_WORKGROUP_Z_DIMENSION,ISA_SIZE\n"
       "gfx1030,0,N/A,32,65536,512,106,18,0,256,33,2,N/A,N/A,N/A,1204\n")
COUNTS = "0 loops. 90 cycles. 1:2 spills:fills, 3 sends"
DUMP = f"""\
NIR (final form) for fragment shader:
shader: MESA_SHADER_FRAGMENT
Native code for unnamed fragment shader GLSL3 (src_hash 0x0000beef) (blake3 12ab)
SIMD16 shader: 31 instructions. {COUNTS}, scheduled with mode non-lifo. Promoted 4 constants. \
GRF registers: 96. Non-SSA regs (after NIR): 7. Compacted 496 to 400 bytes (19%)
   START B0 (90 cycles)
mov(8)          g2<1>F          g3<8,8,1>F                      {{ align1 1Q }};
Native code for sky dome vertex shader GLSL4 (src_hash 0x00000000) (sha1 34cd):
VS vec4 shader: 9 instructions. {COUNTS}. Compacted 144 to 144 bytes (0%)
Native code for unnamed tessellation control shader (null) (src_hash 0x00c0ffee) (sha1 56ef)
SIMD8 shader: 5 instructions. 0 loops. 0:0 spills:fills. Compacted 80 to 64 bytes (20%)
"""


def test_rga_values(read, contents):
    assert contents(read(RGA)) == {("gfx1030", "", 1): {
        "SCRATCH_MEM": 0, "WAVEFRONT_SIZE": 32, "AVAILABLE_LDS_BYTES": 65536, "USED_LDS_BYTES": 512,
        "AVAILABLE_SGPRs": 106, "USED_SGPRs": 18, "SGPR_SPILLS": 0, "AVAILABLE_VGPRs": 256,
        "USED_VGPRs": 33, "VGPR_SPILLS": 2, "ISA_SIZE": 1204}}


@pytest.mark.parametrize("text", [
    RGA.replace(",", ";").replace("\n", "\r\n"), RGA.replace(",", "\t").encode("utf-16"),
    "Shader costs\n\n" + RGA.lower().replace("_", " ") + ",,,\n",
    RGA.replace("N/A", "18446744073709551615"), RGA.replace("N/A", "1.84467E+19")])
def test_rga_as_it_is_saved(read, contents, text):
    assert contents(read(text)) == contents(read(RGA)) and not read(text).unread


def test_a_spreadsheets_total_is_no_device(read):
    run = read(RGA + "Total,0,,,,512,,18,0,,33,2,,,,1204\n")
    assert len(run.shaders) == 1 and "'Total' is not a device" in str(run.unread[0])


def test_rga_files_are_named_by_shader_and_stage():
    files = ["out/gfx1030_lit_frag.csv", "out/gfx1030_lit_vert.csv", "out/gfx1030_sum_all.csv"]
    assert read_contents("run", [(file, RGA.encode()) for file in files]).shaders == [
        ("out/lit/gfx1030", "FS", 1), ("out/lit/gfx1030", "VS", 1), ("out/sum_all/gfx1030", "", 1)]


@pytest.mark.parametrize("name", ["{}.csv", "gfx1030_{}_frag.csv", "{}/gfx1030_stats_frag.csv"])
def test_rga_files_pair(command, tmp_path, name):
    for side, text in ("before", RGA), ("after", RGA.replace(",33,", ",40,")):
        (tmp_path / side).mkdir()
        (tmp_path / name.format(side)).write_text(text)
    result = command("compare", "--format", "lines", "--fail-above", "used vgprs=10",
                     name.format("before"), name.format("after"))
    assert result.status == 1 and "33 -> 40 USED_VGPRs" in result.out


def test_a_dump(read, contents):
    run = read(DUMP)
    counts = {"loops": 0, "cycles": 90, "spills": 1, "fills": 2, "sends": 3}
    assert not run.remarks and not run.unread and contents(run) == {
        ("GLSL3", "FS SIMD16", 1): {
            **counts, "instructions": 31, "scheduler mode": "non-lifo", "promoted constants": 4,
            "GRF registers": 96, "Non-SSA regs (after NIR)": 7, "uncompacted bytes": 496,
            "bytes": 400, "source hash": "0000beef", "code hash": "12ab"},
        ("sky dome", "VS vec4", 1): {
            **counts, "instructions": 9, "uncompacted bytes": 144, "bytes": 144,
            "code hash": "34cd"},
        ("unnamed:00c0ffee", "TCS SIMD8", 1): {
            "instructions": 5, "loops": 0, "spills": 0, "fills": 0, "uncompacted bytes": 80,
            "bytes": 64, "source hash": "00c0ffee", "code hash": "56ef"}}


def test_a_log_made_under_intel_debug_counts_each_shader_once(read):
    assert read(DUMP + "a.frag - FS SIMD16 shader: 31 inst\n").shaders == [
        ("a.frag", "FS SIMD16", 1)]


@pytest.mark.parametrize("end", ["SIMD8 shader: 5", " Compacted 80", "4 bytes (20%)"])
def test_a_dump_that_is_cut_off_says_so(read, end):
    run = read(DUMP[:DUMP.rindex(end)])
    assert len(run.shaders) == 2 and len(run.unread) == 1
