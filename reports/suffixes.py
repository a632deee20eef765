"""The names of the files that `run` compiles, in any letter case. The harness's list is made from
this one."""
CONTAINERS = (".shader_test", ".spv", ".foz")
# glslang's. The compiler refuses the stages that it lacks, so that they are counted.
STAGES = (".vert", ".tesc", ".tese", ".geom", ".frag", ".comp", ".mesh", ".task", ".rgen", ".rint",
          ".rahit", ".rchit", ".rmiss", ".rcall")
GLSL = ".glsl"  # May follow a stage's.


def is_shader_name(name: str) -> bool:
    return name.lower().endswith(CONTAINERS) or name.lower().removesuffix(GLSL).endswith(STAGES)
