/* Handing over the outputs. One launch copies up to a dozen of them, from whatever views they are,
 * to row-major floats. */
#include "kernels/graph/cuda/stage.cuh"

namespace ncg::graph
{
namespace
{

constexpr int THREADS = 256, MOST_OUTPUTS = 12;

struct Deliveries {
    int count;
    struct {
        int end_block; /* the blocks up to this one serve it and those before it */
        Operand from;
        Cells cells;
        float *to;
    } outputs[MOST_OUTPUTS];
};

__global__ void __launch_bounds__(THREADS)
    deliver(const __grid_constant__ Deliveries deliveries, int *overflowed)
{
    int which = 0;
    while (blockIdx.x >= deliveries.outputs[which].end_block) {
        which++;
    }
    const auto &output = deliveries.outputs[which];
    int first_block = which > 0 ? deliveries.outputs[which - 1].end_block : 0;
    int number = (blockIdx.x - first_block) * THREADS + threadIdx.x;
    int offset = output.from.offset(output.cells.cell(number));
    await_previous_kernel();
    if (number < output.cells.count) {
        float value = output.from.get(offset);
        output.to[number] = value;
        if (output.from.half && !isfinite(value)) {
            *overflowed = 1;
        }
    }
}

} // namespace

void launch_delivery(const ncg_schedule &schedule, float *const *to, int *overflowed, Batch &batch)
{
    Deliveries deliveries = {};
    int blocks = 0;
    for (int i = 0; i < schedule.output_count; i++) {
        const ncg_tensor *output = schedule.outputs[i];
        if (ncg_tensor_size(output) > 0) {
            Cells cells(*output, false, batch.items);
            blocks += divide_up(cells.count, THREADS);
            deliveries.outputs[deliveries.count++] = {blocks, batch.operand(output, false), cells,
                                                      to[i]};
        }
        if (blocks > 0 && (deliveries.count == MOST_OUTPUTS || i + 1 == schedule.output_count)) {
            batch.launch(blocks, THREADS)(deliver, deliveries, overflowed);
            deliveries.count = blocks = 0;
        }
    }
}

} // namespace ncg::graph
