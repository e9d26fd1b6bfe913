/* Every back end finds the reference's neighbours, with the same scores to the last bit. */
#include "base/half.h"
#include "base/random.h"
#include "kernels/neighbours/neighbours.h"
#include "neocog/algebra/algebra.h"
#include "tests/support/harness.h"

static const struct {
    const char *name;
    const ncg_neighbour_backend *backend;
    ncg_isa isa;
} variants[] = {
    {"neighbours by AVX-512", &ncg_neighbours_cpu, NCG_ISA_AVX512},
    {"neighbours by AVX2", &ncg_neighbours_cpu, NCG_ISA_AVX2},
    {"neighbours by portable vectors", &ncg_neighbours_cpu, NCG_ISA_PORTABLE},
    {"neighbours on the GPU", &ncg_neighbours_cuda, NCG_ISA_AUTO},
};

static const ncg_neighbour_job shapes[] = {
    {128, .query_count = 450, .target_count = 450, .visible = 0, .least = 0.7F, .wanted = 16},
    {128, .query_count = 70, .target_count = 333, .visible = 263, .least = 0, .wanted = 5},
    {37, .query_count = 401, .target_count = 3, .visible = 3, .least = -2, .wanted = 4},
    {2, .query_count = 65, .target_count = 97, .visible = 97, .least = 0.5F, .wanted = 1},
    {515, .query_count = 1, .target_count = 50, .visible = 50, .least = -2, .wanted = 64},
    {16, .query_count = 5, .target_count = 0, .visible = 0, .least = 0, .wanted = 2},
    {16, .query_count = 0, .target_count = 5, .visible = 5, .least = 0, .wanted = 2},
};

/* They lie close together, as faces do. Some are copies, which tie, and some are zeros. */
static uint16_t *random_vectors(ncg_arena *arena, ncg_random *random, size_t count, size_t features)
{
    uint16_t *vectors = NCG_TAKE(arena, uint16_t, count * features);
    float *row = NCG_TAKE(arena, float, features);
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < features && i % 5 != 4; k++) {
            row[k] = i % 31 == 30 ? 0 : ncg_random_unit(random) - 0.1F;
        }
        ncg_normalise(row, features);
        for (size_t k = 0; k < features; k++) {
            vectors[i * features + k] = ncg_half_from_float(row[k]);
        }
    }
    return vectors;
}

static ncg_neighbour *find(const ncg_neighbour_backend *backend, ncg_neighbour_job job,
                           const ncg_settings *settings, ncg_arena *arena)
{
    ncg_error error;
    job.found = NCG_TAKE(arena, ncg_neighbour, job.query_count * (size_t)job.wanted);
    ck_assert_msg(backend->find(&job, settings, &error) == NEOCOG_OK, "%s", error.text);
    return job.found;
}

START_TEST(the_reference_ranks_a_worked_case)
{
    enum { HALF = 0x3800, ONE = 0x3c00 };
    const uint16_t vectors[] = {HALF, HALF, 0, ONE, HALF, HALF, ONE, 0};
    const ncg_neighbour none = {NCG_NO_NEIGHBOUR, 0.25F};
    const ncg_neighbour expected[] = {none,      none,      {0, 0.5F}, none,
                                      {0, 0.5F}, {1, 0.5F}, {0, 0.5F}, {2, 0.5F}};
    ncg_arena arena = {0};
    ncg_neighbour_job job = {2, vectors, vectors, 4, 4, .least = 0.25F, .wanted = 2};
    const ncg_neighbour *found = find(&ncg_neighbours_reference, job, &(ncg_settings){0}, &arena);
    ck_assert_mem_eq(found, expected, sizeof expected);
    ncg_arena_release(&arena);
}
END_TEST

START_TEST(a_back_end_agrees_with_the_reference)
{
    ncg_settings settings = {.threads = ncg_threads_new(2), .isa = variants[_i].isa};
    ncg_random random = {1};
    for (size_t shape = 0; shape < NCG_COUNT(shapes); shape++) {
        ncg_arena arena = {0};
        ncg_neighbour_job job = shapes[shape];
        job.queries = random_vectors(&arena, &random, job.query_count, job.features);
        job.targets = random_vectors(&arena, &random, job.target_count, job.features);
        const ncg_neighbour *expected = find(&ncg_neighbours_reference, job, &settings, &arena);
        const ncg_neighbour *found = find(variants[_i].backend, job, &settings, &arena);
        for (size_t i = 0; i < job.query_count * (size_t)job.wanted; i++) {
            if (found[i].target != expected[i].target || found[i].score != expected[i].score) {
                ck_abort_msg("%s, shape %zu, place %zu: %u at %.9g, not %u at %.9g",
                             variants[_i].name, shape, i, found[i].target, found[i].score,
                             expected[i].target, expected[i].score);
            }
        }
        ncg_arena_release(&arena);
    }
    ncg_threads_free(settings.threads);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_reference_ranks_a_worked_case);
    for (int i = 0; i < (int)NCG_COUNT(variants); i++) {
        bool gpu = variants[i].backend == &ncg_neighbours_cuda;
        if (backend_runs_here(variants[i].name, gpu ? &ncg_backend_cuda : &ncg_backend_cpu,
                              &(ncg_settings){.isa = variants[i].isa})) {
            tcase_add_loop_test(tests, a_back_end_agrees_with_the_reference, i, i + 1);
        }
    }
}
