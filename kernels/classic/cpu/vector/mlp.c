/* The loops of ../mlp_loops.h. */
#include "kernels/classic/cpu/vector/mlp_product.h"
#include "kernels/vector/exponential.h"

INLINE vector activate(ncg_mlp_function function, vector z)
{
    if (function == NCG_MLP_RELU) {
        return larger(splat(0), z);
    }
    return function == NCG_MLP_TANH ? hyperbolic_tangent(z)
                                    : 1 / (1 + exponential(smaller(splat(40), -z)));
}

INLINE vector times_slope(ncg_mlp_function function, vector error, vector y)
{
    if (function == NCG_MLP_RELU) {
        return choose(y > 0, error, splat(0));
    }
    return error * (function == NCG_MLP_TANH ? 1 - y * y : y * (1 - y));
}

KERNEL void finish_row(ncg_mlp_function function, float *c, const float *y, int columns)
{
    for (int j = 0; j < columns; j += LANES) {
        vector z = load_some(c + j, columns - j);
        z = y ? times_slope(function, z, load_some(y + j, columns - j)) : activate(function, z);
        store_some(c + j, z, columns - j);
    }
}

/* Points the part at its rows of A, which it first compresses or transposes if need be. */
INLINE void prepare_rows(const ncg_mlp_packed *packed, int first_row, int first_k, part *self,
                         void *scratch)
{
    ncg_mlp_matrix a = packed->product->a;
    size_t row_step = a.transposed ? 1 : (size_t)a.pitch;
    size_t k_step = a.transposed ? (size_t)a.pitch : 1;
    self->a = packed->workspace + a.at + first_row * row_step + first_k * k_step;
    self->a_pitch = row_step;
    for (int line = 0; line < (a.transposed ? self->depth : self->rows); line++) {
        prefetch(self->a + (size_t)line * a.pitch, a.transposed ? self->rows : self->depth);
    }
    if (packed->sparse) {
        compress(self->a, row_step, k_step, self->rows, self->depth, scratch);
    } else if (a.transposed) {
        float *rows = scratch;
        self->a_pitch = MAX_DEPTH + NCG_MAX_LANES;
        for (int i = 0; i < self->rows; i++) {
            for (int k = 0; k < self->depth; k++) {
                rows[i * self->a_pitch + k] = self->a[k * k_step + i];
            }
        }
        self->a = rows;
    }
}

KERNEL void multiply(const ncg_mlp_packed *packed, ncg_mlp_block block, void *scratch)
{
    const ncg_mlp_product *product = packed->product;
    int left = block.first_panel * packed->width;
    int right = NCG_MIN(left + block.panels * packed->width, product->n);
    part self = {.rows = block.rows, .c_pitch = (size_t)product->c.pitch};
    float *c = packed->workspace + product->c.at + block.first_row * self.c_pitch;
    for (int first_k = 0; first_k < NCG_MAX(product->k, 1); first_k += packed->depth) {
        self.depth = NCG_MIN(packed->depth, product->k - first_k);
        self.add = product->add || first_k > 0;
        prepare_rows(packed, block.first_row, first_k, &self, scratch);
        for (int first = left; first < right; first += packed->width) {
            self.panel = panel_at(packed, first_k, self.depth, first);
            self.c = c + first;
            self.columns = NCG_MIN(packed->width, right - first);
            if (packed->sparse) {
                sparse_part(&self, scratch);
            } else {
                dense_part(&self, packed->width);
            }
        }
    }
    for (int i = 0; product->function != NCG_MLP_LINEAR && i < block.rows; i++) {
        const float *y = packed->workspace + product->y + (block.first_row + i) * self.c_pitch;
        finish_row(product->function, c + i * self.c_pitch + left,
                   product->backward ? y + left : NULL, right - left);
    }
}

KERNEL void load_row(const ncg_mlp_job *job, int32_t row, int32_t next_row, float *state)
{
    int size = job->net->layers[0].size;
    const float *inputs = job->inputs + (size_t)NCG_MAX(row, 0) * size;
    const float *next = job->inputs + (size_t)NCG_MAX(next_row, 0) * size;
    for (int i = 0; i < size; i += LANES) {
        prefetch(next + i, 1);
        vector x = load_some(inputs + i, size - i) - load_some(job->shift + i, size - i);
        store_some(state + i, row < 0 ? splat(0) : x * load_some(job->scale + i, size - i),
                   size - i);
    }
}

/* What fades away would end among the subnormal numbers, which are slow. */
INLINE vector flush(vector z, float least)
{
    return choose(larger(z, -z) < least, splat(0), z);
}

/* As ncg_mlp_update(). */
KERNEL void update(const ncg_mlp_job *job, const ncg_mlp_program *program, float *workspace,
                   float step, size_t first, size_t end)
{
    for (size_t i = first; i < end; i += LANES) {
        float *at = workspace + i;
        vector weight = load(at + program->weights);
        vector mean = load(at + program->means);
        vector g = load(at + program->gradients);
        g = job->mask ? g * load_some(job->mask + i, (int)(end - i)) : g;
        g = flush(g + job->decay * weight, 1e-17F);
        if (job->sgd) {
            mean = NCG_MLP_MOMENTUM * mean + g;
            weight -= step * mean;
        } else {
            vector square = load(at + program->squares);
            mean += (1 - NCG_MLP_MOMENTUM) * (g - mean);
            square += (1 - NCG_MLP_SQUARES_KEPT) * (g * g - square);
            weight -= step * mean / (square_root(square) + NCG_MLP_EPSILON);
            store(at + program->squares, flush(square, 1e-30F));
        }
        store(at + program->means, flush(mean, 1e-20F));
        store(at + program->weights, flush(weight, 1e-15F));
    }
}

const ncg_mlp_loops FOR_ISA(ncg_mlp_loops) = {shape, pack, multiply, load_row, update};
