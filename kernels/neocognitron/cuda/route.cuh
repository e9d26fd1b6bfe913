/* A route: a series of kernels that takes a batch from its pixels to a layer or to its results. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CUDA_ROUTE_CUH
#define NCG_KERNELS_NEOCOGNITRON_CUDA_ROUTE_CUH

#include <new>

#include "kernels/neocognitron/cuda/constants.cuh"
#include "kernels/neocognitron/cuda/deliver.cuh"

namespace ncg
{

/* Hands out consecutive arrays of a block. With no block it only measures them. */
struct Arena {
    uint8_t *block = nullptr;
    size_t used = 0;
    size_t bytes[NCG_MAX_STAGES + 1] = {}; /* by the stage that each serves */

    template <typename T> T *take(size_t count, int account = 0)
    {
        size_t size = round_up<size_t>(count * sizeof(T), 256);
        T *array = block ? reinterpret_cast<T *>(block + used) : nullptr;
        used += size;
        bytes[account] += size;
        return array;
    }
};

struct Batch {
    const uint8_t *pixels;
    int count;
    int layer; /* this and the next as in ncg_job */
    bool batch_invariant;
    Delivery delivery;
    cudaStream_t stream;
    const cudaEvent_t *marks; /* NULL unless the stages are timed */

    /* Ends the kernels that count under this element of the job's costs. */
    void mark(int account) const
    {
        if (marks) {
            cudaEventRecord(marks[account], stream);
        }
    }
};

/* The read-out's arrays on the GPU. */
struct Readout {
    ncg_readout_kind kind;
    Ownership ownership;
    int features, pitch; /* the rows are padded with zeros to `pitch` */
    int rank, rows;      /* the basis, then the templates */
    const float *mean;
    const uint16_t *matrix;
};

constexpr int FEATURE_ALIGNMENT = 64;

/* What every route of an engine is given. */
struct Setting {
    const ncg_plan *plan;
    Constants *constants;
    Readout readout;
    int multiprocessors;
};

class Route
{
  public:
    virtual ~Route() = default;
    virtual const char *name() const = 0;
    virtual bool reaches(int layer) const = 0;
    /* A batch that fills the GPU. */
    virtual int best_batch() const = 0;
    /* Takes the scratch memory for a batch, and returns where the layer's cells will be, if the
     * target is a layer. More faces never need less. */
    virtual const float *lay_out_memory(Arena &scratch, int count, int layer) = 0;
    /* Launches the kernels, on the memory that was laid out last. */
    virtual void enqueue(const Batch &batch) const = 0;
    virtual void describe_blocks(neocog_stage_cost *) const
    {
    }
};

/* These are NULL without memory, which they note in the constants; a fused one also if the plan
 * has another shape. */
Route *new_general_route(const Setting &setting);
Route *new_published_route(const Setting &setting);
Route *new_divisive_route(const Setting &setting);
Route *new_subtractive_route(const Setting &setting);

neocog_status published_route_supports(const ncg_plan *plan, ncg_error *error);

template <typename Kind> Route *new_route(const Setting &setting)
{
    Route *route = new (std::nothrow) Kind(setting);
    setting.constants->note(route ? cudaSuccess : cudaErrorMemoryAllocation);
    return route;
}

/* Fills the read-out, or notes a failure in the constants. */
void upload_readout(Setting &setting);

/* A cosine read-out's products for one face: one for each row, then |f|² in this many parts. */
constexpr int LENGTH_PARTS = 10;

__host__ __device__ inline int products_pitch(const Readout &readout)
{
    return readout.rows + LENGTH_PARTS;
}

/* Delivers from the products, of which `parts` of |f|² are set, or from the last layer's cells. */
void launch_verdict(const Readout &readout, const float *answers, int parts, const Batch &batch,
                    bool early = false);

} // namespace ncg
#endif
