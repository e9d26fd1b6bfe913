/* A schedule made ready for the GPU. */
#ifndef NCG_KERNELS_GRAPH_CUDA_ENGINE_CUH
#define NCG_KERNELS_GRAPH_CUDA_ENGINE_CUH

#include "kernels/graph/backend.h"
#include "kernels/graph/cuda/stage.cuh"

namespace ncg::graph
{

/* The arrays of one slice of a batch, as the GPU reaches them. */
struct Ports {
    int items;
    const float **inputs;
    float **outputs;
};

/* A slice's launches, recorded as one CUDA graph. A graph holds its addresses, so it serves only
 * the same ports again; it is made when they come a second time. */
struct Replay {
    Ports ports;
    cudaGraphExec_t graph;
    int uses;
    size_t last_use;
};

struct Engine {
    const ncg_schedule *schedule;
    ncg_settings settings;
    Card card;
    bool half, overlaps;
    cudaStream_t stream;
    ncg_arena host;

    DeviceArena constants;
    Stage *stages;
    int stage_count;
    Storage *storages;                                     /* by tensor */
    size_t *places;                                        /* by tensor: see ncg_place_buffers() */
    size_t item_elements, input_elements, output_elements; /* of one item, in all */
    int most_items;                                        /* in a slice */
    size_t item_maxima;
    float4 *partial_sums;
    int *arrivals;
    int *overflowed; /* in pinned memory */
    Block flag_memory;

    /* Sized for `capacity` items. The last two serve jobs in host memory. */
    DeviceArena scratch;
    int capacity;
    __half *narrowed;
    unsigned *maxima;
    float *staged_inputs, *staged_outputs; /* on the GPU, and pinned */
    Block output_memory;

    Ports ports;
    Replay replays[8];
    size_t slices;

    Engine *exact; /* in fp32, once a sum has overflowed fp16 */
};

/* engine.cu. The caller has made the settings' GPU current. */
neocog_status make_engine(const ncg_schedule *schedule, const ncg_settings &settings,
                          Engine **engine, ncg_error *error);
void free_engine(Engine *engine);

/* Makes room for so many items, or for fewer if the GPU's memory is short: see `capacity`. */
neocog_status reserve(Engine &engine, size_t items, bool staged, ncg_error *error);

/* Each of the arrays of a slice's ports begins on such a boundary, counted in elements of one item.
 */
inline size_t port_elements(const ncg_tensor *tensor)
{
    return round_up<size_t>(ncg_tensor_size(tensor), VECTOR);
}

} // namespace ncg::graph
#endif
