#include "neocog/grouping/pile.h"

#include "base/half.h"
#include "neocog/algebra/algebra.h"

/* Qualities: below the first a face is poor, and below the second it loses reach. */
static const float POOR = 0.25F, SOUND = 0.5F;
static const float MOST_LOSS = 0.15F;
static const float SLIGHT_WEIGHT = 0.01F;

/* A share of two strangers' distance. Two photos of one person seldom lie closer. */
static const float REPEAT_DISTANCE = 0.12F;

/* A smaller job never pays for its copies to a GPU. */
static const double LEAST_GPU_OPERATIONS = 2e10;

float ncg_distance_at(const ncg_pile *pile, float deviations)
{
    return fmaxf(1 - pile->threshold - deviations * pile->deviation, (1 - pile->threshold) / 2);
}

float ncg_trust(const ncg_pile_face *face)
{
    return 1 - MOST_LOSS * NCG_MAX(1 - face->quality / SOUND, 0);
}

bool ncg_is_poor(const ncg_pile_face *face)
{
    return face->quality < POOR;
}

float ncg_weight_of(const ncg_pile_face *face)
{
    return face->repeat || ncg_is_poor(face) ? SLIGHT_WEIGHT : NCG_MIN(face->quality / SOUND, 1);
}

bool ncg_is_repeat(float distance, float strangers)
{
    return distance < REPEAT_DISTANCE * strangers;
}

bool ncg_are_together(const ncg_pile_face *one, const ncg_pile_face *other)
{
    return one != other && one->start <= other->end && other->start <= one->end;
}

float ncg_dot_halves(const uint16_t *one, const uint16_t *other, size_t count)
{
    float floats[2][NCG_MAX_VECTOR];
    for (size_t k = 0; k < count; k++) {
        floats[0][k] = ncg_half_to_float(one[k]);
        floats[1][k] = ncg_half_to_float(other[k]);
    }
    return ncg_dot(floats[0], floats[1], count);
}

float ncg_cosine_of(const ncg_pile *pile, size_t one, size_t other)
{
    return ncg_dot_halves(ncg_vector_of(pile, one), ncg_vector_of(pile, other), pile->features);
}

void ncg_add_face(const ncg_pile *pile, size_t face, float weight, float *sum)
{
    const uint16_t *vector = ncg_vector_of(pile, face);
    for (size_t k = 0; k < pile->features; k++) {
        sum[k] += weight * ncg_half_to_float(vector[k]);
    }
}

void ncg_narrow(const float *floats, float factor, size_t count, uint16_t *halves)
{
    for (size_t k = 0; k < count; k++) {
        halves[k] = ncg_half_from_float(factor * floats[k]);
    }
}

uint16_t *ncg_gather_vectors(const ncg_pile *pile, const uint32_t *faces, size_t count,
                             ncg_arena *arena)
{
    uint16_t *vectors = NCG_TAKE(arena, uint16_t, count * pile->features);
    for (size_t i = 0; i < count && vectors; i++) {
        memcpy(vectors + i * pile->features, ncg_vector_of(pile, faces[i]),
               pile->features * sizeof *vectors);
    }
    return vectors;
}

static const ncg_neighbour_backend *choose_backend(neocog_context *context,
                                                   const ncg_neighbour_job *job)
{
    if (context->backend == &ncg_backend_reference) {
        return &ncg_neighbours_reference;
    }
    if (context->backend) {
        return context->backend == &ncg_backend_cpu ? &ncg_neighbours_cpu : &ncg_neighbours_cuda;
    }
    size_t usually_seen = NCG_MIN(job->visible + job->query_count / 2, job->target_count);
    double operations = 2.0 * (double)(job->features * usually_seen) * (double)job->query_count;
    return operations > LEAST_GPU_OPERATIONS &&
                   ncg_wants_gpu(context, operations, 1, NEOCOG_MEMORY_HOST)
               ? &ncg_neighbours_cuda
               : &ncg_neighbours_cpu;
}

neocog_status ncg_find_neighbours(neocog_context *context, ncg_neighbour_job *job, const char *task,
                                  ncg_arena *arena)
{
    job->found = NCG_TAKE(arena, ncg_neighbour, job->query_count * (size_t)job->wanted);
    if (arena->failed) {
        return ncg_fail_memory(&context->error);
    }
    const ncg_neighbour_backend *backend = choose_backend(context, job);
    for (size_t done = 0; done < job->query_count;) {
        ncg_neighbour_job slice = *job;
        slice.queries += done * job->features;
        slice.query_count = NCG_MIN(job->query_count - done, backend->slice);
        slice.visible += done;
        slice.found += done * (size_t)job->wanted;
        neocog_status status = backend->find(&slice, &context->settings, &context->error);
        if (status != NEOCOG_OK && !context->backend && backend == &ncg_neighbours_cuda) {
            context->gpu_failed = true;
            backend = &ncg_neighbours_cpu;
            continue;
        }
        NCG_TRY(status);
        done += slice.query_count;
        if (task) {
            NCG_TRY(ncg_progress(context, task, done, job->query_count));
        }
    }
    return NEOCOG_OK;
}
