/* HMAX's steps on the GPU. Both end in a maximum or a minimum to which many blocks contribute. They
 * take it by atomic operations on Batch::maxima, which give the same result in any order. A last
 * kernel collects those words into the outputs, and leaves them zero for the next stage. */
#ifndef NCG_KERNELS_GRAPH_CUDA_HMAX_HMAX_CUH
#define NCG_KERNELS_GRAPH_CUDA_HMAX_HMAX_CUH

#include "kernels/device/tensor.cuh"
#include "kernels/graph/cuda/stage.cuh"
#include "kernels/graph/packed.h"

namespace ncg::graph
{

/* What a graph keeps of some banks on a GPU. */
struct DeviceBank {
    DeviceArena arena;
    const void *weights;

    const unsigned *pieces; /* of filters: see Scales */
    int rounds;

    int groups;           /* of patches: 8 × this are a piece for the tensor cores; 0 in fp32 */
    __half centre;        /* taken from them and from the bands */
    const float *squares; /* to be added to each one's least sum */
};

/* Packs banks in host memory, for a new DeviceBank to copy. False without memory. */
using Packer = bool (*)(const ncg_packing &packing, ncg_arena *host, DeviceBank &bank);

/* NULL after a failure, which the setup's constants then note. */
const DeviceBank *device_bank(Setup &setup, const Packer &packer, int variant,
                              const ncg_filter_bank *banks, int count, bool standardised = false);

/* A word that is larger for a smaller number, and is 0 for none. It is its own inverse. */
__device__ inline unsigned reversed(unsigned bits)
{
    return bits >> 31 ? bits : bits ^ 0x7fffffff;
}

/* An item's maxima up to `end`, from where the run before ended. */
struct MaximaRun {
    int end;
    Operand output;
    int first;            /* cell of the output, in the order that it lies */
    const float *squares; /* NULL, or the words are reversed(), and give √((them + this) · scale) */
    float scale;
};

struct MaximaRuns {
    MaximaRun at[MOST_STAGE_BANKS];
};

void launch_collection(const Stage &stage, const MaximaRuns &runs, Batch &batch);

/* ---- The least distances ---- */

struct Band {
    Operand cells; /* channels last */
    int rows, columns;
};

/* One size of patch. Its places are numbered through the bands, in units that a kernel chooses. */
struct PatchBank {
    const void *weights;
    int count, side, first; /* `first` among the stage's maxima */
    int ends[NCG_MAX_BANDS];
    Divisor units; /* of one item */

    /* For the tensor cores. */
    __half centre;
    int pieces, row_steps, steps;
    int tiles, tile_cost;
};

struct PatchSearch {
    Band bands[NCG_MAX_BANDS];
    PatchBank banks[NCG_MAX_PATCH_BANKS];
    int bank_count, planes, items, item_maxima;
    unsigned *maxima;
    float epsilon;
    long long cost;
};

/* The band that has an item's unit of that number, which becomes its number in the band. */
__device__ inline const Band &band_of(const PatchSearch &p, const PatchBank &bank, int &unit)
{
    int band = 0;
    while (unit >= bank.ends[band]) {
        band++;
    }
    unit -= band > 0 ? bank.ends[band - 1] : 0;
    return p.bands[band];
}

/* tensor_patches.cu. A piece has so many groups of 8 patches, or 0 if the tensor cores cannot take
 * the step. */
int tensor_patch_groups(const ncg_step &step, const Card &card);
extern const Packer TENSOR_PATCH_PACKER;
void launch_tensor_search(const Stage &stage, const Card &card, PatchSearch &search, Batch &batch);

} // namespace ncg::graph
#endif
