/* The operators that a graph may use, and the kinds of step that they come down to. */
#ifndef NCG_KERNELS_GRAPH_OPERATORS_H
#define NCG_KERNELS_GRAPH_OPERATORS_H

#include "kernels/graph/reference/array.h"

typedef struct ncg_call ncg_call; /* call.h */

/* A shape rule checks a node's inputs and attributes, and adds the steps that compute it. */
typedef neocog_status ncg_rule(ncg_call *call);

struct ncg_operator {
    const char *name; /* ONNX's */
    int least_inputs, most_inputs;
    const char *attributes; /* those that it may have, with spaces between */
    ncg_rule *rule;
    int variant; /* tells apart the operators that share a rule */
};

/* NULL if there is none of that name. */
const ncg_operator *ncg_operator_find(const char *name);

/* The table, for listing: NULL past its end. */
const ncg_operator *ncg_operator_at(int index);

/* A step's plain loops, for one item. */
typedef void ncg_loops(const ncg_step *step, const ncg_array *inputs, ncg_array output);
/* Gives a view its strides and offset, from its input's. False if no view can do it. */
typedef bool ncg_view(const ncg_step *step, const ncg_tensor *input, ncg_tensor *view);
/* The operations for one cell of the output. */
typedef double ncg_cost(const ncg_step *step);

/* A kind of step has loops, or else makes a view. Without a cost, a cell counts as one operation.
 */
typedef struct {
    ncg_loops *loops;
    ncg_cost *cost;
    ncg_view *view;
} ncg_step_class;

extern const ncg_step_class ncg_step_classes[NCG_STEP_KINDS];

#endif
