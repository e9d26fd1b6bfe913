/* Building and rewriting a schedule, for the shape rules and the passes.
 *
 * Steps and tensors point at each other, and the list of steps follows from that. So a pass only
 * gives a tensor a new producer: what nothing reads any more drops out when the list is made again.
 *
 * Without memory these functions return NULL, and take NULL for a tensor. Test the schedule's
 * `arena.failed` once. */
#ifndef NCG_KERNELS_GRAPH_BUILD_H
#define NCG_KERNELS_GRAPH_BUILD_H

#include "kernels/graph/schedule.h"

/* A step's inputs, within its initialiser. */
#define NCG_READING(...)                                                                           \
    .inputs = (ncg_tensor *[]){__VA_ARGS__},                                                       \
    .input_count = (int)(sizeof((ncg_tensor *[]){__VA_ARGS__}) / sizeof(ncg_tensor *))

/* A row-major tensor with no producer. Its shape fits (see ncg_shape_fits). */
ncg_tensor *ncg_tensor_new(ncg_schedule *schedule, const ncg_shape *shape, ncg_type type);

/* The tensor of one of a graph's constants. */
ncg_tensor *ncg_tensor_of(ncg_schedule *schedule, const ncg_value *constant);

/* Makes a tensor its own storage, in one of the two layouts. */
void ncg_lay_out(ncg_tensor *tensor, bool channels_last);

/* Makes a copy of `step` the producer of `output`, and returns `output`. */
ncg_tensor *ncg_produce(ncg_schedule *schedule, const ncg_step *step, ncg_tensor *output);

/* The same for a new tensor, which is counted as having one reader. */
ncg_tensor *ncg_step_add(ncg_schedule *schedule, const ncg_step *step, const ncg_shape *shape);

/* Names `step` after itself and `other`, whose work it has taken on. */
void ncg_join_names(ncg_schedule *schedule, ncg_step *step, const ncg_step *other);

/* The tensor's producer, if that is of this kind and has only one reader. Else NULL. */
ncg_step *ncg_sole_producer(const ncg_tensor *tensor, ncg_step_kind kind);

/* The same for a convolution or a dense layer. */
ncg_step *ncg_sole_filter(const ncg_tensor *tensor);

/* Lists in `steps` the ncg_step pointers that lead to these tensors, each after those that it
 * reads. The walk stops at constants. */
void ncg_steps_toward(ncg_schedule *schedule, ncg_tensor *const *tensors, int count,
                      ncg_buffer *steps);

/* Makes the schedule's list of steps again, and counts each tensor's readers. */
void ncg_list_steps(ncg_schedule *schedule);

#endif
