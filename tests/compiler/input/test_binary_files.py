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
def run(build, tmp_path):
    """Compiles bytes as a file. Gives {program's suffix: {shader: counts}} and the refusals."""
    def compile_file(name, contents):
        (tmp_path / name).write_bytes(contents)
        result = subprocess.run(
            [build / "genc", name], cwd=tmp_path, capture_output=True, text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (20, 20)))
        assert result.returncode == 0, result.stderr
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
    (b"PK\3\4", "not a Fossilize archive"), (HEADER, "the archive is empty"),
    (HEADER[:-1] + b"\7", "the archive has version 7"),
    (HEADER + entry(0, 0, b"{}"), "the archive has no pipelines"),
])
def test_a_file_that_is_of_no_use_is_refused(run, contents, message):
    programs, errors = run("a.foz", contents)
    assert not programs and f"a.foz: {message}" in errors
