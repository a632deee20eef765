/* Advanced blending against the formulas of KHR_blend_equation_advanced, followed step by step. */
#include "ir/evaluate.h"
#include "tests/compiler/spirv/running.h"

#include <math.h>
#include <stdlib.h>

static double separable(enum ir_blend_equation equation, double s, double d)
{
    switch (equation) {
    case IR_BLEND_MULTIPLY: return s * d;
    case IR_BLEND_SCREEN: return s + d - s * d;
    case IR_BLEND_OVERLAY: return d <= 0.5 ? 2 * s * d : 1 - 2 * (1 - s) * (1 - d);
    case IR_BLEND_DARKEN: return fmin(s, d);
    case IR_BLEND_LIGHTEN: return fmax(s, d);
    case IR_BLEND_COLOR_DODGE: return d <= 0 ? 0 : s < 1 ? fmin(1, d / (1 - s)) : 1;
    case IR_BLEND_COLOR_BURN: return d >= 1 ? 1 : s > 0 ? 1 - fmin(1, (1 - d) / s) : 0;
    case IR_BLEND_HARD_LIGHT: return separable(IR_BLEND_OVERLAY, d, s);
    case IR_BLEND_SOFT_LIGHT:
        return s <= 0.5    ? d - (1 - 2 * s) * d * (1 - d)
               : d <= 0.25 ? d + (2 * s - 1) * d * ((16 * d - 12) * d + 3)
                           : d + (2 * s - 1) * (sqrt(d) - d);
    case IR_BLEND_DIFFERENCE: return fabs(d - s);
    default: return s + d - 2 * s * d;
    }
}

static double least(const double *color)
{
    return fmin(fmin(color[0], color[1]), color[2]);
}

static double greatest(const double *color)
{
    return fmax(fmax(color[0], color[1]), color[2]);
}

static double luminosity(const double *color)
{
    return 0.30 * color[0] + 0.59 * color[1] + 0.11 * color[2];
}

static void set_saturation(double *color, const double *model)
{
    double low = least(color), range = greatest(color) - low;
    for (int at = 0; at < 3; at++)
        color[at] = range > 0 ? (color[at] - low) * (greatest(model) - least(model)) / range : 0;
}

static void set_luminosity(double *color, const double *model)
{
    double grey = luminosity(model), shift = grey - luminosity(color);
    for (int at = 0; at < 3; at++)
        color[at] += shift;
    double low = least(color), high = greatest(color);
    for (int at = 0; at < 3; at++) {
        if (low < -1e-9)
            color[at] = grey + (color[at] - grey) * grey / (grey - low);
        if (high > 1 + 1e-9)
            color[at] = grey + (color[at] - grey) * (1 - grey) / (high - grey);
    }
}

static void blend(enum ir_blend_equation equation, const float *source, const float *target,
                  float *result)
{
    double s[3], d[3], mixed[3], both = (double)source[3] * target[3];
    for (int at = 0; at < 3; at++) {
        s[at] = source[3] ? source[at] / source[3] : 0;
        d[at] = target[3] ? target[at] / target[3] : 0;
        mixed[at] = equation < IR_BLEND_HSL_HUE ? separable(equation, s[at], d[at])
                    : equation == IR_BLEND_HSL_HUE || equation == IR_BLEND_HSL_COLOR ? s[at]
                                                                                     : d[at];
    }
    if (equation == IR_BLEND_HSL_HUE || equation == IR_BLEND_HSL_SATURATION)
        set_saturation(mixed, equation == IR_BLEND_HSL_HUE ? d : s);
    if (equation >= IR_BLEND_HSL_HUE)
        set_luminosity(mixed, equation == IR_BLEND_HSL_LUMINOSITY ? s : d);
    for (int at = 0; at < 3; at++)
        result[at] =
            (float)(mixed[at] * both + s[at] * (source[3] - both) + d[at] * (target[3] - both));
    result[3] = (float)(source[3] + target[3] - both);
}

/* Multiplied by its alpha. Eighths and greys reach the edges between the formulas' cases. */
static void draw_color(unsigned *seed, float *color)
{
    static const float alphas[] = {0, 0.25f, 0.5f, 1, 1};
    color[3] = alphas[rand_r(seed) % ARRAY_LENGTH(alphas)];
    bool grey = rand_r(seed) % 6 == 0;
    for (int at = 0; at < 3; at++)
        color[at] = grey && at ? color[0] : (float)(rand_r(seed) % 9) / 8 * color[3];
}

static void check_equations(struct reading *reading, const char *layout, uint32_t equations)
{
    struct run *run = prepare_run(
        reading,
        translated(reading,
                   arena_format(
                       &reading->arena,
                       "[fragment shader]\n#version 320 es\nuniform highp vec4 source;\n"
                       "layout(%s) out;\nout highp vec4 color;\nvoid main() { color = source; }\n",
                       layout)));
    unsigned seed = 1;
    for (uint32_t mode = 0; mode <= IR_BLEND_EQUATION_COUNT; mode++) {
        for (int trial = 0; trial < 200 && (!mode || equations >> (mode - 1) & 1); trial++) {
            float source[4], target[4], expected[4];
            draw_color(&seed, source);
            draw_color(&seed, target);
            *member_words(run, "gl_AdvancedBlendMode") = mode;
            set_floats(member_words(run, "source"), source, 4);
            set_floats(run->target, target, 4);
            run_shader(run, STAGE_FRAGMENT, 1);
            if (mode)
                blend(mode - 1, source, target, expected);
            assert_floats(run->outputs[0], mode ? expected : source, 4);
        }
    }
}

static void all_equations_match_the_specification(void **state)
{
    check_equations(*state, "blend_support_all_equations", (1u << IR_BLEND_EQUATION_COUNT) - 1);
}

static void any_few_equations_do_too(void **state)
{
    check_equations(*state, "blend_support_overlay", 1u << IR_BLEND_OVERLAY);
    check_equations(*state,
                    "blend_support_screen, blend_support_difference, blend_support_hsl_color",
                    1u << IR_BLEND_SCREEN | 1u << IR_BLEND_DIFFERENCE | 1u << IR_BLEND_HSL_COLOR);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(all_equations_match_the_specification),
        READING_TEST(any_few_equations_do_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
