/* What HMAX's stages share: their weights on the GPU, and the kernel that collects their maxima. */
#include <new>

#include "kernels/graph/cuda/hmax/hmax.cuh"

namespace ncg::graph
{
namespace
{

constexpr int THREADS = 256;

void release_bank(void *bank)
{
    delete static_cast<DeviceBank *>(bank);
}

void *pack_bank(const ncg_packing *packing)
{
    DeviceBank *bank = new (std::nothrow) DeviceBank{};
    ncg_arena host = {};
    Packer packer = *static_cast<const Packer *>(packing->method);
    if (bank && (!packer(*packing, &host, *bank) || bank->arena.failure != cudaSuccess)) {
        delete bank;
        bank = nullptr;
    }
    ncg_arena_release(&host);
    return bank;
}

__global__ void __launch_bounds__(THREADS) collect(const __grid_constant__ MaximaRuns runs,
                                                   unsigned *maxima, Divisor item_maxima, int count)
{
    admit_next_kernel();
    int number = blockIdx.x * THREADS + threadIdx.x;
    int item = number;
    int word = item_maxima.split(item);
    int which = 0;
    while (word >= runs.at[which].end) {
        which++;
    }
    word -= which > 0 ? runs.at[which - 1].end : 0;
    const MaximaRun &run = runs.at[which];
    float squares = run.squares ? run.squares[word] : 0;
    await_previous_kernel();
    if (number < count) {
        float value = __uint_as_float(maxima[number]);
        if (run.squares) {
            value = __uint_as_float(reversed(__float_as_uint(value))) + squares;
            value = sqrtf(larger(value, 0) * run.scale);
        }
        run.output.put(item * run.output.item_stride + run.first + word, value);
        maxima[number] = 0;
    }
}

} // namespace

const DeviceBank *device_bank(Setup &setup, const Packer &packer, int variant,
                              const ncg_filter_bank *banks, int count, bool standardised)
{
    ncg_packing packing = {release_bank, pack_bank, &packer, variant, 0, count};
    packing.standardised = standardised;
    cudaGetDevice(&packing.device);
    for (int i = 0; i < count; i++) {
        packing.banks[i] = banks[i];
    }
    const void *bank = ncg_packed_weights(setup.graph, &packing);
    setup.constants.note(bank ? cudaSuccess : cudaErrorMemoryAllocation);
    return static_cast<const DeviceBank *>(bank);
}

void launch_collection(const Stage &stage, const MaximaRuns &runs, Batch &batch)
{
    int count = batch.items * stage.maxima;
    batch.launch(divide_up(count, THREADS), THREADS)(collect, runs, batch.maxima,
                                                     Divisor(stage.maxima), count);
}

} // namespace ncg::graph
