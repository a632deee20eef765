/* The tables of opcodes and sampler messages, indexed by the hardware's codes. */
#include "intel/isa/messages.h"

const struct gen_opcode_info gen_opcodes[GEN_OPCODE_COUNT] = {
#define X(name, mnemonic, code, form, sources, traits) \
    [code] = {mnemonic, GEN_FORM_##form, sources, traits},
    GEN_OPCODES(X)
#undef X
};

const struct gen_sampler_info gen_sampler_messages[32] = {
#define X(name, mnemonic, code, parameters) [code] = {mnemonic, parameters},
    GEN_SAMPLER_MESSAGES(X)
#undef X
};
