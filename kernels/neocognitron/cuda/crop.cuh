/* One crop in shared memory. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CUDA_CROP_CUH
#define NCG_KERNELS_NEOCOGNITRON_CUDA_CROP_CUH

#include "kernels/device/runtime.cuh"
#include "kernels/neocognitron/backend.h"
#include "kernels/neocognitron/verdict.h"

namespace ncg
{

constexpr int SIDE = NEOCOG_SIDE;
constexpr int AREA = NEOCOG_CROP_BYTES;

struct alignas(16) Crop {
    uint8_t room[round_up(AREA, 16) + 32];

    /* By a block of 128 threads or more, which it synchronises. Crops lie at any address, perhaps
     * across the bus: the copy keeps the misalignment, so that it takes one round of wide loads,
     * none of them outside the crop. */
    __device__ const uint8_t *load(const uint8_t *crop)
    {
        int skew = (int)(reinterpret_cast<uintptr_t>(crop) % 16);
        int head = (16 - skew) % 16;
        int words = (AREA - head) / 16;
        uint8_t *pixels = room + skew;
        int edge = (int)threadIdx.x < head ? threadIdx.x : threadIdx.x + 16 * words;
        uint8_t pixel = edge < AREA ? crop[edge] : 0;
        auto *from = reinterpret_cast<const uint4 *>(crop + head) + threadIdx.x;
        auto *to = reinterpret_cast<uint4 *>(pixels + head) + threadIdx.x;
        bool one = threadIdx.x < words;
        bool two = threadIdx.x + blockDim.x < words;
        uint4 first = one ? from[0] : uint4{};
        uint4 second = two ? from[blockDim.x] : uint4{};
        if (one) {
            to[0] = first;
        }
        if (two) {
            to[blockDim.x] = second;
        }
        if (edge < AREA + 16) {
            pixels[edge] = pixel;
        }
        __syncthreads();
        return pixels;
    }
};

/* Four bytes from any address in a Crop. */
__device__ inline uint32_t four_pixels(const uint8_t *first)
{
    unsigned skew = (unsigned)reinterpret_cast<uintptr_t>(first) % 4;
    const uint32_t *words = reinterpret_cast<const uint32_t *>(first - skew);
    return __funnelshift_r(words[0], words[1], 8 * skew);
}

/* ncg_featureless() of a Crop's pixels, by the whole block. */
__device__ inline void flag_featureless(const uint8_t *pixels, uint8_t *flag)
{
    constexpr int WORDS = divide_up(SIDE, 4);
    auto first_bytes = [](int count) { return __funnelshift_lc(~0U, 0, 8 * max(count, 0)); };
    unsigned sum = 0;
    unsigned squares = 0;
    unsigned rough = 0;
    for (int i = threadIdx.x; i < SIDE * WORDS; i += blockDim.x) {
        int row = i / WORDS;
        int left = SIDE - i % WORDS * 4; /* pixels from here to the row's end */
        const uint8_t *here = pixels + (row + 1) * SIDE - left;
        const uint8_t *below = row + NCG_ROUGH_LAG < SIDE ? here + NCG_ROUGH_LAG * SIDE : here;
        uint32_t x = four_pixels(here) & first_bytes(left);
        uint32_t down = __vabsdiffu4(x, four_pixels(below)) & first_bytes(left);
        uint32_t across =
            __vabsdiffu4(x, four_pixels(here + NCG_ROUGH_LAG)) & first_bytes(left - NCG_ROUGH_LAG);
        sum = __dp4a(x, 0x01010101U, sum);
        squares = __dp4a(x, x, squares);
        rough = __dp4a(down, down, __dp4a(across, across, rough));
    }
    uint64_t both = sum_block((uint64_t)squares << 32 | sum);
    rough = sum_block(rough);
    if (threadIdx.x == 0) {
        *flag = NCG_FEATURELESS((uint32_t)both, both >> 32, rough);
    }
}

} // namespace ncg
#endif
