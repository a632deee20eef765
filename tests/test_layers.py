"""scripts/check_layers.py, on small trees that each break one rule."""
import subprocess
import sys

import pytest

pytestmark = pytest.mark.python_only

TREE = {
    "compiler/ir/opcodes.h": 'X(NOP, "nop") X(FADD, "fadd") X(FLT, "flt")',
    "compiler/support/arena.h": "", "compiler/intel/device.h": "",
    "compiler/intel/pipeline.h": "", "compiler/intel/select/select.h": "",
    "harness/workers/worker.h": "", "harness/pool/pool.h": "", "harness/history/explain.py": "",
}


@pytest.fixture
def check(root, tmp_path):
    def complaints(path, text):
        for name, contents in {**TREE, path: f"\n\n{text}\n"}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(contents)
        result = subprocess.run([sys.executable, root / "scripts/check_layers.py", tmp_path],
                                capture_output=True, text=True)
        assert (result.returncode, result.stderr) == (bool(result.stdout), "")
        return result.stdout.splitlines()

    return complaints


@pytest.mark.parametrize("path, text, message", [
    ("compiler/support/a.c", '#include "ir/opcodes.h"', "below it"),
    ("compiler/support/a.c", '#include "../ir/opcodes.h"', "below it"),
    ("compiler/intel/schedule/a.c", '#include "intel/select/select.h"', "beside it"),
    ("compiler/intel/device.c", '#include "intel/pipeline.h"', "below it"),
    ("compiler/ir/a.c", '#include "harness/workers/worker.h"', "outside compiler/"),
    ("harness/pool/a.c", '#include "ir/opcodes.h"', "outside harness/"),
    ("harness/store/a.c", '#include "harness/pool/pool.h"', "below it"),
    ("harness/workers/a.py", "from harness.history import explain", "below it"),
    ("compiler/passes/a.c", "if (inst->op >= IR_FADD)", "order of opcodes"),
    ("compiler/passes/a.c", "op = IR_FLT + n;", "order of opcodes"),
    ("compiler/passes/a.c", "n = op - (int)IR_FLT;", "order of opcodes"),
    ("tests/a.c", "case IR_FADD ... 9:", "order of opcodes"),
    ("compiler/passes/a.c", "if (is_gen9)", "names a GPU"),
    ("compiler/genc/a.c", 'puts("Kaby Lake");', "names a GPU"),
    ("compiler/rules/a.rules", "a: x when tgl -> x", "names a GPU"),
])
def test_a_fault_is_named_with_its_line(check, path, text, message):
    line, = check(path, text)
    assert line.startswith(f"{path}:3: ") and message in line


def test_a_folder_that_the_table_lacks(check):
    assert check("compiler/ir/new/a.c", "") == [
        "compiler/ir/new/a.c:1: the folder compiler/ir/new/ is not in LAYERS"]


@pytest.mark.parametrize("path, text", [
    ("compiler/intel/pipeline.c", '#include "intel/select/select.h"\n#include <stdio.h>\nint kbl;'),
    ("compiler/intel/select/a.c", '#include "intel/device.h"\n#include "select.h"'),
    ("compiler/genc/a.c", '#include "harness/workers/worker.h"'),
    ("harness/pool/a.c", '#include "support/arena.h"'),
    ("compiler/support/a.c", '/* On Gen9, op >= IR_FADD.\n#include "ir/opcodes.h" */ int vehicle;'),
    ("compiler/passes/a.c", "a->op == IR_FADD ? IR_FLT : b; op < IR_FLT_COUNT; op > IR_NOP;"),
    ("compiler/rules/a.rules", "# Gen9 lacks it."),
])
def test_near_misses_pass(check, path, text):
    assert check(path, text) == []
