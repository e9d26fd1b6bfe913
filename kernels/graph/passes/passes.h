/* The stages of compiling. Each pass has a file of its own, which says what it does. */
#ifndef NCG_KERNELS_GRAPH_PASSES_PASSES_H
#define NCG_KERNELS_GRAPH_PASSES_PASSES_H

#include "kernels/graph/build.h"
#include "kernels/graph/compile.h"

/* The steps as the shape rules give them. Release the schedule, even after a failure. */
neocog_status ncg_lower(const ncg_graph *graph, const ncg_compile_options *options,
                        ncg_schedule *schedule, ncg_error *error);

/* Each goes through the list of steps, which the caller makes again afterwards. */
neocog_status ncg_fold_constants(ncg_schedule *schedule, ncg_error *error);
neocog_status ncg_cancel_transposes(ncg_schedule *schedule, ncg_error *error);
neocog_status ncg_fold_scaling(ncg_schedule *schedule, ncg_error *error);
neocog_status ncg_fuse(ncg_schedule *schedule, ncg_error *error);
neocog_status ncg_merge_heads(ncg_schedule *schedule, ncg_error *error);

/* The last stage: it keeps the promises of ncg_schedule, and leaves the final list of steps. */
void ncg_choose_layouts(ncg_schedule *schedule, bool channels_last);

/* Limits on what compiling may spend on constants, so that no small file can make it slow. The
 * first grows by four times the size of the graph's own constants. */
#define NCG_MAX_CONSTANT_BYTES 768e6
#define NCG_MAX_CONSTANT_OPERATIONS 5e8

/* Zeroed memory that counts toward the first. */
neocog_status ncg_constant_memory(ncg_schedule *schedule, double count, size_t size, void **memory,
                                  ncg_error *error);

/* Counts floats that a pass would copy toward it too. If this is false, the pass does without. */
bool ncg_may_copy(ncg_schedule *schedule, double count);

/* Turns tensors that are `known` into constants. */
neocog_status ncg_evaluate(ncg_schedule *schedule, ncg_tensor *const *tensors, int count,
                           ncg_error *error);

/* The one axis along which a constant varies: `otherwise` if it is a single number, and -1 if it
 * varies along several or is no constant. */
int ncg_varying_axis(const ncg_tensor *tensor, int otherwise);

#endif
