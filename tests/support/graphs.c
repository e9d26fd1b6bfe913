#include "tests/support/graphs.h"

#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "tests/support/onnx_text.h"

/* The reference is slow, so a larger batch repeats this many items. */
enum { DISTINCT_ITEMS = 3 };

const graph_variant graph_variants[] = {
    {"reference", &ncg_graph_reference, {0}, 1, 2e-5F},
    {"cpu avx512", &ncg_graph_cpu, {.isa = NCG_ISA_AVX512}, 1, 1e-4F},
    {"cpu avx2", &ncg_graph_cpu, {.isa = NCG_ISA_AVX2}, 1, 1e-4F},
    {"cpu portable", &ncg_graph_cpu, {.isa = NCG_ISA_PORTABLE}, 1, 1e-4F},
    {"cpu threads", &ncg_graph_cpu, {0}, 3, 1e-4F},
    {"cuda fp32", &ncg_graph_cuda, {.fp32 = true}, 1, 1e-4F},
    {"cuda fp16", &ncg_graph_cuda, {0}, 1, 1e-2F},
};

void add_graph_tests(TCase *tests, const TTest *test, int first)
{
    const char *wanted = getenv("NEOCOG_VARIANT");
    for (int i = first; i < (int)NCG_COUNT(graph_variants); i++) {
        const graph_variant *variant = &graph_variants[i];
        const ncg_backend *prober =
            variant->backend == &ncg_graph_cuda ? &ncg_backend_cuda : &ncg_backend_cpu;
        if ((!wanted || strstr(variant->name, wanted)) &&
            backend_runs_here(variant->name, prober, &variant->settings)) {
            tcase_add_loop_test(tests, test, i, i + 1);
        }
    }
}

neocog_status graph_from_text(const char *text, ncg_arena *arena, ncg_onnx *model, ncg_error *error)
{
    ncg_buffer file = onnx_from_text(text);
    const void *bytes = ncg_arena_copy(arena, file.data, file.size, 1);
    neocog_status status = ncg_onnx_parse(bytes, file.size, "text.onnx", model, error);
    ncg_buffer_release(&file);
    return status;
}

graph_arrays random_inputs(const ncg_graph *graph, size_t items, ncg_arena *arena)
{
    graph_arrays inputs = {.count = graph->input_count, .items = items};
    for (int i = 0; i < inputs.count; i++) {
        ncg_random random = {(uint64_t)i + 1000};
        inputs.shapes[i] = graph->values[graph->inputs[i]].shape;
        size_t size = (size_t)ncg_shape_size(&inputs.shapes[i]);
        float *values = inputs.values[i] = NCG_TAKE(arena, float, size *items);
        for (size_t at = 0; at < size * items; at++) {
            values[at] = at < size * DISTINCT_ITEMS ? 2 * ncg_random_unit(&random) - 1
                                                    : values[at - size * DISTINCT_ITEMS];
        }
    }
    return inputs;
}

static neocog_status run_schedule(const graph_variant *variant, const ncg_schedule *schedule,
                                  const ncg_graph_job *job, ncg_error *error)
{
    ncg_settings settings = variant->settings;
    settings.threads = variant->threads > 1 ? ncg_threads_new(variant->threads) : NULL;
    ncg_graph_engine *engine;
    neocog_status status = variant->backend->prepare(schedule, &settings, &engine, error);
    if (status == NEOCOG_OK) {
        /* A second run meets what the first left in the buffers, and on a GPU is a replay. */
        int runs = variant->backend == &ncg_graph_reference ? 1 : 2;
        for (int run = 0; status == NEOCOG_OK && run < runs; run++) {
            status = variant->backend->run(engine, job, error);
        }
        variant->backend->release(engine);
    }
    ncg_threads_free(settings.threads);
    return status;
}

neocog_status run_graph(const graph_variant *variant, const ncg_graph *graph,
                        unsigned skipped_passes, const graph_arrays *inputs, graph_arrays *outputs,
                        ncg_arena *arena, ncg_error *error)
{
    ncg_compile_options options = {.shapes = inputs->shapes,
                                   .skipped_passes = skipped_passes,
                                   .channels_last = variant->backend->channels_last};
    ncg_schedule schedule;
    NCG_TRY(ncg_compile(graph, &options, &schedule, error));
    *outputs = (graph_arrays){.count = schedule.output_count, .items = inputs->items};
    for (int i = 0; i < outputs->count; i++) {
        outputs->shapes[i] = schedule.outputs[i]->shape;
        size_t size = inputs->items * (size_t)ncg_shape_size(&outputs->shapes[i]);
        outputs->values[i] = NCG_TAKE(arena, float, size);
        memset(outputs->values[i], 0xff, size * sizeof(float)); /* NaN, until it is written */
    }
    ncg_graph_job job = {.count = inputs->items,
                         .inputs = (const float *const *)inputs->values,
                         .outputs = outputs->values};
    neocog_status status = run_schedule(variant, &schedule, &job, error);
    ncg_schedule_release(&schedule);
    return status;
}

static neocog_status compare(const graph_arrays *found, const graph_arrays *expected, int which,
                             float tolerance, ncg_error *error)
{
    const ncg_shape *shape = &expected->shapes[which];
    if (!ncg_shape_equal(&found->shapes[which], shape)) {
        return ncg_fail(error, NEOCOG_ERROR_DATA, "the shape is %s, not %s",
                        ncg_shape_spell(&found->shapes[which]).text, ncg_shape_spell(shape).text);
    }
    size_t size = (size_t)ncg_shape_size(shape);
    size_t period = size * expected->items;
    const float *wanted = expected->values[which];
    float largest = 0.01F;
    for (size_t at = 0; at < period; at++) {
        largest = isfinite(wanted[at]) ? fmaxf(largest, fabsf(wanted[at])) : largest;
    }
    size_t wrong = 0;
    for (size_t at = 0; period > 0 && at < size * found->items; at++) {
        float is = found->values[which][at];
        float should = wanted[at % period];
        bool right = is == should || (isnan(is) && isnan(should)) ||
                     fabsf(is - should) <= tolerance * largest;
        if (!right && wrong++ == 0) {
            ncg_set_error(error, "cell %zu of %s in item %zu is %g, not %g (the largest is %g)",
                          at % size, ncg_shape_spell(shape).text, at / size, is, should, largest);
        }
    }
    return wrong == 0 ? NEOCOG_OK
                      : ncg_fail(error, NEOCOG_ERROR_DATA, "%s; %zu of %zu are wrong", error->text,
                                 wrong, size * found->items);
}

neocog_status check_graph(const graph_variant *variant, const ncg_graph *graph,
                          unsigned skipped_passes, const graph_arrays *inputs,
                          const graph_arrays *expected, ncg_error *error)
{
    ncg_arena arena = {0};
    graph_arrays found;
    neocog_status status = run_graph(variant, graph, skipped_passes, inputs, &found, &arena, error);
    for (int i = 0; status == NEOCOG_OK && i < found.count; i++) {
        status = compare(&found, expected, i, variant->tolerance, error);
        if (status != NEOCOG_OK) {
            ncg_set_error(error, "%s: %s", graph->values[graph->outputs[i]].name, error->text);
        }
    }
    ncg_arena_release(&arena);
    return status;
}

int check_text(const graph_variant *variant, const char *text, size_t items,
               const unsigned *skipped_passes, size_t count)
{
    ncg_arena arena = {0};
    ncg_onnx model;
    ncg_error error;
    ck_assert_msg(graph_from_text(text, &arena, &model, &error) == NEOCOG_OK, "%s", error.text);
    graph_arrays inputs = random_inputs(&model.graph, items, &arena);
    graph_arrays expected;
    inputs.items = NCG_MIN(items, DISTINCT_ITEMS);
    int failures = run_graph(&graph_variants[0], &model.graph, NCG_ALL_PASSES, &inputs, &expected,
                             &arena, &error) != NEOCOG_OK;
    size_t skipped = NCG_ALL_PASSES;
    for (size_t i = 0; failures == 0 && i < count + (items > 1); i++) {
        inputs.items = i < count ? items : 1;
        skipped = skipped_passes[i < count ? i : 0];
        failures += check_graph(variant, &model.graph, skipped, &inputs, &expected, &error) != 0;
    }
    if (failures) {
        printf("FAILED on %s, batch %zu, skipping passes 0x%zx: %s\n    %s\n", variant->name,
               inputs.items, skipped, error.text, text);
        fflush(stdout);
    }
    ncg_graph_release(&model.graph);
    ncg_arena_release(&arena);
    return failures;
}
