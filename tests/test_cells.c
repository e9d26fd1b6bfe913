/* The reference's cells against cases worked out from the equations, and the plan's geometry. */
#include <math.h>

#include "base/half.h"
#include "kernels/neocognitron/reference/layers.h"
#include "kernels/neocognitron/verdict.h"
#include "tests/support/agreement.h"
#include "tests/support/harness.h"

static const float CLOSE = 2e-6F;

/* One V-cell and one S-cell on a 2×2 plane. */
static float stage_answer(ncg_filter filter, float *v)
{
    static const float c[] = {0.25F, 0.25F, 0.25F, 0.25F};
    float x[] = {1, 1, 1, 0};
    filter.inhibitor = 1;
    ncg_plan plan = {
        .layer_count = 3,
        .layers = {{.planes = 1, .side = 2},
                   {NCG_LAYER_INHIBITION, .planes = 1, .side = 1, .window = 2, .inhibition = {c}},
                   {NCG_LAYER_FILTER, .planes = 1, .side = 1, .window = 2, .filter = filter}}};
    float s = NAN;
    float *cells[] = {x, v, &s};
    ncg_reference_layer(&plan, 1, NULL, cells);
    ncg_reference_layer(&plan, 2, NULL, cells);
    return s;
}

START_TEST(divisive_cell)
{
    static const float a[] = {1, 2, 3, 4};
    float b = 2;
    float theta = 0.75F;
    float v;
    ncg_filter filter = {NCG_FILTER_DIVISIVE, .a = a, .b = &b, .theta = &theta};
    /* v = √¾;  s = 3·(7 / (1 + 1.5·v) − 1) */
    ck_assert_float_eq_tol(stage_answer(filter, &v), 6.134255F, CLOSE);
    ck_assert_float_eq_tol(v, 0.8660254F, CLOSE);
    b = 10; /* 7 / 7.495 is below 1 */
    ck_assert_float_eq(stage_answer(filter, &v), 0);
}
END_TEST

START_TEST(subtractive_cell)
{
    static const float a[] = {1, -0.25F, 0.5F, 9};
    float v;
    ncg_filter filter = {NCG_FILTER_SUBTRACTIVE, .a = a, .inhibition = 0.5F, .softness = 0.4F};
    /* (1.25 − 0.4330127) / 1.2660254 */
    ck_assert_float_eq_tol(stage_answer(filter, &v), 0.6453167F, CLOSE);
    filter.inhibition = 1.5F;
    ck_assert_float_eq(stage_answer(filter, &v), 0);
}
END_TEST

/* The four cells of a layer that reads the planes {1 2 / 3 4} and {0 0 / 0 2}. */
static void answer_to_two_planes(ncg_layer layer, float out[8])
{
    float x[] = {1, 2, 3, 4, 0, 0, 0, 2};
    layer.side = 2;
    ncg_plan plan = {.layer_count = 2, .layers = {{.planes = 2, .side = 2}, layer}};
    ncg_reference_layer(&plan, 1, NULL, (float *[]){x, out});
}

START_TEST(pools_and_mix)
{
    static const float d[] = {0.81F, 0.9F, 0.81F, 0.9F, 1, 0.9F, 0.81F, 0.9F, 0.81F};
    static const float axis[] = {0.75F, 0.25F, 0.5F, 0.5F};
    static const float m[] = {2, -3};
    float u[8];
    answer_to_two_planes((ncg_layer){NCG_LAYER_POOL, .planes = 2, .window = 3, .start = {-1, 0},
                                     .pool = {NCG_POOL_SATURATING, .d = d}},
                         u);
    /* With zeros outside, z = 1 + 0.9·2 + 0.9·3 + 0.81·4 = 8.74. */
    ck_assert_float_eq_tol(u[0], 8.74F / 9.74F, CLOSE);
    ck_assert_float_eq_tol(u[4], 1.62F / 2.62F, CLOSE);
    answer_to_two_planes(
        (ncg_layer){NCG_LAYER_POOL, .planes = 2, .window = 2, .pool = {NCG_POOL_RMS, .axis = axis}},
        u);
    /* Row 0, column 1: ¾·(½·1 + ½·4) + ¼·(½·9 + ½·16) = 5. */
    ck_assert_float_eq_tol(u[1], sqrtf(5), CLOSE);
    ck_assert_float_eq_tol(u[7], 1, CLOSE);
    answer_to_two_planes((ncg_layer){NCG_LAYER_FILTER, .planes = 1, .window = 1, .start = {0, 1},
                                     .filter = {NCG_FILTER_LINEAR, .a = m}},
                         u);
    ck_assert_float_eq(u[2], 6);
    ck_assert_float_eq(u[3], 2);
}
END_TEST

/* With both blurs (¼ ½ ¼), an upright edge from 0 to 1 gives e = ∓¼ beside it. There r² = 3/64, one
 * column further 1/64, and elsewhere 0. */
START_TEST(contrast_cell)
{
    static const float taps[] = {0.25F, 0.5F, 0.25F};
    static float x[NEOCOG_CROP_BYTES];
    static float out[NEOCOG_CROP_BYTES];
    ncg_plan plan = {.layer_count = 2,
                     .layers = {{.planes = 1, .side = NEOCOG_SIDE},
                                {NCG_LAYER_CONTRAST, .planes = 1, .side = NEOCOG_SIDE,
                                 .contrast = {0.5F, 0.5F, {1, taps}, {1, taps}}}}};
    for (int i = 0; i < NEOCOG_CROP_BYTES; i++) {
        x[i] = i % NEOCOG_SIDE >= 30;
    }
    ncg_reference_layer(&plan, 1, NULL, (float *[]){x, out});
    float r = sqrtf(3) / 8;
    float expected = 0.25F / (r + 0.5F * 2 * (r + 0.125F) / NEOCOG_SIDE + 1e-6F);
    ck_assert_float_eq_tol(out[30], expected, CLOSE);
    ck_assert_float_eq_tol(out[NEOCOG_SIDE * 20 + 29], -expected, CLOSE);
    ck_assert_float_eq(out[31], 0);
}
END_TEST

START_TEST(cosine_readout)
{
    static const float u[] = {4, 5};
    static const float mean[] = {1, 1};
    /* f = (3, 4), and the first direction is halved: |W·f|² = 25 − (0.866·3)² = 18.25. */
    uint16_t basis[] = {ncg_half_from_float(0.8660254F), 0};
    uint16_t templates[] = {0, ncg_half_from_float(1), ncg_half_from_float(-0.5F), 0};
    ncg_plan plan = {.layer_count = 1,
                     .layers = {{.planes = 2, .side = 1}},
                     .readout = {NCG_READOUT_COSINE, .answers = 2, .mean = mean, .rank = 1,
                                 .basis = basis, .templates = templates}};
    float answers[2];
    ncg_reference_answers(&plan, u, answers);
    ck_assert_float_eq_tol(answers[0], 4 / sqrtf(18.25F), 2e-4F);
    ck_assert_float_eq_tol(answers[1], -1.5F / sqrtf(18.25F), 2e-4F);
}
END_TEST

START_TEST(verdicts)
{
    static const int32_t owner[] = {2, -1, 0, 2, 3};
    static const float answers[] = {0.2F, 0.9F, 0.5F, 0.5F, -0.1F};
    float scores[4];
    ncg_owned_scores(&(ncg_readout){.outputs = 4, .answers = 5, .owner = owner}, answers, scores);
    neocog_candidate best[5];
    ncg_best_candidates(scores, 4, 5, best);
    static const neocog_candidate expected[] = {{0, 0.5F}, {2, 0.5F}, {1, 0}, {3, -0.1F}, {-1, 0}};
    ck_assert_mem_eq(best, expected, sizeof best);

    static uint8_t crops[16 * NEOCOG_CROP_BYTES];
    sample_crops(crops, 16, 3);
    for (int i = 0; i < 16; i++) {
        ck_assert_int_eq(ncg_featureless(crops + i * NEOCOG_CROP_BYTES), i >= 13);
    }
}
END_TEST

START_TEST(chapter_geometry)
{
    ncg_network network;
    ncg_error error;
    ck_assert_int_eq(ncg_network_load(&network, "chapter", &error), NEOCOG_OK);
    const ncg_layer *layers = network.plan.layers;
    static const int first_starts[] = {0, 3, 5, 8, 10, 13};
    static const int last_starts[] = {0, 2, 3, 5, 6, 8, 9};
    ck_assert_mem_eq(layers[2].start, first_starts, sizeof first_starts);
    ck_assert_int_eq(layers[2].start[20], 50);
    ck_assert_mem_eq(layers[8].start, last_starts, sizeof last_starts);
    ck_assert_int_eq(layers[3].start[0], -2);
    ck_assert_int_eq(layers[9].start[0], 2);
    ck_assert_int_eq(layers[8].needed.count, 3);
    ck_assert_int_eq(layers[5].needed.count, 12);
    ck_assert_double_eq_tol(ncg_plan_operations(&network.plan, 2), 2.0 * 144 * 51 * 4655, 3e5);
    ncg_network_release(&network);
}
END_TEST

START_TEST(halves_round_to_the_nearest)
{
    for (uint16_t half = 0; half < 0x7bff; half++) {
        float low = ncg_half_to_float(half);
        float high = ncg_half_to_float(half + 1);
        if (ncg_half_from_float(-low) != (half | 0x8000) ||
            ncg_half_from_float(low + (high - low) * 0.49F) != half ||
            ncg_half_from_float((low + high) / 2) != half + half % 2) {
            ck_abort_msg("wrong near %#x", half);
        }
    }
    ck_assert_float_eq(ncg_half_to_float(1), 0x1p-24F);
    ck_assert_float_eq(ncg_half_to_float(0xc100), -2.5F);
    ck_assert_float_eq(ncg_half_to_float(ncg_half_from_float(1e9F)), 65504);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, divisive_cell);
    tcase_add_test(tests, subtractive_cell);
    tcase_add_test(tests, pools_and_mix);
    tcase_add_test(tests, contrast_cell);
    tcase_add_test(tests, cosine_readout);
    tcase_add_test(tests, verdicts);
    tcase_add_test(tests, chapter_geometry);
    tcase_add_test(tests, halves_round_to_the_nearest);
}
