/* Laying weights out for tensor cores, on the host. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CUDA_FUSED_PACKING_CUH
#define NCG_KERNELS_NEOCOGNITRON_CUDA_FUSED_PACKING_CUH

#include <initializer_list>

#include "base/half.h"
#include "kernels/neocognitron/cuda/route.cuh"

namespace ncg
{

inline uint32_t pack_on_host(float low, float high)
{
    return ncg_half_from_float(low) | (uint32_t)ncg_half_from_float(high) << 16;
}

/* A operands as [matrix][lane], from element(matrix, row, k). */
template <typename Element>
const uint4 *upload_operands(Constants &constants, int matrices, Element element)
{
    return constants.tabulate(matrices * WARP, [&](int index) {
        auto piece = [&](int first_row, int first_k) {
            int row = first_row + index % WARP / 4;
            int k = first_k + index % 4 * 2;
            return pack_on_host(element(index / WARP, row, k), element(index / WARP, row, k + 1));
        };
        return make_uint4(piece(0, 0), piece(8, 0), piece(0, 8), piece(8, 8));
    });
}

/* The largest magnitude, or 1 if all are zero: what to divide by, to fit fp16's range. */
inline float scale_of(const float *values, size_t count)
{
    float largest = 0;
    for (size_t i = 0; i < count; i++) {
        largest = fabsf(values[i]) > largest ? fabsf(values[i]) : largest;
    }
    return largest > 1e-30F ? largest : 1;
}

/* Does the plan begin with layers of these kinds? */
inline bool begins_with(const ncg_plan *plan, std::initializer_list<ncg_layer_kind> kinds)
{
    int i = 0;
    for (ncg_layer_kind kind : kinds) {
        if (i >= plan->layer_count || plan->layers[i++].kind != kind) {
            return false;
        }
    }
    return true;
}

inline bool has_shape(const ncg_layer &layer, int most_planes, int side, int window)
{
    return layer.planes <= most_planes && layer.side == side && layer.window == window;
}

/* Do the windows of `count` cells from `first` begin at consecutive places from `start`? */
inline bool steps_from(const ncg_layer &layer, int first, int count, int start)
{
    for (int i = 0; i < count; i++) {
        if (layer.start[first + i] != start + i) {
            return false;
        }
    }
    return true;
}

/* Does the GPU run this kernel from code for 9.0? A later one runs the PTX for 8.0. */
template <typename Kernel> bool runs_hopper_code(Kernel kernel, Constants &constants)
{
    cudaFuncAttributes attributes = {};
    constants.note(cudaFuncGetAttributes(&attributes, kernel));
    return attributes.ptxVersion == 90;
}

} // namespace ncg
#endif
