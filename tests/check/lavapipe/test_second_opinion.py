"""The second opinion agrees with a right translation, and objects to a wrong one."""
import subprocess

SHADER = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 16) in;
layout(push_constant) uniform Sizes { uint count; int bias; };
layout(binding = 0) readonly buffer In { int16_t samples[]; };
layout(binding = 1) writeonly buffer Out { int64_t sums[]; };
void main()
{
    uint at = gl_NumWorkGroups.x * gl_LocalInvocationIndex;
    int scaled = at < count ? (int(samples[at]) ^ bias) >> 3 : 0;
    sums[at] = int64_t(subgroupAdd(scaled)) * int64_t(bias);
}
"""


def test_the_script_compares_a_shader(root, build, tmp_path):
    (tmp_path / "sum.comp").write_text(SHADER)
    done = subprocess.run(["env", f"BUILD={build}", root / "scripts/second_opinion.py", tmp_path],
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "agrees: 1, DIFFERS: 0, FAILED: 0" in done.stdout


def test_a_shift_of_the_wrong_kind_differs(build, tmp_path):
    (tmp_path / "sum.comp").write_text(SHADER)
    verdict = subprocess.check_output([build / "genc-lavapipe", "--plant", tmp_path / "sum.comp"],
                                      text=True)
    assert verdict.startswith("DIFFERS: in trial")


def test_nothing_compared_is_no_pass(root, build, tmp_path):
    done = subprocess.run(["env", f"BUILD={build}", root / "scripts/second_opinion.py", tmp_path],
                          capture_output=True, text=True)
    assert done.returncode == 1
