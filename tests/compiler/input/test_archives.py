"""The index of a large archive, and the state that a pipeline records, through genc."""
import os
import re
import subprocess

import pytest

from tests.compiler.input import fossils
from tests.compiler.input.fossils import HEADER, compute, entry, graphics, module, spirv, stage
from tests.harness.mesa.pipelines import NONE, Archive, rendering


@pytest.fixture
def names(build, tmp_path):
    """Compiles a.foz, and gives the hashes of the pipelines that compiled and the refusals."""
    def compile_archive():
        result = subprocess.run([build / "genc", "a.foz"], cwd=tmp_path, capture_output=True,
                                text=True, env={**os.environ, "XDG_CACHE_HOME": str(tmp_path)})
        found = {int(line[len("a.foz:"):][:16], 16) for line in result.stdout.splitlines()}
        return sorted(found), result.stderr
    return compile_archive


def kernel(number):
    return module(1, spirv("comp", fossils.KERNEL)) + compute(number, stage("comp", 1))


def test_entries_past_four_gigabytes_are_read(names, tmp_path):
    with open(tmp_path / "a.foz", "wb") as archive:
        archive.write(HEADER)
        for number in (2, 3):
            header = bytearray(entry(fossils.MODULE, number, b""))
            header[40:44] = (3 << 30).to_bytes(4, "little")
            archive.write(header)
            archive.seek(3 << 30, os.SEEK_CUR)  # A hole, which takes no room on the disk.
        archive.write(kernel(0xa))
    assert names() == ([0xa], "")


def test_a_stored_index_is_used_until_the_archive_changes(names, tmp_path):
    # More entries than are sorted at once, in no order.
    filler = b"".join(entry(1, number * 0x9e3779b97f4a7c15 % 2**64, b"") for number in range(70000))
    libraries = b"".join(graphics(0x100 + number, flags=0x800) for number in range(2100))
    (tmp_path / "a.foz").write_bytes(HEADER + filler + kernel(0xa) + libraries)
    assert names() == ([0xa], "")
    stored = {path: path.stat().st_ino for path in (tmp_path / "shaderstat/archives").iterdir()}
    assert len(stored) == 2
    assert names() == ([0xa], "")
    assert {path: path.stat().st_ino for path in stored} == stored

    for path in stored:
        os.truncate(path, path.stat().st_size - 1)
    assert names() == ([0xa], "")
    (tmp_path / "a.foz").write_bytes(HEADER + filler + kernel(0xb) + libraries)
    assert names() == ([0xb], "")


@pytest.fixture
def translations(build, tmp_path):
    """The translation of each pipeline, by the name that the archive gives it."""
    def translate(archive):
        (tmp_path / "a.foz").write_bytes(bytes(archive))
        result = subprocess.run([build / "genc", "--dump", "translate", "a.foz"], cwd=tmp_path,
                                capture_output=True, text=True)
        assert not result.stderr
        parts = re.split(r"(?m)(?:^a\.foz:(\w+) - .*\n)+", result.stdout)
        return {archive.names[name]: text.replace(name, "")
                for text, name in zip(parts[::2], parts[1::2])}
    return translate


def test_a_stage_is_robust_before_its_pipeline_and_that_before_its_device(translations):
    def robustness(behavior):
        return [{"sType": 1000068000, "storageBuffers": behavior, "uniformBuffers": behavior}]

    default, off, on = map(robustness, range(3))
    found = []
    for feature in (0, 1):
        archive = Archive()
        archive.application(feature)
        archive.compute("device", pNext=default)
        archive.compute("on", pNext=on)
        archive.compute("off", pNext=on, stage={"pNext": off})
        found.append(translations(archive))
    plain, robust = found
    assert plain["device"] == plain["off"] == robust["off"]
    assert robust["device"] == robust["on"] == plain["on"] != plain["off"]


def test_the_view_mask_is_found_in_each_of_its_three_places(translations):
    archive = Archive()
    archive.graphics("none")
    archive.graphics("first", renderPass=archive.render_pass(
        links=[{"sType": 1000053000, "viewMasks": [5]}]))
    archive.graphics("second", renderPass=archive.render_pass(second_form=True, viewMask=5))
    archive.graphics("dynamic", renderPass=NONE, pNext=[rendering(view_mask=5)])
    found = translations(archive)
    assert found["first"] == found["second"] == found["dynamic"] != found["none"]
