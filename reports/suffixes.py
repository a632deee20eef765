"""The names of the files that `run` looks at, in any letter case. The lists of genc and of the
harness are made from these."""
SHADER_TEST, SPIRV, ARCHIVE = CONTAINERS = ".shader_test", ".spv", ".foz"
BINARIES = SPIRV, ARCHIVE
# Each stage under glslang's name, with the other words for it. Any of them may be a suffix, end a
# name such as sky_fs.glsl, or be given to a #pragma or --shader-stage. The compiler refuses the
# stages that it lacks, so that they are counted.
STAGE_WORDS = {
    "vert": "vertex vs vsh vp vshader vertexshader glslv",
    "tesc": "tesscontrol tessctrl tctrl tessellationcontrol tcs",
    "tese": "tesseval teval tessevaluation tessellationevaluation tes",
    "geom": "geometry geo gs gsh gshader geometryshader glslg",
    "frag": "fragment fs fsh fp fshader fragmentshader glslf pixel ps psh",
    "comp": "compute cs csh",
    "mesh": "",
    "task": "",
    "rgen": "raygen",
    "rint": "intersect",
    "rahit": "anyhit",
    "rchit": "closest closesthit",
    "rmiss": "miss",
    "rcall": "callable",
}
WORDS = {word: name for name, others in STAGE_WORDS.items() for word in (name, *others.split())}
STAGES = tuple(f".{name}" for name in STAGE_WORDS)
GLSL = ".glsl"
# These say nothing of the stage. RetroArch's .slang files are GLSL.
ANY_STAGE = (GLSL, ".shader", ".slang")
DESCRIPTION = ", ".join((*CONTAINERS, *STAGES[:6], ".vs", ".fs", GLSL)) + " and the like"


def is_shader_name(name: str) -> bool:
    return name.lower().endswith((*CONTAINERS, *ANY_STAGE, *(f".{word}" for word in WORDS)))
