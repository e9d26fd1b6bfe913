/* Hopper's clusters: blocks along the grid's z that run at once, and reach each other's shared
 * memory. A cluster of one is a plain block, on any card. */
#ifndef NCG_KERNELS_DEVICE_CLUSTER_CUH
#define NCG_KERNELS_DEVICE_CLUSTER_CUH

namespace ncg
{

template <int BLOCKS> struct Cluster;

#if __CUDA_ARCH__ >= 900
#define NCG_CLUSTER(blocks) __cluster_dims__(1, 1, blocks)

template <int BLOCKS> struct Cluster {
    /* The two halves of a barrier for all of its threads, which publishes no writes. */
    __device__ static void arrive()
    {
#if __CUDACC_VER_MAJOR__ >= 12
        asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
#else /* CUDA 11.8 has only the form that does publish them. */
        __cluster_barrier_arrive();
#endif
    }
    __device__ static void await()
    {
        __cluster_barrier_wait();
    }
    __device__ static void synchronize()
    {
        __cluster_barrier_arrive();
        await();
    }
    template <typename T> __device__ static T &in_first_block(T &shared)
    {
        return *static_cast<T *>(__cluster_map_shared_rank(&shared, 0));
    }
};
#else
#define NCG_CLUSTER(blocks)
#endif

/* It has no other blocks to await. */
template <> struct Cluster<1> {
    __device__ static void arrive()
    {
    }
    __device__ static void await()
    {
    }
    __device__ static void synchronize()
    {
        __syncthreads();
    }
    template <typename T> __device__ static T &in_first_block(T &shared)
    {
        return shared;
    }
};

} // namespace ncg
#endif
