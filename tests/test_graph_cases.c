/* ONNX's own cases, from Debian's libonnx-testdata or the folder in NEOCOG_ONNX_CASES, on every
 * back end. Each case whose operators are all in our table must pass, unless it is listed here. */
#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "kernels/graph/operators.h"
#include "tests/support/graphs.h"

/* Each pattern must match some case, and none that passes. */
static const struct {
    const char *pattern, *reason;
} left_out[] = {
    {"test_@(averagepool_|maxpool_|MaxPool|Conv)[13]d*", "not two spatial dimensions"},
    {"test_@(AvgPool3d*|operator_maxpool)", "not two spatial dimensions"},
    {"test_@(training_dropout*|batchnorm_*_training_mode)", "training"},
    {"test_@(dropout_default_mask*|maxpool_with_argmax_*)", "a second output, for training"},
    {"test_@(cast*STRING*|identity_opt|identity_sequence)", "strings, options and sequences"},
    {"test_cast*BFLOAT16*", "the case's files declare their bfloat16 as uint16"},
};

static const char *cases_folder(void)
{
    const char *folder = getenv("NEOCOG_ONNX_CASES");
    return folder ? folder : "/usr/share/libonnx-testdata/data";
}

static neocog_status read_tensor(const char *folder, const char *kind, int index, ncg_arena *arena,
                                 ncg_value *value, ncg_error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/test_data_set_0/%s_%d.pb", folder, kind, index);
    ncg_buffer file = {0};
    neocog_status status = ncg_read_file(path, SIZE_MAX, &file, error);
    if (status == NEOCOG_OK) {
        const void *bytes = ncg_arena_copy(arena, file.data, file.size, 1);
        status = ncg_onnx_parse_tensor(bytes, file.size, arena, value, error);
    }
    ncg_buffer_release(&file);
    return status;
}

/* Adds the value to the arrays, once for each item. */
static void add_array(graph_arrays *arrays, const ncg_value *value, ncg_arena *arena)
{
    size_t size = (size_t)ncg_shape_size(&value->shape);
    float *floats = NCG_TAKE(arena, float, arrays->items *size);
    for (size_t at = 0; at < arrays->items * size; at++) {
        floats[at] = (float)ncg_element(value->type, value->values, (int)(at % size));
    }
    arrays->shapes[arrays->count] = value->shape;
    arrays->values[arrays->count++] = floats;
}

/* Whether some node takes it as its weights or settings, which have to be constants. */
static bool is_parameter(const ncg_graph *graph, int value)
{
    static const char *const with_parameters[] = {
        "BatchNormalization", "Clip", "Conv", "Dropout", "Pad", "Resize"};
    for (const ncg_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (strcmp(node->op->name, "Gather") == 0 && node->inputs[0] == value) {
            return true;
        }
        for (size_t i = 0; i < NCG_COUNT(with_parameters); i++) {
            for (int input = 1; input < node->input_count; input++) {
                if (node->inputs[input] == value && !strcmp(node->op->name, with_parameters[i])) {
                    return true;
                }
            }
        }
    }
    return false;
}

/* At most `most_inputs` of the case's inputs stay inputs; the others are bound as constants. */
static neocog_status check_binding(const graph_variant *variant, const char *folder,
                                   ncg_graph graph, int most_inputs, ncg_arena *arena,
                                   ncg_error *error)
{
    ncg_value *values =
        ncg_arena_copy(arena, graph.values, (size_t)graph.value_count, sizeof *values);
    int kept[NCG_MAX_GRAPH_PORTS];
    graph_arrays inputs = {.items = most_inputs == 1 ? 1 : 2};
    graph_arrays expected = {.items = 1};
    ncg_value tensor;
    for (int i = 0; i < graph.input_count; i++) {
        int value = graph.inputs[i];
        NCG_TRY(read_tensor(folder, "input", i, arena, &tensor, error));
        if (i < most_inputs && tensor.type == NCG_FLOAT && !is_parameter(&graph, value)) {
            kept[inputs.count] = value;
            add_array(&inputs, &tensor, arena);
        } else {
            values[value] = tensor;
        }
    }
    for (int i = 0; i < graph.output_count; i++) {
        NCG_TRY(read_tensor(folder, "output", i, arena, &tensor, error));
        add_array(&expected, &tensor, arena);
    }
    graph.values = values;
    graph.inputs = kept;
    graph.input_count = inputs.count;
    return check_graph(variant, &graph, 0, &inputs, &expected, error);
}

static neocog_status check_case(const graph_variant *variant, const char *folder, ncg_error *error)
{
    char path[PATH_MAX];
    ncg_onnx model;
    NCG_TRY(ncg_join_path(path, folder, "model.onnx", error));
    NCG_TRY(ncg_onnx_read(path, &model, error));
    ncg_arena arena = {0};
    neocog_status status = check_binding(variant, folder, model.graph, 1, &arena, error);
    if (status == NEOCOG_OK) {
        status = check_binding(variant, folder, model.graph, NCG_MAX_GRAPH_PORTS, &arena, error);
    }
    ncg_arena_release(&arena);
    ncg_graph_release(&model.graph);
    return status;
}

/* The index in `left_out`, or -1. */
static int find_left_out(const char *name)
{
    for (size_t i = 0; i < NCG_COUNT(left_out); i++) {
        if (fnmatch(left_out[i].pattern, name, FNM_EXTMATCH) == 0) {
            return (int)i;
        }
    }
    return -1;
}

START_TEST(cases_pass)
{
    const graph_variant *variant = &graph_variants[_i];
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/{node,pytorch-*,simple}/test_*", cases_folder());
    glob_t folders;
    ck_assert_int_eq(glob(pattern, GLOB_BRACE, NULL, &folders), 0);
    int passed = 0, failures = 0;
    int refused[NCG_COUNT(left_out)] = {0};
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        const char *name = strrchr(folders.gl_pathv[i], '/') + 1;
        ncg_error error;
        neocog_status status = check_case(variant, folders.gl_pathv[i], &error);
        if (status != NEOCOG_OK && strstr(error.text, "operators that are not supported")) {
            continue;
        }
        int listed = find_left_out(name);
        if (listed < 0 && status == NEOCOG_OK) {
            passed++;
        } else if (listed >= 0 && status != NEOCOG_OK) {
            refused[listed]++;
        } else {
            printf("FAILED on %s: %s: %s\n", variant->name, name,
                   status == NEOCOG_OK ? "it passes, but is listed as left out" : error.text);
            failures++;
        }
    }
    globfree(&folders);
    printf("%s: %d of ONNX's cases agree\n", variant->name, passed);
    for (size_t i = 0; _i == 0 && i < NCG_COUNT(left_out); i++) {
        printf("  %d left out (%s): %s\n", refused[i], left_out[i].reason, left_out[i].pattern);
        failures += refused[i] == 0;
    }
    fflush(stdout);
    ck_assert_int_eq(failures, 0);
    ck_assert_int_gt(passed, 250);
}
END_TEST

void add_tests(TCase *tests)
{
    if (access(cases_folder(), R_OK) == 0) {
        add_graph_tests(tests, cases_pass, 0);
    } else {
        skip_tests("ONNX's cases", "install libonnx-testdata");
    }
}
