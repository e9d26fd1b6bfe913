/* An ONNX file, read and compiled. A small one is also run, on the reference and on the CPU. */
#include <string.h>

#include "kernels/graph/backend.h"
#include "kernels/graph/compile.h"
#include "neocog/network/onnx/onnx.h"
#include "tests/fuzz/fuzz.h"

enum { OPEN_LENGTH = 5, MOST_WORK = 200000 };

static bool is_small(const ncg_schedule *schedule)
{
    double work = 0;
    for (int i = 0; i < schedule->input_count; i++) {
        work += ncg_tensor_size(schedule->inputs[i]);
    }
    for (int i = 0; i < schedule->output_count; i++) {
        work += ncg_tensor_size(schedule->outputs[i]);
    }
    for (int i = 0; i < schedule->step_count; i++) {
        work += ncg_step_operations(schedule->steps[i]);
        work += ncg_tensor_size(schedule->steps[i]->output);
    }
    return work < MOST_WORK;
}

static void run(const ncg_graph_backend *backend, const ncg_schedule *schedule)
{
    ncg_arena arena = {0};
    const float *inputs[NCG_MAX_GRAPH_PORTS];
    float *outputs[NCG_MAX_GRAPH_PORTS];
    for (int i = 0; i < schedule->input_count; i++) {
        inputs[i] = NCG_TAKE(&arena, float, ncg_tensor_size(schedule->inputs[i]));
    }
    for (int i = 0; i < schedule->output_count; i++) {
        outputs[i] = NCG_TAKE(&arena, float, ncg_tensor_size(schedule->outputs[i]));
    }
    ncg_graph_job job = {.count = 1, .inputs = inputs, .outputs = outputs};
    ncg_graph_engine *engine;
    ncg_error error;
    if (backend->prepare(schedule, &(ncg_settings){0}, &engine, &error) == NEOCOG_OK) {
        REQUIRE(backend->run(engine, &job, &error) == NEOCOG_OK);
        backend->release(engine);
    }
    ncg_arena_release(&arena);
}

static void compile_and_run(const ncg_graph *graph, const ncg_graph_backend *backend)
{
    ncg_shape shapes[NCG_MAX_GRAPH_PORTS];
    for (int i = 0; i < graph->input_count; i++) {
        ncg_shape *shape = &shapes[i];
        *shape = graph->values[graph->inputs[i]].shape;
        *shape = shape->rank == NCG_OPEN ? (ncg_shape){4, {1, 3, NCG_OPEN, NCG_OPEN}} : *shape;
        for (int axis = 0; axis < shape->rank; axis++) {
            shape->dims[axis] = shape->dims[axis] == NCG_OPEN ? OPEN_LENGTH : shape->dims[axis];
        }
    }
    ncg_compile_options options = {.shapes = shapes, .channels_last = backend->channels_last};
    ncg_graph_takes_batches(graph, &options);
    ncg_schedule schedule;
    ncg_error error;
    if (ncg_compile(graph, &options, &schedule, &error) != NEOCOG_OK) {
        REQUIRE(strstr(error.text, "node \"") || strstr(error.text, "input \""));
        return;
    }
    if (is_small(&schedule)) {
        run(backend, &schedule);
    }
    ncg_schedule_release(&schedule);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    ncg_onnx model;
    ncg_error error;
    if (ncg_onnx_parse(bytes, size, "file", &model, &error) != NEOCOG_OK) {
        REQUIRE(strncmp(error.text, "file: ", 6) == 0);
        return 0;
    }
    compile_and_run(&model.graph, &ncg_graph_reference);
    compile_and_run(&model.graph, &ncg_graph_cpu);
    ncg_graph_release(&model.graph);
    return 0;
}
