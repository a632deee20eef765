"""Writes archives whose pipelines have all that a Vulkan driver needs, as Fossilize writes them."""
import base64
import functools
import json
import struct

from tests.compiler.input import fossils

NONE = "0" * 16
SAMPLER, SET_LAYOUT, LAYOUT, RENDER_PASS, LINK = 1, 2, 3, 5, 8
RGBA8, RGBA32F, DEPTH32 = 37, 109, 126
COMBINED, UNIFORM_BUFFER, STORAGE_BUFFER = 1, 6, 7
EVERY_STAGE = 0x7fffffff
LIBRARY = 0x800
STAGE_BITS = {**fossils.STAGE_BITS, "rgen": 0x100, "rmiss": 0x800}

VERTEX = """#version 450
layout(location = 0) in vec4 position;
layout(location = 0) out vec2 place;
void main() { gl_Position = position; place = position.xy * position.zw; }
"""
FRAGMENT = """#version 450
layout(constant_id = 3) const int taps = 1;
layout(binding = 0) uniform sampler2D picture;
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 color;
void main()
{
    color = vec4(0);
    for (int i = 0; i < taps; i++)
        color += sqrt(texture(picture, place + i));
}
"""
KERNEL = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint values[]; };
void main()
{
    uint at = values[gl_GlobalInvocationID.x];
    values[at] = values[at + 1] * values[at + 2] + values[at + 3];
}
"""


@functools.cache
def spirv(suffix, source):
    return fossils.spirv(suffix, source, "-V", "--target-env", "vulkan1.2")


def constants(**values):
    """Each key is `id` and a constant's number."""
    return {"dataSize": 4 * len(values),
            "data": base64.b64encode(struct.pack(f"<{len(values)}I", *values.values())).decode(),
            "mapEntries": [{"offset": 4 * index, "size": 4, "constantID": int(name[2:])}
                           for index, name in enumerate(values)]}


def blending(**fields):
    return {"flags": 0, "logicOp": 0, "logicOpEnable": 0, "blendConstants": [0.0] * 4,
            "attachments": [{"colorWriteMask": 15, "blendEnable": 0, **fields}]}


def vertex_input(vertex_format=RGBA32F, **fields):
    return {"flags": 0, "bindings": [{"binding": 0, "stride": 16, "inputRate": 0}],
            "attributes": [{"location": 0, "binding": 0, "offset": 0, "format": vertex_format}],
            **fields}


def multisampling(samples=1, **fields):
    return {"flags": 0, "rasterizationSamples": samples, "sampleShadingEnable": 0,
            "minSampleShading": 0.0, **fields}


def rasterization(**fields):
    return {"flags": 0, "lineWidth": 1.0, "polygonMode": 0, **fields}


def rendering(color=RGBA8, view_mask=0):
    return {"sType": 1000044002, "viewMask": view_mask, "colorAttachmentFormats": [color],
            "depthAttachmentFormat": 0, "stencilAttachmentFormat": 0}


class Archive:
    """Each method adds an entry and gives its hash."""

    def __init__(self):
        self.entries = []
        self.names = {}

    def __bytes__(self):
        return fossils.HEADER + b"".join(self.entries)

    def add(self, tag, group, fields, name=None):
        number = len(self.entries) + 1
        self.entries.append(fossils.entry(tag, number, fossils.document(group, number, fields),
                                          deflate=True, checksum=True))
        self.names[f"{number:016x}"] = name
        return f"{number:016x}"

    def application(self, robust=0, features=(), name="tests"):
        number = len(self.entries) + 1
        self.entries.append(fossils.entry(0, number, json.dumps({
            "version": 6, "applicationInfo": {"applicationName": name, "apiVersion": 1 << 22},
            "physicalDeviceFeatures": {"robustBufferAccess": robust, "pNext": features}}).encode()))
        return number

    def link(self, application, tag, pipeline):
        number = 0xcbf29ce484222325
        for word in struct.unpack("<5I", struct.pack("<QIQ", application, tag, int(pipeline, 16))):
            number = number * 0x100000001b3 % 2**64 ^ word
        self.entries.append(fossils.entry(LINK, number, b"{}"))

    def stage(self, suffix, source, **fields):
        number = len(self.entries) + 1
        code = source if isinstance(source, bytes) else spirv(suffix, source)
        self.entries.append(fossils.module(number, code))
        return {"flags": 0, "name": "main", "module": f"{number:016x}",
                "stage": STAGE_BITS[suffix], **fields}

    def sampler(self, *links, **fields):
        return self.add(SAMPLER, "samplers", {
            "flags": 0, "addressModeU": 2, "addressModeV": 2, "addressModeW": 2, "maxLod": 1000.0,
            "pNext": links, **fields})

    def set_layout(self, kind, links=(), flags=0, **fields):
        return self.add(SET_LAYOUT, "setLayouts", {"flags": flags, "pNext": links, "bindings": [
            {"descriptorType": kind, "descriptorCount": 1, "stageFlags": EVERY_STAGE, "binding": 0,
             **fields}]})

    def layout(self, *sets, push=0):
        ranges = [{"stageFlags": EVERY_STAGE, "size": push, "offset": 0}] if push else []
        return self.add(LAYOUT, "pipelineLayouts",
                        {"flags": 0, "setLayouts": sets, "pushConstantRanges": ranges})

    def render_pass(self, color=RGBA8, samples=1, links=(), second_form=False, **subpass):
        reference = {"attachment": 0, "layout": 2, **({"aspectMask": 1} if second_form else {})}
        return self.add(RENDER_PASS, "renderPasses2" if second_form else "renderPasses", {
            "flags": 0, "pNext": links,
            "attachments": [{"format": color, "samples": samples, "loadOp": 1, "finalLayout": 1}],
            "subpasses": [{"flags": 0, "pipelineBindPoint": 0, "colorAttachments": [reference],
                           **({"viewMask": 0} if second_form else {}), **subpass}]})

    def compute(self, name, source=KERNEL, stage=(), **fields):
        return self.add(fossils.COMPUTE, "computePipelines", {
            "flags": 0, "layout": self.layout(self.set_layout(STORAGE_BUFFER)),
            "basePipelineHandle": NONE, "basePipelineIndex": -1,
            "stage": self.stage("comp", source, **dict(stage)), **fields}, name)

    def state(self):
        return {
            "flags": 0, "basePipelineHandle": NONE, "basePipelineIndex": -1, "subpass": 0,
            "layout": self.layout(self.set_layout(COMBINED)), "renderPass": self.render_pass(),
            "dynamicState": {"flags": 0, "dynamicState": [0, 1]},
            "vertexInputState": vertex_input(), "inputAssemblyState": {"flags": 0, "topology": 3},
            "viewportState": {"flags": 0, "viewportCount": 1, "scissorCount": 1},
            "rasterizationState": rasterization(), "multisampleState": multisampling(),
            "colorBlendState": blending(),
            "stages": [self.stage("vert", VERTEX), self.stage("frag", FRAGMENT)]}

    def graphics(self, name, **fields):
        """A member that is given as None is left out."""
        state = {key: value for key, value in {**self.state(), **fields}.items()
                 if value is not None}
        return self.add(fossils.GRAPHICS, "graphicsPipelines", state, name)
