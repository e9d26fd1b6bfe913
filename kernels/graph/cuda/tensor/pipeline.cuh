/* Copies that run behind the products. Each buffer in shared memory has a barrier, on which the
 * block waits until the buffer is full. */
#ifndef NCG_KERNELS_GRAPH_CUDA_TENSOR_PIPELINE_CUH
#define NCG_KERNELS_GRAPH_CUDA_TENSOR_PIPELINE_CUH

#include "kernels/device/hopper.cuh"
#include "kernels/graph/cuda/tensor/tile.cuh"

namespace ncg::graph
{

/* A place in a ring of buffers, and how often the ring has been gone round. */
struct Slot {
    int index = 0, round = 0;

    __device__ void advance(int size)
    {
        if (++index == size) {
            index = 0;
            round++;
        }
    }
};

/* The barriers of the weights' buffers come first, and then those of the patches. */
__device__ inline uint32_t barrier_address(const TensorConv &p, int number)
{
    return shared_address(shared_at<uint64_t>(p.barriers_at) + number);
}

/* This thread arrives at the barrier once the copies that it has started are done. */
__device__ inline void arrive_after_copies(uint32_t barrier)
{
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(barrier) : "memory");
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

__device__ inline Barrier &barrier_at(const TensorConv &p, int number)
{
    return shared_at<Barrier>(p.barriers_at)[number];
}

template <int THREADS> __device__ void make_barrier(const TensorConv &p, int number)
{
    barrier_at(p, number).initialize(number < p.ring ? 1 : THREADS);
}

__device__ inline void await_buffer(const TensorConv &p, int number, int round)
{
    barrier_at(p, number).await(round);
}

/* One thread asks the copy engine for a whole step's weights. */
template <int THREADS, int BYTES>
__device__ void start_weights(const TensorConv &p, const uint4 *weights, int slot)
{
    if (threadIdx.x == 0) {
        barrier_at(p, slot).arrive_expecting(BYTES);
        barrier_at(p, slot).start_copy(shared_at<uint8_t>(slot * BYTES), weights, BYTES);
    }
}

#else

template <int THREADS> __device__ void make_barrier(const TensorConv &p, int number)
{
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(barrier_address(p, number)),
                 "n"(THREADS)
                 : "memory");
}

__device__ inline void await_buffer(const TensorConv &p, int number, int round)
{
    asm volatile("{\n.reg .pred ended;\n"
                 "again: mbarrier.test_wait.parity.shared.b64 ended, [%0], %1;\n"
                 "@!ended bra again;\n}" ::"r"(barrier_address(p, number)),
                 "r"(round % 2)
                 : "memory");
}

template <int THREADS, int BYTES>
__device__ void start_weights(const TensorConv &p, const uint4 *weights, int slot)
{
    for (int i = threadIdx.x; i < BYTES / VECTOR_BYTES; i += THREADS) {
        start_copy(shared_at<uint4>(slot * BYTES) + i, weights + i);
    }
    arrive_after_copies(barrier_address(p, slot));
}

#endif

} // namespace ncg::graph
#endif
