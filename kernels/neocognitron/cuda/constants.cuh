/* A plan's weights on the GPU, and which stage their memory counts under. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CUDA_CONSTANTS_CUH
#define NCG_KERNELS_NEOCOGNITRON_CUDA_CONSTANTS_CUH

#include "kernels/device/runtime.cuh"
#include "kernels/neocognitron/backend.h"

namespace ncg
{

/* Where a stage's costs are counted: the contrast goes with stage 1. */
inline int cost_index(const ncg_layer &layer)
{
    return layer.stage > 0 ? layer.stage - 1 : 0;
}

/* Read-only arrays on the GPU, released together. Add what you need, then test `failure` once. */
class Constants
{
  public:
    cudaError_t failure = cudaSuccess;
    int account = 0; /* the element of `bytes` that new arrays count under */
    size_t bytes[NCG_MAX_STAGES + 1] = {};

    Constants() = default;
    Constants(const Constants &) = delete;
    ~Constants();

    void note(cudaError_t code)
    {
        failure = failure == cudaSuccess ? code : failure;
    }

    /* NULL after a failure, or for no bytes. */
    void *zeros(size_t size);

    template <typename T> const T *copy(const T *from, size_t count)
    {
        void *array = from ? zeros(count * sizeof(T)) : nullptr;
        if (array) {
            note(cudaMemcpy(array, from, count * sizeof(T), cudaMemcpyHostToDevice));
        }
        return static_cast<const T *>(array);
    }

    /* The array of element(i) for each i below `count`. */
    template <typename Function> auto tabulate(int count, Function element)
    {
        using T = decltype(element(0));
        T *table = static_cast<T *>(malloc((size_t)count * sizeof(T)));
        note(table ? cudaSuccess : cudaErrorMemoryAllocation);
        for (int i = 0; table && i < count; i++) {
            table[i] = element(i);
        }
        const T *array = copy(table, (size_t)count);
        free(table);
        return array;
    }

  private:
    void *arrays[4 * NCG_MAX_LAYERS + 32];
    size_t held = 0;
};

inline void *Constants::zeros(size_t size)
{
    void *array = nullptr;
    note(held < sizeof arrays / sizeof *arrays ? cudaSuccess : cudaErrorMemoryAllocation);
    if (failure == cudaSuccess && size > 0) {
        note(cudaMalloc(&array, size));
    }
    if (array) {
        arrays[held++] = array;
        bytes[account] += size;
        note(cudaMemset(array, 0, size));
    }
    return array;
}

inline Constants::~Constants()
{
    while (held > 0 && !forked()) {
        cudaFree(arrays[--held]);
    }
}

} // namespace ncg

#endif
