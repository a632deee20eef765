/* Turns a rule's terms into nodes. Types flow both ways: a name or call has one of its own, and a
 * plain number, or an operator on such numbers, takes the type that its place wants. */
#include "rules/literals.h"
#include "rules/resolver.h"

#include <math.h>

static const struct {
    const char *name;
    uint8_t op;
} conversions[] = {
    [CONVERT_UNSIGNED] = {"u2u", IR_U2U64},
    [CONVERT_SIGNED] = {"i2i", IR_I2I64},
    [CONVERT_FLOAT] = {"f2f", IR_F2F64},
};

static const struct named_literal {
    const char *name;
    uint8_t type;
    double value;
} named_literals[] = {
    {"true", IR_BOOL, 1},
    {"false", IR_BOOL, 0},
    {"inf", IR_FLOAT, INFINITY},
    {"nan", IR_FLOAT, NAN},
};

/* The opcodes of each operator, for floats, signed and unsigned integers. */
static const struct operator_meaning {
    uint8_t ops[3];
    bool swapped;
} operators[TOKEN_NAME] = {
    [TOKEN_OR] = {{0, IR_IOR, IR_IOR}},
    [TOKEN_AND] = {{0, IR_IAND, IR_IAND}},
    [TOKEN_EQUAL] = {{IR_FEQ, IR_IEQ, IR_IEQ}},
    [TOKEN_UNEQUAL] = {{IR_FNEU, IR_INE, IR_INE}},
    [TOKEN_AT_MOST] = {{IR_FGE, IR_IGE, IR_UGE}, true},
    [TOKEN_AT_LEAST] = {{IR_FGE, IR_IGE, IR_UGE}},
    [TOKEN_LESS] = {{IR_FLT, IR_ILT, IR_ULT}},
    [TOKEN_GREATER] = {{IR_FLT, IR_ILT, IR_ULT}, true},
    [TOKEN_SHIFT_LEFT] = {{0, IR_ISHL, IR_ISHL}},
    [TOKEN_SHIFT_RIGHT] = {{0, IR_ISHR, IR_USHR}},
    [TOKEN_BIT_OR] = {{0, IR_IOR, IR_IOR}},
    [TOKEN_BIT_XOR] = {{0, IR_IXOR, IR_IXOR}},
    [TOKEN_BIT_AND] = {{0, IR_IAND, IR_IAND}},
    [TOKEN_PLUS] = {{IR_FADD, IR_IADD, IR_IADD}},
    [TOKEN_MINUS] = {{IR_FADD, IR_IADD, IR_IADD}},
    [TOKEN_TIMES] = {{IR_FMUL, IR_IMUL, IR_IMUL}},
    [TOKEN_DIVIDE] = {{IR_FMUL, IR_IDIV, IR_UDIV}},
    [TOKEN_REMAINDER] = {{0, IR_IREM, IR_UMOD}},
};

static bool is_wrapper(const struct rule_term *term)
{
    return is_call_of(term, "once") || is_call_of(term, "fused");
}

struct callee rule_find_opcode(const struct resolver *resolver, const struct rule_term *term)
{
    const char *name = term->token.start;
    for (unsigned op = 0; op < IR_OP_COUNT; op++) {
        if (ir_ops[op].name[1] != name[1] || !rule_token_spells(&term->token, ir_ops[op].name))
            continue;
        if (!ir_op_is(op, IR_ARITHMETIC))
            REJECT(resolver, term, "`%s` is not arithmetic, so no rule can use it",
                   ir_ops[op].name);
        return (struct callee){.op = op};
    }
    for (unsigned op = 0; op < IR_OP_COUNT; op++) {
        if (ir_ops[op].alias.name && rule_token_spells(&term->token, ir_ops[op].alias.name))
            return (struct callee){.op = op, .second = ir_ops[op].alias.second};
    }
    for (unsigned at = CONVERT_UNSIGNED; at < ARRAY_LENGTH(conversions); at++) {
        if (rule_token_spells(&term->token, conversions[at].name))
            return (struct callee){.op = conversions[at].op, .any_size = true};
    }
    if (is_wrapper(term))
        REJECT(resolver, term, "`%.*s` goes around an operation within the pattern",
               TOKEN_TEXT(term->token));
    if (rule_find_question(term) >= 0)
        REJECT(resolver, term,
               "`%.*s` belongs in the condition, under nothing but `&&`, `||` or `!`",
               TOKEN_TEXT(term->token));
    REJECT(resolver, term, "unknown opcode `%.*s`", TOKEN_TEXT(term->token));
}

static const struct named_literal *find_named_literal(const struct rule_term *term)
{
    for (unsigned at = 0; at < ARRAY_LENGTH(named_literals); at++) {
        if (rule_token_spells(&term->token, named_literals[at].name))
            return &named_literals[at];
    }
    return NULL;
}

static unsigned find_variable(const struct resolver *resolver, const struct rule_term *term)
{
    unsigned variable = 0;
    while (variable < resolver->variable_count &&
           !rule_token_spells(&term->token, resolver->variables[variable].name))
        variable++;
    return variable;
}

/* 1 + its place among the names of sizes, or 0. */
static unsigned find_size_name(const struct resolver *resolver, const struct rule_token *token)
{
    for (unsigned at = 0; at < resolver->template.size_name_count; at++) {
        const struct rule_token *name = &resolver->template.size_names[at];
        if (name->length == token->length && !memcmp(name->start, token->start, name->length))
            return at + 1;
    }
    return 0;
}

static bool mentions_size(const struct resolver *resolver, const struct rule_term *term)
{
    for (unsigned which = 0; which < term->count; which++) {
        if (mentions_size(resolver, term->operands[which]))
            return true;
    }
    return term->kind == TERM_NAME && find_size_name(resolver, &term->token);
}

/* The type that a term has wherever it stands; IR_ANY if it takes that of its place. */
static enum ir_type own_type(const struct resolver *resolver, const struct rule_term *term);

static enum ir_type own_type_of_either(const struct resolver *resolver,
                                       const struct rule_term *const terms[2])
{
    enum ir_type first = own_type(resolver, terms[0]);
    return first != IR_ANY ? first : own_type(resolver, terms[1]);
}

static enum ir_type own_type(const struct resolver *resolver, const struct rule_term *term)
{
    switch (term->kind) {
    case TERM_NUMBER: return rule_is_written_as_float(&term->token) ? IR_FLOAT : IR_ANY;
    case TERM_NAME: {
        const struct named_literal *literal = find_named_literal(term);
        unsigned variable = find_variable(resolver, term);
        if (literal)
            return literal->type;
        return variable < resolver->variable_count ? resolver->variables[variable].type : IR_ANY;
    }
    case TERM_CALL:
        if (is_wrapper(term))
            return own_type(resolver, term->operands[0]);
        if (is_call_of(term, "bcsel") && term->count == 3)
            return own_type_of_either(resolver, &term->operands[1]);
        return ir_ops[rule_find_opcode(resolver, term).op].result;
    default:
        if (is_logic(term) || ir_op_compares(operators[term->token.kind].ops[1]))
            return IR_BOOL;
        if (term->kind == TERM_PREFIX || term->token.kind == TOKEN_SHIFT_LEFT ||
            term->token.kind == TOKEN_SHIFT_RIGHT)
            return own_type(resolver, term->operands[0]);
        return own_type_of_either(resolver, term->operands);
    }
}

uint8_t rule_add_node(struct resolver *resolver, const struct rule_term *term,
                      struct rule_node node)
{
    if (resolver->template.node_count == RULE_MAX_NODES)
        REJECT(resolver, term, "the rule is over the limit of %d terms", RULE_MAX_NODES);
    resolver->template.nodes[resolver->template.node_count] = node;
    resolver->template.sizings[resolver->template.node_count] =
        (struct rule_sizing){.token = term->token, .sizes = IR_ALL_SIZES};
    return resolver->template.node_count++;
}

static uint8_t add_sized_literal(struct resolver *resolver, const struct rule_term *term,
                                 enum ir_type type, struct rule_sizing sizing)
{
    struct rule_node node = {
        .kind = RULE_LITERAL, .type = type, .fixed = true, .value = sizing.bits[IR_32_BIT]};
    uint8_t at = rule_add_node(resolver, term, node);
    sizing.token = term->token;
    resolver->template.sizings[at] = sizing;
    return at;
}

/* One that has 32 bits. */
uint8_t rule_add_literal(struct resolver *resolver, const struct rule_term *term, enum ir_type type,
                         uint32_t bits)
{
    return add_sized_literal(resolver, term, type,
                             (struct rule_sizing){.sizes = IR_AT_32, .bits = {bits}});
}

uint8_t rule_add_operation(struct resolver *resolver, const struct rule_term *term, unsigned op,
                           const uint8_t sources[3])
{
    if (resolver->in_pattern && ++resolver->pattern_operations > RULE_MAX_PATTERN_OPERATIONS)
        REJECT(resolver, term, "the pattern is over the limit of %d operations",
               RULE_MAX_PATTERN_OPERATIONS);
    struct rule_node node = {
        .kind = RULE_OPERATION, .op = op, .type = ir_ops[op].result, .fixed = true};
    for (unsigned which = 0; which < ir_ops[op].source_count; which++) {
        node.src[which] = sources[which];
        node.fixed &= resolver->template.nodes[sources[which]].fixed;
    }
    return rule_add_node(resolver, term, node);
}

/* Applies `op` to a node that nothing else uses yet. A literal is negated or inverted in place,
 * which is how a pattern comes by `-1.0` and `~0`. */
static uint8_t add_unary(struct resolver *resolver, const struct rule_term *term, unsigned op,
                         uint8_t source)
{
    struct rule_node *node = &resolver->template.nodes[source];
    struct rule_sizing *sizing = &resolver->template.sizings[source];
    if (node->kind != RULE_LITERAL || op == IR_FRCP || sizing->stands_for)
        return rule_add_operation(resolver, term, op, (uint8_t[3]){source});
    rule_literal_apply(sizing, op);
    node->value = sizing->bits[IR_32_BIT];
    return source;
}

static uint8_t resolve_number(struct resolver *resolver, const struct rule_term *term,
                              enum ir_type type)
{
    struct rule_sizing number = rule_literal_read(resolver->reader, &term->token, &type);
    return add_sized_literal(resolver, term, type, number);
}

static bool is_in_capitals(const struct rule_token *token)
{
    bool capital = false, small = false;
    for (uint32_t at = 0; at < token->length; at++) {
        capital |= token->start[at] >= 'A' && token->start[at] <= 'Z';
        small |= token->start[at] >= 'a';
    }
    return capital && !small;
}

static uint8_t resolve_name(struct resolver *resolver, const struct rule_term *term,
                            enum ir_type type)
{
    const struct named_literal *literal = find_named_literal(term);
    if (literal && literal->type == IR_BOOL)
        return rule_add_literal(resolver, term, IR_BOOL, literal->value != 0 ? UINT32_MAX : 0);
    if (literal)
        return add_sized_literal(resolver, term, IR_FLOAT, rule_literal_of_float(literal->value));
    unsigned size = find_size_name(resolver, &term->token);
    if (size) {
        unsigned sizes = type == IR_FLOAT ? IR_FLOAT_SIZES : IR_ALL_SIZES;
        return add_sized_literal(resolver, term, type,
                                 (struct rule_sizing){.sizes = sizes, .stands_for = size});
    }
    unsigned index = find_variable(resolver, term);
    if (index == resolver->variable_count) {
        if (!resolver->in_pattern)
            REJECT(resolver, term, "`%.*s` is not in the pattern", TOKEN_TEXT(term->token));
        if (index == RULE_MAX_VARIABLES)
            REJECT(resolver, term, "the rule is over the limit of %d names", RULE_MAX_VARIABLES);
        resolver->variables[resolver->variable_count++] = (struct rule_variable){
            arena_string(resolver->reader->arena, term->token.start, term->token.length), IR_ANY,
            is_in_capitals(&term->token)};
    }
    struct rule_variable *variable = &resolver->variables[index];
    if (variable->type == IR_ANY)
        variable->type = type;
    return rule_add_node(resolver, term,
                         (struct rule_node){.kind = RULE_VARIABLE,
                                            .type = variable->type,
                                            .fixed = variable->constant,
                                            .value = index});
}

void rule_check_count(const struct resolver *resolver, const struct rule_term *term, unsigned count)
{
    if (term->count != count)
        REJECT(resolver, term, "`%.*s` takes %u operand%s, not %u", TOKEN_TEXT(term->token), count,
               count == 1 ? "" : "s", term->count);
}

/* For a place that takes any bits: the term's own type if it has one, otherwise `type`. */
static uint8_t resolve_loosely(struct resolver *resolver, const struct rule_term *term,
                               enum ir_type type)
{
    enum ir_type own = term->kind == TERM_CALL ? IR_ANY : own_type(resolver, term);
    return rule_resolve_term(resolver, term, own != IR_ANY ? own : type);
}

/* Outside the pattern, `u2u32` also takes 32 bits, and then does nothing. */
static void note_conversion(struct rule_sizing *sizing, struct callee opcode)
{
    for (unsigned at = CONVERT_UNSIGNED; at < ARRAY_LENGTH(conversions); at++) {
        if (strncmp(ir_ops[opcode.op].name, conversions[at].name, 3) != 0 ||
            strchr(ir_ops[opcode.op].name, '_'))
            continue;
        sizing->conversion = at;
        sizing->sizes = !opcode.any_size      ? 1u << ir_result_size(opcode.op, IR_32_BIT)
                        : at == CONVERT_FLOAT ? IR_FLOAT_SIZES
                                              : IR_ALL_SIZES;
    }
}

static uint8_t resolve_call(struct resolver *resolver, const struct rule_term *term,
                            enum ir_type type)
{
    if (resolver->in_pattern && is_wrapper(term) && term->operands[0]->kind == TERM_CALL) {
        rule_check_count(resolver, term, 1);
        uint8_t inner = rule_resolve_term(resolver, term->operands[0], type);
        resolver->template.nodes[inner].once |= is_call_of(term, "once");
        resolver->template.nodes[inner].fused |= is_call_of(term, "fused");
        return inner;
    }
    struct callee opcode = rule_find_opcode(resolver, term);
    rule_check_count(resolver, term, ir_ops[opcode.op].source_count);
    if (opcode.op == IR_BCSEL && type == IR_ANY)
        type = own_type(resolver, term);
    uint8_t sources[3] = {0};
    for (unsigned which = 0; which < term->count; which++) {
        enum ir_type wanted = ir_source_type(opcode.op, which);
        sources[which] = wanted == IR_ANY
                             ? resolve_loosely(resolver, term->operands[which], type)
                             : rule_resolve_term(resolver, term->operands[which], wanted);
    }
    if (opcode.second)
        sources[1] = add_unary(resolver, term, opcode.second, sources[1]);
    uint8_t node = rule_add_operation(resolver, term, opcode.op, sources);
    if (opcode.op == IR_BCSEL)
        resolver->template.nodes[node].type = type;
    if (ir_ops[opcode.op].result_bits)
        note_conversion(&resolver->template.sizings[node], opcode);
    return node;
}

void rule_check_boolean(const struct resolver *resolver, const struct rule_term *term, uint8_t node)
{
    const struct rule_node *made = &resolver->template.nodes[node];
    bool is_bitwise = made->kind == RULE_OPERATION && ir_op_is(made->op, IR_LOGIC);
    for (unsigned which = 0; is_bitwise && which < ir_ops[made->op].source_count; which++)
        rule_check_boolean(resolver, term, made->src[which]);
    if (!is_bitwise && made->type != IR_BOOL)
        REJECT(resolver, term, "expected a comparison or another boolean here");
}

static uint8_t resolve_prefix(struct resolver *resolver, const struct rule_term *term,
                              enum ir_type type)
{
    if (term->token.kind == TOKEN_NOT) {
        uint8_t operand = rule_resolve_term(resolver, term->operands[0], IR_BOOL);
        rule_check_boolean(resolver, term->operands[0], operand);
        return add_unary(resolver, term, IR_INOT, operand);
    }
    /* The operand of `~0` or `-1` is no boolean, though the result may be. */
    uint8_t operand =
        rule_resolve_term(resolver, term->operands[0], type == IR_BOOL ? IR_INT : type);
    enum ir_type own = own_type(resolver, term);
    bool floats = (own != IR_ANY ? own : type) == IR_FLOAT;
    if (floats && term->token.kind == TOKEN_TILDE)
        REJECT(resolver, term, "`~` does not take floats");
    if (resolver->in_pattern && resolver->template.nodes[operand].kind != RULE_LITERAL)
        REJECT(resolver, term, "a pattern is made of opcodes: write fneg, ineg or inot");
    unsigned negation = floats ? IR_FNEG : IR_INEG;
    return add_unary(resolver, term, term->token.kind == TOKEN_TILDE ? IR_INOT : negation, operand);
}

/* The type in which an operator works. Where signs matter, it must be unambiguous. */
static enum ir_type operator_type(const struct resolver *resolver, const struct rule_term *term,
                                  enum ir_type wanted)
{
    const uint8_t *ops = operators[term->token.kind].ops;
    bool shifts = ops[1] == IR_ISHL || ops[1] == IR_ISHR;
    enum ir_type left = own_type(resolver, term->operands[0]);
    enum ir_type right = shifts ? IR_ANY : own_type(resolver, term->operands[1]);
    enum ir_type type = left != IR_ANY ? left : right;
    if (type == IR_ANY && !ir_op_compares(ops[1]))
        type = wanted;
    if (type == IR_ANY && mentions_size(resolver, term))
        type = IR_INT;
    bool differ = left != IR_ANY && right != IR_ANY && left != right;
    if (differ && (left == IR_FLOAT || right == IR_FLOAT))
        REJECT(resolver, term, "`%.*s` is between a float and an integer", TOKEN_TEXT(term->token));
    if (type == IR_FLOAT && !ops[0])
        REJECT(resolver, term, "`%.*s` does not take floats", TOKEN_TEXT(term->token));
    if (ops[1] != ops[2] && (differ || type == IR_ANY))
        REJECT(resolver, term, "`%.*s` could be signed or unsigned here: write %s or %s",
               TOKEN_TEXT(term->token), ir_ops[ops[1]].name, ir_ops[ops[2]].name);
    return type == IR_ANY ? IR_INT : type;
}

static uint8_t resolve_infix(struct resolver *resolver, const struct rule_term *term,
                             enum ir_type type)
{
    if (resolver->in_pattern)
        REJECT(resolver, term, "a pattern is made of opcodes, not operators such as `%.*s`",
               TOKEN_TEXT(term->token));
    const struct operator_meaning *meaning = &operators[term->token.kind];
    type = is_logic(term) ? IR_BOOL : operator_type(resolver, term, type);
    uint8_t left = rule_resolve_term(resolver, term->operands[0], type);
    uint8_t right = rule_resolve_term(resolver, term->operands[1], type);
    if (is_logic(term)) {
        rule_check_boolean(resolver, term->operands[0], left);
        rule_check_boolean(resolver, term->operands[1], right);
    } else if (term->token.kind == TOKEN_MINUS) {
        right = add_unary(resolver, term, type == IR_FLOAT ? IR_FNEG : IR_INEG, right);
    } else if (term->token.kind == TOKEN_DIVIDE && type == IR_FLOAT) {
        right = add_unary(resolver, term, IR_FRCP, right);
    }
    unsigned op = meaning->ops[type == IR_FLOAT ? 0 : type == IR_INT ? 1 : 2];
    uint8_t sources[3] = {meaning->swapped ? right : left, meaning->swapped ? left : right};
    return rule_add_operation(resolver, term, op, sources);
}

static unsigned name_size(struct resolver *resolver, const struct rule_token *token)
{
    struct rule_template *template = &resolver->template;
    if (find_size_name(resolver, token))
        return find_size_name(resolver, token);
    bool is_taken =
        find_variable(resolver, &(struct rule_term){.token = *token}) < resolver->variable_count;
    if (!resolver->in_pattern || !is_in_capitals(token) || is_taken)
        rule_reject(resolver->reader, token->start,
                    "a size is named in the pattern, by capitals that name nothing else");
    if (template->size_name_count == RULE_MAX_SIZES)
        rule_reject(resolver->reader, token->start,
                    "the rule is over the limit of %d sizes that vary", RULE_MAX_SIZES);
    template->size_names[template->size_name_count++] = *token;
    return template->size_name_count;
}

/* Takes in the `@` of a term. */
static void resolve_size(struct resolver *resolver, const struct rule_term *term, uint8_t node)
{
    static const char *const spellings[IR_BIT_SIZE_COUNT] = {"32", "8", "16", "64"};
    struct rule_sizing *sizing = &resolver->template.sizings[node];
    resolver->template.names_size = true;
    if (term->size.kind == TOKEN_NAME) {
        sizing->name = name_size(resolver, &term->size);
        return;
    }
    unsigned size = 0;
    while (size < IR_BIT_SIZE_COUNT && !rule_token_spells(&term->size, spellings[size]))
        size++;
    if (size == IR_BIT_SIZE_COUNT)
        rule_reject(resolver->reader, term->size.start, "a size is 8, 16, 32, 64 or a name");
    if (!(sizing->sizes &= 1u << size))
        REJECT(resolver, term, "`%.*s` cannot have %u bits", TOKEN_TEXT(term->token),
               ir_bits(size));
}

uint8_t rule_resolve_term(struct resolver *resolver, const struct rule_term *term,
                          enum ir_type type)
{
    uint8_t node;
    switch (term->kind) {
    case TERM_NAME: node = resolve_name(resolver, term, type); break;
    case TERM_NUMBER: node = resolve_number(resolver, term, type); break;
    case TERM_CALL: node = resolve_call(resolver, term, type); break;
    case TERM_PREFIX: node = resolve_prefix(resolver, term, type); break;
    default: node = resolve_infix(resolver, term, type);
    }
    if (term->size.length)
        resolve_size(resolver, term, node);
    const struct rule_node *made = &resolver->template.nodes[node];
    if (type == IR_BOOL && made->kind == RULE_LITERAL && made->value && made->value != UINT32_MAX)
        REJECT(resolver, term, "a boolean is all clear or all set: write `false` or `true`");
    return node;
}

void rule_resolve(const struct rule_reader *reader, const struct rule_syntax *written,
                  struct rule *rule)
{
    struct resolver resolver;
    resolver.reader = reader;
    resolver.variable_count = resolver.pattern_operations = 0;
    resolver.template.node_count = resolver.template.size_name_count = 0;
    resolver.template.names_size = false;
    resolver.in_pattern = true;
    rule->pattern = rule_resolve_term(&resolver, written->pattern, IR_ANY);
    const struct rule_node *root = &resolver.template.nodes[rule->pattern];
    if (root->kind != RULE_OPERATION || root->once)
        REJECT(&resolver, written->pattern, "a pattern starts with an opcode, as in `fadd(a, b)`");
    resolver.in_pattern = false;
    rule->condition = written->condition
                          ? rule_resolve_condition(&resolver, written->condition)
                          : rule_add_literal(&resolver, written->pattern, IR_BOOL, UINT32_MAX);
    rule->replacement = resolve_loosely(&resolver, written->replacement, root->type);

    for (unsigned at = 0; at < resolver.template.node_count; at++) {
        if (resolver.template.nodes[at].kind == RULE_VARIABLE)
            resolver.template.nodes[at].type =
                resolver.variables[resolver.template.nodes[at].value].type;
    }
    rule->variable_count = resolver.variable_count;
    rule->variables = arena_copy(reader->arena, resolver.variables, rule->variable_count,
                                 sizeof *rule->variables);
    rule_instantiate(reader, &resolver.template, rule);
}
