/* The shape of each instruction and declaration, as the printer, parser and validator see it. */
#ifndef IR_FORM_H
#define IR_FORM_H

#include "ir/ir.h"

enum ir_operand_kind {
    IR_OPERAND_SOURCE,
    IR_OPERAND_NUMBER,
    IR_OPERAND_SIGNED,
    IR_OPERAND_LOCATION,
    IR_OPERAND_WORD,
};

/* A source, or an immediate: some bits of `index` or `detail`. */
struct ir_operand {
    const char *label;
    enum ir_operand_kind kind;
    uint8_t place;    /* The source's number, or the immediate's lowest bit; `detail` is from 32. */
    uint8_t bits;     /* Of an immediate. */
    uint8_t type;     /* Of a source: enum ir_type. */
    uint8_t fallback; /* The value of an optional immediate that is left out. */
    bool optional;    /* Not printed if absent, or equal to `fallback`. */
    bool labelled;    /* Printed with its label even if it directly follows the one before. */
    const char *const *words; /* The names of a word's values, up to a NULL. */
};

/* Gives operand `which` of the opcode, in the order of the text; false past the last. */
bool ir_operand_of(unsigned op, unsigned which, struct ir_operand *operand);

uint32_t ir_get_immediate(const struct ir_inst *inst, const struct ir_operand *operand);
void ir_set_immediate(struct ir_inst *inst, const struct ir_operand *operand, uint32_t value);

enum ir_field_kind { IR_FIELD_NUMBER, IR_FIELD_WORD, IR_FIELD_BOOL, IR_FIELD_BIT };

/* A member of a program, resource or symbol. Numbers, words and bits are 32 bits wide. */
struct ir_field {
    const char *label; /* NULL ends a table. */
    enum ir_field_kind kind;
    size_t offset;
    uint32_t value; /* Of a number that is left out; of a bit, its mask. */
    const char *const *words;
};

extern const struct ir_field ir_program_fields[], ir_resource_fields[], ir_symbol_fields[];
extern const char *const ir_resource_words[], *const ir_symbol_words[];

uint32_t ir_get_field(const void *record, const struct ir_field *field);
void ir_set_field(void *record, const struct ir_field *field, uint32_t value);

/* The name of `value`, or NULL if it has none. */
const char *ir_word(const char *const *words, uint32_t value);

#endif
