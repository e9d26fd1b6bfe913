/* Izhikevich's network on the CPU. Threads share the neurons' step, which is most of the work. One
 * of them then sends the spikes. */
#include <stdlib.h>

#include "base/memory.h"
#include "kernels/classic/cpu/spiking_loops.h"

/* Fewer neurons than this take less time than waking a thread. */
enum { SHARE = 8192, CACHE_LINE_SYNAPSES = 8, MOST_PREFETCHED = 256 };

struct ncg_spiking_engine {
    const ncg_spiking_net *net;
    const ncg_spiking_loops *loops;
    ncg_threads *threads;
    int32_t step;
    uint32_t shares;
    uint32_t *found;  /* [shares] */
    uint32_t fired[]; /* [shares][SHARE] */
};

static neocog_status open_engine(const ncg_spiking_net *net, const ncg_spiking_steps *longest,
                                 const ncg_settings *settings, ncg_spiking_engine **engine,
                                 ncg_error *error)
{
    (void)longest;
    uint32_t shares = (net->count + SHARE - 1) / SHARE;
    ncg_spiking_engine *self = *engine =
        malloc(sizeof *self + (size_t)shares * (SHARE + 1) * sizeof(uint32_t));
    if (!self) {
        return ncg_fail_memory(error);
    }
    *self = (ncg_spiking_engine){net, NCG_LOOPS_FOR(ncg_spiking_loops, settings->isa),
                                 settings->threads, .shares = shares};
    self->found = self->fired + (size_t)shares * SHARE;
    return NEOCOG_OK;
}

static void step_share(void *shared, size_t share, int worker)
{
    (void)worker;
    ncg_spiking_engine *self = shared;
    const ncg_spiking_net *net = self->net;
    uint32_t first = (uint32_t)share * SHARE;
    uint32_t *fired = self->fired + first;
    self->found[share] =
        self->loops->integrate(net, self->step, first, NCG_MIN(first + SHARE, net->count), fired);
    for (uint32_t k = 0; k < self->found[share]; k++) {
        ncg_fire(net, fired[k], self->step);
        __builtin_prefetch(&net->first[fired[k]]);
    }
}

/* A large network's synapses come from memory, so the next neuron's are asked for early. */
static void send_share(const ncg_spiking_engine *self, uint32_t share,
                       const ncg_spiking_steps *steps)
{
    const ncg_spiking_net *net = self->net;
    const uint32_t *fired = self->fired + (size_t)share * SHARE;
    for (uint32_t k = 0; k < self->found[share]; k++) {
        const uint32_t *next = &net->first[fired[NCG_MIN(k + 2, self->found[share] - 1)]];
        for (uint32_t at = next[0]; at < NCG_MIN(next[1], next[0] + MOST_PREFETCHED);
             at += CACHE_LINE_SYNAPSES) {
            __builtin_prefetch(&net->synapses[at]);
        }
        ncg_send_spike(net, fired[k], steps, self->step);
    }
}

static neocog_status run(ncg_spiking_engine *self, const ncg_spiking_steps *steps, ncg_error *error)
{
    (void)error;
    const ncg_spiking_net *net = self->net;
    for (int32_t k = 0; k < steps->count; k++) {
        self->step = steps->first + k;
        ncg_parallel(self->shares > 2 ? self->threads : NULL, self->shares, step_share, self);
        steps->voltage[k] = net->fired_at[0] == self->step
                                ? NCG_PEAK_MILLIVOLTS
                                : net->neurons[(size_t)NCG_V * net->count];
        for (uint32_t share = 0; share < self->shares; share++) {
            send_share(self, share, steps);
        }
    }
    return NEOCOG_OK;
}

static void close_engine(ncg_spiking_engine *engine)
{
    free(engine);
}

const ncg_spiking_backend ncg_spikes_cpu = {open_engine, run, NULL, close_engine};
