/* GLSL lets a constant expression call built-in functions, but glslang folds only some of them, and
 * refuses `const mat2 m = transpose(n);` or `float a[findMSB(N)];`. Here each such call whose
 * arguments are constant is replaced by its value, from the inside out.
 *
 * The arguments can be any constant expressions in any scope, so glslang must work them out. Its C
 * interface has no way to ask, but its error messages tell. It is given the text up to the call,
 * and then, in the call's place, expressions that are wrong on purpose:
 *
 *     (ARGUMENT) && vec2(0)    ... left-hand operand of type ' const 3-component vector of int'
 *     vec2(0)[INTEGER + 2]     ... index out of range '43'
 *
 * A call whose answers are not exactly as expected stays as it is, and the shader is refused. */
#include "input/glsl/built_ins.h"
#include "input/glsl/dialect.h"
#include "input/glsl/edit.h"
#include "input/glsl/variables.h"
#include "input/input_limits.h"

#include <math.h>
#include <stdlib.h>

/* Our questions get a source string number of their own, to tell their errors from the user's. */
#define QUESTIONS "\n#line 0 7777\n("
#define ANSWER "ERROR: 7777:"

enum {
    INDEX_BIAS = 2,          /* No index from here on is within a vec2. */
    LARGEST_EXPONENT = 1023, /* Of a double, either way. */
    MANTISSA_STEP = 27,      /* A double's mantissa is read in two integers. */
};

/* Positions are offsets into the edited text. */
struct open_call {
    const struct glsl_built_in *function; /* NULL for any other parenthesis. */
    uint32_t start, line;
    uint32_t separators[MAX_ARGUMENTS + 1], argument_count; /* Its "(", its commas, its ")". */
    struct glsl_variable_count count;                       /* At its start. */
};

struct folder {
    const struct glsl_unit *unit;
    struct arena *arena;
    const struct glsl_parser *parser;
    struct glsl_edit edit;
    LIST(struct open_call) calls;
    struct glsl_variable_count count; /* Saves asking about calls that are plainly not constant. */
    LIST(const struct glsl_built_in *) overloaded; /* By the user. */
    size_t bytes_parsed;
    bool stopped; /* The text has an error of its own, so nothing more can be folded. */
    bool changed;
};

static void add(struct glsl_edit *questions, const char *text)
{
    glsl_edit_append(questions, text, strlen(text));
}

static struct glsl_edit begin_questions(const struct folder *folder, const struct open_call *call)
{
    struct glsl_edit questions = {folder->arena, "", {0}};
    glsl_edit_append(&questions, folder->edit.copy.items, call->start);
    add(&questions, QUESTIONS);
    return questions;
}

/* Gives the log from the first answer on. */
static const char *ask(struct folder *folder, const struct open_call *call,
                       struct glsl_edit *questions)
{
    add(questions, "0)\n");
    folder->bytes_parsed += questions->copy.count;
    if (folder->bytes_parsed > (size_t)LIMIT_FOLDING_MB * INPUT_MEGABYTE)
        glsl_refuse(folder->unit, call->line,
                    arena_format(folder->arena,
                                 "folding built-in functions is past the limit of %d MB parsed",
                                 LIMIT_FOLDING_MB));
    const char *log = folder->parser->errors_of(folder->parser->context, questions->copy.items);
    const char *first = strstr(log, "ERROR: ");
    folder->stopped = !first || strncmp(first, ANSWER, strlen(ANSWER)) != 0;
    return folder->stopped ? "" : first;
}

/* The text between `lead` and the next quote in the log's next answer, which is then passed. */
static const char *next_answer(struct arena *arena, const char **log, const char *lead)
{
    const char *answer = strstr(*log, ANSWER);
    if (!answer)
        return NULL;
    size_t length = strcspn(answer, "\n");
    const char *found = memmem(answer, length, lead, strlen(lead));
    *log = answer + length;
    if (!found)
        return NULL;
    found += strlen(lead);
    return arena_string(arena, found, strcspn(found, "'\n"));
}

/* From a description such as " const highp 2X3 matrix of float". */
static bool read_type(const char *text, struct glsl_constant *constant)
{
    static const char *const kinds[] = {" float", " int", " uint", " bool", " double"};
    const char *last = strrchr(text, ' ');
    const char *matrix = strstr(text, " matrix of"), *vector = strstr(text, "-component vector");
    if (!last || strstr(text, "array") || (matrix && matrix < text + 3) || vector == text)
        return false;
    constant->columns = matrix ? (unsigned)(matrix[-3] - '0') : 1;
    constant->rows = matrix ? (unsigned)(matrix[-1] - '0') : 1;
    if (vector)
        constant->rows = (unsigned)(vector[-1] - '0');
    for (constant->kind = 0; constant->kind < ARRAY_LENGTH(kinds); constant->kind++)
        if (!strcmp(last, kinds[constant->kind]))
            return constant->columns - 1 < 4 && constant->rows - 1 < 4;
    return false;
}

static const char *text_between(const struct folder *folder, uint32_t start, uint32_t end)
{
    return arena_format(folder->arena, "(%.*s)", (int)(end - start),
                        folder->edit.copy.items + start);
}

static const char *argument_text(const struct folder *folder, const struct open_call *call,
                                 uint32_t index)
{
    return text_between(folder, call->separators[index] + 1, call->separators[index + 1]);
}

/* Whether the arguments are constant and the call, whose type comes last, is not. Asking for that
 * type also has glslang check the call. */
static bool find_types(struct folder *folder, const struct open_call *call,
                       struct glsl_constant *constants)
{
    struct glsl_edit questions = begin_questions(folder, call);
    for (uint32_t i = 0; i <= call->argument_count; i++) {
        add(&questions, i < call->argument_count
                            ? argument_text(folder, call, i)
                            : text_between(folder, call->start, folder->edit.copy.count));
        add(&questions, " && vec2(0), ");
    }
    const char *log = ask(folder, call, &questions);
    for (uint32_t i = 0; i <= call->argument_count; i++) {
        const char *type = next_answer(folder->arena, &log, "left-hand operand of type '");
        if (!type || !read_type(type, &constants[i]))
            return false;
        bool is_constant = !strncmp(type, " const ", strlen(" const ")) && !strchr(type, '(');
        if (is_constant != (i < call->argument_count))
            return false;
    }
    return true;
}

static void ask_number(struct glsl_edit *questions, const char *expression)
{
    add(questions,
        arena_format(questions->arena, "vec2(0)[int(%s) + %d], ", expression, INDEX_BIAS));
}

/* An integer is two numbers, its halves. A float is four: whether it is a NaN and its sign (which
 * `atan` sees even in a zero), its exponent, and the two parts of its mantissa. */
static void ask_component(struct glsl_edit *questions, enum glsl_scalar_kind kind, const char *x)
{
    struct arena *arena = questions->arena;
    if (!glsl_is_floating(kind)) {
        ask_number(questions, arena_format(arena, "(int(%s) >> 16) & 65535", x));
        ask_number(questions, arena_format(arena, "int(%s) & 65535", x));
        return;
    }
    /* These functions take no doubles, but glslang converts a constant without rounding it. */
    x = kind == SCALAR_DOUBLE ? arena_format(arena, "float(%s)", x) : x;
    const char *size = arena_format(arena, "(%s == %s ? abs(%s) : 0.0)", x, x, x);
    const char *exponent = arena_format(arena, "clamp(floor(log2(%s)), -%d.0, %d.0)", size,
                                        LARGEST_EXPONENT, LARGEST_EXPONENT);
    const char *mantissa =
        arena_format(arena, "min(%s / exp2(%s), 4.0) * exp2(%d.0)", size, exponent, MANTISSA_STEP);
    ask_number(questions, arena_format(arena, "%s == %s ? int(atan(%s, -1.0) < 0.0) : 2", x, x, x));
    ask_number(questions, arena_format(arena, "%s + %d.0", exponent, LARGEST_EXPONENT));
    ask_number(questions, mantissa);
    ask_number(questions, arena_format(arena, "fract(%s) * exp2(%d.0)", mantissa, MANTISSA_STEP));
}

static bool read_component(struct arena *arena, const char **log, enum glsl_scalar_kind kind,
                           double *value)
{
    long numbers[4];
    for (unsigned i = 0; i < (glsl_is_floating(kind) ? 4 : 2); i++) {
        const char *digits = next_answer(arena, log, "index out of range '");
        if (!digits)
            return false;
        numbers[i] = strtol(digits, NULL, 10) - INDEX_BIAS;
    }
    if (!glsl_is_floating(kind)) {
        uint32_t word = (uint32_t)numbers[0] << 16 | (uint32_t)numbers[1];
        *value = kind == SCALAR_INT ? (double)(int32_t)word : word;
        return true;
    }
    double mantissa =
        ldexp((double)numbers[2] + ldexp((double)numbers[3], -MANTISSA_STEP), -MANTISSA_STEP);
    double size = mantissa >= 4 ? INFINITY : ldexp(mantissa, (int)numbers[1] - LARGEST_EXPONENT);
    *value = numbers[0] == 2 ? NAN : numbers[0] ? -size : size;
    return true;
}

static const char *component_text(struct arena *arena, const char *whole,
                                  const struct glsl_constant *type, unsigned component)
{
    if (type->columns > 1)
        return arena_format(arena, "%s[%u][%u]", whole, component / type->rows,
                            component % type->rows);
    return type->rows > 1 ? arena_format(arena, "%s[%u]", whole, component) : whole;
}

static bool find_values(struct folder *folder, const struct open_call *call,
                        struct glsl_constant *arguments)
{
    struct glsl_edit questions = begin_questions(folder, call);
    for (uint32_t i = 0; i < call->argument_count; i++) {
        const char *whole = argument_text(folder, call, i);
        for (unsigned at = 0; at < arguments[i].columns * arguments[i].rows; at++)
            ask_component(&questions, arguments[i].kind,
                          component_text(folder->arena, whole, &arguments[i], at));
    }
    const char *log = ask(folder, call, &questions);
    for (uint32_t i = 0; i < call->argument_count; i++)
        for (unsigned at = 0; at < arguments[i].columns * arguments[i].rows; at++)
            if (!read_component(folder->arena, &log, arguments[i].kind,
                                &arguments[i].components[at]))
                return false;
    return true;
}

static const char *format_component(struct arena *arena, enum glsl_scalar_kind kind, double value)
{
    if (!glsl_is_floating(kind))
        return arena_format(arena, "0x%x%s", (uint32_t)(int64_t)value,
                            kind == SCALAR_UINT ? "u" : "");
    if (isfinite(value))
        return arena_format(arena, "%.16e%s", value, kind == SCALAR_DOUBLE ? "lf" : "");
    return isnan(value) ? "0.0 / 0.0" : value < 0 ? "-1.0 / 0.0" : "1.0 / 0.0";
}

static const char *format_type(struct arena *arena, const struct glsl_constant *constant)
{
    static const char *const scalars[] = {"float", "int", "uint", "bool", "double"};
    static const char *const vectors[] = {"vec", "ivec", "uvec", "bvec", "dvec"};
    if (constant->rows == 1)
        return scalars[constant->kind];
    if (constant->columns == 1)
        return arena_format(arena, "%s%u", vectors[constant->kind], constant->rows);
    const char *prefix = constant->kind == SCALAR_DOUBLE ? "d" : "";
    if (constant->columns == constant->rows)
        return arena_format(arena, "%smat%u", prefix, constant->rows);
    return arena_format(arena, "%smat%ux%u", prefix, constant->columns, constant->rows);
}

static bool has_nan(const struct glsl_constant *constant)
{
    for (unsigned i = 0; i < constant->columns * constant->rows; i++)
        if (isnan(constant->components[i]))
            return true;
    return false;
}

/* The call is the end of the edited text. */
static void fold_call(struct folder *folder, const struct open_call *call)
{
    struct glsl_constant constants[MAX_ARGUMENTS + 1] = {0};
    struct glsl_constant *result = &constants[call->argument_count];
    size_t mark = folder->arena->used;
    bool known = find_types(folder, call, constants) && find_values(folder, call, constants);
    arena_release(folder->arena, mark);
    if (!known)
        return;
    glsl_evaluate_built_in(call->function, constants, result);
    /* A literal cannot keep the bits of a NaN, so such a call is folded only where a constant is
     * required. */
    if (has_nan(result) && !folder->count.in_constant)
        return;

    struct glsl_edit *edit = &folder->edit;
    uint32_t lines = 0;
    for (; edit->copy.count > call->start; edit->copy.count--)
        lines += edit->copy.items[edit->copy.count - 1] == '\n';
    add(edit, format_type(folder->arena, result));
    for (unsigned i = 0; i < result->columns * result->rows; i++) {
        add(edit, i ? ", " : "(");
        add(edit, format_component(folder->arena, result->kind, result->components[i]));
    }
    add(edit, ")");
    while (lines--)
        add(edit, "\n");
    folder->changed = true;
}

/* Copies the text up to a place, and gives that place's offset in the copy. */
static uint32_t offset_of(struct folder *folder, const char *place)
{
    glsl_edit_replace(&folder->edit, place, 0, "");
    return folder->edit.copy.count;
}

static bool is_overloaded(const struct folder *folder, const struct glsl_built_in *function)
{
    for (uint32_t i = 0; i < folder->overloaded.count; i++)
        if (folder->overloaded.items[i] == function)
            return true;
    return false;
}

static void open_parenthesis(struct folder *folder, struct token before_name, struct token name,
                             struct token parenthesis)
{
    struct open_call call = {glsl_find_built_in(name), .line = name.line, .count = folder->count};
    if (call.function && token_is_type(before_name) && !is_overloaded(folder, call.function))
        *APPEND(folder->arena, folder->overloaded) = call.function;
    if (is_overloaded(folder, call.function))
        call.function = NULL;
    if (call.function) {
        call.start = offset_of(folder, name.text);
        call.separators[0] = offset_of(folder, parenthesis.text);
    }
    *APPEND(folder->arena, folder->calls) = call;
}

static void end_argument(struct folder *folder, struct token separator)
{
    struct open_call *call = &folder->calls.items[folder->calls.count - 1];
    if (call->argument_count == MAX_ARGUMENTS)
        call->function = NULL;
    if (call->function)
        call->separators[++call->argument_count] = offset_of(folder, separator.text);
    if (*separator.text == ',')
        return;
    folder->calls.count--;
    if (call->function && glsl_may_be_constant(&call->count, &folder->count)) {
        offset_of(folder, separator.text + 1);
        fold_call(folder, call);
    }
}

bool glsl_fold_built_ins(struct glsl_unit *unit, const struct glsl_parser *parser)
{
    struct folder folder = {unit, unit->arena, parser, .edit = {unit->arena, unit->text, {0}}};
    folder.count = glsl_start_counting_variables(unit->arena);
    struct token before = {.text = ""}, earlier = before;
    for (struct token token = token_first(unit->text, 1); token.length && !folder.stopped;
         earlier = before, before = token, token = token_next(token)) {
        glsl_count_variable(&folder.count, before, token);
        if (*token.text == '(')
            open_parenthesis(&folder, earlier, before, token);
        else if ((*token.text == ',' || *token.text == ')') && folder.calls.count)
            end_argument(&folder, token);
    }
    if (folder.changed)
        unit->text = glsl_edit_finish(&folder.edit);
    return folder.changed;
}
