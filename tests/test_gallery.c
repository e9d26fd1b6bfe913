/* Strangers, pairs, enrolling and removing. */
#include <stdio.h>

#include "neocog/algebra/algebra.h"
#include "neocog/model/model.h"
#include "tests/support/agreement.h"
#include "tests/support/harness.h"
#include "tests/support/orl.h"

static neocog_context *context;

static void set_up(void)
{
    context = neocog_context_new();
}

static void tear_down(void)
{
    neocog_context_free(context);
}

static neocog_model *gallery_of(int people, int pictures, const char *network)
{
    neocog_faces *faces = orl_faces(context, 1, people, 1, pictures);
    neocog_model *model = trained(context, faces, network);
    neocog_faces_free(faces);
    return model;
}

/* Of pictures 6 to 10. */
static naming name_people(const neocog_model *model, int from, int to, bool first)
{
    neocog_faces *faces = orl_faces(context, from, to, 6, 10);
    naming counts = name_faces(context, model, faces, first);
    neocog_faces_free(faces);
    return counts;
}

static bool same_person(const neocog_model *model, const uint8_t *one, const uint8_t *other)
{
    neocog_verdict verdict;
    assert_ok(context, neocog_verify(context, model, one, other, NULL, &verdict));
    return verdict.same;
}

START_TEST(strangers_blanks_and_noise_are_unknown)
{
    int people = _i == 0 ? 1 : 6;
    neocog_model *model = gallery_of(people, 5, "robust");
    ck_assert_uint_ge(name_people(model, 1, people, false).right, (size_t)people * 3);
    ck_assert_uint_le(name_people(model, 11, 40, false).wrong, 10);

    static uint8_t crops[16 * NEOCOG_CROP_BYTES];
    int32_t named[16];
    sample_crops(crops, 16, 5);
    assert_ok(context,
              neocog_recognize(context, model, (neocog_crops){crops, 16, 0}, NULL, named, NULL));
    for (int i = 0; i < 16; i++) {
        ck_assert_int_eq(named[i], NEOCOG_NOBODY);
    }
    const uint8_t *flat = crops + 15 * NEOCOG_CROP_BYTES;
    ck_assert(!same_person(model, flat, flat));

    neocog_faces *pairs = orl_faces(context, 21, 30, 1, 2);
    int true_accepts = 0;
    int false_accepts = 0;
    for (size_t i = 0; i < pairs->count; i += 2) {
        const uint8_t *one = ncg_faces_crop(pairs, i);
        true_accepts += same_person(model, one, ncg_faces_crop(pairs, i + 1));
        false_accepts += same_person(model, one, ncg_faces_crop(pairs, (i + 3) % pairs->count));
    }
    ck_assert_int_ge(true_accepts, 6);
    ck_assert_int_le(false_accepts, 1);
    neocog_faces_free(pairs);
    neocog_model_free(model);
}
END_TEST

START_TEST(the_rate_and_the_strangers_move_the_threshold)
{
    neocog_faces *faces = orl_faces(context, 1, 3, 1, 3);
    neocog_faces *strangers = orl_faces(context, 3, 12, 1, 2);
    neocog_train_options options = {.size = sizeof options,
                                    .network = _i ? small_robust() : "chapter"};
    options.strangers = strangers;
    float thresholds[2];
    for (int i = 0; i < 2; i++) {
        options.false_accept = i ? 0.3 : 0.001;
        neocog_model *model;
        assert_ok(context, neocog_train(context, faces, &options, &model));
        ck_assert_int_eq(neocog_model_people(model), 3);
        ck_assert_int_eq(model->background->people, 9);
        thresholds[i] = neocog_model_threshold(model);
        neocog_model_free(model);
    }
    ck_assert_float_gt(thresholds[0], thresholds[1]);
    neocog_faces_free(faces);
    neocog_faces_free(strangers);
}
END_TEST

static bool file_holds(const neocog_model *model, const void *bytes, size_t count)
{
    ncg_buffer file = saved_bytes(context, model);
    bool holds = memmem(file.data, file.size, bytes, count) != NULL;
    ncg_buffer_release(&file);
    return holds;
}

START_TEST(strangers_are_listed_and_removed)
{
    neocog_faces *faces = orl_faces(context, 1, 3, 1, 2);
    neocog_faces *strangers = orl_faces(context, 11, 14, 1, 2);
    neocog_train_options options = {
        .size = sizeof options, .network = _i ? small_robust() : "chapter", .strangers = strangers};
    neocog_model *models[5];
    assert_ok(context, neocog_train(context, faces, &options, &models[0]));
    ck_assert(same_bytes(neocog_model_strangers(models[0])->pixels, strangers->pixels));

    uint32_t id = neocog_model_stranger_id(models[0], 0);
    assert_ok(context, neocog_remove_stranger_picture(context, models[0], id, &models[1]));
    ck_assert(!file_holds(models[1], ncg_faces_crop(strangers, 0), NEOCOG_CROP_BYTES));
    ck_assert_int_eq(neocog_remove_stranger_picture(context, models[1], id, &models[2]),
                     NEOCOG_ERROR_DATA);
    ck_assert_int_eq(neocog_remove_strangers(context, models[1], "person 1", &models[2]),
                     NEOCOG_ERROR_DATA);
    assert_ok(context, neocog_remove_strangers(context, models[1], "person 12", &models[2]));
    assert_ok(context, neocog_remove(context, models[2], "person 13", &models[3]));
    ck_assert(!file_holds(models[3], "person 12", 10) && !file_holds(models[3], "person 13", 10));
    assert_ok(context, neocog_remove_strangers(context, models[3], NULL, &models[4]));

    static const size_t kept[] = {8, 7, 5, 3, 0};
    for (size_t i = 0; i < NCG_COUNT(models); i++) {
        ck_assert_uint_eq(neocog_faces_count(neocog_model_strangers(models[i])), kept[i]);
        ck_assert_uint_eq(name_faces(context, models[i], faces, true).right, faces->count);
        neocog_model_free(models[i]);
    }
    neocog_faces_free(faces);
    neocog_faces_free(strangers);
}
END_TEST

/* Removes person 2, and checks that the others are named as before. */
static void check_removal(const neocog_model *model)
{
    neocog_model *without;
    assert_ok(context, neocog_remove(context, model, "person 2", &without));
    ck_assert_int_eq(neocog_model_people(without), neocog_model_people(model) - 1);
    ck_assert_uint_ge(name_people(without, 3, 4, true).right + 1,
                      name_people(model, 3, 4, true).right);
    size_t features = neocog_model_features(model);
    ck_assert(file_holds(model, "person 2", 9) && !file_holds(without, "person 2", 9));
    for (size_t i = 0; i < model->pictures->count; i++) {
        if (neocog_faces_person(model->pictures, i) == 1 && i < 40) {
            ck_assert(!file_holds(without, ncg_faces_crop(model->pictures, i), NEOCOG_CROP_BYTES));
        }
    }
    if (model->gallery.means) {
        ck_assert(!file_holds(without, model->gallery.means + features, 64));
        ck_assert(!file_holds(without, model->gallery.templates + features, 64));
    }
    for (size_t plane = 0; !model->gallery.means && plane < features; plane++) {
        ck_assert(model->gallery.owner[plane] != 1 || without->network.stages[2].b[plane] == 0);
    }
    neocog_model_free(without);
}

/* With 21 people of 10 pictures, enrolling keeps the whitening. */
START_TEST(enrolled_people_are_named_and_removed_ones_are_gone)
{
    neocog_model *model = gallery_of(_i ? 21 : 4, _i ? 10 : 5, small_robust());
    neocog_faces *newcomers = orl_faces(context, 33, 34, 1, 5);
    neocog_model *grown;
    assert_ok(context, neocog_enroll(context, model, newcomers, &grown));
    ck_assert_int_eq(grown->gallery.fitted, _i ? 210 : 30);
    ck_assert_uint_ge(name_people(grown, 33, 34, true).right, 9);
    ck_assert_uint_ge(name_people(grown, 1, 4, true).right, 18);
    ck_assert_int_eq(neocog_model_find(model, "person 33"), NEOCOG_NOBODY);

    neocog_faces *more = orl_faces(context, 33, 33, 5, 6);
    neocog_model *again;
    assert_ok(context, neocog_enroll(context, grown, more, &again));
    ck_assert_uint_eq(again->pictures->count, grown->pictures->count + 1);
    neocog_model *fewer;
    uint32_t id = neocog_model_picture_id(again, again->pictures->count - 1);
    ck_assert_int_eq(neocog_remove_picture(context, again, "person 1", id, &fewer),
                     NEOCOG_ERROR_DATA);
    assert_ok(context, neocog_remove_picture(context, again, "person 33", id, &fewer));
    ck_assert(same_bytes(fewer->pictures->pixels, grown->pictures->pixels));
    check_removal(grown);
    neocog_model_free(fewer);
    neocog_model_free(again);
    neocog_model_free(grown);
    neocog_model_free(model);
    neocog_faces_free(more);
    neocog_faces_free(newcomers);
}
END_TEST

/* More pictures than the sample takes, and more people than there are rivals. */
START_TEST(a_large_gallery_streams_and_forgets_without_a_refit)
{
    enum { GENERATED = 520 };
    neocog_faces *faces = orl_faces(context, 1, 4, 1, 5);
    uint8_t crop[NEOCOG_CROP_BYTES];
    for (int person = 0; person < GENERATED; person++) {
        char name[32];
        snprintf(name, sizeof name, "generated %d", person);
        sample_crops(crop, 1, (uint64_t)person);
        assert_ok(context, neocog_faces_add(context, faces, crop, name, NULL));
        memmove(crop, crop + 1, sizeof crop - 1);
        assert_ok(context, neocog_faces_add(context, faces, crop, name, NULL));
    }
    neocog_model *model =
        trained(context, faces,
                EDITED_NETWORK("robust", "planes = 96", "planes = 16", "side = 57", "side = 19",
                               "samples = 40000", "samples = 2000", "side = 10\nwindow = 21",
                               "side = 5\nwindow = 7", "planes = 48", "planes = 8", "rank = 256",
                               "rank = 8", "mirror = yes", "mirror = no"));
    int32_t named;
    assert_ok(context,
              neocog_recognize(context, model, (neocog_crops){crop, 1, 0}, NULL, &named, NULL));
    ck_assert_int_eq(named, GENERATED + 3);
    check_removal(model);
    neocog_model_free(model);
    neocog_faces_free(faces);
}
END_TEST

START_TEST(a_gallery_can_empty_and_fill_again)
{
    neocog_faces *faces = orl_faces(context, 1, 1, 1, 1);
    neocog_model *model = trained(context, faces, small_robust());
    neocog_model *empty;
    assert_ok(context, neocog_remove_picture(context, model, "person 1",
                                             neocog_model_picture_id(model, 0), &empty));
    assert_ok(context, neocog_model_save(context, empty, scratch_path("empty.ncg")));
    neocog_model_free(empty);
    assert_ok(context, neocog_model_load(context, scratch_path("empty.ncg"), &empty));
    float score;
    ck_assert_int_eq(neocog_scores(context, empty, neocog_faces_crops(faces), &score),
                     NEOCOG_ERROR_DATA);
    neocog_model *refilled;
    assert_ok(context, neocog_enroll(context, empty, faces, &refilled));
    ck_assert_uint_eq(name_faces(context, refilled, faces, false).right, 1);
    neocog_model_free(refilled);
    neocog_model_free(empty);
    neocog_model_free(model);
    neocog_faces_free(faces);
}
END_TEST

START_TEST(chapter_removes_and_refuses_the_rest)
{
    neocog_model *model = gallery_of(4, 3, "chapter");
    const uint8_t *crop = ncg_faces_crop(model->pictures, 0);
    neocog_model *grown;
    neocog_verdict verdict;
    ck_assert_int_eq(neocog_enroll(context, model, model->pictures, &grown),
                     NEOCOG_ERROR_UNSUPPORTED);
    assert_contains(neocog_error(context), "--network robust");
    ck_assert_int_eq(neocog_verify(context, model, crop, crop, NULL, &verdict),
                     NEOCOG_ERROR_UNSUPPORTED);
    ck_assert_float_gt(neocog_model_threshold(model), 0);
    check_removal(model);
    neocog_model_free(model);
}
END_TEST

/* Under a ridge so large that it does nothing, and with no moved views, the template of a person
 * with one picture is that picture's features. The plan's fp16 shortcut must give their cosines. */
START_TEST(scores_are_cosines_of_whitened_features)
{
    const char *network = EDITED_NETWORK("robust", "ridge = 2", "ridge = 1e6", "mirror = yes",
                                         "mirror = no", "moves =", "moves = #", "-1   0  0.95", "#",
                                         "0   1  0.95", "#", "0  -1  1.05", "#");
    neocog_faces *faces = orl_faces(context, 1, 3, 1, 3);
    neocog_faces *probes = orl_faces(context, 4, 4, 1, 2);
    assert_ok(context, neocog_faces_add(context, faces, ncg_faces_crop(probes, 0), "lone", NULL));
    neocog_model *model = trained(context, faces, network);
    ck_assert_int_gt(model->gallery.rank, 6);
    static float features[2][4800];
    float scores[2][4];
    assert_ok(context, neocog_features(context, model, neocog_faces_crops(probes), features[0]));
    assert_ok(context, neocog_scores(context, model, neocog_faces_crops(probes), scores[0]));
    ck_assert_float_eq_tol(scores[0][3], 1, 2e-3F);
    ck_assert_float_eq_tol(scores[1][3], ncg_dot(features[0], features[1], 4800), 2e-3F);
    neocog_model_free(model);
    neocog_faces_free(faces);
    neocog_faces_free(probes);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, strangers_blanks_and_noise_are_unknown, 0, 2);
    tcase_add_loop_test(tests, the_rate_and_the_strangers_move_the_threshold, 0, 2);
    tcase_add_loop_test(tests, strangers_are_listed_and_removed, 0, 2);
    tcase_add_loop_test(tests, enrolled_people_are_named_and_removed_ones_are_gone, 0, 2);
    tcase_add_test(tests, a_large_gallery_streams_and_forgets_without_a_refit);
    tcase_add_test(tests, a_gallery_can_empty_and_fill_again);
    tcase_add_test(tests, chapter_removes_and_refuses_the_rest);
    tcase_add_test(tests, scores_are_cosines_of_whitened_features);
}
