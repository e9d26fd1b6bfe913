/* The perceptron in plain loops, a sequence at a time. Sums are in double. */
#include "kernels/classic/mlp.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const ncg_mlp_job *job;
    const ncg_mlp_net *net;
    ncg_arena arena;
    size_t updates;
    float *weights, *means, *squares;
    double *gradients;
    float *states[NCG_MLP_MAX_LAYERS]; /* [sequence][memory + steps][pitch] */
    float *errors[NCG_MLP_MAX_LAYERS]; /* [steps][size]: the loss's gradient by each state */
} engine;

/* Steps before the batch's first are negative. */
static float *state(const engine *self, int layer, int sequence, int step)
{
    size_t length = (size_t)self->net->memory + self->job->steps;
    size_t place = sequence * length + (size_t)(self->net->memory + step);
    return self->states[layer] + place * self->net->layers[layer].pitch;
}

static float *error_at(const engine *self, int layer, int step)
{
    return self->errors[layer] + (size_t)step * self->net->layers[layer].size;
}

/* The last steps of the batch before become the past. */
static void recall(const engine *self, int sequence, bool first_batch)
{
    for (int layer = 0; layer < self->net->layer_count; layer++) {
        int size = self->net->layers[layer].size;
        for (int step = -self->net->memory; step < self->job->steps; step++) {
            float *y = state(self, layer, sequence, step);
            for (int i = 0; step < 0 && i < size; i++) {
                y[i] = first_batch ? 0 : state(self, layer, sequence, step + self->job->steps)[i];
            }
            y[size] = 1;
        }
        memset(self->errors[layer], 0, sizeof(float) * size * self->job->steps);
    }
}

static double weighted_sum(const engine *self, int layer, int neuron, int sequence, int step)
{
    const ncg_mlp_net *net = self->net;
    double sum = 0;
    for (const ncg_mlp_link *link = net->links; link < net->links + net->link_count; link++) {
        const ncg_mlp_layer *from = &net->layers[link->from];
        const float *x = state(self, link->from, sequence, step - link->delay);
        for (int i = 0; link->to == layer && i < from->size + link->biased; i++) {
            sum += (double)self->weights[link->at + (size_t)neuron * from->pitch + i] * x[i];
        }
    }
    return sum;
}

static void forward(const engine *self, int sequence, int step, int32_t row)
{
    const ncg_mlp_job *job = self->job;
    int inputs = self->net->layers[0].size;
    for (int i = 0; i < inputs; i++) {
        state(self, 0, sequence, step)[i] =
            row < 0 ? 0 : (job->inputs[(size_t)row * inputs + i] - job->shift[i]) * job->scale[i];
    }
    for (int layer = 1; layer < self->net->layer_count; layer++) {
        for (int j = 0; j < self->net->layers[layer].size; j++) {
            float z = (float)weighted_sum(self, layer, j, sequence, step);
            state(self, layer, sequence, step)[j] =
                ncg_mlp_activate(self->net->layers[layer].function, z);
        }
    }
}

/* Passes a neuron's error to the weights into it, and to the states that it read. */
static void blame(const engine *self, int layer, int neuron, int sequence, int step)
{
    const ncg_mlp_net *net = self->net;
    float y = state(self, layer, sequence, step)[neuron];
    float delta =
        error_at(self, layer, step)[neuron] * ncg_mlp_slope(net->layers[layer].function, y);
    for (const ncg_mlp_link *link = net->links; link < net->links + net->link_count; link++) {
        const ncg_mlp_layer *from = &net->layers[link->from];
        const float *x = state(self, link->from, sequence, step - link->delay);
        size_t row = link->at + (size_t)neuron * from->pitch;
        for (int i = 0; link->to == layer && i < from->size + link->biased; i++) {
            self->gradients[row + i] += (double)delta * x[i];
            if (i < from->size && step >= link->delay) {
                error_at(self, link->from, step - link->delay)[i] += delta * self->weights[row + i];
            }
        }
    }
}

static void run_sequence(const engine *self, const ncg_mlp_pass *pass, size_t batch, int sequence)
{
    const ncg_mlp_job *job = self->job;
    const ncg_mlp_net *net = self->net;
    int outputs = net->layers[net->output].size;
    recall(self, sequence, batch == 0);
    for (int step = 0; step < job->steps; step++) {
        size_t slot = (batch * job->steps + step) * job->width + sequence;
        forward(self, sequence, step, pass->order[slot]);
        const float *y = state(self, net->output, sequence, step);
        if (job->targets) {
            pass->losses[slot] = ncg_mlp_loss(
                y, outputs, job->targets, job->classes, pass->order[slot],
                1 / (float)(job->width * job->steps), error_at(self, net->output, step));
        }
        if (pass->outputs) {
            memcpy(pass->outputs + slot * outputs, y, sizeof *y * outputs);
        }
    }
    for (int step = job->steps - 1; pass->learn && step >= 0; step--) {
        for (int layer = net->layer_count - 1; layer > 0; layer--) {
            for (int j = 0; j < net->layers[layer].size; j++) {
                blame(self, layer, j, sequence, step);
            }
        }
    }
}

static void update(engine *self)
{
    const ncg_mlp_job *job = self->job;
    float step = ncg_mlp_step(job, ++self->updates);
    for (size_t i = 0; i < self->net->weight_count; i++) {
        float g = (float)self->gradients[i] * (job->mask ? job->mask[i] : 1);
        ncg_mlp_update(job->sgd, step, g + job->decay * self->weights[i], &self->weights[i],
                       &self->means[i], &self->squares[i]);
        self->gradients[i] = 0;
    }
}

static neocog_status run_pass(void *opened, const ncg_mlp_pass *pass, ncg_error *error)
{
    (void)error;
    engine *self = opened;
    for (size_t batch = 0; batch < pass->batches; batch++) {
        for (int sequence = 0; sequence < self->job->width; sequence++) {
            run_sequence(self, pass, batch, sequence);
        }
        if (pass->learn) {
            update(self);
        }
    }
    return NEOCOG_OK;
}

static neocog_status open_engine(const ncg_mlp_job *job, const ncg_settings *settings,
                                 void **opened, ncg_error *error)
{
    (void)settings;
    engine *self = *opened = calloc(1, sizeof *self);
    if (!self) {
        return ncg_fail_memory(error);
    }
    const ncg_mlp_net *net = self->net = job->net;
    self->job = job;
    self->weights = ncg_arena_copy(&self->arena, job->weights, net->weight_count, sizeof(float));
    self->means = NCG_TAKE(&self->arena, float, net->weight_count);
    self->squares = NCG_TAKE(&self->arena, float, net->weight_count);
    self->gradients = NCG_TAKE(&self->arena, double, net->weight_count);
    size_t states = (size_t)job->width * (net->memory + job->steps);
    for (int i = 0; i < net->layer_count; i++) {
        self->states[i] = NCG_TAKE(&self->arena, float, net->layers[i].pitch *states);
        self->errors[i] = NCG_TAKE(&self->arena, float, (size_t)job->steps * net->layers[i].size);
    }
    return self->arena.failed ? ncg_fail_memory(error) : NEOCOG_OK;
}

static neocog_status fetch(void *opened, float *weights, ncg_error *error)
{
    (void)error;
    const engine *self = opened;
    memcpy(weights, self->weights, self->net->weight_count * sizeof *weights);
    return NEOCOG_OK;
}

static void close_engine(void *opened)
{
    engine *self = opened;
    if (self) {
        ncg_arena_release(&self->arena);
        free(self);
    }
}

const ncg_mlp_backend ncg_mlp_reference = {open_engine, run_pass, fetch, close_engine};
