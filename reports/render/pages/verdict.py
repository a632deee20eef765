"""A comparison in a word, and the faults that a reviewer must not miss."""
from __future__ import annotations

from dataclasses import dataclass

from reports.change import Change
from reports.comparison import Comparison
from reports.model import is_from, shader_name
from reports.notes import Note, counted, notes
from reports.render.report import Section, no_changes, wrong_note

# The kinds of note that are faults, whether or not a gate was set, and those that are a part of the
# change though no figure shows them.
ALARMING_NOTES = ("newly_failing",)
CHANGE_NOTES = ("new", "deleted")


@dataclass(frozen=True)
class Verdict:
    word: str
    style: str  # A class of the style sheet.
    reasons: list[str]


def leaning(change: Change) -> str:
    """Gives "helped", "hurt" or "". Counts are exact, so shaders that all moved one way need no
    confidence interval."""
    if not change.changed or change.measure.direction == "none":
        return ""
    if not (change.helped.rows and change.hurt.rows):
        return "helped" if change.helped.rows else "hurt"
    verdict = change.verdict or ""
    return "helped" if verdict.endswith("helped.") else "hurt" if verdict.endswith("HURT.") else ""


def _new_and_failing(comparison: Comparison) -> Note:
    """Other forms count these among the programs that the earlier run did not compile either."""
    before = comparison.before
    items = [f"{path}: {failure.status}: " + failure.message.partition("\n")[0]
             for path, failure in sorted(comparison.after.failures.items())
             if before.finished and not before.shard and path not in comparison.before_programs
             and path not in comparison.newly_failing
             and not is_from(path, comparison.before_left_out)]
    return Note("new_and_failing", f"{counted(len(items), 'new program')} failing", items)


def alarms(section: Section) -> list[Note]:
    """Worst first. A gate's note is dropped if a fuller one names the same programs."""
    comparison = section.comparison
    failing = [note for note in notes(comparison) if note.kind in ALARMING_NOTES]
    kinds = {"lost", *(note.kind for note in failing)}
    lost = list(map(shader_name, comparison.lost))
    found = [wrong_note(comparison),
             *(note for note in section.failed_gates if note.kind not in kinds), *failing,
             _new_and_failing(comparison),
             Note("lost", f"LOST: {counted(len(lost), 'shader')}", lost)]
    return [note for note in found if note.items]


def verdict(section: Section) -> Verdict:
    comparison = section.comparison
    helped, hurt = ([change.measure.name for change in comparison.changes
                     if leaning(change) == side] for side in ("helped", "hurt"))
    faults = [note.text for note in alarms(section)]
    if comparison.still_wrong:
        faults.append(f"{counted(len(comparison.still_wrong), 'shader')} still WRONG")
    reasons = [*faults, *(f"{word}: {', '.join(names)}"
                          for word, names in (("HURT", hurt), ("Helped", helped)) if names),
               *(note.text for note in notes(comparison) if note.kind in CHANGE_NOTES)]
    if section.failed_gates or comparison.after.wrong:
        return Verdict("FAILED", "failed", reasons)
    if helped:
        return Verdict("Mixed", "mixed", reasons) if hurt or faults else \
            Verdict("Better", "better", reasons)
    if hurt or faults:
        return Verdict("Worse", "worse", reasons)
    if comparison.affected:
        return Verdict("Inconclusive", "mixed", ["Shaders moved both ways", *reasons])
    if comparison.new or comparison.deleted:
        return Verdict("Only new or deleted shaders", "same", reasons)
    if not comparison.shaders:
        return Verdict("Nothing to compare", "mixed", [])
    if comparison.loops_changed or comparison.gained or comparison.only_code_changed:
        return Verdict("No changes in the figures", "same", [])
    return Verdict(no_changes(comparison).rstrip("."), "same", [])
