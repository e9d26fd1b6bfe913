/* A plan and a graph behind the one seam. */
#include <string.h>

#include "neocog/graph/graph.h"
#include "neocog/model/extractor.h"
#include "neocog/model/model.h"
#include "tests/support/harness.h"
#include "tests/support/onnx_text.h"

static neocog_graph *load_text(neocog_context *context, const char *text)
{
    ncg_buffer file = onnx_from_text(text);
    neocog_graph *graph;
    assert_ok(context, neocog_graph_load(
                           context, scratch_file("network.onnx", file.data, file.size), &graph));
    ncg_buffer_release(&file);
    return graph;
}

/* Pictures so large that they go through in three parts. */
enum { SIDE = 512, AREA = SIDE * SIDE, PICTURES = 11 };

static const ncg_input_form form = {.shape = {4, {1, 3, SIDE, SIDE}},
                                    .images = 1,
                                    .planes = 3,
                                    .width = SIDE,
                                    .height = SIDE,
                                    .mean = {0, 8, 16},
                                    .std = {1, 2, 4},
                                    .bgr = true};

START_TEST(a_graph_gives_a_vector_for_each_picture)
{
    neocog_context *context = neocog_context_new();
    assert_ok(context, neocog_set(context, "backend", "cpu"));
    neocog_graph *graph = load_text(context, "input x 1x3x512x512; GlobalMaxPool x");
    ncg_extractor extractor;
    assert_ok(context,
              ncg_graph_extractor(context, graph, &form, graph->onnx.graph.outputs[0], &extractor));
    ck_assert_uint_eq(extractor.picture_bytes, 3 * AREA);
    ck_assert_uint_eq(extractor.length, 3);

    /* Each is black but for one pixel, whose red is 40 + i, green 20 + i and blue i. */
    static uint8_t pictures[PICTURES][AREA][3];
    for (int i = 0; i < PICTURES; i++) {
        memcpy(pictures[i][1000 * i], (uint8_t[]){40 + i, 20 + i, i}, 3);
    }
    float features[PICTURES][3];
    assert_ok(context, ncg_extract(&extractor, (uint8_t *)pictures, PICTURES, (float *)features));
    for (int i = 0; i < PICTURES; i++) {
        ck_assert_float_eq(features[i][0], i);
        ck_assert_float_eq(features[i][1], (20 + i - 8) / 2.0F);
        ck_assert_float_eq(features[i][2], (40 + i - 16) / 4.0F);
    }
    ncg_extractor_stop(&extractor);
    neocog_graph_free(graph);
    neocog_context_free(context);
}
END_TEST

START_TEST(a_graph_of_two_inputs_is_refused)
{
    neocog_context *context = neocog_context_new();
    neocog_graph *graph = load_text(context, "input x 1x3x512x512; input y 1; Add x y");
    ncg_extractor extractor;
    ck_assert_int_eq(
        ncg_graph_extractor(context, graph, &form, graph->onnx.graph.outputs[0], &extractor),
        NEOCOG_ERROR_UNSUPPORTED);
    ck_assert_ptr_nonnull(strstr(neocog_error(context), "network.onnx"));
    neocog_graph_free(graph);
    neocog_context_free(context);
}
END_TEST

START_TEST(a_plan_gives_its_last_layer)
{
    enum { COUNT = 2 };
    neocog_context *context = neocog_context_new();
    assert_ok(context, neocog_set(context, "backend", "cpu"));
    neocog_model *model;
    assert_ok(context, neocog_model_load(context, "tests/formats/v1-robust.ncg", &model));
    neocog_crops crops = neocog_faces_crops(model->pictures);
    ck_assert_uint_ge(crops.count, COUNT);
    crops.count = COUNT;
    ncg_extractor extractor = ncg_model_extractor(context, model, COUNT);
    ck_assert_uint_eq(extractor.picture_bytes, NEOCOG_CROP_BYTES);
    ck_assert_uint_eq(extractor.length, neocog_model_features(model));

    ncg_arena arena = {0};
    float *features = NCG_TAKE(&arena, float, extractor.length *COUNT);
    float *cells = NCG_TAKE(&arena, float, extractor.length *COUNT);
    assert_ok(context, ncg_extract(&extractor, crops.pixels, COUNT, features));
    assert_ok(context,
              neocog_activity(context, model, crops, neocog_model_layers(model) - 1, cells));
    ck_assert_float_ne(cells[0], cells[extractor.length]);
    ck_assert_mem_eq(features, cells, COUNT * extractor.length * sizeof *cells);
    ncg_arena_release(&arena);
    ncg_extractor_stop(&extractor);
    neocog_model_free(model);
    neocog_context_free(context);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_graph_gives_a_vector_for_each_picture);
    tcase_add_test(tests, a_graph_of_two_inputs_is_refused);
    tcase_add_test(tests, a_plan_gives_its_last_layer);
}
