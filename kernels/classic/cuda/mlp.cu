/* The perceptron on the GPU. The rows, the weights and the optimiser's means stay there. For each
 * pass the order of the rows goes up, every batch's kernels are queued, and the losses come back.
 */
#include <new>

#include "kernels/classic/cuda/mlp_product.cuh"
#include "kernels/classic/cuda/workspace.cuh"

namespace ncg::mlp
{

/* The last steps of the batch before become the past; for the first batch, all states are cleared.
 * A thread has one place of a step, through all the steps. */
__global__ void recall(float *past, ncg_mlp_layer layer, int width, int memory, int steps,
                       bool first_batch)
{
    size_t step = (size_t)width * layer.pitch;
    size_t place = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    await_previous_kernel();
    for (int t = 0; place < step && t < (first_batch ? memory + steps : memory); t++) {
        float cleared = place % layer.pitch == (size_t)layer.size ? 1 : 0;
        past[t * step + place] = first_batch ? cleared : past[(t + steps) * step + place];
    }
}

/* A block for each slot. The job's arrays are on the GPU here. */
__global__ void load_rows(ncg_mlp_job job, ncg_mlp_layer input, const int32_t *order,
                          float *__restrict__ states)
{
    int32_t row = order[blockIdx.x];
    const float *__restrict__ from = job.inputs + (size_t)max(row, 0) * input.size;
    int first = threadIdx.x;
    prefetch(from, input.size);
    await_previous_kernel();
#pragma unroll 4
    for (int i = first; i < input.size; i += blockDim.x) {
        float x = (__ldg(from + i) - __ldg(job.shift + i)) * __ldg(job.scale + i);
        states[(size_t)blockIdx.x * input.pitch + i] = row < 0 ? 0 : x;
    }
}

/* A thread for each slot. */
__global__ void measure(ncg_mlp_job job, ncg_mlp_layer output, const int32_t *order,
                        const float *__restrict__ states, float *__restrict__ errors, float *losses,
                        float *outputs)
{
    int slots = job.width * job.steps;
    int slot = blockIdx.x * blockDim.x + threadIdx.x;
    int32_t row = slot < slots ? order[slot] : -1;
    admit_next_kernel();
    await_previous_kernel();
    const float *y = states + (size_t)slot * output.pitch;
    if (slot < slots && job.targets) {
        losses[slot] = ncg_mlp_loss(y, output.size, job.targets, job.classes, row, 1 / (float)slots,
                                    errors + (size_t)slot * output.pitch);
    }
    for (int i = 0; slot < slots && outputs && i < output.size; i++) {
        outputs[(size_t)slot * output.size + i] = y[i];
    }
}

/* A thread for four weights. */
__global__ void update(ncg_mlp_job job, float step, size_t fours, float4 *weights,
                       const float4 *gradients, float4 *means, float4 *squares)
{
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    await_previous_kernel();
    admit_next_kernel();
    if (i < fours) {
        float4 w = weights[i], g = gradients[i], m = means[i], s = squares[i];
        float4 exists =
            job.mask ? reinterpret_cast<const float4 *>(job.mask)[i] : float4{1, 1, 1, 1};
        ncg_mlp_update(job.sgd, step, g.x * exists.x + job.decay * w.x, &w.x, &m.x, &s.x);
        ncg_mlp_update(job.sgd, step, g.y * exists.y + job.decay * w.y, &w.y, &m.y, &s.y);
        ncg_mlp_update(job.sgd, step, g.z * exists.z + job.decay * w.z, &w.z, &m.z, &s.z);
        ncg_mlp_update(job.sgd, step, g.w * exists.w + job.decay * w.w, &w.w, &m.w, &s.w);
        weights[i] = w, means[i] = m, squares[i] = s;
    }
}

struct Engine {
    Workspace gpu;
    ncg_arena arena = {};
    ncg_mlp_job job; /* with its arrays on the GPU */
    ncg_mlp_program program;
    float *workspace, *losses, *outputs = nullptr;
    int32_t *order;
    size_t updates = 0;
    bool overlap; /* a kernel may start before the last has ended */

    ~Engine()
    {
        ncg_arena_release(&arena);
    }

    Launch launch(size_t blocks, int threads, size_t shared = 0) const
    {
        return {dim3((unsigned)blocks), dim3(threads), shared, gpu.stream, overlap};
    }

    template <typename Kernel> void run_products(Kernel kernel, int first, int end, int together)
    {
        for (; first < end; first += together) {
            Group group = {};
            int tiles = 0;
            for (int i = 0; i < NCG_MIN(together, end - first); i++) {
                group.products[i] = program.products[first + i];
                tiles += count_tiles(group.products[i]);
            }
            launch(tiles, THREADS, sizeof(Shared))(kernel, workspace, group);
        }
    }

    void run_batch(const ncg_mlp_pass &pass, size_t batch)
    {
        const ncg_mlp_net &net = *job.net;
        const ncg_mlp_layer &output = net.layers[net.output];
        size_t slots = (size_t)job.width * job.steps, first = batch * slots;
        for (int i = 0; (batch == 0 || net.memory > 0) && i < net.layer_count; i++) {
            launch(divide_up<size_t>((size_t)job.width * net.layers[i].pitch, THREADS),
                   THREADS)(recall, workspace + program.past[i], net.layers[i], job.width,
                            net.memory, job.steps, batch == 0);
        }
        launch(slots, 8 * WARP)(load_rows, job, net.layers[0], order + first,
                                workspace + program.states[0]);
        run_products(multiply<true, true>, 0, program.forward_end, 1);
        launch(divide_up<size_t>(slots, WARP),
               WARP)(measure, job, output, order + first, workspace + program.states[net.output],
                     workspace + program.errors[net.output], losses + first,
                     pass.outputs ? outputs + first * output.size : nullptr);
        if (pass.learn) {
            run_products(multiply<true, false>, program.forward_end, program.backward_end, 1);
            run_products(multiply<false, false>, program.backward_end, program.count, MAX_GROUP);
            auto fours = [&](size_t at) { return reinterpret_cast<float4 *>(workspace + at); };
            launch(divide_up<size_t>(net.weight_count / 4, THREADS),
                   THREADS)(update, job, ncg_mlp_step(&job, ++updates), net.weight_count / 4,
                            fours(program.weights), fours(program.gradients), fours(program.means),
                            fours(program.squares));
        }
    }
};

static neocog_status open(const ncg_mlp_job *job, const ncg_settings *settings, void **opened,
                          ncg_error *error)
{
    Engine *self = new (std::nothrow) Engine;
    *opened = self;
    if (!self || !ncg_mlp_compile(job, &self->arena, &self->program)) {
        return ncg_fail_memory(error);
    }
    Workspace &gpu = self->gpu;
    NCG_TRY(gpu.open(settings->device, error));
    const ncg_mlp_net &net = *job->net;
    size_t inputs = net.layers[0].size;
    size_t targets = job->classes > 0 ? 1 : net.layers[net.output].size;
    self->job = *job;
    self->job.inputs = gpu.upload(job->inputs, job->rows * inputs);
    self->job.shift = gpu.upload(job->shift, inputs);
    self->job.scale = gpu.upload(job->scale, inputs);
    self->job.targets = job->targets ? gpu.upload(job->targets, job->rows * targets) : nullptr;
    self->job.mask = job->mask ? gpu.upload(job->mask, net.weight_count) : nullptr;
    self->workspace = gpu.take<float>(self->program.floats);
    self->order = gpu.take<int32_t>(job->most_slots);
    self->losses = gpu.take<float>(job->most_slots);
    gpu.copy(self->workspace + self->program.weights, job->weights, net.weight_count);
    gpu.note(allow_shared(multiply<true, true>, sizeof(Shared)));
    gpu.note(allow_shared(multiply<true, false>, sizeof(Shared)));
    gpu.note(allow_shared(multiply<false, false>, sizeof(Shared)));
    cudaFuncAttributes built = {};
    gpu.note(cudaFuncGetAttributes(&built, update));
    self->overlap = built.ptxVersion >= 90;
    return gpu.wait("hold the rows and the perceptron", error);
}

static neocog_status run_pass(void *opened, const ncg_mlp_pass *pass, ncg_error *error)
{
    Engine &self = *static_cast<Engine *>(opened);
    size_t slots = pass->batches * self.job.width * self.job.steps;
    size_t outputs = self.job.net->layers[self.job.net->output].size;
    if (pass->outputs && !self.outputs) {
        self.outputs = self.gpu.take<float>(self.job.most_slots * outputs);
    }
    self.gpu.copy(self.order, pass->order, slots);
    for (size_t batch = 0; self.gpu.ok() && batch < pass->batches; batch++) {
        self.run_batch(*pass, batch);
    }
    self.gpu.copy(pass->losses, self.losses, self.job.targets ? slots : 0);
    self.gpu.copy(pass->outputs, self.outputs, pass->outputs ? slots * outputs : 0);
    return self.gpu.wait("run the perceptron", error);
}

static neocog_status fetch(void *opened, float *weights, ncg_error *error)
{
    Engine &self = *static_cast<Engine *>(opened);
    self.gpu.copy(weights, self.workspace + self.program.weights, self.job.net->weight_count);
    return self.gpu.wait("copy the weights", error);
}

static void close(void *opened)
{
    delete static_cast<Engine *>(opened);
}

} // namespace ncg::mlp

const ncg_mlp_backend ncg_mlp_cuda = {ncg::mlp::open, ncg::mlp::run_pass, ncg::mlp::fetch,
                                      ncg::mlp::close};
