/* A stage: one step, or a few that are fused, as the GPU runs them. */
#ifndef NCG_KERNELS_GRAPH_CUDA_STAGE_CUH
#define NCG_KERNELS_GRAPH_CUDA_STAGE_CUH

#include "kernels/graph/cuda/operand.cuh"

namespace ncg::graph
{

struct Card {
    int processors;
    int block_shared, processor_shared; /* bytes of shared memory, at most */
    bool tensor_cores;                  /* of compute capability 8.0 or later */
};

/* Memory on the current GPU, or pinned in the host. It may hold what its last user left. */
struct Block {
    char *bytes;
    size_t size;
    bool pinned;
    int device;

    cudaError_t take(size_t wanted, bool in_host);
    /* It may be empty. */
    void give_back();
};

/* Memory on the GPU that is released together. Take what you need, then test `failure` once. */
class DeviceArena
{
  public:
    cudaError_t failure = cudaSuccess;

    DeviceArena() = default;
    DeviceArena(const DeviceArena &) = delete;
    ~DeviceArena()
    {
        release();
    }
    void release();

    void note(cudaError_t code)
    {
        failure = failure == cudaSuccess ? code : failure;
    }

    /* Zeroed, on the legacy stream. NULL after a failure. */
    void *take(size_t bytes);

    /* A copy that is followed by `spare` zeros; NULL for NULL. */
    template <typename T> const T *copy(const T *from, size_t count, size_t spare = 0)
    {
        return static_cast<const T *>(copy_bytes(from, count * sizeof(T), spare * sizeof(T)));
    }
    const void *copy_bytes(const void *from, size_t bytes, size_t spare);

  private:
    ncg_buffer blocks = {};
    char *next = nullptr;
    size_t left = 0;
};

/* What a stage is prepared with. */
struct Setup {
    const ncg_graph *graph;
    Card card;
    bool fused; /* the tensor-core kernel may be used */
    DeviceArena &constants;
};

/* What a stage is launched with. */
struct Batch {
    int items;
    const Storage *storages; /* by tensor */
    cudaStream_t stream;
    bool overlaps;        /* kernels may start early; see Launch */
    bool started = false; /* a kernel has been launched */

    /* For the tensor-core kernel. */
    float4 *partial_sums;
    int *arrivals;
    __half *narrowed; /* room for any input, in fp16 */

    unsigned *maxima; /* Stage::maxima zeros for each item; see hmax/hmax.cuh */

    Operand operand(const ncg_tensor *tensor, bool channels_last) const
    {
        return Operand(*tensor, storages[tensor->storage->id], channels_last);
    }

    Launch launch(dim3 grid, int threads, size_t shared = 0)
    {
        bool early = overlaps && started;
        started = true;
        return Launch{grid, dim3(threads), shared, stream, early};
    }
};

struct TensorConv; /* tensor/plan.cuh */
struct DeviceBank; /* hmax/hmax.cuh */

constexpr int MOST_STAGE_BANKS = 16;

struct Stage {
    ncg_step *const *steps;
    int step_count;
    ncg_step step; /* the first, with its arrays on the GPU */
    TensorConv *tensor_conv;
    const char *kernel;

    /* For HMAX's steps. Each of a stage's has an output of its own. */
    int maxima;
    bool half;
    const DeviceBank *banks[MOST_STAGE_BANKS];
};

/* hmax/. A stage of correlations takes in those `following` steps that it can. */
void prepare_correlations(Stage &stage, int following, Setup &setup);
void launch_correlations(const Stage &stage, const Card &card, Batch &batch);
void prepare_least_distance(Stage &stage, Setup &setup);
void launch_least_distance(const Stage &stage, const Card &card, Batch &batch);

/* conv.cu: convolutions and dense layers of any shape. */
void prepare_filter(Stage &stage, Setup &setup);
void launch_filter(const Stage &stage, Batch &batch);

/* A filter's weights, times their scales, as [row][column][input][output]. */
const float *upload_weights(const ncg_conv &filter, Setup &setup, DeviceArena &arena);
/* The arrays are followed by zeros, so that a tile of planes may overhang. */
ncg_epilogue upload_epilogue(const ncg_conv &filter, DeviceArena &arena);

/* general.cu: every other kind of step. */
void prepare_general(Stage &stage, Setup &setup);
void launch_general(const Stage &stage, Batch &batch);

/* Copies a row-major tensor to fp16 at `to`. */
void launch_narrowing(const ncg_tensor *tensor, __half *to, Batch &batch);

/* Whether the kernels were compiled to wait for the one before them, so that they may start early.
 */
bool kernels_can_overlap();

/* deliver.cu: writes the outputs as row-major floats. Sets *overflowed if an fp16 one is not
 * finite.
 */
void launch_delivery(const ncg_schedule &schedule, float *const *to, int *overflowed, Batch &batch);

} // namespace ncg::graph
#endif
