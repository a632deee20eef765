"""usage: bench_explain.py CORPUS [ROUND]

Plants ten regressions in the corpus's shaders and ten in copies of the compiler, and counts how
often `shaderstat explain` puts the true line, pass or rule first. Whether a plant is a regression
is decided from the runs' measures alone. Another ROUND, from 2, has other plants."""
import itertools
import os
import pathlib
import random
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from typing import Iterator

from planted_regressions import COMPILER_PLANTS, SHADER_PLANTS, Planter, with_noise
from timing import ROOT, SHADERSTAT, Word, measure, scratch_folder

PLANTS, LEAST_RIGHT = 10, 18
PROGRAMS, SHADERS_ASKED, TRIES = 300, 5, 60
LEAST_LINES = 40
HURT = """SELECT shader FROM changes WHERE before_run = ? AND after_run = ? AND effect = 'HURT'
    AND measure IN ('instructions', 'cycles', 'weighted cycles') AND percent >= ?
    GROUP BY shader ORDER BY max(percent) DESC, shader"""


def run(name: str, *operands: Word, shaderstat: Word = SHADERSTAT) -> None:
    subprocess.run([shaderstat, "run", "-j1", "--replace", f"--name={name}", *operands],
                   capture_output=True, check=False)


def hurt(before: str, after: str, least_percent: float) -> list[str]:
    """Worst first."""
    with closing(sqlite3.connect("shaderstat.db")) as connection:
        return [name for name, in connection.execute(HURT, (before, after, least_percent))]


def explain(before: str, after: str, shader: str) -> str:
    return measure(SHADERSTAT, "explain", before, after, shader).output


def fragment_section(lines: list[str]) -> range:
    starts = [at for at, line in enumerate(lines) if line.startswith("[")] + [len(lines)]
    return next((range(start + 1, end) for start, end in zip(starts, starts[1:])
                 if lines[start].startswith("[fragment shader]")), range(0))


def variants(path: pathlib.Path, planter: Planter,
             chance: random.Random) -> Iterator[tuple[list[str], list[str], list[str], list[int]]]:
    """The text before, with harmless edits, and with the plant too; and the guilty lines."""
    lines = path.read_text(errors="replace").splitlines()
    section = fragment_section(lines)
    plants = list(planter(lines, section)) if len(section) >= LEAST_LINES else []
    for plant in chance.sample(plants, min(len(plants), 2)):
        top = max((at for at in section if re.match(r"\s*#\s*(version|extension)", lines[at])),
                  default=section.start - 1)
        pieces = with_noise(lines, section, range(plant.at, plant.at + 1), chance)
        helper = ["#ifndef GL_ES", "#define highp", "#endif", *plant.helper.splitlines()]
        pieces[top] = [*pieces[top], *helper]
        harmless = list(itertools.chain(*pieces))
        start = sum(map(len, pieces[:plant.at]))
        yield ([*lines[:top + 1], *helper, *lines[top + 1:]], harmless,
               [*harmless[:start], *plant.lines, *harmless[start + 1:]],
               [start + 1 + each for each in plant.guilty])


def plant_in_shader(title: str, programs: list[pathlib.Path], chance: random.Random) -> bool | None:
    """None if no shader takes it. The file is edited in place, and is gone by the end."""
    tries = ((path, variant) for path in chance.sample(programs, len(programs))
             for variant in variants(path, SHADER_PLANTS[title], chance))
    for path, (*texts, guilty) in itertools.islice(tries, TRIES):
        copy = pathlib.Path(path.name)
        for name, lines in zip(("before", "harmless", "after"), texts):
            copy.write_text("".join(f"{line}\n" for line in lines))
            run(name, copy)
        copy.unlink()
        shaders = [each for each in hurt("harmless", "after", 1)
                   if each in hurt("before", "after", 1) and " FS " in each]
        if shaders:
            said = explain("before", "after", shaders[0])
            first = re.search(rf"{re.escape(copy.name)}:([0-9]+)", said)
            right = bool(first and int(first[1]) in guilty)
            print(f"  {'right' if right else 'WRONG'}: {title}, in {path.parent.name}/{path.name} "
                  f"at line {guilty[0]}" + ("" if right else f"\n{said}"), flush=True)
            return right
    return None


def plant_in_shaders(programs: list[pathlib.Path], chance: random.Random) -> list[bool]:
    """A kind that no shader of the corpus takes leaves its turn to another."""
    results = (plant_in_shader(title, programs, chance) for title in [*SHADER_PLANTS] * 2)
    return list(itertools.islice((each for each in results if each is not None), PLANTS))


def blames(said: str, truth: str) -> bool:
    """A rule is applied by many passes, so it must be the first rule that is named."""
    firsts = (re.search(pattern, said) for pattern in (
        r"First pass that differs: (\w+)", r"fired differently in it: ~?(\w+)"))
    return any(found and re.fullmatch(truth, found[1]) for found in firsts)


def plant_in_compiler(programs: list[pathlib.Path], start: int,
                      environment: dict[str, str]) -> Iterator[bool]:
    """One copy is rebuilt for each plant, so the baseline's genc is long gone."""
    copy = pathlib.Path("checkout").absolute()
    for part in ("compiler", "harness", "make", "reports", "scripts"):
        shutil.copytree(ROOT / part, copy / part)
    for part in ("Makefile", "schema.sql"):
        shutil.copy(ROOT / part, copy)

    def build_and_run(name: str) -> None:
        subprocess.run(["make", "-s", f"-j{os.cpu_count()}", "build/genc", "build/shaderstat"],
                       cwd=copy, env=environment, check=True)
        run(name, *programs, shaderstat=copy / "build/shaderstat")

    build_and_run("base")
    for plant in COMPILER_PLANTS[start:] + COMPILER_PLANTS[:start]:
        path = copy / "compiler" / plant.file
        text = path.read_text()
        planted, count = re.subn(plant.pattern, plant.replacement, text, count=1)
        if not count:
            sys.exit(f"'{plant.title}' no longer fits {plant.file}; bring it up to date")
        path.write_text(planted)
        build_and_run("planted")
        path.write_text(text)
        shaders = hurt("base", "planted", 0)
        if not shaders:
            print(f"  hurts no shader: {plant.title}", flush=True)
            continue
        asked = shaders[::-(-len(shaders) // SHADERS_ASKED)]
        answers = [explain("base", "planted", shader) for shader in asked]
        wrong = [said for said in answers if not blames(said, plant.truth)]
        right = blames(answers[0], plant.truth)
        print(f"  {'right' if right else 'WRONG'}: {plant.title} (and for "
              f"{len(asked) - len(wrong)} of {len(asked)} hurt shaders)", *wrong[:1], sep="\n",
              flush=True)
        yield right


def main(corpus: pathlib.Path, round_number: int) -> int:
    chance = random.Random(round_number)
    programs = sorted(corpus.rglob("*.shader_test"))
    if not programs:
        sys.exit(f"{corpus} has no .shader_test files")
    sample = chance.sample(programs, min(len(programs), PROGRAMS))
    # With the user's own cache, ccache has most of the objects.
    environment = {name: value for name, value in os.environ.items()
                   if name not in ("BUILD", "MAKEFLAGS")}
    print(f"\nExplaining regressions planted in {corpus.name} and in the compiler", flush=True)
    with scratch_folder():
        results = plant_in_shaders(programs, chance)
        start = (round_number - 1) * PLANTS % len(COMPILER_PLANTS)
        results += itertools.islice(plant_in_compiler(sample, start, environment), PLANTS)
    enough = sum(results) >= LEAST_RIGHT
    print(f"  {'ok' if enough else 'MISSED'}: the true line or pass is first in at least "
          f"{LEAST_RIGHT} of {2 * PLANTS}: {sum(results)} of {len(results)}")
    return int(not enough)


if __name__ == "__main__":
    sys.exit(main(pathlib.Path(sys.argv[1]).absolute(), int(sys.argv[2]) if sys.argv[2:] else 1))
