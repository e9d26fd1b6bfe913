/* Getting a batch to the GPU and its results back.
 *
 * Kernels write results straight into pinned memory. A small job makes no copies at all: its first
 * kernel reads the crops across the bus, and the host polls a flag that its last kernel sets, which
 * is several microseconds sooner than the driver reports the end of a stream. */
#include "kernels/cuda/lane.cuh"

#include <atomic>
#include <string.h>

namespace ncg
{

static bool is_small(const ncg_job &job)
{
    return job.crops.count <= 4;
}

static bool is_scoring(const ncg_job &job)
{
    return job.layer == NCG_TO_SCORES;
}

static int accounts(const Work &work)
{
    return ncg_plan_last(work.plan)->stage + 1;
}

Lane::Arrays Lane::carve(const Work &work, int count, Footprint &footprint)
{
    const ncg_job &job = *work.job;
    Carver &device = footprint.device;
    Carver &pinned = footprint.pinned;
    size_t faces = (size_t)count;
    int rest = accounts(work) - 1;
    Arrays arrays = {};
    if (job.crops.memory != NEOCOG_MEMORY_DEVICE) {
        if (is_small(job) || job.crops.memory == NEOCOG_MEMORY_HOST) {
            arrays.staged = pinned.take<uint8_t>(faces * NEOCOG_CROP_BYTES);
        }
        arrays.pixels =
            is_small(job) ? arrays.staged : device.take<uint8_t>(faces * NEOCOG_CROP_BYTES, rest);
    }
    arrays.cells = work.route->carve(device, count, job.layer);
    if (!is_scoring(job)) {
        return arrays;
    }
    Delivery &delivery = arrays.delivery;
    if (job.scores) {
        delivery.scores = pinned.take<float>(faces * (size_t)work.plan->readout.outputs);
    }
    if (job.best) {
        delivery.top = job.top;
        delivery.best = pinned.take<neocog_candidate>(faces * (size_t)job.top);
    }
    if (job.featureless) {
        delivery.featureless = pinned.take<uint8_t>(faces);
        delivery.flags = device.take<uint8_t>(faces, rest);
    }
    if (is_small(job) && !job.costs) {
        delivery.done = pinned.take<uint8_t>(faces);
    }
    return arrays;
}

Footprint Lane::measure(const Work &work, int count)
{
    Footprint footprint;
    carve(work, count, footprint);
    return footprint;
}

cudaError_t Lane::reserve(const Work &work, int count)
{
    Footprint footprint = measure(work, count);
    /* Not cudaStreamNonBlocking: crops that the default stream is still making are waited for. */
    cudaError_t code = stream ? cudaSuccess : cudaStreamCreate(&stream);
    for (int i = 0; work.job->costs && code == cudaSuccess && i <= accounts(work); i++) {
        code = events[i] ? cudaSuccess : cudaEventCreate(&events[i]);
    }
    if (code == cudaSuccess && footprint.device.used > device_bytes) {
        cudaFree(device);
        code = cudaMalloc(&device, footprint.device.used);
        device = code == cudaSuccess ? device : nullptr;
        device_bytes = device ? footprint.device.used : 0;
    }
    if (code == cudaSuccess && footprint.pinned.used > pinned_bytes) {
        cudaFreeHost(pinned);
        code = cudaHostAlloc(&pinned, footprint.pinned.used, cudaHostAllocMapped);
        pinned = code == cudaSuccess ? pinned : nullptr;
        pinned_bytes = pinned ? footprint.pinned.used : 0;
    }
    return code;
}

void Lane::free_memory()
{
    cudaFree(device);
    cudaFreeHost(pinned);
    device = pinned = nullptr;
    device_bytes = pinned_bytes = 0;
}

Lane::~Lane()
{
    if (!stream || forked()) {
        return;
    }
    cudaStreamSynchronize(stream);
    free_memory();
    for (cudaEvent_t event : events) {
        if (event) {
            cudaEventDestroy(event);
        }
    }
    cudaStreamDestroy(stream);
}

/* One thread copies more slowly than the GPU recognises. */
static void copy_on_threads(ncg_threads *threads, uint8_t *to, const uint8_t *from, size_t bytes)
{
    constexpr size_t PIECE = 1 << 18;
    struct Copy {
        uint8_t *to;
        const uint8_t *from;
        size_t bytes;
    } whole = {to, from, bytes};
    auto copy_piece = [](void *shared, size_t index, int) {
        const Copy &copy = *static_cast<Copy *>(shared);
        size_t done = index * PIECE;
        memcpy(copy.to + done, copy.from + done, min(PIECE, copy.bytes - done));
    };
    ncg_parallel(bytes > 4 * PIECE ? threads : nullptr, divide_up(bytes, PIECE), copy_piece,
                 &whole);
}

const uint8_t *Lane::send_pixels(const Work &work)
{
    const uint8_t *pixels = work.job->crops.pixels + first * NEOCOG_CROP_BYTES;
    size_t bytes = (size_t)faces * NEOCOG_CROP_BYTES;
    if (arrays.staged) {
        copy_on_threads(work.threads, arrays.staged, pixels, bytes);
        pixels = arrays.staged;
    }
    if (arrays.pixels && arrays.pixels != pixels) {
        cudaMemcpyAsync(arrays.pixels, pixels, bytes, cudaMemcpyHostToDevice, stream);
        pixels = arrays.pixels;
    }
    return pixels;
}

cudaError_t Lane::start(const Work &work, size_t first_face, int count)
{
    Footprint footprint;
    footprint.device.block = static_cast<uint8_t *>(device);
    footprint.pinned.block = static_cast<uint8_t *>(pinned);
    arrays = carve(work, count, footprint);
    first = first_face;
    faces = count;
    if (arrays.delivery.done) {
        memset(arrays.delivery.done, 0, (size_t)count);
    }
    Batch batch = {send_pixels(work), count, work.job->layer, arrays.delivery, stream, nullptr};
    if (work.job->costs) {
        batch.marks = events + 1;
        cudaEventRecord(events[0], stream);
    }
    work.route->enqueue(batch);
    return cudaGetLastError();
}

cudaError_t Lane::wait() const
{
    const volatile uint8_t *done = arrays.delivery.done;
    int face = 0;
    /* About a millisecond. After that, the driver also knows if a kernel has failed. */
    for (int tries = 0; done && face < faces && tries < 1 << 21; tries++) {
        face += done[face] != 0;
    }
    std::atomic_thread_fence(std::memory_order_acquire);
    return face == faces ? cudaSuccess : cudaStreamSynchronize(stream);
}

cudaError_t Lane::add_times(const Work &work) const
{
    const ncg_job &job = *work.job;
    int marked = is_scoring(job) ? accounts(work) : work.plan->layers[job.layer].stage;
    cudaError_t code = cudaSuccess;
    for (int i = 0; code == cudaSuccess && i < marked; i++) {
        float milliseconds = 0;
        code = cudaEventElapsedTime(&milliseconds, events[i], events[i + 1]);
        job.costs[i].seconds += 1e-3 * milliseconds;
    }
    return code;
}

cudaError_t Lane::finish(const Work &work)
{
    const ncg_job &job = *work.job;
    cudaError_t code = wait();
    size_t count = (size_t)faces;
    faces = 0;
    if (count == 0 || code != cudaSuccess) {
        return code;
    }
    auto collect = [&](auto *to, const auto *from, size_t width) {
        if (from) {
            memcpy(to + first * width, from, count * width * sizeof *to);
        }
    };
    collect(job.scores, arrays.delivery.scores, (size_t)work.plan->readout.outputs);
    collect(job.best, arrays.delivery.best, (size_t)job.top);
    collect(job.featureless, arrays.delivery.featureless, 1);
    if (!is_scoring(job)) {
        size_t width = ncg_layer_cells(&work.plan->layers[job.layer]);
        cudaMemcpyAsync(job.cells + first * width, arrays.cells, count * width * sizeof(float),
                        cudaMemcpyDeviceToHost, stream);
        code = cudaStreamSynchronize(stream);
    }
    return code == cudaSuccess && job.costs ? add_times(work) : code;
}

void Lane::abandon()
{
    if (faces > 0) {
        cudaStreamSynchronize(stream);
    }
    faces = 0;
}

} // namespace ncg
