#!/usr/bin/env python3
"""Plants faults in genc, and has `shaderstat reduce` shrink a large shader that shows each.

Half are slips in rules and half are the faults in IR and machine code of plant_faults.py. The seed
orders the faults and the shaders; a fault is passed over only if no shader shows it. A result
counts if genc finds it WRONG with the fault and right without. Exits 1 if one does not, or if a
median is over its bound.
"""
import argparse
import itertools
import os
import pathlib
import random
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass

from plant_faults import ROOT, SUFFIXES, Scratch, wrong_rules

BUILD = ROOT / os.environ.get("BUILD", "build")
LEAST_LINES = 200
MOST_SHADERS_TRIED = 40
WRONG = re.compile(r"WRONG: (.*?) \w+ SIMD\d+: ")
BOUNDS = {"lines": 20, "bytes": 1024, "seconds": 30}


@dataclass
class Planted:
    name: str
    build: pathlib.Path
    options: list[str]
    environment: dict[str, str]
    shaders: list[str]

    def reduce(self, shader: str, folder: pathlib.Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run([self.build / "shaderstat", "reduce", "--check", *self.options,
                               "--no-project", "-o", folder, shader],
                              env={**os.environ, **self.environment}, capture_output=True,
                              text=True, errors="replace")

    def first_wrong(self, *words: str) -> str | None:
        with subprocess.Popen([self.build / "genc", "--check", *self.options, *words],
                              env={**os.environ, **self.environment}, stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE, text=True, errors="replace") as child:
            assert child.stderr
            found = next(filter(None, map(WRONG.match, child.stderr)), None)
            child.kill()
        return found[1] if found else None


def is_right(shader: str) -> bool:
    """Without any fault."""
    done = subprocess.run([BUILD / "genc", "--no-cache", "--check", shader], capture_output=True)
    return not done.returncode and not done.stderr


def faults_of_each_kind(scratch: Scratch, shaders: list[str], seed: int) -> list[Iterator[Planted]]:
    in_code, firings = scratch.survey(shaders, [])
    known = {"PLANT_KNOWN": str(scratch.folder / "known")}
    for name in "shaderstat", "spirv.core.grammar.json":
        shutil.copy(BUILD / name, scratch.folder / "build")

    def slips() -> Iterator[Planted]:
        for fault in wrong_rules(scratch, firings, "", random.Random(seed)):
            inexact, name, rest = re.split(r"(\w+)", fault.name.partition(": ")[2], maxsplit=1)
            rule = f"{inexact}planted_{name}{rest}"
            yield Planted(rule, BUILD, ["--skip", name, "--rule", rule], {}, fault.programs)
    random.Random(seed).shuffle(in_code)
    return [slips(),
            (Planted(fault.name, scratch.folder / "build", [], {"PLANT": fault.plant, **known},
                     fault.programs) for fault in in_code)]


def cases(faults: Iterator[Planted], seed: int) -> Iterator[tuple[Planted, str]]:
    for fault in faults:
        shaders = random.Random(f"{seed} {fault.name}").sample(
            sorted(fault.shaders), min(len(fault.shaders), MOST_SHADERS_TRIED))
        if shader := fault.first_wrong(*shaders):
            yield fault, shader


def line_count(path: str) -> int:
    return pathlib.Path(path).read_bytes().count(b"\n")


def cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(fault: Planted, shader: str, folder: pathlib.Path) -> dict[str, float] | None:
    started, cpu = time.monotonic(), cpu_seconds()
    done = fault.reduce(shader, folder)
    figures = {"seconds": time.monotonic() - started, "CPU seconds": cpu_seconds() - cpu}
    if done.returncode:
        print(f"FAILED: {fault.name} in {shader}: {done.stderr.strip()}")
        return None
    result = done.stdout.splitlines()[-1]
    figures.update(lines=line_count(result), bytes=os.path.getsize(result))
    holds = fault.first_wrong("--no-cache", result) and is_right(result)
    print(f"{line_count(shader):6} {figures['lines']:6} {figures['bytes']:6} "
          f"{figures['seconds']:7.1f} {figures['CPU seconds']:7.1f}  {'yes' if holds else 'NO ':5}"
          f"{fault.name}, in {'/'.join(pathlib.Path(shader).parts[-2:])}", flush=True)
    return figures if holds else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=pathlib.Path)
    parser.add_argument("--faults", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=pathlib.Path, metavar="DIR", help="put the results here")
    options = parser.parse_args()
    every = sorted(str(path) for path in options.corpus.rglob("*")
                   if path.suffix in SUFFIXES and path.suffix != ".spv")
    if not every:
        parser.error("found no shader")
    shaders = [shader for shader in every if line_count(shader) >= LEAST_LINES]
    if not shaders:
        print(f"no shader has {LEAST_LINES} lines, so shorter ones stand in, which is easier")
        shaders = every
    with tempfile.TemporaryDirectory() as folder:
        kinds = faults_of_each_kind(Scratch(pathlib.Path(folder)), shaders, options.seed)
        in_turn = itertools.zip_longest(*(cases(faults, options.seed) for faults in kinds))
        print(" lines  after  bytes seconds     CPU  own  fault", flush=True)
        results = [measure(fault, shader, options.keep or pathlib.Path(folder, "reduced"))
                   for fault, shader in itertools.islice(
                       filter(None, itertools.chain.from_iterable(in_turn)), options.faults)]
    held = [figures for figures in results if figures]
    print(f"{len(held)} of {len(results)} results show their own fault, of {options.faults} wanted")
    medians = {name: statistics.median(figures[name] for figures in held)
               for name in (*BOUNDS, "CPU seconds") if held}
    for name, median in medians.items():
        bound = f" (at most {BOUNDS[name]})" if name in BOUNDS else ""
        print(f"median {name}: {median:.4g}{bound}")
    return int(len(held) < options.faults or any(medians[name] > BOUNDS[name] for name in BOUNDS))


if __name__ == "__main__":
    sys.exit(main())
