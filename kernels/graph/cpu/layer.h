/* A layer: a step made ready for the CPU, with the kernel that runs it and its packed weights. */
#ifndef NCG_KERNELS_GRAPH_CPU_LAYER_H
#define NCG_KERNELS_GRAPH_CPU_LAYER_H

#include "kernels/graph/cpu/loops.h"

#include "kernels/graph/cpu/division.h"
#include "kernels/graph/schedule.h"

typedef struct ncg_cpu_layer ncg_cpu_layer;

/* A layer's work on some items. */
typedef struct {
    const ncg_cpu_layer *layer;
    const ncg_team *team;
    int items;
    float *const *storages; /* by tensor: where the first of those items lies */
    /* The items of the whole job. Kernels that round differently are chosen by this alone. */
    size_t batch;
    bool packed; /* whether the kernels' weights are, yet (see ncg_pack_weights) */
} ncg_work;

/* Returns its name, for ncg_step_time. */
typedef const char *ncg_kernel(const ncg_work *work);

typedef struct {
    int planes, rows, columns;
} ncg_extent;

/* How the rows of a picture lie when windows slide over them: in the tensor itself, or in a copy
 * that has the padding written out. */
typedef struct {
    bool copied;
    int columns; /* of the copy */
    int row_stride, column_stride, plane_stride;
} ncg_row_layout;

struct ncg_cpu_layer {
    const ncg_step *step;
    const ncg_graph_loops *loops;
    ncg_kernel *kernel;   /* NULL if it runs in bands of rows (bands.h) */
    size_t scratch_bytes; /* that the kernel needs for each thread */

    /* Convolutions, pools and dense layers. To the last, each row of its input is a picture of one
     * cell. */
    ncg_extent in, out;
    int images, strides[4]; /* of the input */
    ncg_window rows, columns;
    bool planewise; /* each output plane reads its own input plane */
    float fill;     /* of the padding */
    int depth;      /* numbers in one sum */

    /* A product's are [strip][input plane][row][column][plane of the strip], each group starting a
     * new strip. A planewise layer's are [row][column][plane]. The scale is multiplied in. */
    float *weights, *bias;
    int strips, weight_stride;
    int *weight_taps; /* where each of an output plane's weights lies in the step's own */
    bool keeps_transformed;
    float *transformed; /* the weights after Winograd's transform, if it keeps them */

    ncg_sink sink; /* all but its arrays */
    bool finishes; /* a sink leaves some of the epilogue undone */

    /* For products in blocks. */
    ncg_row_layout layout;
    int *taps;
    int block_rows;

    /* A mean pool's divisors, as a share of the whole window's: for each row, and each column. */
    float *row_shares, *column_shares;

    /* For HMAX's steps: what the graph keeps of their banks (spectra.h). */
    struct {
        const struct ncg_cpu_bank *packed, *spectra;
        double cost;
    } banks[NCG_MAX_PATCH_BANKS];
    int waiting; /* the layers just before it that leave their work to it */
};

typedef struct {
    const ncg_graph_loops *loops;
    ncg_arena *arena;
    bool general; /* no Winograd's method, no spectra of patches, and no fusing */
    const ncg_graph *graph;
} ncg_layer_setup;

/* Test the arena afterwards. */
void ncg_prepare_layer(ncg_cpu_layer *layer, const ncg_step *step, const ncg_layer_setup *setup);

/* Each gives a layer of its kind a kernel and takes memory for it. False if the plain loops must
 * run it, or if there is no memory. */
typedef bool ncg_preparation(ncg_cpu_layer *layer, const ncg_layer_setup *setup);
ncg_preparation ncg_prepare_conv, ncg_prepare_dense, ncg_prepare_pool, ncg_prepare_lrn,
    ncg_prepare_softmax, ncg_prepare_resample, ncg_prepare_mean, ncg_prepare_correlation,
    ncg_prepare_least_distance;

/* If two neighbouring layers are correlations of one picture, leaves the work of both to the later.
 */
void ncg_join_correlations(ncg_cpu_layer *earlier, ncg_cpu_layer *later);

/* These need no preparation. */
ncg_kernel ncg_cpu_activation, ncg_cpu_arithmetic, ncg_cpu_scale, ncg_cpu_concat;

/* The first element of the first item. */
static inline float *ncg_data(const ncg_work *work, const ncg_tensor *tensor)
{
    return tensor->values ? (float *)tensor->values
                          : work->storages[tensor->storage->id] + tensor->offset;
}

static inline ptrdiff_t ncg_item_stride(const ncg_tensor *tensor)
{
    return tensor->values ? 0 : ncg_tensor_size(tensor->storage);
}

static inline int ncg_strip_width(const ncg_cpu_layer *layer)
{
    return NCG_STRIP_VECTORS * layer->loops->lanes;
}

static inline void ncg_fill(float *to, int count, float value)
{
    for (int i = 0; i < count; i++) {
        to[i] = value;
    }
}

static inline void ncg_need_scratch(ncg_cpu_layer *layer, size_t floats)
{
    layer->scratch_bytes = NCG_MAX(layer->scratch_bytes, floats * sizeof(float));
}

#endif
