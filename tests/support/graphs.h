/* Running graphs on every back end, and comparing what they give.
 *
 * Starting CUDA takes a second, so one test goes through many cases: it prints each that fails,
 * and goes on. */
#ifndef TESTS_GRAPHS_H
#define TESTS_GRAPHS_H

#include "kernels/graph/backend.h"
#include "kernels/graph/compile.h"
#include "neocog/network/onnx/onnx.h"
#include "tests/support/harness.h"

/* A back end with one choice of settings. */
typedef struct {
    const char *name;
    const ncg_graph_backend *backend;
    ncg_settings settings; /* but for the threads */
    int threads;
    float tolerance; /* as a share of an output's largest value */
} graph_variant;

/* The first is the reference. */
extern const graph_variant graph_variants[];

/* Adds the test for each variant from `first` on that can run here; `_i` is its index. The
 * environment's NEOCOG_VARIANT, if set, keeps those whose names hold it. */
void add_graph_tests(TCase *tests, const TTest *test, int first);

/* A batch of inputs or of outputs. */
typedef struct {
    int count;
    size_t items;
    ncg_shape shapes[NCG_MAX_GRAPH_PORTS]; /* of one item */
    float *values[NCG_MAX_GRAPH_PORTS];
} graph_arrays;

/* Reads a network as onnx_text.h spells it. The arena takes the file's bytes. */
neocog_status graph_from_text(const char *text, ncg_arena *arena, ncg_onnx *model,
                              ncg_error *error);

/* Seeded inputs between -1 and 1, of the shapes that the graph declares. */
graph_arrays random_inputs(const ncg_graph *graph, size_t items, ncg_arena *arena);

/* Compiles and runs. The outputs lie in the arena. */
neocog_status run_graph(const graph_variant *variant, const ncg_graph *graph,
                        unsigned skipped_passes, const graph_arrays *inputs, graph_arrays *outputs,
                        ncg_arena *arena, ncg_error *error);

/* Runs, and fails with NEOCOG_ERROR_DATA unless each item's outputs are as expected. If fewer items
 * are expected than given, the given ones repeat. */
neocog_status check_graph(const graph_variant *variant, const ncg_graph *graph,
                          unsigned skipped_passes, const graph_arrays *inputs,
                          const graph_arrays *expected, ncg_error *error);

/* Holds a network, with each of those sets of passes skipped, to the reference with no passes. It
 * tries a batch of one item and of `items`. Prints what fails, and returns how many did. */
int check_text(const graph_variant *variant, const char *text, size_t items,
               const unsigned *skipped_passes, size_t count);

#endif
