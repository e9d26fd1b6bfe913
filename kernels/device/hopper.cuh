/* Instructions that only sm_90a has: bulk copies that signal a barrier, and wgmma. */
#ifndef NCG_KERNELS_DEVICE_HOPPER_CUH
#define NCG_KERNELS_DEVICE_HOPPER_CUH

#include "kernels/device/tensor.cuh"

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
namespace ncg
{

/* A barrier in shared memory. A phase ends once all have arrived and the expected bytes are in. */
struct Barrier {
    uint64_t state;

    __device__ void initialize(int arrivals)
    {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;\n"
                     "fence.proxy.async.shared::cta;" ::"r"(shared_address(this)),
                     "r"(arrivals)
                     : "memory");
    }

    __device__ void arrive()
    {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this))
                     : "memory");
    }

    __device__ void arrive_expecting(uint32_t bytes)
    {
        asm volatile(
            "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)),
            "r"(bytes)
            : "memory");
    }

    __device__ void start_copy(void *to, const void *from, uint32_t bytes)
    {
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                     "[%0], [%1], %2, [%3];" ::"r"(shared_address(to)),
                     "l"(__cvta_generic_to_global(from)), "r"(bytes), "r"(shared_address(this))
                     : "memory");
    }

    /* Phases count from 0. */
    __device__ void await(int phase)
    {
        asm volatile("{\n.reg .pred ended;\n"
                     "again: mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1;\n"
                     "@!ended bra again;\n}" ::"r"(shared_address(this)),
                     "r"(phase % 2)
                     : "memory");
    }
};

/* Describes a B operand in shared memory that is laid out [8 columns][half of k][column][8 k].
 * Adding n to it moves it on by 16·n bytes. */
__device__ inline uint64_t describe_operand(const void *first)
{
    constexpr uint64_t NEXT_K = 128 / 16, NEXT_COLUMNS = 256 / 16;
    return shared_address(first) % (1 << 18) / 16 | NEXT_K << 16 | NEXT_COLUMNS << 32;
}

__device__ inline void begin_products()
{
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

#define NCG_FOUR(sums) "+f"(sums.x), "+f"(sums.y), "+f"(sums.z), "+f"(sums.w)
#define NCG_SEVEN(s)                                                                               \
    NCG_FOUR(s[0]), NCG_FOUR(s[1]), NCG_FOUR(s[2]), NCG_FOUR(s[3]), NCG_FOUR(s[4]),                \
        NCG_FOUR(s[5]), NCG_FOUR(s[6])

/* Starts sums += A·B for 56 columns. Four warps do it together, each with its own 16 rows. */
__device__ inline void start_product(uint4 a, uint64_t b, float4 (&sums)[7])
{
    asm volatile("wgmma.mma_async.sync.aligned.m64n56k16.f32.f16.f16 "
                 "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,"
                 "%22,%23,%24,%25,%26,%27}, {%28,%29,%30,%31}, %32, 1, 1, 1, 0;"
                 : NCG_SEVEN(sums)
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b));
}

/* The same for 32 columns, and for 104. */
__device__ inline void start_product(uint4 a, uint64_t b, float4 (&sums)[4])
{
    asm volatile("wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16 "
                 "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15}, {%16,%17,%18,%19}, %20, "
                 "1, 1, 1, 0;"
                 : NCG_FOUR(sums[0]), NCG_FOUR(sums[1]), NCG_FOUR(sums[2]), NCG_FOUR(sums[3])
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b));
}

__device__ inline void start_product(uint4 a, uint64_t b, float4 (&sums)[13])
{
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n104k16.f32.f16.f16 "
        "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%"
        "20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%"
        "39,%40,%41,%42,%43,%44,%45,%46,%47,%48,%49,%50,%51}, {%52,%53,%54,%55}, %56, 1, 1, 1, 0;"
        : NCG_SEVEN(sums), NCG_FOUR(sums[7]), NCG_FOUR(sums[8]), NCG_FOUR(sums[9]),
          NCG_FOUR(sums[10]), NCG_FOUR(sums[11]), NCG_FOUR(sums[12])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b));
}

__device__ inline void end_products()
{
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/* Waits for all but the last `pending` runs of products. */
template <int pending> __device__ void await_products()
{
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(pending) : "memory");
}

/* Keeps the compiler from moving a use of the sums across begin_products() or await_products(). */
__device__ inline void pin(float4 (&sums)[7])
{
    asm volatile("" : NCG_SEVEN(sums)::"memory");
}

} // namespace ncg
#endif
#endif
