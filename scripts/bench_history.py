"""usage: bench_history.py CORPUS

Times `--try-rule`, `--against` and `bisect` in a scratch clone of this project's last commit."""
import os
import pathlib
import re
import signal
import subprocess
import sys
import time

from timing import ROOT, SHADERSTAT, Table, measure, scratch_folder

COMMITS = 16
TRIED_RULE = "~halved_sum: fadd(fmul(a, 0.5), 0.5) -> flrp(a, 1.0, 0.5)"


def git(*words: str) -> str:
    return measure("git", "-C", "clone", "-c", "user.name=bench",
                   "-c", "user.email=bench@localhost", *words).output.strip()


def state() -> list[str]:
    return [git("status", "--branch", "--porcelain=v2"), git("worktree", "list")]


def weaken_a_rule(corpus: pathlib.Path) -> str:
    """Gives the busiest rule that saves instructions a condition that hardly ever holds."""
    busiest = re.findall(r"(?m)^(\w+) +[0-9]+$", measure(SHADERSTAT, "rules", "plain").output)
    for name in busiest:
        for path in pathlib.Path("clone/compiler/rules").glob("*.rules"):
            text, found = re.subn(rf"(?m)^(~?{name}:(?!.* when ).*\ba\b.*)(->)",
                                  r"\1when a == 12345 \2", path.read_text())
            if found and "instructions helped:" in measure(
                    SHADERSTAT, "run", f"--without={name}", corpus).output:
                path.write_text(text)
                return str(name)
    sys.exit("no rule saves instructions in this corpus")


def against(table: Table, corpus: pathlib.Path) -> str:
    command = "clone/run.sh", "--against=HEAD", "--repo=clone", corpus
    table.row("a clean build, then --against HEAD", measure(*command))
    rule = weaken_a_rule(corpus)
    before = state()
    cost = table.row("editing a rule, then --against HEAD", measure(*command))
    table.require("the loss is reported in under 10 s",
                  "instructions HURT:" in cost.output and cost.wall < 10 and state() == before)
    return rule


def bisect(table: Table, corpus: pathlib.Path, rule: str) -> None:
    git("stash")
    sources = git("ls-files", "compiler/passes/*.c", "compiler/intel/*.c").splitlines()
    for number in range(COMMITS):
        if number == COMMITS // 2 - 1:
            git("stash", "pop")
        with pathlib.Path("clone", sources[number]).open("a") as source:
            source.write(f"/* Change {number}. */\n")
        git("commit", "--all", f"--message=Change {number}")
    culprit, before = git("rev-parse", f"HEAD~{COMMITS // 2}"), state()
    # Nothing that has been built so far may help.
    measure("rm", "-rf", "cache/shaderstat-builds", os.environ["CCACHE_DIR"])
    command = "clone/build/shaderstat", "bisect", "--repo=clone", f"HEAD~{COMMITS}", "HEAD", corpus
    cost = table.row(f"bisecting {COMMITS} commits", measure(*command))
    table.require(f"the commit and the rule {rule} are named in under 120 s",
                  cost.output.endswith(f"first bad commit: {culprit}\n")
                  and f" {rule}: " in cost.output and cost.wall < 120)
    measure("rm", "-r", "cache/shaderstat-builds")
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        time.sleep(1)
        process.send_signal(signal.SIGINT)
    table.require("git's status and work trees are as they were, also after Ctrl-C",
                  process.returncode == -signal.SIGINT and state() == before)


def main(corpus: pathlib.Path) -> int:
    # A shell starts background jobs with SIGINT ignored, and the harness would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    table = Table(f"Experiments on {corpus.name}")
    with scratch_folder():
        os.environ["CCACHE_DIR"] = os.path.abspath("ccache")
        measure(SHADERSTAT, "run", "--name=plain", corpus)
        cost = table.row("--try-rule", measure(SHADERSTAT, "run", "--try-rule", TRIED_RULE, corpus))
        table.require("under 10 s", cost.wall < 10)
        measure("git", "clone", ROOT, "clone")
        bisect(table, corpus, against(table, corpus))
    return table.missed


if __name__ == "__main__":
    sys.exit(main(pathlib.Path(sys.argv[1]).absolute()))
