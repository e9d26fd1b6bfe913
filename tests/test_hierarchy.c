/* Descriptions on the graph: against the plan, against the reference, and their ridge regression.
 */
#include <math.h>

#include "neocog/gallery/classifiers.h"
#include "neocog/model/cells.h"
#include "tests/support/harness.h"
#include "tests/support/orl.h"

static const struct {
    const char *backend, *precision;
    const ncg_backend *table;
    float tolerance; /* as a share of a layer's largest cell */
} variants[] = {{"cpu", "fp32", &ncg_backend_cpu, 2e-3F},
                {"cuda", "fp32", &ncg_backend_cuda, 2e-3F},
                {"cuda", "fast", &ncg_backend_cuda, 5e-2F}};

static neocog_context *context_on(const char *backend, const char *precision)
{
    neocog_context *context = neocog_context_new();
    assert_ok(context, neocog_set(context, "backend", backend));
    assert_ok(context, neocog_set(context, "precision", precision));
    return context;
}

static neocog_model *trained_on_orl(neocog_context *context, const char *network)
{
    static const char *const paths[] = {"datasets/orl/s1/1.png", "datasets/orl/s1/2.png",
                                        "datasets/orl/s2/1.png", "datasets/orl/s2/2.png",
                                        "datasets/orl/s3/1.png", "datasets/orl/s4/1.png"};
    static const char *const people[] = {"a", "a", "b", "b", "c", "c"};
    neocog_read_options read = {sizeof read, NEOCOG_FACES_WHOLE, .network = network};
    neocog_faces *faces;
    assert_ok(context,
              neocog_faces_from_files(context, paths, people, NCG_COUNT(paths), &read, &faces));
    neocog_model *model = trained(context, faces, network);
    neocog_faces_free(faces);
    return model;
}

static void assert_near(const float *got, const float *wanted, size_t count, float tolerance,
                        const neocog_model *model, int level)
{
    float largest = 0;
    float error = 0;
    for (size_t i = 0; i < count; i++) {
        largest = fmaxf(largest, fabsf(wanted[i]));
        error = isnan(got[i]) ? INFINITY : fmaxf(error, fabsf(got[i] - wanted[i]));
    }
    ck_assert_msg(largest > 0 && error <= tolerance * largest, "%s, %s: off by %g of %g",
                  model->network.name, model->network.hierarchy.levels[level].name, error, largest);
}

/* A planned hierarchy can be compiled to a graph too, and the plan's reference is then its oracle.
 */
START_TEST(the_graph_gives_the_plans_cells)
{
    neocog_context *oracle = context_on("reference", "fp32");
    neocog_context *context = context_on(variants[_i].backend, variants[_i].precision);
    const char *networks[] = {small_robust(), "tests/released/uneven.txt",
                              "tests/released/two-stages.txt"};
    for (size_t i = 0; i < NCG_COUNT(networks); i++) {
        neocog_model *model = trained_on_orl(oracle, networks[i]);
        const ncg_hierarchy *hierarchy = &model->network.hierarchy;
        neocog_picture picture = neocog_faces_picture(model->pictures, 0);
        for (int level = 0; level < hierarchy->level_count; level++) {
            ncg_arena arena = {0};
            size_t count = ncg_level_cells(hierarchy, level, NEOCOG_SIDE);
            float *wanted = NCG_TAKE(&arena, float, count);
            float *got = NCG_TAKE(&arena, float, count);
            int layer = neocog_model_find_layer(model, hierarchy->levels[level].name);
            assert_ok(oracle, neocog_picture_activity(oracle, model, &picture, 1, layer, wanted));
            assert_ok(context, ncg_model_cells(context, model, level, &picture, 1, got));
            assert_near(got, wanted, count, variants[_i].tolerance, model, level);
            ncg_arena_release(&arena);
        }
        neocog_model_free(model);
    }
    neocog_context_free(context);
    neocog_context_free(oracle);
}
END_TEST

/* The narrow pictures leave scales empty and windows padded. */
static void compare_widths(neocog_context *context, neocog_context *oracle,
                           const neocog_model *model, float tolerance)
{
    static const int widths[] = {1, 5, 14, 14, 37};
    const ncg_hierarchy *hierarchy = &model->network.hierarchy;
    neocog_picture pictures[NCG_COUNT(widths)];
    for (size_t i = 0; i < NCG_COUNT(widths); i++) {
        pictures[i] = neocog_model_input(model);
        pictures[i].width = hierarchy->width > 0 ? hierarchy->width : widths[i];
        pictures[i].pixels = model->pictures->pixels.data + 101 * (i + 1);
    }
    for (int level = 1; level < hierarchy->level_count; level++) {
        ncg_arena arena = {0};
        size_t count = 0;
        for (size_t i = 0; i < NCG_COUNT(widths); i++) {
            count += ncg_level_cells(hierarchy, level, pictures[i].width);
        }
        float *wanted = NCG_TAKE(&arena, float, count);
        float *got = NCG_TAKE(&arena, float, count);
        assert_ok(oracle, neocog_picture_activity(oracle, model, pictures, NCG_COUNT(widths), level,
                                                  wanted));
        assert_ok(context,
                  neocog_picture_activity(context, model, pictures, NCG_COUNT(widths), level, got));
        assert_near(got, wanted, count, tolerance, model, level);
        ncg_arena_release(&arena);
    }
}

START_TEST(every_level_agrees_with_the_reference)
{
    static const char *const networks[] = {
        "tests/networks/small-hmax.txt", "tests/networks/stacked.txt", "tests/networks/colour.txt"};
    neocog_context *oracle = context_on("reference", "fp32");
    neocog_context *context = context_on(variants[_i].backend, variants[_i].precision);
    for (size_t i = 0; i < NCG_COUNT(networks); i++) {
        neocog_model *model = trained_on_orl(context, networks[i]);
        compare_widths(context, oracle, model, variants[_i].tolerance);
        neocog_model_free(model);
    }
    neocog_context_free(context);
    neocog_context_free(oracle);
}
END_TEST

enum { PICTURES = 6, CLASSES = 3 };

/* Fits the first `count` pictures, of which it holds `held`. Gives the scores of the model's last
 * picture; and if asked, those that the last held one would get if it were left out. */
static void fit(neocog_context *context, const neocog_model *model, size_t held, size_t count,
                float *scores, float *left_out)
{
    const ncg_class_readout *own = &model->classifier;
    size_t views = 4;
    ncg_examples examples;
    assert_ok(context, ncg_examples_start(&examples, context, model, held * views * own->features));
    ncg_arena *arena = &examples.arena;
    ncg_class_readout classifier = ncg_class_readout_new(&model->network.hierarchy, CLASSES, arena);
    examples.count = count;
    examples.held = NCG_MIN(held, count);
    examples.rows.rows = examples.held * views;
    for (size_t row = 0; row < examples.rows.rows; row++) {
        ncg_add_scaled(classifier.mean, 1 / (float)examples.rows.rows, ncg_row(examples.rows, row),
                       own->features);
    }
    for (size_t row = 0; row < examples.rows.rows; row++) {
        ncg_standardise(&classifier, ncg_row(examples.rows, row));
    }
    ncg_held_out held_out = {&(size_t){examples.held - 1}, ncg_matrix_at(left_out, 1, CLASSES)};
    assert_ok(context, ncg_fit_ridge(&examples, &classifier, &held_out, left_out != NULL));
    float *features = NCG_TAKE(arena, float, own->features);
    assert_ok(context,
              ncg_features_of_set(context, model, model->pictures, PICTURES - 1, 1, features));
    ncg_standardise(&classifier, features);
    ncg_classify(&classifier, features, scores);
    ncg_arena_release(arena);
}

/* With 16 planes there are more features than rows, and with 2 fewer. */
START_TEST(ridge_regression_leaves_out_and_streams_exactly)
{
    neocog_context *context = context_on("cpu", "fp32");
    neocog_model *model =
        trained_on_orl(context, EDITED_NETWORK("../tests/networks/colour", "planes = 16",
                                               _i ? "planes = 2" : "planes = 16", "kind = ridge",
                                               "kind = ridge\nstrength = 0.001"));
    float all[CLASSES];
    float left_out[CLASSES];
    float streamed[CLASSES];
    float refitted[CLASSES];
    fit(context, model, PICTURES, PICTURES, all, left_out);
    fit(context, model, 2, PICTURES, streamed, NULL);
    fit(context, model, PICTURES, PICTURES - 1, refitted, NULL);
    for (int i = 0; i < CLASSES; i++) {
        ck_assert_float_eq_tol(streamed[i], all[i], 2e-3);
        ck_assert_float_eq_tol(left_out[i], refitted[i], 2e-2);
    }
    ck_assert(fabsf(all[CLASSES - 1] - refitted[CLASSES - 1]) > 0.05F);
    neocog_model_free(model);
    neocog_context_free(context);
}
END_TEST

void add_tests(TCase *tests)
{
    for (int i = 0; i < (int)NCG_COUNT(variants); i++) {
        if (backend_runs_here(variants[i].backend, variants[i].table, &(ncg_settings){0})) {
            tcase_add_loop_test(tests, the_graph_gives_the_plans_cells, i, i + 1);
            tcase_add_loop_test(tests, every_level_agrees_with_the_reference, i, i + 1);
        }
    }
    tcase_add_loop_test(tests, ridge_regression_leaves_out_and_streams_exactly, 0, 2);
}
