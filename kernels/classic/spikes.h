/* A network of Izhikevich's neurons (2003), in steps of 1 ms. With the input I of a step,
 *
 *     v ← v + ½(0.04v² + 5v + 140 − u + I), twice;     u ← u + a(bv − u),
 *
 * and a neuron whose v has reached 30 mV fires: v ← c and u ← u + d. Its spike adds each synapse's
 * weight to the input of that synapse's target, `delay` steps later.
 *
 * Weights and inputs are whole 65,536ths of a millivolt. Their sums are then exact in any order, so
 * every back end gives the same spikes, however long it runs. */
#ifndef NCG_KERNELS_CLASSIC_SPIKES_H
#define NCG_KERNELS_CLASSIC_SPIKES_H

#include "base/error.h"
#include "kernels/classic/noise.h"
#include "kernels/settings.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { NCG_WEIGHT_UNIT = 65536, NCG_PEAK_MILLIVOLTS = 30, NCG_NEVER_FIRED = -1000000 };
enum { NCG_TARGET_BITS = 24, NCG_MOST_DELAY = 64 };
/* The arrays of neurons are padded to whole groups, with neurons that never fire. */
enum { NCG_NEURON_GROUP = 64, NCG_SPIKE_NOISE_STREAM = 0x5350 };

/* The rows of a network's `neurons`: parameters, the input's mean and deviation, and the state. */
enum { NCG_A, NCG_B, NCG_C, NCG_D, NCG_CURRENT, NCG_NOISE, NCG_V, NCG_U, NCG_NEURON_ROWS };

typedef struct {
    uint32_t target_and_delay; /* the delay, from 1, is above NCG_TARGET_BITS */
    int32_t weight;
} ncg_synapse;

typedef struct {
    uint32_t synapse, source;
} ncg_incoming;

/* Spike-timing-dependent plasticity. When either neuron of an excitatory synapse fires, its weight
 * changes by an amount that goes by the lag from the source's last spike arriving to the target's
 * last spike. Both firing in one step count once. */
enum { NCG_MOST_LAG = 128 };
typedef struct {
    const uint32_t *first;        /* [count + 1], into `incoming`; NULL for no plasticity */
    const ncg_incoming *incoming; /* the excitatory synapses, by target */
    const int32_t *change;        /* [2 · NCG_MOST_LAG], for lags from −NCG_MOST_LAG */
    int32_t most_weight;
} ncg_plasticity;

/* All that a back end reads and changes. Step t's input is row t mod `slots` of `input`. */
typedef struct {
    uint32_t count; /* of neurons, padded */
    uint32_t slots; /* the longest delay, and one */
    uint64_t seed;
    float *neurons;        /* [NCG_NEURON_ROWS][count] */
    const uint32_t *first; /* [count + 1], into `synapses` */
    ncg_synapse *synapses; /* by source */
    ncg_plasticity plasticity;
    int32_t *input;    /* [slots][count] */
    int32_t *fired_at; /* [count]: each neuron's last step, or NCG_NEVER_FIRED */
    uint32_t *spikes;  /* [count]: how often each has fired */
} ncg_spiking_net;

/* Some steps in a row, and what is recorded of them. */
typedef struct {
    int32_t first, count;
    float *voltage;  /* [count]: that of neuron 0, with its spikes cut at the peak */
    uint32_t *fired; /* NULL, or [count][neurons / 32] zeros: a bit for each spike */
} ncg_spiking_steps;

typedef struct ncg_spiking_engine ncg_spiking_engine;

typedef struct {
    /* No run is longer than `longest`, or records spikes unless that does. */
    neocog_status (*open)(const ncg_spiking_net *net, const ncg_spiking_steps *longest,
                          const ncg_settings *settings, ncg_spiking_engine **engine,
                          ncg_error *error);
    neocog_status (*run)(ncg_spiking_engine *engine, const ncg_spiking_steps *steps,
                         ncg_error *error);
    /* Brings the net's neurons, spikes and weights up to date, and tells how many bytes the GPU
     * held. NULL where they always are. */
    neocog_status (*finish)(ncg_spiking_engine *engine, size_t *bytes, ncg_error *error);
    void (*close)(ncg_spiking_engine *engine);
} ncg_spiking_backend;

extern const ncg_spiking_backend ncg_spikes_reference, ncg_spikes_cpu, ncg_spikes_cuda;

/* One draw serves four neurons of a group, which lie 16 apart so that vectors can take them. */
NCG_ANYWHERE ncg_noise ncg_neuron_noise(uint64_t seed, int32_t step, uint32_t neuron)
{
    return ncg_noise_at(seed, NCG_SPIKE_NOISE_STREAM, (uint64_t)step,
                        neuron / 64 * 16 + neuron % 16);
}

NCG_ANYWHERE uint32_t ncg_neuron_noise_bits(uint64_t seed, int32_t step, uint32_t neuron)
{
    ncg_noise noise = ncg_neuron_noise(seed, step, neuron);
    return neuron & 32 ? (neuron & 16 ? noise.bits[3] : noise.bits[2])
                       : (neuron & 16 ? noise.bits[1] : noise.bits[0]);
}

/* One step of neuron i, but for its firing. */
NCG_ANYWHERE void ncg_integrate(const float *neurons, size_t count, size_t i, int32_t input,
                                uint32_t noise_bits, float *v, float *u)
{
    float current = neurons[NCG_CURRENT * count + i] +
                    neurons[NCG_NOISE * count + i] * ncg_noise_normal(noise_bits) +
                    (float)input * (1.0F / NCG_WEIGHT_UNIT);
    for (int half = 0; half < 2; half++) {
        *v += 0.5F * ((0.04F * *v + 5) * *v + 140 - *u + current);
    }
    *u += neurons[NCG_A * count + i] * (neurons[NCG_B * count + i] * *v - *u);
}

NCG_ANYWHERE void ncg_fire(const ncg_spiking_net *net, uint32_t i, int32_t step)
{
    size_t count = net->count;
    net->neurons[NCG_V * count + i] = net->neurons[NCG_C * count + i];
    net->neurons[NCG_U * count + i] += net->neurons[NCG_D * count + i];
    net->fired_at[i] = step;
    net->spikes[i]++;
}

NCG_ANYWHERE uint32_t ncg_target_of(ncg_synapse synapse)
{
    return synapse.target_and_delay & ((1U << NCG_TARGET_BITS) - 1);
}

NCG_ANYWHERE uint32_t ncg_delay_of(ncg_synapse synapse)
{
    return synapse.target_and_delay >> NCG_TARGET_BITS;
}

/* Where a spike adds the synapse's weight, if it is fired in a step whose input is row `slot`. */
NCG_ANYWHERE int32_t *ncg_arrival(const ncg_spiking_net *net, ncg_synapse synapse, uint32_t slot)
{
    slot += ncg_delay_of(synapse);
    slot -= slot >= net->slots ? net->slots : 0;
    return net->input + (size_t)slot * net->count + ncg_target_of(synapse);
}

/* Changes an excitatory synapse's weight, for the last spikes of its two neurons. */
NCG_ANYWHERE void ncg_adapt(const ncg_plasticity *rule, ncg_synapse *synapse, int32_t source_fired,
                            int32_t target_fired)
{
    int32_t lag = target_fired - (source_fired + (int32_t)ncg_delay_of(*synapse));
    if (lag >= -NCG_MOST_LAG && lag < NCG_MOST_LAG && synapse->weight >= 0) {
        int32_t weight = synapse->weight + rule->change[NCG_MOST_LAG + lag];
        synapse->weight = weight < 0 ? 0 : weight > rule->most_weight ? rule->most_weight : weight;
    }
}

/* For the reference and the CPU: sends a spike that neuron i has fired in this step, once all that
 * fire in it have. */
void ncg_send_spike(const ncg_spiking_net *net, uint32_t i, const ncg_spiking_steps *steps,
                    int32_t step);

#ifdef __cplusplus
}
#endif
#endif
