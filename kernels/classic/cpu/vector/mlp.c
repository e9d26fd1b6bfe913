#include "kernels/classic/cpu/mlp_loops.h"

#include "kernels/classic/cpu/vector/target.h"
#include "kernels/vector/exponential.h"
#include "kernels/vector/tile.h"

enum { CELLS = TILE_SUMS / TILE_VECTORS, DENSE_WIDTH = TILE_VECTORS * LANES, MAX_DEPTH = 256 };
/* Eight sums keep two pipelines busy for the four cycles that each takes. */
enum { SPARSE_VECTORS = 8, SPARSE_WIDTH = SPARSE_VECTORS * LANES, PANEL_FLOATS = 6144 };

/* Into the second cache. */
INLINE void prefetch(const float *from, int count)
{
    for (int i = 0; i < count; i += NCG_MAX_LANES) {
        __builtin_prefetch(from + i, 0, 2);
    }
}

static void shape(ncg_mlp_packed *packed)
{
    int k = NCG_MAX(packed->product->k, 1);
    packed->sparse &= packed->product->n >= SPARSE_WIDTH;
    packed->width = packed->sparse ? SPARSE_WIDTH : DENSE_WIDTH;
    packed->width = NCG_MIN(packed->width, ncg_round_up(packed->product->n, LANES));
    int most = NCG_MIN(PANEL_FLOATS / packed->width, MAX_DEPTH);
    int parts = (k + most - 1) / most;
    packed->depth = (k + parts - 1) / parts;
}

/* The panels lie [part of k][panel][k][width], so that a block reads them in order. */
INLINE float *panel_at(const ncg_mlp_packed *packed, int first_k, int depth, int first_column)
{
    size_t columns = (size_t)ncg_round_up(packed->product->n, packed->width);
    return packed->panels + first_k * columns + (size_t)first_column * depth;
}

KERNEL void pack(const ncg_mlp_packed *packed, int first_k)
{
    const ncg_mlp_product *product = packed->product;
    const float *b = packed->workspace + product->b.at;
    size_t pitch = (size_t)product->b.pitch;
    int width = packed->width;
    int depth = NCG_MIN(packed->depth, product->k - first_k);
    for (int k = 0; !product->b.transposed && k < depth; k++) {
        const float *from = b + (first_k + k) * pitch;
        for (int first = 0; first < product->n; first += width) {
            float *to = panel_at(packed, first_k, depth, first) + k * width;
            for (int j = 0; j < NCG_MIN(width, product->n - first); j += LANES) {
                store(to + j, load_up_to(from + first + j, product->n - first - j));
            }
        }
    }
    for (int j = 0; product->b.transposed && j < product->n; j++) {
        const float *from = b + j * pitch + first_k;
        float *to = panel_at(packed, first_k, depth, j - j % width) + j % width;
        prefetch(from + NCG_MIN(4, product->n - 1 - j) * pitch, depth);
        for (int k = 0; k < depth; k++) {
            to[k * width] = from[k];
        }
    }
}

/* A block's rows of A for one part of k, a panel, and where their product goes. */
typedef struct {
    const float *a, *panel;
    float *c;
    size_t a_pitch, c_pitch;
    int rows, columns, depth;
    bool add;
} part;

INLINE void dense_tiles(part self, int panel_width, int vectors)
{
    for (int first = 0; first < self.rows; first += CELLS) {
        vector sums[CELLS][TILE_VECTORS];
        const float *x[CELLS];
        float *c[CELLS];
        /* Past the last row, a tile does that row again. */
        UNROLLED (int i = 0; i < CELLS; i++) {
            x[i] = self.a + NCG_MIN(first + i, self.rows - 1) * self.a_pitch;
            c[i] = self.c + NCG_MIN(first + i, self.rows - 1) * self.c_pitch;
            UNROLLED (int v = 0; v < vectors; v++) {
                int count = v < vectors - 1 ? LANES : self.columns - v * LANES;
                sums[i][v] = self.add ? load_up_to(c[i] + v * LANES, count) : splat(0);
            }
        }
        const float *row = self.panel;
        for (ptrdiff_t k = 0; k < self.depth; k++, row += panel_width) {
            tile_step(sums, x, k, row, CELLS, vectors);
        }
        UNROLLED (int i = 0; i < CELLS; i++) {
            UNROLLED (int v = 0; v < vectors; v++) {
                int count = v < vectors - 1 ? LANES : self.columns - v * LANES;
                store_up_to(c[i] + v * LANES, sums[i][v], count);
            }
        }
    }
}

KERNEL void dense_part(const part *self, int panel_width)
{
    int vectors = (self->columns + LANES - 1) / LANES;
    UNROLLED (int v = 1; v <= TILE_VECTORS; v++) {
        if (v == vectors) {
            dense_tiles(*self, panel_width, v);
        }
    }
}

/* The entries of A that are not zero, row after row. */
typedef struct {
    int ends[NCG_MLP_BLOCK_ROWS];
    struct term {
        float value;
        int32_t place; /* of its row in a panel */
    } terms[NCG_MLP_BLOCK_ROWS * PANEL_FLOATS / SPARSE_WIDTH + 1];
} sparse_rows;

_Static_assert(sizeof(sparse_rows) <= NCG_MLP_SCRATCH_BYTES, "scratch memory is too small");

KERNEL void compress(const float *a, size_t row_step, size_t k_step, int rows, int depth,
                     sparse_rows *sparse)
{
    size_t count = 0;
    for (int i = 0; i < rows; i++) {
        const float *from = a + i * row_step;
#pragma GCC unroll 4
        for (int place = 0; place < depth * SPARSE_WIDTH; place += SPARSE_WIDTH, from += k_step) {
            uint32_t bits;
            memcpy(&bits, from, sizeof bits);
            uint64_t term = (uint64_t)place << 32 | bits; /* one store, not two */
            memcpy(&sparse->terms[count], &term, sizeof term);
            count += bits << 1 != 0;
        }
        sparse->ends[i] = (int)count;
    }
}

INLINE void sparse_tiles(part self, const sparse_rows *sparse, int columns, int vectors)
{
    const struct term *term = sparse->terms;
    for (int i = 0; i < self.rows; i++, self.c += self.c_pitch) {
        vector sums[SPARSE_VECTORS];
        prefetch(self.c + NCG_MIN(2, self.rows - 1 - i) * self.c_pitch, columns);
        prefetch(self.panel + self.depth * SPARSE_WIDTH + i * SPARSE_WIDTH,
                 i < self.depth ? SPARSE_WIDTH : 0);

        UNROLLED (int v = 0; v < vectors; v++) {
            int count = columns - v * LANES;
            sums[v] = self.add && count > 0 ? load_up_to(self.c + v * LANES, count) : splat(0);
        }
        for (const struct term *end = sparse->terms + sparse->ends[i]; term < end; term++) {
            const float *row = self.panel + term->place;
            __asm__("" : "+r"(row)); /* an indexed address would cost Intel a second operation */

            UNROLLED (int v = 0; v < vectors; v++) {
                sums[v] = multiply_add(splat(term->value), load(row + v * LANES), sums[v]);
            }
        }
        UNROLLED (int v = 0; v < vectors; v++) {
            if (columns > v * LANES) {
                store_up_to(self.c + v * LANES, sums[v], columns - v * LANES);
            }
        }
    }
}

KERNEL void sparse_part(const part *self, const sparse_rows *sparse)
{
    if (self->columns == SPARSE_WIDTH) {
        sparse_tiles(*self, sparse, SPARSE_WIDTH, SPARSE_VECTORS);
    } else if (self->columns <= 3 * LANES) {
        sparse_tiles(*self, sparse, self->columns, 3);
    } else {
        sparse_tiles(*self, sparse, self->columns, SPARSE_VECTORS);
    }
}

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
        vector z = load_up_to(c + j, columns - j);
        z = y ? times_slope(function, z, load_up_to(y + j, columns - j)) : activate(function, z);
        store_up_to(c + j, z, columns - j);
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

KERNEL void load_row(const ncg_mlp_job *job, int32_t row, float *state)
{
    int size = job->net->layers[0].size;
    const float *inputs = job->inputs + (size_t)NCG_MAX(row, 0) * size;
    for (int i = 0; i < size; i += LANES) {
        vector x = load_up_to(inputs + i, size - i) - load_up_to(job->shift + i, size - i);
        store_up_to(state + i, row < 0 ? splat(0) : x * load_up_to(job->scale + i, size - i),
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
        g = job->mask ? g * load_up_to(job->mask + i, (int)(end - i)) : g;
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
