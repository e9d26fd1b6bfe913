/* A perceptron's arrays, and running it. */
#include "neocog/classic/perceptron.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"

enum { ROWS_AT_ONCE = 256, STEPS_AT_ONCE = 64, MAX_STATES = 1 << 30 };

/* Measured on one core with AVX2 and on an H100: multiplications a second, and what each product of
 * a batch costs besides. */
static const double CORE_RATE = 5e10, GPU_RATE = 1.5e13, GPU_LAUNCH_SECONDS = 4e-6;
static const double UPLOAD_FLOATS_A_SECOND = 2.5e9;

typedef struct {
    char text[16];
} link_name;

static link_name name_link(int link)
{
    link_name name;
    snprintf(name.text, sizeof name.text, "link %d", link % NCG_MLP_MAX_LINKS + 1);
    return name;
}

const float *ncg_perceptron_link(const neocog_classic *network, const ncg_mlp_net *net, int link)
{
    link_name name = name_link(link);
    return ncg_classic_shaped(network, name.text, (size_t)net->layers[net->links[link].to].size,
                              (size_t)net->layers[net->links[link].from].size + 1);
}

void ncg_perceptron_keep(neocog_classic *network, const ncg_topology *topology,
                         const float *weights)
{
    const ncg_mlp_net *net = &topology->net;
    ncg_classic_add_texts(network, "topology", &topology->text, 1);
    float *functions =
        ncg_classic_add(network, "activations", 1, (size_t)net->layer_count, NCG_SAVED);
    for (int i = 0; functions && i < net->layer_count; i++) {
        functions[i] = (float)net->layers[i].function;
    }
    for (int i = 0; i < net->link_count; i++) {
        const ncg_mlp_layer *from = &net->layers[net->links[i].from];
        size_t rows = (size_t)net->layers[net->links[i].to].size;
        size_t columns = (size_t)from->size + 1;
        link_name name = name_link(i);
        float *kept = ncg_classic_add(network, name.text, rows, columns, NCG_SAVED);
        for (size_t j = 0; kept && j < rows; j++) {
            memcpy(kept + j * columns, weights + net->links[i].at + j * from->pitch,
                   columns * sizeof *kept);
        }
    }
}

ncg_topology *ncg_perceptron_topology(const neocog_classic *network, ncg_arena *arena)
{
    size_t count;
    const char *const *text = ncg_classic_texts(network, "topology", &count);
    ncg_topology *topology;
    ncg_error error;
    if (count != 1 || ncg_topology_parse("", *text, NULL, arena, &topology, &error) != NEOCOG_OK) {
        return NULL;
    }
    ncg_mlp_net *net = &topology->net;
    const float *functions =
        ncg_classic_shaped(network, "activations", 1, (size_t)net->layer_count);
    bool fits =
        functions && ncg_classic_shaped(network, "input scale", 2, (size_t)net->layers[0].size) &&
        ncg_classic_shaped(network, "output scale", 2, (size_t)net->layers[net->output].size);
    for (int i = 0; fits && i < net->layer_count; i++) {
        fits = functions[i] >= NCG_MLP_LINEAR && functions[i] <= NCG_MLP_SIGMOID;
        net->layers[i].function = fits ? (int)functions[i] : NCG_MLP_LINEAR;
    }
    for (int i = 0; fits && i < net->link_count; i++) {
        fits = ncg_perceptron_link(network, net, i) != NULL;
    }
    return fits ? topology : NULL;
}

static size_t count_batches(const ncg_mlp_job *job, size_t rows)
{
    size_t slots = (size_t)job->width * job->steps;
    return (rows + slots - 1) / slots;
}

size_t ncg_perceptron_deal(const ncg_perceptron_engine *engine, size_t first, size_t end)
{
    size_t width = (size_t)engine->job->width;
    size_t batches = count_batches(engine->job, end - first);
    size_t length = engine->job->net->memory > 0 ? (end - first + width - 1) / width : 0;
    int32_t *slot = engine->order;
    for (size_t step = 0; step < batches * engine->job->steps; step++) {
        for (size_t i = 0; i < width; i++) {
            size_t row = length == 0 ? step * width + i : step < length ? i * length + step : end;
            *slot++ = first + row < end ? (int32_t)(first + row) : -1;
        }
    }
    return batches;
}

static size_t count_states(const ncg_mlp_net *net)
{
    size_t states = 0;
    for (int i = 0; i < net->layer_count; i++) {
        states += (size_t)net->layers[i].pitch;
    }
    return states;
}

neocog_status ncg_perceptron_open(neocog_context *context, ncg_mlp_job *job, double passes,
                                  ncg_arena *arena, ncg_perceptron_engine *engine)
{
    static const ncg_mlp_backend *const backends[NCG_FORMS] = {&ncg_mlp_reference, &ncg_mlp_cpu,
                                                               &ncg_mlp_cuda};
    const ncg_mlp_net *net = job->net;
    *engine = (ncg_perceptron_engine){.job = job};
    if ((double)count_states(net) * job->width * (net->memory + job->steps) > MAX_STATES) {
        return ncg_fail(&context->error, NEOCOG_ERROR_LIMIT,
                        "a batch's states are past the limit of %d numbers; use a smaller batch",
                        MAX_STATES);
    }
    size_t batches = count_batches(job, job->rows);
    job->most_slots = batches * job->width * job->steps;
    double work = 2.5 * passes * (double)job->most_slots * (double)net->weight_count;
    double launches = passes * (double)batches * (2.0 * job->steps * net->link_count + 3);
    double upload = (double)job->rows * net->layers[0].size / UPLOAD_FLOATS_A_SECOND;
    ncg_classic_form form;
    NCG_TRY(ncg_choose_classic_form(context, work / CORE_RATE,
                                    work / GPU_RATE + launches * GPU_LAUNCH_SECONDS + upload,
                                    &form));
    engine->order = NCG_TAKE(arena, int32_t, job->most_slots);
    if (!engine->order) {
        return ncg_fail_memory(&context->error);
    }
    engine->backend = backends[form];
    engine->started = ncg_seconds();
    return engine->backend->open(job, &context->settings, &engine->engine, &context->error);
}

void ncg_perceptron_close(ncg_perceptron_engine *engine)
{
    if (engine->backend) {
        engine->backend->close(engine->engine);
    }
}

static float *gather_weights(const neocog_classic *network, const ncg_mlp_net *net,
                             ncg_arena *arena)
{
    float *weights = NCG_TAKE(arena, float, net->weight_count);
    for (int i = 0; weights && i < net->link_count; i++) {
        const ncg_mlp_layer *from = &net->layers[net->links[i].from];
        const float *kept = ncg_perceptron_link(network, net, i);
        for (size_t j = 0; j < (size_t)net->layers[net->links[i].to].size; j++) {
            memcpy(weights + net->links[i].at + j * from->pitch, kept + j * (from->size + 1),
                   ((size_t)from->size + 1) * sizeof *kept);
        }
    }
    return weights;
}

static neocog_status run_job(neocog_context *context, ncg_mlp_job *job, ncg_arena *arena,
                             float **outputs)
{
    ncg_perceptron_engine engine;
    neocog_status status = ncg_perceptron_open(context, job, 0.4, arena, &engine);
    if (status == NEOCOG_OK) {
        size_t size = (size_t)job->net->layers[job->net->output].size;
        ncg_mlp_pass pass = {.order = engine.order,
                             .batches = ncg_perceptron_deal(&engine, 0, job->rows),
                             .outputs = *outputs = NCG_TAKE(arena, float, size * job->most_slots)};
        status = *outputs ? engine.backend->pass(engine.engine, &pass, &context->error)
                          : ncg_fail_memory(&context->error);
    }
    ncg_perceptron_close(&engine);
    return status;
}

neocog_status ncg_perceptron_run(neocog_context *context, const neocog_classic *network,
                                 ncg_float_rows inputs, size_t first, ncg_arena *arena,
                                 ncg_float_rows *outputs)
{
    const ncg_topology *topology = ncg_perceptron_topology(network, arena);
    const float *weights = topology ? gather_weights(network, &topology->net, arena) : NULL;
    if (!weights) {
        return ncg_fail_memory(&context->error);
    }
    const ncg_mlp_net *net = &topology->net;
    size_t skipped = net->memory > 0 ? 0 : first;
    size_t rows = inputs.rows - skipped;
    const float *input_scale = neocog_classic_array(network, "input scale", NULL, NULL);
    /* One sequence, or single steps: either way a row's slot is its own number. */
    ncg_mlp_job job = {.net = net,
                       .weights = weights,
                       .width = net->memory > 0 ? 1 : (int)NCG_MIN(rows, (size_t)ROWS_AT_ONCE),
                       .steps = net->memory > 0 ? STEPS_AT_ONCE : 1,
                       .rows = rows,
                       .inputs = inputs.values + skipped * inputs.columns,
                       .shift = input_scale,
                       .scale = input_scale + inputs.columns};
    float *values = NULL;
    NCG_TRY(run_job(context, &job, arena, &values));
    size_t size = (size_t)net->layers[net->output].size;
    const float *scale = neocog_classic_array(network, "output scale", NULL, NULL);
    for (size_t i = 0; i < rows * size; i++) {
        values[i] = values[i] / scale[size + i % size] + scale[i % size];
    }
    *outputs = (ncg_float_rows){values + (first - skipped) * size, inputs.rows - first, (int)size};
    return NEOCOG_OK;
}
