/* Hopfield's network on the GPU. Patterns and states are bits, set for +1, so an overlap is a count
 * of differing bits. One block recalls a probe from beginning to end. */
#include "kernels/classic/cuda/workspace.cuh"
#include "kernels/classic/hopfield.h"

namespace ncg::hopfield
{

constexpr int THREADS = 256, RECALL_THREADS = 512;
constexpr size_t STATE_BYTES_AT_ONCE = 64 << 20;

struct Bits {
    int count, neurons, words;
    uint32_t *by_pattern; /* [count][words], of 32 neurons each */
    uint32_t *by_neuron;  /* [count / 32][words · 32], of 32 patterns each */
};

/* A thread has a neuron of 32 patterns. */
__global__ void pack(const float *patterns, Bits bits)
{
    int neuron = blockIdx.x * WARP + threadIdx.x;
    uint32_t column = 0;
    for (int p = blockIdx.y * 32; p < min(bits.count, (int)blockIdx.y * 32 + 32); p++) {
        bool on = neuron < bits.neurons && patterns[(size_t)p * bits.neurons + neuron] > 0;
        bits.by_pattern[(size_t)p * bits.words + blockIdx.x] = __ballot_sync(ALL_LANES, on);
        column |= (uint32_t)on << p % 32;
    }
    bits.by_neuron[(size_t)blockIdx.y * bits.words * WARP + neuron] = column;
}

/* By the whole block, a warp for each pattern. */
template <typename T> __device__ void find_overlaps(Bits bits, const uint32_t *state, T *overlaps)
{
#pragma unroll 4
    for (int p = threadIdx.x / WARP; p < bits.count; p += blockDim.x / WARP) {
        int differing = 0;
        for (int word = threadIdx.x % WARP; word < bits.words; word += WARP) {
            differing += __popc(state[word] ^ bits.by_pattern[(size_t)p * bits.words + word]);
        }
        differing = sum_lanes(differing);
        if (threadIdx.x % WARP == 0) {
            overlaps[p] = bits.neurons - 2 * differing;
        }
    }
}

__global__ void correlate(Bits bits, double *matrix)
{
    find_overlaps(bits, bits.by_pattern + (size_t)blockIdx.x * bits.words,
                  matrix + blockIdx.x * bits.count);
}

__global__ void eliminate(Bits bits, int k, const double *from, double *to, float *mixing)
{
    int i = blockIdx.y, j = blockIdx.x * THREADS + threadIdx.x;
    if (j < bits.count) {
        double entry = ncg_hopfield_eliminate(from, bits.count, bits.neurons, k, i, j);
        to[i * bits.count + j] = entry;
        if (k == bits.count - 1) {
            mixing[i * bits.count + j] = (float)entry;
        }
    }
}

/* Each pattern's share of the fields: m or Mm. The array is filled up with zeros. */
__device__ void find_shares(const ncg_hopfield_net &net, const int32_t *overlaps, float *shares)
{
    for (int p = threadIdx.x; p < round_up(net.count, 32); p += blockDim.x) {
        float share = p < net.count && !net.mixing ? (float)overlaps[p] : 0;
        int end = p < net.count && net.mixing ? net.count : 0;
#pragma unroll 8
        for (int q = 0; q < end; q++) {
            share = fmaf(net.mixing[q * net.count + p], (float)overlaps[q], share);
        }
        shares[p] = share;
    }
}

__device__ float field_of(Bits bits, const float *shares, int neuron)
{
    float field = 0;
    for (int first = 0; first < bits.count; first += 32) {
        uint32_t off = ~bits.by_neuron[(size_t)first * bits.words + neuron];
#pragma unroll
        for (int p = 0; p < 32; p++) {
            field += __uint_as_float(__float_as_uint(shares[first + p]) ^
                                     (off << (31 - p) & 0x80000000U));
        }
    }
    return field;
}

/* The job's arrays are on the GPU. `room` has two states for each block: the present one, and the
 * one before, over which the next is written. */
__global__ void __launch_bounds__(RECALL_THREADS)
    settle(ncg_hopfield_job job, Bits bits, uint32_t *room)
{
    __shared__ int32_t overlaps[NCG_HOPFIELD_MAX_PATTERNS];
    __shared__ __align__(16) float shares[NCG_HOPFIELD_MAX_PATTERNS];
    int8_t *probe = job.states + (size_t)blockIdx.x * bits.neurons;
    uint32_t *states = room + (size_t)blockIdx.x * 2 * bits.words;
    int lane = threadIdx.x % WARP;
    for (int n = threadIdx.x; n < bits.words * WARP; n += RECALL_THREADS) {
        uint32_t word = __ballot_sync(ALL_LANES, n < bits.neurons && probe[n] > 0);
        states[n / WARP] = states[bits.words + n / WARP] = word;
    }
    __syncthreads();
    ncg_hopfield_result result = {};
    float self_weight = job.net.mixing ? 0 : (float)bits.count;
    for (bool returned = false;; result.steps++) {
        uint32_t *state = states + result.steps % 2 * bits.words;
        uint32_t *other = states + (result.steps + 1) % 2 * bits.words;
        find_overlaps(bits, state, overlaps);
        __syncthreads();
        find_shares(job.net, overlaps, shares);
        __syncthreads();
        bool still = true, as_before = true;
        for (int n = threadIdx.x; n < bits.words * WARP; n += RECALL_THREADS) {
            uint32_t word = state[n / WARP];
            float field = field_of(bits, shares, n);
            bool turns = n < bits.neurons && (word >> lane & 1 ? field : -field) < self_weight;
            uint32_t next = word ^ __ballot_sync(ALL_LANES, turns);
            if (lane == 0) {
                still &= next == word;
                as_before &= next == other[n / WARP];
                other[n / WARP] = next;
            }
        }
        result.settled = __syncthreads_and(still) != 0;
        if (result.settled || returned || result.steps == job.most_steps) {
            break;
        }
        returned = __syncthreads_and(as_before);
    }
    for (int n = threadIdx.x; n < bits.neurons; n += RECALL_THREADS) {
        probe[n] = states[result.steps % 2 * bits.words + n / WARP] >> lane & 1 ? 1 : -1;
    }
    if (threadIdx.x == 0) {
        ncg_hopfield_find_nearest(overlaps, bits.count, &result);
        job.results[blockIdx.x] = result;
    }
}

static Bits upload(Workspace &gpu, const ncg_hopfield_net &net)
{
    Bits bits = {net.count, net.neurons, divide_up(net.neurons, WARP)};
    size_t words = (size_t)round_up(net.count, 32) * bits.words;
    const float *patterns = gpu.upload(net.patterns, (size_t)net.count * net.neurons);
    bits.by_pattern = gpu.take<uint32_t>(2 * words);
    bits.by_neuron = bits.by_pattern + words;
    if (gpu.ok()) {
        Launch{dim3(bits.words, divide_up(net.count, 32)), WARP, 0, gpu.stream}(pack, patterns,
                                                                                bits);
    }
    return bits;
}

static neocog_status invert(const ncg_hopfield_net *net, const ncg_settings *settings,
                            float *mixing, ncg_error *error)
{
    Workspace gpu;
    NCG_TRY(gpu.open(settings->device, error));
    Bits bits = upload(gpu, *net);
    size_t entries = (size_t)net->count * net->count;
    double *matrices = gpu.take<double>(2 * entries);
    float *inverse = gpu.take<float>(entries);
    NCG_TRY(gpu.wait("hold the patterns", error));
    Launch{dim3(net->count), THREADS, 0, gpu.stream}(correlate, bits, matrices);
    Launch each_entry = {dim3(divide_up(net->count, THREADS), net->count), THREADS, 0, gpu.stream};
    for (int k = 0; k < net->count; k++) {
        each_entry(eliminate, bits, k, matrices + k % 2 * entries, matrices + (k + 1) % 2 * entries,
                   inverse);
    }
    gpu.copy(mixing, inverse, entries);
    return gpu.wait("learn the patterns", error);
}

static neocog_status recall(const ncg_hopfield_job *given, const ncg_settings *settings,
                            ncg_error *error)
{
    Workspace gpu;
    NCG_TRY(gpu.open(settings->device, error));
    ncg_hopfield_job job = *given;
    ncg_hopfield_net &net = job.net;
    Bits bits = upload(gpu, net);
    size_t at_once = NCG_MIN(job.probes, STATE_BYTES_AT_ONCE / (bits.words * WARP));
    net.mixing = net.mixing ? gpu.upload(net.mixing, (size_t)net.count * net.count) : nullptr;
    job.states = gpu.take<int8_t>(at_once * net.neurons);
    job.results = gpu.take<ncg_hopfield_result>(at_once);
    uint32_t *room = gpu.take<uint32_t>(at_once * 2 * bits.words);
    NCG_TRY(gpu.wait("hold the patterns", error));
    for (size_t first = 0; first < job.probes; first += at_once) {
        size_t count = NCG_MIN(at_once, job.probes - first);
        int8_t *states = given->states + first * net.neurons;
        gpu.copy(job.states, states, count * net.neurons);
        Launch{dim3((unsigned)count), RECALL_THREADS, 0, gpu.stream}(settle, job, bits, room);
        gpu.copy(states, job.states, count * net.neurons);
        gpu.copy(given->results + first, job.results, count);
        NCG_TRY(gpu.wait("recall the patterns", error));
        NCG_TRY(ncg_classic_report(job.progress, first + count, job.probes));
    }
    return NEOCOG_OK;
}

} // namespace ncg::hopfield

const ncg_hopfield_backend ncg_hopfield_cuda = {ncg::hopfield::invert, ncg::hopfield::recall};
