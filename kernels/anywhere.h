#ifndef NCG_KERNELS_ANYWHERE_H
#define NCG_KERNELS_ANYWHERE_H

/* Marks a function in a header that the processor and the GPU both run. */
#ifdef __CUDACC__
#define NCG_ANYWHERE static inline __host__ __device__
#else
#define NCG_ANYWHERE static inline
#endif

#endif
