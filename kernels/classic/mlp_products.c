#include "kernels/classic/mlp_products.h"

static size_t reserve(ncg_mlp_program *program, size_t floats)
{
    size_t at = (program->floats + NCG_MAX_LANES - 1) / NCG_MAX_LANES * NCG_MAX_LANES;
    program->floats = at + floats;
    return at;
}

/* A layer's states or errors from a step on. */
static ncg_mlp_matrix at_step(const ncg_mlp_job *job, const size_t *arrays, int layer, int step)
{
    int pitch = job->net->layers[layer].pitch;
    return (ncg_mlp_matrix){arrays[layer] + (size_t)((ptrdiff_t)step * job->width * pitch), pitch,
                            false};
}

/* y = f(Σ x·Wᵀ) over the links into the layer. */
static void add_forward(const ncg_mlp_job *job, ncg_mlp_program *program, int layer, int step)
{
    const ncg_mlp_net *net = job->net;
    for (const ncg_mlp_link *link = net->links; link < net->links + net->link_count; link++) {
        const ncg_mlp_layer *from = &net->layers[link->from];
        if (link->to == layer) {
            program->products[program->count++] = (ncg_mlp_product){
                .m = job->width,
                .n = net->layers[layer].size,
                .k = from->size + link->biased,
                .a = at_step(job, program->states, link->from, step - link->delay),
                .b = {program->weights + link->at, from->pitch, true},
                .c = at_step(job, program->states, layer, step),
                .add = !link->biased};
        }
    }
    program->products[program->count - 1].function = net->layers[layer].function;
}

/* δ = f′ · Σ δ·W over the links out of the layer. The output's errors begin as the loss's. */
static void add_backward(const ncg_mlp_job *job, ncg_mlp_program *program, int layer, int step)
{
    const ncg_mlp_net *net = job->net;
    const ncg_mlp_layer *self = &net->layers[layer];
    ncg_mlp_product product = {.m = job->width,
                               .n = self->size,
                               .c = at_step(job, program->errors, layer, step),
                               .add = layer == net->output,
                               .backward = true,
                               .y = at_step(job, program->states, layer, step).at};
    int first = program->count;
    for (const ncg_mlp_link *link = net->links; link < net->links + net->link_count; link++) {
        if (link->from == layer && step + link->delay < job->steps) {
            product.k = net->layers[link->to].size;
            product.a = at_step(job, program->errors, link->to, step + link->delay);
            product.b = (ncg_mlp_matrix){program->weights + link->at, self->pitch, false};
            program->products[program->count++] = product;
            product.add = true;
        }
    }
    if (program->count == first && product.add && self->function == NCG_MLP_LINEAR) {
        return;
    }
    if (program->count == first) {
        program->products[program->count++] = product; /* of no terms */
    }
    program->products[program->count - 1].function = self->function;
}

/* δᵀ·x, over all the steps at once. */
static void add_gradient(const ncg_mlp_job *job, ncg_mlp_program *program, const ncg_mlp_link *link)
{
    const ncg_mlp_layer *from = &job->net->layers[link->from];
    const ncg_mlp_layer *to = &job->net->layers[link->to];
    program->products[program->count++] =
        (ncg_mlp_product){.m = to->size,
                          .n = from->size + link->biased,
                          .k = job->width * job->steps,
                          .a = {program->errors[link->to], to->pitch, true},
                          .b = at_step(job, program->states, link->from, -link->delay),
                          .c = {program->gradients + link->at, from->pitch, false}};
}

bool ncg_mlp_compile(const ncg_mlp_job *job, ncg_arena *arena, ncg_mlp_program *program)
{
    const ncg_mlp_net *net = job->net;
    int most = job->steps * (2 * net->link_count + net->layer_count) + net->link_count;
    *program = (ncg_mlp_program){.products = NCG_TAKE(arena, ncg_mlp_product, most)};
    if (!program->products) {
        return false;
    }
    program->weights = reserve(program, net->weight_count);
    program->gradients = reserve(program, net->weight_count);
    program->means = reserve(program, net->weight_count);
    program->squares = reserve(program, net->weight_count);
    for (int layer = 0; layer < net->layer_count; layer++) {
        size_t step = (size_t)job->width * net->layers[layer].pitch;
        program->past[layer] = reserve(program, (net->memory + job->steps) * step);
        program->states[layer] = program->past[layer] + net->memory * step;
        program->errors[layer] = reserve(program, layer > 0 ? job->steps * step : 0);
    }
    for (int step = 0; step < job->steps; step++) {
        for (int layer = 1; layer < net->layer_count; layer++) {
            add_forward(job, program, layer, step);
        }
    }
    program->forward_end = program->count;
    for (int step = job->steps - 1; step >= 0; step--) {
        for (int layer = net->layer_count - 1; layer > 0; layer--) {
            add_backward(job, program, layer, step);
        }
    }
    program->backward_end = program->count;
    for (int i = 0; i < net->link_count; i++) {
        add_gradient(job, program, &net->links[i]);
    }
    return true;
}
