/* Every back end, with each of its settings, against the reference. */
#include <stdlib.h>

#include "tests/support/agreement.h"
#include "tests/support/harness.h"

enum { PEOPLE = 7 };
static const float FP32 = 1e-4F;
static const float FP16 = 1e-2F;

typedef struct {
    const char *name;
    const ncg_backend *backend;
    ncg_settings settings;
} variant;

static const variant variants[] = {
    {"cpu avx512", &ncg_backend_cpu, {.isa = NCG_ISA_AVX512}},
    {"cpu avx2", &ncg_backend_cpu, {.isa = NCG_ISA_AVX2}},
    {"cpu portable", &ncg_backend_cpu, {.isa = NCG_ISA_PORTABLE}},
    {"cpu general", &ncg_backend_cpu, {.general = true}},
    {"cpu fp32", &ncg_backend_cpu, {.fp32 = true}},
    {"cuda", &ncg_backend_cuda, {0}},
    {"cuda fp32", &ncg_backend_cuda, {.fp32 = true}},
    {"cuda general", &ncg_backend_cuda, {.general = true}},
    {"cuda-chapter", &ncg_backend_cuda_chapter, {0}},
};

static bool on_gpu(const variant *tested)
{
    return tested->backend != &ncg_backend_cpu;
}

/* Tensor cores serve the scores, and the last pool and mix, which training reads. */
static float tolerance(const variant *tested, const ncg_plan *plan, int layer)
{
    bool halves =
        tested->backend == &ncg_backend_cuda && !tested->settings.fp32 && !tested->settings.general;
    const ncg_layer *end = layer == NCG_TO_SCORES ? NULL : &plan->layers[layer];
    bool at_end = !end || ((end->kind == NCG_LAYER_POOL || ncg_layer_is_linear(end)) &&
                           end->stage == ncg_plan_last(plan)->stage);
    return halves && at_end ? FP16 : FP32;
}

static void check(const variant *tested, const ncg_network *network, const uint8_t *crops,
                  size_t count, size_t compared, int layer)
{
    ncg_settings settings = tested->settings;
    settings.threads = ncg_threads_new(3);
    ncg_error why;
    ck_assert_msg(agrees(tested->backend, &settings, &network->plan, crops, count, compared, layer,
                         tolerance(tested, &network->plan, layer), &why),
                  "%s on %s: %s", tested->name, network->name, why.text);
    ncg_threads_free(settings.threads);
}

/* Only cuda-chapter may refuse a network, and never the chapter's. */
static bool can_map(const variant *tested, const ncg_network *network, int which)
{
    ncg_error why;
    bool maps = tested->backend->supports(&network->plan, &why) == NEOCOG_OK;
    ck_assert(maps || (tested->backend == &ncg_backend_cuda_chapter && which != SAMPLE_CHAPTER));
    return maps;
}

START_TEST(every_layer_agrees)
{
    uint8_t crops[3 * NEOCOG_CROP_BYTES];
    sample_crops(crops, 3, 1);
    for (int which = 0; which < SAMPLE_NETWORKS; which++) {
        ncg_network network;
        sample_network(which, PEOPLE, &network);
        if (can_map(&variants[_i], &network, which)) {
            for (int layer = NCG_TO_SCORES; layer < network.plan.layer_count; layer++) {
                check(&variants[_i], &network, crops, 3, which > SAMPLE_ROBUST ? 3 : 1, layer);
            }
        }
        ncg_network_release(&network);
    }
}
END_TEST

START_TEST(batches_of_any_size_agree)
{
    const variant *tested = &variants[_i];
    /* The comparison reaches each batch's last face: of 15 the black one, of 16 the flat one. */
    size_t counts[] = {1, 15, 16, on_gpu(tested) ? 9001 : 37};
    uint8_t *crops = malloc(counts[3] * NEOCOG_CROP_BYTES);
    ck_assert_ptr_nonnull(crops);
    sample_crops(crops, counts[3], 2);
    for (int which = SAMPLE_CHAPTER; which <= SAMPLE_ROBUST; which++) {
        ncg_network network;
        sample_network(which, which == SAMPLE_CHAPTER ? 2 : 150, &network);
        for (size_t i = 0; i < NCG_COUNT(counts) && can_map(tested, &network, which); i++) {
            check(tested, &network, crops, counts[i], on_gpu(tested) ? 9 : 2, NCG_TO_SCORES);
        }
        ncg_network_release(&network);
    }
    free(crops);
}
END_TEST

void add_tests(TCase *tests)
{
    for (int i = 0; i < (int)NCG_COUNT(variants); i++) {
        if (backend_runs_here(variants[i].name, variants[i].backend, &variants[i].settings)) {
            tcase_add_loop_test(tests, every_layer_agrees, i, i + 1);
            tcase_add_loop_test(tests, batches_of_any_size_agree, i, i + 1);
        }
    }
}
