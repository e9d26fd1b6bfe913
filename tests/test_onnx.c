/* The ONNX reader: what it takes, and how it and the compiler refuse a bad file. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernels/graph/operators.h"
#include "neocog/network/onnx/fields.h"
#include "tests/support/graphs.h"
#include "tests/support/onnx_text.h"

static ncg_arena arena;
static ncg_onnx model;
static ncg_error error;

static void release(void)
{
    ncg_graph_release(&model.graph);
    ncg_arena_release(&arena);
}

static neocog_status load_text(const char *text)
{
    NCG_TRY(graph_from_text(text, &arena, &model, &error));
    graph_arrays inputs = random_inputs(&model.graph, 0, &arena);
    ncg_schedule schedule;
    NCG_TRY(ncg_compile(&model.graph, &(ncg_compile_options){.shapes = inputs.shapes}, &schedule,
                        &error));
    ncg_schedule_release(&schedule);
    return NEOCOG_OK;
}

/* Releases the buffer. */
static neocog_status load_file(ncg_buffer file)
{
    const char *path = scratch_file("net/model.onnx", file.data, file.size);
    ncg_buffer_release(&file);
    release();
    return ncg_onnx_read(path, &model, &error);
}

#define assert_loads(call) ck_assert_msg((call) == NEOCOG_OK, "%s", error.text)
#define assert_refused(call, status, part)                                                         \
    do {                                                                                           \
        ck_assert_int_eq((call), (status));                                                        \
        assert_contains(error.text, (part));                                                       \
    } while (0)

static double constant_at(int index)
{
    return ncg_element(model.graph.values[0].type, model.graph.values[0].values, index);
}

START_TEST(nodes_are_sorted_and_optional_parts_left_out)
{
    assert_loads(load_text("input x 1x2; y = Clip d _ 1.0; d,mask = Dropout r _ _; r = Relu x"
                           "; output y"));
    const ncg_node *nodes = model.graph.nodes;
    ck_assert_str_eq(nodes[0].name, "n_r");
    ck_assert_int_eq(nodes[1].input_count, 1);
    ck_assert_int_eq(nodes[2].inputs[1], NCG_ABSENT);
}
END_TEST

START_TEST(open_shapes_and_properties_are_read)
{
    ncg_buffer file = onnx_from_text("input x ?x3x?x5; input y; z\033 = Add x y"), entry = {0};
    pb_text(&file, ONNX_MODEL_PRODUCER, "a test");
    pb_text(&entry, ONNX_ENTRY_KEY, "labels");
    pb_text(&entry, ONNX_ENTRY_VALUE, "cat\ndog");
    pb_message(&file, ONNX_MODEL_PROPERTY, &entry);
    assert_loads(load_file(file));
    ck_assert_str_eq(ncg_shape_spell(&model.graph.values[0].shape).text, "[?, 3, ?, 5]");
    ck_assert_int_eq(model.graph.values[1].shape.rank, NCG_OPEN);
    ck_assert_str_eq(model.graph.values[2].name, "z?");
    ck_assert_str_eq(model.producer, "a test");
    ck_assert_str_eq(ncg_onnx_property(&model, "labels"), "cat\ndog");
    ck_assert_ptr_null(ncg_onnx_property(&model, "label"));
}
END_TEST

static ncg_buffer two_numbers(int type)
{
    ncg_buffer tensor = {0};
    pb_integer(&tensor, ONNX_TENSOR_DIMS, 2);
    pb_integer(&tensor, ONNX_TENSOR_TYPE, type);
    return tensor;
}

static const struct {
    int type, field;
    const char *bytes;
    size_t size;
    double numbers[2];
} encodings[] = {
    {ONNX_FLOAT, ONNX_TENSOR_FLOATS, "\0\0\x80\x3f\0\0\0\xc0", 8, {1, -2}},
    {ONNX_DOUBLE, ONNX_TENSOR_DOUBLES, "\0\0\0\0\0\0\xf0\x3f\0\0\0\0\0\0\0\xc0", 16, {1, -2}},
    {ONNX_FLOAT16, ONNX_TENSOR_RAW, "\0\x3c\0\xfc", 4, {1, -INFINITY}},
    {ONNX_FLOAT16, ONNX_TENSOR_INT32S, "\x80\x78\1", 3, {1, 0x1p-24}},
    {ONNX_BFLOAT16, ONNX_TENSOR_RAW, "\x80\x3f\0\xc0", 4, {1, -2}},
    {ONNX_BOOL, ONNX_TENSOR_RAW, "\1\0", 2, {1, 0}},
    {ONNX_INT8, ONNX_TENSOR_RAW, "\1\xfe", 2, {1, -2}},
    {ONNX_UINT8, ONNX_TENSOR_RAW, "\1\xfe", 2, {1, 254}},
    {ONNX_INT16, ONNX_TENSOR_RAW, "\1\1\xfe\xff", 4, {257, -2}},
    {ONNX_INT32, ONNX_TENSOR_INT32S, "\1\xfe\xff\xff\xff\xff\xff\xff\xff\xff\1", 11, {1, -2}},
    {ONNX_UINT32, ONNX_TENSOR_UINT64S, "\1\xff\xff\xff\xff\x0f", 6, {1, UINT32_MAX}},
};

START_TEST(each_type_is_converted)
{
    for (size_t missing = 0; missing < 2; missing++) {
        ncg_buffer tensor = two_numbers(encodings[_i].type);
        pb_bytes(&tensor, encodings[_i].field, encodings[_i].bytes, encodings[_i].size - missing);
        neocog_status status = load_file(onnx_around_tensor(&tensor));
        if (missing) {
            assert_refused(status, NEOCOG_ERROR_FORMAT, "\"n_y\" (Identity): constant \"w\"");
        } else {
            assert_loads(status);
            ck_assert(constant_at(0) == encodings[_i].numbers[0]);
            ck_assert(constant_at(1) == encodings[_i].numbers[1]);
        }
    }
}
END_TEST

static neocog_status load_external(const char *location, const char *offset)
{
    ncg_buffer tensor = two_numbers(ONNX_FLOAT);
    const char *entries[][2] = {{"location", location}, {"offset", offset}};
    for (size_t i = 0; i < NCG_COUNT(entries); i++) {
        ncg_buffer entry = {0};
        pb_text(&entry, ONNX_ENTRY_KEY, entries[i][0]);
        pb_text(&entry, ONNX_ENTRY_VALUE, entries[i][1]);
        pb_message(&tensor, ONNX_TENSOR_EXTERNAL_ENTRY, &entry);
    }
    pb_integer(&tensor, ONNX_TENSOR_IS_EXTERNAL, 1);
    return load_file(onnx_around_tensor(&tensor));
}

START_TEST(weights_lie_in_the_folder_and_nowhere_else)
{
    const float weights[] = {1, 2, 3};
    scratch_file("net/sub/w.data", weights, sizeof weights);
    assert_loads(load_external("sub/w.data", "4"));
    ck_assert(constant_at(0) == 2 && constant_at(1) == 3);
    ck_assert_ptr_eq(model.graph.values[0].values, (const char *)model.graph.mappings->bytes + 4);
    release();
    ck_assert_int_eq(symlink("net/model.onnx", scratch_path("link.onnx")), 0);
    assert_loads(ncg_onnx_read(scratch_path("link.onnx"), &model, &error));

    assert_refused(load_external("sub/w.data", "5"), NEOCOG_ERROR_FORMAT, "cut short");
    assert_refused(load_external("sub/w.data", "-4"), NEOCOG_ERROR_FORMAT, "offset");
    assert_refused(load_external("gone.data", "0"), NEOCOG_ERROR_IO, "gone.data, is missing");
    ck_assert_int_eq(mkfifo(scratch_path("net/pipe"), 0600), 0);
    assert_refused(load_external("pipe", "0"), NEOCOG_ERROR_FORMAT, "not a plain file");

    const char *outside = scratch_file("net2/w.data", weights, sizeof weights);
    ck_assert_int_eq(symlink("../net2/w.data", scratch_path("net/file")), 0);
    ck_assert_int_eq(symlink("../net2", scratch_path("net/folder")), 0);
    const char *ways[] = {outside, "../net2/w.data", "sub/../../net2/w.data", "file",
                          "folder/w.data"};
    for (size_t i = 0; i < NCG_COUNT(ways); i++) {
        assert_refused(load_external(ways[i], "0"), NEOCOG_ERROR_FORMAT, "outside");
    }
}
END_TEST

START_TEST(a_pipe_is_read)
{
    ncg_buffer file = onnx_from_text("Relu [1.5,2.5]");
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_eq(write(ends[1], file.data, file.size), (ssize_t)file.size);
    close(ends[1]);
    ncg_buffer_release(&file);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    assert_loads(ncg_onnx_read(path, &model, &error));
    ck_assert(constant_at(1) == 2.5);
}
END_TEST

START_TEST(a_file_cut_anywhere_is_refused)
{
    ncg_buffer file = onnx_from_text("input x 1x2x4x4; r = Relu x; c = Conv r ~2x2x3x3; Tanh c");
    size_t first_node_end =
        (size_t)((uint8_t *)memmem(file.data, file.size, "Relu", 4) - file.data) + 4;
    for (size_t size = 1; size < file.size; size++) {
        assert_refused(ncg_onnx_parse(file.data, size, "cut.onnx", &model, &error),
                       NEOCOG_ERROR_FORMAT, "cut short");
        assert_contains(error.text, size < first_node_end            ? "cut.onnx: "
                                    : strstr(error.text, "constant") ? "\"w2\""
                                                                     : "node");
    }
    ncg_buffer_release(&file);
}
END_TEST

START_TEST(other_kinds_of_file_are_told_apart)
{
    const char *files[][2] = {{"", "empty"},
                              {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
                              {"\x89HDF\r\n", "Keras"},
                              {"PK\3\4", "torch.onnx.export"},
                              {"\xff\xd8\xff\xe0", "not an ONNX file"}};
    for (size_t i = 0; i < NCG_COUNT(files); i++) {
        ncg_buffer file = {0};
        ncg_buffer_printf(&file, "%s", files[i][0]);
        assert_refused(load_file(file), NEOCOG_ERROR_FORMAT, files[i][1]);
        assert_contains(error.text, "model.onnx: ");
    }
}
END_TEST

#define X "input x 1x4x6x6; "

static const struct {
    neocog_status status;
    const char *text, *node, *cause;
} bad_networks[] = {
    {NEOCOG_ERROR_FORMAT, X "z = Relu a; a = Add x b; b = Relu a", "n_a", "cycle"},
    {NEOCOG_ERROR_FORMAT, X "a = Relu a", "n_a", "cycle"},
    {NEOCOG_ERROR_FORMAT, X "a = Relu x; a = Tanh x", "n_a", "defined twice"},
    {NEOCOG_ERROR_FORMAT, X "a = Add x b", "n_a", "nothing defines \"b\""},
    {NEOCOG_ERROR_FORMAT, X "output q", "output \"q\"", "nothing defines"},
    {NEOCOG_ERROR_FORMAT, X "a = Conv x", "n_a", "inputs"},
    {NEOCOG_ERROR_FORMAT, X "a = Add x ~5", "n_a", "[1, 4, 6, 6]"},
    {NEOCOG_ERROR_FORMAT, X "a = Conv x ~8x3x3x3", "n_a", "[8, 3, 3, 3]"},
    {NEOCOG_ERROR_FORMAT, X "a = Conv x ~8x4x3x3 ~7", "n_a", "bias"},
    {NEOCOG_ERROR_FORMAT, X "a = Conv x ~8x4x7x7", "n_a", "window"},
    {NEOCOG_ERROR_FORMAT, X "a = Conv x ~8x4x3x3 strides=[0,1]", "n_a", "strides"},
    {NEOCOG_ERROR_FORMAT, X "Flatten x; a = Gemm . ~100x10", "n_a", "144"},
    {NEOCOG_ERROR_FORMAT, X "a = Reshape x [5,-1]", "n_a", "shape"},
    {NEOCOG_ERROR_FORMAT, X "a = Concat x ~1x4x5x6 axis=1", "n_a", "[1, 4, 5, 6]"},
    {NEOCOG_ERROR_FORMAT, X "a = Transpose x perm=[0,1,1,2]", "n_a", "perm"},
    {NEOCOG_ERROR_FORMAT, X "a = Softmax x axis=4", "n_a", "axis"},
    {NEOCOG_ERROR_UNSUPPORTED, X "d,m = Dropout x; a = Add d m", "n_a", "first output"},
    {NEOCOG_ERROR_UNSUPPORTED, X "a = Relu x slope=2", "n_a", "slope"},
    {NEOCOG_ERROR_UNSUPPORTED, X "a = Erf x; b = com.x:Relu a; Erf b; c = Er b", "n_a",
     ": Erf (node \"n_a\"), com.x.Relu (node \"n_b\"), Er (node \"n_c\");"},
    {NEOCOG_ERROR_UNSUPPORTED, X "opset 22; Relu x", "opset 22", "opset_version=21"},
    {NEOCOG_ERROR_LIMIT, "input x 1x1x1x1x1x1x1", "input \"x\"", "7 axes"},
    {NEOCOG_ERROR_LIMIT, "input x 65536x65536", "input \"x\"", "limit"},
    {NEOCOG_ERROR_LIMIT, X "a = Add x ~1x1x1x1x1x1x1", "n_a", "7 axes"},
    {NEOCOG_ERROR_LIMIT, X "ConstantOfShape [1000,1000]; a = MatMul . .", "n_a", "operations"},
    {NEOCOG_ERROR_LIMIT, X "a = Unsqueeze x [0,1,2]", "n_a", "axes"},
    {NEOCOG_ERROR_LIMIT, X "a = Resize x _ [1.0,1,9999,9999]", "n_a", "limit"},
    {NEOCOG_ERROR_LIMIT, X "a = ConstantOfShape [16384,16384]", "n_a", "limit"},
    {NEOCOG_ERROR_LIMIT,
     "input x 1x1x32768x32768; a = Abs x; b = Abs a; c = Abs b; d = Abs c; e = Abs d"
     "; output a b c d e",
     "n_e", "limit"},
};

START_TEST(a_bad_network_is_refused_by_its_node)
{
    assert_refused(load_text(bad_networks[_i].text), bad_networks[_i].status,
                   bad_networks[_i].cause);
    assert_contains(error.text, bad_networks[_i].node);
}
END_TEST

/* A text is `before`, and then `repeated` with its number, `most` times or once more. */
static const struct {
    const char *before, *repeated;
    int most;
    const char *place;
} counted[] = {
    {X, "; Tanh .", NCG_MAX_NODES, "node \""},
    {X "a = Sum", " x", NCG_MAX_NODE_INPUTS, "n_a"},
    {X "a = Relu x", " consumed_inputs=1", NCG_MAX_NODE_ATTRIBUTES, "n_a"},
    {"", "; input x%d 1", NCG_MAX_GRAPH_PORTS, "input \"x64\""},
    {X "output", " x", NCG_MAX_GRAPH_PORTS, "outputs"},
    {X "a = Relu x consumed_inputs=", "w", NCG_MAX_ONNX_NAME_BYTES, "n_a"},
};

START_TEST(a_count_may_reach_its_limit)
{
    ncg_buffer text = {0};
    ncg_buffer_printf(&text, "%s", counted[_i].before);
    for (int i = 0; i < counted[_i].most; i++) {
        ncg_buffer_printf(&text, counted[_i].repeated, i);
    }
    assert_loads(load_text((const char *)text.data));
    release();
    ncg_buffer_printf(&text, counted[_i].repeated, counted[_i].most);
    assert_refused(load_text((const char *)text.data), NEOCOG_ERROR_LIMIT, counted[_i].place);
    ncg_buffer_release(&text);
}
END_TEST

START_TEST(too_many_constants_properties_and_bytes_are_refused)
{
    ncg_buffer file = onnx_from_text(X), graph = {0};
    for (int i = 0; i <= NCG_MAX_INITIALIZERS; i++) {
        pb_text(&graph, ONNX_GRAPH_INITIALIZER, "");
    }
    pb_message(&file, ONNX_MODEL_GRAPH, &graph);
    assert_refused(load_file(file), NEOCOG_ERROR_LIMIT, "constants");
    file = onnx_from_text(X);
    for (int i = 0; i <= NCG_MAX_PROPERTIES; i++) {
        pb_text(&file, ONNX_MODEL_PROPERTY, "");
    }
    assert_refused(load_file(file), NEOCOG_ERROR_LIMIT, "properties");
    const char *sparse = scratch_file("large.onnx", "", 0);
    ck_assert_int_eq(truncate(sparse, (off_t)NCG_MAX_ONNX_BYTES + 1), 0);
    assert_refused(ncg_onnx_read(sparse, &model, &error), NEOCOG_ERROR_LIMIT, "bytes");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, release);
    tcase_add_test(tests, nodes_are_sorted_and_optional_parts_left_out);
    tcase_add_test(tests, open_shapes_and_properties_are_read);
    tcase_add_loop_test(tests, each_type_is_converted, 0, NCG_COUNT(encodings));
    tcase_add_test(tests, weights_lie_in_the_folder_and_nowhere_else);
    tcase_add_test(tests, a_pipe_is_read);
    tcase_add_test(tests, a_file_cut_anywhere_is_refused);
    tcase_add_test(tests, other_kinds_of_file_are_told_apart);
    tcase_add_loop_test(tests, a_bad_network_is_refused_by_its_node, 0, NCG_COUNT(bad_networks));
    tcase_add_loop_test(tests, a_count_may_reach_its_limit, 0, NCG_COUNT(counted));
    tcase_add_test(tests, too_many_constants_properties_and_bytes_are_refused);
}
