"""Writes modules for fuzz_spirv.c to start from: every stage of the default corpus that glslang
takes for OpenGL or Vulkan, as it comes and as spirv-opt leaves it."""
import pathlib
import re
import subprocess
import sys

ROOT = pathlib.Path(__file__).resolve().parents[2]
SUFFIXES = {"vertex": "vert", "tessellation control": "tesc", "tessellation evaluation": "tese",
            "geometry": "geom", "fragment": "frag", "compute": "comp"}


def write(module, *arguments, source=""):
    made = subprocess.run(["glslangValidator", "--aml", "--amb", "-o", module, *arguments],
                          input=source.encode(), capture_output=True)
    if made.returncode == 0:
        subprocess.run(["spirv-opt", "-O", module, "-o", f"{module}.optimised"],
                       capture_output=True)


folder = pathlib.Path(sys.argv[1])
for path in sorted(ROOT.glob("shaders/*/*.shader_test")):
    for stage, text in re.findall(r"^\[([a-z ]+) shader\]\n(.*?)(?=^\[|\Z)", path.read_text(),
                                  re.MULTILINE | re.DOTALL):
        write(folder / f"{path.stem}.{SUFFIXES[stage]}.spv", "-G", "--glsl-version", "450",
              "--stdin", "-S", SUFFIXES[stage], source=text)
for suffix in SUFFIXES.values():
    for path in sorted(ROOT.glob(f"shaders/*/*.{suffix}")):
        write(folder / f"{path.name}.spv", "-V", path,
              "-P#extension GL_GOOGLE_include_directive : enable")
