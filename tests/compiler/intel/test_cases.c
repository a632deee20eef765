/* Runs the cases in machine IR text; see tests/compiler/ir/cases.h. After `run` come passes, each
 * run once, and before them any of these goals:
 *
 *     target=N          the most registers that scheduling and spilling should leave live
 *     reuse_reloads
 *     nearby, phis      which copies may be coalesced; otherwise all */
#include "intel/mir/liveness.h"
#include "intel/mir/text.h"
#include "intel/mir/validate.h"
#include "intel/pipeline.h"
#include "tests/compiler/intel/compiling.h"
#include "tests/compiler/ir/cases.h"

#include <stdlib.h>

static void set_target(struct mir_goals *goals, uint32_t target)
{
    goals->pressure_target = goals->spill_target = goals->schedule_target = target;
}

static void run_word(struct mir_shader *machine, const char *word)
{
    if (!strncmp(word, "target=", strlen("target="))) {
        set_target(&machine->goals, strtoul(word + strlen("target="), NULL, 10));
    } else if (!strcmp(word, "reuse_reloads")) {
        machine->goals.reuse_reloads = true;
    } else if (!strcmp(word, "nearby") || !strcmp(word, "phis")) {
        machine->goals.coalescing = *word == 'n' ? MIR_COALESCE_NEARBY : MIR_COALESCE_PHIS;
    } else if (*word) {
        const char *before = mir_print(machine, 0);
        if (!intel_run_named_pass(machine, word) && strcmp(before, mir_print(machine, 0)) != 0)
            refuse(machine->arena, "the pass %s changed the shader, and returned false", word);
    }
}

static const char *run_words(struct arena *arena, const char *path, unsigned line, const char *text,
                             const char *words)
{
    struct options options = intel_default_options();
    options.validate = 2;
    struct mir_shader machine = mir_parse(arena, &options, path, line, text);
    const char *fault = mir_validate(&machine);
    if (fault)
        refuse(arena, "the text from line %u on is invalid: %s", line, fault);
    set_target(&machine.goals, mir_register_budget(&machine));
    for (char *rest = words ? arena_string(arena, words, strlen(words)) : NULL; rest;)
        run_word(&machine, strsep(&rest, " "));
    return mir_print(&machine, MIR_PRINT_RENUMBERED);
}

static void each_case_gives_its_expected_text(void **state)
{
    (void)state;
    assert_int_equal(run_text_cases("tests/compiler/intel/*/*.mir", run_words), 0);
}

/* A text in the printer's own form comes back letter for letter. */
static void every_field_survives_parsing(void **state)
{
    static const char *const texts[] = {
        "machine FS SIMD32 allocated payload=9 push=3 input=5 room_at_end=-2 spill_start=4 "
        "scratch_bytes=64 spills discards trips=7\n"
        "value %1 size=1 raw unspillable\n"
        "value %4 %9 response distinct phi=%2\n"
        "group %1@r0 fixed=0\n"
        "group %4@r8 %9@r10 input=3 payload ends_thread\n"
        "loop (32) defs=%2@r20\n"
        "    (~f1.1.all4h) math.pow.sat (16|M16) %2@r20+36<0>:f -(abs)%4@r8<4;4,1>.xxzw:f -0:f"
        " Align16 masked=3 partial copy_of=%9@r10\n"
        "    cmp.lt.f0.1 (8) null:d %1@r0[a0.2-4]<255;1,0>:d -7:d NoMask role=reads_memory\n"
        "    mov (1) f1+2<0>:uw 0xfffe:uw %4@r8\n"
        "while (32) uses=%4@r8,%9@r10\n",
        "machine CS SIMD16 native\n"
        "mov (8) r2:df 0:df high=0x3ff00000 AccWrEn NoDDClr NoDDChk Breakpoint thread_control=2\n"
        "mov (8) r3:f 0x7fc00001:f fills_payload\n"
        "(f0.0) break (16) jip=+1 uip=+2\n"
        "add (1) a0+2<0>:uw r[a0.0+0]<0>:uw acc0:uw\n"
        "while (16) jip=-2\n",
    };
    struct options options = intel_default_options();
    for (size_t at = 0; at < ARRAY_LENGTH(texts); at++) {
        struct mir_shader machine = mir_parse(*state, &options, "text", 1, texts[at]);
        assert_string_equal(mir_print(&machine, 0), texts[at]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_case_gives_its_expected_text),
        ARENA_TEST(every_field_survives_parsing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
