/* The perceptron's gradients, and its back ends against the reference. */
#include <string.h>

#include "base/random.h"
#include "kernels/classic/noise.h"
#include "neocog/classic/topology.h"
#include "tests/support/harness.h"

static const char TANGLED[] =
    "layer in 3\n layer b 4 sigmoid\n layer a 5 tanh\n layer echo 2 linear\n"
    "layer out 2 tanh\n link in a\n link a b\n link b out\n link in out\n"
    "link a a delay 1\n link b[1-2] a[3] delay 2\n link out echo\n"
    "link echo b delay 1\n link in[2] b[1-3] delay 7\n";

typedef struct {
    const char *topology;
    int width, steps, classes;
    bool zeros; /* half of the inputs */
} setup;

/* The first SMOOTH have no kinks, and so can be differenced. */
enum { SMOOTH = 5 };
static const setup SETUPS[] = {
    {"3-4-2", 5, 1, 0, false},
    {"3-5-4-3", 4, 1, 3, false},
    {"2-3-1", 3, 1, 2, false},
    {TANGLED, 2, 6, 0, false},
    {"layer x 2\n layer h 4\n layer y 3\n link x h\n link h h delay 1\n link h y\n"
     "link y h delay 1",
     3, 5, 2, false},
    {"300-131-10", 141, 1, 10, true},
    {"70-67-33-1", 290, 1, 0, false},
    {"layer x 129\n layer h 70 relu\n layer y 5\n link x h\n link h h delay 2\n link h y", 33, 3, 5,
     true},
};

typedef struct {
    ncg_arena arena;
    ncg_mlp_job job;
    ncg_mlp_pass pass;
    float *weights, *mask;
    size_t slots;
} trial;

static float *draw(trial *self, ncg_random *random, size_t count, float least, float most)
{
    float *values = NCG_TAKE(&self->arena, float, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = least + (most - least) * ncg_random_unit(random);
    }
    return values;
}

/* The last slot has no row. */
static void prepare(trial *self, const setup *given, size_t batches)
{
    *self = (trial){.slots = batches * given->width * given->steps};
    ncg_topology *topology;
    ncg_error error;
    ck_assert_msg(ncg_topology_parse("test", given->topology, NULL, &self->arena, &topology,
                                     &error) == NEOCOG_OK,
                  "%s", error.text);
    const ncg_mlp_net *net = &topology->net;
    size_t inputs = (size_t)net->layers[0].size;
    size_t outputs = (size_t)net->layers[net->output].size;
    ncg_random random = {7};
    float bound = 1.5F / sqrtf((float)inputs);
    self->weights = draw(self, &random, net->weight_count, -bound, bound);
    self->mask = NCG_TAKE(&self->arena, float, net->weight_count);
    ncg_topology_mask(topology, self->mask);
    for (size_t i = 0; i < net->weight_count; i++) {
        self->weights[i] *= self->mask[i];
    }
    float *rows = draw(self, &random, self->slots * inputs, -1, 1);
    for (size_t i = 0; given->zeros && i < self->slots * inputs; i++) {
        rows[i] = fmaxf(rows[i], 0);
    }
    int32_t *order = NCG_TAKE(&self->arena, int32_t, self->slots);
    for (size_t i = 0; i < self->slots; i++) {
        order[i] = (int32_t)(self->slots - i) - 2;
    }
    self->job = (ncg_mlp_job){
        .net = net,
        .weights = self->weights,
        .mask = topology->sparse ? self->mask : NULL,
        .width = given->width,
        .steps = given->steps,
        .most_slots = self->slots,
        .rows = self->slots,
        .inputs = rows,
        .shift = draw(self, &random, inputs, 0, given->zeros ? 0 : 0.2F),
        .scale = draw(self, &random, inputs, 0.5F, 1.5F),
        .targets = draw(self, &random, self->slots * outputs, 0, (float)NCG_MAX(given->classes, 1)),
        .classes = given->classes};
    self->pass = (ncg_mlp_pass){order, batches, true, NCG_TAKE(&self->arena, float, self->slots),
                                NCG_TAKE(&self->arena, float, self->slots *outputs)};
}

/* Returns the last pass's mean loss. `weights` may be NULL. */
static double run(trial *self, const ncg_mlp_backend *backend, const ncg_settings *settings,
                  int passes, float *weights)
{
    void *engine = NULL;
    ncg_error error;
    neocog_status status = backend->open(&self->job, settings, &engine, &error);
    for (int i = 0; status == NEOCOG_OK && i < passes; i++) {
        status = backend->pass(engine, &self->pass, &error);
    }
    status = status == NEOCOG_OK && weights ? backend->fetch(engine, weights, &error) : status;
    backend->close(engine);
    if (status != NEOCOG_OK) {
        ck_abort_msg("%s", error.text);
    }
    double sum = 0;
    for (size_t i = 0; i < self->slots; i++) {
        sum += self->pass.losses[i];
    }
    return sum / (double)self->slots;
}

START_TEST(gradients_match_finite_differences)
{
    const ncg_settings settings = {0};
    const float step = 0.01F;
    trial self;
    prepare(&self, &SETUPS[_i], 1);
    size_t count = self.job.net->weight_count;
    /* One update of plain descent at a rate of 1 takes the gradient from the weights. */
    float *after = NCG_TAKE(&self.arena, float, count);
    self.job.sgd = true;
    self.job.rate = 1;
    run(&self, &ncg_mlp_reference, &settings, 1, after);
    self.pass.learn = false;
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        float weight = self.weights[i];
        self.weights[i] = weight + step;
        double rise = run(&self, &ncg_mlp_reference, &settings, 1, NULL);
        self.weights[i] = weight - step;
        rise -= run(&self, &ncg_mlp_reference, &settings, 1, NULL);
        self.weights[i] = weight;
        ck_assert_double_eq_tol(weight - after[i], self.mask[i] * rise / (2 * step), 4e-5);
        largest = fmax(largest, fabsf(weight - after[i]));
    }
    ck_assert_double_gt(largest, 0.01);
    ncg_arena_release(&self.arena);
}
END_TEST

static double largest_difference(const float *one, const float *other, size_t count)
{
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        double difference = fabs((double)one[i] - other[i]);
        largest = difference <= largest ? largest : isnan(difference) ? INFINITY : difference;
    }
    return largest;
}

/* Two passes of two batches, with each optimiser. Adam's step is as long for a gradient that is
 * mere rounding, so it is held less closely. */
static void assert_agreement(int index, const ncg_mlp_backend *backend,
                             const ncg_settings *settings, int variants)
{
    trial self;
    prepare(&self, &SETUPS[index / 2], 2);
    self.job.sgd = index % 2;
    self.job.rate = self.job.sgd ? 0.05F : 0.001F;
    self.job.decay = 0.01F;
    size_t count = self.job.net->weight_count;
    size_t answers = self.slots * self.job.net->layers[self.job.net->output].size;
    float *expected = NCG_TAKE(&self.arena, float, count);
    float *found = NCG_TAKE(&self.arena, float, count);
    double loss = run(&self, &ncg_mlp_reference, settings, 2, expected);
    float *outputs = ncg_arena_copy(&self.arena, self.pass.outputs, answers, sizeof *outputs);
    ck_assert_double_gt(largest_difference(expected, self.weights, count), 1e-3);
    double tolerance = self.job.sgd ? 2e-6 : 1e-4;
    for (int i = 0; i < variants; i++) {
        memset(self.pass.outputs, 0, answers * sizeof *outputs);
        ck_assert_double_eq_tol(run(&self, backend, &settings[i], 2, found), loss, 10 * tolerance);
        ck_assert_double_le(largest_difference(found, expected, count), tolerance);
        ck_assert_double_le(largest_difference(self.pass.outputs, outputs, answers),
                            10 * tolerance);
    }
    ncg_arena_release(&self.arena);
}

START_TEST(the_cpu_matches_the_reference)
{
    ncg_settings settings[NCG_ISA_PORTABLE];
    int variants = 0;
    for (ncg_isa isa = NCG_ISA_AVX512; isa <= NCG_ISA_PORTABLE; isa++) {
        settings[variants] = (ncg_settings){.isa = isa};
        variants += ncg_isa_available(isa);
    }
    assert_agreement(_i, &ncg_mlp_cpu, settings, variants);
}
END_TEST

START_TEST(the_gpu_matches_the_reference)
{
    assert_agreement(_i, &ncg_mlp_cuda, &(ncg_settings){0}, 1);
}
END_TEST

START_TEST(threads_change_no_bit)
{
    trial self;
    prepare(&self, &SETUPS[SMOOTH], 2);
    self.job.rate = 0.01F;
    size_t count = self.job.net->weight_count;
    float *weights = NCG_TAKE(&self.arena, float, 2 * count);
    ncg_settings shared = {.threads = ncg_threads_new(5)};
    run(&self, &ncg_mlp_cpu, &(ncg_settings){0}, 2, weights);
    run(&self, &ncg_mlp_cpu, &shared, 2, weights + count);
    ck_assert(largest_difference(weights, weights + count, count) == 0);
    ncg_threads_free(shared.threads);
    ncg_arena_release(&self.arena);
}
END_TEST

START_TEST(noise_is_philox_and_normal)
{
    /* Two of the answers that its authors publish. */
    ncg_noise zeros = ncg_noise_at(0, 0, 0, 0);
    ncg_noise ones = ncg_noise_at(UINT64_MAX, UINT32_MAX, UINT64_MAX, UINT32_MAX);
    ck_assert(zeros.bits[0] == 0x6627e8d5 && zeros.bits[3] == 0x9b00dbd8);
    ck_assert(ones.bits[0] == 0x408f276d && ones.bits[3] == 0x6d5451fd);
    double largest = 0;
    for (int64_t bits = INT32_MIN; bits <= INT32_MAX; bits += 65537) {
        double x = erf(ncg_noise_normal((uint32_t)bits) / sqrt(2));
        largest = fmax(largest, fabs(x - (double)bits * 0x1p-31));
    }
    ck_assert_double_le(largest, 1e-6);
    ck_assert_double_eq_tol(ncg_noise_normal(INT32_MAX), 5.42, 0.01);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, gradients_match_finite_differences, 0, SMOOTH);
    tcase_add_loop_test(tests, the_cpu_matches_the_reference, 0, 2 * NCG_COUNT(SETUPS));
    tcase_add_test(tests, threads_change_no_bit);
    tcase_add_test(tests, noise_is_philox_and_normal);
    if (backend_runs_here("the perceptron on a GPU", &ncg_backend_cuda, &(ncg_settings){0})) {
        tcase_add_loop_test(tests, the_gpu_matches_the_reference, 0, 2 * NCG_COUNT(SETUPS));
    }
}
