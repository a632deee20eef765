"""Tells project.c what a project file says.

usage: project strict|lenient FILE FOLDER [LISTING]

Paths start from FOLDER. With `lenient`, a path or a pattern may lead to nothing. Each line of the
answer has a kind, the line of FILE that it comes from and some values, with tabs between them.

Without LISTING the kinds are `path`, a place to look in; `gpu`; `option`; and `budgets`.

LISTING holds the files that were found there, each ending in NUL, and beginning with `+` if its
name is a shader's and otherwise with `-`. The answer is then groups of lines, of which the last is
`files` with their indexes. The others are options of genc, `vary NAME VALUE...`,
`skip NAME=VALUE...`, `shader` for files that a pattern's stage makes shaders, and `exclude`.
"""
from __future__ import annotations

import fnmatch
import itertools
import os
import pathlib
import posixpath
import re
import sys
from collections import defaultdict
from typing import Iterator, Sequence

from harness.corpus.project_schema import (UNDEFINED, Choice, Project, Rule, Skip, Text,
                                           read_project)
from reports.globs import glob_matches
from reports.model import ReportError
from reports.project_file import read_toml
from reports.suffixes import GLSL

_STEM = "{stem}"
_OPTIONS = {"stage": "--shader-stage", "api": "--api"}
_WILDCARD = re.compile(r"[^/]*[*?[]")
Record = tuple[object, ...]


def _stem(name: str) -> str:
    """a/lit for a/lit.frag, a/lit.fs.glsl and a/lit_frag.glsl."""
    stem, suffix = posixpath.splitext(name)
    if suffix.lower() != GLSL:
        return stem
    inner, stage = posixpath.splitext(stem)
    return inner if stage else re.sub(r"(?<=[^/])_[^_/]+$", "", stem)


def _makes_shader(rule: Rule, name: str) -> bool:
    """A stage for a whole folder is not meant for its pictures and notes."""
    suffix = posixpath.splitext(name)[1]
    return "stage" in rule.words and (suffix.lower() == GLSL or rule.pattern is not None and (
        rule.pattern.text.endswith(suffix or posixpath.basename(name))))


def _choice_records(choices: Sequence[Choice]) -> Iterator[Record]:
    for name, values, varied, line in choices:
        if varied:
            yield "vary", line, name, *values
        elif values != (UNDEFINED,):
            yield "--constant" if name.isdigit() else "-D", line, f"{name}={values[0]}"


class _Matcher:
    def __init__(self, path: str, folder: str, project: Project) -> None:
        self.path, self.folder, self.project = path, folder, project
        self.used: set[Text | Skip] = set()

    def _exists(self, path: str) -> bool:
        return os.path.exists(os.path.join(self.folder, path))

    def _matches(self, pattern: Text, name: str) -> bool:
        if matches := glob_matches(pattern.text, name):
            self.used.add(pattern)
        return matches

    def _place(self, path: str) -> str:
        """The path, or if it is a pattern, the folder before its first wildcard."""
        wildcard = None if self._exists(path) else _WILDCARD.search(path)
        return (path[:wildcard.start()] or ".") if wildcard else path

    def outline(self) -> Iterator[Record]:
        yield from (("path", line, self._place(text)) for text, line in self.project.paths)
        yield from (("gpu", line, text) for text, line in self.project.gpus)
        yield from (("option", line, text) for text, line in self.project.options)
        if self.project.has_budgets:
            yield "budgets", 0

    def _is_under(self, path: Text, name: str) -> bool:
        text = path.text
        if under := (not name.startswith("../") if text == "." else
                     text.endswith("..") or f"{name}/".startswith(f"{text}/")
                     or bool(_WILDCARD.search(text)) and glob_matches(f"./{text}", name)):
            self.used.add(path)
        return under

    def _links(self, rules: Sequence[Rule], name: str) -> Iterator[Text]:
        for link in next((rule.link for rule in reversed(rules) if rule.link is not None), []):
            path = posixpath.normpath(link.text.replace(_STEM, _stem(name)))
            if path != name and (_STEM not in link.text or self._exists(path)):
                self.used.add(link)
                yield Text(path, link.line)

    def _skips(self, rules: Sequence[Rule], choices: Sequence[Choice], name: str) -> Iterator[Skip]:
        varied = [f"{each.name}={value}" for each in choices if each.varied
                  for value in each.values]
        for skip in (skip for rule in rules for skip in rule.skip):
            if set(skip.assignments).issubset(varied):
                self.used.add(skip)
                yield skip
        for pattern in self.project.exclude if varied else ():
            file, *parts = pattern.text.split(":")
            if parts and glob_matches(file, name):
                for assignments in itertools.product(*(fnmatch.filter(varied, part)
                                                       for part in parts)):
                    self.used.add(pattern)
                    yield Skip(assignments, pattern.line)

    def records(self, name: str, is_shader: bool) -> list[Record]:
        """Later tables override earlier ones, and their folders are searched first."""
        found: list[Record] = []
        rules = [rule for rule in self.project.rules
                 if not rule.pattern or glob_matches(rule.pattern.text, name)]
        # Lists, not generators, so that every pattern that matches is noted.
        if any([self._matches(pattern, name) for pattern in self.project.exclude]) | (
                not any([self._is_under(path, name) for path in self.project.paths])):
            found.append(("exclude", 0))
        if not is_shader and any(_makes_shader(rule, name) for rule in rules):
            found.append(("shader", 0))
        elif not is_shader and not name.lower().endswith(GLSL):
            return found
        self.used.update(rule.pattern for rule in rules if rule.pattern)
        choices = list({key: each for rule in rules for key, each in rule.choices.items()}.values())
        words = {key: each for rule in rules for key, each in rule.words.items()}
        return [*found, *_choice_records(choices),
                *(("-I", line, text) for rule in reversed(rules) for text, line in rule.include),
                *((_OPTIONS[key], line, text) for key, (text, line) in words.items()),
                *(("--link", line, text) for text, line in self._links(rules, name)),
                *(("skip", line, *each) for each, line in self._skips(rules, choices, name))]

    def groups(self, listing: Sequence[str]) -> Iterator[Record]:
        files = {entry[1:]: self.records(entry[1:], entry[0] == "+") for entry in listing}
        links = {name: [each[2] for each in records if each[0] == "--link"]
                 for name, records in files.items() if ("exclude", 0) not in records}
        # A stage that other programs take in is measured there, and not alone as well.
        for name in {str(each) for linked in links.values() for each in linked}:
            if name in links and not links[name]:
                files[name].append(("exclude", 0))
        groups: dict[tuple[Record, ...], list[int]] = defaultdict(list)
        for index, entry in enumerate(listing):
            groups[tuple(files[entry[1:]])].append(index)
        for records, indexes in groups.items():
            yield from (*records, ("files", 0, *indexes))

    def missing_paths(self) -> Iterator[Text]:
        for text, line in self.project.paths:
            if not self._exists(self._place(text)):
                yield Text(f"there is no file or folder {text}", line)
        for rule in self.project.rules:
            for text, line in rule.include:
                if not os.path.isdir(os.path.join(self.folder, text)):
                    yield Text(f"there is no folder {text}", line)
            for text, line in rule.link or ():
                if _STEM not in text and not os.path.isfile(os.path.join(self.folder, text)):
                    yield Text(f"there is no file {text} to link with", line)

    def unused(self) -> Iterator[Text]:
        def each_of(values: Sequence[Text], message: str) -> Iterator[Text]:
            return (Text(message.format(each.text), each.line) for each in values
                    if each not in self.used)

        yield from each_of([path for path in self.project.paths if path.text != "."],
                           "there is no file in {}")
        yield from each_of(self.project.exclude, "the pattern '{}' matches nothing")
        for rule in self.project.rules:
            yield from each_of([rule.pattern] if rule.pattern else [],
                               "the pattern '{}' matches no shader")
            yield from each_of([link for link in rule.link or () if _STEM in link.text],
                               "no shader has a file {} to link with")
            for skip in rule.skip:
                if skip not in self.used:
                    yield Text(f"no permutation has {' and '.join(skip.assignments)}", skip.line)


def main(words: Sequence[str]) -> str | None:
    mode, path, folder, *listing = words
    try:
        matcher = _Matcher(path, folder, read_project(read_toml(path)))
    except ReportError as error:
        return str(error)
    if listing:
        entries = os.fsdecode(pathlib.Path(listing[0]).read_bytes()).split("\0")[:-1]
        records, mistakes = list(matcher.groups(entries)), matcher.unused()
    else:
        records, mistakes = list(matcher.outline()), matcher.missing_paths()
    if mode == "strict" and (mistake := next(mistakes, None)):
        return f"{path}:{mistake.line}: {mistake.text}"
    sys.stdout.buffer.writelines(os.fsencode("\t".join(map(str, record)) + "\n")
                                 for record in records)
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
