"""usage: bench_game.py

Times `--shaders-against` and `bisect` in a made-up game: 25 lit materials of 40 permutations each,
in a repository that also has 20,000 assets."""
import pathlib
import sys

from timing import SHADERSTAT, Table, measure, scratch_folder

MATERIALS, PERMUTATIONS, ASSETS, COMMITS = 25, 40, 20000, 16
PROJECT = """\
paths = ["shaders"]
include = ["engine"]
vary = { LIGHTS = [1, 2, 3, 4, 8], SHADOWS = [0, 1], NORMAL_MAP = [0, 1], FOG = [0, 1] }

[budgets]
"shaders/**" = { instructions = 5000 }
"""
SCENE = """\
struct Light { vec4 position, color; mat4 to_shadow; };
layout(set = 0, binding = 0) uniform Scene { Light lights[8]; vec4 eye, fog, ambient; } scene;
layout(set = 0, binding = 1) uniform sampler2DArrayShadow shadow_maps;
layout(set = 0, binding = 2) uniform samplerCube environment;
"""
LIGHTING = """\
#include "scene.glsl"

vec3 reflectance(vec3 n, vec3 v, vec3 l, vec3 albedo, float metal, float rough) {
    vec3 h = normalize(v + l), f0 = mix(vec3(0.04), albedo, metal);
    float nl = max(dot(n, l), 0.0), nv = max(dot(n, v), 1e-4), nh = max(dot(n, h), 0.0);
    float a2 = pow(rough, 4.0), d = nh * nh * (a2 - 1.0) + 1.0;
    float visibility = 0.5 / (nl * sqrt(nv * nv * (1.0 - a2) + a2) +
                              nv * sqrt(nl * nl * (1.0 - a2) + a2));
    vec3 fresnel = f0 + (1.0 - f0) * pow(1.0 - max(dot(v, h), 0.0), 5.0);
    return ((1.0 - metal) * albedo + fresnel * visibility * a2 / (d * d)) * nl / 3.14159;
}

float shadow(int light, vec3 position) {
    vec4 p = scene.lights[light].to_shadow * vec4(position, 1.0);
    p.xyz /= p.w;
    float sum = 0.0;
    for (int tap = 0; tap < 4; tap++)
        sum += texture(shadow_maps, vec4(p.xy + vec2(tap & 1, tap >> 1) / 2048.0, light, p.z));
    return sum / 4.0;
}

vec3 shade(vec3 position, vec3 n, vec3 albedo, float metal, float rough) {
    vec3 v = normalize(scene.eye.xyz - position);
    vec3 color = scene.ambient.rgb * albedo +
                 textureLod(environment, reflect(-v, n), rough * 8.0).rgb * metal;
    for (int i = 0; i < LIGHTS; i++) {
        vec3 to = scene.lights[i].position.xyz - position;
        vec3 arriving = scene.lights[i].color.rgb / (1.0 + dot(to, to));
#if SHADOWS
        arriving *= shadow(i, position);
#endif
        color += arriving * reflectance(n, v, normalize(to), albedo, metal, rough);
    }
#if FOG
    color = mix(scene.fog.rgb, color, exp(-scene.fog.a * distance(scene.eye.xyz, position)));
#endif
    return color;
}
"""
MATERIAL = """\
#version 450
#include "lighting.glsl"
layout(set = 1, binding = 0) uniform sampler2D albedo_map;
layout(set = 1, binding = 1) uniform sampler2D surface_map;
layout(set = 1, binding = 2) uniform sampler2D normal_map;
layout(location = 0) in vec3 position;
layout(location = 1) in vec2 uv;
layout(location = 2) in mat3 frame;
layout(location = 0) out vec4 result;

void main() {
    vec4 albedo = texture(albedo_map, uv * SCALE), surface = texture(surface_map, uv);
    vec3 n = frame[2];
#if NORMAL_MAP
    n = frame * (texture(normal_map, uv).xyz * 2.0 - 1.0);
#endif
    result = vec4(shade(position, normalize(n), albedo.rgb, surface.b, surface.g), albedo.a);
}
"""


def git(*words: str) -> str:
    return measure("git", "-c", "user.name=bench", "-c", "user.email=bench@localhost",
                   "-c", "gc.auto=0", *words).output.strip()


def write(name: str, text: str) -> None:
    path = pathlib.Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def write_material(number: int, scale: str = "") -> None:
    write(f"shaders/material{number}.frag", MATERIAL.replace("SCALE", scale or f"{number + 2}.0"))


def make_game() -> None:
    write(".gitignore", "/cache\n/*.db\n")
    write("shaderstat.toml", PROJECT)
    write("engine/scene.glsl", SCENE)
    write("engine/lighting.glsl", LIGHTING)
    for number in range(MATERIALS):
        write_material(number)
    for number in range(ASSETS):
        write(f"art/set{number // 100}/texture{number}.png", str(number % 100))
    git("init")
    git("add", "--all")
    git("commit", "-m", "Begin")


def main() -> int:
    against = SHADERSTAT, "run", "--shaders-against"
    with scratch_folder():
        make_game()
        table = Table(f"A game of {MATERIALS * PERMUTATIONS} permutations")
        table.row("--shaders-against HEAD, nothing stored", measure(*against, "HEAD"))
        write_material(7, "fract(uv.yx * 3.0)")
        edited = table.row("the same, with one shader edited", measure(*against, "HEAD"))
        hurt = {line.split()[2] for line in edited.output.splitlines()
                if line.startswith("instructions HURT:")}
        table.require(f"it names that shader's {PERMUTATIONS} permutations",
                      len(hurt) == PERMUTATIONS and all("material7." in name for name in hurt))
        table.require("it takes under 3 s", edited.wall < 3)
        table.row("the same again", measure(*against, "HEAD"))
        git("commit", "--all", "-m", "Slow a material down")
        culprit = git("rev-parse", "HEAD")
        for number in range(1, COMMITS):
            write_material(MATERIALS - number, "0.5")
            git("commit", "--all", "-m", "Tune a material")
        table.row(f"a range of {COMMITS} commits, a shader in each",
                  measure(*against, f"HEAD~{COMMITS}.."))
        found = table.row("bisect of that range", measure(
            SHADERSTAT, "bisect", "--db=shaderstat.db", f"HEAD~{COMMITS}", "HEAD"))
        table.require("it finds the commit",
                      found.output.endswith(f"first bad commit: {culprit}\n"))
    return int(table.missed)


if __name__ == "__main__":
    sys.exit(main())
