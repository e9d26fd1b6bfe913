/* The segmenting cells on the GPU, as one kernel. Each thread has some cells, and the blocks meet
 * after every round of smoothing and every step. A cell that fires adds its weights to its
 * neighbours' input for the next step, so a quiet cell costs one load. */
#include "kernels/classic/segment.h"

#include "kernels/classic/cuda/resident.cuh"

namespace ncg::segment
{
namespace
{

/* Step t uses place t mod 3 of each, and clears the next, which nobody is still reading. */
struct Inhibitor {
    unsigned long long greatest_drive[3];
    int any_fired[3];
};

struct Cells {
    uint64_t *weights;
    ncg_charge *charges;
    Inhibitor *inhibitor;
    float *other;
    int *inputs; /* [2][cells], for even and odd steps */
};

/* Calls work(cell) for this thread's cells, and with `border` for those of the rows' ends too. */
template <bool border, typename Work> __device__ void for_cells(ncg_cell_grid grid, Work work)
{
    for (int cell = ncg_row_cell(grid, 0) + blockIdx.x * RESIDENT_BLOCK + threadIdx.x;
         cell < grid.cells - grid.stride - 1; cell += gridDim.x * RESIDENT_BLOCK) {
        if (border || (cell + 1) % grid.stride > 1) {
            work(cell);
        }
    }
}

template <int planes> __device__ void couple(const ncg_segment_job &job, const Cells &cells)
{
    ncg_cell_grid grid = job.grid;
    float *levels = job.levels, *other = cells.other;
    for (int round = 0; round < NCG_SMOOTHING_ROUNDS; round++) {
        float reach = job.smoothing_reach[round];
        for_cells<false>(
            grid, [&](int cell) { ncg_smooth_cell(grid, planes, levels, reach, cell, other); });
        float *smoother = other;
        other = levels;
        levels = smoother;
        await_all_blocks();
    }
    for_cells<false>(grid, [&](int cell) {
        cells.weights[cell] = ncg_cell_weights(grid, planes, levels, job.coupling_reach, cell);
    });
    await_all_blocks();
}

__device__ void fire(const ncg_segment_job &job, const Cells &cells, int cell, int32_t step,
                     uint64_t weights)
{
    int *inputs = cells.inputs + (step + 1) % 2 * job.grid.cells;
    job.fired_at[cell] = step;
    cells.inhibitor->any_fired[step % 3] = 1;
#pragma unroll
    for (int k = 0; k < NCG_NEIGHBOURS; k++) {
        if (int weight = ncg_weight(weights, k)) {
            atomicAdd(&inputs[ncg_neighbour(job.grid, cell, k)], weight);
        }
    }
}

__device__ void start_burst(const ncg_segment_job &job, const Cells &cells, int32_t step)
{
    unsigned long long own = 0, &greatest = cells.inhibitor->greatest_drive[step % 3];
    for_cells<true>(job.grid, [&](int cell) {
        if (!job.fired_at[cell] && ncg_is_leader(job.grid, cells.weights, cell)) {
            own = max(own, (unsigned long long)ncg_drive(job.seed, cell));
        }
    });
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        own = max(own, __shfl_xor_sync(ALL_LANES, own, distance));
    }
    if (own > 0 && threadIdx.x % WARP == 0) {
        atomicMax(&greatest, own);
    }
    await_all_blocks();
    if (blockIdx.x == 0 && threadIdx.x == 0 && greatest > 0) {
        fire(job, cells, (uint32_t)greatest, step, cells.weights[(uint32_t)greatest]);
    }
}

__device__ void integrate(const ncg_segment_job &job, const Cells &cells, int32_t step,
                          int32_t burst)
{
    int *inputs = cells.inputs + step % 2 * job.grid.cells;
    for_cells<true>(job.grid, [&](int cell) {
        if (int input = inputs[cell]) {
            ncg_charge charge = cells.charges[cell];
            uint64_t weights = cells.weights[cell];
            if (!job.fired_at[cell] & ncg_excite(&charge, input, step, burst)) {
                fire(job, cells, cell, step, weights);
            }
            cells.charges[cell] = charge;
            inputs[cell] = 0;
        }
    });
}

__global__ void __launch_bounds__(RESIDENT_BLOCK)
    simulate(const __grid_constant__ ncg_segment_job job, Cells cells)
{
    job.grid.planes == 1 ? couple<1>(job, cells) : couple<3>(job, cells);
    Inhibitor &inhibitor = *cells.inhibitor;
    for (int32_t step = 1, burst = 1;; step++) {
        if (blockIdx.x == 0 && threadIdx.x == 0) {
            inhibitor.greatest_drive[(step + 1) % 3] = inhibitor.any_fired[(step + 1) % 3] = 0;
        }
        step == burst ? start_burst(job, cells, step) : integrate(job, cells, step, burst);
        await_all_blocks();
        if (!inhibitor.any_fired[step % 3]) {
            if (step == burst) {
                return;
            }
            burst = step + 1;
        }
    }
}

/* All the arrays lie in one allocation, since each takes as long as many steps. */
neocog_status run(const ncg_segment_job *host, const ncg_settings *settings, ncg_error *error)
{
    Workspace space;
    NCG_TRY(space.open(settings->device, error));
    ncg_segment_job job = *host;
    size_t count = job.grid.cells, floats = count * job.grid.planes;
    char *next =
        space.take<char>(count * (sizeof(uint64_t) + sizeof(ncg_charge) + 3 * sizeof(int)) +
                         sizeof(Inhibitor) + 2 * floats * sizeof(float));
    auto take = [&](auto *&array, size_t length) {
        array = reinterpret_cast<std::remove_reference_t<decltype(array)>>(next);
        next += length * sizeof *array;
    };
    Cells cells;
    take(cells.weights, count);
    take(cells.charges, count);
    take(cells.inhibitor, 1);
    take(cells.other, floats);
    take(cells.inputs, 2 * count);
    take(job.levels, floats);
    take(job.fired_at, count);
    space.copy(job.levels, host->levels, floats);
    space.copy(cells.other, job.levels, floats);
    launch_resident(space, simulate, count, job, cells);
    space.copy(host->fired_at, job.fired_at, count);
    return space.wait("segment the picture", error);
}

} // namespace
} // namespace ncg::segment

ncg_segmenter *const ncg_segment_cuda = ncg::segment::run;
