"""A list of GPUs makes the runs NAME@GPU. This pairs them with those of another name."""
from __future__ import annotations

import glob
import os
import pathlib
from dataclasses import dataclass
from typing import Sequence

from reports.model import ReportError, Run

DEFAULT_GPU = "kbl"


@dataclass(frozen=True)
class Group:
    """What one name stands for: a run for each GPU, or a single run under the key ""."""
    name: str
    runs: dict[str, Run]


@dataclass(frozen=True)
class Pair:
    before: Run
    after: Run
    title: str  # Of what is compared, such as a commit. Empty if the GPU says it all.
    gpu: str = ""  # Only if a list of GPUs is compared.


@dataclass(frozen=True)
class Unpaired:
    """A GPU that only one side of a comparison has."""
    gpu: str
    run: Run
    lacking: str  # The other side's name.
    earlier: bool

    def __str__(self) -> str:
        return f"{self.gpu} is not compared: there is '{self.run.name}', but '{self.lacking}' " \
               "has no run for it"


def gpu_option(run: Run) -> str | None:
    found = [line.rpartition("gpu=")[2] for line in run.options.splitlines()
             if line.startswith(("--option gpu=", "gpu="))]
    return found[-1] if found else None


def _made_for(run: Run) -> str | None:
    """The run's GPU. Only for our own workers is it known without an option."""
    ours = run.corpus and run.compiler.startswith(("genc", "Mesa"))
    return gpu_option(run) or (DEFAULT_GPU if ours else None)


def gpu_names(listed: str, run: Run) -> set[str]:
    """What a user may call a run's GPU. `listed` is its name in a list of GPUs, or empty."""
    gpu = _made_for(run) or listed.removeprefix("mesa:")
    return {listed, gpu, f"mesa:{gpu}" if run.compiler.startswith("Mesa") else f"genc:{gpu}"}


def file_for(path: pathlib.Path, gpu: str) -> pathlib.Path:
    """after.log becomes after@tgl.log, as `run --log` names it."""
    return path.with_name(f"{path.stem}@{gpu.replace(':', '-')}{path.suffix}") if gpu else path


def files_by_gpu(name: str) -> dict[str, str]:
    stem, suffix = os.path.splitext(name)
    paths = sorted(glob.glob(f"{glob.escape(stem)}@?*{glob.escape(suffix)}"))
    found = {path[len(stem) + 1:len(path) - len(suffix)]: path for path in paths}
    return {gpu.replace("-", ":"): path for gpu, path in found.items()
            if gpu.removeprefix("mesa-").isalnum() and os.path.isfile(path)}


def _by_gpu(group: Group, other: Group) -> dict[str, Run]:
    """A single run is set beside a list by the GPU that it was made for."""
    if (run := group.runs.get("")) is None:
        return group.runs
    if gpu := _made_for(run):
        listed = f"mesa:{gpu}"
        return {listed if listed in other.runs and run.compiler.startswith("Mesa") else gpu: run}
    raise ReportError(f"'{group.name}' does not say which GPU it is for; compare it with one of: "
                      + ", ".join(each.name for each in other.runs.values()))


def _identity(listed: str, run: Run) -> str:
    return f"mesa:{listed.removeprefix('mesa:')}" if run.compiler.startswith("Mesa") else listed


def pair_groups(before: Group, after: Group, title: str) -> tuple[list[Pair], list[Unpaired]]:
    if "" in before.runs and "" in after.runs:
        return [Pair(before.runs[""], after.runs[""], title)], []
    earlier, later = _by_gpu(before, after), _by_gpu(after, before)
    # `--driver mesa` with navi21 makes the same run as mesa:navi21.
    spellings = {_identity(gpu, run): gpu for gpu, run in later.items()}
    earlier = {gpu if gpu in later else spellings.get(_identity(gpu, run), gpu): run
               for gpu, run in earlier.items()}
    pairs = [Pair(earlier[gpu], run, title, gpu) for gpu, run in later.items() if gpu in earlier]
    if not pairs:
        raise ReportError(f"'{before.name}' ({', '.join(earlier)}) and '{after.name}' "
                          f"({', '.join(later)}) share no GPU")
    return pairs, [
        *(Unpaired(gpu, run, after.name, True) for gpu, run in earlier.items() if gpu not in later),
        *(Unpaired(gpu, run, before.name, False) for gpu, run in later.items()
          if gpu not in earlier)]


def has_list(groups: Sequence[Group]) -> bool:
    return any("" not in group.runs for group in groups)
