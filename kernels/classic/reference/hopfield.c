#include "kernels/classic/hopfield.h"

#include <string.h>

#include "base/memory.h"

static neocog_status invert(const ncg_hopfield_net *net, const ncg_settings *settings,
                            float *mixing, ncg_error *error)
{
    (void)settings;
    int count = net->count;
    size_t entries = (size_t)count * count;
    ncg_arena arena = {0};
    double *matrix = NCG_TAKE(&arena, double, 2 * entries);
    if (!matrix) {
        return ncg_fail_memory(error);
    }
    for (size_t i = 0; i < entries; i++) {
        for (int n = 0; n < net->neurons; n++) {
            matrix[i] += net->patterns[i / count * net->neurons + n] *
                         net->patterns[i % count * net->neurons + n];
        }
    }
    for (int k = 0; k < count; k++) {
        for (int i = 0; i < count * count; i++) {
            matrix[entries + i] =
                ncg_hopfield_eliminate(matrix, count, net->neurons, k, i / count, i % count);
        }
        memcpy(matrix, matrix + entries, entries * sizeof *matrix);
    }
    for (size_t i = 0; i < entries; i++) {
        mixing[i] = (float)matrix[i];
    }
    ncg_arena_release(&arena);
    return NEOCOG_OK;
}

typedef struct {
    int32_t *overlaps;
    double *fields;
    int8_t *before; /* the state of the step before */
} scratch;

static void find_fields(const ncg_hopfield_net *net, const int8_t *state, scratch room)
{
    for (int n = 0; n < net->neurons; n++) {
        room.fields[n] = net->mixing ? 0 : -net->count * state[n];
    }
    for (int p = 0; p < net->count; p++) {
        room.overlaps[p] = 0;
        for (int n = 0; n < net->neurons; n++) {
            room.overlaps[p] += (int)net->patterns[(size_t)p * net->neurons + n] * state[n];
        }
    }
    for (int p = 0; p < net->count; p++) {
        double share = net->mixing ? 0 : room.overlaps[p];
        for (int q = 0; net->mixing && q < net->count; q++) {
            share += (double)net->mixing[q * net->count + p] * room.overlaps[q];
        }
        for (int n = 0; n < net->neurons; n++) {
            room.fields[n] += share * net->patterns[(size_t)p * net->neurons + n];
        }
    }
}

static ncg_hopfield_result settle(const ncg_hopfield_job *job, int8_t *state, scratch room)
{
    ncg_hopfield_result result = {0};
    for (int n = 0; n < job->net.neurons; n++) {
        state[n] = room.before[n] = state[n] > 0 ? 1 : -1;
    }
    for (bool returned = false;; result.steps++) {
        find_fields(&job->net, state, room);
        result.settled = true;
        for (int n = 0; n < job->net.neurons; n++) {
            result.settled &= room.fields[n] * state[n] >= 0;
        }
        if (result.settled || returned || result.steps == job->most_steps) {
            ncg_hopfield_find_nearest(room.overlaps, job->net.count, &result);
            return result;
        }
        returned = true;
        for (int n = 0; n < job->net.neurons; n++) {
            int8_t next = (int8_t)(room.fields[n] * state[n] < 0 ? -state[n] : state[n]);
            returned &= next == room.before[n];
            room.before[n] = state[n];
            state[n] = next;
        }
    }
}

static neocog_status recall(const ncg_hopfield_job *job, const ncg_settings *settings,
                            ncg_error *error)
{
    (void)settings;
    ncg_arena arena = {0};
    scratch room = {NCG_TAKE(&arena, int32_t, job->net.count),
                    NCG_TAKE(&arena, double, job->net.neurons),
                    NCG_TAKE(&arena, int8_t, job->net.neurons)};
    neocog_status status = arena.failed ? ncg_fail_memory(error) : NEOCOG_OK;
    for (size_t i = 0; status == NEOCOG_OK && i < job->probes; i++) {
        job->results[i] = settle(job, job->states + i * job->net.neurons, room);
        status = ncg_classic_report(job->progress, i + 1, job->probes);
    }
    ncg_arena_release(&arena);
    return status;
}

const ncg_hopfield_backend ncg_hopfield_reference = {invert, recall};
