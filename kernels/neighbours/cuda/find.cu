/* Nearest neighbours on tensor cores.
 *
 * A warp owns 64 queries and their lists, and goes through the targets 32 at a time. Tensor cores
 * round in their own way, so their scores only pick candidates: a target that comes within a margin
 * of a query's last neighbour is scored again as the reference does it, and then offered.
 *
 * On the GPU, rows are padded with zeros to whole chunks of 32 features, and arrays to whole tiles.
 * Lane 4·g + t loads the features 8t to 8t + 7 of a chunk straight from its rows. That is not the
 * order in which the instruction counts them, but it is the same for both operands, so the sum is
 * right and no shared memory is needed. */
#include "kernels/device/tensor.cuh"
#include "kernels/neighbours/selection.h"

namespace ncg::neighbours
{
namespace
{

constexpr int ROWS = 8, COLUMNS = 4; /* of a warp's tile, in pieces of 8 */
constexpr int TILE_QUERIES = 8 * ROWS, TILE_TARGETS = 8 * COLUMNS;
constexpr int WARPS = 4, CHUNK = 32;

/* For each feature: more than the two ways of summing can differ, for vectors of length 1. */
constexpr float MARGIN = 0x1p-21F;

__device__ const uint4 *row_of(const uint16_t *vectors, size_t row, size_t features)
{
    return reinterpret_cast<const uint4 *>(vectors + row * features);
}

__device__ float4 add_sixteen(uint4 a, uint2 b, float4 sums)
{
#if __CUDA_ARCH__ >= 800
    return mma(a, b, sums);
#else
    return mma_half_depth({a.z, a.w, 0, 0}, b.y, mma_half_depth(a, b.x, sums));
#endif
}

/* `query` and `target` are the lane's first rows; its others follow 8 apart. */
__device__ void multiply(const ncg_neighbour_job &job, size_t query, size_t target, int t,
                         float4 (&sums)[ROWS / 2][COLUMNS])
{
    const int words = (int)job.features / 8;
    const uint4 *queries = row_of(job.queries, query, job.features);
    const uint4 *targets = row_of(job.targets, target, job.features);
    for (int word = t; word < words + t; word += CHUNK / 8) {
        uint4 b[COLUMNS];
#pragma unroll
        for (int c = 0; c < COLUMNS; c++) {
            b[c] = __ldg(targets + 8 * c * words + word);
        }
#pragma unroll
        for (int r = 0; r < ROWS / 2; r++) {
            uint4 upper = __ldg(queries + 16 * r * words + word);
            uint4 lower = __ldg(queries + (16 * r + 8) * words + word);
#pragma unroll
            for (int c = 0; c < COLUMNS; c++) {
                sums[r][c] =
                    add_sixteen({upper.x, lower.x, upper.y, lower.y}, {b[c].x, b[c].y}, sums[r][c]);
                sums[r][c] =
                    add_sixteen({upper.z, lower.z, upper.w, lower.w}, {b[c].z, b[c].w}, sums[r][c]);
            }
        }
    }
}

/* Bit 8·row + 2·column + i is set if that one of the lane's scores beats its row's bar. */
__device__ uint64_t candidates_in(const float4 (&sums)[ROWS / 2][COLUMNS],
                                  const float (&bars)[ROWS])
{
    uint64_t bits = 0;
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
#pragma unroll
        for (int c = 0; c < COLUMNS; c++) {
            float4 four = sums[row / 2][c];
            bits |= (row % 2 ? four.z : four.x) > bars[row] ? 1ULL << (8 * row + 2 * c) : 0;
            bits |= (row % 2 ? four.w : four.y) > bars[row] ? 2ULL << (8 * row + 2 * c) : 0;
        }
    }
    return bits;
}

__device__ float exact_score(const ncg_neighbour_job &job, size_t query, size_t target)
{
    const uint4 *one = row_of(job.queries, query, job.features);
    const uint4 *other = row_of(job.targets, target, job.features);
    float score = 0;
#pragma unroll 4
    for (int word = 0; word < (int)job.features / 8; word++) {
        score = add_products(__ldg(one + word), __ldg(other + word), score);
    }
    return score;
}

/* The whole warp calls this. Four lanes share each list, so they take turns at it. */
__device__ void offer(const ncg_neighbour_job &job, uint64_t candidates, size_t first_query,
                      size_t first_target, int t, float (&bars)[ROWS])
{
    while (__any_sync(ALL_LANES, candidates != 0)) {
        int bit = max(__ffsll((long long)candidates) - 1, 0);
        size_t query = first_query + bit / 8 * 8;
        size_t target = first_target + bit % 8 / 2 * 8 + 2 * t + bit % 2;
        float score = candidates ? exact_score(job, query, target) : 0;
        float bar = -INFINITY;
#pragma unroll 1
        for (int turn = 0; turn < 4; turn++) {
            if (candidates && turn == t) {
                bar = ncg_offer_neighbour(&job, query, target, score) - MARGIN * job.features;
            }
            __syncwarp();
        }
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            float raised = row == bit / 8 ? fmaxf(bars[row], bar) : bars[row];
            raised = fmaxf(raised, __shfl_xor_sync(ALL_LANES, raised, 1));
            bars[row] = fmaxf(raised, __shfl_xor_sync(ALL_LANES, raised, 2));
        }
        candidates &= candidates - 1;
    }
}

__global__ __launch_bounds__(WARPS *WARP, 3) void search(const ncg_neighbour_job job)
{
    TilePosition at;
    /* The last queries see the most targets, so they go first. */
    size_t first = ((size_t)(gridDim.x - 1 - blockIdx.x) * WARPS + at.warp) * TILE_QUERIES;
    if (first >= job.query_count) {
        return;
    }
    float bars[ROWS];
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        size_t query = first + 8 * row + at.g;
        bars[row] = query < job.query_count ? job.least - MARGIN * job.features : INFINITY;
        if (query < job.query_count && at.t == 0) {
            ncg_clear_neighbours(&job, query);
        }
    }
    __syncwarp();
    size_t seen = ncg_targets_seen(&job, first + TILE_QUERIES - 1);
    for (size_t target = 0; target < seen; target += TILE_TARGETS) {
        float4 sums[ROWS / 2][COLUMNS] = {};
        multiply(job, first + at.g, target + at.g, at.t, sums);
        offer(job, candidates_in(sums, bars), first + at.g, target, at.t, bars);
    }
}

/* Memory on the GPU for the length of a scope. */
struct DeviceArray {
    void *at = nullptr;

    ~DeviceArray()
    {
        cudaFree(at);
    }

    cudaError_t hold_padded(const uint16_t *vectors, size_t count, size_t features)
    {
        size_t row = features * sizeof *vectors;
        size_t padded_row = round_up<size_t>(features, CHUNK) * sizeof *vectors;
        size_t bytes = round_up<size_t>(count + 1, TILE_QUERIES) * padded_row;
        cudaError_t code = cudaMalloc(&at, bytes);
        code = code ? code : cudaMemset(at, 0, bytes);
        if (code || count == 0) {
            return code;
        }
        return row == padded_row
                   ? cudaMemcpy(at, vectors, count * row, cudaMemcpyHostToDevice)
                   : cudaMemcpy2D(at, padded_row, vectors, row, row, count, cudaMemcpyHostToDevice);
    }
};

neocog_status find(const ncg_neighbour_job *job, const ncg_settings *settings, ncg_error *error)
{
    DeviceScope scope;
    NCG_TRY(scope.enter(settings->device, error));
    if (job->query_count == 0) {
        return NEOCOG_OK;
    }
    const char *action = "search for neighbours";
    size_t seen = ncg_targets_seen(job, job->query_count - 1);
    size_t found_bytes = job->query_count * job->wanted * sizeof *job->found;
    DeviceArray queries, targets, found;
    NCG_TRY(
        check(queries.hold_padded(job->queries, job->query_count, job->features), action, error));
    NCG_TRY(check(targets.hold_padded(job->targets, seen, job->features), action, error));
    NCG_TRY(check(cudaMalloc(&found.at, found_bytes), action, error));

    ncg_neighbour_job there = *job;
    there.features = round_up<size_t>(job->features, CHUNK);
    there.queries = static_cast<const uint16_t *>(queries.at);
    there.targets = static_cast<const uint16_t *>(targets.at);
    there.target_count = seen;
    there.found = static_cast<ncg_neighbour *>(found.at);
    unsigned blocks = (unsigned)divide_up<size_t>(job->query_count, WARPS * TILE_QUERIES);
    Launch{blocks, WARPS * WARP, 0, nullptr}(search, there);
    NCG_TRY(check(cudaGetLastError(), action, error));
    return check(cudaMemcpy(job->found, found.at, found_bytes, cudaMemcpyDeviceToHost), action,
                 error);
}

} // namespace
} // namespace ncg::neighbours

const ncg_neighbour_backend ncg_neighbours_cuda = {"cuda", 400000, ncg::neighbours::find};
