/* Moves scalars between bit sizes: by value, or as bits that are split and joined. */
#include "ir/formulas.h"
#include "spirv/module/module.h"

ir_ref spirv_convert(struct ir_builder *builder, ir_ref value, enum ir_type type,
                     enum ir_bit_size size)
{
    return type == IR_FLOAT ? ir_resize_float(builder, value, size)
                            : ir_resize(builder, value, size, type == IR_INT);
}

ir_ref spirv_shift_modulo(struct ir_builder *builder, unsigned op, ir_ref value, ir_ref count)
{
    uint32_t last = ir_bits(size_of(builder, value)) - 1;
    return ir_binary(builder, op, value, ir_binary_imm(builder, IR_IAND, count, last));
}

ir_ref spirv_part_of_word(struct ir_builder *builder, ir_ref bits, uint32_t byte,
                          enum ir_bit_size size)
{
    if (byte)
        bits =
            ir_binary_imm(builder, size == IR_8_BIT ? IR_EXTRACT_U8 : IR_EXTRACT_U16,
                          spirv_convert(builder, bits, IR_UINT, IR_32_BIT), byte / bytes_in(size));
    return spirv_convert(builder, bits, IR_UINT, size);
}

static void split(struct ir_builder *builder, ir_ref whole, uint32_t total, enum ir_bit_size size,
                  ir_ref *parts)
{
    ir_ref words[2] = {whole};
    if (total > 4)
        spirv_to_words(builder, whole, IR_UINT, words);
    for (uint32_t byte = 0; byte < total; byte += bytes_in(size))
        *parts++ = spirv_part_of_word(builder, words[byte / 4], byte % 4, size);
}

static ir_ref join(struct ir_builder *builder, const ir_ref *parts, enum ir_bit_size part_size,
                   enum ir_bit_size size)
{
    uint32_t count = bytes_in(size) / bytes_in(part_size);
    if (count <= 1)
        return parts[0];
    if (size == IR_64_BIT) {
        ir_ref low = join(builder, parts, part_size, IR_32_BIT);
        return ir_binary(builder, IR_PACK_64, low,
                         join(builder, parts + count / 2, part_size, IR_32_BIT));
    }
    if (part_size == IR_16_BIT)
        return ir_binary(builder, IR_PACK_32, parts[0], parts[1]);
    ir_ref whole = spirv_convert(builder, parts[0], IR_UINT, size);
    for (uint32_t at = 1; at < count; at++) {
        ir_ref part = spirv_convert(builder, parts[at], IR_UINT, size);
        whole = ir_binary(builder, IR_IOR, whole, ir_binary_imm(builder, IR_ISHL, part, 8 * at));
    }
    return whole;
}

void spirv_recast(struct ir_builder *builder, const ir_ref *from, uint32_t count,
                  enum ir_bit_size size, ir_ref *to)
{
    enum ir_bit_size old_size = size_of(builder, from[0]);
    uint32_t old_bytes = bytes_in(old_size), new_bytes = bytes_in(size);
    for (uint32_t byte = 0; byte < count * old_bytes; byte += MAX(old_bytes, new_bytes)) {
        if (old_bytes > new_bytes)
            split(builder, from[byte / old_bytes], old_bytes, size, &to[byte / new_bytes]);
        else
            to[byte / new_bytes] = join(builder, &from[byte / old_bytes], old_size, size);
    }
}

uint32_t spirv_to_words(struct ir_builder *builder, ir_ref value, enum ir_type type,
                        ir_ref words[2])
{
    bool is_wide = size_of(builder, value) == IR_64_BIT;
    words[0] = spirv_convert(builder, value, is_wide ? IR_UINT : type, IR_32_BIT);
    if (is_wide)
        words[1] = ir_unary(builder, IR_UNPACK_64_Y, value);
    return 1 + is_wide;
}

ir_ref spirv_from_words(struct ir_builder *builder, const ir_ref words[2], enum ir_type type,
                        enum ir_bit_size size)
{
    return size == IR_64_BIT ? ir_binary(builder, IR_PACK_64, words[0], words[1])
                             : spirv_convert(builder, words[0], type, size);
}

const ir_ref *spirv_words_of(struct spirv_translator *translator, uint32_t id, uint32_t count)
{
    struct spirv_value value = value_of(translator, id);
    require(translator, value.type->scalars >= count, "an operand has too few components");
    if (!value.type->has_sizes)
        return value.scalars;
    ir_ref *words = spirv_new_scalars(translator, count);
    for (uint32_t at = 0; at < count; at++)
        words[at] =
            spirv_convert(&translator->builder, value.scalars[at], value.type->scalar, IR_32_BIT);
    return words;
}

static void pack(struct spirv_translator *translator, const struct spirv_type *type,
                 const ir_ref *scalars, uint32_t *words, uint32_t offset)
{
    count_work(translator, 1);
    if (type->kind == TYPE_SCALAR) {
        uint64_t bits = ir_constant(inst_at(translator, *scalars));
        words[offset / 4] |= (uint32_t)bits << 8 * (offset % 4);
        if (type->bit_size == IR_64_BIT)
            words[offset / 4 + 1] = (uint32_t)(bits >> 32);
    }
    for (uint32_t at = 0; at < type->length; at++) {
        const struct spirv_field *field = type->fields ? &type->fields[at] : NULL;
        const struct spirv_type *part = field ? field->type : type->element;
        pack(translator, part, scalars, words,
             offset + (field ? field->packed_offset : at * part->packed_size));
        scalars += part->scalars;
    }
}

void spirv_pack_constant(struct spirv_translator *translator, struct spirv_value value,
                         uint32_t *words)
{
    pack(translator, value.type, value.scalars, words, 0);
}
