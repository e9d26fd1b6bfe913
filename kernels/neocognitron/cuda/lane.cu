/* Getting a batch to the GPU and its results back.
 *
 * Kernels write results straight into pinned memory. A small job makes no copies at all: its first
 * kernel reads the crops across the bus, and the host watches the results arrive, which is
 * several microseconds sooner than the driver reports the end of a stream. */
#include "kernels/neocognitron/cuda/lane.cuh"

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

static bool is_watched(const ncg_job &job)
{
    return is_small(job) && is_scoring(job) && !job.costs &&
           (job.scores || job.best || job.featureless);
}

/* A result whose bytes are all this has not arrived: it is no flag, and no score but a NaN. */
constexpr uint8_t AWAITED = 0xff;

template <typename T> static bool has_arrived(const T *result)
{
    auto *bytes = reinterpret_cast<const volatile uint8_t *>(result);
    bool arrived = false;
    for (size_t i = 0; i < sizeof(T); i++) {
        arrived |= bytes[i] != AWAITED;
    }
    return arrived;
}

static int accounts(const Work &work)
{
    return ncg_plan_last(work.plan)->stage + 1;
}

Lane::Arrays Lane::lay_out_memory(const Work &work, int count, Footprint &footprint)
{
    const ncg_job &job = *work.job;
    Arena &device = footprint.device;
    Arena &pinned = footprint.pinned;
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
    arrays.cells = work.route->lay_out_memory(device, count, job.layer);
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
    return arrays;
}

Footprint Lane::measure(const Work &work, int count)
{
    Footprint footprint;
    lay_out_memory(work, count, footprint);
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
    forget_graph();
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

/* Calls visit(the job's array, the lane's, their length) for the batch's results of each kind. */
template <typename Visit> void Lane::each_result(const Work &work, Visit visit) const
{
    auto pass = [&](auto *job_array, auto *own, size_t width) {
        if (own) {
            visit(job_array + first * width, own, (size_t)faces * width);
        }
    };
    pass(work.job->scores, arrays.delivery.scores, (size_t)work.plan->readout.outputs);
    pass(work.job->best, arrays.delivery.best, (size_t)work.job->top);
    pass(work.job->featureless, arrays.delivery.featureless, 1);
}

void Lane::forget_graph()
{
    if (graph) {
        cudaGraphExecDestroy(graph);
    }
    graph = nullptr;
    repeats = 0;
}

/* A graph starts a few microseconds sooner than its kernels would one by one, and takes far longer
 * to make. So only a batch that keeps coming, at the same addresses, gets one. */
void Lane::enqueue_small(const Work &work, const Batch &batch)
{
    constexpr int WORTH_A_GRAPH = 16;
    const Delivery &delivery = batch.delivery;
    decltype(last_addresses) addresses = {work.route,      device,        batch.pixels,
                                          delivery.scores, delivery.best, delivery.featureless};
    decltype(last_numbers) numbers = {batch.count, batch.batch_invariant, delivery.top};
    if (addresses != last_addresses || numbers != last_numbers) {
        forget_graph();
        last_addresses = addresses;
        last_numbers = numbers;
    }
    if (repeats < WORTH_A_GRAPH && ++repeats == WORTH_A_GRAPH) {
        Recording recording;
        work.route->enqueue(batch);
        graph = recording.instantiate();
    }
    if (graph) {
        cudaGraphLaunch(graph, stream);
    } else {
        work.route->enqueue(batch);
    }
}

cudaError_t Lane::start(const Work &work, size_t first_face, int count)
{
    const ncg_job &job = *work.job;
    Footprint footprint;
    footprint.device.block = static_cast<uint8_t *>(device);
    footprint.pinned.block = static_cast<uint8_t *>(pinned);
    arrays = lay_out_memory(work, count, footprint);
    first = first_face;
    faces = count;
    Batch batch = {send_pixels(work), count,  job.layer, job.batch_invariant,
                   arrays.delivery,   stream, nullptr};
    if (job.costs) {
        batch.marks = events + 1;
        cudaEventRecord(events[0], stream);
    }
    if (is_watched(job)) {
        each_result(work, [](auto *, auto *own, size_t length) {
            memset(own, AWAITED, length * sizeof *own);
        });
        enqueue_small(work, batch);
    } else {
        work.route->enqueue(batch);
    }
    return cudaGetLastError();
}

/* It watches for about a millisecond. After that, the driver also knows if a kernel has failed. */
cudaError_t Lane::wait(const Work &work) const
{
    int patience = is_watched(*work.job) ? 1 << 19 : 0;
    each_result(work, [&](auto *, auto *own, size_t length) {
        for (size_t i = 0; i < length && patience > 0; patience--) {
            i += has_arrived(own + i);
        }
    });
    std::atomic_thread_fence(std::memory_order_acquire);
    return patience > 0 ? cudaSuccess : cudaStreamSynchronize(stream);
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
    if (faces == 0) {
        return cudaSuccess;
    }
    if (!is_scoring(job)) {
        size_t width = ncg_layer_cells(&work.plan->layers[job.layer]);
        cudaMemcpyAsync(job.cells + first * width, arrays.cells,
                        (size_t)faces * width * sizeof(float), cudaMemcpyDeviceToHost, stream);
    }
    cudaError_t code = wait(work);
    each_result(work,
                [](auto *to, auto *own, size_t length) { memcpy(to, own, length * sizeof *own); });
    faces = 0;
    code = code == cudaSuccess ? cudaGetLastError() : code;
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
