/* A tensor on the GPU, as the kernels address it. */
#ifndef NCG_KERNELS_GRAPH_CUDA_OPERAND_CUH
#define NCG_KERNELS_GRAPH_CUDA_OPERAND_CUH

#include <cuda_fp16.h>

#include "kernels/device/runtime.cuh"
#include "kernels/graph/schedule.h"

namespace ncg::graph
{

/* Eight halves: what one load or store moves at best. */
constexpr int VECTOR = 8;

/* Division of numbers below 2³¹ by a divisor that is fixed at launch, as a multiplication. */
struct Divisor {
    int value = 1;
    unsigned multiplier = 0, shift = 0;

    Divisor() = default;
    Divisor(int divisor) : value(divisor)
    {
        while ((1ULL << shift) < (unsigned)divisor) {
            shift++;
        }
        multiplier = (unsigned)((1ULL << 32) * ((1ULL << shift) - divisor) / divisor + 1);
    }

    /* Leaves the quotient in `number`, and returns the remainder. */
    __device__ int split(int &number) const
    {
        int quotient = (int)((__umulhi(number, multiplier) + number) >> shift);
        int remainder = number - quotient * value;
        number = quotient;
        return remainder;
    }
};

/* Where a tensor's storage lies for the batch in hand. Inputs and constants are always floats. */
struct Storage {
    void *data;
    bool half;
};

/* The kernels see NCG_MAX_RANK axes, in the order in which their output lies in memory: a tensor's
 * own come last, and a picture's are images, rows, columns and planes if it is channels last. */
inline int kernel_axis(const ncg_tensor &tensor, int axis, bool channels_last)
{
    constexpr int CHANNELS_LAST[] = {0, 3, 1, 2};
    return NCG_MAX_RANK - tensor.shape.rank + (channels_last ? CHANNELS_LAST[axis] : axis);
}

enum { IMAGE = NCG_MAX_RANK - 4, ROW, COLUMN, PLANE, INNERMOST = PLANE };

struct Cell {
    int item;
    int at[NCG_MAX_RANK];
};

/* `WIDTH` neighbours along the innermost axis: 1, or VECTOR if the tensors allow it. */
template <int WIDTH> struct Values {
    float at[WIDTH];
};

__device__ inline Values<VECTOR> widen(uint4 halves)
{
    __half2 pairs[VECTOR / 2];
    memcpy(pairs, &halves, sizeof pairs);
    Values<VECTOR> values;
#pragma unroll
    for (int i = 0; i < VECTOR / 2; i++) {
        values.at[2 * i] = __low2float(pairs[i]);
        values.at[2 * i + 1] = __high2float(pairs[i]);
    }
    return values;
}

__device__ inline uint4 narrow(const Values<VECTOR> &values)
{
    __half2 pairs[VECTOR / 2];
#pragma unroll
    for (int i = 0; i < VECTOR / 2; i++) {
        pairs[i] = __floats2half2_rn(values.at[2 * i], values.at[2 * i + 1]);
    }
    uint4 halves;
    memcpy(&halves, pairs, sizeof halves);
    return halves;
}

struct Operand {
    void *data = nullptr; /* at the first item's first cell */
    bool half = false;
    int item_stride = 0;
    int strides[NCG_MAX_RANK] = {};

    Operand() = default;
    Operand(const ncg_tensor &tensor, Storage storage, bool channels_last)
        : data(static_cast<char *>(storage.data) + (size_t)tensor.offset * (storage.half ? 2 : 4)),
          half(storage.half), item_stride(tensor.values ? 0 : ncg_tensor_size(tensor.storage))
    {
        for (int axis = 0; axis < tensor.shape.rank; axis++) {
            strides[kernel_axis(tensor, axis, channels_last)] = tensor.strides[axis];
        }
    }

    bool has_whole_vectors() const
    {
        bool whole = half && strides[INNERMOST] == 1 && item_stride % VECTOR == 0 &&
                     (uintptr_t)data % sizeof(uint4) == 0;
        for (int axis = 0; axis < INNERMOST; axis++) {
            whole = whole && strides[axis] % VECTOR == 0;
        }
        return whole;
    }

    __device__ int offset(const Cell &cell) const
    {
        int sum = cell.item * item_stride;
#pragma unroll
        for (int axis = 0; axis < NCG_MAX_RANK; axis++) {
            sum += cell.at[axis] * strides[axis];
        }
        return sum;
    }

    __device__ float get(int at) const
    {
        return half ? __half2float(static_cast<const __half *>(data)[at])
                    : static_cast<const float *>(data)[at];
    }

    __device__ void put(int at, float value) const
    {
        if (half) {
            static_cast<__half *>(data)[at] = __float2half_rn(value);
        } else {
            static_cast<float *>(data)[at] = value;
        }
    }

    template <int WIDTH> __device__ Values<WIDTH> load(int at) const
    {
        if constexpr (WIDTH == 1) {
            return {get(at)};
        } else {
            return widen(*reinterpret_cast<const uint4 *>(static_cast<const __half *>(data) + at));
        }
    }

    template <int WIDTH> __device__ void store(int at, const Values<WIDTH> &values) const
    {
        if constexpr (WIDTH == 1) {
            put(at, values.at[0]);
        } else {
            *reinterpret_cast<uint4 *>(static_cast<__half *>(data) + at) = narrow(values);
        }
    }
};

/* Numbers the cells of a batch of one shape, in steps of `width` along the innermost axis. */
struct Cells {
    Divisor dims[NCG_MAX_RANK];
    int count;

    Cells() = default;
    Cells(const ncg_tensor &tensor, bool channels_last, int items, int width = 1)
        : count(items * (ncg_tensor_size(&tensor) / width))
    {
        for (int axis = 0; axis < tensor.shape.rank; axis++) {
            int place = kernel_axis(tensor, axis, channels_last);
            dims[place] = tensor.shape.dims[axis] / (place == INNERMOST ? width : 1);
        }
    }

    __device__ Cell cell(int number, int width = 1) const
    {
        Cell found;
#pragma unroll
        for (int axis = INNERMOST; axis >= 0; axis--) {
            found.at[axis] = dims[axis].split(number);
        }
        found.at[INNERMOST] *= width;
        found.item = number;
        return found;
    }
};

/* The larger, or NaN if either is: a sum that overflowed fp16 must reach the output to be seen. */
__device__ inline float larger(float a, float b)
{
    return a > b || a != a ? a : b;
}

/* ncg_epilogue's last two parts, for arrays on the GPU. */
__device__ inline float finish(const ncg_epilogue &epilogue, int plane, float sum)
{
    ncg_activation activation = epilogue.activation;
    activation.alpha = epilogue.slopes ? epilogue.slopes[plane] : activation.alpha;
    float y = ncg_activate(activation, sum);
    return epilogue.last_scale ? fmaf(y, epilogue.last_scale[plane], epilogue.last_bias[plane]) : y;
}

} // namespace ncg::graph
#endif
