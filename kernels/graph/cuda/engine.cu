/* Preparing a schedule: its stages, their weights, and memory for its tensors. */
#include "kernels/graph/cuda/engine.cuh"

#include <new>

#include "kernels/graph/cuda/tensor/plan.cuh"
#include "kernels/graph/passes/buffers.h"

namespace ncg::graph
{
namespace
{

/* A slice's tensors, and its staged inputs and outputs, stay within these. */
constexpr size_t MOST_SCRATCH_BYTES = (size_t)2 << 30, MOST_STAGED_BYTES = 128 << 20;

Card describe_card(int device)
{
    Card card = {};
    int major = 0;
    cudaDeviceGetAttribute(&card.processors, cudaDevAttrMultiProcessorCount, device);
    cudaDeviceGetAttribute(&card.block_shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    cudaDeviceGetAttribute(&card.processor_shared, cudaDevAttrMaxSharedMemoryPerMultiprocessor,
                           device);
    cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
    card.tensor_cores = major >= 8;
    return card;
}

void prepare_stage(Engine &engine, Stage &stage, int following, Setup &setup)
{
    const ncg_step &step = stage.step;
    for (int i = 0; i < step.input_count; i++) {
        const ncg_tensor *input = step.inputs[i];
        if (input->values && !engine.storages[input->id].data) {
            engine.storages[input->id].data = const_cast<void *>(engine.constants.copy_bytes(
                input->values, ncg_tensor_size(input) * sizeof(float), 0));
        }
    }
    if (step.kind == NCG_CORRELATION) {
        return prepare_correlations(stage, following, setup);
    }
    if (step.kind == NCG_LEAST_DISTANCE) {
        return prepare_least_distance(stage, setup);
    }
    if (step.kind != NCG_CONV && step.kind != NCG_DENSE) {
        return prepare_general(stage, setup);
    }
    TensorConv *plan = NCG_TAKE(&engine.host, TensorConv, 1);
    if (!plan || !prepare_tensor_conv(stage, following, setup, *plan)) {
        prepare_filter(stage, setup);
    }
}

bool prepare_stages(Engine &engine)
{
    const ncg_schedule &schedule = *engine.schedule;
    bool *fused_with_next = NCG_TAKE(&engine.host, bool, schedule.step_count);
    Setup setup = {schedule.graph, engine.card, engine.half && !engine.settings.general,
                   engine.constants};
    for (int first = 0; !engine.host.failed && first < schedule.step_count;) {
        Stage &stage = engine.stages[engine.stage_count++];
        stage = {schedule.steps + first, 1, *schedule.steps[first], nullptr, nullptr};
        prepare_stage(engine, stage, schedule.step_count - first - 1, setup);
        for (int i = 0; i < stage.step_count; i++) {
            fused_with_next[first++] = i + 1 < stage.step_count && stage.maxima == 0;
        }
        engine.item_maxima = NCG_MAX(engine.item_maxima, (size_t)stage.maxima);
    }
    return !engine.host.failed &&
           ncg_place_buffers(&schedule, fused_with_next, engine.places, &engine.item_elements);
}

/* The kernels index a slice's tensors with an int. */
void limit_slices(Engine &engine)
{
    const ncg_schedule &schedule = *engine.schedule;
    size_t largest = NCG_MAX(1, engine.item_maxima);
    for (int i = 0; i < schedule.input_count; i++) {
        engine.input_elements += port_elements(schedule.inputs[i]);
        largest = NCG_MAX(largest, (size_t)ncg_tensor_size(schedule.inputs[i]));
    }
    for (int i = 0; i < schedule.output_count; i++) {
        engine.output_elements += port_elements(schedule.outputs[i]);
    }
    for (int i = 0; i < schedule.step_count; i++) {
        largest = NCG_MAX(largest, (size_t)ncg_tensor_size(schedule.steps[i]->output));
    }
    size_t bytes = (engine.item_elements + 1) * (engine.half ? 2 : 4) + 4 * engine.item_maxima;
    size_t items = NCG_MIN(MOST_SCRATCH_BYTES / bytes, NCG_MAX_ELEMENTS / largest);
    engine.most_items = (int)NCG_MAX(items, 1);
}

bool take_host_arrays(Engine &engine)
{
    const ncg_schedule &schedule = *engine.schedule;
    auto take_ports = [&] {
        return Ports{0, NCG_TAKE(&engine.host, const float *, schedule.input_count),
                     NCG_TAKE(&engine.host, float *, schedule.output_count)};
    };
    engine.stages = NCG_TAKE(&engine.host, Stage, schedule.step_count);
    engine.storages = NCG_TAKE(&engine.host, Storage, schedule.tensor_count);
    engine.places = NCG_TAKE(&engine.host, size_t, schedule.tensor_count);
    engine.ports = take_ports();
    for (Replay &replay : engine.replays) {
        replay.ports = take_ports();
    }
    return !engine.host.failed;
}

neocog_status prepare(Engine &engine, ncg_error *error)
{
    engine.card = describe_card(engine.settings.device);
    engine.half = engine.card.tensor_cores && !engine.settings.fp32;
    engine.overlaps = kernels_can_overlap();
    /* It waits for the legacy stream, on which the caller may be writing our inputs. */
    NCG_TRY(check(cudaStreamCreate(&engine.stream), "make a stream", error));
    NCG_TRY(check(engine.flag_memory.take(sizeof(int), true), "hold a flag", error));
    engine.overflowed = reinterpret_cast<int *>(engine.flag_memory.bytes);
    *engine.overflowed = 0;
    if (!take_host_arrays(engine) || !prepare_stages(engine)) {
        return ncg_fail_memory(error);
    }
    limit_slices(engine);
    for (int i = 0; i < engine.stage_count && !engine.arrivals; i++) {
        if (engine.stages[i].tensor_conv) {
            engine.partial_sums = static_cast<float4 *>(engine.constants.take(PARTIAL_SUM_BYTES));
            engine.arrivals =
                static_cast<int *>(engine.constants.take(MOST_SPLIT_TILES * sizeof(int)));
        }
    }
    return check(engine.constants.failure, "hold the network's weights", error);
}

void release_scratch(Engine &engine)
{
    for (Replay &replay : engine.replays) {
        if (replay.graph && !forked()) {
            cudaGraphExecDestroy(replay.graph);
        }
        replay = {{0, replay.ports.inputs, replay.ports.outputs}, nullptr, 0, 0};
    }
    engine.output_memory.give_back();
    engine.scratch.release();
    engine.capacity = 0;
    engine.staged_inputs = engine.staged_outputs = nullptr;
}

bool narrows_an_input(const Engine &engine)
{
    for (int i = 0; i < engine.stage_count; i++) {
        const Stage &stage = engine.stages[i];
        if (stage.tensor_conv && !stage.tensor_conv->gathered &&
            !stage.step.inputs[0]->storage->producer) {
            return true;
        }
    }
    return false;
}

cudaError_t take_scratch(Engine &engine, size_t items, bool staged)
{
    DeviceArena &scratch = engine.scratch;
    size_t item_bytes = items * (engine.half ? 2 : 4);
    char *tensors = static_cast<char *>(scratch.take(engine.item_elements * item_bytes));
    for (int i = 0; tensors && i < engine.schedule->step_count; i++) {
        int id = engine.schedule->steps[i]->output->id;
        engine.storages[id] = {tensors + engine.places[id] * item_bytes, engine.half};
    }
    if (narrows_an_input(engine)) {
        engine.narrowed = static_cast<__half *>(scratch.take(engine.input_elements * item_bytes));
    }
    engine.maxima = static_cast<unsigned *>(scratch.take(engine.item_maxima * items * 4));
    if (staged) {
        engine.staged_inputs =
            static_cast<float *>(scratch.take(engine.input_elements * items * sizeof(float)));
        scratch.note(
            engine.output_memory.take(engine.output_elements * items * sizeof(float), true));
        engine.staged_outputs = reinterpret_cast<float *>(engine.output_memory.bytes);
    }
    return scratch.failure;
}

} // namespace

neocog_status reserve(Engine &engine, size_t items, bool staged, ncg_error *error)
{
    size_t staged_bytes = (engine.input_elements + engine.output_elements + 1) * sizeof(float);
    size_t most = staged ? NCG_MAX(1, MOST_STAGED_BYTES / staged_bytes) : items;
    items = NCG_MIN(NCG_MIN(items, most), (size_t)engine.most_items);
    if (items <= (size_t)engine.capacity && (!staged || engine.staged_inputs)) {
        return NEOCOG_OK;
    }
    staged = staged || (engine.staged_inputs && items * staged_bytes <= MOST_STAGED_BYTES);
    for (;; engine.most_items = (int)(items /= 2)) {
        release_scratch(engine);
        cudaError_t failure = take_scratch(engine, items, staged);
        if (failure == cudaSuccess) {
            engine.capacity = (int)items;
            return NEOCOG_OK;
        }
        neocog_status status = check(failure, "hold the network's tensors", error);
        if (status != NEOCOG_ERROR_MEMORY || items == 1) {
            return status;
        }
    }
}

neocog_status make_engine(const ncg_schedule *schedule, const ncg_settings &settings,
                          Engine **engine, ncg_error *error)
{
    *engine = new (std::nothrow) Engine{schedule, settings};
    neocog_status status = *engine ? prepare(**engine, error) : ncg_fail_memory(error);
    if (status != NEOCOG_OK) {
        free_engine(*engine);
        *engine = nullptr;
    }
    return status;
}

void free_engine(Engine *engine)
{
    if (!engine) {
        return;
    }
    free_engine(engine->exact);
    release_scratch(*engine);
    if (engine->stream && !forked()) {
        cudaStreamDestroy(engine->stream);
    }
    engine->flag_memory.give_back();
    ncg_arena_release(&engine->host);
    delete engine;
}

} // namespace ncg::graph
