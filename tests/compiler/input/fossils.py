"""Writes Fossilize archives, and the SPIR-V that goes into them."""
import base64
import json
import pathlib
import struct
import subprocess
import tempfile
import zlib

HEADER = b"\x81FOSSILIZEDB\0\0\0\x06"
MODULE, GRAPHICS, COMPUTE, RAY_TRACING = 4, 6, 7, 9
STAGE_BITS = {"vert": 1, "tesc": 2, "tese": 4, "geom": 8, "frag": 16, "comp": 32, "mesh": 128}

VERTEX = """#version 450
layout(location = 0) out float shade;
void main() { shade = float(gl_VertexIndex); gl_Position = vec4(shade); }
"""
FRAGMENT = """#version 450
layout(constant_id = 7) const int count = 1;
layout(location = 0) in float shade;
layout(location = 0) out vec4 color;
void main() { color = vec4(shade * float(count)); }
"""
KERNEL = "#version 450\nlayout(local_size_x = 8) in;\nvoid main() {}\n"


def spirv(suffix, source, *options):
    with tempfile.TemporaryDirectory() as folder:
        output = pathlib.Path(folder, "module.spv")
        subprocess.run(["glslangValidator", *(options or ["-V"]), "--stdin", "-S", suffix,
                        "-o", output], input=source.encode(), check=True, capture_output=True)
        return output.read_bytes()


def entry(tag, number, payload, deflate=False, checksum=False, size=None):
    stored = zlib.compress(payload) if deflate else payload
    return b"%024x%016x" % (tag, number) + struct.pack(
        "<4I", len(stored), 2 if deflate else 1, zlib.crc32(stored) if checksum else 0,
        len(payload) if size is None else size) + stored


def document(group, number, fields):
    return json.dumps({"version": 6, group: {f"{number:016x}": fields}}).encode()


def module(number, code, as_base64=False, **options):
    if as_base64:
        fields = {"code": base64.b64encode(code).decode(), "codeSize": len(code)}
        return entry(MODULE, number, document("shaderModules", number, fields), **options)
    packed = bytearray()
    for word, in struct.iter_unpack("<I", code):
        while word >= 0x80:
            packed.append(word & 0x7f | 0x80)
            word >>= 7
        packed.append(word)
    fields = {"varintOffset": 0, "varintSize": len(packed), "codeSize": len(code)}
    return entry(MODULE, number, document("shaderModules", number, fields) + b"\0" + packed,
                 **options)


def stage(suffix, module_number, name="main", constants=None):
    fields = {"name": name, "module": f"{module_number:016X}", "stage": STAGE_BITS[suffix]}
    if constants:
        data = struct.pack(f"<{len(constants)}I", *constants.values())
        fields["specializationInfo"] = {
            "data": base64.b64encode(data).decode(),
            "mapEntries": [{"offset": 4 * index, "size": 4, "constantID": identifier}
                           for index, identifier in enumerate(constants)]}
    return fields


def graphics(number, *stages, **fields):
    return entry(GRAPHICS, number,
                 document("graphicsPipelines", number, {"stages": stages, **fields}))


def compute(number, only_stage):
    return entry(COMPUTE, number, document("computePipelines", number, {"stage": only_stage}))
