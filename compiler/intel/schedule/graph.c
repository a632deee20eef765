/* What each instruction has to wait for: values, flags, the address register and memory. */
#include "intel/schedule/schedule.h"

#include "intel/isa/timing.h"

/* What instructions depend on besides values. These resources are numbered after the values. */
enum { FLAGS, ADDRESS = FLAGS + 4, MEMORY, SPECIAL_COUNT = MEMORY + GEN_SPACE_COUNT };

struct resource {
    uint32_t writer, latency;
    uint32_t readers; /* Since the writer. */
};

struct reader {
    uint32_t node, latency, next;
};

struct builder {
    struct arena *arena;
    struct schedule_graph graph;
    struct resource *resources, *specials;
    LIST(struct reader) readers;
    uint32_t at, block_start;
};

static inline void add_edge(struct builder *builder, uint32_t from, uint32_t latency)
{
    struct schedule_node *node = &builder->graph.nodes[from];
    struct schedule_edge *newest = &builder->graph.edges.items[node->first_out];
    if (newest->to == builder->at) {
        newest->latency = MAX(newest->latency, latency);
        return;
    }
    *APPEND(builder->arena, builder->graph.edges) =
        (struct schedule_edge){from, builder->at, node->first_out, latency};
    node->first_out = builder->graph.edges.count - 1;
}

static inline void note_read(struct builder *builder, struct resource *resource, uint32_t latency)
{
    if (resource->writer && resource->writer != builder->at)
        add_edge(builder, resource->writer, resource->latency);
    *APPEND(builder->arena, builder->readers) =
        (struct reader){builder->at, latency, resource->readers};
    resource->readers = builder->readers.count - 1;
}

static void follow_readers(struct builder *builder, const struct resource *resource)
{
    const struct reader *reader = &builder->readers.items[resource->readers];
    for (; reader->node >= builder->block_start && !reader->latency;
         reader = &builder->readers.items[reader->next])
        add_edge(builder, reader->node, 0);
}

static inline void note_write(struct builder *builder, struct resource *resource, uint32_t latency)
{
    if (resource->writer >= builder->block_start && resource->writer != builder->at)
        add_edge(builder, resource->writer, resource->latency);
    for (const struct reader *reader = &builder->readers.items[resource->readers];
         reader->node >= builder->block_start; reader = &builder->readers.items[reader->next]) {
        if (reader->node != builder->at)
            add_edge(builder, reader->node, reader->latency);
    }
    *resource = (struct resource){builder->at, latency, 0};
}

static struct resource *special_register(struct builder *builder, struct gen_operand operand)
{
    if (gen_is_arf(operand, GEN_ARF_FLAG))
        return &builder->specials[FLAGS + operand.number % 2 * 2 + operand.offset / 2];
    return operand.indirect || gen_is_arf(operand, GEN_ARF_ADDRESS) ? &builder->specials[ADDRESS]
                                                                    : NULL;
}

/* A flag that is read or written as a dword is both of its halves. */
static unsigned special_count(struct gen_operand operand)
{
    return gen_is_arf(operand, GEN_ARF_FLAG) && gen_type_size(operand.type) == 4 ? 2 : 1;
}

static void note_specials(struct builder *builder, const struct mir_inst *inst,
                          struct gen_timing timing)
{
    const struct gen_inst *native = &inst->native;
    if (native->predicate || gen_writes_flag(native)) {
        struct resource *flag =
            &builder->specials[FLAGS + native->flag + native->channel_offset / 16];
        for (unsigned first = 0; first < native->size; first += 16, flag++) {
            if (gen_writes_flag(native))
                note_write(builder, flag, timing.flag);
            else
                note_read(builder, flag, 0);
        }
    }
    struct resource *special;
    if ((!inst->src[0] || native->src[0].indirect) &&
        (special = special_register(builder, native->src[0]))) {
        for (unsigned half = 0; half < special_count(native->src[0]); half++)
            note_read(builder, special + half, 0);
    }
    if (!inst->dst && (special = special_register(builder, native->dst))) {
        for (unsigned half = 0; half < special_count(native->dst); half++)
            note_write(builder, special + half, timing.flag);
    }
    if (native->descriptor_in_a0 || native->extended_in_a0)
        note_write(builder, &builder->specials[ADDRESS], 0);
    if (inst->role != MIR_ROLE_READS_MEMORY && inst->role != MIR_ROLE_WRITES_MEMORY)
        return;
    for (unsigned spaces = gen_memory_spaces(native); spaces; spaces &= spaces - 1) {
        struct resource *space = &builder->specials[MEMORY + __builtin_ctz(spaces)];
        if (inst->role == MIR_ROLE_READS_MEMORY)
            note_read(builder, space, 0);
        else
            note_write(builder, space, 0);
    }
}

static void add_node(struct builder *builder, const struct mir_shader *machine)
{
    const struct mir_inst *inst = &machine->insts.items[builder->at];
    struct gen_timing timing = gen_timing(machine->options->device, &inst->native);
    /* Register numbers are all 0 until allocation, so this timing has no bank conflicts. */
    builder->graph.nodes[builder->at] = (struct schedule_node){
        .first_in = builder->graph.edges.count,
        .priority = timing.issue + (inst->dst ? timing.result : 0),
        .busy = timing.busy,
        .unit = timing.unit,
        .issue = timing.issue,
        .feeds_message = inst->dst && timing.unit > GEN_UNIT_MATH,
    };
    note_specials(builder, inst, timing);
    if (inst->role == MIR_ROLE_BRANCH || inst->role == MIR_ROLE_LOOP) {
        builder->block_start = builder->at + 1;
        return;
    }
    /* Reading a payload stalls until the URB has taken it, so its other readers go first. */
    if (timing.unit == GEN_UNIT_URB)
        follow_readers(builder, &builder->resources[inst->src[0]]);
    MIR_EACH_VALUE(use, mir_uses(machine, inst))
        note_read(builder, &builder->resources[*use], timing.read);
    MIR_EACH_VALUE(def, mir_defs(machine, inst))
        note_write(builder, &builder->resources[*def], timing.result);
}

static void find_priorities(const struct mir_shader *machine, struct schedule_graph *graph)
{
    uint32_t block_end = machine->insts.count;
    for (uint32_t at = machine->insts.count - 1; at > 0; at--) {
        struct schedule_node *node = &graph->nodes[at];
        if (node->unit == GEN_UNIT_NONE && mir_ends_block(&machine->insts.items[at]))
            block_end = at;
        for (uint32_t out = node->first_out; out; out = graph->edges.items[out].next) {
            const struct schedule_edge *edge = &graph->edges.items[out];
            const struct schedule_node *after = &graph->nodes[edge->to];
            if (edge->to > block_end)
                continue;
            node->priority = MAX(node->priority, node->issue + edge->latency + after->priority);
            node->feeds_message |= after->feeds_message;
        }
    }
}

const struct schedule_graph *schedule_get_graph(struct mir_shader *machine)
{
    if (machine->analyses && machine->analyses->dependences)
        return machine->analyses->dependences;
    mir_get_loops(machine); /* This starts the record in which the graph is kept. */
    struct arena *arena = machine->arena;
    uint32_t count = machine->insts.count;
    struct builder builder = {
        .arena = arena,
        .graph.nodes = NEW_UNSET(arena, struct schedule_node, count + 1),
        .resources = NEW_ARRAY(arena, struct resource, machine->values.count + SPECIAL_COUNT),
        .block_start = 1,
    };
    builder.specials = builder.resources + machine->values.count;
    MIR_RESERVE(arena, builder.graph.edges, 3 * count);
    MIR_RESERVE(arena, builder.readers, 3 * count);
    for (builder.at = 1; builder.at < count; builder.at++)
        add_node(&builder, machine);
    builder.graph.nodes[count].first_in = builder.graph.edges.count;
    find_priorities(machine, &builder.graph);
    return machine->analyses->dependences =
               arena_copy(arena, &builder.graph, 1, sizeof builder.graph);
}
