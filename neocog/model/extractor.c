#include "neocog/model/extractor.h"

#include <stdlib.h>

#include "neocog/graph/prepared.h"
#include "neocog/model/model.h"

/* A graph's pictures are turned into floats so many at a time, so that memory stays bounded. */
enum { FLOATS_AT_ONCE = 1 << 22 };

static neocog_status run_plan(ncg_extractor *self, const uint8_t *crops, size_t count,
                              float *features)
{
    const ncg_plan *plan = self->of_plan.plan;
    ncg_runner *runner = &self->of_plan.runner;
    if (!runner->engine) {
        NCG_TRY(ncg_runner_start(self->context, plan, self->of_plan.expected, runner));
    }
    return ncg_runner_cells(self->context, runner, crops, count, plan->layer_count - 1, features);
}

ncg_extractor ncg_model_extractor(neocog_context *context, const neocog_model *model,
                                  size_t expected)
{
    const ncg_plan *plan = &model->network.plan;
    return (ncg_extractor){.picture_bytes = ncg_layer_cells(&plan->layers[0]),
                           .length = ncg_layer_cells(ncg_plan_last(plan)),
                           .context = context,
                           .run = run_plan,
                           .of_plan = {.plan = plan, .expected = expected}};
}

/* The context keeps what it has prepared, so after the first time this only finds it. */
static neocog_status prepare(const ncg_extractor *self, ncg_prepared **prepared)
{
    ncg_request request = {.shapes = {self->of_graph.form.shape},
                           .outputs = {self->of_graph.output},
                           .output_count = 1};
    return ncg_prepare(self->context, self->of_graph.graph, &request, prepared);
}

static neocog_status run_graph(ncg_extractor *self, const uint8_t *pictures, size_t count,
                               float *features)
{
    ncg_prepared *prepared;
    NCG_TRY(prepare(self, &prepared));
    size_t each = self->picture_bytes;
    size_t capacity = NCG_MAX(NCG_MIN(count, FLOATS_AT_ONCE / each), 1);
    float *values = malloc(capacity * each * sizeof *values);
    neocog_status status = values ? NEOCOG_OK : ncg_fail_memory(&self->context->error);
    for (size_t first = 0; status == NEOCOG_OK && first < count; first += capacity) {
        const float *input = values;
        float *output = features + first * self->length;
        ncg_graph_job job = {
            .count = NCG_MIN(capacity, count - first), .inputs = &input, .outputs = &output};
        for (size_t i = 0; i < job.count; i++) {
            ncg_form_normalise(&self->of_graph.form, pictures + (first + i) * each,
                               values + i * each);
        }
        status = ncg_prepared_run(self->context, prepared, &job);
    }
    free(values);
    return status;
}

neocog_status ncg_graph_extractor(neocog_context *context, const neocog_graph *graph,
                                  const ncg_input_form *form, int output, ncg_extractor *extractor)
{
    *extractor = (ncg_extractor){.picture_bytes = ncg_form_floats(form),
                                 .context = context,
                                 .run = run_graph,
                                 .of_graph = {graph, output, *form}};
    if (graph->onnx.graph.input_count != 1 ||
        (size_t)ncg_shape_size(&form->shape) != extractor->picture_bytes) {
        return ncg_fail(&context->error, NEOCOG_ERROR_UNSUPPORTED,
                        "%s: it does not take just one picture at a time; export it with one input "
                        "and a batch of 1",
                        graph->name);
    }
    ncg_prepared *prepared;
    NCG_TRY(prepare(extractor, &prepared));
    extractor->length = (size_t)ncg_tensor_size(prepared->schedule->outputs[0]);
    return NEOCOG_OK;
}

void ncg_extractor_stop(ncg_extractor *extractor)
{
    ncg_runner_stop(&extractor->of_plan.runner);
}
