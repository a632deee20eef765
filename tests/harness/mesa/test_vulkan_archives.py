"""The replay of archives on RADV and ANV."""
import random
import sqlite3
import subprocess

import pytest

from tests.compiler.input import fossils
from tests.harness.mesa import pipelines
from tests.harness.mesa.pipelines import (COMBINED, FRAGMENT, LIBRARY, NONE, RGBA32F,
                                          STORAGE_BUFFER, VERTEX, Archive, blending, constants,
                                          multisampling, rasterization, rendering, vertex_input)
from tests.harness.mesa.vulkan_worker import ANV, RADV, VALIDATION, Worker

both_drivers = pytest.mark.parametrize("gpu", [RADV, ANV])
NV12 = {"sType": 1000156000, "format": 1000156003, "ycbcrModel": 2, "ycbcrRange": 1,
        "components": [0, 0, 0, 0], "xChromaOffset": 0, "yChromaOffset": 0, "chromaFilter": 0,
        "forceExplicitReconstruction": 0}
ROBUSTNESS_2 = {"sType": 1000286000, "robustBufferAccess2": 1, "robustImageAccess2": 1,
                "nullDescriptor": 1}


@pytest.fixture
def worker(build, tmp_path):
    return Worker(build, tmp_path)


def subgroup_size(size):
    return {"pNext": [{"sType": 1000225001, "requiredSubgroupSize": size}]}


def varied_state():
    archive = Archive()
    add = archive.graphics
    archive.application()
    add("plain")
    add("again")
    add("second form", renderPass=archive.render_pass(second_form=True))
    add("dynamic rendering", renderPass=NONE, pNext=[rendering()])
    add("derivative", flags=0x104, basePipelineHandle="00000000000abcde")
    add("newer flags", flags=LIBRARY, pNext=[{"sType": 1000470005, "flags": 0x100}])
    add("constant", stages=[archive.stage("vert", VERTEX),
                            archive.stage("frag", FRAGMENT, specializationInfo=constants(id3=4))])
    add("conversion", layout=archive.layout(
        archive.set_layout(COMBINED, immutableSamplers=[archive.sampler(NV12)])))
    add("no colour", colorBlendState=blending(colorWriteMask=0))
    add("wide target", renderPass=archive.render_pass(RGBA32F))
    add("narrow vertices", vertexInputState=vertex_input(100))
    add("each sample", renderPass=archive.render_pass(samples=4),
        multisampleState=multisampling(4, sampleShadingEnable=1, minSampleShading=1.0,
                                       sampleMask=[15]))
    add("views", renderPass=archive.render_pass(
        links=[{"sType": 1000053000, "viewMasks": [3], "correlationMasks": [3]}]))
    add("views, second form", renderPass=archive.render_pass(second_form=True, viewMask=3))
    add("views, dynamic", renderPass=NONE, pNext=[rendering(view_mask=3)])
    reduction = {"sType": 1000130001, "reductionMode": 1}
    add("chains",
        layout=archive.layout(archive.set_layout(
            COMBINED, [{"sType": 1000161000, "bindingFlags": [5]}], flags=2,
            immutableSamplers=[archive.sampler(reduction)]),
            archive.set_layout(1000351000, [
                {"sType": 1000351002, "mutableDescriptorTypeLists": [[2, 3]]}]), push=16),
        dynamicState={"flags": 0, "dynamicState": [1000267000, 1000381000]},
        vertexInputState=vertex_input(
            bindings=[{"binding": 0, "stride": 16, "inputRate": 1}],
            pNext=[{"sType": 1000190001, "vertexBindingDivisorCount": 1,
                    "vertexBindingDivisors": [{"binding": 0, "divisor": 3}]}]),
        viewportState={"flags": 0, "viewportCount": 1, "scissorCount": 1,
                       "viewports": [{"x": 0, "y": 0, "width": 8.0, "height": 8.0, "maxDepth": 1}],
                       "scissors": [{"x": 0, "y": 0, "width": 8, "height": 8}],
                       "pNext": [{"sType": 1000355001, "negativeOneToOne": 1}]},
        rasterizationState=rasterization(pNext=[
            {"sType": 1000102001, "flags": 0, "depthClipEnable": 1},
            {"sType": 1000254001, "provokingVertexMode": 1}]),
        colorBlendState={**blending(), "pNext": [{"sType": 1000381001, "attachmentCount": 1}]})
    archive.compute("kernel")
    archive.compute("size 32", stage=subgroup_size(32))
    return archive


@both_drivers
def test_recorded_state_changes_the_counts(worker, gpu):
    result = worker.archive(gpu, varied_state())
    assert (result.refusals, result.other) == ({}, [])
    counts, size = result.counts, result.instructions
    for same in ("again", "second form", "dynamic rendering", "derivative", "newer flags"):
        assert counts[same] == counts["plain"], same
    assert size("constant", "fragment") > size("plain", "fragment") + 10
    assert size("conversion", "fragment") > size("plain", "fragment")
    assert counts["views"] == counts["views, second form"] == counts["views, dynamic"]
    assert size("views", "vertex") > size("plain", "vertex")
    assert result.of("size 32", "compute")["Subgroup size"] == 32
    assert result.of("kernel", "compute")["Subgroup size"] != 32
    if gpu == RADV:
        assert size("wide target", "fragment") < size("plain", "fragment")
        assert counts["narrow vertices"] != counts["plain"] != counts["no colour"]


@both_drivers
def test_the_validation_layer_finds_no_fault(worker, gpu):
    archive = varied_state()
    result = worker.archive(gpu, archive, **VALIDATION)
    assert (result.refusals, result.other) == ({}, [])
    assert len(result.counts) == len(list(filter(None, archive.names.values())))


def test_the_validation_layer_is_really_there(worker):
    archive = Archive()
    archive.graphics("wrong", multisampleState=multisampling(4))
    assert "VUID-" in "".join(worker.archive(RADV, archive, **VALIDATION).other)


@both_drivers
def test_each_pipeline_has_the_features_of_its_application(worker, gpu):
    def alone(*features):
        archive = Archive()
        archive.application(*features)
        archive.compute("it")
        return worker.archive(gpu, archive).counts["it"]

    plain, robust = alone(), alone(1, [ROBUSTNESS_2])
    assert plain != robust
    archive = Archive()
    for index in range(12):  # More applications than devices are kept.
        application = archive.application(*[1, [ROBUSTNESS_2]] * (index % 2), name=f"{index % 6}")
        archive.link(application, fossils.COMPUTE, archive.compute(index))
    assert worker.archive(gpu, archive).counts == dict(enumerate([plain, robust] * 6))


def test_libraries_are_linked(worker):
    archive = Archive()
    whole = archive.state()

    def part(name, bit, *keys, stages=None):
        fields = {key: whole[key] if key in (*keys, "dynamicState") else None for key in whole}
        return archive.graphics(name, **{
            **fields, "flags": LIBRARY | 0x800000, "stages": stages,
            "pNext": [{"sType": 1000320002, "flags": bit}]})

    libraries = [
        part("input", 1, "vertexInputState", "inputAssemblyState"),
        part("vertex", 2, "layout", "renderPass", "viewportState", "rasterizationState",
             stages=whole["stages"][:1]),
        part("fragment", 4, "layout", "renderPass", "multisampleState", stages=whole["stages"][1:]),
        part("output", 8, "renderPass", "multisampleState", "colorBlendState")]
    archive.graphics("linked", **{**dict.fromkeys(whole), "flags": 0x400, "layout": whole["layout"],
                                  "pNext": [{"sType": 1000290000, "libraries": libraries}]})
    archive.graphics("whole")
    result = worker.archive(RADV, archive, RADV_PERFTEST="gpl")
    assert result.counts["linked"].keys() == result.counts["whole"].keys()
    assert result.of("linked", "vertex") == result.of("whole", "vertex")
    assert {*result.counts, *result.refusals} == {"vertex", "fragment", "linked", "whole"}


def test_a_ray_tracing_pipeline_links_its_library(worker):
    archive = Archive()
    start = "#version 460\n#extension GL_EXT_ray_tracing : require\n"
    unused = dict.fromkeys(("anyHitShader", "closestHitShader", "intersectionShader"), 2**32 - 1)
    common = {"layout": archive.layout(archive.set_layout(1000150000)),
              "maxPipelineRayRecursionDepth": 1,
              "libraryInterface": {"maxPipelineRayPayloadSize": 16},
              "groups": [{"type": 0, "generalShader": 0, **unused}]}
    generation = archive.stage("rgen", start + """
        layout(binding = 0) uniform accelerationStructureEXT scene;
        layout(location = 0) rayPayloadEXT vec4 color;
        void main() { traceRayEXT(scene, 0, 255, 0, 0, 0, vec3(0), 0, vec3(1), 9, 0); }""")
    library = archive.add(fossils.RAY_TRACING, "raytracingPipelines", {
        **common, "flags": LIBRARY, "stages": [archive.stage("rmiss", start + "void main() {}")]})
    archive.add(fossils.RAY_TRACING, "raytracingPipelines", {
        **common, "stages": [generation], "libraryInfo": {"libraries": [library]}}, "it")
    assert worker.archive(RADV, archive, RADV_PERFTEST="rt").counts["it"]
    assert "needs rayTracingPipeline" in worker.archive(ANV, archive).refusals["it"]


def faulty():
    """An archive, and for each of its pipelines what the refusal must say."""
    archive = Archive()
    add = archive.graphics
    wide = "#version 450\nlayout(local_size_x_id = 1) in;\nvoid main() {}\n"
    cases = [
        lambda name: add(name, pNext=[{"sType": 1999999000}]),
        "the struct with sType 1999999000 is not supported",
        lambda name: add(name, rasterizationState=rasterization(sparkle=1)),
        'the member "sparkle" of VkPipelineRasterizationStateCreateInfo is not supported',
        lambda name: add(name, dynamicState={"dynamicState": [1999999000]}),
        "the value 1999999000 of VkDynamicState is not supported",
        lambda name: add(name, pNext=[{"sType": 1000470005, "flags": 1 << 50}]),
        "the bit 0x4000000000000 of VkPipelineCreateFlagBits is not supported",
        lambda name: add(name, rasterizationState=rasterization(polygonMode=1000153000)),
        "needs VK_NV_fill_rectangle, which the GPU lacks",
        lambda name: add(name, renderPass=archive.render_pass(131)),
        "needs VK_FORMAT_BC1_RGB_UNORM_BLOCK, which the GPU lacks, for a colour attachment",
        lambda name: add(name, multisampleState=multisampling(64)), "needs 64 samples",
        lambda name: add(name, layout=archive.layout(archive.set_layout(COMBINED), push=4096)),
        "needs maxPushConstantsSize of 4096",
        lambda name: add(name, layout=archive.layout(*[archive.set_layout(COMBINED)] * 40)),
        "needs maxBoundDescriptorSets of 40",
        lambda name: archive.compute(name, stage=subgroup_size(4)), "requiredSubgroupSize of 4",
        lambda name: archive.compute(name, wide, {"specializationInfo": constants(id1=1 << 20)}),
        "needs maxComputeWorkGroupSize of 1048576",
        lambda name: archive.compute(name, "#version 450\nshared uint all[1 << 20];\n"
                                     "void main() { all[gl_LocalInvocationIndex] = 1; }\n"),
        "needs maxComputeSharedMemorySize of 4194304",
        lambda name: archive.compute(name, pipelines.spirv("comp", wide).replace(
            b"\x11\0\2\0\1\0\0\0", b"\x11\0\2\0\xfd\x14\0\0")),
        "needs shaderSMBuiltins, which the GPU lacks, for the SPIR-V capability ShaderSMBuiltinsNV",
        lambda name: archive.compute(name, pipelines.spirv("comp", wide)[:-4]), "invalid SPIR-V",
        lambda name: archive.compute(name, stage={"module": NONE}), "module identifier",
        lambda name: archive.compute(name, stage={"name": "other"}), 'no entry point "other"',
        lambda name: add(name, layout=archive.layout(archive.set_layout(STORAGE_BUFFER))),
        "set 0, binding 0 as VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, which its layout lacks",
        lambda name: add(name, layout=archive.layout(
            archive.set_layout(COMBINED, descriptorCount=0))), "which its layout lacks",
        lambda name: add(name, layout="000000000000dead"), "needs pipeline layout 000000000000dead",
        lambda name: add(name, layout=NONE), '"layout" is missing or wrong',
        lambda name: add(name, subpass=1), '"subpass" is missing or wrong',
        lambda name: add(name, rasterizationState=None), '"rasterizationState" is missing or wrong',
        lambda name: add(name, dynamicState=None), '"viewports" is missing or wrong',
        lambda name: add(name, renderPass=archive.render_pass(
            depthStencilAttachment={"attachment": 7, "layout": 3})), "attachment that is not there",
    ]
    for make, message in zip(cases[::2], cases[1::2]):
        make(message)
    archive.graphics("good")
    return archive, cases[1::2]


@both_drivers
def test_what_cannot_be_replayed_is_refused_by_name(worker, gpu):
    archive, messages = faulty()
    result = worker.archive(gpu, archive)
    assert list(result.counts) == ["good"] and not result.other
    for message in messages:
        assert message in result.refusals[message]


def damage(value, generator):
    """Changes one value, at any depth."""
    key = generator.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if isinstance(value[key], (dict, list)) and value[key] and generator.random() < 0.8:
        damage(value[key], generator)
    elif generator.random() < 0.2:
        del value[key]
    else:
        value[key] = generator.choice(
            [0, 1, 2, 9, 40, 2**32 - 1, -1, 1e300, "", NONE, [], {}, None])


@both_drivers
def test_damaged_state_does_not_reach_the_driver(worker, gpu):
    archive, generator = Archive(), random.Random(1)
    for index in range(150):
        state = archive.state()
        damage(state, generator)
        archive.add(fossils.GRAPHICS, "graphicsPipelines", state, index)
    result = worker.archive(gpu, archive)
    assert sorted([*result.counts, *result.refusals]) == list(range(index + 1))
    assert result.counts and result.refusals


@both_drivers
def test_a_run_stores_units_labels_and_listings(worker, build, tmp_path, gpu):
    archive = Archive()
    name = "a.foz:" + archive.graphics("it")
    (tmp_path / "a.foz").write_bytes(bytes(archive))

    def shaderstat(*arguments):
        return subprocess.run([build / "shaderstat", *arguments], cwd=tmp_path, check=True,
                              capture_output=True, text=True).stdout

    shaderstat("run", "--db", "a.db", "--driver", "mesa", "--option", f"gpu={gpu}", "--option",
               "assembly=1", "--name", "mine", "a.foz")
    with sqlite3.connect(tmp_path / "a.db") as database:
        assert database.execute("SELECT path FROM programs").fetchall() == [(name,)]
        meanings = {row[0].lower(): row[1:] for row in database.execute(
            "SELECT name, direction, unit FROM measures")}
        labels = {label for label, in database.execute("SELECT name FROM labels")}
        kinds = {kind for kind, in database.execute("SELECT kind FROM listings")}
    assert kinds == {"assembly", "ir"}
    if gpu == RADV:
        assert labels == {"Hash", "Driver pipeline hash"}
        assert meanings["vgprs"][0] == "lower" and meanings["subgroups per simd"][0] == "higher"
    assembly = shaderstat("show", "--db", "a.db", "--asm", "mine", name)
    assert ("s_endpgm" if gpu == RADV else "EOT") in assembly
