/* Izhikevich's network, a neuron at a time. */
#include "kernels/classic/spikes.h"

void ncg_send_spike(const ncg_spiking_net *net, uint32_t i, const ncg_spiking_steps *steps,
                    int32_t step)
{
    const ncg_plasticity *rule = &net->plasticity;
    uint32_t slot = (uint32_t)step % net->slots;
    ncg_synapse *end = net->synapses + net->first[i + 1];
    for (ncg_synapse *synapse = net->synapses + net->first[i]; synapse < end; synapse++) {
        *ncg_arrival(net, *synapse, slot) += synapse->weight;
        if (rule->first) {
            ncg_adapt(rule, synapse, step, net->fired_at[ncg_target_of(*synapse)]);
        }
    }
    for (uint32_t k = rule->first ? rule->first[i] : 0; rule->first && k < rule->first[i + 1];
         k++) {
        int32_t source_fired = net->fired_at[rule->incoming[k].source];
        if (source_fired != step) {
            ncg_adapt(rule, &net->synapses[rule->incoming[k].synapse], source_fired, step);
        }
    }
    if (steps->fired) {
        steps->fired[((size_t)(step - steps->first) * net->count + i) / 32] |= 1U << i % 32;
    }
}

static neocog_status open_engine(const ncg_spiking_net *net, const ncg_spiking_steps *longest,
                                 const ncg_settings *settings, ncg_spiking_engine **engine,
                                 ncg_error *error)
{
    (void)longest, (void)settings, (void)error;
    *engine = (ncg_spiking_engine *)net;
    return NEOCOG_OK;
}

static neocog_status run(ncg_spiking_engine *engine, const ncg_spiking_steps *steps,
                         ncg_error *error)
{
    (void)error;
    const ncg_spiking_net *net = (const ncg_spiking_net *)engine;
    float *v = net->neurons + (size_t)NCG_V * net->count;
    float *u = net->neurons + (size_t)NCG_U * net->count;
    for (int32_t step = steps->first; step < steps->first + steps->count; step++) {
        int32_t *input = net->input + (size_t)step % net->slots * net->count;
        for (uint32_t i = 0; i < net->count; i++) {
            ncg_integrate(net->neurons, net->count, i, input[i],
                          ncg_neuron_noise_bits(net->seed, step, i), &v[i], &u[i]);
            input[i] = 0;
        }
        steps->voltage[step - steps->first] = fminf(v[0], NCG_PEAK_MILLIVOLTS);
        for (uint32_t i = 0; i < net->count; i++) {
            if (v[i] >= NCG_PEAK_MILLIVOLTS) {
                ncg_fire(net, i, step);
            }
        }
        for (uint32_t i = 0; i < net->count; i++) {
            if (net->fired_at[i] == step) {
                ncg_send_spike(net, i, steps, step);
            }
        }
    }
    return NEOCOG_OK;
}

static void close_engine(ncg_spiking_engine *engine)
{
    (void)engine;
}

const ncg_spiking_backend ncg_spikes_reference = {open_engine, run, NULL, close_engine};
