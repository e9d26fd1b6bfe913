/* The back ends of Kohonen's map, Fuzzy ART and Hopfield's network, against the reference. */
#include <string.h>

#include "base/random.h"
#include "kernels/classic/art.h"
#include "kernels/classic/hopfield.h"
#include "kernels/classic/som.h"
#include "tests/support/harness.h"

/* A test's number is its case times WAYS, plus its way: an ncg_isa, or this. */
enum { GPU = NCG_ISA_AUTO, WAYS = 4 };

static ncg_arena arena;
static ncg_settings settings;
static ncg_error error;

#define assert_ran(call) ck_assert_msg((call) == NEOCOG_OK, "%s", error.text)
#define assert_same(one, other, count) ck_assert(memcmp(one, other, (count) * sizeof *(one)) == 0)

static void finish(void)
{
    ncg_threads_free(settings.threads);
    ncg_arena_release(&arena);
}

static bool begin(int test)
{
    settings = (ncg_settings){.threads = ncg_threads_new(3), .isa = (ncg_isa)(test % WAYS)};
    return test % WAYS == GPU;
}

/* From 0 to 1; with `levels`, in so many steps, which makes ties. */
static float *draw(size_t count, int levels, uint64_t seed)
{
    ncg_random random = {seed};
    float *values = NCG_TAKE(&arena, float, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = levels ? (float)ncg_random_below(&random, (size_t)levels + 1) / (float)levels
                           : ncg_random_unit(&random);
    }
    return values;
}

/* The last two have more units than a GPU has warps at work, and than its shared memory holds. */
static const struct {
    int count, columns, width, height, levels, steps;
} MAPS[] = {{333, 19, 9, 8, 0, 0},  {70, 2, 13, 11, 2, 0}, {1, 1, 2, 1, 0, 0},
            {333, 19, 9, 8, 0, 50}, {70, 2, 1, 35, 2, 40}, {9, 3, 70, 69, 0, 9},
            {3, 1900, 3, 11, 0, 3}};

static ncg_som_job map_job(int index)
{
    enum { STAGES = 3 };
    static const float rates[STAGES] = {0.5F, 0.3F, 0.1F};
    ncg_som_job job = {.count = (size_t)MAPS[index].count,
                       .columns = MAPS[index].columns,
                       .width = MAPS[index].width,
                       .height = MAPS[index].height,
                       .stages = STAGES,
                       .steps = (uint64_t)MAPS[index].steps,
                       .seed = 5};
    float *reach = NCG_TAKE(&arena, float, (size_t)STAGES *NCG_SOM_MAX_SIDE);
    for (int i = 0; i < STAGES * 4; i++) {
        reach[i / 4 * NCG_SOM_MAX_SIDE + i % 4] = powf(0.6F, (float)(i % 4 * (i + 1)));
    }
    job.reach = reach;
    job.rates = job.steps ? rates : NULL;
    job.rows = draw(job.count * job.columns, MAPS[index].levels, 1);
    job.weights = draw((size_t)job.width * job.height * job.columns, MAPS[index].levels, 2);
    job.winners = NCG_TAKE(&arena, int32_t, 2 * job.count);
    job.runners_up = job.winners + job.count;
    return job;
}

START_TEST(maps_match_the_reference)
{
    const ncg_som_backend *backend = begin(_i) ? &ncg_som_cuda : &ncg_som_cpu;
    ncg_som_job plain = map_job(_i / WAYS);
    ncg_som_job job = map_job(_i / WAYS);
    assert_ran(ncg_som_reference.run(&plain, &settings, &error));
    assert_ran(backend->run(&job, &settings, &error));
    /* SSE2 alone has no fused multiplication and addition, and may break a tie otherwise. */
    bool fused = settings.isa != NCG_ISA_PORTABLE;
    size_t numbers = (size_t)job.width * job.height * job.columns;
    for (size_t i = 0; i < numbers && (fused || MAPS[_i / WAYS].levels == 0); i++) {
        if (!(fabsf(job.weights[i] - plain.weights[i]) <= (fused ? 0 : 1e-5F))) {
            ck_abort_msg("weight %zu is %.9g, not %.9g", i, job.weights[i], plain.weights[i]);
        }
    }
    assert_same(job.winners, plain.winners, fused ? 2 * job.count : 0);
    finish();
}
END_TEST

static const struct {
    int count, columns, levels;
    double vigilance;
} CATEGORIES[] = {{2500, 5, 0, 0.8}, {1100, 9, 4, 0.6}, {1030, 2, 2, 1},
                  {40, 70, 0, 0},    {1, 1, 0, 0.5},    {2200, 3, 0, 0.985}};

static ncg_art_job art_job(int index, ncg_buffer *weights)
{
    ncg_art_job job = {.count = (size_t)CATEGORIES[index].count,
                       .columns = CATEGORIES[index].columns,
                       .learn = true,
                       .most_categories = 5000,
                       .weights = weights};
    double *scale = NCG_TAKE(&arena, double, job.columns);
    for (int k = 0; k < job.columns; k++) {
        scale[k] = 1;
    }
    job.scale = scale;
    job.least = NCG_TAKE(&arena, double, job.columns);
    job.one = ncg_art_one(job.columns);
    job.vigilance = (int32_t)(CATEGORIES[index].vigilance * job.columns * job.one);
    job.rows = draw(job.count * job.columns, CATEGORIES[index].levels, 3);
    job.labels = NCG_TAKE(&arena, int32_t, job.count);
    return job;
}

START_TEST(categories_match_the_reference)
{
    const ncg_art_backend *backend = begin(_i) ? &ncg_art_cuda : &ncg_art_cpu;
    ncg_buffer weights[2] = {0};
    ncg_art_job plain = art_job(_i / WAYS, &weights[0]);
    ncg_art_job job = art_job(_i / WAYS, &weights[1]);
    for (int turn = 0; turn < 2; turn++) {
        assert_ran(ncg_art_reference.run(&plain, &settings, &error));
        assert_ran(backend->run(&job, &settings, &error));
        ck_assert_uint_eq(ncg_art_categories(&job), ncg_art_categories(&plain));
        assert_same(job.labels, plain.labels, job.count);
        assert_same(weights[1].data, weights[0].data, weights[0].size);
        job.learn = plain.learn = false;
        job.rows = plain.rows = draw(job.count * job.columns, CATEGORIES[_i / WAYS].levels, 4);
    }
    ncg_buffer_release(&weights[0]);
    ncg_buffer_release(&weights[1]);
    finish();
}
END_TEST

/* By Hebb's rule the first three are overloaded, so recall wanders, cycles or runs out of steps. */
static const struct {
    int count, neurons, probes, most_steps;
    bool hebb;
} MEMORIES[] = {{37, 150, 70, 100, true}, {4, 6, 40, 100, true},     {33, 64, 9, 2, true},
                {1, 1, 2, 9, true},       {41, 611, 20, 100, false}, {3, 2197, 131, 100, false}};

START_TEST(recall_matches_the_reference)
{
    const ncg_hopfield_backend *backends[] = {&ncg_hopfield_reference,
                                              begin(_i) ? &ncg_hopfield_cuda : &ncg_hopfield_cpu};
    size_t count = (size_t)MEMORIES[_i / WAYS].count;
    size_t neurons = (size_t)MEMORIES[_i / WAYS].neurons;
    size_t probes = (size_t)MEMORIES[_i / WAYS].probes;
    ck_assert_uint_gt(count * neurons, 0);
    float *patterns = draw(count * neurons, 1, 6);
    for (size_t i = 0; i < count * neurons; i++) {
        patterns[i] = i / neurons == 2 ? patterns[i % neurons] : 2 * patterns[i] - 1;
    }
    const float *noise = draw(probes * neurons, 0, 7);
    ncg_hopfield_job jobs[2];
    for (int side = 0; side < 2; side++) {
        ncg_hopfield_job *job = &jobs[side];
        *job = (ncg_hopfield_job){{patterns, (int)count, (int)neurons, NULL},
                                  NCG_TAKE(&arena, int8_t, (size_t)probes * neurons),
                                  probes,
                                  MEMORIES[_i / WAYS].most_steps,
                                  NCG_TAKE(&arena, ncg_hopfield_result, probes),
                                  {0}};
        for (size_t i = 0; i < probes * neurons; i++) {
            job->states[i] = (int8_t)((patterns[i % (count * neurons)] > 0) == (noise[i] > 0.3F));
        }
        if (!MEMORIES[_i / WAYS].hebb) {
            float *mixing = NCG_TAKE(&arena, float, (size_t)count *count);
            assert_ran(backends[side]->invert(&job->net, &settings, mixing, &error));
            job->net.mixing = mixing;
            assert_same(mixing, jobs[0].net.mixing, count * count);
        }
        assert_ran(backends[side]->recall(job, &settings, &error));
    }
    assert_same(jobs[1].states, jobs[0].states, probes * neurons);
    assert_same(jobs[1].results, jobs[0].results, probes);
    finish();
}
END_TEST

static void add_cases(TCase *tests, const TTest *test, int cases, int way)
{
    for (int i = way; i < cases * WAYS; i += WAYS) {
        tcase_add_loop_test(tests, test, i, i + 1);
    }
}

void add_tests(TCase *tests)
{
    for (int way = 0; way < WAYS; way++) {
        if (way == GPU ? backend_runs_here("the maps on a GPU", &ncg_backend_cuda, &settings)
                       : ncg_isa_available((ncg_isa)way)) {
            add_cases(tests, maps_match_the_reference, NCG_COUNT(MAPS), way);
            add_cases(tests, categories_match_the_reference, NCG_COUNT(CATEGORIES), way);
            add_cases(tests, recall_matches_the_reference, NCG_COUNT(MEMORIES), way);
        }
    }
}
