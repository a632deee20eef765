"""usage: bench_compile.py CORPUS [PEER]

Times whole runs into a fresh database, and beside them the shell command `PEER CORPUS`."""
import os
import pathlib
import sys

from timing import Table, best_fresh_run, measure, scratch_folder

REPEATS = 5
MOST_MEGABYTES = 200


def main(corpus: pathlib.Path, peer: str) -> int:
    table, start = Table(f"Compiling {corpus.name}"), os.getcwd()
    with scratch_folder():
        table.row("empty SPIR-V cache", best_fresh_run(1, corpus))
        uncached = table.row("one worker, --no-cache",
                             best_fresh_run(1, corpus, "-j1", "--no-cache"))
        ours = table.row(f"one worker, cached SPIR-V, best of {REPEATS}",
                         best_fresh_run(REPEATS, corpus, "-j1"))
        print(f"  {ours.output.partition(': ')[2].partition(' in ')[0]}\n"
              f"  of that, the harness and SQLite: {ours.own_cpu:.2f} s of CPU")
        both = table.row(f"two workers, cached SPIR-V, best of {REPEATS}",
                         best_fresh_run(REPEATS, corpus, "-j2"))
        print(f"  two workers are {ours.wall / both.wall:.2f} times as fast as one")
        table.require(f"no process exceeds {MOST_MEGABYTES} MB", ours.megabytes < MOST_MEGABYTES)
        if peer:
            command = "sh", "-c", f'{peer} "$@"', "sh"
            # A peer may have to build itself the first time.
            measure(*command, min(corpus.rglob("*.shader_test"), default=corpus), folder=start)
            theirs = table.row("the peer", measure(*command, corpus, folder=start))
            print(f"  the peer takes {theirs.cpu / ours.cpu:.1f} times our CPU time, and "
                  f"{theirs.cpu / uncached.cpu:.1f} times that with --no-cache")
    return table.missed


if __name__ == "__main__":
    sys.exit(main(pathlib.Path(sys.argv[1]).absolute(), " ".join(sys.argv[2:])))
