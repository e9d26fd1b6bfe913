/* The portable kernels against the reference, for a cross compiler that has no Check. */
#include <stdio.h>

#include "neocog/neocog.h"
#include "tests/support/agreement.h"

enum { PEOPLE = 7, FACES = 5 };
static const float FP32 = 1e-4F;

static int passed, failed;

static void report(bool good, const char *what, const ncg_error *why)
{
    if (!good) {
        printf("failed: %s: %s\n", what, why->text);
    }
    *(good ? &passed : &failed) += 1;
}

/* Emulated, the reference takes seconds for a face of a built-in network. So those are compared at
 * their scores, fused and not, and the small ones at every layer. */
static void check_network(int which, ncg_threads *threads, const uint8_t *crops)
{
    ncg_network network;
    sample_network(which, PEOPLE, &network);
    const ncg_plan *plan = &network.plan;
    bool built_in = which <= SAMPLE_ROBUST;
    ncg_error why;
    for (int general = 0; general <= built_in; general++) {
        ncg_settings settings = {.threads = threads, .general = general};
        size_t count = general ? 1 : FACES;
        report(
            agrees(&ncg_backend_cpu, &settings, plan, crops, count, 1, NCG_TO_SCORES, FP32, &why),
            network.name, &why);
    }
    for (int layer = 0; !built_in && layer < plan->layer_count; layer++) {
        ncg_settings settings = {.threads = threads};
        report(agrees(&ncg_backend_cpu, &settings, plan, crops, 1, 1, layer, FP32, &why),
               network.name, &why);
    }
    ncg_network_release(&network);
}

static void check_refusal(ncg_isa isa)
{
    char about[64];
    ncg_engine *engine;
    ncg_error why = {"it was accepted"};
    ncg_settings settings = {.isa = isa};
    report(ncg_backend_cpu.probe(&settings, about, sizeof about, &why) == NEOCOG_ERROR_BACKEND &&
               ncg_backend_cpu.prepare(NULL, &settings, &engine, &why) == NEOCOG_ERROR_BACKEND,
           "an x86 instruction set", &why);
}

int main(void)
{
    uint8_t crops[FACES * NEOCOG_CROP_BYTES];
    sample_crops(crops, FACES, 1);
    ncg_threads *threads = ncg_threads_new(2);
    for (int which = 0; which < SAMPLE_NETWORKS; which++) {
        check_network(which, threads, crops);
    }
    ncg_threads_free(threads);
    check_refusal(NCG_ISA_AVX512);
    check_refusal(NCG_ISA_AVX2);
    printf("aarch64: %d passed, %d failed, 0 skipped\n", passed, failed);
    return failed > 0;
}
