"""usage: bench_time.py CORPUS LINKER WORD...

Counts how often `run --against HEAD --time` is right. It compares genc with itself, with a build
whose code has only moved, and with one that has a slowdown planted in a pass. The words link genc.
"""
import json
import pathlib
import shutil
import statistics
import sys
from typing import Any

from timing import ROOT, SHADERSTAT, measure, scratch_folder

COMPARISONS, MOST_FALSE, LEAST_FOUND = 20, 2, 18
SLOWDOWN, TOLERANCE, PASS = 0.05, 0.0015, "schedule"
WRAPPED = "schedule_for_latency", "spirv_translate_file", "intel_compile"
MEASURED_FILES = 2000


def link(words: list[str], steps: int, measures: bool = False) -> pathlib.Path:
    program = pathlib.Path(f"genc-{steps}-{measures}").absolute()
    measure(words[0], f"-DSTEPS={steps}", f"-DMEASURE={measures:d}", "scripts/planted_slowdown.c",
            *(f"-Wl,--wrap={name}" for name in WRAPPED), *words[1:], "-o", program, folder=ROOT)
    return program


def calibrate(words: list[str], corpus: pathlib.Path) -> int:
    """The plant times itself, so its size does not rest on what is being tested. Each process sees
    each file once, as in a run: a file that comes again is compiled faster."""
    files = sorted(corpus.rglob("*.shader_test"))
    if not files:
        sys.exit(f"{corpus} has no .shader_test file")
    steps = 100
    for _ in range(8):
        genc = link(words, steps, True)
        slowdown = statistics.median(float(measure(genc, *files).output.split()[-1])
                                     for _ in range(MEASURED_FILES // len(files) + 2))
        if abs(slowdown - SLOWDOWN) < TOLERANCE:
            print(f"\n{steps} wasted steps for each instruction make genc {slowdown:.2%} slower")
            return steps
        steps = round(steps * SLOWDOWN / slowdown)
    sys.exit(f"no plant comes to {SLOWDOWN:.0%}; the last gave {slowdown:.2%}")


def compare(title: str, genc: pathlib.Path, corpus: pathlib.Path) -> list[dict[str, Any]]:
    shutil.copy(genc, "repository/genc")
    results = [json.loads(measure(
        SHADERSTAT, "run", "--against=HEAD", "--repo=repository", "--time", "--format=json",
        "--build=mkdir -p build && cp genc build", corpus).output)["comparisons"][0]["compile_time"]
        for _ in range(COMPARISONS)]
    changes = sorted(each["total"]["relative"] for each in results)
    seconds = [each["seconds"] for each in results]
    verdicts = [each["verdict"] for each in results]
    print(f"{title:18}{verdicts.count('slower'):7}{verdicts.count('faster'):7}"
          f"{verdicts.count('noise'):7}{sum(bool(each['passes']) for each in results):8}"
          f"{sum(bool(each['shaders']) for each in results):9}  {changes[0]:+.1%} "
          f"{statistics.median(changes):+.1%} {changes[-1]:+.1%}"
          f"{statistics.median(seconds):10.1f}{max(seconds):6.1f}", flush=True)
    return results


def main(corpus: pathlib.Path, words: list[str]) -> int:
    genc = SHADERSTAT.with_name("genc")
    with scratch_folder():
        planted = link(words, calibrate(words, corpus))
        measure("git", "init", "repository")
        shutil.copy(genc, "repository/genc")
        measure("git", "-C", "repository", "add", "genc")
        measure("git", "-C", "repository", "-c", "user.name=bench",
                "-c", "user.email=bench@localhost", "commit", "--message=Baseline")
        print(f"{f'{COMPARISONS} times against':18} slower faster  noise  passes  shaders  "
              "least median most  median s  most")
        same = compare("itself", genc, corpus)
        compare("moved code", link(words, 0), corpus)
        slowed = compare("the planted pass", planted, corpus)
    false = sum(each["verdict"] != "noise" or bool(each["passes"] or each["shaders"])
                for each in same)
    named = [[one["name"] for one in each["passes"]] for each in slowed]
    claims = {
        f"against itself, {false} claim a change or name anything; at most {MOST_FALSE} may":
            false <= MOST_FALSE,
        f"the slowdown is found at least {LEAST_FOUND} times":
            [each["verdict"] for each in slowed].count("slower") >= LEAST_FOUND,
        f"{named.count([PASS])} name `{PASS}` and no other pass; at least {LEAST_FOUND} must":
            named.count([PASS]) >= LEAST_FOUND}
    for claim, holds in claims.items():
        print(f"  {'ok' if holds else 'MISSED'}: {claim}")
    return not all(claims.values())


if __name__ == "__main__":
    sys.exit(main(pathlib.Path(sys.argv[1]).absolute(), sys.argv[2:]))
