/* Products, transposes, determinants and inverses. A matrix's scalars go column by column. */
#include "spirv/formulas.h"
#include "spirv/translator.h"

struct matrix {
    const ir_ref *scalars;
    uint32_t rows, columns;
};

/* A vector is one row or one column. */
static struct matrix matrix_of(struct translator *translator, struct value value, bool as_row)
{
    const struct type *type = value.type;
    require(translator, type->kind == TYPE_MATRIX || type->kind == TYPE_VECTOR,
            "an operand is no matrix");
    if (type->kind == TYPE_MATRIX)
        return (struct matrix){value.scalars, type->element->length, type->length};
    return (struct matrix){value.scalars, as_row ? 1 : type->length, as_row ? type->length : 1};
}

static ir_ref *define_matrix(struct translator *translator, instruction words, uint32_t count)
{
    require(translator, result_type(translator, words)->scalars == count,
            "a matrix operation has the wrong type");
    return define_result(translator, words);
}

void translate_product(struct translator *translator, instruction words)
{
    bool outer = opcode_of(words) == SpvOpOuterProduct;
    struct matrix left = matrix_of(translator, operand(translator, words, 3), !outer);
    struct matrix right = matrix_of(translator, operand(translator, words, 4), outer);
    require(translator, left.columns == right.rows, "the factors of a product do not match");
    ir_ref *result = define_matrix(translator, words, left.rows * right.columns);
    for (size_t column = 0; column < right.columns; column++) {
        for (size_t row = 0; row < left.rows; row++)
            *result++ = strided_dot(&translator->builder, left.scalars + row, left.rows,
                                    right.scalars + column * right.rows, right.rows);
    }
}

void translate_transpose(struct translator *translator, instruction words)
{
    struct matrix matrix = matrix_of(translator, operand(translator, words, 3), false);
    ir_ref *result = define_matrix(translator, words, matrix.rows * matrix.columns);
    for (size_t row = 0; row < matrix.rows; row++) {
        for (size_t column = 0; column < matrix.columns; column++)
            *result++ = matrix.scalars[column * matrix.rows + row];
    }
}

/* The determinant of the rows and columns in two masks. It expands along the column that leaves a
 * pair, 0 and 1 or 2 and 3, so that value numbering finds only twelve 2x2 minors in a 4x4. */
static ir_ref minor_of(struct ir_builder *builder, struct matrix matrix, unsigned rows,
                       unsigned columns)
{
    unsigned column = __builtin_ctz(columns);
    bool last = __builtin_popcount(columns) == 3 && (columns & 3) == 3;
    if (last)
        column = 31 - __builtin_clz(columns);
    unsigned others = columns & ~(1u << column);
    ir_ref sum = IR_NONE;
    bool negative = false;
    for (unsigned row = 0; row < matrix.rows; row++) {
        if (!(rows >> row & 1))
            continue;
        ir_ref term = matrix.scalars[column * matrix.rows + row];
        if (others)
            term = multiply(builder, term, minor_of(builder, matrix, rows & ~(1u << row), others));
        sum = !sum ? term : negative ? subtract(builder, sum, term) : add(builder, sum, term);
        negative = !negative;
    }
    return sum;
}

void translate_inverse(struct translator *translator, instruction words, bool only_determinant)
{
    struct ir_builder *builder = &translator->builder;
    struct matrix matrix = matrix_of(translator, operand(translator, words, 5), false);
    require(translator, matrix.rows == matrix.columns, "a matrix is not square");
    unsigned size = matrix.rows, all = (1u << size) - 1;
    ir_ref determinant = minor_of(builder, matrix, all, all);
    ir_ref *result = define_matrix(translator, words, only_determinant ? 1 : size * size);
    if (only_determinant) {
        *result = determinant;
        return;
    }
    for (unsigned column = 0; column < size; column++) {
        for (unsigned row = 0; row < size; row++) {
            ir_ref cofactor = minor_of(builder, matrix, all & ~(1u << column), all & ~(1u << row));
            *result++ = divide(builder, (row + column) % 2 ? negate(builder, cofactor) : cofactor,
                               determinant);
        }
    }
}
