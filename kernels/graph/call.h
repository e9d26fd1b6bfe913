/* What a shape rule works with: a node's inputs and attributes, and the steps that it adds.
 *
 * A file's numbers reach a rule as doubles, so that no sum or product of them overflows. */
#ifndef NCG_KERNELS_GRAPH_CALL_H
#define NCG_KERNELS_GRAPH_CALL_H

#include "kernels/graph/build.h"
#include "kernels/graph/operators.h"

struct ncg_call {
    ncg_schedule *schedule;
    const ncg_node *node;
    int opset;
    ncg_tensor *inputs[NCG_MAX_NODE_INPUTS]; /* NULL where one is left out, and past the last */
    ncg_tensor *result;                      /* the rule sets it, most often by ncg_emit() */
    ncg_error *error;
};

/* The compiler puts the node's name before the message. */
#define ncg_refuse(call, ...) ncg_fail((call)->error, NEOCOG_ERROR_FORMAT, __VA_ARGS__)
#define ncg_unsupported(call, ...) ncg_fail((call)->error, NEOCOG_ERROR_UNSUPPORTED, __VA_ARGS__)

/* ---- Attributes and constant inputs ---- */

const ncg_attribute *ncg_attribute_of(const ncg_call *call, const char *name); /* or NULL */
double ncg_number_of(const ncg_call *call, const char *name, double otherwise);

/* The place of a text attribute among `choices`, which end with NULL. The first is the default. */
neocog_status ncg_choice_of(ncg_call *call, const char *name, const char *const *choices,
                            int *choice);

/* Computes an input that has to be a constant. `what` is its name, for the message if it is not. */
neocog_status ncg_need_constant(ncg_call *call, ncg_tensor *input, const char *what);

typedef struct {
    int count;
    double at[2 * NCG_MAX_RANK];
} ncg_numbers;

/* A short list that old opsets give as the attribute `name`, and new ones as a constant input
 * (NCG_ABSENT if none does). It is empty if the node has neither. */
neocog_status ncg_numbers_of(ncg_call *call, const char *name, int input, ncg_numbers *numbers);

/* A constant input of `count` numbers, copied. If it is left out, they are all `otherwise`. */
neocog_status ncg_floats_of(ncg_call *call, int input, const char *what, int count, float otherwise,
                            float **floats);

/* An axis below `rank`. A negative one counts from the end. */
neocog_status ncg_axis_from(ncg_call *call, double given, int rank, int *axis);

/* The list "axes", in which none may come twice. If it is empty: 0, 1, … up to `otherwise`. */
typedef struct {
    int count;
    int at[NCG_MAX_RANK];
    bool named[NCG_MAX_RANK]; /* by axis */
} ncg_axes;
neocog_status ncg_axes_of(ncg_call *call, int input, int rank, int otherwise, ncg_axes *axes);

/* A computed dimension. One that is negative or too large is refused when the step is added. */
static inline int ncg_dim(double length)
{
    return length >= 0 ? (int)fmin(length, NCG_MAX_ELEMENTS + 1.0) : -2;
}

/* ---- Results. Each of these sets call->result. ---- */

neocog_status ncg_emit(ncg_call *call, ncg_step step, const ncg_shape *shape);
neocog_status ncg_emit_reshape(ncg_call *call, ncg_tensor *input, const ncg_shape *shape);
neocog_status ncg_emit_transpose(ncg_call *call, ncg_tensor *input, const int *order);

/* A new constant of zeros, for the rule to fill through `values`. */
neocog_status ncg_emit_constant(ncg_call *call, const ncg_shape *shape, ncg_type type,
                                void **values);
/* A constant, as another type. */
neocog_status ncg_emit_converted(ncg_call *call, ncg_tensor *input, ncg_type type);

/* `input` with axes of length 1 put before its own, up to `rank`. */
neocog_status ncg_emit_at_rank(ncg_call *call, ncg_tensor *input, int rank);

/* The shape that two of one rank broadcast to, on their first `axes` axes. */
neocog_status ncg_broadcast(ncg_call *call, const ncg_shape *one, const ncg_shape *other, int axes,
                            ncg_shape *shape);

/* Two inputs of any ranks that broadcast. */
neocog_status ncg_emit_arithmetic(ncg_call *call, ncg_arithmetic arithmetic, ncg_tensor *one,
                                  ncg_tensor *other);

#endif
