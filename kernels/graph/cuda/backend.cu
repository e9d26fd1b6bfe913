/* The CUDA back end for graphs: it cuts a batch into slices, and launches or replays each. */
#include <string.h>

#include "kernels/graph/cuda/engine.cuh"
#include "kernels/graph/cuda/tensor/plan.cuh"

namespace ncg::graph
{
namespace
{

Batch begin_batch(Engine &engine, bool overlaps)
{
    const ncg_schedule &schedule = *engine.schedule;
    for (int i = 0; i < schedule.input_count; i++) {
        engine.storages[schedule.inputs[i]->id] = {const_cast<float *>(engine.ports.inputs[i]),
                                                   false};
    }
    return {engine.ports.items,  engine.storages, engine.stream,   overlaps,     false,
            engine.partial_sums, engine.arrivals, engine.narrowed, engine.maxima};
}

void launch_stage(const Engine &engine, const Stage &stage, Batch &batch)
{
    if (stage.tensor_conv) {
        launch_tensor_conv(stage, engine.card, batch);
    } else if (stage.step.kind == NCG_CONV || stage.step.kind == NCG_DENSE) {
        launch_filter(stage, batch);
    } else if (stage.step.kind == NCG_CORRELATION) {
        launch_correlations(stage, engine.card, batch);
    } else if (stage.step.kind == NCG_LEAST_DISTANCE) {
        launch_least_distance(stage, engine.card, batch);
    } else {
        launch_general(stage, batch);
    }
}

void launch_slice(Engine &engine)
{
    Batch batch = begin_batch(engine, engine.overlaps);
    for (int i = 0; i < engine.stage_count; i++) {
        launch_stage(engine, engine.stages[i], batch);
    }
    launch_delivery(*engine.schedule, engine.ports.outputs, engine.overflowed, batch);
}

/* Each stage between two events, and waited for. */
void time_slice(Engine &engine, ncg_step_time *times)
{
    cudaEvent_t began = nullptr, ended = nullptr;
    cudaEventCreate(&began);
    cudaEventCreate(&ended);
    Batch batch = begin_batch(engine, false);
    for (int i = 0; i < engine.stage_count; i++) {
        const Stage &stage = engine.stages[i];
        /* A stage may run twice. The first launch keeps the GPU busy while the host prepares the
         * second, so that the host's time is not counted. */
        launch_stage(engine, stage, batch);
        cudaEventRecord(began, engine.stream);
        launch_stage(engine, stage, batch);
        cudaEventRecord(ended, engine.stream);
        float milliseconds = 0;
        cudaEventSynchronize(ended);
        cudaEventElapsedTime(&milliseconds, began, ended);
        for (int k = 0; k < stage.step_count; k++, times++) {
            times->fused_with_next = k + 1 < stage.step_count;
            times->seconds += times->fused_with_next ? 0 : milliseconds / 1e3;
            times->kernel = stage.kernel;
        }
    }
    launch_delivery(*engine.schedule, engine.ports.outputs, engine.overflowed, batch);
    cudaEventDestroy(began);
    cudaEventDestroy(ended);
}

/* The replay for the engine's ports. If there is none, it takes the place of the least recent. */
Replay &find_replay(Engine &engine)
{
    const Ports &ports = engine.ports;
    size_t input_bytes = engine.schedule->input_count * sizeof(float *);
    size_t output_bytes = engine.schedule->output_count * sizeof(float *);
    Replay *oldest = engine.replays;
    for (Replay &replay : engine.replays) {
        if (replay.ports.items == ports.items &&
            memcmp(replay.ports.inputs, ports.inputs, input_bytes) == 0 &&
            memcmp(replay.ports.outputs, ports.outputs, output_bytes) == 0) {
            return replay;
        }
        oldest = replay.last_use < oldest->last_use ? &replay : oldest;
    }
    if (oldest->graph) {
        cudaGraphExecDestroy(oldest->graph);
    }
    *oldest = {{ports.items, oldest->ports.inputs, oldest->ports.outputs}, nullptr, 0, 0};
    memcpy(oldest->ports.inputs, ports.inputs, input_bytes);
    memcpy(oldest->ports.outputs, ports.outputs, output_bytes);
    return *oldest;
}

void launch_or_replay(Engine &engine)
{
    Replay &replay = find_replay(engine);
    replay.last_use = ++engine.slices;
    if (replay.uses < 2 && ++replay.uses == 2) {
        Recording recording;
        launch_slice(engine);
        replay.graph = recording.instantiate();
    }
    if (replay.graph) {
        cudaGraphLaunch(replay.graph, engine.stream);
    } else {
        launch_slice(engine);
    }
}

/* Points the ports at the job's own arrays, or at the staging memory, to which it copies the
 * inputs. */
void open_ports(Engine &engine, const ncg_graph_job &job, size_t first, int items)
{
    const ncg_schedule &schedule = *engine.schedule;
    bool staged = job.memory != NEOCOG_MEMORY_DEVICE;
    engine.ports.items = items;
    float *staging = engine.staged_inputs;
    for (int i = 0; i < schedule.input_count; i++) {
        size_t size = ncg_tensor_size(schedule.inputs[i]);
        engine.ports.inputs[i] = staged ? staging : job.inputs[i] + first * size;
        if (staged) {
            cudaMemcpyAsync(staging, job.inputs[i] + first * size, items * size * sizeof(float),
                            cudaMemcpyHostToDevice, engine.stream);
            staging += items * port_elements(schedule.inputs[i]);
        }
    }
    staging = engine.staged_outputs;
    for (int i = 0; i < schedule.output_count; i++) {
        size_t size = ncg_tensor_size(schedule.outputs[i]);
        engine.ports.outputs[i] = staged ? staging : job.outputs[i] + first * size;
        staging += staged ? items * port_elements(schedule.outputs[i]) : 0;
    }
}

neocog_status run_slices(Engine &engine, const ncg_graph_job &job, ncg_error *error)
{
    const ncg_schedule &schedule = *engine.schedule;
    bool staged = job.memory != NEOCOG_MEMORY_DEVICE;
    NCG_TRY(reserve(engine, job.count, staged, error));
    for (size_t first = 0; first < job.count; first += engine.capacity) {
        int items = (int)NCG_MIN(job.count - first, (size_t)engine.capacity);
        open_ports(engine, job, first, items);
        if (job.times) {
            time_slice(engine, job.times);
        } else {
            launch_or_replay(engine);
        }
        NCG_TRY(check(cudaGetLastError(), "start the network's kernels", error));
        if (staged || first + items == job.count) {
            NCG_TRY(check(cudaStreamSynchronize(engine.stream), "run the network", error));
        }
        for (int i = 0; staged && i < schedule.output_count; i++) {
            size_t size = ncg_tensor_size(schedule.outputs[i]);
            memcpy(job.outputs[i] + first * size, engine.ports.outputs[i],
                   items * size * sizeof(float));
        }
    }
    return NEOCOG_OK;
}

/* fp16 holds nothing above 65,504. A network that goes past that runs in fp32 from then on. */
neocog_status run(ncg_graph_engine *handle, const ncg_graph_job *job, ncg_error *error)
{
    Engine &engine = *reinterpret_cast<Engine *>(handle);
    DeviceScope scope;
    NCG_TRY(scope.enter(engine.settings.device, error));
    if (!*engine.overflowed) {
        NCG_TRY(run_slices(engine, *job, error));
    }
    if (!*engine.overflowed) {
        return NEOCOG_OK;
    }
    if (!engine.exact) {
        ncg_settings settings = engine.settings;
        settings.fp32 = true;
        NCG_TRY(make_engine(engine.schedule, settings, &engine.exact, error));
    }
    if (job->times) {
        memset(job->times, 0, engine.schedule->step_count * sizeof *job->times);
    }
    return run_slices(*engine.exact, *job, error);
}

neocog_status prepare(const ncg_schedule *schedule, const ncg_settings *settings,
                      ncg_graph_engine **handle, ncg_error *error)
{
    *handle = nullptr;
    DeviceScope scope;
    NCG_TRY(scope.enter(settings->device, error));
    Engine *engine;
    NCG_TRY(make_engine(schedule, *settings, &engine, error));
    *handle = reinterpret_cast<ncg_graph_engine *>(engine);
    return NEOCOG_OK;
}

void release(ncg_graph_engine *handle)
{
    Engine *engine = reinterpret_cast<Engine *>(handle);
    DeviceScope scope;
    ncg_error ignored;
    scope.enter(engine->settings.device, &ignored);
    free_engine(engine);
}

} // namespace
} // namespace ncg::graph

const ncg_graph_backend ncg_graph_cuda = {"cuda", true, ncg::graph::prepare, ncg::graph::run,
                                          ncg::graph::release};
