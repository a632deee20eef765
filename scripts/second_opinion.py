#!/usr/bin/env python3
"""Runs compute shaders on lavapipe and on our interpreter with the same inputs, and compares.

All three forms that --check compares come after the translation from SPIR-V, so a fault in that
shows only here. Exits 1 if a shader differs, if lavapipe crashes or hangs, or if none was compared.
"""
import argparse
import os
import pathlib
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

ROOT = pathlib.Path(__file__).resolve().parent.parent
BUILD = pathlib.Path(os.environ.get("BUILD", ROOT / "build"))
SUFFIXES = (".spv", ".comp")
SECONDS = 300


def command_for(mesa: pathlib.Path | None) -> list[str]:
    """Packages of another release bring their own C library, and so need its loader."""
    program = str(BUILD / "genc-lavapipe")
    if not mesa:
        return [program]
    drivers = sorted(mesa.glob("**/libvulkan_lvp.so"))
    if not drivers:
        sys.exit(f"{mesa}: there is no libvulkan_lvp.so in it")
    folder = drivers[0].parent
    loaders = [str(loader) for loader in folder.glob("ld-linux*.so*")]
    if loaders:
        return [loaders[0], "--library-path", str(folder), program]
    return ["env", f"LD_LIBRARY_PATH={folder}", program]


def verdict_of(command: list[str], path: pathlib.Path) -> str:
    try:
        done = subprocess.run([*command, str(path.absolute())], capture_output=True, text=True,
                              errors="replace", timeout=SECONDS)
    except subprocess.TimeoutExpired:
        return f"FAILED: no verdict in {SECONDS} seconds"
    if done.returncode:
        return f"FAILED: status {done.returncode} {done.stderr}".strip()
    return done.stdout.strip()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mesa", type=pathlib.Path, metavar="DIR",
                        help="a build, a prefix or unpacked packages, in place of the system's")
    parser.add_argument("-j", type=int, default=os.cpu_count(), dest="jobs")
    parser.add_argument("paths", type=pathlib.Path, nargs="+", help="files, or folders of them")
    arguments = parser.parse_args()
    if not (BUILD / "genc-lavapipe").exists():
        sys.exit("build it first: make build/genc-lavapipe")
    files: list[pathlib.Path] = []
    for path in arguments.paths:
        inside = sorted(file for file in path.rglob("*") if file.suffix in SUFFIXES)
        files += inside if path.is_dir() else [path]
    command = command_for(arguments.mesa)
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for path, verdict in zip(files, pool.map(lambda file: verdict_of(command, file), files)):
            print(f"{path}: {verdict}", flush=True)
            counts[verdict.partition(":")[0]] += 1
    kinds = ("agrees", "DIFFERS", "FAILED", "not compared", "not run")
    print(", ".join(f"{kind}: {counts[kind]}" for kind in kinds))
    return int(bool(counts["DIFFERS"] or counts["FAILED"] or not counts["agrees"]))


if __name__ == "__main__":
    sys.exit(main())
