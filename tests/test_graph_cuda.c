/* What only the GPU's back end does: tilings that depend on the batch, replays, slices, and the
 * turn to fp32. The layers here are too large for the reference, so the oracle is the CPU's back
 * end. */
#include <string.h>

#include "kernels/device/device.h"
#include "tests/support/graphs.h"

#define SAME " pads=[1,1,1,1]"

/* One network, prepared on the GPU in fp16. */
typedef struct {
    ncg_arena arena;
    ncg_onnx model;
    ncg_schedule schedule;
    ncg_graph_engine *engine;
    ncg_error error;
} network;

#define assert_done(net, call) ck_assert_msg((call) == NEOCOG_OK, "%s", (net)->error.text)

static void open_network(network *net, const char *text)
{
    *net = (network){0};
    assert_done(net, graph_from_text(text, &net->arena, &net->model, &net->error));
    const ncg_graph *graph = &net->model.graph;
    ncg_compile_options options = {.shapes = &graph->values[graph->inputs[0]].shape,
                                   .channels_last = true};
    assert_done(net, ncg_compile(graph, &options, &net->schedule, &net->error));
    assert_done(
        net, ncg_graph_cuda.prepare(&net->schedule, &(ncg_settings){0}, &net->engine, &net->error));
}

static void close_network(network *net)
{
    ncg_graph_cuda.release(net->engine);
    ncg_schedule_release(&net->schedule);
    ncg_graph_release(&net->model.graph);
    ncg_arena_release(&net->arena);
}

static size_t floats_in(const graph_arrays *arrays)
{
    return arrays->items * (size_t)ncg_shape_size(arrays->shapes);
}

static graph_arrays on_cpu(network *net, const graph_arrays *inputs)
{
    graph_arrays outputs;
    assert_done(net, run_graph(&(graph_variant){.backend = &ncg_graph_cpu}, &net->model.graph, 0,
                               inputs, &outputs, &net->arena, &net->error));
    return outputs;
}

static void run(network *net, size_t items, const float *input, float *output, neocog_memory memory,
                ncg_step_time *times)
{
    ncg_graph_job job = {items, &input, &output, memory, times};
    assert_done(net, ncg_graph_cuda.run(net->engine, &job, &net->error));
}

static void assert_close(const float *found, const float *expected, size_t count, const char *what)
{
    float largest = 0;
    for (size_t i = 0; i < count; i++) {
        largest = fmaxf(largest, fabsf(expected[i]));
    }
    for (size_t i = 0; i < count; i++) {
        if (!(fabsf(found[i] - expected[i]) <= 5e-3F * largest)) {
            ck_abort_msg("%s: number %zu is %g, not %g", what, i, found[i], expected[i]);
        }
    }
}

/* Runs the first `items` of the inputs, and returns the name of the first step's kernel. */
static const char *check_items(network *net, const graph_arrays *inputs,
                               const graph_arrays *expected, size_t items, const char *what)
{
    size_t count = items * (size_t)ncg_shape_size(expected->shapes);
    float *found = NCG_TAKE(&net->arena, float, count);
    ncg_step_time *times = NCG_TAKE(&net->arena, ncg_step_time, net->schedule.step_count);
    for (int timed = 0; timed < 2; timed++) {
        memset(found, 0xff, count * sizeof *found);
        run(net, items, inputs->values[0], found, NEOCOG_MEMORY_HOST, timed ? times : NULL);
        assert_close(found, expected->values[0], count, what);
    }
    return times[0].kernel;
}

START_TEST(every_tiling_agrees)
{
    static const char *const texts[] = {
        "input x 1x3x75x75; Conv x ~32x3x7x7 ~32 strides=[2,2]; Relu .; r = MaxPool ."
        " kernel_shape=[3,3] strides=[2,2]; Conv r ~32x32x3x3" SAME "; Add . r; Relu .",
        "input x 1x3x28x28; Conv x ~64x3x3x3" SAME "; Conv . ~64x64x3x3" SAME "; Relu ."
        "; Conv . ~128x64x3x3 strides=[2,2]" SAME "; Conv . ~256x128x3x3" SAME
        "; MaxPool . kernel_shape=[2,2] strides=[2,2]; Conv . ~520x256x3x3" SAME
        "; GlobalAveragePool .",
        "input x 1x3x60x76; Conv x ~16x3x3x3 strides=[2,2]" SAME "; Conv . ~16x16x1x1 ~16"
        "; Conv . ~16x1x3x3 group=16" SAME "; Conv . ~72x16x1x1 ~72; Conv . ~72x1x3x3 group=72" SAME
        "; Relu .; MaxPool . kernel_shape=[2,2] strides=[2,2]",
        "input x 1x4104; MatMul x ~4104x1000; Relu .; MatMul . ~1000x84; Tanh .; MatMul . ~84x10",
    };
    static const size_t batches[] = {1, 2, 7, 33, 300, 1};
    for (size_t t = 0; t < NCG_COUNT(texts); t++) {
        network net;
        open_network(&net, texts[t]);
        graph_arrays inputs = random_inputs(&net.model.graph, 300, &net.arena);
        graph_arrays expected = on_cpu(&net, &inputs);
        for (size_t b = 0; b < NCG_COUNT(batches); b++) {
            assert_contains(check_items(&net, &inputs, &expected, batches[b], texts[t]), "tensor");
        }
        close_network(&net);
    }
}
END_TEST

START_TEST(a_replay_reads_what_its_arrays_hold_now)
{
    enum { ROUNDS = 24, ARRAYS = 10 }; /* more arrays than there are replays */
    network net;
    open_network(&net, "input x 1x3x9x9; Conv x ~16x3x3x3; Relu .; Conv . ~8x16x3x3");
    graph_arrays inputs = random_inputs(&net.model.graph, ROUNDS, &net.arena);
    graph_arrays expected = on_cpu(&net, &inputs);
    size_t in = floats_in(&inputs) / ROUNDS;
    size_t out = floats_in(&expected) / ROUNDS;
    void *memory;
    assert_done(&net,
                ncg_device_allocate(0, NEOCOG_MEMORY_DEVICE, ARRAYS * (in + out) * sizeof(float),
                                    &memory, &net.error));
    float *found = NCG_TAKE(&net.arena, float, out);
    for (size_t i = 0; i < 3 * ROUNDS; i++) {
        float *input = (float *)memory + i / 4 % ARRAYS * (in + out);
        assert_done(&net, ncg_device_copy(0, input, 0, inputs.values[0] + i % ROUNDS * in, 0,
                                          in * sizeof(float), 1, &net.error));
        run(&net, 1, input, input + in, NEOCOG_MEMORY_DEVICE, NULL);
        assert_done(
            &net, ncg_device_copy(0, found, 0, input + in, 0, out * sizeof(float), 1, &net.error));
        assert_close(found, expected.values[0] + i % ROUNDS * out, out, "a replay");
    }
    ncg_device_free(0, NEOCOG_MEMORY_DEVICE, memory);
    close_network(&net);
}
END_TEST

START_TEST(a_batch_beyond_the_staging_memory_runs_in_slices)
{
    network net;
    open_network(&net, "input x 1x3x512x512; Conv x ~8x3x8x8 strides=[8,8]");
    graph_arrays inputs = random_inputs(&net.model.graph, 90, &net.arena);
    graph_arrays expected = on_cpu(&net, &inputs);
    check_items(&net, &inputs, &expected, inputs.items, "slices");
    close_network(&net);
}
END_TEST

START_TEST(a_network_that_overflows_fp16_runs_in_fp32)
{
    network net;
    open_network(&net, "input x 1x3x8x8; Conv x ~16x3x3x3; Mul . 1000000.0; Relu ."
                       "; MaxPool . kernel_shape=[2,2] strides=[2,2]; Conv . ~8x16x3x3; Relu ."
                       "; Div . 1000000.0");
    graph_arrays inputs = random_inputs(&net.model.graph, 3, &net.arena);
    graph_arrays expected = on_cpu(&net, &inputs);
    assert_contains(check_items(&net, &inputs, &expected, inputs.items, "overflow"), "fp32");
    close_network(&net);
}
END_TEST

void add_tests(TCase *tests)
{
    if (!backend_runs_here("the GPU's graph engine", &ncg_backend_cuda, &(ncg_settings){0})) {
        return;
    }
    tcase_add_test(tests, every_tiling_agrees);
    tcase_add_test(tests, a_replay_reads_what_its_arrays_hold_now);
    tcase_add_test(tests, a_batch_beyond_the_staging_memory_runs_in_slices);
    tcase_add_test(tests, a_network_that_overflows_fp16_runs_in_fp32);
}
