/* The two GPU back ends. An engine cuts a job into batches and deals them to its lanes in turn, so
 * that one batch's copy overlaps the kernels of the others. */
#include <stdio.h>

#include "kernels/neocognitron/cuda/lane.cuh"

namespace ncg
{

constexpr int LANES = 3;
constexpr size_t LANE_BYTES = 100 << 20;

struct Engine {
    ncg_settings settings;
    Constants constants;
    Setting setting;
    Route *layered = nullptr; /* it reaches every layer */
    Route *fused = nullptr;
    Lane lanes[LANES];

    ~Engine()
    {
        delete layered;
        delete fused;
    }

    Route *route(int layer) const
    {
        return fused && fused->reaches(layer) ? fused : layered;
    }
};

struct Schedule {
    int batch, lanes;
};

static neocog_status probe(const ncg_settings *settings, char *about, size_t size, ncg_error *error)
{
    NCG_TRY(find_device(settings->device, error));
    cudaDeviceProp card;
    NCG_TRY(check(cudaGetDeviceProperties(&card, settings->device), "describe the GPU", error));
    snprintf(about, size, "%s, compute capability %d.%d, %d multiprocessors, %.0f GB, CUDA %d.%d",
             card.name, card.major, card.minor, card.multiProcessorCount,
             (double)card.totalGlobalMem / (1 << 30), CUDART_VERSION / 1000,
             CUDART_VERSION % 1000 / 10);
    return NEOCOG_OK;
}

static neocog_status supports_all(const ncg_plan *, ncg_error *)
{
    return NEOCOG_OK;
}

static void release(ncg_engine *engine)
{
    Engine *self = reinterpret_cast<Engine *>(engine);
    DeviceScope scope;
    ncg_error ignored;
    bool entered = self && scope.enter(self->settings.device, &ignored) == NEOCOG_OK;
    delete self;
    if (entered) {
        cudaGetLastError();
    }
}

static void add_routes(Engine &self, bool published)
{
    int major = 0;
    cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, self.settings.device);
    cudaDeviceGetAttribute(&self.setting.multiprocessors, cudaDevAttrMultiProcessorCount,
                           self.settings.device);
    upload_readout(self.setting);
    self.layered = published ? new_published_route(self.setting) : new_general_route(self.setting);
    if (!published && major >= 8 && !self.settings.general && !self.settings.fp32) {
        self.fused = new_divisive_route(self.setting);
        self.fused = self.fused ? self.fused : new_subtractive_route(self.setting);
    }
}

template <bool published>
static neocog_status prepare(const ncg_plan *plan, const ncg_settings *settings,
                             ncg_engine **engine, ncg_error *error)
{
    *engine = nullptr;
    NCG_TRY(published ? published_route_supports(plan, error) : NEOCOG_OK);
    DeviceScope scope;
    NCG_TRY(scope.enter(settings->device, error));
    Engine *self = new (std::nothrow) Engine;
    if (!self) {
        return ncg_fail_memory(error);
    }
    self->settings = *settings;
    self->setting = {plan, &self->constants, {}, 1};
    add_routes(*self, published);
    neocog_status status = check(self->constants.failure, "load the model", error);
    if (status != NEOCOG_OK) {
        delete self;
        return status;
    }
    *engine = reinterpret_cast<ncg_engine *>(self);
    return NEOCOG_OK;
}

static int largest_batch(const Work &work)
{
    int batch = (int)min(work.job->crops.count, (size_t)work.route->best_batch());
    Footprint footprint = Lane::measure(work, batch);
    size_t bytes = max(footprint.device.used, footprint.pinned.used);
    return bytes > LANE_BYTES ? max((int)(batch * LANE_BYTES / bytes), 1) : batch;
}

/* Where memory is short the batches shrink, down to one face in one lane. Stages are timed in one
 * lane, so that nothing else runs between their events. */
static cudaError_t reserve_lanes(Engine &self, const Work &work, Schedule &schedule)
{
    int most = work.job->costs ? 1 : LANES;
    for (int batch = largest_batch(work);; batch = divide_up(batch, 2)) {
        size_t batches = divide_up(work.job->crops.count, (size_t)batch);
        schedule = {batch, batch == 1 ? 1 : (int)min(batches, (size_t)most)};
        cudaError_t code = cudaSuccess;
        for (int i = 0; i < schedule.lanes && code == cudaSuccess; i++) {
            code = self.lanes[i].reserve(work, batch);
        }
        if (code != cudaErrorMemoryAllocation || batch == 1) {
            return code;
        }
        for (Lane &lane : self.lanes) {
            lane.free_memory();
        }
        cudaGetLastError();
    }
}

static cudaError_t run_batches(Engine &self, const Work &work, Schedule schedule)
{
    size_t count = work.job->crops.count;
    size_t batch = (size_t)schedule.batch;
    size_t turns = divide_up(count, batch) + (size_t)schedule.lanes;
    cudaError_t code = cudaSuccess;
    for (size_t turn = 0; turn < turns && code == cudaSuccess; turn++) {
        Lane &lane = self.lanes[turn % (size_t)schedule.lanes];
        code = lane.finish(work);
        size_t first = turn * batch;
        if (code == cudaSuccess && first < count) {
            code = lane.start(work, first, (int)min(batch, count - first));
        }
    }
    for (Lane &lane : self.lanes) {
        lane.abandon();
    }
    return code;
}

static void describe_costs(const Engine &self, const Work &work, int batch)
{
    Footprint footprint = Lane::measure(work, batch);
    for (int i = 0; i <= ncg_plan_last(work.plan)->stage; i++) {
        work.job->costs[i].bytes = self.constants.bytes[i] + footprint.device.bytes[i];
    }
    work.route->describe_blocks(work.job->costs);
}

/* A kernel that read a wrong address would spoil CUDA for the whole process. */
static neocog_status check_crops(const Engine &self, const neocog_crops &crops, ncg_error *error)
{
    if (crops.memory != NEOCOG_MEMORY_DEVICE) {
        return NEOCOG_OK;
    }
    cudaPointerAttributes place;
    NCG_TRY(check(cudaPointerGetAttributes(&place, crops.pixels), "find the crops", error));
    if (place.type == cudaMemoryTypeUnregistered) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "the crops are said to be on the GPU, but they are in host memory");
    }
    if (place.type == cudaMemoryTypeDevice && place.device != self.settings.device) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "the crops are on GPU %d and the model on GPU %d; set the device to %d",
                        place.device, self.settings.device, place.device);
    }
    return NEOCOG_OK;
}

static neocog_status run(ncg_engine *engine, const ncg_job *job, ncg_error *error)
{
    Engine &self = *reinterpret_cast<Engine *>(engine);
    if (job->crops.count == 0) {
        return NEOCOG_OK;
    }
    DeviceScope scope;
    NCG_TRY(scope.enter(self.settings.device, error));
    NCG_TRY(check_crops(self, job->crops, error));
    Work work = {job, self.setting.plan, self.route(job->layer), self.settings.threads};
    Schedule schedule;
    NCG_TRY(check(reserve_lanes(self, work, schedule), "hold one face's layers", error));
    NCG_TRY(check(run_batches(self, work, schedule), "run the network", error));
    if (job->costs) {
        describe_costs(self, work, schedule.batch);
    }
    return NEOCOG_OK;
}

static const char *kernels(const ncg_engine *engine)
{
    return reinterpret_cast<const Engine *>(engine)->route(NCG_TO_SCORES)->name();
}

} // namespace ncg

using namespace ncg;

const ncg_backend ncg_backend_cuda = {"cuda", probe,   supports_all, prepare<false>,
                                      run,    kernels, release};
const ncg_backend ncg_backend_cuda_chapter = {
    "cuda-chapter", probe, published_route_supports, prepare<true>, run, kernels, release};
