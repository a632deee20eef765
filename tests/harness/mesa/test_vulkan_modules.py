"""Modules and GLSL files, which come without a pipeline, on RADV and ANV."""
import struct
import subprocess

import pytest

from tests.harness.mesa import pipelines
from tests.harness.mesa.pipelines import Archive, spirv
from tests.harness.mesa.vulkan_worker import ANV, RADV, VALIDATION, Worker

both_drivers = pytest.mark.parametrize("gpu", [RADV, ANV])

# In each, WORK is a function of `x` that matters only if the stage's interface is kept whole.
STAGES = {
    "vert": ("vertex", """
        layout(location = 0) in mat2 turn; layout(location = 3) in ivec3 whole;
        layout(location = 0) out Block { vec2 a; flat int b[2]; } block;
        layout(location = 5, component = 2) out vec2 late;
        layout(push_constant) uniform Push { layout(offset = 64) mat4 view; };
        void main() {
            vec2 x = turn * vec2(whole);
            gl_Position = view[0]; block.a = x; block.b = int[](whole.z, 2); late = WORK;
        }"""),
    "tesc": ("control", """
        layout(vertices = 4) out;
        layout(location = 0) in vec2 given[]; layout(location = 0) out vec2 passed[];
        layout(location = 1) patch out vec2 middle;
        void main() {
            vec2 x = given[gl_InvocationID];
            passed[gl_InvocationID] = WORK; middle = given[0]; gl_TessLevelOuter[0] = 2;
        }"""),
    "tese": ("evaluation", """
        layout(quads, fractional_odd_spacing, ccw) in;
        layout(location = 0) in vec2 passed[]; layout(location = 1) patch in vec2 middle;
        layout(location = 0) out vec2 result;
        void main() { vec2 x = passed[3] + middle; result = WORK; gl_Position = gl_TessCoord.xyzz; }
        """),
    "geom": ("geometry", """
        layout(lines_adjacency) in; layout(line_strip, max_vertices = 2) out;
        layout(location = 0) in vec2 given[]; layout(location = 2) out vec2 result;
        void main() {
            for (int i = 0; i < 2; i++) {
                vec2 x = given[3 * i];
                result = WORK; gl_Position = gl_in[i].gl_Position; EmitVertex();
            }
        }"""),
    "frag": ("fragment", """
        #extension GL_EXT_nonuniform_qualifier : require
        struct Pair { vec2 first; mat2 second; };
        layout(location = 1) in Pair pair; layout(location = 6) flat in int which;
        layout(set = 2, binding = 3) uniform sampler2D pictures[];
        layout(input_attachment_index = 1, binding = 0) uniform isubpassInput below;
        layout(location = 0) out ivec4 number; layout(location = 2) out vec2 color;
        void main() {
            vec2 x = pair.second * pair.first;
            number = subpassLoad(below) + ivec4(texture(pictures[which], gl_FragCoord.xy));
            color = WORK;
        }"""),
    "comp": ("compute", """
        layout(constant_id = 0) const int half_count = 2;
        layout(binding = 1) buffer Data { vec2 value; } data[2 * half_count];
        layout(binding = 2, r32f) uniform writeonly imageBuffer texels;
        void main() { vec2 x = data[3].value; imageStore(texels, 0, (WORK).xyxy.yxxx + x.x); }"""),
}
HEAVY = "sin(exp2(x) * x.yx) / sqrt(x + cos(x.yx * x) * log2(x))"


@pytest.fixture
def worker(build, tmp_path):
    return Worker(build, tmp_path)


def source(suffix, work=HEAVY):
    return "#version 450\n" + STAGES[suffix][1].replace("WORK", work) + "\n"


@both_drivers
def test_every_stage_keeps_its_interface_and_is_valid(worker, gpu):
    result = worker.files(gpu, {f"{suffix}.{name}.spv": spirv(suffix, source(suffix, work))
                                for suffix in STAGES
                                for name, work in (("light", "x"), ("heavy", HEAVY))}, **VALIDATION)
    assert (result.refusals, result.other) == ({}, [])
    for suffix, (stage, _) in STAGES.items():
        assert all(stage in name.lower() or "copy" in name.lower()
                   for name in result.counts[f"{suffix}.heavy.spv"])
        assert (result.instructions(f"{suffix}.heavy.spv", stage)
                > result.instructions(f"{suffix}.light.spv", stage) + 5), suffix


def test_a_merged_stage_has_the_drivers_name(worker):
    result = worker.files(RADV, {"a.spv": spirv("tesc", source("tesc"))})
    assert [name.lower().removesuffix(" shaders") for name in result.counts["a.spv"]] == [
        "vertex + tessellation control"]


@both_drivers
def test_one_shader_counts_the_same_however_it_comes(worker, gpu, tmp_path):
    text = pipelines.KERNEL.replace("binding", "set = 0, binding")
    code = spirv("comp", text)
    archive = Archive()
    pipeline = archive.compute("it", text)
    (tmp_path / "one").write_bytes(code)
    (tmp_path / "other").write_bytes(spirv("frag", pipelines.FRAGMENT))
    subprocess.run(["spirv-link", "--target-env", "spv1.5", "other", "one", "-o", "both"],
                   cwd=tmp_path, check=True)
    result = worker.files(gpu, {
        "a.spv": code, "a.comp": text.encode(), "a.foz": bytes(archive),
        "swapped.spv": b"".join(word[::-1] for word, in struct.iter_unpack("4s", code)),
        "both.spv": (tmp_path / "both").read_bytes()})
    assert not result.refusals
    for program in ("a.comp", f"a.foz:{pipeline}", "swapped.spv", "both.spv:main:CS"):
        assert result.counts[program] == result.counts["a.spv"], program
    assert result.instructions("both.spv:main:FS", "fragment")


def test_a_module_that_needs_more_than_the_gpu_has_is_refused(worker):
    double = "#version 450\nlayout(binding = 0) buffer B { double x; };\nvoid main() { x *= x; }\n"
    files = {"double.spv": spirv("comp", double),
             "set.spv": spirv("comp", pipelines.KERNEL.replace("binding", "set = 50, binding"))}
    result = worker.files(ANV, files)
    assert "needs shaderFloat64, which the GPU lacks" in result.refusals["double.spv"]
    assert "needs maxBoundDescriptorSets of 51" in result.refusals["set.spv"]
    assert list(worker.files("kbl", files).counts) == ["double.spv"]


def test_mesh_and_task_glsl_counts_as_its_module_does(worker):
    start = "#version 460\n#extension GL_EXT_mesh_shader : require\n"
    texts = {"task": start + "void main() { EmitMeshTasksEXT(gl_WorkGroupID.x, 1, 1); }\n",
             "mesh": start + "layout(points, max_vertices = 1, max_primitives = 1) out;\n"
                             "void main() { SetMeshOutputsEXT(gl_WorkGroupID.x & 1, 1); }\n"}
    files = {f"a.{suffix}": text.encode() for suffix, text in texts.items()}
    files |= {f"{suffix}.spv": spirv(suffix, text) for suffix, text in texts.items()}
    result = worker.files("dg2", files)
    assert not result.refusals
    for suffix in texts:
        assert result.instructions(f"a.{suffix}", suffix)
        assert result.counts[f"a.{suffix}"] == result.counts[f"{suffix}.spv"]


def test_one_text_is_cached_apart_for_each_stage(worker):
    text = b"#version 460\nvoid main() {}\n"
    result = worker.files(ANV, {"a.rgen": text, "a.mesh": text})
    assert "ayTracing" in result.refusals["a.rgen"] and "ayTracing" not in result.refusals["a.mesh"]
