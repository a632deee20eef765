/* The tables of opcodes and sampler messages. */
#include "intel/isa/messages.h"

const struct gen_opcode_info gen_opcodes[GEN_OPCODE_COUNT] = {
#define X(name, mnemonic, form, sources, cost, traits) \
    [GEN_##name] = {mnemonic, GEN_FORM_##form, sources, GEN_COST_##cost, traits},
    GEN_OPCODES(X)
#undef X
};

const struct gen_sampler_info gen_sampler_messages[32] = {
#define X(name, mnemonic, code, parameters) [code] = {mnemonic, parameters},
    GEN_SAMPLER_MESSAGES(X)
#undef X
};
