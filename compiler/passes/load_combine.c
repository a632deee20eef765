/* Redundant load elimination, store-to-load forwarding and load widening.
 *
 * An address is a base (the part that is not constant) and an offset. One walk in program order
 * keeps a hash table from the address of each word to the last access that had it.
 *
 * Invariant: a load takes a word from an earlier access only if that access dominates it, and no
 * write may change the word in between, or anywhere in a loop that the load has entered since.
 * Entries are never removed: the writes are checked when an entry is about to be used.
 *
 *     %a = load_memory 1, %p            %a = load_memory.2 1, %p
 *     store_memory 1, %p + 8, %v   ->   store_memory 1, %p + 8, %v
 *     %b = load_memory 1, %p + 4        (%b.x is %a.y)
 *     %c = load_memory 1, %p + 8        (%c.x is %v)
 *
 * %b finds no entry for its word, but one for a neighbour in its block. The store has the same base
 * and another offset, so it cannot change %b, and %a is widened if `pass_fits_one_message` allows.
 * %c finds the store itself. A store to an image is never forwarded: the format converts it, and
 * outside the image it is lost. A narrow or unaligned access matches only one just like it. */
#include "passes/access.h"
#include "passes/rebuild.h"

enum { MOST_WRITES_CROSSED = 128, MOST_LOOPS_ENTERED = 16 };

/* A load, or a write, with its place in the shader. */
struct access_site {
    struct pass_access access;
    ir_ref at;
    uint32_t block, writes_before;
    int32_t first, end; /* The words that a load is to fetch, counted from its own first. */
    struct access_site *from[4]; /* For each word of a load, the access that supplies it. */
    bool needed;                 /* The load stays, since it fetches some word itself. */
};

struct word {
    struct access_site *visit;
    uint32_t offset;
};

struct combiner {
    struct pass *pass;
    struct access_site **visits; /* By position. */
    uint8_t *wanted;             /* By position: a bit for each component that is read. */
    LIST(struct access_site *) writes;
    struct word *words;
    uint32_t word_mask;
    ir_ref last_derivative;
    LIST(ir_ref) loops; /* Those around the walk. */
};

static struct word *find_word(const struct combiner *combiner, const struct pass_access *access,
                              int32_t which)
{
    const struct pass_address_base *base = &access->base;
    uint32_t offset = access->offset + 4 * (uint32_t)which;
    uint64_t hash = base->space + 8 * base->resource + ((uint64_t)base->dynamic_index << 16);
    for (unsigned at = 0; at < BASE_TERMS; at++)
        hash = (hash + base->terms[at] + ((uint64_t)base->scales[at] << 24)) * 0x9e3779b97f4a7c15u;
    for (uint32_t place = (hash + offset) * 0x9e3779b97f4a7c15u >> 32;; place++) {
        struct word *word = &combiner->words[place & combiner->word_mask];
        if (!word->visit)
            word->offset = offset;
        if (!word->visit || (word->offset == offset && word->visit->access.piece == access->piece &&
                             pass_same_base(&word->visit->access, access)))
            return word;
    }
}

/* Whether word `which` of `load` is as it was just after `earlier`. */
static bool is_unchanged(const struct combiner *combiner, const struct access_site *earlier,
                         const struct access_site *load, int32_t which)
{
    const struct ir_shader *shader = combiner->pass->shader;
    const struct pass_analysis *analysis = &combiner->pass->analysis;
    if (scope_end(shader, analysis, analysis->scope[earlier->at]) < load->at)
        return false;
    if (load->access.base.space == SPACE_CONSTANT || load->access.base.space == SPACE_INPUT)
        return true;
    ir_ref until = load->at;
    for (uint32_t depth = combiner->loops.count;
         depth && combiner->loops.items[depth - 1] > earlier->at; depth--) {
        /* The loop may be waiting for another thread's store. */
        if (sees_other_threads(shader, &shader->insts[load->at]) ||
            combiner->loops.count - depth == MOST_LOOPS_ENTERED)
            return false;
        until = analysis->structure[combiner->loops.items[depth - 1]].end;
    }
    struct pass_access word = {load->access.base, load->access.offset + 4 * (uint32_t)which, 1,
                               load->access.piece};
    for (uint32_t at = earlier->writes_before;
         at < combiner->writes.count && combiner->writes.items[at]->at < until; at++) {
        if (at - earlier->writes_before == MOST_WRITES_CROSSED ||
            pass_may_change(shader->program, &combiner->writes.items[at]->access, &word))
            return false;
    }
    return true;
}

/* Only within a block, where both loads are sure to run. */
static bool widen(const struct combiner *combiner, struct access_site *earlier,
                  const struct access_site *load, unsigned missing)
{
    if (!earlier || !earlier->needed || earlier->block != load->block)
        return false;
    int32_t apart = pass_access_distance(&earlier->access, &load->access);
    int32_t first = MIN(earlier->first, apart + __builtin_ctz(missing));
    int32_t end = MAX(earlier->end, apart + 32 - __builtin_clz(missing));
    if (!pass_fits_one_message(combiner->pass->shader, &earlier->access, first, end))
        return false;
    for (int32_t which = 0; which < 4; which++) {
        if (missing >> which & 1 && !is_unchanged(combiner, earlier, load, which))
            return false;
    }
    earlier->first = first;
    earlier->end = end;
    return true;
}

/* Returns whether the load takes any word from elsewhere. */
static bool visit_load(struct combiner *combiner, struct access_site *load)
{
    unsigned missing = combiner->wanted[load->at];
    for (int32_t which = 0; which < 4; which++) {
        struct access_site *known = find_word(combiner, &load->access, which)->visit;
        if (missing >> which & 1 && known && is_unchanged(combiner, known, load, which)) {
            load->from[which] = known;
            missing &= ~(1u << which);
        }
    }
    if (!missing)
        return true;
    struct access_site *owner = load;
    for (int32_t near = -3; near < 7 && owner == load; near++) {
        struct access_site *earlier = find_word(combiner, &load->access, near)->visit;
        owner = widen(combiner, earlier, load, missing) ? earlier : load;
    }
    load->needed = owner == load;
    load->end = 32 - __builtin_clz(missing);
    for (int32_t which = 0; which < 4; which++) {
        if (missing >> which & 1)
            find_word(combiner, &load->access, which)->visit = load->from[which] = owner;
    }
    return owner != load || missing != combiner->wanted[load->at];
}

static void visit_store(struct combiner *combiner, struct access_site *store)
{
    const struct ir_shader *shader = combiner->pass->shader;
    const struct ir_inst *inst = &shader->insts[store->at];
    if (inst->op != IR_STORE_MEMORY && inst->op != IR_STORE_OUTPUT)
        return;
    /* With robust access, a store past the end is lost, and a load from there must give 0. */
    if (inst->op == IR_STORE_MEMORY && shader->program->robust &&
        shader->program->resources.items[inst->index].kind == IR_RESOURCE_STORAGE)
        return;
    /* A helper pixel's store does nothing, and a derivative could show what it loads instead. */
    if (combiner->last_derivative > (combiner->loops.count ? combiner->loops.items[0] : store->at))
        return;
    for (int32_t which = 0; which < (int32_t)store->access.words; which++) {
        if (ir_source(shader, inst, IR_MEMORY_DATA + which))
            find_word(combiner, &store->access, which)->visit = store;
    }
}

static bool reads_helper_pixels(const struct ir_inst *inst)
{
    unsigned kind = (union ir_texture){.bits = inst->detail}.kind;
    return inst->op == IR_TEXTURE ? kind <= IR_SAMPLE_BIAS || kind == IR_QUERY_LOD
                                  : ir_op_is(inst->op, IR_QUAD | IR_SUBGROUP);
}

/* Returns how many accesses there are. */
static uint32_t survey(struct combiner *combiner)
{
    struct pass *pass = combiner->pass;
    const struct ir_shader *shader = pass->shader;
    uint32_t block = 0, count = 0;
    for (ir_ref at = 1; at < shader->count; at++) {
        const struct ir_inst *inst = &shader->insts[at];
        if (ir_op_is(inst->op, IR_ARITHMETIC | IR_LEAF))
            continue;
        block += ir_op_is(inst->op, IR_MARKER);
        if (!pass->analysis.uses[at])
            continue;
        if (reads_helper_pixels(inst) &&
            (shader->stage == STAGE_FRAGMENT || !ir_op_is(inst->op, IR_SUBGROUP)))
            combiner->last_derivative = at;
        if (inst->op == IR_COMPONENT)
            combiner->wanted[inst->src[0]] |= 1 << inst->index;
        if (!ir_op_is(inst->op, IR_LOAD) && !pass_writes_memory(inst->op))
            continue;
        struct access_site *visit = NEW(pass->arena, struct access_site);
        if (pass_writes_memory(inst->op))
            *APPEND(pass->arena, combiner->writes) = visit;
        *visit = (struct access_site){pass_describe_access(shader, inst), at, block,
                                      .writes_before = combiner->writes.count};
        combiner->visits[at] = inst->flags & IR_VOLATILE ? NULL : visit;
        count++;
    }
    return count;
}

static bool find_known_words(struct combiner *combiner)
{
    const struct ir_shader *shader = combiner->pass->shader;
    bool any = false;
    for (ir_ref at = 1; at < shader->count; at++) {
        unsigned op = shader->insts[at].op;
        if (op == IR_LOOP)
            *APPEND(combiner->pass->arena, combiner->loops) = at;
        else if (op == IR_END_LOOP)
            combiner->loops.count--;
        else if (combiner->visits[at] && ir_op_is(op, IR_LOAD))
            any |= visit_load(combiner, combiner->visits[at]);
        else if (combiner->visits[at])
            visit_store(combiner, combiner->visits[at]);
    }
    return any;
}

static ir_ref rebuild_word(struct rebuild *rebuild, const struct access_site *load, uint32_t which)
{
    const struct access_site *from = load->from[which];
    int32_t word = pass_access_distance(&from->access, &load->access) + (int32_t)which;
    if (!from->needed)
        return rebuilt_source(rebuild, from->at, IR_MEMORY_DATA + word);
    return ir_component(&rebuild->builder, rebuild->map[from->at], word - from->first);
}

static ir_ref visit(struct rebuild *rebuild, ir_ref at)
{
    struct access_site **visits = rebuild->state;
    struct ir_inst inst = rebuild->old.insts[at];
    if (inst.op == IR_COMPONENT && visits[inst.src[0]] &&
        ir_op_is(rebuild->old.insts[inst.src[0]].op, IR_LOAD)) {
        rebuild_define(rebuild, at, rebuild_word(rebuild, visits[inst.src[0]], inst.index));
        return at + 1;
    }
    if (!visits[at] || !ir_op_is(inst.op, IR_LOAD))
        return IR_NONE;
    if (visits[at]->needed) {
        ir_ref sources[IR_IMAGE_DATA];
        rebuild_address(rebuild, at, 4 * visits[at]->first, &inst, sources);
        inst.width = visits[at]->end - visits[at]->first;
        rebuild_define(rebuild, at, ir_emit(&rebuild->builder, inst, sources));
    }
    return at + 1;
}

bool opt_load_combine(struct pass *pass)
{
    const bool *has = pass_analysis_of(pass)->has;
    if (!has[IR_LOAD_UBO] && !has[IR_LOAD_MEMORY] && !has[IR_LOAD_IMAGE] && !has[IR_LOAD_INPUT] &&
        !has[IR_LOAD_OUTPUT])
        return false;
    struct combiner combiner = {
        .pass = pass,
        .visits = NEW_ARRAY(pass->arena, struct access_site *, pass->shader->count),
        .wanted = NEW_ARRAY(pass->arena, uint8_t, pass->shader->count)};
    uint32_t count = survey(&combiner), size = 16;
    while (size < 8 * count)
        size *= 2;
    combiner.words = NEW_ARRAY(pass->arena, struct word, size);
    combiner.word_mask = size - 1;
    if (!find_known_words(&combiner))
        return false;
    rebuild_shader(pass, visit, combiner.visits);
    return true;
}
