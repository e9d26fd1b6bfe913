/* A lane: a stream with its own memory, which carries one batch of a job at a time. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CUDA_LANE_CUH
#define NCG_KERNELS_NEOCOGNITRON_CUDA_LANE_CUH

#include <array>

#include "kernels/neocognitron/cuda/route.cuh"

namespace ncg
{

/* A job on its way through a route. */
struct Work {
    const ncg_job *job;
    const ncg_plan *plan;
    Route *route;
    ncg_threads *threads;
};

/* The memory that a batch takes. */
struct Footprint {
    Arena device, pinned;
};

class Lane
{
  public:
    Lane() = default;
    Lane(const Lane &) = delete;
    ~Lane();

    static Footprint measure(const Work &work, int count);
    /* Makes room for batches of up to `count`. The lane must be idle. */
    cudaError_t reserve(const Work &work, int count);
    void free_memory();

    cudaError_t start(const Work &work, size_t first_face, int count);
    /* Waits for the batch in flight, if any, and puts its results in the job's arrays. */
    cudaError_t finish(const Work &work);
    /* Waits for it and drops them. */
    void abandon();

  private:
    struct Arrays {
        uint8_t *staged, *pixels; /* the crops, in pinned memory and on the GPU */
        const float *cells;
        Delivery delivery;
    };

    cudaStream_t stream = nullptr;
    cudaEvent_t events[NCG_MAX_STAGES + 2] = {}; /* the start, then each account's end */
    void *device = nullptr, *pinned = nullptr;
    size_t device_bytes = 0, pinned_bytes = 0;

    size_t first = 0;
    int faces = 0; /* 0 when idle */
    Arrays arrays = {};

    /* The last small batch: all that its launches depend on, and how often it has come in a row. */
    std::array<const void *, 6> last_addresses = {};
    std::array<int, 3> last_numbers = {};
    int repeats = 0;
    cudaGraphExec_t graph = nullptr;

    static Arrays lay_out_memory(const Work &work, int count, Footprint &footprint);
    const uint8_t *send_pixels(const Work &work);
    template <typename Visit> void each_result(const Work &work, Visit visit) const;
    void forget_graph();
    void enqueue_small(const Work &work, const Batch &batch);
    cudaError_t wait(const Work &work) const;
    cudaError_t add_times(const Work &work) const;
};

} // namespace ncg
#endif
