"""Runs genc-mesa on the installed RADV and ANV. Counts vary with Mesa's version, so the tests
assert only relations between them."""
import os
import re
import subprocess

import pytest

RADV, ANV = "navi21", "tgl"
VALIDATION = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation"}


class Outcome:
    """`counts` is {program: {executable: {statistic: value}}}, `refusals` {program: reason}, and
    `other` the lines that are neither."""

    def __init__(self, text, names):
        self.counts, self.refusals, self.other = {}, {}, []
        for line in text.splitlines():
            if match := re.fullmatch(r"ERROR: (\S+): (.*)", line):
                self.refusals[names(match[1])] = match[2]
            elif match := re.fullmatch(r"(\S+) - (.*) shader: (.*)", line):
                pairs = (item.split(" ", 1) for item in match[3].split(", "))
                self.counts.setdefault(names(match[1]), {})[match[2]] = {
                    name: int(value) for value, name in pairs if "hash" not in name.lower()}
            elif "not a conformant Vulkan implementation" not in line:
                self.other.append(line)

    def of(self, program, stage):
        """The statistics of the first executable for a stage."""
        return next(counts for name, counts in self.counts[program].items()
                    if stage in name.lower())

    def instructions(self, program, stage):
        counts = self.of(program, stage)
        return counts.get("Instructions") or counts["Instruction Count"]


class Worker:
    def __init__(self, build, folder):
        if not (build / "genc-mesa").exists():
            pytest.skip("built without Mesa")
        self.build, self.folder = build, folder

    def files(self, gpu, files, names=str, **environment):
        for name, contents in files.items():
            (self.folder / name).write_bytes(contents)
        result = subprocess.run(
            [self.build / "genc-mesa", "--option", f"gpu={gpu}", *files], cwd=self.folder,
            env={**os.environ, **environment}, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            text=True)
        assert result.returncode == 0, result.stdout
        return Outcome(result.stdout, names)

    def archive(self, gpu, archive, **environment):
        return self.files(gpu, {"a.foz": bytes(archive)},
                          lambda program: archive.names[program.removeprefix("a.foz:")],
                          **environment)
