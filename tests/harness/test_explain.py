"""Which pass bisect blames, from the dumps of two compilers."""
import subprocess

from harness.history.explain import TRANSLATION, dump_of_program, first_pass

INPUT = "symbol target \"colour\"\nshader VS\n%0 = input 0\nshader FS\n%0 = input 1\n%1 = fneg %0\n"


def after(name, *lines):
    return f"# FS after {name}\nshader FS\n" + "".join(f"{line}\n" for line in lines)


def changes(lines):
    return [line.strip() for line in lines[1:] if line.strip()[0] in "+-"]


def test_a_pass_that_is_turned_off_is_shown_by_its_own_effect(build, root):
    def dump(*options):
        return subprocess.check_output([build / "genc", "--dump=input", "--dump=all", *options,
                                        root / "shaders/arena/lit.shader_test"], text=True)

    lines = list(first_pass([dump(), dump("--skip=algebraic")], "FS"))
    assert lines[0].endswith("differs: algebraic") and changes(lines)
    assert not [line for line in lines if "symbol" in line or "shader VS" in line]


def test_a_missing_pass_is_blamed_and_not_the_one_that_takes_its_turn():
    before = INPUT + after("simplify", "%0 = input 1") + after("combine", "%0 = input 2")
    now = INPUT + after("combine", "%0 = input 2", "%1 = fneg %0")
    for dumps, sign in ([before, now], "+"), ([now, before], "-"):
        lines = list(first_pass(dumps, "FS"))
        assert lines[0].endswith(": simplify") and changes(lines) == [f"{sign}%1 = fneg %0"]


def test_other_stages_and_other_numbers_are_no_difference():
    now = INPUT.replace("input 0", "input 7").replace("%1", "%5")
    assert "back end" in next(first_pass([INPUT, now], "FS"))
    lines = list(first_pass([INPUT, now], "VS"))
    assert lines[0].endswith(TRANSLATION) and changes(lines) == ["-%0 = input 0", "+%0 = input 7"]


def test_declarations_are_blamed_only_if_no_pass_is():
    now = INPUT.replace("colour", "shade")
    assert "declares" in next(first_pass([INPUT, now], "FS"))
    assert next(first_pass([INPUT, now + after("late", "%0 = input 1")], "FS")).endswith(": late")


def test_only_the_shaders_own_pipeline_of_an_archive_counts():
    def archive(first, refused, second):
        return dump_of_program(
            f"{INPUT}{first}a b/game.foz:01 - FS SIMD8 shader: 1 inst\n{INPUT}{refused}"
            f"{INPUT}{second}a b/game.foz:03 - FS SIMD8 shader: 1 inst\n",
            "a b/game.foz", "game.foz:03")

    dumps = [archive("", "", ""), archive(*(after(name, "%0 = input 1") for name in "xyz"))]
    assert next(first_pass(dumps, "FS")).endswith(": z")


def machine(name, *lines, shader="FS SIMD8"):
    if not lines:
        return f"# {shader} unchanged by {name}\n"
    return f"# {shader} after {name}\nmachine {shader} \n" + "".join(f"{each}\n" for each in lines)


SELECTED = INPUT + machine("select", "%1 = mov 1", "%2 = add 2")
WIDE = machine("select", "%1 = mov 16", shader="FS SIMD16")


def test_the_search_goes_on_into_the_back_end():
    before = SELECTED + machine("schedule", "%2 = add 2", "%1 = mov 1") + machine("late", "a")
    now = SELECTED + machine("schedule") + machine("late", "b")
    assert next(first_pass([before + WIDE, now + WIDE], "FS SIMD8")).endswith(": schedule")
    assert "encoded or measured" in next(first_pass([before + WIDE, now + WIDE], "FS SIMD16"))
    assert "only one" in list(first_pass([before + WIDE, now], "FS SIMD16"))[1]


def test_a_genc_that_prints_no_machine_ir_or_state_is_compared_by_its_ir():
    now = SELECTED.replace("shader FS\n", "shader FS\n#: order 1 0\n")
    assert list(first_pass([INPUT, now], "FS SIMD8")) == [
        "  every pass gives the same IR, so the change is in the back end"]


def test_a_back_end_pass_that_is_turned_off_is_named(build, root):
    def dump(*options):
        file = root / "shaders/arena/lit.shader_test"
        return dump_of_program(subprocess.check_output(
            [build / "genc", "--dump=input", "--dump=all", *options, file], text=True),
            str(file), file.name)

    whole = dump()
    lines = list(first_pass([whole, dump("--skip=schedule")], "FS SIMD8"))
    assert lines[0].endswith("differs: schedule") and changes(lines)
    assert "same machine IR" in next(first_pass([whole, whole], "FS SIMD16"))


def test_a_run_reports_what_a_back_end_pass_gains(real, root):
    report = real("run", "--without=schedule", "-mcycles", root / "shaders/arena")
    assert "cycles helped:" in report.stdout
