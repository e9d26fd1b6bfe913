#include "neocog/graph/lane.h"

#include <stdlib.h>

/* So many pixels take the GPU little longer than one picture, whose time is mostly launches. */
enum { BATCH_PIXELS = 1 << 21, ALIGNED_FLOATS = 64 };

typedef struct {
    ncg_order order; /* its weight is the count of its pictures */
    ncg_gpu_view view;
    size_t step, first;
    float *const *outputs;
    ncg_error *error;
    neocog_status status;
} picture_order;

void ncg_lane_open(ncg_lane *lane, const ncg_picture_network *network, neocog_context *context)
{
    size_t fitting = BATCH_PIXELS / ((size_t)network->form.width * network->form.height);
    *lane = (ncg_lane){*network, context,
                       .batcher = {PTHREAD_MUTEX_INITIALIZER,
                                   .room = {NCG_MAX(NCG_MIN(fitting, NCG_MOST_VIEWS), 1)}},
                       .queue.device = context->settings.device, .outputs.pinned = true};
}

void ncg_lane_close(ncg_lane *lane)
{
    neocog_context_free(lane->context);
    ncg_gpu_free(&lane->queue, &lane->inputs);
    ncg_gpu_free(&lane->queue, &lane->outputs);
    ncg_gpu_close(&lane->queue);
}

bool ncg_lane_runs(const ncg_lane *lane, const ncg_picture_network *network)
{
    return lane->network.graph == network->graph &&
           ncg_shape_equal(&lane->network.request.shapes[0], &network->request.shapes[0]);
}

static neocog_status draw_inputs(ncg_lane *lane, const ncg_order *batch)
{
    ncg_error *error = &lane->context->error;
    const ncg_input_form *form = &lane->network.form;
    ncg_gpu_form shape = {form->width, form->height, form->planes, form->planes_last,
                          .bgr = form->bgr};
    memcpy(shape.mean, form->mean, sizeof shape.mean);
    memcpy(shape.spread, form->std, sizeof shape.spread);
    ncg_gpu_view views[NCG_MOST_VIEWS] = {0};
    for (ncg_gpu_view *next = views; batch; batch = batch->next) {
        const picture_order *order = (const picture_order *)batch;
        for (size_t i = 0; i < batch->weight; i++, next++) {
            *next = order->view;
            next->pixels += (order->first + i) * order->step;
        }
    }
    size_t length = lane->batcher.room[0];
    NCG_TRY(ncg_gpu_reserve(&lane->queue, &lane->inputs,
                            length * ncg_form_floats(form) * sizeof(float), error));
    NCG_TRY(ncg_gpu_draw_inputs(&lane->queue, views, (int)length, &shape,
                                (float *)lane->inputs.data, error));
    return ncg_gpu_wait(&lane->queue, false, error);
}

/* The GPU writes them straight to the host's pinned memory. */
static neocog_status place_outputs(ncg_lane *lane, const ncg_schedule *schedule, float **outputs)
{
    const ncg_picture_network *network = &lane->network;
    size_t starts[NCG_MAX_GRAPH_PORTS + 1] = {0};
    for (int i = 0; i < schedule->output_count; i++) {
        if ((size_t)ncg_tensor_size(schedule->outputs[i]) != network->output_floats[i]) {
            return ncg_fail(&lane->context->error, NEOCOG_ERROR_FORMAT,
                            "%s: an output is not of the size that it should be; fetch or export "
                            "the network again",
                            network->graph->name);
        }
        size_t floats = lane->batcher.room[0] * network->output_floats[i];
        starts[i + 1] = starts[i] + (floats / ALIGNED_FLOATS + 1) * ALIGNED_FLOATS;
    }
    NCG_TRY(ncg_gpu_reserve(&lane->queue, &lane->outputs,
                            starts[schedule->output_count] * sizeof(float), &lane->context->error));
    for (int i = 0; i < schedule->output_count; i++) {
        outputs[i] = (float *)lane->outputs.data + starts[i];
    }
    return NEOCOG_OK;
}

static neocog_status run_graph(ncg_lane *lane, const ncg_order *batch)
{
    const ncg_picture_network *network = &lane->network;
    ncg_prepared *prepared;
    float *outputs[NCG_MAX_GRAPH_PORTS] = {0};
    NCG_TRY(ncg_prepare(lane->context, network->graph, &network->request, &prepared));
    NCG_TRY(place_outputs(lane, prepared->schedule, outputs));
    NCG_TRY(draw_inputs(lane, batch));
    const float *input = (const float *)lane->inputs.data;
    ncg_graph_job job = {lane->batcher.room[0], &input, outputs, .memory = NEOCOG_MEMORY_DEVICE};
    NCG_TRY(ncg_prepared_run(lane->context, prepared, &job));
    for (size_t done = 0; batch; done += batch->weight, batch = batch->next) {
        const picture_order *order = (const picture_order *)batch;
        for (int i = 0; i < prepared->schedule->output_count; i++) {
            size_t floats = network->output_floats[i];
            memcpy(order->outputs[i] + order->first * floats, outputs[i] + done * floats,
                   batch->weight * floats * sizeof(float));
        }
    }
    return NEOCOG_OK;
}

/* An ncg_batch_fn. */
static void run_batch(void *shared, int runner, ncg_order *batch)
{
    (void)runner;
    ncg_lane *lane = shared;
    neocog_status status = run_graph(lane, batch);
    for (; batch && status != NEOCOG_OK; batch = batch->next) {
        picture_order *order = (picture_order *)batch;
        order->status = status;
        *order->error = lane->context->error;
    }
}

neocog_status ncg_lane_run(ncg_lane *lane, ncg_gpu_view view, size_t step, size_t count,
                           float *const *outputs, ncg_error *error)
{
    picture_order order = {.view = view, .step = step, .outputs = outputs, .error = error};
    for (; order.status == NEOCOG_OK && order.first < count; order.first += order.order.weight) {
        order.order.weight = NCG_MIN(count - order.first, lane->batcher.room[0]);
        ncg_batcher_serve(&lane->batcher, &order.order, run_batch, lane);
    }
    return order.status;
}
