/* What the files of this folder share. */
#ifndef NCG_KERNELS_PICTURE_QUEUE_CUH
#define NCG_KERNELS_PICTURE_QUEUE_CUH

#include "kernels/device/runtime.cuh"
#include "kernels/picture/gpu.h"

namespace ncg::picture
{

/* Makes the queue's GPU current for the scope, and gives the queue its stream if it has none. */
neocog_status enter(ncg_gpu_queue *queue, DeviceScope &scope, ncg_error *error);

inline cudaStream_t stream_of(const ncg_gpu_queue *queue)
{
    return static_cast<cudaStream_t>(queue->stream);
}

} // namespace ncg::picture
#endif
