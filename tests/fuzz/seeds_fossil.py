"""Writes archives and modules for fuzz_fossil.c to start from, into the given folder."""
import pathlib
import sys

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[2]))

from tests.compiler.input import fossils  # noqa: E402

kernel = fossils.spirv("comp", fossils.KERNEL)
seeds = {
    "kernel.spv": kernel,
    "compute.foz": fossils.HEADER + fossils.module(1, kernel, deflate=True)
    + fossils.compute(2, fossils.stage("comp", 1, constants={0: 8})),
    "graphics.foz": fossils.HEADER + fossils.module(1, fossils.spirv("vert", fossils.VERTEX))
    + fossils.module(2, fossils.spirv("frag", fossils.FRAGMENT), as_base64=True)
    + fossils.graphics(3, fossils.stage("vert", 1), tessellationState={"patchControlPoints": 3})
    + fossils.graphics(4, fossils.stage("frag", 2, constants={7: 2}),
                       pNext=[{"libraries": ["3"]}]),
}
for name, contents in seeds.items():
    pathlib.Path(sys.argv[1], name).write_bytes(contents)
