/* From the last layer to scores and best candidates, for a group of faces at a time.
 *
 * The cosine read-out is one product of features[face][feature] with the basis and the
 * templates, which are fp16 as [row][feature]. It gives dots[face][row]. Threads share the
 * product in blocks of rows and faces that fit the second-level cache. */
#include "kernels/neocognitron/cpu/readout.h"

#include <math.h>

#include "kernels/neocognitron/cpu/affinity.h"
#include "kernels/neocognitron/verdict.h"

enum { BLOCK_ROWS = 24, BLOCK_FACES = 24, GROUP_FLOATS = 1 << 24 };

typedef struct {
    const ncg_cpu_readout *readout;
    const ncg_job *job;
    size_t first, count;
    size_t tasks; /* of the product */
} group;

static size_t blocks(size_t count, size_t block)
{
    return (count + block - 1) / block;
}

static size_t dots_per_face(const ncg_readout *shape)
{
    return shape->kind == NCG_READOUT_COSINE ? (size_t)shape->rank + shape->answers : 0;
}

void ncg_cpu_readout_start(ncg_cpu_readout *readout, const ncg_plan *plan,
                           const ncg_settings *settings)
{
    int length = (int)ncg_layer_cells(ncg_plan_last(plan));
    size_t threads = ncg_threads_count(settings->threads);
    size_t fitting = GROUP_FLOATS / (length + dots_per_face(&plan->readout));
    *readout = (ncg_cpu_readout){
        .shape = &plan->readout,
        .isa = ncg_cpu_isa_find(settings->isa),
        .threads = settings->threads,
        .length = length,
        .stride = ncg_round_up(length, NCG_MAX_LANES),
        .group = NCG_MAX(NCG_MIN(BLOCK_FACES * threads, fitting), threads),
    };
}

bool ncg_cpu_readout_reserve(ncg_cpu_readout *readout, size_t faces)
{
    if (faces <= readout->capacity) {
        return true;
    }
    size_t dots = faces * dots_per_face(readout->shape);
    size_t scores = (size_t)ncg_threads_count(readout->threads) * readout->shape->outputs;
    ncg_arena_release(&readout->arena);
    readout->features = NCG_TAKE(&readout->arena, float, faces * readout->stride);
    readout->dots = NCG_TAKE(&readout->arena, float, dots);
    readout->scores = NCG_TAKE(&readout->arena, float, scores);
    readout->capacity = readout->arena.failed ? 0 : faces;
    readout->bytes = (faces * readout->stride + dots + scores) * sizeof(float) +
                     dots_per_face(readout->shape) * readout->length * sizeof(uint16_t);
    return !readout->arena.failed;
}

static void centre(void *shared, size_t face, int thread)
{
    (void)thread;
    const ncg_cpu_readout *readout = ((const group *)shared)->readout;
    float *f = readout->features + face * readout->stride;
    for (int i = 0; i < readout->length; i++) {
        f[i] -= readout->shape->mean[i];
    }
}

/* Blocks that follow each other share their rows, so a large gallery leaves memory only once. One
 * thread goes back and forth, and begins with the rows that it left in the cache. */
static void multiply(void *shared, size_t task, int thread)
{
    (void)thread;
    const group *g = shared;
    const ncg_cpu_readout *readout = g->readout;
    const ncg_readout *shape = readout->shape;
    size_t block = readout->backwards ? g->tasks - 1 - task : task;
    size_t face_blocks = blocks(g->count, BLOCK_FACES);
    size_t face = block % face_blocks * BLOCK_FACES;
    size_t row = block / face_blocks * BLOCK_ROWS;
    size_t basis_end = ncg_round_up(shape->rank, BLOCK_ROWS);
    bool in_basis = row < basis_end;
    row -= in_basis ? 0 : basis_end;
    size_t stride = dots_per_face(shape);
    readout->isa->dots(&(ncg_dots){
        .halves = (in_basis ? shape->basis : shape->templates) + row * readout->length,
        .rows = NCG_MIN(BLOCK_ROWS, (in_basis ? shape->rank : shape->answers) - (int)row),
        .length = readout->length,
        .faces = readout->features + face * readout->stride,
        .count = (int)NCG_MIN(BLOCK_FACES, g->count - face),
        .face_stride = readout->stride,
        .dots = readout->dots + face * stride + (in_basis ? 0 : shape->rank) + row,
        .dot_stride = stride,
    });
}

static const float *cosines(const ncg_cpu_readout *readout, size_t face)
{
    const ncg_readout *shape = readout->shape;
    float *dots = readout->dots + face * dots_per_face(shape);
    float whole;
    readout->isa->energy(readout->features + face * readout->stride, 1, readout->stride, &whole);
    double left = whole;
    for (int k = 0; k < shape->rank; k++) {
        left -= (double)dots[k] * dots[k];
    }
    float scale = (float)(1 / sqrt(fmax(fmax(left, NCG_LENGTH_FLOOR * whole), 1e-20)));
    float *answers = dots + shape->rank;
    for (int i = 0; i < shape->answers; i++) {
        answers[i] *= scale;
    }
    return answers;
}

static void deliver(void *shared, size_t face, int thread)
{
    const group *g = shared;
    const ncg_cpu_readout *readout = g->readout;
    const ncg_readout *shape = readout->shape;
    const float *answers = shape->kind == NCG_READOUT_COSINE
                               ? cosines(readout, face)
                               : readout->features + face * readout->stride;
    ncg_deliver(shape, g->job, g->first + face, answers,
                readout->scores + (size_t)thread * shape->outputs);
}

void ncg_cpu_readout_run(ncg_cpu_readout *readout, const ncg_job *job, size_t first, size_t count)
{
    const ncg_readout *shape = readout->shape;
    size_t row_blocks = blocks(shape->rank, BLOCK_ROWS) + blocks(shape->answers, BLOCK_ROWS);
    group g = {readout, job, first, count, row_blocks * blocks(count, BLOCK_FACES)};
    if (shape->kind == NCG_READOUT_COSINE) {
        ncg_parallel(readout->threads, count, centre, &g);
        ncg_parallel_with_affinity(readout->threads, g.tasks, multiply, &g);
        readout->backwards = !readout->backwards && ncg_threads_count(readout->threads) == 1;
    }
    ncg_parallel(readout->threads, count, deliver, &g);
}
