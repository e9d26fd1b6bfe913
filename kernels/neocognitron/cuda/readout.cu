/* Uploads the read-out's arrays, and has the kernel that ends every route but the divisive one.
 * That kernel turns a face's answers into its scores and best candidates, with a block for each
 * face. The answers are products[face][row] for the cosine read-out, and else the last layer's
 * cells. */
#include <cuda_pipeline.h>

#include "kernels/neocognitron/cuda/route.cuh"

namespace ncg
{

/* A counting sort of the answers by their owners. */
static Ownership upload_ownership(const ncg_readout &readout, Constants &constants)
{
    size_t length = (size_t)readout.outputs + 2 + (size_t)readout.answers;
    int32_t *first = static_cast<int32_t *>(calloc(length, sizeof *first));
    if (!first) {
        constants.note(cudaErrorMemoryAllocation);
        return {};
    }
    int32_t *owned = first + readout.outputs + 2;
    for (int i = 0; i < readout.answers; i++) {
        first[readout.owner[i] + 2] += readout.owner[i] >= 0;
    }
    for (int output = 0; output < readout.outputs; output++) {
        first[output + 2] += first[output + 1];
    }
    for (int i = 0; i < readout.answers; i++) {
        if (readout.owner[i] >= 0) {
            owned[first[readout.owner[i] + 1]++] = i;
        }
    }
    const int32_t *uploaded = constants.copy(first, length);
    free(first);
    return {readout.outputs, uploaded, uploaded ? uploaded + readout.outputs + 2 : nullptr,
            (int)length};
}

void upload_readout(Setting &setting)
{
    const ncg_readout &source = setting.plan->readout;
    Constants &constants = *setting.constants;
    Readout &readout = setting.readout = {};
    readout.kind = source.kind;
    readout.features = (int)ncg_layer_cells(ncg_plan_last(setting.plan));
    readout.pitch = round_up(readout.features, FEATURE_ALIGNMENT);
    if (source.kind == NCG_READOUT_NONE) {
        return;
    }
    constants.account = ncg_plan_last(setting.plan)->stage;
    readout.ownership = upload_ownership(source, constants);
    if (source.kind != NCG_READOUT_COSINE) {
        return;
    }
    readout.rank = source.rank;
    readout.rows = source.rank + source.answers;
    readout.mean = constants.copy(source.mean, (size_t)readout.features);
    size_t row_bytes = (size_t)readout.features * sizeof(uint16_t);
    size_t pitch_bytes = (size_t)readout.pitch * sizeof(uint16_t);
    uint8_t *matrix = static_cast<uint8_t *>(constants.zeros(readout.rows * pitch_bytes));
    auto copy_rows = [&](int first, const uint16_t *rows, int count) {
        if (matrix && count > 0) {
            constants.note(cudaMemcpy2D(matrix + first * pitch_bytes, pitch_bytes, rows, row_bytes,
                                        row_bytes, (size_t)count, cudaMemcpyHostToDevice));
        }
    };
    copy_rows(0, source.basis, source.rank);
    copy_rows(source.rank, source.templates, source.answers);
    readout.matrix = reinterpret_cast<const uint16_t *>(matrix);
}

/* 1 / the whitened length. */
__device__ static float cosine_scale(const Readout &readout, const float *products, int parts)
{
    int lane = threadIdx.x % WARP;
    float plain = lane < parts ? products[readout.rows + lane] : 0;
    float removed = 0;
#pragma unroll 8
    for (int k = lane; k < readout.rank; k += WARP) {
        removed += products[k] * products[k];
    }
    plain = sum_lanes(plain);
    removed = sum_lanes(removed);
    return 1 / sqrtf(fmaxf(fmaxf(plain - removed, NCG_LENGTH_FLOOR * plain), 1e-20F));
}

constexpr int STAGED = 512;

/* By the whole block: copies a short array to shared memory in one round of loads, where each of
 * a chain of loads would wait for the last. A long one stays where it is. */
template <typename T> __device__ static const T *stage(const T *array, int count, T (&room)[STAGED])
{
    if (count > STAGED) {
        return array;
    }
#pragma unroll 1
    for (int i = threadIdx.x; i < count; i += blockDim.x) {
        __pipeline_memcpy_async(room + i, array + i, sizeof(T));
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    return room;
}

/* A block for each face. */
__global__ static void __launch_bounds__(1024)
    verdict(const Readout readout, const float *answers, int parts, const Delivery delivery)
{
    __shared__ int32_t near_ownership[STAGED];
    __shared__ float near_answers[STAGED];
    Ownership ownership = readout.ownership;
    ownership.first = stage(ownership.first, ownership.length, near_ownership);
    ownership.owned = ownership.first + (readout.ownership.owned - readout.ownership.first);
    await_previous_kernel();
    size_t face = blockIdx.x;
    bool cosine = readout.kind == NCG_READOUT_COSINE;
    answers += face * (cosine ? products_pitch(readout) : readout.features);
    answers = stage(answers, cosine ? readout.rows + parts : readout.features, near_answers);
    float scale = cosine ? cosine_scale(readout, answers, parts) : 1;
    deliver({(int)threadIdx.x, (int)blockDim.x}, ownership, answers + readout.rank, scale, delivery,
            face);
}

void launch_verdict(const Readout &readout, const float *answers, int parts, const Batch &batch,
                    bool early)
{
    int outputs = readout.ownership.outputs;
    int threads = outputs <= 128 ? WARP : outputs <= 2048 ? 256 : 1024;
    Launch{batch.count, threads, 0, batch.stream, early}(verdict, readout, answers, parts,
                                                         batch.delivery);
}

} // namespace ncg
