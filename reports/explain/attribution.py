"""Shares out a shader's change among its edits, its macros and constants, and the compiler.

`explain`, a failed gate and the HTML report all take their lines from here, so that they agree.
"""
from __future__ import annotations

import dataclasses

from reports.explain import cause
from reports.explain.alignment import renamed, renamings
from reports.explain.blame import Correspondence, FileEdit, Trial, Trials, changed_lines
from reports.explain.inputs import Inputs
from reports.explain.model import cost_field
from reports.explain.recompile import Recompiled, Recompiler, Widths
from reports.model import Shader
from reports.program_inputs import OPTIONS_WITH_PATHS


def _with_macros_of(other: Recompiled, inputs: Inputs) -> Inputs:
    words = [word for word in inputs.settings() if word.startswith(OPTIONS_WITH_PATHS)]
    return dataclasses.replace(inputs, program=dataclasses.replace(
        inputs.program, words=words + cause.macros_and_constants(other)))


class Attribution:
    """`width` is the one that is asked about, which only one side may have. The shader is compiled
    without each of up to `most_trials` edits, so a caller with many shaders asks for fewer."""

    def __init__(self, recompiler: Recompiler, sides: tuple[Recompiled, Recompiled],
                 shaders: tuple[Shader, Shader], measure: str, most_trials: int,
                 width: int = 0) -> None:
        self.recompiler, (self.before, self.after), self.width = recompiler, sides, width
        self.old, self.new = self.before.shader(shaders[0]), self.after.shader(shaders[1])
        self.measure = cost_field(measure)
        self.is_lost = width in self.before.widths and width not in self.after.widths
        self.is_new_spill = bool(self.new.total.spills and not self.old.total.spills)
        self.total = self.new.total.of(self.measure) - self.old.total.of(self.measure)
        self.correspondence = Correspondence(self.old, self.new)
        self.split = cause.split_change(recompiler, self.before, self.after, self.new.stage)
        # Each part is None if it cannot be told from the others.
        self.by_source = (0 if not self.split.by_source else
                          self._growth(self.split.middle) if self.split.middle else None)
        self.by_edits = self._edits_part()
        self._renamings = renamings([(self.old.sources[each.old_path],
                                      self.new.sources[each.new_path], each.edit)
                                     for each in self.correspondence.edits])
        is_shared = self.by_edits != self.total or not self.split.by_source
        self.lines = changed_lines(self.old, self.new, self.measure,
                                   Trials(self._undo, most_trials),
                                   self.by_edits if is_shared else None)

    @property
    def is_compilers_fault(self) -> bool:
        """It, more than the source, lost the width, made the spill or else changed the measure."""
        middle = self.split.middle
        if not middle or not self.split.by_compiler:
            return False
        if self.is_lost:
            return self.width in middle
        if self.is_new_spill:
            return not any(each.total.spills for each in middle.values())
        return abs(self.total - (self.by_source or 0)) > abs(self.by_source or 0)

    @property
    def is_edits_fault(self) -> bool:
        by_edits = self.by_edits or 0
        return not self.is_compilers_fault and (
            abs(by_edits) >= abs((self.by_source or 0) - by_edits))

    def _growth(self, widths: Widths) -> int:
        """From the earlier shader, at the nearest width."""
        shader = widths.get(self.new.width) or widths.get(self.old.width) or widths[max(widths)]
        return shader.total.of(self.measure) - self.old.total.of(self.measure)

    def _edits_part(self) -> int | None:
        before, after, stage = self.before, self.after, self.new.stage
        if not self.by_source or cause.macros_and_constants(before) == \
                cause.macros_and_constants(after):
            return self.by_source
        if not self.correspondence.edits:
            return 0
        attempt = self.recompiler.try_stage
        if widths := attempt(before.compiler, _with_macros_of(before, after.inputs), stage):
            return self._growth(widths)
        if widths := attempt(before.compiler, _with_macros_of(after, before.inputs), stage):
            return self.by_source - self._growth(widths)
        return self.by_source

    def _undo(self, each: FileEdit) -> Trial | None:
        inputs, later = self.after.inputs, self.new.sources[each.new_path]
        if inputs.is_binary or not inputs.files:
            return None
        text = each.edit.undone(renamed(self.old.sources[each.old_path], self._renamings), later)
        if text == later:
            return Trial(0, False)
        widths = self.recompiler.try_stage(self.after.compiler,
                                           inputs.with_text(each.new_path, text), self.new.stage)
        if not (shader := widths.get(self.new.width) or widths.get(self.old.width)):
            return None
        return Trial(self.new.total.of(self.measure) - shader.total.of(self.measure),
                     self.is_lost and self.width in widths
                     or self.is_new_spill and not shader.total.spills)
