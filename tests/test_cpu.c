/* What the `cpu` back end promises beyond agreeing with the reference on the sample networks. */
#include <stdio.h>
#include <stdlib.h>

#include "base/half.h"
#include "base/random.h"
#include "kernels/neocognitron/cpu/isa.h"
#include "kernels/neocognitron/window_sums.h"
#include "neocog/model/model.h"
#include "tests/support/agreement.h"
#include "tests/support/harness.h"

enum { PEOPLE = 29, FACES = 27 };
static const float FP32 = 1e-4F;

static int allocations_left = -1; /* negative: no limit */

void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size);

void *__wrap_calloc(size_t count, size_t size)
{
    return allocations_left >= 0 && allocations_left-- == 0 ? NULL : __real_calloc(count, size);
}

static int between(ncg_random *random, int low, int high)
{
    return low + (int)ncg_random_below(random, (size_t)(high - low) + 1);
}

static ncg_engine *prepared(const ncg_plan *plan, const ncg_settings *settings)
{
    ncg_engine *engine = NULL;
    ncg_error error;
    ck_assert_msg(ncg_backend_cpu.prepare(plan, settings, &engine, &error) == NEOCOG_OK, "%s",
                  error.text);
    return engine;
}

static void run(ncg_engine *engine, ncg_job job)
{
    ncg_error error;
    ck_assert_msg(ncg_backend_cpu.run(engine, &job, &error) == NEOCOG_OK, "%s", error.text);
}

static void score(ncg_engine *engine, const uint8_t *crops, size_t count, float *scores)
{
    run(engine, (ncg_job){.crops = {crops, count, 0}, .layer = NCG_TO_SCORES, .scores = scores});
}

static bool same_bits(const void *one, const void *other, size_t bytes)
{
    return memcmp(one, other, bytes) == 0;
}

static bool uses(const ncg_plan *plan, const ncg_settings *settings, const char *kernel)
{
    ncg_engine *engine = prepared(plan, settings);
    bool found = strstr(ncg_backend_cpu.kernels(engine), kernel) != NULL;
    ncg_backend_cpu.release(engine);
    return found;
}

static void described(const char *text, uint64_t seed, ncg_network *network)
{
    ncg_error error;
    ck_assert_msg(ncg_network_compile(network, text, "test", &error) == NEOCOG_OK, "%s",
                  error.text);
    sample_weights(network, PEOPLE, seed);
}

static void assert_agrees(const ncg_network *network, ncg_isa isa, const uint8_t *crop, int layer)
{
    ncg_settings settings = {.threads = ncg_threads_new(3), .isa = isa};
    ncg_error why;
    ck_assert_msg(
        agrees(&ncg_backend_cpu, &settings, &network->plan, crop, 1, 1, layer, FP32, &why),
        "%s, for\n%s", why.text, network->text);
    ncg_threads_free(settings.threads);
}

/* Also an engine that has run other faces, and to another layer, gives the same. */
START_TEST(bits_depend_on_the_face_alone)
{
    static const struct {
        int threads;
        size_t first, count;
    } runs[] = {{1, 26, 1}, {2, 5, 2}, {3, 0, 1}, {7, 13, 2}, {16, 9, 1}, {3, 20, 7}};
    static uint8_t crops[FACES][NEOCOG_CROP_BYTES];
    sample_crops(crops[0], FACES, 3);
    for (int which = 0; which < SAMPLE_NETWORKS; which++) {
        ncg_network network;
        sample_network(which, PEOPLE, &network);
        ncg_settings settings = {.isa = (ncg_isa)_i};
        float expected[FACES][PEOPLE];
        ncg_engine *engine = prepared(&network.plan, &settings);
        score(engine, crops[0], FACES, expected[0]);
        ncg_backend_cpu.release(engine);

        for (size_t i = 0; i < NCG_COUNT(runs); i++) {
            settings.threads = ncg_threads_new(runs[i].threads);
            engine = prepared(&network.plan, &settings);
            float given[FACES][PEOPLE];
            float input[NEOCOG_CROP_BYTES];
            score(engine, crops[1], 1, given[0]);
            run(engine, (ncg_job){.crops = {crops[2], 1, 0}, .layer = 0, .cells = input});
            score(engine, crops[runs[i].first], runs[i].count, given[0]);
            ck_assert_msg(same_bits(given, expected[runs[i].first], runs[i].count * sizeof *given),
                          "%s differs on %d threads", network.name, runs[i].threads);
            ncg_backend_cpu.release(engine);
            ncg_threads_free(settings.threads);
        }
        ncg_network_release(&network);
    }
}
END_TEST

START_TEST(the_built_in_networks_are_fused_unless_forbidden)
{
    for (int which = SAMPLE_CHAPTER; which <= SAMPLE_ROBUST; which++) {
        ncg_network network;
        sample_network(which, PEOPLE, &network);
        const char *kernel = which == SAMPLE_CHAPTER ? "stage 2 fused Fourier" : "fused Toom-Cook";
        ck_assert(uses(&network.plan, &(ncg_settings){0}, kernel));
        ck_assert(!uses(&network.plan, &(ncg_settings){.general = true}, "fused"));
        ncg_network_release(&network);
    }
}
END_TEST

START_TEST(bands_of_any_shape_agree)
{
    ncg_random random = {(uint64_t)_i};
    uint8_t crop[NEOCOG_CROP_BYTES];
    sample_crops(crop, 1, 4);
    for (int trial = 0; trial < 12; trial++) {
        int window = 4 + trial % 4;
        bool inside = trial % 3 == 0;
        int planes = between(&random, 1, 35);
        int pooled = between(&random, 1, 14);
        char text[1024];
        snprintf(text, sizeof text,
                 "name=bands\n%s[filter]\nplanes=%d\nside=%d\nwindow=%d\nedge=%s\nc=ones\n"
                 "output=subtractive\ninhibition=0.05\nsoftness=0.1\nlearning=whitened-windows\n"
                 "samples=500\nrounds=2\nridge=0.3\n[pool]\nside=%d\nwindow=%d\noutput=rms\n"
                 "d=gaussian\nsigma=0.6\n[readout]\nkind=strongest-plane\n",
                 trial < 8 ? "[contrast]\ngamma=0.5\nsurround=1\nspread=19\nfloor=0.2\n" : "",
                 planes, inside ? NEOCOG_SIDE + 1 - window : NEOCOG_SIDE, window,
                 inside ? "inside" : "zeros", pooled, between(&random, 2, 40));
        ncg_network network;
        described(text, ncg_random_bits(&random), &network);
        ck_assert(uses(&network.plan, &(ncg_settings){0}, "Toom-Cook"));
        assert_agrees(&network, (ncg_isa)_i, crop, network.plan.layer_count - 1);
        ncg_network_release(&network);
    }
}
END_TEST

#define MIRRORED ".1 .2 .3 .2 .1 .4 .5 .6 .5 .4 .7 .8 .9 .8 .7 .4 .5 .6 .5 .4 .1 .2 .3 .2 .1"
#define SEED_CELLS                                                                                 \
    "output=divisive\nc=mean\nlearning=seed-cells\nrate=1e4\ncolumns=all\nactive=0.3\n"

START_TEST(fourier_tiles_of_any_shape_agree)
{
    ncg_random random = {(uint64_t)_i};
    uint8_t crop[NEOCOG_CROP_BYTES];
    sample_crops(crop, 1, 5);
    int transformed = 0;
    for (int trial = 0; trial < 10; trial++) {
        int input = between(&random, 17, 26);
        int window = between(&random, 5, 9);
        bool inside = trial % 2 == 0;
        int side = (inside ? input - window + 1 : input) - between(&random, 0, 2);
        int first_planes = between(&random, 13, 20);
        char text[1024];
        snprintf(text, sizeof text,
                 "name=tiles\n[filter]\nplanes=%d\nside=%d\nwindow=3\nedge=inside\n" SEED_CELLS
                 "[pool]\nside=%d\nwindow=5\noutput=saturating\nd=" MIRRORED "\n"
                 "[filter]\nplanes=%d\nside=%d\nwindow=%d\nedge=%s\n" SEED_CELLS
                 "[pool]\nside=%d\nwindow=9\noutput=%s\nd=mean\n[readout]\nkind=strongest-plane\n",
                 first_planes, input, input, between(&random, 13, 26), side, window,
                 inside ? "inside" : "zeros", 1 + trial % 3, trial % 4 ? "saturating" : "rms");
        ncg_network network;
        described(text, ncg_random_bits(&random), &network);
        transformed += uses(&network.plan, &(ncg_settings){0}, "Fourier");
        assert_agrees(&network, (ncg_isa)_i, crop, network.stages[1].filter);
        assert_agrees(&network, (ncg_isa)_i, crop, network.stages[1].filter + 1);
        ncg_network_release(&network);
    }
    ck_assert_int_ge(transformed, 5);
}
END_TEST

/* There the transform's rounding, times the huge weights, would pass for an answer. */
START_TEST(empty_windows_beside_bright_ones_stay_silent)
{
    uint8_t crop[NEOCOG_CROP_BYTES];
    sample_crops(crop, 1, 6);
    for (int i = 0; i < NEOCOG_CROP_BYTES; i++) {
        crop[i] = i / NEOCOG_SIDE < 12 || i % NEOCOG_SIDE > 46 ? crop[i] : 0;
    }
    ncg_network network;
    sample_network(SAMPLE_CHAPTER, PEOPLE, &network);
    assert_agrees(&network, NCG_ISA_AUTO, crop, network.stages[1].filter);
    ncg_network_release(&network);
}
END_TEST

/* Learned thresholds lie among the likenesses of real faces, where rounding is magnified most. */
START_TEST(trained_models_agree_on_real_faces)
{
    neocog_context *context = neocog_context_new();
    neocog_faces *faces;
    neocog_model *model;
    neocog_train_options options = {.size = sizeof options, .network = _i ? "robust" : "chapter"};
    assert_ok(context, neocog_set(context, "backend", "cpu"));
    assert_ok(context, neocog_faces_read(context, "datasets/orl/six-train.csv", NULL, &faces));
    assert_ok(context, neocog_train(context, faces, &options, &model));
    for (int layer = NCG_TO_SCORES; layer < model->network.plan.layer_count; layer++) {
        assert_agrees(&model->network, NCG_ISA_AUTO, ncg_faces_crop(faces, 2 * (layer + 1)), layer);
    }
    neocog_model_free(model);
    neocog_faces_free(faces);
    neocog_context_free(context);
}
END_TEST

START_TEST(every_half_is_read_exactly)
{
    enum { HALVES = 1 << 16 };
    static uint16_t halves[HALVES];
    static float dots[HALVES];
    for (int i = 0; i < HALVES; i++) {
        halves[i] = ncg_half_is_finite((uint16_t)i) ? (uint16_t)i : 0;
    }
    const float one[NCG_MAX_LANES] = {1};
    ncg_cpu_isa_find((ncg_isa)_i)
        ->dots(&(ncg_dots){
            .halves = halves, .rows = HALVES, .length = 1, .faces = one, .count = 1, .dots = dots});
    int wrong = 0;
    for (int i = 0; i < HALVES; i++) {
        wrong += dots[i] != ncg_half_to_float(halves[i]);
    }
    ck_assert_int_eq(wrong, 0);
}
END_TEST

static float *small_integers(ncg_arena *arena, int count, ncg_random *random)
{
    float *values = NCG_TAKE(arena, float, count);
    ck_assert_ptr_nonnull(values);
    for (int i = 0; i < count; i++) {
        values[i] = (float)between(random, -9, 9);
    }
    return values;
}

static float window_sum(const ncg_windows *w, int cell, int plane)
{
    float sum = 0;
    for (int i = 0; i < w->rows * w->run; i++) {
        sum += w->x[w->offsets[cell] + i / w->run * w->row_stride + i % w->run] *
               w->a[i * w->stride + plane];
    }
    return sum;
}

/* Sums of small integers are exact in any order. */
START_TEST(window_sums_are_the_sums)
{
    enum { MOST_CELLS = 21, REACH = 50, UNTOUCHED = 12345 };
    ncg_random random = {7};
    for (int trial = 0; trial < 60; trial++) {
        ncg_arena arena = {0};
        int offsets[MOST_CELLS];
        ncg_windows w = {.offsets = offsets, .cells = trial % (MOST_CELLS + 1)};
        w.rows = between(&random, 1, 4);
        w.run = between(&random, 1, 130);
        w.row_stride = w.run + between(&random, 0, 9);
        w.planes = NCG_SUMS_PLANE_BLOCK * between(&random, 1, 9);
        w.stride = w.planes + between(&random, 0, 5);
        w.x = small_integers(&arena, REACH + w.rows * w.row_stride, &random);
        w.a = small_integers(&arena, w.rows * w.run * w.stride, &random);
        w.sums = small_integers(&arena, w.cells * w.stride, &random);
        for (int i = 0; i < w.cells * w.stride; i++) {
            offsets[i / w.stride] = between(&random, 0, REACH);
            w.sums[i] = UNTOUCHED;
        }
        ncg_window_sums(&w);
        int wrong = 0;
        for (int i = 0; i < w.cells * w.stride; i++) {
            int plane = i % w.stride;
            wrong +=
                w.sums[i] != (plane < w.planes ? window_sum(&w, i / w.stride, plane) : UNTOUCHED);
        }
        ck_assert_int_eq(wrong, 0);
        ncg_arena_release(&arena);
    }
}
END_TEST

START_TEST(every_stage_has_its_cost)
{
    uint8_t crops[4 * NEOCOG_CROP_BYTES];
    sample_crops(crops, 4, 8);
    ncg_network network;
    sample_network(_i, PEOPLE, &network);
    ncg_settings settings = {.threads = ncg_threads_new(2)};
    ncg_engine *engine = prepared(&network.plan, &settings);
    neocog_stage_cost costs[NCG_MAX_STAGES + 1] = {0};
    run(engine, (ncg_job){.crops = {crops, 4, 0}, .layer = NCG_TO_SCORES, .costs = costs});
    for (int i = 0; i <= NCG_MAX_STAGES; i++) {
        ck_assert_int_eq(costs[i].seconds > 0, i <= network.stage_count);
        ck_assert_int_eq(costs[i].bytes > 0, i <= network.stage_count);
    }
    int widest = _i == SAMPLE_CHAPTER ? 2 : 1;
    double saved = costs[widest - 1].saved / ncg_plan_operations(&network.plan, widest);
    ck_assert(saved > 0.4 && saved < 0.9);
    ncg_backend_cpu.release(engine);
    ncg_threads_free(settings.threads);
    ncg_network_release(&network);
}
END_TEST

START_TEST(an_engine_survives_any_failed_allocation)
{
    uint8_t crop[NEOCOG_CROP_BYTES];
    sample_crops(crop, 1, 9);
    ncg_network network;
    sample_network(_i, PEOPLE, &network);
    float expected[PEOPLE];
    float given[PEOPLE];
    ncg_engine *engine = prepared(&network.plan, &(ncg_settings){0});
    score(engine, crop, 1, expected);
    ncg_backend_cpu.release(engine);

    int failures = 0;
    for (bool failed = true; failed; failures += failed) {
        engine = prepared(&network.plan, &(ncg_settings){0});
        ncg_error error;
        allocations_left = failures;
        neocog_status status =
            ncg_backend_cpu.run(engine, &(ncg_job){{crop, 1, 0}, .layer = NCG_TO_SCORES}, &error);
        failed = allocations_left < 0;
        allocations_left = -1;
        ck_assert_int_eq(status, failed ? NEOCOG_ERROR_MEMORY : NEOCOG_OK);
        score(engine, crop, 1, given);
        ck_assert(same_bits(given, expected, sizeof given));
        ncg_backend_cpu.release(engine);
    }
    ck_assert_int_gt(failures, 0);
    ncg_network_release(&network);
}
END_TEST

void add_tests(TCase *tests)
{
    static const char *const names[] = {
        [NCG_ISA_AVX512] = "AVX-512", [NCG_ISA_AVX2] = "AVX2", [NCG_ISA_PORTABLE] = "portable"};
    for (int isa = NCG_ISA_AVX512; isa <= NCG_ISA_PORTABLE; isa++) {
        if (backend_runs_here(names[isa], &ncg_backend_cpu, &(ncg_settings){.isa = (ncg_isa)isa})) {
            tcase_add_loop_test(tests, bits_depend_on_the_face_alone, isa, isa + 1);
            tcase_add_loop_test(tests, bands_of_any_shape_agree, isa, isa + 1);
            tcase_add_loop_test(tests, fourier_tiles_of_any_shape_agree, isa, isa + 1);
            tcase_add_loop_test(tests, every_half_is_read_exactly, isa, isa + 1);
        }
    }
    tcase_add_test(tests, the_built_in_networks_are_fused_unless_forbidden);
    tcase_add_test(tests, empty_windows_beside_bright_ones_stay_silent);
    tcase_add_loop_test(tests, trained_models_agree_on_real_faces, 0, 2);
    tcase_add_test(tests, window_sums_are_the_sums);
    tcase_add_loop_test(tests, every_stage_has_its_cost, SAMPLE_CHAPTER, SAMPLE_ROBUST + 1);
    tcase_add_loop_test(tests, an_engine_survives_any_failed_allocation, SAMPLE_CHAPTER,
                        SAMPLE_ROBUST + 1);
}
