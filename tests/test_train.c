/* Training: that it learns, repeats itself, and copes with poor sets. */
#include <math.h>

#include "neocog/model/model.h"
#include "tests/support/harness.h"
#include "tests/support/orl.h"

static neocog_context *context;
static ncg_buffer notices;

static void set_up(void)
{
    context = neocog_context_new();
    keep_notices(context, &notices);
}

static void tear_down(void)
{
    neocog_context_free(context);
    ncg_buffer_release(&notices);
}

static const char *network_number(int number)
{
    static const char first_stage[] =
        "[filter]\nplanes = 20\nside = 27\nwindow = 4\nedge = zeros\nc = mean\n"
        "output = divisive\nlearning = seed-cells\nrate = 1e4\ncolumns = all\n"
        "active = 0.5\n[pool]\nside = 27\nwindow = 2\noutput = saturating\n"
        "d = ones";
    switch (number) {
    case 0:
        return "chapter";
    case 1:
        return "robust";
    case 2: /* other planes, sizes and windows, and a stage more */
        return EDITED_NETWORK(
            "robust", "[contrast]\ngamma = 0.5\nsurround = 3\nspread = 6\nfloor = 0.5", first_stage,
            "planes = 96\nside = 57\nwindow = 7", "planes = 24\nside = 20\nwindow = 3",
            "samples = 40000", "samples = 3000", "side = 10\nwindow = 21", "side = 5\nwindow = 9",
            "[mix]\nplanes = 48\nridge = 0.5", "");
    default:
        return EDITED_NETWORK("chapter", "planes = 95", "planes = 40", "planes = 51", "planes = 30",
                              "planes = 47\nside = 7", "planes = 33\nside = 5");
    }
}

START_TEST(it_learns_and_repeats_itself_on_any_threads)
{
    static const size_t least_right[] = {15, 20, 18, 13};
    const char *network = network_number(_i);
    neocog_faces *faces = orl_faces(context, 7, 10, 1, 5);
    neocog_faces *tests = orl_faces(context, 7, 10, 6, 10);
    ncg_buffer files[2];
    for (int run = 0; run < 2; run++) {
        assert_ok(context, neocog_set(context, "threads", run ? "3" : "1"));
        neocog_model *model = trained(context, faces, network);
        ck_assert_uint_ge(name_faces(context, model, tests, true).right, least_right[_i]);
        files[run] = saved_bytes(context, model);
        neocog_model_free(model);
    }
    ck_assert(same_bytes(files[0], files[1]));
    ncg_buffer_release(&files[0]);
    ncg_buffer_release(&files[1]);
    neocog_faces_free(faces);
    neocog_faces_free(tests);
}
END_TEST

static bool same_weights(const neocog_model *one, const neocog_model *other)
{
    bool same = true;
    for (int i = 0; i < 49; i++) {
        same &= one->network.stages[0].a[i] == other->network.stages[0].a[i];
    }
    return same;
}

START_TEST(seeds_matter_labels_do_not_and_from_keeps_the_stages)
{
    neocog_faces *faces = orl_faces(context, 1, 2, 1, 2);
    neocog_faces *unlabelled = neocog_faces_new();
    for (size_t i = 0; i < faces->count; i++) {
        assert_ok(context,
                  neocog_faces_add(context, unlabelled, ncg_faces_crop(faces, i), "anyone", NULL));
    }
    neocog_train_options options = {.size = sizeof options,
                                    .network = _i ? small_robust() : "chapter"};
    neocog_model *models[4] = {trained(context, faces, options.network),
                               trained(context, unlabelled, options.network)};
    options.seed = 1;
    assert_ok(context, neocog_train(context, faces, &options, &models[2]));
    neocog_faces *others = orl_faces(context, 3, 5, 1, 2);
    options = (neocog_train_options){.size = sizeof options, .from = models[0]};
    assert_ok(context, neocog_train(context, others, &options, &models[3]));
    ck_assert(same_weights(models[0], models[1]));
    ck_assert(!same_weights(models[0], models[2]));
    ck_assert(same_weights(models[0], models[3]));
    ck_assert_str_eq(neocog_model_name(models[3], 2), "person 5");
    for (int i = 0; i < 4; i++) {
        neocog_model_free(models[i]);
    }
    neocog_faces_free(faces);
    neocog_faces_free(unlabelled);
    neocog_faces_free(others);
}
END_TEST

/* A plane that learned once has a = q·c·x and b = q·v, so that b² = Σ a²/c. */
START_TEST(one_picture_gives_the_rule_s_weights)
{
    neocog_faces *faces = orl_faces(context, 1, 1, 1, 1);
    neocog_model *model = trained(context, faces, "chapter");
    const ncg_stage *stage = &model->network.stages[0];
    const float *c = model->network.plan.layers[1].inhibition.c;
    double squares = 0;
    for (int i = 0; i < 49; i++) {
        float pixel = 255 * stage->a[i] / (1e4F * c[i]);
        ck_assert_float_eq_tol(pixel, roundf(pixel), 1e-3F);
        squares += (double)stage->a[i] * stage->a[i] / c[i];
    }
    ck_assert_double_eq_tol(sqrt(squares) / stage->b[0], 1, 1e-5);
    const ncg_stage *last = &model->network.stages[2];
    ck_assert(last->theta[0] < 1 && last->b[0] > 0 && last->b[1] == 0);
    ck_assert_uint_eq(name_faces(context, model, faces, false).right, 1);
    assert_contains((char *)notices.data, "only one person");
    assert_contains((char *)notices.data, "only one picture");
    neocog_model_free(model);
    neocog_faces_free(faces);
}
END_TEST

START_TEST(blank_sets_are_refused)
{
    static const uint8_t black[NEOCOG_CROP_BYTES];
    neocog_faces *faces = neocog_faces_new();
    neocog_train_options options = {.size = sizeof options, .network = network_number(_i)};
    neocog_model *model;
    ck_assert_int_eq(neocog_train(context, faces, &options, &model), NEOCOG_ERROR_DATA);
    assert_ok(context, neocog_faces_add(context, faces, black, "ana", "a.png"));
    assert_ok(context, neocog_faces_add(context, faces, black, "bo", "b.png"));
    ck_assert_int_eq(neocog_train(context, faces, &options, &model), NEOCOG_ERROR_DATA);
    ck_assert_ptr_null(model);
    assert_contains(neocog_error(context), "stage 1 has nothing to learn");
    assert_contains((char *)notices.data, "under ana (a.png) and bo (b.png)");
    neocog_faces_free(faces);
}
END_TEST

START_TEST(people_without_a_plane_and_uneven_counts_are_warned_of)
{
    neocog_faces *faces = orl_faces(context, 1, 3, 1, 5);
    neocog_faces *one = orl_faces(context, 4, 4, 1, 1);
    assert_ok(context, neocog_faces_add(context, faces, ncg_faces_crop(one, 0), "lone", NULL));
    neocog_model_free(
        trained(context, faces, EDITED_NETWORK("chapter", "planes = 47", "planes = 2")));
    assert_contains((char *)notices.data, "of 4 people won no plane");
    assert_contains((char *)notices.data, "5 of person 1, 1 of lone");
    neocog_faces_free(faces);
    neocog_faces_free(one);
}
END_TEST

static int stop_at(void *user, const char *task, size_t done, size_t total)
{
    (void)task;
    ck_assert_uint_le(done, total);
    return (*(int *)user)-- == 0;
}

START_TEST(it_can_be_stopped_at_any_step)
{
    neocog_faces *faces = orl_faces(context, 1, 2, 1, 1);
    neocog_train_options options = {.size = sizeof options,
                                    .network = _i ? small_robust() : network_number(3)};
    neocog_model *model = NULL;
    int stops = 0;
    for (; !model; stops += 3) {
        int left = stops;
        neocog_on_progress(context, stop_at, &left);
        neocog_status status = neocog_train(context, faces, &options, &model);
        ck_assert_int_eq(status, model ? NEOCOG_OK : NEOCOG_CANCELLED);
    }
    ck_assert_int_gt(stops, 12);
    neocog_model_free(model);
    neocog_faces_free(faces);
}
END_TEST

START_TEST(splits_share_no_picture_and_lose_none)
{
    neocog_faces *faces = orl_faces(context, 1, 5, 1, 4);
    neocog_split_options options = {sizeof options, 1 + _i % 3, 2 + _i, (uint64_t)_i};
    neocog_faces *parts[2];
    assert_ok(context, neocog_faces_split(context, faces, &options, &parts[0], &parts[1]));
    ck_assert_int_eq(parts[0]->people, options.people);
    ck_assert_uint_eq(parts[0]->count, (size_t)(options.people * options.shots));
    for (size_t i = 0; i < faces->count; i++) {
        int found = 0;
        for (int part = 0; part < 2; part++) {
            found += memmem(parts[part]->pixels.data, parts[part]->pixels.size,
                            ncg_faces_crop(faces, i), NEOCOG_CROP_BYTES) != NULL;
        }
        ck_assert_int_eq(found, 1);
    }
    neocog_faces_free(parts[0]);
    neocog_faces_free(parts[1]);
    options.shots = 4;
    ck_assert_int_eq(neocog_faces_split(context, faces, &options, &parts[0], &parts[1]),
                     NEOCOG_ERROR_DATA);
    neocog_faces_free(faces);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, it_learns_and_repeats_itself_on_any_threads, 0, 4);
    tcase_add_loop_test(tests, seeds_matter_labels_do_not_and_from_keeps_the_stages, 0, 2);
    tcase_add_test(tests, one_picture_gives_the_rule_s_weights);
    tcase_add_loop_test(tests, blank_sets_are_refused, 0, 2);
    tcase_add_test(tests, people_without_a_plane_and_uneven_counts_are_warned_of);
    tcase_add_loop_test(tests, it_can_be_stopped_at_any_step, 0, 2);
    tcase_add_loop_test(tests, splits_share_no_picture_and_lose_none, 0, 4);
}
