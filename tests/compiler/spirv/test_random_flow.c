/* Random control flow, as glslang writes it and as spirv-opt rewrites it, against a direct
 * evaluation of the same statements. Each invocation takes a way of its own. */
#include "tests/compiler/spirv/running.h"

#include <stdio.h>
#include <stdlib.h>

enum { PROGRAMS = 18, FUNCTIONS = 4, INVOCATIONS = 32, DEEPEST = 5, TRIPS = 3, CASES = 4 };

/* `p` is an inout parameter, and `g` a global. */
static const char *const names[] = {"a", "b", "p", "g", "v.y", "list[1]"};
enum { PARAMETER = 2, GLOBAL, VARIABLES = ARRAY_LENGTH(names) };

enum kind { MIX, CALL, EITHER, IF, FOR, DO, SWITCH, BREAK, CONTINUE, RETURN, KIND_COUNT };

struct statement {
    enum kind kind;
    unsigned to, from, number;
    struct statement *next, *parts[CASES];
};

struct generator {
    struct arena *arena;
    FILE *text;
    unsigned seed, function, loops, breakable, calls;
    struct statement *bodies[FUNCTIONS];
};

static unsigned below(struct generator *generator, unsigned limit)
{
    return (unsigned)rand_r(&generator->seed) % limit;
}

static struct statement *write_list(struct generator *generator, unsigned depth);

static void write_part(struct generator *generator, struct statement *statement, unsigned part,
                       unsigned depth, const char *after)
{
    statement->parts[part] = write_list(generator, depth + 1);
    fputs(after, generator->text);
}

static void write_switch(struct generator *generator, struct statement *statement, unsigned depth)
{
    fprintf(generator->text, "switch (%s %% 5u) {\n", names[statement->from]);
    for (unsigned part = 0; part < CASES; part++) {
        if (part == statement->number % (CASES + 1))
            fputs("default:\n", generator->text);
        else
            fprintf(generator->text, "case %uu:\n", part);
        write_part(generator, statement, part, depth,
                   statement->number >> (4 + part) & 1 ? "break;\n" : "");
    }
    fputs("}\n", generator->text);
}

static void write_statement(struct generator *generator, struct statement *statement,
                            unsigned depth)
{
    FILE *text = generator->text;
    const char *to = names[statement->to], *from = names[statement->from];
    unsigned number = statement->number;
    switch (statement->kind) {
    case MIX:
        fprintf(text,
                "{ uint t = %s; if (t > 99u) t += 1009u; %s = (%s * 3u + t + %uu) %% 1009u; }\n",
                from, to, to, number);
        break;
    case CALL: fprintf(text, "a = f%u(b);\n", number % generator->function); break;
    case EITHER:
        fprintf(text, "if (a %% 2u == 0u || f%u(b) %% 2u == 0u) g++;\n",
                number % generator->function);
        break;
    case IF:
        fprintf(text, "if (%s %% 3u == 0u) {\n", from);
        write_part(generator, statement, 0, depth, number % 2 ? "} else {\n" : "}\n");
        if (number % 2)
            write_part(generator, statement, 1, depth, "}\n");
        break;
    case FOR:
        fprintf(text, "for (int i = 0; i < %d; i++, g++) {\n", TRIPS);
        write_part(generator, statement, 0, depth, "}\n");
        break;
    case DO:
        fprintf(text, "{ int n = 0; do {\n");
        write_part(generator, statement, 0, depth, "");
        fprintf(text, "} while (++n < %d && %s %% 4u != 0u); }\n", TRIPS, from);
        break;
    case SWITCH: write_switch(generator, statement, depth); break;
    case BREAK: fputs("break;\n", text); break;
    case CONTINUE: fputs("continue;\n", text); break;
    default: fprintf(text, "return %s;\n", from);
    }
}

static bool may_stand(const struct generator *generator, enum kind kind, unsigned depth, bool last)
{
    if (kind == CALL || kind == EITHER)
        return generator->function && generator->loops < 2 &&
               generator->calls < generator->function + 1;
    if (kind >= BREAK)
        return last && depth &&
               (kind == RETURN || (kind == BREAK ? generator->breakable : generator->loops));
    return kind == MIX || (depth < DEEPEST && (kind == IF || depth < DEEPEST - 2));
}

static struct statement *write_list(struct generator *generator, unsigned depth)
{
    struct statement *first = NULL, **tail = &first;
    for (unsigned left = 1 + below(generator, depth > 2 ? 2 : 3); left--; tail = &(*tail)->next) {
        enum kind kind;
        do
            kind = below(generator, 4) ? below(generator, KIND_COUNT) : IF;
        while (!may_stand(generator, kind, depth, !left));
        *tail = NEW(generator->arena, struct statement);
        (*tail)->kind = kind;
        (*tail)->to = below(generator, VARIABLES);
        (*tail)->from = below(generator, VARIABLES);
        (*tail)->number = below(generator, 256);
        generator->calls += kind == CALL || kind == EITHER;
        bool loops = kind == FOR || kind == DO;
        generator->loops += loops;
        generator->breakable += loops || kind == SWITCH;
        write_statement(generator, *tail, depth);
        generator->loops -= loops;
        generator->breakable -= loops || kind == SWITCH;
    }
    return first;
}

struct activation {
    const struct generator *generator;
    unsigned function;
    uint32_t *variables[VARIABLES], result;
};

static uint32_t call(const struct generator *generator, unsigned function, uint32_t *argument,
                     uint32_t *global);

/* These give BREAK, CONTINUE or RETURN, or MIX for running off the end. */
static enum kind evaluate(struct activation *activation, const struct statement *statement);

static enum kind evaluate_loop(struct activation *activation, const struct statement *loop)
{
    for (unsigned trip = 0; trip < TRIPS; trip++) {
        enum kind end = evaluate(activation, loop->parts[0]);
        if (end == BREAK || end == RETURN)
            return end == BREAK ? MIX : end;
        if (loop->kind == FOR)
            ++*activation->variables[GLOBAL];
        else if (*activation->variables[loop->from] % 4 == 0)
            break;
    }
    return MIX;
}

static enum kind evaluate_switch(struct activation *activation, const struct statement *statement)
{
    unsigned part = *activation->variables[statement->from] % 5;
    for (part = part < CASES ? part : statement->number % (CASES + 1); part < CASES; part++) {
        enum kind end = evaluate(activation, statement->parts[part]);
        if (end != MIX || statement->number >> (4 + part) & 1)
            return end == BREAK ? MIX : end;
    }
    return MIX;
}

static enum kind evaluate(struct activation *activation, const struct statement *statement)
{
    uint32_t **variables = activation->variables;
    enum kind end = MIX;
    for (; statement && end == MIX; statement = statement->next) {
        uint32_t *to = variables[statement->to], from = *variables[statement->from];
        unsigned callee = statement->number % MAX(activation->function, 1);
        switch (statement->kind) {
        case MIX: *to = (*to * 3 + from + statement->number) % 1009; break;
        case CALL:
            *variables[0] = call(activation->generator, callee, variables[1], variables[GLOBAL]);
            break;
        case EITHER:
            if (*variables[0] % 2 == 0 ||
                call(activation->generator, callee, variables[1], variables[GLOBAL]) % 2 == 0)
                ++*variables[GLOBAL];
            break;
        case IF: end = evaluate(activation, statement->parts[from % 3 != 0]); break;
        case FOR:
        case DO: end = evaluate_loop(activation, statement); break;
        case SWITCH: end = evaluate_switch(activation, statement); break;
        default: activation->result = from, end = statement->kind;
        }
    }
    return end;
}

static uint32_t call(const struct generator *generator, unsigned function, uint32_t *argument,
                     uint32_t *global)
{
    uint32_t a = *argument / 2, b = *argument + *global, y = *argument / 3, element = *argument * 5;
    struct activation activation = {
        generator, function, {&a, &b, argument, global, &y, &element}, 0};
    return evaluate(&activation, generator->bodies[function]) == RETURN ? activation.result
                                                                        : a + b + y + element;
}

static void write_program(struct generator *generator)
{
    fprintf(generator->text,
            "#version 450\nlayout(local_size_x = %d) in;\nuint g;\n"
            "layout(set = 0, binding = 0) buffer B { uint results[]; };\n",
            INVOCATIONS);
    for (; generator->function < FUNCTIONS; generator->function++) {
        fprintf(generator->text,
                "uint f%u(inout uint p) {\nuint a = p / 2u, b = p + g, list[2];\n"
                "uvec2 v = uvec2(p / 3u); list[1] = p * 5u;\n",
                generator->function);
        generator->bodies[generator->function] = write_list(generator, 0);
        fputs("return a + b + v.y + list[1];\n}\n", generator->text);
    }
    fputs("void main() {\nuint i = gl_LocalInvocationIndex, p = i * 7u; g = i / 2u;\n",
          generator->text);
    for (unsigned function = 0; function < FUNCTIONS; function++)
        fprintf(generator->text,
                "{ uint r = f%u(p); results[i * %du + %uu] = r + p * 1024u + g * 1048576u; }\n",
                function, FUNCTIONS, function);
    fputs("}\n", generator->text);
}

static void check(struct reading *reading, const struct generator *generator,
                  const struct input_program *input, unsigned seed)
{
    struct run *run = prepare_run(reading, translated_input(reading, input));
    run_shader(run, STAGE_COMPUTE, INVOCATIONS);
    const uint32_t *results = bound_words(run, 0);
    for (uint32_t invocation = 0; invocation < INVOCATIONS; invocation++) {
        uint32_t argument = 7 * invocation, global = invocation / 2;
        for (unsigned function = 0; function < FUNCTIONS; function++) {
            uint32_t result = call(generator, function, &argument, &global);
            if (*results++ != result + argument * 1024 + global * 1048576)
                fail_msg("seed %u, %s: f%u is wrong in invocation %u", seed, reading->file->path,
                         function, invocation);
        }
    }
}

static void optimise_module(struct reading *reading, const struct input_stage *stage,
                            const char *options)
{
    const char *path = write_file(reading, "b.spv", "");
    setenv("MODULE", path, 1);
    FILE *pipe =
        popen(arena_format(&reading->arena, "spirv-opt %s - -o \"$MODULE\"", options), "w");
    assert_int_equal(fwrite(stage->words, 4, stage->word_count, pipe), stage->word_count);
    assert_int_equal(pclose(pipe), 0);
}

static void random_programs_give_what_their_statements_do(void **state)
{
    static const char *const rewrites[] = {
        "--ssa-rewrite --merge-blocks",
        "--eliminate-dead-branches --merge-return --inline-entry-points-exhaustive "
        "--eliminate-dead-functions "
        "--private-to-local --scalar-replacement --ssa-rewrite --redundancy-elimination "
        "--merge-blocks"};
    struct reading *reading = *state;
    unsigned broken = 0;
    const char *more = getenv("RANDOM_FLOW_PROGRAMS");
    for (unsigned seed = 1; seed <= (more ? strtoul(more, NULL, 10) : PROGRAMS); seed++) {
        size_t mark = reading->arena.used;
        struct generator generator = {&reading->arena,
                                      fopen(write_file(reading, "a.comp", ""), "w"), .seed = seed};
        write_program(&generator);
        assert_int_equal(fclose(generator.text), 0);
        const struct input_program *input = load_file(reading, "a.comp");
        check(reading, &generator, input, seed);
        if (seed % 3) {
            optimise_module(reading, &input->stages[STAGE_COMPUTE], rewrites[seed % 3 - 1]);
            input = load_file(reading, "b.spv");
            /* Now and then spirv-opt breaks the rules of structured flow. */
            broken += input->refusal != NULL;
            if (!input->refusal)
                check(reading, &generator, input, seed);
            assert_in_range(broken, 0, seed / 10);
        }
        arena_release(&reading->arena, mark);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {READING_TEST(random_programs_give_what_their_statements_do)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
