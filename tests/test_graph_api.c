/* neocog_graph.h: ownership, what a context keeps, and calls that are wrong. */
#include <string.h>

#include "neocog/graph/prepared.h"
#include "tests/support/harness.h"

/* As ONNX: from x[n, 3, h, w], r = Relu(x) and y[n, 3] = the means of r's planes. */
static const char network[] =
    "\x08\x07\x3a\x7b\x0a\x0c\x0a\x01\x78\x12\x01\x72\x22\x04\x52\x65\x6c\x75\x0a\x32\x0a\x01"
    "\x72\x12\x01\x79\x22\x0a\x52\x65\x64\x75\x63\x65\x4d\x65\x61\x6e\x2a\x0d\x0a\x04\x61\x78"
    "\x65\x73\x40\x02\x40\x03\xa0\x01\x07\x2a\x0f\x0a\x08\x6b\x65\x65\x70\x64\x69\x6d\x73\x18"
    "\x00\xa0\x01\x02\x12\x01\x67\x5a\x1e\x0a\x01\x78\x12\x19\x0a\x17\x08\x01\x12\x13\x0a\x03"
    "\x12\x01\x6e\x0a\x02\x08\x03\x0a\x03\x12\x01\x68\x0a\x03\x12\x01\x77\x62\x14\x0a\x01\x79"
    "\x12\x0f\x0a\x0d\x08\x01\x12\x09\x0a\x03\x12\x01\x6e\x0a\x02\x08\x03\x42\x04\x0a\x00\x10"
    "\x0d";

static neocog_context *context;
static neocog_graph *graph;

static float numbers[] = {1, 3, -4, 8, -1, -1, 2, 2, 0, 0, 5, -5};
static float means[6];
static neocog_array input, output;
static const neocog_graph_call call = {sizeof call, &input, 1, &output, 1, NEOCOG_MEMORY_HOST};

static void start(void)
{
    context = neocog_context_new();
    assert_ok(context, neocog_set(context, "backend", "cpu"));
    const char *path = scratch_file("means.onnx", network, sizeof network - 1);
    assert_ok(context, neocog_graph_load(context, path, &graph));
    input = (neocog_array){NULL, {4, {2, 3, 1, 2}}, numbers};
    output = (neocog_array){.values = means};
    assert_ok(context, neocog_graph_shapes(context, graph, &call));
}

/* The graph goes first: the context holds what it has prepared. */
static void finish(void)
{
    neocog_graph_free(graph);
    neocog_context_free(context);
}

static int kept_count(void)
{
    int count = 0;
    for (int i = 0; context->graphs && i < NCG_KEPT_GRAPHS; i++) {
        count += context->graphs->kept[i].graph != NULL;
    }
    return count;
}

START_TEST(a_batch_runs)
{
    start();
    ck_assert(output.shape.rank == 2 && output.shape.dims[0] == 2 && output.shape.dims[1] == 3);
    assert_ok(context, neocog_graph_run(context, graph, &call));
    static const float expected[] = {2, 4, 0, 2, 0, 2.5F};
    for (size_t i = 0; i < NCG_COUNT(expected); i++) {
        ck_assert_float_eq(means[i], expected[i]);
    }
    ck_assert_str_eq(neocog_backend_used(context), "cpu");
    ck_assert_ptr_null(neocog_graph_timed_layer(context, 0));
    assert_ok(context, neocog_graph_profile(context, graph, &call));
    assert_contains(neocog_graph_timed_layer(context, 0)->operators, "Relu");
    finish();
}
END_TEST

START_TEST(a_context_keeps_the_last_few_shapes)
{
    start();
    const ncg_prepared *first = context->graphs->kept;
    for (int batch = 1; batch < 10; batch++) {
        input.shape.dims[0] = batch;
        assert_ok(context, neocog_graph_shapes(context, graph, &call));
    }
    ck_assert_int_eq(kept_count(), 1);
    for (int width = 3; width < 3 * NCG_KEPT_GRAPHS; width++) {
        input.shape.dims[3] = width % 2 ? width : 2; /* the first stays in use */
        assert_ok(context, neocog_graph_shapes(context, graph, &call));
        ck_assert_int_eq(first->request.shapes[0].dims[3], 2);
    }
    ck_assert_int_eq(kept_count(), NCG_KEPT_GRAPHS);
    assert_ok(context, neocog_set(context, "threads", "1"));
    ck_assert_int_eq(kept_count(), 0);
    ck_assert_int_eq(graph->holders, 1);
    finish();
}
END_TEST

static void assert_refused(const neocog_graph_call *wrong, const char *words)
{
    ck_assert_int_ne(neocog_graph_run(context, graph, wrong), NEOCOG_OK);
    assert_contains(neocog_error(context), words);
}

START_TEST(wrong_calls_are_refused)
{
    start();
    assert_refused(NULL, "NULL");
    neocog_graph_call on_device = call;
    on_device.memory = NEOCOG_MEMORY_DEVICE;
    assert_refused(&on_device, "device memory");
    output.values = NULL;
    assert_refused(&call, "needs its values");
    output.shape.dims[0] = 1;
    assert_refused(&call, "needs the shape [2, 3]");
    input.shape.dims[1] = 2;
    assert_refused(&call, "[?, 3, ?, ?], not [2, 2, 1, 2]");
    input.shape.rank = NEOCOG_MAX_RANK + 1;
    assert_refused(&call, "axes");

    neocog_graph *cut = graph;
    ck_assert_int_eq(neocog_graph_from_bytes(context, network, 20, &cut), NEOCOG_ERROR_FORMAT);
    ck_assert_ptr_null(cut);
    finish();
}
END_TEST

/* Keeps each picture's best class, and stops after the third. */
static int keep_best(void *user, const neocog_classification *result)
{
    int *best = user;
    best[result->index] = result->error ? -1 : result->candidates[0].index;
    return result->index == 2;
}

START_TEST(images_are_classified_until_the_caller_stops)
{
    start();
    static const uint8_t pixel[] = {250, 10, 10};
    neocog_image red = {sizeof red, pixel, 1, 1, .format = NEOCOG_RGB};
    neocog_image images[] = {red, red, red, red};
    images[1].pixels = NULL;
    images[2].format = NEOCOG_BGR;
    neocog_classify_options options = {sizeof options, .inputs = "unit", .sides = "3x2"};
    int best[] = {9, 9, 9, 9};
    ck_assert_int_eq(neocog_classify_images(context, graph, images, 4, &options, keep_best, best),
                     NEOCOG_CANCELLED);
    ck_assert_mem_eq(best, ((const int[]){0, -1, 2, 9}), sizeof best);
    finish();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_batch_runs);
    tcase_add_test(tests, a_context_keeps_the_last_few_shapes);
    tcase_add_test(tests, wrong_calls_are_refused);
    tcase_add_test(tests, images_are_classified_until_the_caller_stops);
}
