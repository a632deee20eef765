#!/usr/bin/env python3
"""Plants faults, one at a time, in a scratch copy of genc, and counts those that --check catches.

No judge but the checker could say whether a result has changed, so every fault that changes some
program's machine code is taken to change a result, and the share caught is a lower bound. A rule
counts only if the prover refutes it. A fault is caught if a shader is WRONG; for one inside a hash,
where the error bounds allow any value, it is enough that the shader is unchecked. Exits 1 if under
98% are caught.
"""
import argparse
import os
import pathlib
import random
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

ROOT = pathlib.Path(__file__).resolve().parent.parent
WRAPPED = ("pass_optimise_program", "intel_compile", "check_program")
LEAST_SHARE = 0.98
SUFFIXES = (".shader_test", ".spv", ".comp", ".vert", ".frag")
# What --modern selects: the faults of tests/check/faults/modern.c, and the files of rules on sizes.
MODERN = r"^(sized|pass|subgroup|message)_|^(resizing|narrowing|fields)\.rules"

# Slips of the pen in a rule's replacement, as patterns and what they become.
TWINS = [("fadd", "fmul"), ("fmin", "fmax"), ("imin", "imax"), ("umin", "umax"), ("iand", "ior"),
         ("flt", "fge"), ("ilt", "ult"), ("ige", "uge"), ("ieq", "ine"), ("feq", "fneu"),
         ("ishr", "ushr"), ("frsq", "frcp"), ("fneg", "fabs"), ("true", "false"),
         ("extract_u8", "extract_i8"), ("extract_u16", "extract_i16"), ("u2u32", "i2i32"),
         ("u2u64", "i2i64"), ("u2u32", "unpack_64_2x32_split_y"), ("u2f32", "i2f32"),
         ("umul_2x32_64", "imul_2x32_64"), ("iadd", "imul"), ("ishl", "ushr"),
         ("0.0", "1.0"), ("a", "b"), ("b", "c"), ("B", "C")]
SLIPS = [(rf"\b{re.escape(one)}\b", other) for pair in TWINS for one, other in (pair, pair[::-1])]
SLIPS += [(r"\((\w+), (\w+)\)", r"(\2, \1)"), (r", (\w+), (\w+)\)", r", \2, \1)"),
          (r"\b(?:fneg|fabs|fsat|inot|ineg)\((\w+)\)", r"\1"), (r"(?<=[ (])-(?=\w)", ""),
          (r" \+ ", " - "), (r" - ", " + "), (r" \* ", " + ")]
RULE = re.compile(r"^(~?(\w+):[^#]*?)(\swhen\s[^#]*?)?(\s->)(.*)$", re.MULTILINE)

# Rewrites that are right for almost all values, or whose error the bounds allow. They are planted
# in the corpus and in tests/check/faults/programs, since a corpus may have no place for one.
AT_SINGULAR_VALUES = [
    "~root_by_rsq: fsqrt(a) -> fmul(a, frsq(a))",
    "~squared_guard: flt(fsqrt(a), B) when B > 0.0 && B < 1e-19 -> flt(a, B * B)",
    "~power_by_quotient: fpow(a, b) -> fmul(fpow(a, fadd(b, 1.0)), frcp(a))",
    "~size_by_quotient: fabs(a) -> fmul(fmul(a, a), frsq(fmul(a, a)))",
    "never_nan: fneu(a, a) -> false",
    "always_number: feq(a, a) -> true",
    "never_infinite: feq(fabs(a), B) when B > 3e38 -> false",
]
INSIDE_HASHES = [
    "flat_hash: ffract(fmul(fsin(a), B)) when B > 1000.0 -> 0.5",
    "zero_hash: ffract(fmul(fsin(a), B)) when B > 1000.0 -> 0.0",
    "other_hash: ffract(fmul(fsin(a), B)) when B > 1000.0 -> ffract(fmul(fsin(a), 999.0))",
]


@dataclass
class Fault:
    name: str
    programs: list[str]
    plant: str = ""
    rule_file: pathlib.Path | None = None
    rule_text: str = ""
    added_rule: str = ""
    unchecked_is_caught: bool = False


class Scratch:
    """A copy of the compiler with tests/check/faults linked in."""

    def __init__(self, folder: pathlib.Path) -> None:
        self.folder = folder
        self.genc = str(folder / "build/genc")
        for part in ("compiler", "harness", "make", "reports", "scripts"):
            shutil.copytree(ROOT / part, folder / part)
        for part in ("Makefile", "schema.sql"):
            shutil.copy(ROOT / part, folder)
        (folder / "tests/check").mkdir(parents=True)
        for place in ("tests/check/faults", "compiler/faults"):
            shutil.copytree(ROOT / "tests/check/faults", folder / place)
        self.build()

    def build(self) -> None:
        flags = "-Wl," + ",".join(f"--wrap={name}" for name in WRAPPED)
        subprocess.run(["make", "-s", f"-j{len(os.sched_getaffinity(0))}", f"LDFLAGS={flags}",
                        "build/genc"], cwd=self.folder, check=True)

    def survey(self, programs: list[str],
               own: list[str]) -> tuple[list[Fault], dict[str, list[str]]]:
        """Notes the unspoilt code. Gives the faults written in C, and where each rule fires."""
        done = subprocess.run([self.genc, "--check", "--dump", "rules", *programs, *own],
                              capture_output=True, text=True)
        if done.returncode < 0:
            sys.exit(f"genc was stopped by signal {-done.returncode} with no fault planted")
        hashes = [int(word, 16) for word in re.findall(r"^code (\w+)", done.stderr, re.MULTILINE)]
        (self.folder / "known").write_bytes(struct.pack(f"={len(hashes)}Q", *hashes))
        firings, fired = defaultdict(list), list[str]()
        for line in done.stdout.splitlines():
            if line.startswith("rule "):
                fired.append(line.split()[1])
            while fired and not line.startswith("rule "):
                rule, program = fired.pop(), line.rpartition(" - ")[0]
                if program not in own:
                    firings[rule].append(program)
        listed = subprocess.run([self.genc, *programs[:20]], env={**os.environ, "PLANT": "list"},
                                capture_output=True, text=True)
        rows = dict(re.findall(r"^fault (\w+) (.*)", listed.stdout, re.MULTILINE))
        if listed.returncode or not rows:
            sys.exit(f"the faults cannot be listed: {listed.stderr.strip()}")
        if not firings:
            sys.exit("genc names no rule that fired")
        return [Fault(f"{kind} in {opcode}", programs, f"{kind}:{opcode}")
                for kind, opcodes in rows.items() for opcode in opcodes.split()], firings

    def verdicts(self, fault: Fault, most: int) -> Counter[str]:
        """Checks `most` programs whose code has changed, and more until one is caught."""
        found = Counter[str]()
        settings = {**os.environ, "PLANT": fault.plant, "PLANT_KNOWN": str(self.folder / "known")}
        meanings = {"WRONG": "caught", "right": "missed", "same": "same",
                    "unchecked": "caught" if fault.unchecked_is_caught else "missed"}
        rule = ["--rule", fault.added_rule] if fault.added_rule else []
        with subprocess.Popen([self.genc, "--check", *rule, *fault.programs], env=settings,
                              text=True, stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE) as child:
            assert child.stderr
            for line in child.stderr:
                if line.startswith("code "):
                    found[meanings[line.split()[2]]] += 1
                if found["caught"] and found["caught"] + found["missed"] >= most:
                    child.kill()
                    break
        if child.returncode < 0 and not found["caught"]:
            print(f"genc was stopped by signal {-child.returncode} with the fault {fault.name}")
        elif not found:
            sys.exit(f"genc compiled nothing with the fault {fault.name}")
        return found

    def try_fault(self, fault: Fault, most: int) -> Counter[str]:
        if not fault.rule_file:
            return self.verdicts(fault, most)
        original = fault.rule_file.read_text()
        fault.rule_file.write_text(fault.rule_text)
        self.build()
        found = self.verdicts(fault, most)
        fault.rule_file.write_text(original)
        return found


def slips_of(rule: re.Match[str]) -> list[str]:
    head, _, condition, arrow, replacement = rule.groups("")
    slips = [head + arrow + replacement] if condition else []
    for pattern, other in SLIPS:
        slips += [head + condition + arrow + replacement[:found.start()] + found.expand(other)
                  + replacement[found.end():] for found in re.finditer(pattern, replacement)]
    return slips


def is_refuted(rule: str) -> bool:
    done = subprocess.run([ROOT / "build/genc", "--prove", rule], capture_output=True, text=True)
    return done.returncode == 1 and done.stdout.startswith("refuted")


def wrong_rules(scratch: Scratch, firings: dict[str, list[str]], only: str,
                chance: random.Random) -> Iterator[Fault]:
    """One slip in each rule that fires, in a seeded order."""
    rules = [(path, rule) for path in sorted(scratch.folder.glob("compiler/rules/*.rules"))
             for rule in RULE.finditer(path.read_text()) if rule[2] in firings]
    if missing := firings.keys() - {rule[2] for _, rule in rules}:
        sys.exit(f"found no text for these rules, which fired: {' '.join(sorted(missing))}")
    for path, rule in chance.sample(rules, len(rules)):
        if not re.search(only, f"{path.name}: {rule[0]}"):
            continue
        slips = slips_of(rule)
        slip = next(filter(is_refuted, chance.sample(slips, len(slips))), None)
        if slip:
            yield Fault(f"{path.name}: {' '.join(slip.split())}", firings[rule[2]], rule_file=path,
                        rule_text=rule.string[:rule.start()] + slip + rule.string[rule.end():])
        else:
            print(f"{'no slip':21}{rule[2]}: the prover refutes none", flush=True)


def try_all(scratch: Scratch, faults: Iterator[Fault], most_faults: int,
            most_programs: int) -> list[Counter[str]]:
    counted: list[Counter[str]] = []
    while len(counted) < most_faults and (fault := next(faults, None)):
        found = scratch.try_fault(fault, most_programs)
        changed = found["caught"] + found["missed"]
        verdict = "caught" if found["caught"] else "MISSED" if changed else "no change"
        print(f"{verdict:10}{found['caught']:3} of {changed:<4} {fault.name}", flush=True)
        if changed:
            counted.append(found)
    return counted


def summarise(title: str, counted: list[Counter[str]]) -> float:
    caught = sum(found["caught"] > 0 for found in counted)
    shares = [found["caught"] / (found["caught"] + found["missed"]) for found in counted]
    share = caught / max(len(counted), 1)
    print(f"{title}: {caught} of {len(counted)} faults caught ({share:.1%}); on average in "
          f"{sum(shares) / max(len(shares), 1):.1%} of the changed programs")
    return share


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="+", type=pathlib.Path, help="folders to search")
    parser.add_argument("--rules", type=int, default=60, help="wrong rules to plant (60)")
    parser.add_argument("--programs", type=int, default=10,
                        help="changed programs to check, even after a catch (10)")
    parser.add_argument("--only", default="", metavar="REGEX", help="only faults with such names")
    parser.add_argument("--modern", dest="only", action="store_const", const=MODERN,
                        help="only faults in sizes, merged accesses, subgroups and messages")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    programs = sorted(str(path) for folder in options.corpus
                      for path in folder.rglob("*") if path.suffix in SUFFIXES)
    if not programs:
        parser.error("found no shader")
    chance.shuffle(programs)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Scratch(pathlib.Path(folder))
        own = sorted(map(str, ROOT.glob("tests/check/faults/programs/*")))
        planted, firings = scratch.survey(programs, own)
        subtle = [Fault(rule, programs + own, added_rule=rule,
                        unchecked_is_caught=rule in INSIDE_HASHES)
                  for rule in AT_SINGULAR_VALUES + INSIDE_HASHES]
        planted, subtle = ([one for one in faults if re.search(options.only, one.name)]
                           for faults in (planted, subtle))
        kinds = {"IR and machine code": (iter(planted), len(planted)),
                 "zeros, NaNs and hashes": (iter(subtle), len(subtle)),
                 "rules": (wrong_rules(scratch, firings, options.only, chance), options.rules)}
        counted = {title: try_all(scratch, faults, most, options.programs)
                   for title, (faults, most) in kinds.items()}
    for title, found in counted.items():
        summarise(title, found)
    return int(summarise("all", sum(counted.values(), [])) < LEAST_SHARE)


if __name__ == "__main__":
    sys.exit(main())
