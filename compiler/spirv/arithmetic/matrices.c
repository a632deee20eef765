/* Products, transposes, determinants and inverses. A matrix's scalars go column by column. */
#include "ir/formulas.h"
#include "spirv/arithmetic/arithmetic.h"

struct matrix {
    const ir_ref *scalars;
    uint32_t rows, columns;
};

/* A vector is one row or one column. */
static struct matrix matrix_of(struct spirv_translator *translator, struct spirv_value value,
                               bool as_row)
{
    const struct spirv_type *type = value.type;
    require(translator, type->kind == TYPE_MATRIX || type->kind == TYPE_VECTOR,
            "an operand is no matrix");
    if (type->kind == TYPE_MATRIX)
        return (struct matrix){value.scalars, type->element->length, type->length};
    return (struct matrix){value.scalars, as_row ? 1 : type->length, as_row ? type->length : 1};
}

static ir_ref *define_matrix(struct spirv_translator *translator, spirv_instruction words,
                             uint32_t count)
{
    require(translator, result_type(translator, words)->scalars == count,
            "a matrix operation has the wrong type");
    return spirv_define_result(translator, words);
}

/* A product of two matrices, kept so that its use on a vector can be regrouped. */
struct spirv_product {
    const struct spirv_product *earlier;
    struct matrix left, right;
    const ir_ref *scalars;
    ir_ref scope;
};

static const struct spirv_product *find_product(const struct spirv_translator *translator,
                                                struct matrix matrix)
{
    enum { MAX_SEARCHED = 16 };
    const struct spirv_product *product = translator->products;
    for (unsigned searched = 0; product && searched < MAX_SEARCHED; searched++) {
        /* Elsewhere, the vector may be in a loop that the product is outside. */
        if (product->scope == translator->builder.scope && product->left.rows == matrix.rows &&
            product->right.columns == matrix.columns &&
            !memcmp(product->scalars, matrix.scalars,
                    sizeof(ir_ref) * matrix.rows * matrix.columns))
            return product;
        product = product->earlier;
    }
    return NULL;
}

/* (A * B) * v becomes A * (B * v), and v * (A * B) likewise: for 4x4 matrices that is 32
 * operations in place of 80, once the product is found dead. */
static struct matrix multiply_matrices(struct spirv_translator *translator, struct matrix left,
                                       struct matrix right, uint32_t *regroupings)
{
    const struct spirv_product *product = NULL;
    if (*regroupings && (right.columns == 1 || left.rows == 1))
        product = find_product(translator, right.columns == 1 ? left : right);
    *regroupings -= product != NULL;
    if (product && right.columns == 1)
        return multiply_matrices(translator, product->left,
                                 multiply_matrices(translator, product->right, right, regroupings),
                                 regroupings);
    if (product)
        return multiply_matrices(translator,
                                 multiply_matrices(translator, left, product->left, regroupings),
                                 product->right, regroupings);
    ir_ref *scalars = spirv_new_scalars(translator, left.rows * right.columns), *next = scalars;
    for (size_t column = 0; column < right.columns; column++) {
        for (size_t row = 0; row < left.rows; row++)
            *next++ = ir_fdot_strided(&translator->builder, left.scalars + row, left.rows,
                                      right.scalars + column * right.rows, right.rows);
    }
    return (struct matrix){scalars, left.rows, right.columns};
}

void spirv_translate_product(struct spirv_translator *translator, spirv_instruction words)
{
    enum { MAX_REGROUPINGS = 6 };
    bool outer = opcode_of(words) == SpvOpOuterProduct;
    struct matrix left = matrix_of(translator, operand(translator, words, 3), !outer);
    struct matrix right = matrix_of(translator, operand(translator, words, 4), outer);
    const struct spirv_type *type = result_type(translator, words);
    require(translator, left.columns == right.rows && type->scalars == left.rows * right.columns,
            "the factors of a product do not match");
    bool exact = translator->builder.flags & IR_EXACT || translator->has_invariants;
    struct matrix result =
        multiply_matrices(translator, left, right, &(uint32_t){exact ? 0 : MAX_REGROUPINGS});
    define_value(translator, words[2], (struct spirv_value){type, result.scalars});
    if (!exact && opcode_of(words) == SpvOpMatrixTimesMatrix) {
        struct spirv_product *product = NEW(translator->arena, struct spirv_product);
        *product = (struct spirv_product){translator->products, left, right, result.scalars,
                                          translator->builder.scope};
        translator->products = product;
    }
}

void spirv_translate_transpose(struct spirv_translator *translator, spirv_instruction words)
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
            term = ir_fmul(builder, term, minor_of(builder, matrix, rows & ~(1u << row), others));
        sum = !sum ? term : negative ? ir_fsub(builder, sum, term) : ir_fadd(builder, sum, term);
        negative = !negative;
    }
    return sum;
}

void spirv_translate_inverse(struct spirv_translator *translator, spirv_instruction words,
                             bool only_determinant)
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
            *result++ = ir_fdiv(builder, (row + column) % 2 ? ir_fneg(builder, cofactor) : cofactor,
                                determinant);
        }
    }
}
