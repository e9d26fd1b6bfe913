/* What the learning rules share. */
#include <string.h>

#include "neocog/train/learners.h"

enum { BATCH = 64, MAX_CELLS_HELD = 1 << 26 };

static int border_for(const ncg_layer *filter, int input_side)
{
    int past_end = filter->start[filter->side - 1] + filter->window - input_side;
    return NCG_MAX(0, NCG_MAX(-filter->start[0], past_end));
}

static void interleave(const ncg_inputs *inputs, int side, const float *planes, float *face)
{
    for (int plane = 0; plane < inputs->planes; plane++) {
        for (int row = 0; row < side; row++) {
            float *to = face + ncg_inputs_offset(inputs, row, 0) + plane;
            for (int column = 0; column < side; column++) {
                to[column * inputs->planes] = *planes++;
            }
        }
    }
}

static neocog_status fill(neocog_context *context, const ncg_plan *plan, int layer,
                          neocog_crops crops, ncg_random *random, ncg_inputs *inputs,
                          ncg_arena *scratch)
{
    size_t cells = ncg_layer_cells(&plan->layers[layer]);
    size_t *order = NCG_TAKE(scratch, size_t, crops.count);
    uint8_t *batch = ncg_arena_take(scratch, BATCH, NEOCOG_CROP_BYTES);
    float *planes = NCG_TAKE(scratch, float, NCG_MIN(BATCH, inputs->count) * cells);
    inputs->cells = NCG_TAKE(&inputs->arena, float, inputs->count * inputs->face_cells);
    if (scratch->failed || inputs->arena.failed) {
        return ncg_fail_memory(&context->error);
    }
    ncg_random_order(random, order, crops.count);
    ncg_runner runner;
    neocog_status status = ncg_runner_start(context, plan, inputs->count, &runner);
    for (size_t first = 0; status == NEOCOG_OK && first < inputs->count; first += BATCH) {
        size_t count = NCG_MIN(BATCH, inputs->count - first);
        for (size_t i = 0; i < count; i++) {
            memcpy(batch + i * NEOCOG_CROP_BYTES,
                   crops.pixels + order[first + i] * NEOCOG_CROP_BYTES, NEOCOG_CROP_BYTES);
        }
        status = ncg_runner_cells(context, &runner, batch, count, layer, planes);
        for (size_t i = 0; i < count; i++) {
            interleave(inputs, plan->layers[layer].side, planes + i * cells,
                       inputs->cells + (first + i) * inputs->face_cells);
        }
        if (status == NEOCOG_OK) {
            status = ncg_progress(context, "running faces", first + count, inputs->count);
        }
    }
    ncg_runner_stop(&runner);
    return status;
}

neocog_status ncg_inputs_gather(neocog_context *context, const ncg_network *network, int stage,
                                neocog_crops crops, size_t most, ncg_random *random,
                                ncg_inputs *inputs)
{
    const ncg_layer *filter = ncg_stage_filter(network, stage);
    const ncg_layer *input = &network->plan.layers[filter->input];
    *inputs = (ncg_inputs){.planes = input->planes, .border = border_for(filter, input->side)};
    inputs->width = input->side + 2 * inputs->border;
    inputs->face_cells = (size_t)(inputs->width * inputs->width) * (size_t)inputs->planes;
    inputs->count = NCG_MIN(NCG_MIN(crops.count, most), MAX_CELLS_HELD / inputs->face_cells + 1);
    ncg_arena scratch = {0};
    neocog_status status =
        fill(context, &network->plan, filter->input, crops, random, inputs, &scratch);
    ncg_arena_release(&scratch);
    return status;
}

void ncg_store_plane(const ncg_network *network, int stage, int plane, const float *weights,
                     size_t stride)
{
    const ncg_layer *filter = ncg_stage_filter(network, stage);
    size_t inputs = (size_t)network->plan.layers[filter->input].planes;
    size_t area = (size_t)(filter->window * filter->window);
    float *a = network->stages[stage].a + (size_t)plane * inputs * area;
    for (size_t place = 0; place < area; place++) {
        for (size_t input = 0; input < inputs; input++) {
            a[input * area + place] = weights[(place * inputs + input) * stride];
        }
    }
}

neocog_status ncg_fail_silent(neocog_context *context, int stage)
{
    return ncg_fail(&context->error, NEOCOG_ERROR_DATA,
                    "stage %d has nothing to learn from: %s; check that the pictures show faces",
                    stage + 1,
                    stage == 0 ? "the pictures are blank" : "the stage before is silent");
}
