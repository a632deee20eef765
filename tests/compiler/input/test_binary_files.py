""".spv modules and Fossilize archives, through genc."""
import resource
import struct
import subprocess

import pytest

from tests.compiler.input import fossils
from tests.compiler.input.fossils import HEADER, compute, entry, graphics, module, spirv, stage


@pytest.fixture(scope="module")
def code():
    return {"vert": spirv("vert", fossils.VERTEX), "frag": spirv("frag", fossils.FRAGMENT),
            "comp": spirv("comp", fossils.KERNEL)}


@pytest.fixture
def genc(build, tmp_path):
    """Compiles bytes as a file."""
    def compile_file(name, contents, *options):
        (tmp_path / name).write_bytes(contents)
        result = subprocess.run(
            [build / "genc", *options, name], cwd=tmp_path, capture_output=True, text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (20, 20)))
        assert result.returncode == (0 if result.stdout else 2), result.stderr
        return result
    return compile_file


@pytest.fixture
def run(genc):
    """Gives {program's suffix: {shader: counts}} and the refusals."""
    def compile_file(name, contents):
        result = genc(name, contents)
        programs = {}
        for line in result.stdout.splitlines():
            program, rest = line.removeprefix(name).split(" - ")
            shader, counts = rest.split(" shader: ")
            programs.setdefault(program.lstrip(":0"), {})[shader] = counts
        return programs, result.stderr
    return compile_file


def stages_of(shaders):
    return {shader.split()[0] for shader in shaders}


def pair(number, **options):
    return graphics(number, stage("vert", 1), stage("frag", 2, **options))


def test_every_entry_point_is_a_program(run, code, tmp_path):
    for suffix in ("vert", "frag"):
        (tmp_path / suffix).write_bytes(code[suffix])
    subprocess.run(["spirv-link", "vert", "frag", "-o", "both"], cwd=tmp_path, check=True)
    programs, _ = run("a.spv", (tmp_path / "both").read_bytes())
    assert programs == {"main:VS": run("a.spv", code["vert"])[0][""],
                        "main:FS": run("a.spv", code["frag"])[0][""]}


def test_a_module_of_the_other_byte_order(run, code):
    swapped = b"".join(word[::-1] for word, in struct.iter_unpack("4s", code["frag"]))
    assert run("a.spv", swapped) == run("a.spv", code["frag"])
    assert stages_of(run("a.spv", swapped)[0][""]) == {"FS"}


@pytest.mark.parametrize("damage, message", [
    (lambda code: b"; SPIR-V\n", "not a binary SPIR-V module"),
    (lambda code: code[:-1], "the module is cut short"),
    (lambda code: code[:-4], "invalid SPIR-V: Missing OpFunctionEnd"),
    (lambda code: code[:20] + bytes(8), "invalid SPIR-V"),
])
def test_a_damaged_module_is_refused(run, code, damage, message):
    for _ in ("first", "with the cache"):
        programs, errors = run("a.spv", damage(code["frag"]))
        assert not programs and f"a.spv: {message}" in errors


def test_pipelines_are_linked_and_specialised(run, code):
    programs, errors = run("a.foz", HEADER + b"".join([
        pair(0xa), module(1, code["vert"], deflate=True, checksum=True),
        entry(3, 1, b"{}"), entry(77, 1, b""), module(2, code["frag"], as_base64=True),
        module(2, code["vert"]), module(3, code["comp"]),
        pair(0xb, constants={3: 9, 7: 1}), pair(0xc, constants={7: 3}),
        compute(0xd, stage("comp", 3)), graphics(0xe, stage("vert", 1)),
        graphics(0xf, stage("frag", 2), pNext=[{"sType": 1000290000, "libraries": ["e"]}])]))
    assert not errors
    assert stages_of(programs["a"]) == {"VS", "FS"} and stages_of(programs["d"]) == {"CS"}
    assert programs["a"] == programs["b"] == programs["f"] != programs["c"]


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0x40]) + data[at + 1:]


@pytest.mark.parametrize("damaged, message", [
    (lambda code: flipped(module(2, code, checksum=True), 99), "2 is damaged: its checksum"),
    (lambda code: flipped(module(2, code, deflate=True), 99), "2 is damaged: it cannot be"),
    (lambda code: flipped(module(2, code), 56), "2 is damaged: it is not JSON"),
    (lambda code: flipped(module(2, code), 43), "2 is cut short"),
    (lambda code: flipped(module(2, code), 5), "the entry at byte 16 is damaged"),
    (lambda code: module(2, code[:-4]), "2: invalid SPIR-V"),
    (lambda code: module(2, code, deflate=True, size=1 << 31), "larger than the limit of 64 MB"),
    (lambda code: module(2, code.replace(b"main", b"mean")), 'has no entry point "main"'),
    (lambda code: b"", "needs shader module 0000000000000002, which is not in the archive"),
])
def test_a_damaged_module_costs_only_its_pipelines(run, code, damaged, message):
    programs, errors = run("a.foz", HEADER + damaged(code["frag"]) + module(1, code["vert"])
                           + pair(0xa) + graphics(0xb, stage("vert", 1)))
    assert list(programs) == ["b"] and message in errors


@pytest.mark.parametrize("last, message", [
    (graphics(0xa, stage("vert", 1))[:-5], "pipeline 000000000000000a is cut short"),
    (graphics(0xa)[:30], "is cut short"),
    (entry(fossils.MODULE, 9, bytes(50))[:-1], "is cut short"),
    (graphics(0xa), "has no shaders"),
    (graphics(0xa, stage("mesh", 1)), "mesh shaders are not supported"),
    (entry(fossils.RAY_TRACING, 0xa, b"{}"), "ray tracing shaders are not supported"),
    (graphics(0xa, stage("vert", 1), stage("vert", 1)), '"stage" is missing or wrong'),
    (graphics(0xa, pNext=[{"libraries": ["a"]}]), "links more than the limit of 64"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_pipeline_costs_only_itself(run, code, last, message):
    programs, errors = run(
        "a.foz", HEADER + module(1, code["vert"]) + graphics(0xb, stage("vert", 1)) + last)
    assert list(programs) == ["b"] and message in errors and len(errors.splitlines()) == 1


@pytest.mark.parametrize("contents, message", [
    (b"PK\3\4", "not a Fossilize archive"), (HEADER, "the archive has no pipelines"),
    (HEADER[:-1] + b"\7", "the archive has version 7"),
    (HEADER + entry(0, 0, b"{}"), "the archive has no pipelines"),
])
def test_a_file_that_is_of_no_use_is_refused(run, contents, message):
    programs, errors = run("a.foz", contents)
    assert not programs and f"a.foz: {message}" in errors


def instruction(opcode, *operands):
    """Operands are numbers and strings."""
    body = b"".join(struct.pack("<I", operand) if isinstance(operand, int) else
                    operand.encode() + bytes(4 - len(operand) % 4) for operand in operands)
    return struct.pack("<HH", opcode, 1 + len(body) // 4) + body


def kernel(capabilities=b"", imports=b"", modes=b"", notes=b"", body=b""):
    """An empty compute shader, %1, that returns %2. The ids from 5 on are free."""
    return b"".join([
        struct.pack("<5I", 0x07230203, 0x10300, 0xfffe0001, 9, 0), instruction(17, 1), capabilities,
        imports, instruction(14, 0, 1), instruction(15, 5, 1, "main"),
        instruction(16, 1, 17, 2, 2, 1), modes, notes, instruction(19, 2), instruction(33, 3, 2),
        instruction(54, 2, 1, 0, 3), instruction(248, 4), body, instruction(253), instruction(56)])


NON_SEMANTIC = instruction(10, "SPV_KHR_non_semantic_info") + instruction(
    11, 5, "NonSemantic.Shader.DebugInfo.100")
FUTURE = 60000


@pytest.mark.parametrize("parts", [
    {"notes": instruction(3, FUTURE, 1)},
    {"imports": NON_SEMANTIC, "body": instruction(12, 2, 6, 5, FUTURE, 1)},
    {"imports": instruction(10, "SPV_KHR_relaxed_extended_instruction") + NON_SEMANTIC,
     "notes": instruction(5, 6, "note"),
     "body": instruction(4433, 2, 6, 5, 2, 7) + instruction(12, 2, 7, 5, 0)},
    {"notes": instruction(5632, 1, 5635, "SEMANTIC") + instruction(5632, 1, 5636, "type")},
    {"imports": instruction(10, "SPV_FUTURE_debug_notes")},
    {"capabilities": instruction(17, 5288), "modes": instruction(16, 1, 5289),
     "imports": instruction(10, "SPV_KHR_compute_shader_derivatives")},
], ids=["language", "debug", "forward", "reflection", "extension", "renamed"])
def test_tags_that_the_validator_does_not_know_change_nothing(run, parts):
    plain = run("a.spv", kernel())
    assert stages_of(plain[0][""]) == {"CS"}
    assert run("a.spv", kernel(**parts)) == plain
    archive = HEADER + module(1, kernel(**parts)) + compute(0xa, stage("comp", 1))
    assert run("a.foz", archive) == ({"a": plain[0][""]}, "")


@pytest.mark.parametrize("parts, message", [
    ({"capabilities": instruction(17, FUTURE)}, f"capability {FUTURE} is not supported"),
    ({"modes": instruction(16, 1, FUTURE)}, "invalid SPIR-V"),
    ({"notes": instruction(71, 1, FUTURE)}, "invalid SPIR-V"),
    ({"imports": NON_SEMANTIC, "body": instruction(12, 2, 6, 5, 0) + instruction(83, 2, 7, 6)},
     "invalid SPIR-V"),
], ids=["capability", "mode", "decoration", "use of a debug result"])
def test_what_may_have_a_meaning_is_still_refused(run, parts, message):
    programs, errors = run("a.spv", kernel(**parts))
    assert not programs and message in errors


LIBRARY = 0x800


def linking(*libraries):
    return [{"sType": 1000290000, "libraries": [f"{number:016x}" for number in libraries]}]


def test_libraries_without_shaders_are_no_programs(run, code):
    programs, errors = run("a.foz", HEADER + b"".join([
        module(1, code["vert"]), module(2, code["frag"]), graphics(0xa, flags=LIBRARY),
        graphics(0xb, flags=0, pNext=[{"sType": 1000470005, "flags": LIBRARY | 1 << 32}]),
        graphics(0xc, flags=LIBRARY, pNext=linking(0xa, 0xb)),
        graphics(0xd, stage("vert", 1), flags=LIBRARY),
        graphics(0xe, stage("frag", 2), flags=LIBRARY),
        graphics(0xf, flags=0, pNext=linking(0xc, 0xd, 0xe)), pair(0x10)]))
    assert not errors and set(programs) == {"d", "e", "f", "10"}
    assert programs["f"] == programs["10"]
    assert programs["d"] == run("a.spv", code["vert"])[0][""]
    assert programs["e"] == run("a.spv", code["frag"])[0][""]


@pytest.mark.parametrize("vertex_in, fragment_in", [
    ("game.foz", "game.foz"), ("game.1.foz", "game.10.FOZ"), ("game.foz", "game.3.foz")])
def test_a_numbered_archive_draws_on_its_siblings(run, code, tmp_path, vertex_in, fragment_in):
    whole = run("whole.foz", HEADER + module(1, code["vert"]) + module(2, code["frag"]) + pair(0xa))
    files = dict.fromkeys([vertex_in, fragment_in], HEADER)
    files[vertex_in] += module(2, code["frag"]) + graphics(0xb, stage("vert", 1), flags=LIBRARY)
    files[fragment_in] += module(1, code["vert"])
    for name, contents in {**files, "game.0.foz": b"damaged"}.items():
        (tmp_path / name).write_bytes(contents)
    assert run("game.2.foz", HEADER + graphics(0xa, stage("frag", 2), pNext=linking(0xb))) == whole


def test_an_entry_cut_short_gives_way_to_a_whole_one(run, code, tmp_path):
    (tmp_path / "game.1.foz").write_bytes(HEADER + module(1, code["vert"])[:-9])
    (tmp_path / "game.2.foz").write_bytes(HEADER + module(1, code["vert"]))
    programs, errors = run("game.3.foz", HEADER + graphics(0xa, stage("vert", 1)))
    assert list(programs) == ["a"] and not errors


def test_only_siblings_are_drawn_on(run, code, tmp_path):
    for name in ("games.1.foz", "game.x.foz", "game.1.2.foz", "gam.foz"):
        (tmp_path / name).write_bytes(HEADER + module(1, code["vert"]))
    (tmp_path / "game.1.foz").write_bytes(b"damaged")
    programs, errors = run("game.2.foz", HEADER + graphics(0xa, stage("vert", 1)))
    assert not programs and "not in the archive; game.1.foz: not a Fossilize archive" in errors


def test_an_archive_of_modules_for_its_siblings_is_not_refused(build, code, tmp_path):
    (tmp_path / "game.1.foz").write_bytes(HEADER + module(1, code["vert"]))
    (tmp_path / "game.0.foz").write_bytes(HEADER)
    (tmp_path / "game.2.foz").write_bytes(HEADER + graphics(0xa, stage("vert", 1)))
    result = subprocess.run([build / "shaderstat", "run", "--db", tmp_path / "a.db", tmp_path],
                            capture_output=True, text=True)
    assert result.returncode == 0 and "0 refused" in result.stdout + result.stderr


def test_sample_shading_is_as_if_the_inputs_were_per_sample(genc, code):
    def shaded(number, enable, fraction, samples, **fields):
        state = {"sampleShadingEnable": enable, "minSampleShading": fraction,
                 "rasterizationSamples": samples}
        return graphics(number, stage("vert", 1), stage("frag", 2), multisampleState=state,
                        **fields)

    def translation(pipeline):
        contents = HEADER + module(1, code["vert"]) + module(2, code["frag"]) + pipeline
        return genc("a.foz", contents, "--dump", "input").stdout

    per_pixel = translation(pair(0xa))
    assert "per_sample" not in per_pixel
    assert translation(shaded(0xa, 0, 1.0, 4)) == translation(shaded(0xa, 1, 0.25, 4)) == per_pixel
    assert "per_sample" in translation(shaded(0xa, 1, 0.5, 4))
    assert "per_sample" in translation(
        shaded(0xa, 1, 0.5, 1, dynamicState={"dynamicState": [1000455005]}))


def test_the_patch_size_counts_unless_it_is_dynamic(genc, code):
    control = spirv("tesc", "#version 450\nlayout(vertices = 1) out;\n"
                    "void main() { gl_TessLevelOuter[0] = 3.0 * gl_PatchVerticesIn; }\n")
    evaluation = spirv("tese", "#version 450\nlayout(isolines) in;\nvoid main() {}\n")
    modules = HEADER + module(1, code["vert"]) + module(2, control) + module(3, evaluation)
    stages = stage("vert", 1), stage("tesc", 2), stage("tese", 3)

    def translation(*pipelines):
        return genc("a.foz", modules + b"".join(pipelines), "--dump", "input").stdout

    five = {"tessellationState": {"patchControlPoints": 5}}
    unknown = translation(graphics(0xa, *stages))
    assert translation(graphics(0xa, *stages, **five)) != unknown
    assert translation(graphics(0xa, *stages, **five,
                                dynamicState={"dynamicState": [0, 1000377000]})) == unknown
    assert translation(graphics(0xa, *stages, pNext=linking(0xb)),
                       graphics(0xb, flags=LIBRARY, **five)) == unknown


def test_a_required_subgroup_size_is_the_width(run, code):
    programs, errors = run("a.foz", HEADER + module(1, code["comp"]) + b"".join(
        compute(size, {**stage("comp", 1), "pNext": [{"requiredSubgroupSize": size}]})
        for size in (8, 16, 32, 64)))
    assert {name: list(shaders) for name, shaders in programs.items()} == {
        "8": ["CS SIMD8"], "10": ["CS SIMD16"], "20": ["CS SIMD32"]}
    assert "a required subgroup size of 64 is not supported" in errors
