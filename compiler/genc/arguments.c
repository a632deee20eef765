/* The command line of `genc`. */
#include "genc/session.h"

#include "intel/intel.h"
#include "intel/lower/lower.h"
#include "support/version.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char usage[] =
    "usage: genc [OPTIONS] FILE...\n"
    "Compiles shaders for an Intel GPU and prints a log line for each. A FILE is a .shader_test,\n"
    "GLSL (.vert, .frag, ...), .spv or .foz file, or a .ir file: IR as --dump prints it.\n"
    "\n"
    "  --binary DIR         also write DIR/VS-SIMD8.bin and so on\n"
    "  --check              also run each shader before and after optimisation\n"
    "  --dump WHAT          print the IR after `translate`, after a `lower_...` step or as the\n"
    "                       optimiser's `input`; the IR or machine IR after the pass WHAT or "
    "after\n"
    "                       `all`; the `final` IR; `asm`; the `rules` that fired; the cost of\n"
    "                       the source's `lines`; or an `explanation` in JSON\n"
    "  --program SUFFIX     compile only this program of an archive or module\n"
    "  --skip NAME          compile without this pass, rule or group of rules\n"
    "  --rule RULE          compile with this rule too\n"
    "  --option NAME=VALUE  see below\n"
    "  --no-cache           run glslang on everything\n"
    "  --time               print the time of each step and pass on standard error\n";
static const char more_usage[] =
    "\n"
    "  --test FILE...       run each file's [test] section on the simulator\n"
    "  --prove [RULE]       prove this rule, or all of ours\n"
    "  --estimate BINARY...\n"
    "                       count the instructions and cycles of any binary for the GPU\n"
    "  --disassemble BINARY...\n"
    "  --list               name the passes and rules\n"
    "  --worker             compile for shaderstat, over a pipe\n"
    "  --sources FILE       print each GLSL stage as JSON, with includes and macros expanded\n"
    "  --audit              with --worker: look for undefined behaviour, and compile nothing\n"
    "  --help, --version\n"
    "\n"
    "Examples:\n"
    "  genc --dump asm shaders/arena/water.shader_test\n"
    "  genc --prove 'twice: fadd(a, a) -> fmul(a, 2.0)'\n"
    "\n"
    "Settings of --option:";

static const struct setting {
    const char *name, *meaning;
    uint32_t standard, least, greatest;
    size_t offset;
} settings[] = {
#define X(name, standard, least, greatest, meaning) \
    {#name, meaning, standard, least, greatest, offsetof(struct options, name)},
    OPTION_TABLE(X)
#undef X
};

static const char *const other_dumps[] = {"translate", "input", "all",   "final",
                                          "asm",       "rules", "lines", "explanation"};

static _Noreturn void print_help(void)
{
    puts(usage);
    input_variation_print_help();
    puts(more_usage);
    printf("  %-19s  the GPU to compile for (%s)\n", "gpu", intel_devices[0].name);
    for (unsigned at = 0; at < intel_device_count; at++)
        printf("  %-19s    %s: %s\n", "", intel_devices[at].name, intel_devices[at].full_name);
    for (const struct setting *setting = settings; setting < settings + ARRAY_LENGTH(settings);
         setting++)
        printf("  %-19s  %s (%u)\n", setting->name, setting->meaning, setting->standard);
    exit(0);
}

static _Noreturn void print_names(const struct rule_table *rule_table)
{
    for (unsigned pass = 0; pass < pass_count(); pass++)
        printf("pass %s: %s\n", pass_name(pass), pass_summary(pass));
    for (unsigned pass = 0; pass < intel_pass_count(); pass++)
        printf("pass %s: %s\n", intel_pass_name(pass), intel_pass_summary(pass));
    for (uint32_t rule = 0; rule < rule_table->rules.count; rule++)
        printf("rule %s: in %s\n", rule_table->rules.items[rule].name,
               rule_table->rules.items[rule].group);
    exit(0);
}

static void set_gpu(struct genc_session *session, const char *name)
{
    const struct intel_device *device = intel_find_device(name);
    if (device) {
        intel_set_device(&session->options, device);
        return;
    }
    const char *known = intel_devices[0].name;
    for (unsigned at = 1; at < intel_device_count; at++)
        known = arena_format(&session->lasting, "%s, %s", known, intel_devices[at].name);
    refuse(&session->lasting, "there is no GPU '%s'; genc compiles for %s", name, known);
}

static void set_option(struct genc_session *session, const char *text)
{
    struct arena *arena = &session->lasting;
    size_t length = strcspn(text, "=");
    const char *value_text = text + length + (text[length] == '='), *known = "";
    if (length == strlen("gpu") && !strncmp(text, "gpu", length)) {
        set_gpu(session, value_text);
        return;
    }
    for (const struct setting *setting = settings; setting < settings + ARRAY_LENGTH(settings);
         setting++) {
        known = arena_format(arena, "%s%s%s", known, *known ? ", " : "", setting->name);
        if (strlen(setting->name) != length || strncmp(text, setting->name, length) != 0)
            continue;
        char *end;
        long value = strtol(value_text, &end, 10);
        if (end == value_text || *end || value < setting->least || value > setting->greatest)
            refuse(arena, "--option %s: %s takes a number from %u to %u", text, setting->name,
                   setting->least, setting->greatest);
        *(uint32_t *)((char *)&session->options + setting->offset) = value;
        return;
    }
    refuse(arena, "there is no option '%.*s'; there are %s, gpu", (int)length, text, known);
}

static void check_names(struct genc_session *session)
{
    const struct options *options = &session->options;
    for (uint32_t at = 0; at < options->skipped.count; at++) {
        const char *name = options->skipped.names[at];
        int pass = pass_find(name), back_end_pass = intel_pass_find(name);
        if ((pass >= 0 && !pass_can_be_skipped(pass)) ||
            (back_end_pass >= 0 && !intel_pass_can_be_skipped(back_end_pass)))
            refuse(&session->lasting, "the back end cannot do without the pass '%s'", name);
        if (pass < 0 && back_end_pass < 0 && !rule_table_has_name(&session->rule_table, name))
            refuse(&session->lasting, "there is no pass or rule '%s'; `genc --list` names them",
                   name);
    }
    struct name_list others = {(const char **)other_dumps, ARRAY_LENGTH(other_dumps)};
    for (uint32_t at = 0; at < options->dumped.count; at++) {
        const char *name = options->dumped.names[at];
        if (pass_find(name) < 0 && intel_pass_find(name) < 0 && !intel_find_lowering(name) &&
            !is_listed(&others, name))
            refuse(
                &session->lasting,
                "--dump takes translate, a lower_... step, input, all, final, asm, rules, lines, "
                "explanation or a pass, not '%s'; `genc --list` names the passes",
                name);
    }
}

static void set_task(struct genc_session *session, enum genc_task task, const char *option)
{
    if (session->task != TASK_COMPILE && session->task != task)
        refuse(&session->lasting, "%s cannot be combined with another task", option);
    session->task = task;
}

static void require(struct genc_session *session, const char *error)
{
    if (error)
        refuse(&session->lasting, "%s", error);
}

static void check_operands(struct genc_session *session)
{
    struct arena *arena = &session->lasting;
    if (session->task == TASK_PROVE && session->operand_count > 1)
        refuse(arena, "--prove takes one rule; put it in quotes");
    if (session->task != TASK_PROVE && session->task != TASK_SERVE && !session->operand_count)
        refuse(arena, "no files were named; see `genc --help`");
    for (int at = 0; at < session->operand_count && session->task == TASK_COMPILE; at++) {
        if (access(session->operands[at], F_OK) != 0)
            refuse(arena, "%s: %s", session->operands[at], strerror(errno));
    }
    const struct input_variation *variation = &session->variation;
    if (session->audit && session->task != TASK_SERVE)
        refuse(arena, "--audit is for --worker");
    if (session->task != TASK_COMPILE && session->task != TASK_SOURCES &&
        (variation->axes.count || input_settings_words(arena, &variation->settings).count))
        refuse(arena, "-D, -I, --vary and the like are for compiling files, not for another task");
    input_settings_check_paths(arena, &variation->settings);
    if (!session->binary_folder)
        return;
    if (variation->axes.count)
        refuse(arena, "--binary takes one program, so give -D in place of --vary");
    if (session->task != TASK_COMPILE)
        refuse(arena, "--binary cannot be combined with another task");
    if (session->operand_count != 1)
        refuse(arena, "--binary takes one file, since the binaries are named by stage alone");
    if (mkdir(session->binary_folder, 0777) != 0 && errno != EEXIST)
        refuse(arena, "%s: %s", session->binary_folder, strerror(errno));
}

void genc_read_arguments(struct genc_session *session, int count, char **arguments)
{
    static const struct option known[] = {
        INPUT_VARIATION_GETOPT_ROWS,
        {"binary", required_argument, NULL, 'b'},
        {"check", no_argument, NULL, 'c'},
        {"dump", required_argument, NULL, 'd'},
        {"program", required_argument, NULL, 'P'},
        {"skip", required_argument, NULL, 's'},
        {"rule", required_argument, NULL, 'r'},
        {"option", required_argument, NULL, 'o'},
        {"no-cache", no_argument, NULL, 'n'},
        {"time", no_argument, NULL, 'T'},
        {"test", no_argument, NULL, 't'},
        {"prove", no_argument, NULL, 'p'},
        {"estimate", no_argument, NULL, 'e'},
        {"disassemble", no_argument, NULL, 'a'},
        {"list", no_argument, NULL, 'l'},
        {"worker", no_argument, NULL, 'w'},
        {"sources", no_argument, NULL, 'S'},
        {"audit", no_argument, NULL, 'U'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    struct arena *arena = &session->lasting;
    struct options *options = &session->options;
    *options = intel_default_options();
    options->skipped.names = NEW_ARRAY(arena, const char *, count);
    options->dumped.names = NEW_ARRAY(arena, const char *, count);
    require(session, rule_table_add_built_in(arena, &session->rule_table));
    bool cached = true;
    opterr = 0;
    for (int letter; (letter = getopt_long(count, arguments, ":hD:I:", known, NULL)) != -1;) {
        if (input_variation_take(arena, &session->variation, letter, optarg))
            continue;
        const char *written = arguments[optind - 1];
        if (letter == 's' || letter == 'r' || letter == 'o') {
            *APPEND(arena, session->code_options) = letter == 's'   ? "--skip"
                                                    : letter == 'r' ? "--rule"
                                                                    : "--option";
            *APPEND(arena, session->code_options) = optarg;
        }
        switch (letter) {
        case 'b': session->binary_folder = optarg; break;
        case 'c': session->check = true; break;
        case 'd': options->dumped.names[options->dumped.count++] = optarg; break;
        case 'P': session->chosen_program = optarg; break;
        case 's': options->skipped.names[options->skipped.count++] = optarg; break;
        case 'r': require(session, rule_table_add_user(arena, &session->rule_table, optarg)); break;
        case 'o': set_option(session, optarg); break;
        case 'n': cached = false; break;
        case 'T': options->stopwatch = &session->stopwatch; break;
        case 't': set_task(session, TASK_TEST, written); break;
        case 'p': set_task(session, TASK_PROVE, written); break;
        case 'e': set_task(session, TASK_ESTIMATE, written); break;
        case 'a': set_task(session, TASK_DISASSEMBLE, written); break;
        case 'w': set_task(session, TASK_SERVE, written); break;
        case 'S': set_task(session, TASK_SOURCES, written); break;
        case 'U': session->audit = true; break;
        case 'l': print_names(&session->rule_table);
        case 'h': print_help();
        case 'V': puts("genc " SHADERSTAT_VERSION); exit(0);
        case ':': refuse(arena, "%s needs a value", written);
        default: refuse(arena, "there is no option %s; see `genc --help`", written);
        }
    }
    session->operands = arguments + optind;
    session->operand_count = count - optind;
    check_names(session);
    check_operands(session);
    session->input.cache_folder = cached ? input_default_cache() : NULL;
    session->input.line_information =
        is_listed(&options->dumped, "lines") || is_listed(&options->dumped, "explanation");
    session->optimiser = (struct pass_optimiser){
        .options = options,
        .rules = rule_matcher_create(arena, &session->rule_table, &options->skipped),
        .times = options->stopwatch ? &session->pass_times : NULL,
    };
}
