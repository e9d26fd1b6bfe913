/* Izhikevich's network on the GPU, as one kernel for many steps.
 *
 * A thread steps its neurons. Its warp then sends each one's spike together, a lane to a synapse,
 * by atomic additions. Those go to later steps' rows of the input, so the blocks need meet only
 * once in a step; with plasticity twice, since it reads when other neurons fired. */
#include "kernels/classic/spikes.h"

#include <new>

#include "kernels/classic/cuda/resident.cuh"

struct ncg_spiking_engine {
    ncg::Workspace space;
    const ncg_spiking_net *host;
    ncg_spiking_net net;
    ncg_spiking_steps steps;
};

namespace ncg::spikes
{
namespace
{

/* `firing` has a bit for each of the warp's neurons, from `first` on. */
__device__ void send(const ncg_spiking_net &net, uint32_t first, uint32_t firing, int32_t step)
{
    const ncg_plasticity &rule = net.plasticity;
    uint32_t lane = threadIdx.x % WARP, slot = step % net.slots;
    for (; firing; firing &= firing - 1) {
        uint32_t i = first + __ffs(firing) - 1, end = net.first[i + 1];
#pragma unroll 4
        for (uint32_t k = net.first[i] + lane; k < end; k += WARP) {
            ncg_synapse synapse = net.synapses[k];
            atomicAdd(ncg_arrival(&net, synapse, slot), synapse.weight);
        }
        if (!rule.first) {
            continue;
        }
        for (uint32_t k = net.first[i] + lane; k < end; k += WARP) {
            ncg_adapt(&rule, &net.synapses[k], step, net.fired_at[ncg_target_of(net.synapses[k])]);
        }
        for (uint32_t k = rule.first[i] + lane; k < rule.first[i + 1]; k += WARP) {
            ncg_incoming incoming = rule.incoming[k];
            int32_t source_fired = net.fired_at[incoming.source];
            if (source_fired != step) {
                ncg_adapt(&rule, &net.synapses[incoming.synapse], source_fired, step);
            }
        }
    }
}

/* Returns whether neuron i fires. */
__device__ bool advance(const ncg_spiking_net &net, const ncg_spiking_steps &steps, uint32_t i,
                        int32_t step)
{
    size_t count = net.count;
    int32_t &input = net.input[step % net.slots * count + i];
    float v = net.neurons[NCG_V * count + i], u = net.neurons[NCG_U * count + i];
    ncg_integrate(net.neurons, count, i, input, ncg_neuron_noise_bits(net.seed, step, i), &v, &u);
    input = 0;
    net.neurons[NCG_V * count + i] = v;
    net.neurons[NCG_U * count + i] = u;
    if (i == 0) {
        steps.voltage[step - steps.first] = fminf(v, NCG_PEAK_MILLIVOLTS);
    }
    return v >= NCG_PEAK_MILLIVOLTS;
}

__global__ void __launch_bounds__(RESIDENT_BLOCK)
    simulate(ncg_spiking_net net, ncg_spiking_steps steps)
{
    /* Warps are dealt to the blocks in turn, so that every multiprocessor has its share. */
    uint32_t lane = threadIdx.x % WARP, stride = gridDim.x * RESIDENT_BLOCK;
    uint32_t own = (threadIdx.x / WARP * gridDim.x + blockIdx.x) * WARP + lane;
    for (int32_t step = steps.first; step < steps.first + steps.count; step++) {
        for (uint32_t i = own; i < net.count; i += stride) {
            bool fires = advance(net, steps, i, step);
            uint32_t firing = __ballot_sync(ALL_LANES, fires);
            if (!net.plasticity.first) {
                send(net, i - lane, firing, step);
            }
            if (fires) {
                ncg_fire(&net, i, step);
            }
            if (steps.fired && lane == 0) {
                steps.fired[((size_t)(step - steps.first) * net.count + i) / WARP] = firing;
            }
        }
        await_all_blocks();
        if (net.plasticity.first) {
            for (uint32_t i = own; i < net.count; i += stride) {
                send(net, i - lane, __ballot_sync(ALL_LANES, net.fired_at[i] == step), step);
            }
            await_all_blocks();
        }
    }
}

size_t record_words(const ncg_spiking_net &net, const ncg_spiking_steps &steps)
{
    return steps.fired ? (size_t)steps.count * (net.count / WARP) : 0;
}

neocog_status open(const ncg_spiking_net *host, const ncg_spiking_steps *longest,
                   const ncg_settings *settings, ncg_spiking_engine **engine, ncg_error *error)
{
    *engine = new (std::nothrow) ncg_spiking_engine;
    if (!*engine) {
        return ncg_fail_memory(error);
    }
    Workspace &space = (*engine)->space;
    NCG_TRY(space.open(settings->device, error));
    (*engine)->host = host;
    ncg_spiking_net &net = (*engine)->net = *host;
    size_t count = net.count;
    net.neurons = space.upload(host->neurons, NCG_NEURON_ROWS * count);
    net.first = space.upload(host->first, count + 1);
    net.synapses = space.upload(host->synapses, host->first[count]);
    net.input = space.take<int32_t>(net.slots * count);
    net.fired_at = space.upload(host->fired_at, count);
    net.spikes = space.take<uint32_t>(count);
    if (ncg_plasticity &rule = net.plasticity; rule.first) {
        rule.incoming = space.upload(rule.incoming, rule.first[count]);
        rule.first = space.upload(rule.first, count + 1);
        rule.change = space.upload(rule.change, 2 * NCG_MOST_LAG);
    }
    (*engine)->steps = {0, 0, space.take<float>(longest->count),
                        longest->fired ? space.take<uint32_t>(record_words(net, *longest))
                                       : nullptr};
    return space.wait("hold the network", error);
}

neocog_status run(ncg_spiking_engine *engine, const ncg_spiking_steps *steps, ncg_error *error)
{
    Workspace &space = engine->space;
    ncg_spiking_steps &there = engine->steps;
    there.first = steps->first;
    there.count = steps->count;
    launch_resident(space, simulate, engine->net.count, engine->net, there);
    space.copy(steps->voltage, there.voltage, steps->count);
    space.copy(steps->fired, there.fired, record_words(engine->net, *steps));
    return space.wait("run the network", error);
}

neocog_status finish(ncg_spiking_engine *engine, size_t *bytes, ncg_error *error)
{
    Workspace &space = engine->space;
    const ncg_spiking_net &host = *engine->host, &net = engine->net;
    space.copy(host.neurons, net.neurons, (size_t)NCG_NEURON_ROWS * net.count);
    space.copy(host.spikes, net.spikes, net.count);
    space.copy(host.synapses, net.synapses, net.plasticity.first ? host.first[net.count] : 0);
    *bytes = space.bytes;
    return space.wait("fetch the network", error);
}

void close(ncg_spiking_engine *engine)
{
    delete engine;
}

} // namespace
} // namespace ncg::spikes

const ncg_spiking_backend ncg_spikes_cuda = {ncg::spikes::open, ncg::spikes::run,
                                             ncg::spikes::finish, ncg::spikes::close};
