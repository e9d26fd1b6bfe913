/* How the plain loops read and write a tensor, whatever its layout and type. */
#ifndef NCG_KERNELS_GRAPH_REFERENCE_ARRAY_H
#define NCG_KERNELS_GRAPH_REFERENCE_ARRAY_H

#include "kernels/graph/schedule.h"

/* One item of a tensor. `data` is where that item of its storage begins, or a constant's values. */
typedef struct {
    const ncg_tensor *tensor;
    void *data;
} ncg_array;

/* Runs a step on one item with the plain loops. A tuned back end calls this for any step that it
 * has no kernel for. */
void ncg_run_plainly(const ncg_step *step, const ncg_array *inputs, ncg_array output);

/* Copies one item to `to`, in row-major order. */
void ncg_array_export(ncg_array array, float *to);

/* An index into an array. Axes past the rank stay 0. */
typedef struct {
    int at[NCG_MAX_RANK];
    bool past_end;
} ncg_index;

static inline void ncg_index_advance(ncg_index *index, const ncg_shape *shape)
{
    int axis = shape->rank - 1;
    for (; axis >= 0 && ++index->at[axis] == shape->dims[axis]; axis--) {
        index->at[axis] = 0;
    }
    index->past_end = axis < 0;
}

/* Visits every index of a shape, in row-major order. */
#define NCG_EACH_INDEX(index, shape)                                                               \
    for (ncg_index index = {.past_end = ncg_shape_size(shape) == 0}; !(index).past_end;            \
         ncg_index_advance(&(index), (shape)))

/* The same index, moved to `to` along one axis. */
static inline ncg_index ncg_index_with(ncg_index index, int axis, int to)
{
    index.at[axis] = to;
    return index;
}

static inline int ncg_offset_of(const ncg_tensor *tensor, ncg_index index)
{
    int offset = tensor->offset;
    for (int axis = 0; axis < tensor->shape.rank; axis++) {
        offset += index.at[axis] * tensor->strides[axis];
    }
    return offset;
}

static inline double ncg_element(ncg_type type, const void *values, int offset)
{
    return type == NCG_FLOAT ? (double)((const ncg_unaligned_float *)values)[offset]
                             : (double)((const ncg_unaligned_integer *)values)[offset];
}

/* Whole numbers are cut toward zero, and kept within a range where sums of two cannot overflow. */
static inline int64_t ncg_whole(double value)
{
    const double most = 0x1p61;
    return isnan(value) ? 0 : (int64_t)fmax(-most, fmin(value, most));
}

static inline void ncg_set_element(ncg_type type, void *values, int offset, double value)
{
    if (type == NCG_FLOAT) {
        ((float *)values)[offset] = (float)value;
    } else {
        ((int64_t *)values)[offset] = ncg_whole(value);
    }
}

static inline double ncg_get(ncg_array array, ncg_index index)
{
    return ncg_element(array.tensor->type, array.data, ncg_offset_of(array.tensor, index));
}

static inline void ncg_put(ncg_array array, ncg_index index, double value)
{
    ncg_set_element(array.tensor->type, array.data, ncg_offset_of(array.tensor, index), value);
}

#endif
