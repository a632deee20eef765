/* Stands between genc and its optimiser, back end and checker, through the linker's --wrap.
 *
 *     PLANT=KIND:OPCODE   plants that fault in each program that has a place for it
 *     PLANT=list          prints the faults' names
 *     PLANT_KNOWN=FILE    the hashes of the unspoilt programs' code, which are not checked
 *
 * Each program gets a line on standard error: `code HASH` and then `same` or a verdict. */
#include "tests/check/faults/faults.h"

#include "check/differential/check.h"
#include "check/differential/trial/draw.h"
#include "passes/passes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__typeof__(pass_optimise_program) __wrap_pass_optimise_program, __real_pass_optimise_program;
__typeof__(intel_compile) __wrap_intel_compile, __real_intel_compile;
__typeof__(check_program) __wrap_check_program, __real_check_program;

struct choice {
    const struct fault *fault;
    const char *opcode;
};

static bool is_opcode(const struct fault *fault, const char *name, size_t length)
{
    for (unsigned op = 0; op < (fault->in_ir ? IR_OP_COUNT : GEN_OPCODE_COUNT); op++) {
        const char *known = fault->in_ir ? ir_ops[op].name : gen_opcodes[op].mnemonic;
        if (known && !strncmp(known, name, length) && !known[length])
            return true;
    }
    return false;
}

/* A fault in an opcode that does not exist would pass for one that the corpus has no place for. */
static void list_fault(const struct fault *fault)
{
    for (const char *name = fault->opcodes; *name; name += strspn(name, " ")) {
        int length = (int)strcspn(name, " ");
        if (!is_opcode(fault, name, length)) {
            fprintf(stderr, "the fault %s names no opcode: %.*s\n", fault->kind, length, name);
            _Exit(1);
        }
        name += length;
    }
    printf("fault %s %s\n", fault->kind, fault->opcodes);
}

static struct choice chosen_fault(void)
{
    const char *name = getenv("PLANT") ?: "";
    size_t length = strcspn(name, ":");
    const struct fault *const tables[] = {faults, modern_faults};
    for (size_t at = 0; at < ARRAY_LENGTH(tables); at++) {
        for (const struct fault *fault = tables[at]; fault->kind; fault++) {
            if (!strcmp(name, "list"))
                list_fault(fault);
            else if (name[length] && !strncmp(name, fault->kind, length) && !fault->kind[length])
                return (struct choice){fault, name + length + 1};
        }
    }
    return (struct choice){&(faults[0]), NULL};
}

/* An instruction of one of a program's shaders or binaries. */
struct site {
    uint64_t rank;
    uint32_t part, at;
};

struct sites {
    struct site *items;
    uint32_t count, capacity;
};

static void add_site(struct arena *arena, struct sites *sites, uint32_t part, uint32_t at)
{
    *APPEND(arena, *sites) = (struct site){mix(mix(part, 0), at), part, at};
}

static int compare_ranks(const void *first, const void *second)
{
    const struct site *a = first, *b = second;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static void shuffle(struct sites sites)
{
    if (sites.count)
        qsort(sites.items, sites.count, sizeof *sites.items, compare_ranks);
}

void __wrap_pass_optimise_program(struct arena *arena, const struct pass_optimiser *optimiser,
                                  struct ir_program *program)
{
    __real_pass_optimise_program(arena, optimiser, program);
    struct choice choice = chosen_fault();
    if (!choice.opcode || !choice.fault->in_ir)
        return;
    struct sites sites = {0};
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
        const struct ir_shader *shader = program->shaders[stage];
        for (ir_ref at = 1; shader && at < shader->count; at++) {
            if (!strcmp(ir_ops[shader->insts[at].op].name, choice.opcode))
                add_site(arena, &sites, stage, at);
        }
    }
    shuffle(sites);
    for (uint32_t at = 0; at < sites.count; at++) {
        if (choice.fault->in_ir(program->shaders[sites.items[at].part], sites.items[at].at))
            return;
    }
}

void __wrap_intel_compile(struct arena *arena, const struct options *options,
                          const struct ir_program *program, struct intel_result *result)
{
    __real_intel_compile(arena, options, program, result);
    struct choice choice = chosen_fault();
    if (!choice.opcode || !choice.fault->in_code)
        return;
    struct sites sites = {0};
    struct gen_program decoded[INTEL_MAX_BINARIES];
    for (uint32_t part = 0; part < result->count; part++) {
        const struct gen_binary *binary = &result->binaries[part];
        decoded[part] =
            gen_decode(arena, binary->device, (struct gen_code){binary->code, binary->size});
        for (uint32_t at = 0; at < decoded[part].count; at++) {
            const struct gen_inst *inst = &decoded[part].insts[at];
            if (!strcmp(gen_opcodes[gen_is_send(inst) ? GEN_SEND : inst->op].mnemonic,
                        choice.opcode))
                add_site(arena, &sites, part, at);
        }
    }
    shuffle(sites);
    for (uint32_t at = 0; at < sites.count; at++) {
        uint32_t part = sites.items[at].part;
        if (!choice.fault->in_code(decoded[part], sites.items[at].at))
            continue;
        struct gen_code code = gen_encode(arena, options->device, decoded[part]);
        result->binaries[part].code = code.bytes;
        result->binaries[part].size = code.size;
        return;
    }
}

static uint64_t hash_code(const struct intel_result *code)
{
    uint64_t hash = 0;
    for (const struct gen_binary *binary = code->binaries; binary < code->binaries + code->count;
         binary++) {
        hash = XXH3_64bits_withSeed(binary->code, binary->size, hash);
        hash = XXH3_64bits_withSeed(binary->layout.push,
                                    binary->layout.push_count * sizeof *binary->layout.push, hash);
    }
    return hash;
}

static bool is_known(uint64_t hash)
{
    const char *path = getenv("PLANT_KNOWN");
    FILE *file = path ? fopen(path, "rb") : NULL;
    if (!file)
        return true;
    bool found = false;
    uint64_t hashes[1024];
    for (size_t count; (count = fread(hashes, sizeof *hashes, ARRAY_LENGTH(hashes), file));) {
        while (count)
            found |= hashes[--count] == hash;
    }
    fclose(file);
    return found;
}

void __wrap_check_program(struct arena *arena, const struct check_subject *subject,
                          struct check_result results[INTEL_MAX_BINARIES])
{
    uint64_t hash = hash_code(subject->code);
    const char *verdict = "same";
    if (!is_known(hash)) {
        struct check_subject without_search = *subject;
        without_search.replay = NULL;
        __real_check_program(arena, &without_search, results);
        bool wrong = false, unchecked = false;
        for (uint32_t at = 0; at < subject->code->count; at++) {
            wrong |= results[at].verdict == VERDICT_WRONG;
            unchecked |= results[at].verdict == VERDICT_UNCHECKED;
        }
        verdict = wrong ? "WRONG" : unchecked ? "unchecked" : "right";
    }
    fprintf(stderr, "code %016" PRIx64 " %s\n", hash, verdict);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
