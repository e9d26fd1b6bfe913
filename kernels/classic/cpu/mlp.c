/* The perceptron on the processor: it runs the list of products, and shares each among threads. */
#include <stdlib.h>
#include <string.h>

#include "base/pages.h"
#include "kernels/classic/cpu/mlp_loops.h"

enum { ROWS_IN_A_TASK = 64, WEIGHTS_IN_A_TASK = 16384, WIDEST_PANEL = 8 * NCG_MAX_LANES };
/* Less work than this, in multiplications, ends before another thread could join in. */
static const double WORTH_SHARING = 1e6;
/* Skipping zeros pays where at most this share of A is not zero. */
static const double SPARSE_SHARE = 0.65;

typedef struct {
    const ncg_mlp_job *job;
    const ncg_mlp_loops *loops;
    ncg_threads *threads;
    ncg_pages pages;
    ncg_mlp_program program;
    float *workspace, *panels;
    uint8_t *scratch;
    size_t updates;

    /* What the tasks are working on. */
    const int32_t *order;
    ncg_mlp_packed packed;
    int block_rows, block_panels, blocks_across;
    float step;
} engine;

static int divide_up(int value, int step)
{
    return (value + step - 1) / step;
}

static ncg_threads *threads_for(const engine *self, double work)
{
    return work < WORTH_SHARING ? NULL : self->threads;
}

static bool looks_sparse(const float *workspace, const ncg_mlp_product *product)
{
    enum { SAMPLES = 128 };
    if ((double)product->m * product->k < 16 * SAMPLES) {
        return false;
    }
    uint64_t lines = (uint64_t)(product->a.transposed ? product->k : product->m);
    uint64_t length = (uint64_t)(product->a.transposed ? product->m : product->k);
    int filled = 0;
    for (uint32_t i = 0; i < SAMPLES; i++) {
        size_t line = i * lines / SAMPLES;
        size_t place = (uint32_t)(i * 0x9e3779b9U) * length >> 32;
        filled += workspace[product->a.at + line * product->a.pitch + place] != 0;
    }
    return filled <= SPARSE_SHARE * SAMPLES;
}

static void pack_task(void *shared, size_t index, int worker)
{
    (void)worker;
    const engine *self = shared;
    self->loops->pack(&self->packed, (int)index * self->packed.depth);
}

static void multiply_task(void *shared, size_t index, int worker)
{
    const engine *self = shared;
    int first_row = (int)index / self->blocks_across * self->block_rows;
    ncg_mlp_block block = {
        first_row, NCG_MIN(self->block_rows, self->packed.product->m - first_row),
        (int)index % self->blocks_across * self->block_panels, self->block_panels};
    self->loops->multiply(&self->packed, block,
                          self->scratch + (size_t)worker * NCG_MLP_SCRATCH_BYTES);
}

static void run_product(engine *self, const ncg_mlp_product *product)
{
    self->packed = (ncg_mlp_packed){.product = product,
                                    .workspace = self->workspace,
                                    .panels = self->panels,
                                    .sparse = looks_sparse(self->workspace, product)};
    self->loops->shape(&self->packed);
    ncg_threads *threads = threads_for(self, (double)product->m * product->n * product->k);
    int workers = ncg_threads_count(threads);
    int tasks = workers > 1 ? 2 * workers : 1;
    int down = NCG_MAX(divide_up(product->m, NCG_MLP_BLOCK_ROWS), NCG_MIN(tasks, product->m / 64));
    int panels = divide_up(product->n, self->packed.width);
    self->block_rows = divide_up(product->m, down);
    down = divide_up(product->m, self->block_rows);
    self->block_panels = divide_up(panels, divide_up(tasks, down));
    self->blocks_across = divide_up(panels, self->block_panels);
    ncg_parallel(threads, (size_t)divide_up(product->k, self->packed.depth), pack_task, self);
    ncg_parallel(threads, (size_t)down * self->blocks_across, multiply_task, self);
}

static void load_task(void *shared, size_t index, int worker)
{
    (void)worker;
    const engine *self = shared;
    const ncg_mlp_layer *input = &self->job->net->layers[0];
    size_t end = NCG_MIN((index + 1) * ROWS_IN_A_TASK, (size_t)self->job->width * self->job->steps);
    for (size_t slot = index * ROWS_IN_A_TASK; slot < end; slot++) {
        self->loops->load_row(self->job, self->order[slot], self->order[NCG_MIN(slot + 2, end - 1)],
                              self->workspace + self->program.states[0] + slot * input->pitch);
    }
}

static void update_task(void *shared, size_t index, int worker)
{
    (void)worker;
    const engine *self = shared;
    size_t first = index * WEIGHTS_IN_A_TASK;
    self->loops->update(self->job, &self->program, self->workspace, self->step, first,
                        NCG_MIN(first + WEIGHTS_IN_A_TASK, self->job->net->weight_count));
}

/* The last steps of the batch before become the past. The first batch has none. */
static void recall(const engine *self, bool first_batch)
{
    const ncg_mlp_job *job = self->job;
    for (int i = 0; i < job->net->layer_count; i++) {
        const ncg_mlp_layer *layer = &job->net->layers[i];
        float *past = self->workspace + self->program.past[i];
        size_t step = (size_t)job->width * layer->pitch;
        size_t end = (job->net->memory + job->steps) * step;
        if (first_batch) {
            memset(past, 0, end * sizeof *past);
            for (size_t at = (size_t)layer->size; at < end; at += layer->pitch) {
                past[at] = 1;
            }
        }
        memmove(past, past + job->steps * step, job->net->memory * step * sizeof *past);
    }
}

static void measure(const engine *self, const ncg_mlp_pass *pass, size_t first_slot, int slots)
{
    const ncg_mlp_job *job = self->job;
    const ncg_mlp_layer *output = &job->net->layers[job->net->output];
    const float *y = self->workspace + self->program.states[job->net->output];
    float *errors = self->workspace + self->program.errors[job->net->output];
    for (size_t slot = first_slot; slot < first_slot + slots; slot++) {
        if (job->targets) {
            pass->losses[slot] = ncg_mlp_loss(y, output->size, job->targets, job->classes,
                                              pass->order[slot], 1 / (float)slots, errors);
        }
        if (pass->outputs) {
            memcpy(pass->outputs + slot * output->size, y, sizeof *y * output->size);
        }
        y += output->pitch;
        errors += output->pitch;
    }
}

static neocog_status run_pass(void *opened, const ncg_mlp_pass *pass, ncg_error *error)
{
    (void)error;
    engine *self = opened;
    const ncg_mlp_program *program = &self->program;
    const ncg_mlp_net *net = self->job->net;
    int slots = self->job->width * self->job->steps;
    for (size_t batch = 0; batch < pass->batches; batch++) {
        recall(self, batch == 0);
        self->order = pass->order + batch * slots;
        ncg_parallel(threads_for(self, 16.0 * slots * net->layers[0].size),
                     (size_t)divide_up(slots, ROWS_IN_A_TASK), load_task, self);
        for (int i = 0; i < program->forward_end; i++) {
            run_product(self, &program->products[i]);
        }
        measure(self, pass, batch * slots, slots);
        if (pass->learn) {
            for (int i = program->forward_end; i < program->count; i++) {
                run_product(self, &program->products[i]);
            }
            self->step = ncg_mlp_step(self->job, ++self->updates);
            ncg_parallel(threads_for(self, 16.0 * (double)net->weight_count),
                         (size_t)divide_up((int)net->weight_count, WEIGHTS_IN_A_TASK), update_task,
                         self);
        }
    }
    return NEOCOG_OK;
}

static neocog_status open_engine(const ncg_mlp_job *job, const ncg_settings *settings,
                                 void **opened, ncg_error *error)
{
    engine *self = *opened = calloc(1, sizeof *self);
    if (!self || !ncg_mlp_compile(job, &self->pages.arena, &self->program)) {
        return ncg_fail_memory(error);
    }
    self->job = job;
    self->loops = NCG_LOOPS_FOR(ncg_mlp_loops, settings->isa);
    self->threads = settings->threads;
    size_t most_packed = 0;
    for (int i = 0; i < self->program.count; i++) {
        const ncg_mlp_product *product = &self->program.products[i];
        most_packed = NCG_MAX(most_packed, (size_t)product->k * (product->n + WIDEST_PANEL));
    }
    self->panels = ncg_pages_take(&self->pages, most_packed);
    self->workspace = ncg_pages_take(&self->pages, self->program.floats);
    self->scratch = ncg_arena_take(&self->pages.arena, (size_t)ncg_threads_count(self->threads),
                                   NCG_MLP_SCRATCH_BYTES);
    if (self->pages.arena.failed) {
        return ncg_fail_memory(error);
    }
    memcpy(self->workspace + self->program.weights, job->weights,
           job->net->weight_count * sizeof(float));
    return NEOCOG_OK;
}

static neocog_status fetch(void *opened, float *weights, ncg_error *error)
{
    (void)error;
    const engine *self = opened;
    memcpy(weights, self->workspace + self->program.weights,
           self->job->net->weight_count * sizeof *weights);
    return NEOCOG_OK;
}

static void close_engine(void *opened)
{
    engine *self = opened;
    if (self) {
        ncg_pages_release(&self->pages);
        free(self);
    }
}

const ncg_mlp_backend ncg_mlp_cpu = {open_engine, run_pass, fetch, close_engine};
