/* Teaching a perceptron: its scales, its first weights, and the passes over the rows. */
#include <float.h>
#include <string.h>

#include "base/clock.h"
#include "base/random.h"
#include "neocog/classic/perceptron.h"

enum { MAX_PASSES = 1000000, MAX_BATCH = 1 << 20, MAX_STEPS = 1024 };
enum { USUAL_UPDATES = 10000, FEWEST_PASSES = 10, MOST_PASSES = 2000, FEWEST_TO_VALIDATE = 200 };
/* Learning has diverged when a pass's loss is so many times what it was at the start. */
static const double DIVERGED = 20;

neocog_status ncg_perceptron_options(neocog_context *context, const neocog_mlp_options *given,
                                     ncg_arena *arena, neocog_mlp_options *options,
                                     ncg_topology **topology)
{
    ncg_error *error = &context->error;
    ncg_read_options(options, sizeof *options, given);
    if (!(options->test < 1 && options->validation < 1)) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "the shares to test and to validate must be less than 1");
    }
    if (!(options->rate >= 0 && options->rate <= FLT_MAX && options->decay >= 0 &&
          options->decay <= FLT_MAX)) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "the rate and the decay must be finite, and not negative");
    }
    if ((unsigned)options->passes > MAX_PASSES || (unsigned)options->batch > MAX_BATCH ||
        (unsigned)options->steps > MAX_STEPS) {
        return ncg_fail(error, NEOCOG_ERROR_LIMIT,
                        "give up to %d passes, a batch of up to %d, and up to %d steps", MAX_PASSES,
                        MAX_BATCH, MAX_STEPS);
    }
    return ncg_topology_read(options->topology, options->activation, arena, topology, error);
}

typedef struct {
    double sum, squares; /* of the differences from the first row */
    float least, most;
} statistics;

/* Makes a row of shifts and one of factors. A column is standardised, but for two cases. As targets
 * of a bounded output, it is fitted into that function's range. As an input whose least value is 0,
 * such as a count or a pixel, it is divided by its greatest, so that its zeros stay zeros. */
static bool measure_scale(ncg_float_rows matrix, const ncg_mlp_layer *output, ncg_arena *arena,
                          float *scale)
{
    statistics *found = NCG_TAKE(arena, statistics, matrix.columns);
    for (size_t row = 0; found && row < matrix.rows; row++) {
        const float *values = matrix.values + row * matrix.columns;
        for (int i = 0; i < matrix.columns; i++) {
            double difference = (double)values[i] - matrix.values[i];
            found[i].sum += difference;
            found[i].squares += difference * difference;
            found[i].least = row == 0 ? values[i] : NCG_MIN(found[i].least, values[i]);
            found[i].most = row == 0 ? values[i] : NCG_MAX(found[i].most, values[i]);
        }
    }
    for (int i = 0; found && i < matrix.columns; i++) {
        double mean = found[i].sum / (double)matrix.rows;
        double shift = matrix.values[i] + mean;
        double unit = sqrt(fmax(found[i].squares / (double)matrix.rows - mean * mean, 0));
        double range = (double)found[i].most - found[i].least;
        if (output && output->function != NCG_MLP_LINEAR) {
            shift = found[i].least - range / 8; /* from 0.1 to 0.9 */
            unit = range * 1.25;
        } else if (!output && found[i].least == 0) {
            shift = 0;
            unit = range;
        }
        /* A constant input has nothing to teach, so it must not count when it changes later. */
        scale[i] = (float)fmax(shift, -FLT_MAX);
        scale[matrix.columns + i] = unit > 1e-36 ? (float)(1 / unit) : output ? 1 : 0;
    }
    return found != NULL;
}

static float *add_scale(neocog_classic *network, const char *name, int columns)
{
    float *scale = ncg_classic_add(network, name, 2, (size_t)columns, NCG_SAVED);
    for (int i = 0; scale && i < columns; i++) {
        scale[columns + i] = 1;
    }
    return scale;
}

/* Gives the job its scales and its scaled targets. False without memory. */
static bool scale_examples(const ncg_examples *examples, bool unscaled, ncg_arena *arena,
                           neocog_classic *network, ncg_mlp_job *job)
{
    const ncg_mlp_layer *output = &job->net->layers[job->net->output];
    size_t size = (size_t)output->size;
    float *of_inputs = add_scale(network, "input scale", examples->inputs.columns);
    float *of_outputs = add_scale(network, "output scale", output->size);
    if (!of_inputs || !of_outputs ||
        (!unscaled && !measure_scale(examples->inputs, NULL, arena, of_inputs))) {
        return false;
    }
    job->shift = of_inputs;
    job->scale = of_inputs + examples->inputs.columns;
    job->targets = examples->targets;
    if (examples->classes > 0) {
        return true;
    }
    float *targets = NCG_TAKE(arena, float, size * job->rows);
    ncg_float_rows given = {examples->targets, job->rows, output->size};
    if (!targets || !measure_scale(given, output, arena, of_outputs)) {
        return false;
    }
    for (size_t i = 0; i < job->rows * size; i++) {
        targets[i] =
            (float)(((double)given.values[i] - of_outputs[i % size]) * of_outputs[size + i % size]);
    }
    job->targets = targets;
    return true;
}

/* Glorot's uniform weights. To regress, the output's are zero, so that it begins by giving the
 * targets' mean. Returns how many weights exist. */
static size_t draw_weights(const ncg_mlp_net *net, bool regresses, const float *mask,
                           ncg_random *random, float *weights)
{
    int fans[NCG_MLP_MAX_LAYERS] = {0};
    for (const ncg_mlp_link *link = net->links; link < net->links + net->link_count; link++) {
        fans[link->to] += net->layers[link->from].size;
    }
    size_t existing = 0;
    for (const ncg_mlp_link *link = net->links; link < net->links + net->link_count; link++) {
        int size = net->layers[link->to].size;
        float bound =
            regresses && link->to == net->output ? 0 : sqrtf(6 / (float)(fans[link->to] + size));
        size_t end = link->at + (size_t)size * net->layers[link->from].pitch;
        for (size_t i = link->at; i < end; i++) {
            weights[i] = mask[i] != 0 ? bound * (2 * ncg_random_unit(random) - 1) : 0;
            existing += mask[i] != 0;
        }
    }
    return existing;
}

typedef struct {
    neocog_context *context;
    const char *source;
    ncg_perceptron_engine engine;
    ncg_random random;
    size_t learned; /* the first rows; the others validate */
    int passes, passes_done, passes_kept;
    double start_loss;
    float *slot_losses, *losses, *checks, *weights;
} lesson;

static double mean_loss(const lesson *self, size_t batches)
{
    const ncg_mlp_job *job = self->engine.job;
    double sum = 0;
    size_t rows = 0;
    for (size_t i = 0; i < batches * job->width * job->steps; i++) {
        sum += self->slot_losses[i];
        rows += self->engine.order[i] >= 0;
    }
    return sum / (double)rows;
}

static neocog_status run_rows(lesson *self, size_t first, size_t end, bool learn, float *loss)
{
    const ncg_mlp_job *job = self->engine.job;
    int32_t *order = self->engine.order;
    ncg_mlp_pass pass = {order, ncg_perceptron_deal(&self->engine, first, end), learn,
                         self->slot_losses, NULL};
    for (size_t i = 1; learn && job->net->memory == 0 && i < end - first; i++) {
        size_t other = ncg_random_below(&self->random, i + 1);
        int32_t row = order[i];
        order[i] = order[other];
        order[other] = row;
    }
    NCG_TRY(self->engine.backend->pass(self->engine.engine, &pass, &self->context->error));
    *loss = (float)mean_loss(self, pass.batches);
    if (learn && self->start_loss == 0) {
        /* The first batch is measured before any update. Guessing blindly is the least start. */
        self->start_loss = fmax(mean_loss(self, 1), job->classes > 1 ? log(job->classes) : 0.5);
    }
    return NEOCOG_OK;
}

static neocog_status check_loss(const lesson *self, float loss)
{
    if (loss <= DIVERGED * self->start_loss && isfinite(loss)) {
        return NEOCOG_OK;
    }
    return ncg_fail(&self->context->error, NEOCOG_ERROR_DATA,
                    "%s: learning diverged in pass %d, where the loss went from %.3g to %.3g; "
                    "nothing is kept, so try a rate below %g",
                    self->source, self->passes_done, self->start_loss,
                    isnan(loss) ? INFINITY : loss, self->engine.job->rate);
}

/* With rows to validate, it keeps the weights that did best on them, which may be the first. It
 * then stops when a fifth of the passes bring no better ones. */
static neocog_status run_passes(lesson *self)
{
    const ncg_perceptron_engine *engine = &self->engine;
    bool validates = self->learned < engine->job->rows;
    int patience = validates ? NCG_MAX(self->passes / 5, FEWEST_PASSES) : self->passes;
    float best = 0;
    if (validates) {
        NCG_TRY(run_rows(self, self->learned, engine->job->rows, false, &best));
    }
    for (int pass = 0; pass < self->passes && pass - self->passes_kept < patience; pass++) {
        NCG_TRY(ncg_progress(self->context, "learning", (size_t)pass, (size_t)self->passes));
        NCG_TRY(run_rows(self, 0, self->learned, true, &self->losses[pass]));
        self->passes_done++;
        NCG_TRY(check_loss(self, self->losses[pass]));
        if (validates) {
            NCG_TRY(run_rows(self, self->learned, engine->job->rows, false, &self->checks[pass]));
            self->checks[pass] = fminf(self->checks[pass], FLT_MAX);
        }
        if (validates ? self->checks[pass] < best : self->passes_done == self->passes) {
            best = self->checks[pass];
            self->passes_kept = self->passes_done;
            NCG_TRY(engine->backend->fetch(engine->engine, self->weights, &self->context->error));
        }
    }
    /* No loss has been measured since the last update. */
    float last = 0;
    size_t slots = (size_t)engine->job->width * engine->job->steps;
    size_t sampled = NCG_MIN(self->learned, NCG_MAX(slots, (size_t)FEWEST_TO_VALIDATE));
    NCG_TRY(run_rows(self, 0, sampled, false, &last));
    last *= (float)sampled / (float)self->learned; /* the least that the mean of all can be */
    for (size_t i = 0; i < engine->job->net->weight_count; i++) {
        last = isfinite(self->weights[i]) ? last : INFINITY;
    }
    NCG_TRY(check_loss(self, last));
    return ncg_progress(self->context, "learning", (size_t)self->passes, (size_t)self->passes);
}

/* Fills in what the options leave open. */
static void plan(const neocog_mlp_options *options, ncg_mlp_job *job, lesson *self)
{
    bool usually_validates = job->classes == 0 && job->rows >= FEWEST_TO_VALIDATE;
    double share = options->validation == 0 && usually_validates ? 0.2 : options->validation;
    self->learned = NCG_MAX(job->rows - (size_t)(fmax(share, 0) * (double)job->rows), (size_t)1);
    int memory = job->net->memory;
    job->steps = memory == 0 ? 1 : options->steps > 0 ? options->steps : NCG_MAX(16, 2 * memory);
    size_t width = options->batch > 0 ? (size_t)options->batch : memory > 0 ? 8 : 32;
    job->width = (int)NCG_MAX(NCG_MIN(width, self->learned / job->steps), (size_t)1);
    job->sgd = options->sgd != 0;
    job->rate = (float)(options->rate > 0 ? options->rate : job->sgd ? 0.01 : 0.003);
    job->decay = (float)options->decay;
    double usual = USUAL_UPDATES / ceil((double)self->learned / job->width / job->steps);
    self->passes =
        options->passes > 0 ? options->passes : (int)fmin(fmax(usual, FEWEST_PASSES), MOST_PASSES);
}

static void keep_losses(const lesson *self, neocog_classic *network)
{
    bool validates = self->learned < self->engine.job->rows;
    size_t count = (size_t)self->passes_done;
    memmove(self->losses + count, self->checks, count * sizeof *self->losses);
    ncg_classic_add_copy(network, "losses", self->losses, validates ? 2 : 1, count, NCG_SAVED);
    ncg_classic_add_figure(network, "loss", self->losses[NCG_MAX(self->passes_kept - 1, 0)]);
    ncg_classic_add_figure(network, "passes", self->passes_kept);
    ncg_classic_add_figure(network, "learned_rows", (double)self->engine.job->rows);
}

neocog_status ncg_perceptron_learn(neocog_context *context, const neocog_mlp_options *options,
                                   ncg_topology *topology, const ncg_examples *examples,
                                   ncg_arena *arena, neocog_classic *network)
{
    ncg_mlp_net *net = &topology->net;
    if (examples->classes > 0) {
        net->layers[net->output].function = NCG_MLP_LINEAR; /* the softmax is the loss's */
    }
    ncg_mlp_job job = {.net = net,
                       .rows = examples->inputs.rows,
                       .inputs = examples->inputs.values,
                       .classes = examples->classes};
    lesson self = {.context = context, .source = examples->source, .random = {options->seed}};
    plan(options, &job, &self);
    float *mask = NCG_TAKE(arena, float, net->weight_count);
    job.weights = self.weights = NCG_TAKE(arena, float, net->weight_count);
    self.losses = NCG_TAKE(arena, float, 2 * (size_t)self.passes);
    self.slot_losses = NCG_TAKE(arena, float, job.rows + (size_t)job.width * job.steps);
    if (arena->failed || !scale_examples(examples, options->unscaled, arena, network, &job)) {
        return ncg_fail_memory(&context->error);
    }
    self.checks = self.losses + self.passes;
    ncg_topology_mask(topology, mask);
    size_t existing = draw_weights(net, job.classes == 0, mask, &self.random, self.weights);
    job.mask = topology->sparse ? mask : NULL;

    neocog_status status = ncg_perceptron_open(context, &job, self.passes, arena, &self.engine);
    status = status == NEOCOG_OK ? run_passes(&self) : status;
    ncg_perceptron_close(&self.engine);
    NCG_TRY(status);
    ncg_perceptron_keep(network, topology, self.weights);
    keep_losses(&self, network);
    ncg_classic_add_figure(network, "weights", (double)existing);
    ncg_classic_add_figure(network, "seconds", ncg_seconds() - self.engine.started);
    return network->arena.failed ? ncg_fail_memory(&context->error) : NEOCOG_OK;
}
