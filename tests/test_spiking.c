/* The two spiking networks: every back end against the reference, and what the models must show. */
#include "base/memory.h"
#include "kernels/classic/noise.h"
#include "neocog/neocog_classic.h"
#include "tests/support/harness.h"

static const struct {
    const char *backend, *isa;
    ncg_isa needs;
} FORMS[] = {{"cpu", "portable", NCG_ISA_PORTABLE},
             {"cpu", "avx2", NCG_ISA_AVX2},
             {"cpu", "avx512", NCG_ISA_AVX512},
             {"cuda", "auto", NCG_ISA_AUTO}};

/* A form's, or for −1 the reference's. */
static neocog_context *context_for(int form)
{
    neocog_context *context = neocog_context_new();
    assert_ok(context,
              neocog_set(context, "backend", form < 0 ? "reference" : FORMS[form].backend));
    assert_ok(context, neocog_set(context, "isa", form < 0 ? "auto" : FORMS[form].isa));
    assert_ok(context, neocog_set(context, "threads", "3"));
    return context;
}

static void assert_same_arrays(const neocog_classic *one, const neocog_classic *other,
                               const char *name)
{
    size_t rows, columns, other_rows;
    const float *values = neocog_classic_array(one, name, &rows, &columns);
    const float *others = neocog_classic_array(other, name, &other_rows, NULL);
    ck_assert_msg(rows > 0 && rows == other_rows, "%s: %zu rows, not %zu", name, other_rows, rows);
    size_t same = 0;
    while (same < rows * columns && values[same] == others[same]) {
        same++;
    }
    ck_assert_msg(same == rows * columns, "%s differs at %zu", name, same);
}

static neocog_classic *run(neocog_context *context, neocog_spikes_options options)
{
    options.size = sizeof options;
    options.keep_spikes = options.keep_synapses = 1;
    neocog_classic *network;
    assert_ok(context, neocog_spikes_run(context, &options, &network));
    return network;
}

START_TEST(neurons_fire_spike_for_spike_as_the_reference)
{
    static const neocog_spikes_options cases[] = {
        {.neurons = 333, .seconds = 0.2, .seed = 1},
        {.neurons = 700, .synapses = 70, .seconds = 0.3, .delays = 13, .stdp = 1},
        {.neurons = 17000, .synapses = 3, .seconds = 0.02, .delays = 2, .seed = 1ULL << 40},
        {.neurons = 140000,
         .synapses = 2,
         .seconds = 0.03,
         .stdp = 1}, /* more than a GPU's threads */
    };
    neocog_context *reference = context_for(-1);
    neocog_context *context = context_for(_i);
    for (size_t i = 0; i < (_i == 3 ? 4 : 3); i++) {
        neocog_classic *expected = run(reference, cases[i]);
        neocog_classic *network = run(context, cases[i]);
        static const char *const arrays[] = {"spikes", "voltage", "rates", "synapses"};
        for (size_t k = 0; k < NCG_COUNT(arrays); k++) {
            assert_same_arrays(expected, network, arrays[k]);
        }
        neocog_classic_free(expected);
        neocog_classic_free(network);
    }
    neocog_context_free(context);
    neocog_context_free(reference);
}
END_TEST

static neocog_classic *run_tables(const float *neurons, size_t count, const float *synapses,
                                  size_t synapse_count, int stdp)
{
    neocog_context *context = context_for(-1);
    neocog_table *tables[2] = {0};
    assert_ok(context, neocog_table_of_floats(context, neurons, count, 6, &tables[0]));
    if (synapses) {
        assert_ok(context, neocog_table_of_floats(context, synapses, synapse_count, 4, &tables[1]));
    }
    neocog_classic *network = run(context, (neocog_spikes_options){.synapses = synapses ? 0 : -1,
                                                                   .stdp = stdp,
                                                                   .synapse_table = tables[1],
                                                                   .neuron_table = tables[0]});
    neocog_table_free(tables[0]);
    neocog_table_free(tables[1]);
    neocog_context_free(context);
    return network;
}

typedef struct {
    float first, shortest_late, longest_late; /* intervals; the late ones follow 300 ms */
} intervals;

static intervals intervals_of(float a, float b, float c, float d)
{
    neocog_classic *network = run_tables((float[]){a, b, c, d, 10, 0}, 1, NULL, 0, 0);
    size_t count;
    const float *spikes = neocog_classic_array(network, "spikes", &count, NULL);
    ck_assert_uint_gt(count, 5);
    intervals seen = {spikes[2] - spikes[0], INFINITY, 0};
    for (size_t i = 1; i < count; i++) {
        if (spikes[2 * i] > 300) {
            seen.shortest_late = fminf(seen.shortest_late, spikes[2 * i] - spikes[2 * i - 2]);
            seen.longest_late = fmaxf(seen.longest_late, spikes[2 * i] - spikes[2 * i - 2]);
        }
    }
    neocog_classic_free(network);
    return seen;
}

/* Figure 2 of Izhikevich (2003), under a steady current. */
START_TEST(single_neurons_have_the_usual_patterns)
{
    intervals regular = intervals_of(0.02F, 0.2F, -65, 8);
    intervals bursting = intervals_of(0.02F, 0.2F, -55, 4);
    intervals chattering = intervals_of(0.02F, 0.2F, -50, 2);
    intervals fast = intervals_of(0.1F, 0.2F, -65, 2);
    intervals low_threshold = intervals_of(0.02F, 0.25F, -65, 2);
    ck_assert(regular.first > 15 && regular.first < regular.shortest_late);
    ck_assert(regular.longest_late < 1.5 * regular.shortest_late);
    ck_assert(bursting.first < 8 && bursting.shortest_late > 25);
    ck_assert(chattering.shortest_late < 8 && chattering.longest_late > 40);
    ck_assert(fast.longest_late < regular.shortest_late * 0.6);
    ck_assert(2 * low_threshold.first < low_threshold.shortest_late);
}
END_TEST

/* Neuron 0 fires by itself and drives neuron 1, whose own synapse back therefore always comes late.
 */
START_TEST(a_spike_arrives_after_its_delay_and_causes_grow)
{
    const float neurons[] = {0.02F, 0.2F, -65, 8, 5, 0, 0.02F, 0.2F, -65, 8, 0, 0};
    float lags[2];
    for (int k = 0; k < 2; k++) {
        const float synapses[] = {1, 0, 2, 1, 0, 1, 40, k ? 11 : 4};
        neocog_classic *network = run_tables(neurons, 2, synapses, 2, 1);
        const float *spikes = neocog_classic_array(network, "spikes", NULL, NULL);
        const float *after = neocog_classic_array(network, "synapses", NULL, NULL);
        ck_assert(spikes[1] == 0 && spikes[3] == 1);
        lags[k] = spikes[2] - spikes[0];
        ck_assert(after[0] == 0 && after[2] > 42 && after[6] < 1);
        neocog_classic_free(network);
    }
    ck_assert_float_eq(lags[1] - lags[0], 7);
}
END_TEST

enum { WIDTH = 101, HEIGHT = 70 };

static int quadrant_of(int x, int y)
{
    return (x > 37) + 2 * (y + x / 8 > 40);
}

static neocog_classic *segment_quadrants(neocog_context *context, int channels, float noise,
                                         int seed)
{
    static const int levels[3][4] = {{40, 100, 160, 220}, {60, 60, 200, 130}, {90, 190, 90, 50}};
    uint8_t pixels[WIDTH * HEIGHT * 3];
    for (int i = 0; i < WIDTH * HEIGHT * channels; i++) {
        float level =
            (float)levels[i % channels][quadrant_of(i / channels % WIDTH, i / channels / WIDTH)] +
            noise * ncg_noise_normal(ncg_noise_at(seed, 0, 0, i).bits[0]);
        pixels[i] = (uint8_t)fminf(fmaxf(level, 0), 255);
    }
    neocog_image image = {sizeof image, pixels, WIDTH, HEIGHT,
                          .format = channels == 1 ? NEOCOG_GREY : NEOCOG_RGB};
    neocog_segment_options options = {sizeof options, .seed = seed};
    neocog_classic *network;
    assert_ok(context, neocog_segment(context, NULL, &image, &options, &network));
    return network;
}

START_TEST(cells_fire_as_the_reference_and_find_four_noisy_regions)
{
    neocog_context *reference = context_for(-1);
    neocog_context *context = context_for(_i);
    for (int seed = 0; seed < 4; seed++) {
        int channels = seed % 2 ? 3 : 1;
        neocog_classic *expected =
            segment_quadrants(reference, channels, 24 - 8 * (float)seed, seed);
        neocog_classic *network = segment_quadrants(context, channels, 24 - 8 * (float)seed, seed);
        assert_same_arrays(expected, network, "activity");
        assert_same_arrays(expected, network, "regions");
        ck_assert_double_eq(neocog_classic_figure(network, "regions"), 4);
        const float *labels = neocog_classic_array(network, "regions", NULL, NULL);
        const int corners[] = {0, WIDTH - 1, WIDTH * (HEIGHT - 1), WIDTH * HEIGHT - 1};
        int wrong = 0;
        for (int i = 0; i < WIDTH * HEIGHT; i++) {
            wrong += labels[i] != labels[corners[quadrant_of(i % WIDTH, i / WIDTH)]];
        }
        ck_assert_int_le(wrong, WIDTH * HEIGHT / 100);
        neocog_classic_free(expected);
        neocog_classic_free(network);
    }
    neocog_context_free(context);
    neocog_context_free(reference);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, single_neurons_have_the_usual_patterns);
    tcase_add_test(tests, a_spike_arrives_after_its_delay_and_causes_grow);
    for (int form = 0; form < (int)NCG_COUNT(FORMS); form++) {
        bool on_gpu = FORMS[form].needs == NCG_ISA_AUTO;
        if (backend_runs_here(on_gpu ? "cuda" : FORMS[form].isa,
                              on_gpu ? &ncg_backend_cuda : &ncg_backend_cpu,
                              &(ncg_settings){.isa = FORMS[form].needs})) {
            tcase_add_loop_test(tests, neurons_fire_spike_for_spike_as_the_reference, form,
                                form + 1);
            tcase_add_loop_test(tests, cells_fire_as_the_reference_and_find_four_noisy_regions,
                                form, form + 1);
        }
    }
}
