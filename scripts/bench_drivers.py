"""usage: bench_drivers.py OPENGL_CORPUS OPENGL_PEER VULKAN_CORPUS VULKAN_PEER

Sets the CPU time of `run --driver mesa` beside that of a peer, a shell command that is given the
same files. Both use the system's Mesa and Kaby Lake."""
import os
import pathlib
import statistics
import sys

from timing import Cost, Table, best_fresh_run, measure, scratch_folder

REPEATS = 5
MOST_RATIO = 1.1


def median(costs: list[Cost]) -> Cost:
    cpu = statistics.median_low(cost.cpu for cost in costs)
    return next(cost for cost in costs if cost.cpu == cpu)


def compare(table: Table, api: str, files: list[pathlib.Path], peer: str, start: str) -> None:
    if not files:
        print(f"{api} is not measured: no corpus with files for it was given")
        return
    command = "sh", "-c", f'{peer} "$@"', "sh"
    if peer:
        measure(*command, files[0], folder=start)  # A peer may have to build itself first.
    # In turns, so that a machine that gets busier slows both alike.
    ours, theirs = [], []
    for _ in range(REPEATS):
        ours.append(best_fresh_run(1, files[0], "--driver=mesa", "-j1", *map(str, files[1:])))
        theirs += [measure(*command, *files, folder=start)] if peer else []
    cost = table.row(f"{api}, {len(files)} files, median of {REPEATS}", median(ours))
    print(f"  {cost.output.partition(': ')[2].partition(' in ')[0]}")
    if not peer:
        print(f"  not judged: no peer for {api} was given")
        return
    peers = table.row("the peer", median(theirs))
    print(f"  {peers.output.count(' shader: ')} shaders")
    table.require(f"{cost.cpu / peers.cpu:.2f} times the peer's CPU time, of at most {MOST_RATIO}",
                  cost.cpu <= MOST_RATIO * peers.cpu)


def files_in(corpus: str, *suffixes: str) -> list[pathlib.Path]:
    paths = pathlib.Path(corpus).expanduser().absolute().rglob("*") if corpus else ()
    return sorted(path for path in paths if path.suffix in suffixes)


def main(opengl_corpus: str, opengl_peer: str, vulkan_corpus: str, vulkan_peer: str) -> int:
    table, start = Table("Mesa's drivers"), os.getcwd()
    opengl = files_in(opengl_corpus, ".shader_test")
    vulkan = files_in(vulkan_corpus, ".foz", ".spv")
    with scratch_folder():
        compare(table, "OpenGL", opengl, opengl_peer, start)
        compare(table, "Vulkan", vulkan, vulkan_peer, start)
    return table.missed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
