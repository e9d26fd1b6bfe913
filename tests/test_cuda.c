/* What is special to the GPU: the fused routes' limits, memory of each kind, and fork(). */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/random.h"
#include "kernels/device/device.h"
#include "kernels/neocognitron/verdict.h"
#include "tests/support/agreement.h"
#include "tests/support/harness.h"

enum { PEOPLE = 7, MANY = 5003 };
static const float FP16 = 1e-2F;
static const ncg_settings DEFAULTS = {0};

#define assert_done(call)                                                                          \
    do {                                                                                           \
        ncg_error why;                                                                             \
        ck_assert_msg((call) == NEOCOG_OK, "%s: %s", #call, why.text);                             \
    } while (0)

static ncg_arena arena; /* each test's process has its own */

static void *take(size_t count, size_t size)
{
    void *array = ncg_arena_take(&arena, count, size);
    ck_assert_ptr_nonnull(array);
    return array;
}

static uint8_t *take_crops(size_t count)
{
    uint8_t *crops = take(count, NEOCOG_CROP_BYTES);
    sample_crops(crops, NCG_MIN(count, 211), 5);
    for (size_t i = (size_t)211 * NEOCOG_CROP_BYTES; i < count * NEOCOG_CROP_BYTES; i++) {
        crops[i] = crops[i - (size_t)211 * NEOCOG_CROP_BYTES];
    }
    return crops;
}

static ncg_engine *start(const ncg_backend *backend, const ncg_plan *plan)
{
    ncg_engine *engine;
    assert_done(backend->prepare(plan, &DEFAULTS, &engine, &why));
    return engine;
}

static float *scores_of(ncg_engine *engine, neocog_crops crops, size_t outputs)
{
    ncg_job job = {.crops = crops,
                   .layer = NCG_TO_SCORES,
                   .scores = take(crops.count * outputs, sizeof(float))};
    assert_done(ncg_backend_cuda.run(engine, &job, &why));
    return job.scores;
}

static bool is_fused(const ncg_plan *plan)
{
    ncg_engine *engine = start(&ncg_backend_cuda, plan);
    bool fused = strstr(ncg_backend_cuda.kernels(engine), "fused") != NULL;
    ncg_backend_cuda.release(engine);
    return fused;
}

/* Turing has none. */
static bool has_fused_kernels(void)
{
    char about[256];
    assert_done(ncg_backend_cuda.probe(&DEFAULTS, about, sizeof about, &why));
    return !strstr(about, "capability 7.");
}

/* One face, a few, and enough for the batched kernels. */
static void assert_agrees(const ncg_plan *plan, int layer)
{
    static const size_t counts[] = {1, 7, 205};
    const uint8_t *crops = take_crops(205);
    for (size_t i = 0; i < NCG_COUNT(counts); i++) {
        ncg_error why;
        ck_assert_msg(
            agrees(&ncg_backend_cuda, &DEFAULTS, plan, crops, counts[i], 3, layer, FP16, &why),
            "%s", why.text);
    }
}

static void assert_close(const float *given, const float *expected, size_t count, float tolerance)
{
    float largest = 0;
    float worst = 0;
    for (size_t i = 0; i < count; i++) {
        largest = fmaxf(largest, fabsf(expected[i]));
        worst = isfinite(given[i]) ? fmaxf(worst, fabsf(given[i] - expected[i])) : INFINITY;
    }
    ck_assert_float_gt(largest, 0);
    ck_assert_float_le(worst, tolerance * largest);
}

/* `robust` with one piece of its text replaced; NULL cuts out the [mix] section. */
static void edit_robust(const char *old, const char *new, ncg_network *network)
{
    ncg_network robust;
    assert_done(ncg_network_load(&robust, "robust", &why));
    const char *first = strstr(robust.text, old ? old : "[mix]");
    ck_assert_ptr_nonnull(first);
    const char *rest = old ? first + strlen(old) : strstr(first, "[readout]");
    char *text = take(strlen(robust.text) + strlen(new) + 1, 1);
    sprintf(text, "%.*s%s%s", (int)(first - robust.text), robust.text, new, rest);
    ncg_network_release(&robust);
    assert_done(ncg_network_compile(network, text, "edited", &why));
    sample_weights(network, PEOPLE, 3);
}

START_TEST(fused_kernels_go_by_shape)
{
    static const int planes[][NCG_CHAPTER_STAGES] = {{96, 56, 48}, {20, 9, 13}, {95, 57, 47}};
    static const char *const edits[][2] = {{"planes = 96", "planes = 70"},
                                           {"planes = 48", "planes = 13"},
                                           {"spread = 6", "spread = 2.5"},
                                           {NULL, ""},
                                           {"window = 7", "window = 5"}};
    ncg_network network;
    for (size_t i = 0; i < NCG_COUNT(planes); i++) {
        assert_done(ncg_network_chapter(&network, planes[i], "edited", &why));
        sample_weights(&network, PEOPLE, 3);
        ck_assert(is_fused(&network.plan) == (has_fused_kernels() && i + 1 < NCG_COUNT(planes)));
        assert_agrees(&network.plan, NCG_TO_SCORES);
        ncg_network_release(&network);
    }
    for (size_t i = 0; i < NCG_COUNT(edits); i++) {
        edit_robust(edits[i][0], edits[i][1], &network);
        ck_assert(is_fused(&network.plan) == (has_fused_kernels() && i + 1 < NCG_COUNT(edits)));
        assert_agrees(&network.plan, NCG_TO_SCORES);
        assert_agrees(&network.plan, network.plan.layer_count - 1);
        ncg_network_release(&network);
    }
}
END_TEST

/* A plane with b = 0 has no bound, and its cells pass what fp16 can hold. */
START_TEST(foreign_weights_agree)
{
    ncg_network network;
    sample_network(SAMPLE_CHAPTER, PEOPLE, &network);
    for (int plane = 0; plane < 40; plane++) {
        network.stages[0].theta[plane] = 0.99F;
    }
    network.stages[0].b[50] = network.stages[1].b[3] = 0;
    assert_agrees(&network.plan, NCG_TO_SCORES);
    ncg_network_release(&network);
}
END_TEST

/* Every face, at sizes on both sides of each change of kernels, and with the engine reused. */
START_TEST(every_face_of_every_batch_agrees)
{
    static const size_t counts[] = {1, 4, 5, MANY, 2, 24, 25, 33, 34, 132, 133, 529, 1057, 3};
    ncg_network network;
    sample_network(_i, PEOPLE, &network);
    neocog_crops crops = {take_crops(MANY), MANY, NEOCOG_MEMORY_HOST};
    ncg_engine *engine;
    assert_done(
        ncg_backend_cuda.prepare(&network.plan, &(ncg_settings){.general = true}, &engine, &why));
    const float *expected = scores_of(engine, crops, PEOPLE);
    ncg_backend_cuda.release(engine);
    engine = start(&ncg_backend_cuda, &network.plan);
    for (size_t i = 0; i < NCG_COUNT(counts); i++) {
        size_t first = NCG_MIN(16 * i, MANY - counts[i]);
        neocog_crops some = {crops.pixels + first * NEOCOG_CROP_BYTES, counts[i], crops.memory};
        assert_close(scores_of(engine, some, PEOPLE), expected + first * PEOPLE, counts[i] * PEOPLE,
                     FP16);
    }
    ncg_backend_cuda.release(engine);
    ncg_network_release(&network);
}
END_TEST

START_TEST(batch_invariant_jobs_do_not_depend_on_their_batch)
{
    ncg_network network;
    sample_network(_i, PEOPLE, &network);
    ncg_engine *engine = start(&ncg_backend_cuda, &network.plan);
    const uint8_t *crops = take_crops(400);
    const float *expected = scores_of(engine, (neocog_crops){crops, 400, 0}, PEOPLE);
    for (size_t count = 1; count < 200; count = 2 * count + 1) {
        ncg_job job = {{crops + count * NEOCOG_CROP_BYTES, count, 0},
                       NCG_TO_SCORES,
                       .scores = take(count, PEOPLE * sizeof(float)),
                       .batch_invariant = true};
        assert_done(ncg_backend_cuda.run(engine, &job, &why));
        ck_assert_mem_eq(job.scores, expected + count * PEOPLE, count * PEOPLE * sizeof(float));
    }
    ncg_backend_cuda.release(engine);
    ncg_network_release(&network);
}
END_TEST

/* Small jobs that keep coming are replayed from a graph, until one of another size comes. */
START_TEST(a_run_of_small_jobs_agrees)
{
    ncg_network network;
    sample_network(_i, PEOPLE, &network);
    ncg_engine *engine = start(&ncg_backend_cuda, &network.plan);
    const uint8_t *crops = take_crops(200);
    const float *expected = scores_of(engine, (neocog_crops){crops, 200, 0}, PEOPLE);
    float given[192 * PEOPLE];
    for (size_t face = 0, count; face < 192; face += count) {
        count = 1 + face / 64 % 2;
        neocog_crops some = {crops + face * NEOCOG_CROP_BYTES, count, NEOCOG_MEMORY_HOST};
        memcpy(given + face * PEOPLE, scores_of(engine, some, PEOPLE),
               count * PEOPLE * sizeof(float));
    }
    assert_close(given, expected, NCG_COUNT(given), FP16);
    ncg_backend_cuda.release(engine);
    ncg_network_release(&network);
}
END_TEST

/* The crops fill their allocation to its last byte, from an odd address. */
START_TEST(every_kind_of_memory_gives_the_same_bits)
{
    ncg_network network;
    sample_network(_i, PEOPLE, &network);
    ncg_engine *engine = start(&ncg_backend_cuda, &network.plan);
    const uint8_t *crops = take_crops(MANY);
    for (size_t count = 1; count <= MANY; count += MANY / 2) {
        size_t bytes = count * NEOCOG_CROP_BYTES;
        const float *expected = scores_of(engine, (neocog_crops){crops, count, 0}, PEOPLE);
        for (neocog_memory kind = NEOCOG_MEMORY_PINNED; kind <= NEOCOG_MEMORY_DEVICE; kind++) {
            void *memory;
            assert_done(ncg_device_allocate(0, kind, bytes + 3, &memory, &why));
            uint8_t *pixels = (uint8_t *)memory + 3;
            assert_done(ncg_device_copy(0, pixels, bytes, crops, bytes, bytes, 1, &why));
            ck_assert_mem_eq(scores_of(engine, (neocog_crops){pixels, count, kind}, PEOPLE),
                             expected, count * PEOPLE * sizeof(float));
            ncg_device_free(0, kind, memory);
        }
    }
    float scores[PEOPLE];
    ncg_job mistaken = {{crops, 1, NEOCOG_MEMORY_DEVICE}, NCG_TO_SCORES, .scores = scores};
    ncg_error error;
    ck_assert_int_eq(ncg_backend_cuda.run(engine, &mistaken, &error), NEOCOG_ERROR_ARGUMENT);
    ncg_backend_cuda.release(engine);
    ncg_network_release(&network);
}
END_TEST

START_TEST(large_galleries_rank_as_the_host_does)
{
    static const int sizes[] = {1, 700, 5000};
    enum { FACES = 27, TOP = 40 };
    size_t people = (size_t)sizes[_i];
    ncg_network network;
    sample_network(SAMPLE_ROBUST, sizes[_i], &network);
    assert_agrees(&network.plan, NCG_TO_SCORES);
    ncg_engine *engine = start(&ncg_backend_cuda, &network.plan);
    ncg_job job = {{take_crops(FACES), FACES, NEOCOG_MEMORY_HOST},
                   NCG_TO_SCORES,
                   .scores = take(FACES * people, sizeof(float)),
                   .top = TOP,
                   .best = take((size_t)FACES * TOP, sizeof(neocog_candidate))};
    assert_done(ncg_backend_cuda.run(engine, &job, &why));
    for (size_t face = 0; face < FACES; face++) {
        neocog_candidate best[TOP];
        ncg_best_candidates(job.scores + face * people, sizes[_i], TOP, best);
        ck_assert_mem_eq(job.best + face * TOP, best, sizeof best);
    }
    ncg_backend_cuda.release(engine);
    ncg_network_release(&network);
}
END_TEST

/* Noise on a ramp, with every strength of each, crosses both of the flag's limits. */
START_TEST(featureless_crops_are_flagged_as_on_the_host)
{
    enum { FACES = 900 };
    uint8_t *crops = take(FACES, NEOCOG_CROP_BYTES);
    ncg_random random = {9};
    for (size_t i = 0; i < (size_t)FACES * NEOCOG_CROP_BYTES; i++) {
        size_t face = i / NEOCOG_CROP_BYTES;
        size_t ramp = i % NEOCOG_SIDE * (face / 30) / 16;
        crops[i] = (uint8_t)(ramp + ncg_random_below(&random, 1 + face % 30 * 3));
    }
    ncg_network network;
    sample_network(_i, PEOPLE, &network);
    ncg_engine *engine = start(&ncg_backend_cuda, &network.plan);
    ncg_job job = {{crops, FACES, 0}, NCG_TO_SCORES, .featureless = take(FACES, 1)};
    assert_done(ncg_backend_cuda.run(engine, &job, &why));
    size_t flagged = 0;
    for (size_t face = 0; face < FACES; face++) {
        ck_assert_int_eq(job.featureless[face], ncg_featureless(crops + face * NEOCOG_CROP_BYTES));
        flagged += job.featureless[face];
    }
    ck_assert(flagged > FACES / 10 && flagged < FACES * 9 / 10);
    ncg_backend_cuda.release(engine);
    ncg_network_release(&network);
}
END_TEST

START_TEST(stages_report_their_costs)
{
    static const int table_12[][3] = {{49, 5, 95}, {49, 4, 51}, {25, 10, 47}};
    const ncg_backend *backend = _i == 0 ? &ncg_backend_cuda_chapter : &ncg_backend_cuda;
    ncg_network network;
    sample_network(SAMPLE_CHAPTER, PEOPLE, &network);
    ncg_engine *engine = start(backend, &network.plan);
    neocog_stage_cost costs[NCG_CHAPTER_STAGES + 1] = {0};
    ncg_job job = {{take_crops(MANY), MANY, 0},
                   NCG_TO_SCORES,
                   .scores = take(MANY, PEOPLE * sizeof(float)),
                   .costs = costs};
    assert_done(backend->run(engine, &job, &why));
    size_t bytes = costs[NCG_CHAPTER_STAGES].bytes;
    for (int i = 0; i < NCG_CHAPTER_STAGES; i++) {
        ck_assert(costs[i].seconds > 0 && costs[i].bytes > 0);
        ck_assert_int_eq(costs[i].block_x, _i == 0 ? table_12[i][0] : 0);
        ck_assert_int_eq(costs[i].block_y, _i == 0 ? table_12[i][1] : 0);
        ck_assert_int_eq(costs[i].blocks, _i == 0 ? table_12[i][2] : 0);
        bytes += costs[i].bytes;
    }
    ck_assert_uint_lt(bytes, 128 << 20);
    backend->release(engine);
    ncg_network_release(&network);
}
END_TEST

START_TEST(batches_shrink_when_memory_is_short)
{
    ncg_network network;
    sample_network(SAMPLE_CHAPTER, PEOPLE, &network);
    neocog_crops crops = {take_crops(MANY), MANY, NEOCOG_MEMORY_HOST};
    ncg_engine *engine = start(&ncg_backend_cuda, &network.plan);
    const float *expected = scores_of(engine, crops, PEOPLE);
    ncg_backend_cuda.release(engine);

    engine = start(&ncg_backend_cuda, &network.plan);
    void *blocks[64];
    size_t held = 1;
    ncg_error error;
    assert_done(ncg_device_allocate(0, NEOCOG_MEMORY_DEVICE, 48 << 20, &blocks[0], &why));
    for (size_t size = (size_t)1 << 38; size >= 4 << 20; size /= 2) {
        held += ncg_device_allocate(0, NEOCOG_MEMORY_DEVICE, size, &blocks[held], &error) == 0;
    }
    ncg_device_free(0, NEOCOG_MEMORY_DEVICE, blocks[0]);
    assert_close(scores_of(engine, crops, PEOPLE), expected, (size_t)MANY * PEOPLE, FP16);
    while (held > 1) {
        ncg_device_free(0, NEOCOG_MEMORY_DEVICE, blocks[--held]);
    }
    ncg_backend_cuda.release(engine);
    ncg_network_release(&network);
}
END_TEST

START_TEST(misuse_is_explained)
{
    char about[256];
    ncg_error error;
    ck_assert(ncg_backend_cuda.probe(&(ncg_settings){.device = 999}, about, sizeof about, &error));
    assert_contains(error.text, "no GPU 999");
    ncg_network network;
    sample_network(SAMPLE_ROBUST, PEOPLE, &network);
    ck_assert_int_eq(ncg_backend_cuda_chapter.supports(&network.plan, &error),
                     NEOCOG_ERROR_UNSUPPORTED);
    assert_contains(error.text, "contrast");

    ncg_engine *engine = start(&ncg_backend_cuda, &network.plan);
    neocog_crops crop = {take_crops(1), 1, NEOCOG_MEMORY_HOST};
    const float *before = scores_of(engine, crop, PEOPLE);
    pid_t child = fork();
    if (child == 0) {
        ncg_job job = {crop, NCG_TO_SCORES, .scores = take(PEOPLE, sizeof(float))};
        bool refused = ncg_backend_cuda.run(engine, &job, &error) == NEOCOG_ERROR_BACKEND;
        ncg_backend_cuda.release(engine);
        _exit(!refused || !strstr(error.text, "fork") || ncg_device_started());
    }
    int status = -1;
    waitpid(child, &status, 0);
    ck_assert_int_eq(status, 0);
    ck_assert(ncg_device_started());
    ck_assert_mem_eq(scores_of(engine, crop, PEOPLE), before, PEOPLE * sizeof(float));
    ncg_backend_cuda.release(engine);
    ncg_network_release(&network);
}
END_TEST

/* Pictures `first` to `first` + 4 of each of ORL's 40 people. */
static neocog_faces *read_orl(neocog_context *context, int first)
{
    enum { COUNT = 200, BYTES = 40 };
    const char *paths[COUNT];
    const char *people[COUNT];
    for (int i = 0; i < COUNT; i++) {
        char *text = take(2, BYTES);
        snprintf(text, BYTES, "datasets/orl/s%d/%d.png", 1 + i / 5, first + i % 5);
        snprintf(text + BYTES, BYTES, "s%d", 1 + i / 5);
        paths[i] = text;
        people[i] = text + BYTES;
    }
    neocog_faces *faces;
    neocog_read_options whole = {.size = sizeof whole, .faces = NEOCOG_FACES_WHOLE};
    assert_ok(context, neocog_faces_from_files(context, paths, people, COUNT, &whole, &faces));
    ck_assert_uint_eq(neocog_faces_count(faces), COUNT);
    return faces;
}

static const float *scores_on(neocog_context *context, const char *backend,
                              const neocog_model *model, neocog_crops crops, size_t batch)
{
    float *scores = take(crops.count * 40, sizeof(float));
    assert_ok(context, neocog_set(context, "backend", backend));
    for (size_t face = 0; face < crops.count; face += batch) {
        neocog_crops some = {crops.pixels + face * NEOCOG_CROP_BYTES, batch, crops.memory};
        assert_ok(context, neocog_scores(context, model, some, scores + face * 40));
    }
    return scores;
}

START_TEST(models_trained_on_orl_repeat_and_agree)
{
    neocog_context *context = neocog_context_new();
    neocog_faces *gallery = read_orl(context, 1);
    neocog_faces *probes = read_orl(context, 6);
    neocog_crops crops = neocog_faces_crops(probes);
    neocog_train_options options = {.size = sizeof options, .network = _i ? "robust" : "chapter"};
    neocog_model *model;
    neocog_model *again;
    assert_ok(context, neocog_set(context, "backend", "cuda"));
    assert_ok(context, neocog_train(context, gallery, &options, &model));
    assert_ok(context, neocog_train(context, gallery, &options, &again));
    const float *exact = scores_on(context, "cpu", model, crops, crops.count);
    size_t count = crops.count * 40;
    ck_assert_mem_eq(scores_on(context, "cpu", again, crops, crops.count), exact,
                     count * sizeof(float));
    if (_i == SAMPLE_CHAPTER) {
        assert_close(scores_on(context, "cuda-chapter", model, crops, 50), exact, count, 1e-4F);
    }
    for (size_t batch = 1; batch <= crops.count; batch *= crops.count) {
        const float *fast = scores_on(context, "cuda", model, crops, batch);
        assert_close(fast, exact, count, FP16);
        size_t same = 0;
        for (size_t i = 0; i < count; i += 40) {
            neocog_candidate best[2];
            ncg_best_candidates(exact + i, 40, 1, &best[0]);
            ncg_best_candidates(fast + i, 40, 1, &best[1]);
            same += best[0].person == best[1].person;
        }
        ck_assert_uint_ge(100 * same, 99 * crops.count);
    }
    neocog_model_free(again);
    neocog_model_free(model);
    neocog_faces_free(probes);
    neocog_faces_free(gallery);
    neocog_context_free(context);
}
END_TEST

/* This one runs everywhere. */
START_TEST(a_missing_gpu_is_explained)
{
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    ncg_network network;
    sample_network(SAMPLE_CHAPTER, PEOPLE, &network);
    ncg_engine *engine;
    ncg_error error;
    ck_assert_int_eq(ncg_backend_cuda.prepare(&network.plan, &DEFAULTS, &engine, &error),
                     NEOCOG_ERROR_BACKEND);
    ck_assert_ptr_null(engine);
    ck_assert_msg(strstr(error.text, "driver") || strstr(error.text, "no CUDA"), "%s", error.text);
    void *memory;
    ck_assert_int_eq(ncg_device_allocate(0, NEOCOG_MEMORY_PINNED, 1, &memory, &error),
                     NEOCOG_ERROR_BACKEND);
    ck_assert(!memory && !ncg_device_started());
    ncg_network_release(&network);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_missing_gpu_is_explained);
    if (!backend_runs_here("the GPU's own tests", &ncg_backend_cuda, &DEFAULTS)) {
        return;
    }
    tcase_add_test(tests, fused_kernels_go_by_shape);
    tcase_add_test(tests, foreign_weights_agree);
    tcase_add_loop_test(tests, every_face_of_every_batch_agrees, 0, 2);
    tcase_add_loop_test(tests, batch_invariant_jobs_do_not_depend_on_their_batch, 0, 2);
    tcase_add_loop_test(tests, a_run_of_small_jobs_agrees, 0, 3);
    tcase_add_loop_test(tests, every_kind_of_memory_gives_the_same_bits, 0, 2);
    tcase_add_loop_test(tests, large_galleries_rank_as_the_host_does, 0, 3);
    tcase_add_loop_test(tests, featureless_crops_are_flagged_as_on_the_host, 0, 3);
    tcase_add_loop_test(tests, stages_report_their_costs, 0, 2);
    tcase_add_test(tests, batches_shrink_when_memory_is_short);
    tcase_add_test(tests, misuse_is_explained);
    tcase_add_loop_test(tests, models_trained_on_orl_repeat_and_agree, 0, 2);
}
