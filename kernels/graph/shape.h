/* The shape of an array. */
#ifndef NCG_KERNELS_GRAPH_SHAPE_H
#define NCG_KERNELS_GRAPH_SHAPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum {
    NCG_MAX_RANK = 6,
    NCG_MAX_ELEMENTS = 1 << 30, /* in one array, so that an int can index it */
    NCG_OPEN = -1               /* a dimension that the caller chooses */
};

typedef struct {
    int rank;
    int dims[NCG_MAX_RANK];
} ncg_shape;

/* Whether no dimension is open, and the array is within NCG_MAX_ELEMENTS. */
static inline bool ncg_shape_fits(const ncg_shape *shape)
{
    double elements = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->dims[axis] < 0) {
            return false;
        }
        elements *= shape->dims[axis] > 0 ? shape->dims[axis] : 1;
    }
    return elements <= NCG_MAX_ELEMENTS;
}

/* The product of the dimensions from `first` up to, and not including, `end`. */
static inline int ncg_shape_product(const ncg_shape *shape, int first, int end)
{
    int product = 1;
    for (int axis = first; axis < end; axis++) {
        product *= shape->dims[axis];
    }
    return product;
}

static inline int ncg_shape_size(const ncg_shape *shape)
{
    return ncg_shape_product(shape, 0, shape->rank);
}

static inline bool ncg_shape_equal(const ncg_shape *one, const ncg_shape *other)
{
    bool equal = one->rank == other->rank;
    for (int axis = 0; equal && axis < one->rank; axis++) {
        equal = one->dims[axis] == other->dims[axis];
    }
    return equal;
}

typedef struct {
    char text[16 * NCG_MAX_RANK];
} ncg_shape_text;

/* For messages, as in "[?, 3, 224, 224]": pass ncg_shape_spell(&shape).text to a "%s". */
static inline ncg_shape_text ncg_shape_spell(const ncg_shape *shape)
{
    ncg_shape_text spelled = {"["};
    size_t used = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        used += (size_t)snprintf(spelled.text + used, sizeof spelled.text - used,
                                 shape->dims[axis] == NCG_OPEN ? "%s?" : "%s%d", axis ? ", " : "",
                                 shape->dims[axis]);
    }
    spelled.text[used] = ']';
    return spelled;
}

#endif
