/* A proof in words. */
#include "check/prove/prove.h"
#include "ir/evaluate.h"
#include "ir/text.h"
#include "rules/folding.h"

#include <inttypes.h>

/* The rule on one line, without its comments. */
static void print_rule(FILE *file, const char *text)
{
    while (*text) {
        size_t length = strcspn(text, " \t\r\n#");
        fprintf(file, " %.*s", (int)length, text);
        text += length + strspn(text + length, " \t\r\n");
        while (*text == '#') {
            text += strcspn(text, "\n");
            text += strspn(text, " \t\r\n");
        }
    }
    fputc('\n', file);
}

static void print_number(FILE *file, enum ir_bit_size size, uint64_t bits, enum ir_type type)
{
    char text[IR_CONSTANT_TEXT_SIZE];
    if (type == IR_FLOAT && isnan(fold_value(size, bits))) {
        fputs("NaN", file);
    } else if (type == IR_FLOAT || type == IR_BOOL) {
        ir_format_sized_constant(text, size, bits, type);
        fprintf(file, "%.*s", (int)strcspn(text, ":"), text);
    } else if (type == IR_UINT) {
        fprintf(file, "%" PRIu64, bits);
    } else {
        fprintf(file, "%" PRId64, ir_sign_extend(size, bits));
    }
}

static void print_value(FILE *file, enum ir_bit_size size, uint64_t bits, enum ir_type type)
{
    print_number(file, size, bits, type);
    fprintf(file, " (0x%0*" PRIx64 ")\n", (int)ir_bits(size) / 4, bits);
}

static void print_instance(FILE *file, const struct rule *instance)
{
    fputs("    at", file);
    for (unsigned which = 0; which < instance->size_count; which++)
        fprintf(file, "%s %u bits for %s", which ? "," : "", ir_bits(instance->sizes[which]),
                instance->size_names[which]);
    fputc('\n', file);
}

void proof_print_sizes(FILE *file, const struct rule *rule)
{
    for (unsigned which = 0; which < rule->size_count; which++) {
        unsigned widths = 0;
        for (const struct rule *instance = rule; instance; instance = instance->next_instance)
            widths |= ir_bits(instance->sizes[which]);
        const char *separator = which ? "; " : "    at ";
        for (; widths; widths &= widths - 1, separator = ", ")
            fprintf(file, "%s%u", separator, widths & -widths);
        fprintf(file, " bits for %s%s", rule->size_names[which],
                which + 1 == rule->size_count ? "\n" : "");
    }
}

static void print_lost_constant(FILE *file, const struct rule *rule,
                                const struct prove_example *example)
{
    static const char *const losses[] = {
        [FOLD_NOT_FINITE] = "is not finite",
        [FOLD_UNDERFLOWS] = "underflows",
        [FOLD_SWALLOWS] = "swallows its smaller term",
    };
    const struct rule_node *node = &rule->nodes[example->culprit];
    enum ir_bit_size size = rule_operating_size(rule->nodes, node);
    uint64_t sources[3] = {0};
    fprintf(file, "    it computes the constant %s", ir_ops[node->op].name);
    for (unsigned which = 0; which < ir_ops[node->op].source_count; which++) {
        sources[which] = example->values[node->src[which]];
        fputs(which ? ", " : "(", file);
        print_number(file, rule->nodes[node->src[which]].size, sources[which],
                     ir_source_type(node->op, which));
    }
    fprintf(
        file,
        "), which %s\n    `when safe(...)` around that arithmetic leaves such constants alone\n",
        losses[fold_loss_of(node->op, size, sources[0], sources[1], sources[2])]);
}

static const char *const hazards[] = {
    [EXAMPLE_NOT_FINITE] = "make a NaN or an infinity from ordinary values",
    [EXAMPLE_LEAVES_RANGE] = "let an overflow, an underflow or a NaN of its own decide the result",
    [EXAMPLE_DROPS_NAN_TEST] = "remove a test for NaN, or let one through; try `when number(...)`",
    [EXAMPLE_DROPS_INFINITY_TEST] = "remove a test for infinity",
    [EXAMPLE_DROPS_UNDERFLOW_TEST] = "remove a test that catches an underflow",
    [EXAMPLE_LOSES_TERM] = "lose a whole term beside an epsilon or a bound",
    [EXAMPLE_ROUNDS_INTEGERS] = "round where the pattern has only integers",
};

static void print_example(FILE *file, const struct rule *rule, const struct proof *proof)
{
    const struct prove_example *example = &proof->example;
    enum ir_type result = prove_result_type(rule);
    for (unsigned at = 0; at < rule->variable_count; at++) {
        enum ir_type type = rule->variables[at].type;
        fprintf(file, "    %s = ", rule->variables[at].name);
        if (!proof->confirmed && proof->reals[at])
            fprintf(file, "%s\n", proof->reals[at]);
        else
            print_value(file, rule_variable_size(rule, at), example->variables[at],
                        type != IR_ANY ? type : result);
    }
    if (example->outcome == EXAMPLE_NO_BOOLEAN) {
        fputs("    a boolean operand in the replacement gets ", file);
        print_value(file, IR_32_BIT, example->values[example->culprit], IR_UINT);
    } else if (example->outcome == EXAMPLE_LOSES_CONSTANT) {
        print_lost_constant(file, rule, example);
    } else if (proof->confirmed) {
        fputs("    the pattern gives ", file);
        print_value(file, rule->nodes[rule->pattern].size, example->values[rule->pattern], result);
        fputs("    the replacement gives ", file);
        print_value(file, rule->nodes[rule->pattern].size, example->values[rule->replacement],
                    result);
        if (hazards[example->outcome])
            fprintf(file, "    a `~` rule may not %s\n", hazards[example->outcome]);
    } else {
        fprintf(file, "    over the reals, the pattern gives %s\n", proof->real_pattern);
        fprintf(file, "    the replacement %s%s\n", proof->real_replacement ? "gives " : "",
                proof->real_replacement ? proof->real_replacement : "is not defined");
    }
}

void proof_print(FILE *file, const struct rule *rule, const struct proof *proof)
{
    static const char *const headings[] = {
        [PROOF_EXACT] = "proved",       [PROOF_OVER_REALS] = "proved over the reals",
        [PROOF_REFUTED] = "refuted",    [PROOF_TIMED_OUT] = "unproved",
        [PROOF_UNDECIDED] = "unproved",
    };
    fprintf(file, "%s:", headings[proof->verdict]);
    print_rule(file, rule->text);
    if (proof->vacuous)
        fputs("    but only because it applies to no values at all\n", file);
    if (proof->verdict >= PROOF_REFUTED && proof->instance && rule->size_count)
        print_instance(file, proof->instance);
    if (proof->verdict == PROOF_REFUTED)
        print_example(file, proof->instance, proof);
    else if (proof->verdict == PROOF_TIMED_OUT)
        fputs("    the solver ran out of time; GENC_PROVE_SECONDS gives it more\n", file);
    else if (proof->verdict == PROOF_UNDECIDED)
        fputs(
            "    no counter-example was found, but it needs more than the solver knows of "
            "transcendental\n    functions, of the bits of a NaN, or of floats read as integers\n",
            file);
}
