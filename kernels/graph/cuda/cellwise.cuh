/* The frame of the simple kernels: each thread computes one output cell, or a vector of
 * neighbouring cells. The work itself is a function object, `work.template compute<WIDTH>(cell)`.
 */
#ifndef NCG_KERNELS_GRAPH_CUDA_CELLWISE_CUH
#define NCG_KERNELS_GRAPH_CUDA_CELLWISE_CUH

#include "kernels/graph/cuda/stage.cuh"

namespace ncg::graph
{

constexpr int CELLWISE_THREADS = 256;

template <int WIDTH, typename Work>
__global__ void __launch_bounds__(CELLWISE_THREADS)
    cellwise(const __grid_constant__ Work work, const __grid_constant__ Cells cells,
             const __grid_constant__ Operand output)
{
    admit_next_kernel();
    int number = blockIdx.x * CELLWISE_THREADS + threadIdx.x;
    Cell cell = cells.cell(number, WIDTH);
    await_previous_kernel();
    if (number < cells.count) {
        output.store(output.offset(cell), work.template compute<WIDTH>(cell));
    }
}

/* `shape` says which cells there are, and `output` where they go. */
struct Destination {
    const ncg_tensor *shape;
    bool channels_last;
    Operand output;
};

template <int WIDTH = 1, typename Work>
void launch_cells(const Work &work, const Destination &to, Batch &batch)
{
    Cells cells(*to.shape, to.channels_last, batch.items, WIDTH);
    batch.launch(divide_up(cells.count, CELLWISE_THREADS),
                 CELLWISE_THREADS)(cellwise<WIDTH, Work>, work, cells, to.output);
}

/* By vectors, if the work's inputs allow that and the output does too. */
template <typename Work>
void launch_vectors(const Work &work, bool inputs_allow, const Destination &to, Batch &batch)
{
    if (inputs_allow && to.output.has_whole_vectors() &&
        Cells(*to.shape, to.channels_last, 1).dims[INNERMOST].value % VECTOR == 0) {
        launch_cells<VECTOR>(work, to, batch);
    } else {
        launch_cells(work, to, batch);
    }
}

/* The windows of a convolution or a pool over a picture that is seen channels last. */
struct Windows {
    Operand input;
    ncg_window rows, columns;
    int height, width;

    Windows(const ncg_tensor *picture, ncg_window down, ncg_window across, const Batch &batch)
        : input(batch.operand(picture, true)), rows(down), columns(across),
          height(picture->shape.dims[NCG_ROWS]), width(picture->shape.dims[NCG_COLUMNS])
    {
    }

    /* Calls visit(tap, offset) for each cell of the window that is inside the input. */
    template <typename Visit> __device__ void for_each(Cell cell, Visit visit) const
    {
        int top = cell.at[ROW] * rows.stride - rows.before;
        int left = cell.at[COLUMN] * columns.stride - columns.before;
        cell.at[ROW] = cell.at[COLUMN] = 0;
        int corner = input.offset(cell);
        for (int i = 0; i < rows.size; i++) {
            int row = top + i * rows.dilation;
            for (int j = 0; j < columns.size && row >= 0 && row < height; j++) {
                int column = left + j * columns.dilation;
                if (column >= 0 && column < width) {
                    visit(i * columns.size + j,
                          corner + row * input.strides[ROW] + column * input.strides[COLUMN]);
                }
            }
        }
    }
};

#define NCG_EACH_LANE(i) _Pragma("unroll") for (int i = 0; i < WIDTH; i++)

} // namespace ncg::graph
#endif
