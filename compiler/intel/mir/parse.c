/* Reads the machine IR's text, a line at a time and each line a word at a time. */
#include "intel/mir/parser.h"

enum { GREATEST_VALUE = 1 << 22 };

static mir_ref add_value(struct parser *parser)
{
    *APPEND(parser->machine->arena, parser->registers) = MIR_NO_REGISTER;
    return mir_add_value(parser->machine, mir_usual_value(parser->machine));
}

/* A number is the value's own. Values with names come after all of those. */
static void add_numbered_values(struct parser *parser, const char *text)
{
    uint64_t greatest = 0;
    for (const char *sign = text; (sign = strchr(sign, '%')); sign++) {
        uint64_t number = isdigit((unsigned char)sign[1]) ? strtoull(sign + 1, NULL, 10) : 0;
        greatest = number <= GREATEST_VALUE ? MAX(greatest, number) : greatest;
    }
    *APPEND(parser->machine->arena, parser->registers) = MIR_NO_REGISTER;
    while (parser->machine->values.count <= greatest)
        add_value(parser);
    parser->first_named = parser->machine->values.count;
}

static mir_ref read_value_name(struct parser *parser)
{
    size_t length = 0;
    while (is_letter(parser->at[length]))
        length++;
    if (!length || !strncmp(parser->at, "0x", 2))
        expected(parser, "the name of a value");
    if (isdigit((unsigned char)*parser->at))
        return (mir_ref)read_number(parser, 1, GREATEST_VALUE);
    for (uint32_t at = 0; at < parser->names.count; at++) {
        if (take_name(parser, parser->names.items[at]))
            return parser->first_named + at;
    }
    struct arena *arena = parser->machine->arena;
    const char *name = arena_string(arena, parser->at, length);
    *APPEND(arena, parser->names) = name;
    parser->at += length;
    return add_value(parser);
}

static mir_ref read_value(struct parser *parser)
{
    require(parser, "%");
    if (parser->machine->form == MIR_NATIVE)
        fail(parser, "the native form has no values");
    mir_ref value = read_value_name(parser);
    if (!take(parser, "@r"))
        return value;
    if (parser->machine->form != MIR_ALLOCATED)
        fail(parser, "only the allocated form gives values registers");
    uint8_t number = read_number(parser, 0, MIR_NO_REGISTER - 1);
    uint8_t *known = &parser->registers.items[value];
    if (*known != MIR_NO_REGISTER && *known != number)
        fail(parser, "the value in '%.80s' is in r%u already", parser->word, *known);
    *known = number;
    return value;
}

/* Values that are words of their own. */
static struct mir_span read_values(struct parser *parser)
{
    LIST(mir_ref) values = {0};
    do {
        mir_ref value = read_value(parser);
        *APPEND(parser->machine->arena, values) = value;
        next_word(parser);
    } while (*parser->at == '%');
    return (struct mir_span){values.items, values.count};
}

/* Values with commas between them. */
static struct mir_span read_list(struct parser *parser)
{
    LIST(mir_ref) values = {0};
    for (bool more = *parser->at; more; more = take(parser, ",")) {
        mir_ref value = read_value(parser);
        *APPEND(parser->machine->arena, values) = value;
    }
    if (values.count > UINT16_MAX)
        fail(parser, "a list has more than %d values", UINT16_MAX);
    return (struct mir_span){values.items, values.count};
}

static void read_heading(struct parser *parser)
{
    struct mir_shader *subject = parser->machine;
    if (!take_name(parser, "machine"))
        expected(parser, "a line like 'machine FS SIMD8 ssa'");
    next_word(parser);
    while (subject->stage < STAGE_COUNT && !take_name(parser, stage_name(subject->stage)))
        subject->stage++;
    if (subject->stage == STAGE_COUNT)
        expected(parser, "a stage");
    next_word(parser);
    static const char *const widths[] = {"SIMD8", "SIMD16", "SIMD32"};
    subject->width = 8u << READ_ONE_OF(parser, widths, "SIMD8, SIMD16 or SIMD32");
    next_word(parser);
    subject->form = READ_ONE_OF(parser, mir_form_names, "ssa, coalesced, allocated or native");
    for (next_word(parser); *parser->at; next_word(parser)) {
        if (take(parser, "trips=")) {
            do {
                uint32_t trips = read_number(parser, 0, UINT32_MAX);
                *APPEND(subject->arena, parser->trip_counts) = trips;
            } while (take(parser, ","));
            continue;
        }
        MIR_SHADER_FLAGS(TAKE_FLAG)
        MIR_SHADER_NUMBERS(TAKE_NUMBER)
        expected(parser, "a setting of the shader");
    }
}

static void read_declaration(struct parser *parser)
{
    struct mir_span values = read_values(parser);
    struct mir_value declared = mir_usual_value(parser->machine), *subject = &declared;
    for (; *parser->at; next_word(parser)) {
        if (take_name(parser, "raw")) {
            subject->per_channel = false;
        } else if (take(parser, "phi=")) {
            subject->phi = read_value(parser);
        } else {
            TAKE_NUMBER("size", size, 1, UINT8_MAX)
            MIR_VALUE_FLAGS(TAKE_FLAG)
            expected(parser, "a property of a value");
        }
    }
    MIR_EACH_VALUE(value, values) {
        if (parser->machine->values.items[*value].group)
            fail(parser, "a value must be declared before its group");
        parser->machine->values.items[*value] = declared;
    }
}

static void read_group(struct parser *parser)
{
    struct mir_span members = read_values(parser);
    if (members.count > UINT8_MAX)
        fail(parser, "a group has more than %d values", UINT8_MAX);
    struct mir_group *subject = mir_add_group(parser->machine, members.items, members.count);
    for (; *parser->at; next_word(parser)) {
        int area = TAKE_ONE_OF(parser, mir_area_names);
        if (area >= 0) {
            require(parser, "=");
            subject->area = area;
            subject->first = read_number(parser, 0, UINT8_MAX);
            continue;
        }
        MIR_GROUP_FLAGS(TAKE_FLAG)
        expected(parser, "a property of a group");
    }
    if (subject->area == MIR_AREA_FIXED && !subject->first)
        parser->machine->thread_header = members.items[0];
}

static struct gen_operand read_immediate(struct parser *parser)
{
    const char *colon = strchr(parser->at, ':');
    uint32_t bits;
    if (colon && !strcmp(colon, ":f") && strncmp(parser->at, "0x", 2) != 0) {
        char *end;
        float number = strtof(parser->at, &end);
        memcpy(&bits, &number, sizeof bits);
        parser->at = end;
    } else {
        bits = (uint32_t)read_number(parser, INT32_MIN, UINT32_MAX);
    }
    require(parser, ":");
    return gen_immediate(bits, READ_ONE_OF(parser, gen_type_names, "a type"));
}

static unsigned read_architecture_register(struct parser *parser)
{
    const char *start = parser->at;
    if (take_name(parser, "null"))
        return GEN_ARF_NULL;
    for (unsigned kind = 0; kind < ARRAY_LENGTH(gen_architecture_names); kind++) {
        const char *name = gen_architecture_names[kind];
        if (name && take(parser, name) && isdigit((unsigned char)*parser->at))
            return kind * 16 + (unsigned)read_number(parser, 0, 15);
        parser->at = start;
    }
    expected(parser, "a value, a register or a constant");
}

static void read_place(struct parser *parser, struct gen_operand *operand, mir_ref *value)
{
    if (*parser->at == '%') {
        *value = read_value(parser);
    } else if (!take(parser, "r")) {
        operand->file = GEN_ARF;
        operand->number = read_architecture_register(parser);
    } else if (*parser->at != '[') {
        operand->number = read_number(parser, 0, UINT8_MAX);
    }
    if (operand->file == GEN_GRF && take(parser, "[a0.")) {
        operand->indirect = true;
        operand->address_word = read_number(parser, 0, 15);
        operand->displacement = (int16_t)read_number(parser, -512, 511);
        require(parser, "]");
    } else if (take(parser, "+")) {
        unsigned limit = (*value ? UINT8_MAX : 1) * GEN_REGISTER_SIZE;
        *operand = gen_advance(*operand, (unsigned)read_number(parser, 0, limit - 1));
    }
}

static void read_region(struct parser *parser, struct gen_operand *operand)
{
    if (take(parser, "<0>")) {
        *operand = gen_region(*operand, 0, 1, 0);
    } else if (take(parser, "<")) {
        operand->vertical = read_number(parser, 0, UINT8_MAX);
        require(parser, ";");
        operand->width = read_number(parser, 0, UINT8_MAX);
        require(parser, ",");
        operand->horizontal = read_number(parser, 0, UINT8_MAX);
        require(parser, ">");
    }
    if (!take(parser, "."))
        return;
    static const char components[] = "xyzw";
    operand->swizzle = 0;
    for (unsigned at = 0; at < 4; at++) {
        const char *component = *parser->at ? strchr(components, *parser->at) : NULL;
        if (!component)
            expected(parser, "a swizzle of four components");
        operand->swizzle |= (component - components) << 2 * at;
        parser->at++;
    }
}

static struct gen_operand read_operand(struct parser *parser, mir_ref *value)
{
    if (take(parser, "_"))
        return (struct gen_operand){0};
    if (*parser->at == '%' && !strchr(parser->at, ':')) {
        *value = read_value(parser);
        return (struct gen_operand){0};
    }
    if (take(parser, "&")) {
        *value = read_value(parser);
        require(parser, "+");
        return read_immediate(parser);
    }
    if (isdigit((unsigned char)parser->at[*parser->at == '-']))
        return read_immediate(parser);
    struct gen_operand operand = gen_vector(0, GEN_UD);
    operand.negate = take(parser, "-");
    operand.absolute = take(parser, "(abs)");
    read_place(parser, &operand, value);
    read_region(parser, &operand);
    require(parser, ":");
    operand.type = READ_ONE_OF(parser, gen_type_names, "a type");
    return operand;
}

/* What follows the `f` of `f1.0`. */
static unsigned read_flag(struct parser *parser)
{
    unsigned number = read_number(parser, 0, 1);
    require(parser, ".");
    return 2 * number + (unsigned)read_number(parser, 0, 1);
}

static void read_predicate(struct parser *parser, struct gen_inst *native)
{
    native->invert_predicate = take(parser, "~");
    require(parser, "f");
    native->flag = read_flag(parser);
    int predicate = TAKE_ONE_OF(parser, gen_predicate_names);
    native->predicate = predicate < 0 ? GEN_PREDICATE_NORMAL : predicate;
    require(parser, ")");
    next_word(parser);
}

static unsigned read_opcode(struct parser *parser)
{
    for (unsigned op = 0; op < GEN_OPCODE_COUNT; op++) {
        if (gen_opcodes[op].mnemonic && take_name(parser, gen_opcodes[op].mnemonic))
            return op;
    }
    expected(parser, "an instruction");
}

static void read_operation(struct parser *parser, struct mir_inst *inst)
{
    struct gen_inst *native = &inst->native;
    if (take(parser, "("))
        read_predicate(parser, native);
    if (parser->machine->form != MIR_NATIVE && take_name(parser, "loop"))
        inst->role = MIR_ROLE_LOOP;
    native->op = inst->role == MIR_ROLE_LOOP ? GEN_NOP : read_opcode(parser);
    if (native->op == GEN_MATH) {
        require(parser, ".");
        native->math = READ_ONE_OF(parser, gen_math_names, "a function");
    }
    while (take(parser, ".")) {
        if (take_name(parser, "sat"))
            native->saturate = true;
        else if (take(parser, "f"))
            native->flag = read_flag(parser);
        else
            native->condition = READ_ONE_OF(parser, gen_condition_names, "a condition");
    }
    next_word(parser);
    require(parser, "(");
    native->size = read_number(parser, 1, 32);
    if (take(parser, "|M"))
        native->channel_offset = read_number(parser, 0, 28);
    require(parser, ")");
    next_word(parser);
    for (unsigned count = 0; *parser->at == '%' || *parser->at == '_' || strchr(parser->at, ':');
         count++, next_word(parser)) {
        if (count > ARRAY_LENGTH(native->src))
            fail(parser, "an instruction has at most three sources");
        if (count)
            native->src[count - 1] = read_operand(parser, &inst->src[count - 1]);
        else
            native->dst = read_operand(parser, &inst->dst);
    }
}

static bool take_message_field(struct parser *parser, struct gen_inst *native)
{
    if (take(parser, "sfid=")) {
        native->sfid = READ_ONE_OF(parser, mir_sfid_names, "a shared function");
    } else if (take(parser, "mlen=")) {
        native->descriptor |= gen_lengths(read_number(parser, 0, GEN_MAX_MESSAGE_LENGTH), 0, false);
    } else if (take(parser, "rlen=")) {
        native->descriptor |=
            gen_lengths(0, read_number(parser, 0, GEN_MAX_RESPONSE_LENGTH), false);
    } else if (take(parser, "ex_mlen=")) {
        native->second_length = read_number(parser, 0, GEN_MAX_MESSAGE_LENGTH);
    } else if (take(parser, "ex_desc=")) {
        native->extended_descriptor = read_number(parser, 0, UINT32_MAX);
    } else if (take(parser, "desc=")) {
        uint32_t bits = read_number(parser, 0, UINT32_MAX);
        if (mir_length_bits(bits))
            fail(parser, "a descriptor's lengths are given by mlen and rlen");
        native->descriptor |= bits;
    } else {
        return false;
    }
    return true;
}

static bool take_target(struct parser *parser, struct gen_inst *native)
{
    bool has_uip = gen_opcodes[native->op].traits & GEN_HAS_UIP;
    uint32_t *target = take(parser, "jip=")              ? &native->jip
                       : has_uip && take(parser, "uip=") ? &native->uip
                                                         : NULL;
    if (target)
        *target = parser->native.count + (uint32_t)read_number(parser, INT32_MIN, INT32_MAX);
    return target;
}

static void read_native_field(struct parser *parser, struct gen_inst *subject)
{
    if (gen_is_send(subject)) {
        if (take_message_field(parser, subject))
            return;
    } else if (gen_is_branch(subject)) {
        if (parser->machine->form == MIR_NATIVE && take_target(parser, subject))
            return;
    } else if (take(parser, "high=")) {
        subject->immediate_high = read_number(parser, 0, UINT32_MAX);
        return;
    }
    MIR_NATIVE_FLAGS(TAKE_FLAG)
    MIR_NATIVE_NUMBERS(TAKE_NUMBER)
    expected(parser, "an operand with its type, or a property of this instruction");
}

static void require_sfid(const struct parser *parser, const struct gen_inst *native)
{
    if (gen_is_send(native) && !native->sfid)
        fail(parser, "a message needs sfid=");
}

static void read_native_fields(struct parser *parser, struct gen_inst native)
{
    bool fills_payload = false;
    for (; *parser->at; next_word(parser)) {
        if (take_name(parser, "fills_payload"))
            fills_payload = true;
        else
            read_native_field(parser, &native);
    }
    require_sfid(parser, &native);
    *APPEND(parser->machine->arena, parser->native) = native;
    *APPEND(parser->machine->arena, parser->fills_payload) = fills_payload;
}

static void read_fields(struct parser *parser, struct mir_inst inst)
{
    struct mir_span defs = {&inst.dst, 1}, uses = {inst.src, ARRAY_LENGTH(inst.src)};
    int role = -1;
    for (; *parser->at; next_word(parser)) {
        if (take(parser, "defs="))
            defs = read_list(parser);
        else if (take(parser, "uses="))
            uses = read_list(parser);
        else if (take(parser, "copy_of="))
            inst.copy_of = read_value(parser);
        else if (inst.src[0] && take_name(parser, "copy"))
            inst.copy_of = inst.src[0];
        else if (inst.dst && take_name(parser, "partial"))
            inst.src[MIR_PARTIAL] = inst.dst;
        else if (take(parser, "round="))
            inst.rounding = READ_ONE_OF(parser, mir_rounding_names, "nearest or zero");
        else if (inst.role != MIR_ROLE_LOOP && take(parser, "role="))
            role = (int)READ_ONE_OF(parser, mir_role_names, "a role");
        else
            read_native_field(parser, &inst.native);
    }
    require_sfid(parser, &inst.native);
    if (inst.role != MIR_ROLE_LOOP)
        inst.role = role < 0 ? mir_usual_role(&inst.native) : (enum mir_role)role;
    if (defs.items != &inst.dst || uses.items != inst.src)
        mir_set_lists(parser->machine, &inst, defs, uses);
    *APPEND(parser->machine->arena, parser->machine->insts) = inst;
}

static void read_line(struct parser *parser)
{
    if (take_name(parser, "value")) {
        next_word(parser);
        read_declaration(parser);
    } else if (take_name(parser, "group")) {
        next_word(parser);
        read_group(parser);
    } else {
        struct mir_inst inst = {0};
        read_operation(parser, &inst);
        if (parser->machine->form == MIR_NATIVE)
            read_native_fields(parser, inst.native);
        else
            read_fields(parser, inst);
    }
}

/* A text that is written by hand may leave out r0 and the size of the thread payload. */
static void complete_thread_payload(struct parser *parser)
{
    struct mir_shader *machine = parser->machine;
    if (!machine->thread_header) {
        mir_ref header = machine->thread_header = add_value(parser);
        machine->values.items[header] = (struct mir_value){.size = 1};
        mir_add_group(machine, &header, 1)->area = MIR_AREA_FIXED;
        parser->registers.items[header] = 0;
    }
    if (machine->layout.payload_registers)
        return;
    for (uint32_t number = 1; number < machine->groups.count; number++) {
        const struct mir_group *group = &machine->groups.items[number];
        uint32_t end = machine->area_start[group->area] + group->first + group->count * group->unit;
        if (group->area)
            machine->layout.payload_registers = MAX(machine->layout.payload_registers, end);
    }
}

static void complete_shader(struct parser *parser)
{
    struct mir_shader *machine = parser->machine;
    if (machine->form != MIR_NATIVE)
        complete_thread_payload(parser);
    machine->registers = machine->form == MIR_ALLOCATED ? parser->registers.items : NULL;
    machine->native = (struct gen_program){parser->native.items, parser->native.count};
    machine->fills_payload = parser->fills_payload.items;
    machine->trip_counts = parser->trip_counts.items;
    if (machine->trip_counts && parser->trip_counts.count != mir_count_loops(machine))
        fail(parser, "there are %u trip counts for %u loops", parser->trip_counts.count,
             mir_count_loops(machine));
}

struct mir_shader mir_parse(struct arena *arena, const struct options *options, const char *name,
                            unsigned first_line, const char *text)
{
    struct mir_shader machine = {.arena = arena, .options = options};
    struct parser parser = {.machine = &machine, .name = name, .word = "", .at = ""};
    mir_start(&machine, 64);
    unsigned heading_line = first_line;
    char *lines = arena_string(arena, text, strlen(text));
    for (parser.line = first_line; lines; parser.line++) {
        parser.rest = strsep(&lines, "\n");
        parser.rest[strcspn(parser.rest, "#")] = '\0';
        next_word(&parser);
        if (*parser.at && machine.width) {
            read_line(&parser);
        } else if (*parser.at) {
            heading_line = parser.line;
            read_heading(&parser);
            add_numbered_values(&parser, text);
        }
    }
    parser.line = heading_line;
    if (!machine.width)
        fail(&parser, "there is no shader");
    complete_shader(&parser);
    return machine;
}
