"""The links, anchors and paths that the docs and the comments name exist."""
import functools
import re

import pytest

pytestmark = pytest.mark.python_only

TREES = ".ci", "compiler", "docs", "harness", "make", "reports", "scripts", "shaders", "tests"
# What a reader is told to create, or may create.
EXAMPLES = {"compiler/intel/late/doubling.c", "tests/compiler/intel/passes/doubling.mir",
            "make/local.mk"}
# Files of other projects.
FOREIGN = {"report.py", "vulkan_core.h", "libspirv.h", "isl_storage_image.c"}

FENCE = re.compile(r"(?ms)^ *```.*?^ *```")
LINK = re.compile(r"\]\((?!\w+:)([^)\s]*)\)")
# From the top of the checkout, perhaps with `*`. A word in capitals stands for any name.
PATH = re.compile(rf"(?<![\w./*$-])(?:{'|'.join(map(re.escape, TREES))})/[\w./*-]*(?:#[\w-]+)?")
# A source file by the end of its path, as in `isa/gen9.c` or `table.c`.
SOURCE = re.compile(r"(?<![\w./*$-])(?:[a-z_0-9]+/)*[a-z_][a-z_0-9]*\.(?:[ch]|py|rules|mk|md)\b")
C_COMMENT = re.compile(r"""(/\*(?s:.*?)\*/)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""")
OTHER_COMMENT = re.compile(r'(?m)((?:^|\s)# .*|^ *"""(?s:.*?)"""|^-- .*)|"""(?s:.*?)"""')


def files_of(root):
    files = [*root.iterdir(), *(file for tree in TREES for file in (root / tree).rglob("*"))]
    return sorted(file for file in files if file.is_file())


@functools.cache
def path_endings(root):
    paths = [*(str(file.relative_to(root)) for file in files_of(root)), *EXAMPLES, *FOREIGN]
    return {path.split("/", count)[-1] for path in paths for count in range(path.count("/") + 1)}


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def link_exists(folder, link, page=None):
    name, _, anchor = link.partition("#")
    target = folder / name if name else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


def path_exists(root, path):
    if path in EXAMPLES or re.search("[A-Z]{2}", path):
        return True
    return any(root.glob(path)) if "*" in path else link_exists(root, path)


def missing_names(root, file):
    """Each name in a page, or in a source file's comments, that leads nowhere, with its line."""
    text = file.read_text(errors="replace")
    if file.suffix == ".md":
        spans = [(0, len(text))]
        missing = [(link.start(), link[1]) for link in LINK.finditer(text)
                   if not link_exists(file.parent, link[1], file)]
        text = LINK.sub(lambda link: " " * len(link[0]), text)
    else:
        comment = C_COMMENT if file.suffix in (".c", ".h") else OTHER_COMMENT
        spans, missing = [match.span() for match in comment.finditer(text) if match[1]], []
    for span in spans:
        missing += [(path.start(), path[0].rstrip(".")) for path in PATH.finditer(text, *span)
                    if not path_exists(root, path[0].rstrip("."))]
        missing += [(name.start(), name[0]) for name in SOURCE.finditer(text, *span)
                    if name[0] not in path_endings(root) and not PATH.match(name[0])]
    lines = [(text.count("\n", 0, offset) + 1, name) for offset, name in sorted(missing)]
    return [f"{file.relative_to(root)}:{line}: {name}" for line, name in lines]


def test_what_the_docs_and_comments_name_exists(root):
    suffixes = ".md", ".c", ".h", ".py", ".mk", ".sh", ".sql", ".rules", ".ir", ".mir", ""
    files = [file for file in files_of(root) if file.suffix in suffixes]
    assert root / "docs/architecture.md" in files
    missing = [line for file in files for line in missing_names(root, file)]
    assert not missing, "\n".join(missing)


def test_the_readme_lists_every_page(root):
    listed = {link.partition("#")[0] for link in LINK.findall((root / "README.md").read_text())}
    pages = {str(page.relative_to(root)) for page in (root / "docs").rglob("*.md")}
    assert pages and pages - listed == set()


def test_each_kind_of_dead_name_is_found(tmp_path):
    (tmp_path / "docs").mkdir()
    page, source = tmp_path / "docs/a.md", tmp_path / "b.c"
    page.write_text("# The `top`\n```\n# Code\n```\n[a](#the-top) [b](../b.c) `b.c` docs/*.md\n"
                    "[a](#code) [two\nlines](c.md) `compiler/gone/` docs/*.ir `isa/b.c`\n")
    source.write_text('char *a = "/* docs/c.md */";\n/* docs/a.md#the-top, docs/d.md. */\n')
    assert missing_names(tmp_path, page) == [
        "docs/a.md:6: #code", "docs/a.md:7: c.md", "docs/a.md:7: compiler/gone/",
        "docs/a.md:7: docs/*.ir", "docs/a.md:7: isa/b.c"]
    assert missing_names(tmp_path, source) == ["b.c:2: docs/d.md"]
