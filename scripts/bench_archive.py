"""usage: bench_archive.py GIGABYTES

Generates a Fossilize archive of that size, and measures the memory that runs on it take. The
archive is written in TMPDIR, and deleted."""
import json
import pathlib
import struct
import sys

from timing import SHADERSTAT, Table, measure, scratch_folder

MOST_MEGABYTES = 300
MODULE_BYTES = 40_000
LAYOUT, MODULE, COMPUTE = 3, 4, 7


def module_words() -> list[int]:
    """An empty compute shader, padded with an OpSourceExtension."""
    padding = [0x61616161] * (MODULE_BYTES // 5) + [0]
    instructions = (
        (17, 1), (14, 0, 1),  # Capability Shader; MemoryModel Logical GLSL450
        (15, 5, 1, int.from_bytes(b"main", "little"), 0),  # EntryPoint GLCompute %1
        (16, 1, 17, 8, 1, 1), (4, *padding),  # ExecutionMode LocalSize
        (19, 2), (33, 3, 2),  # TypeVoid; TypeFunction
        (54, 2, 1, 0, 3), (248, 4), (253,), (56,))  # Function; Label; Return; FunctionEnd
    return [0x07230203, 0x10000, 0, 5, 0, *(
        word for each in instructions for word in (len(each) << 16 | each[0], *each[1:]))]


def varints(words: list[int]) -> bytes:
    packed = bytearray()
    for word in words:
        while word >= 0x80:
            packed.append(word & 0x7f | 0x80)
            word >>= 7
        packed.append(word)
    return bytes(packed)


def entry(tag: int, number: int, group: str, fields: object, tail: bytes = b"") -> bytes:
    payload = json.dumps({"version": 6, group: {f"{number:016x}": fields}}).encode() + tail
    return (b"%024x%016x" % (tag, number) + struct.pack("<4I", len(payload), 1, 0, len(payload))
            + payload)


def generate(path: pathlib.Path, size: float) -> int:
    """Each pipeline has a module of its own. Returns how many there are."""
    words = module_words()
    packed, count = varints(words), 0
    module = {"varintOffset": 0, "varintSize": len(packed), "codeSize": 4 * len(words), "flags": 0}
    with path.open("wb") as file:
        file.write(b"\x81FOSSILIZEDB\0\0\0\x06" + entry(
            LAYOUT, 1, "pipelineLayouts", {"flags": 0, "setLayouts": [], "pushConstantRanges": []}))
        while file.tell() < size:
            count += 1
            file.write(entry(MODULE, count, "shaderModules", module, b"\0" + packed))
            file.write(entry(COMPUTE, count, "computePipelines", {
                "flags": 0, "layout": f"{1:016x}", "basePipelineHandle": f"{0:016x}",
                "basePipelineIndex": -1,
                "stage": {"flags": 0, "stage": 32, "name": "main", "module": f"{count:016x}"}}))
    return count


def main(gigabytes: float) -> int:
    table = Table(f"An archive of {gigabytes:g} GB")
    with scratch_folder():
        count = generate(pathlib.Path("large.foz"), gigabytes * 2**30)
        radv = "--driver=mesa", "--option=gpu=navi21"
        # A shard also hashes the whole archive.
        for name, options in ("genc", ("--shard=1/1",)), ("RADV", radv):
            cost = table.row(f"{name}, {count} pipelines", measure(
                SHADERSTAT, "run", f"--name={name}", "-j2", *options, "large.foz"))
            table.require("every pipeline compiles", f": {count} compiled" in cost.output)
            table.require(f"no process exceeds {MOST_MEGABYTES} MB; the harness takes "
                          f"{cost.own_megabytes:.0f}", cost.megabytes < MOST_MEGABYTES)
        table.row("the report on RADV", measure(SHADERSTAT, "compare", "RADV", "RADV"))
    return table.missed


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1])))
