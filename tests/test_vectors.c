/* A face network's gallery and its file, on seeded vectors: none of it needs weights. */
#include <math.h>
#include <stdio.h>

#include "base/checksum.h"
#include "base/file.h"
#include "base/random.h"
#include "neocog/algebra/algebra.h"
#include "neocog/store/model_file.h"
#include "tests/support/harness.h"
#include "tests/support/orl.h"

enum { FEATURES = 128, STRANGERS = 4000 };

static const char KEPT[] = "tests/formats/v2-resnet29.ncg";

/* Random vectors' cosines have a deviation of 1/sqrt(128), and pass 0.205 once in a hundred. */
static const char DESCRIPTION[] = "name = seeded\n[pretrained]\nweights = none\nsize = 8\n"
                                  "channels = grey\nmean = 0\nspread = 1\nportrait = 0\n"
                                  "points = 2 2 6 2 4 4 3 6 5 6\nthreshold = 0.205\n"
                                  "deviation = 0.088\n";

static neocog_context *context;
static ncg_random seeded;

static void set_up(void)
{
    context = neocog_context_new();
    seeded = (ncg_random){1};
}

static void tear_down(void)
{
    neocog_context_free(context);
}

/* A random direction, plus `pull` times a given one. */
static void draw(float *vector, const float *towards, float pull)
{
    for (int i = 0; i < FEATURES; i++) {
        vector[i] = ncg_random_unit(&seeded) - 0.5F;
    }
    ncg_normalise(vector, FEATURES);
    if (towards) {
        ncg_add_scaled(vector, pull, towards, FEATURES);
        ncg_normalise(vector, FEATURES);
    }
}

/* Everyone is pulled towards `kin`, if it is given, as relatives are. */
static neocog_model *gallery(int people, int pictures, const float *kin)
{
    neocog_faces *faces = neocog_faces_new();
    ncg_error error;
    ck_assert(ncg_face_network_compile(DESCRIPTION, "", &faces->network, &error) == NEOCOG_OK);
    faces->network->features = FEATURES;
    for (int person = 0; person < people; person++) {
        char name[16];
        float own[FEATURES];
        float vector[FEATURES];
        snprintf(name, sizeof name, "%d", person);
        draw(own, kin, 0.6F);
        for (int i = 0; i < pictures; i++) {
            draw(vector, own, 3);
            ncg_sample sample = {(const uint8_t *)"", vector, (uint32_t)faces->count, .quality = 1};
            assert_ok(context, ncg_faces_add_sample(context, faces, &sample, name, NULL));
        }
    }
    neocog_model *model = trained(context, faces, NULL);
    neocog_faces_free(faces);
    return model;
}

static double share_of_strangers_named(const neocog_model *model, const float *kin)
{
    int named = 0;
    for (int i = 0; i < STRANGERS; i++) {
        float vector[FEATURES];
        float own[FEATURES];
        int32_t person;
        draw(own, kin, 0.6F);
        draw(vector, own, 3);
        assert_ok(context,
                  neocog_recognize_vectors(context, model, (neocog_vectors){vector, 1, NULL}, NULL,
                                           &person, NULL));
        named += person != NEOCOG_NOBODY;
    }
    return (double)named / STRANGERS;
}

START_TEST(the_threshold_follows_the_gallerys_size)
{
    static const int sizes[] = {1, 10, 200};
    float before = 0;
    for (size_t i = 0; i < NCG_COUNT(sizes); i++) {
        neocog_model *model = gallery(sizes[i], 1, NULL);
        ck_assert_float_gt(neocog_model_threshold(model), before + 0.03F);
        before = neocog_model_threshold(model);
        ck_assert_double_eq_tol(share_of_strangers_named(model, NULL), 0.01, 0.006);
        neocog_model_free(model);
    }
}
END_TEST

START_TEST(people_who_are_alike_raise_the_threshold)
{
    float kin[FEATURES];
    draw(kin, NULL, 0);
    neocog_model *model = gallery(40, 5, kin);
    assert_contains(neocog_model_threshold_method(model), "score more for other people");
    ck_assert_double_lt(share_of_strangers_named(model, kin), 0.08);
    neocog_model_free(model);
}
END_TEST

START_TEST(more_is_asked_of_a_poor_face)
{
    neocog_model *model = gallery(3, 2, NULL);
    float vectors[3][FEATURES];
    for (int i = 0; i < 3; i++) {
        memcpy(vectors[i], neocog_faces_vector(model->pictures, 2), sizeof vectors[i]);
    }
    neocog_vectors faces = {vectors[0], 3, (const float[]){1, 0.6F, 0.1F}};
    int32_t people[3];
    neocog_candidate best[3];
    assert_ok(context, neocog_recognize_vectors(context, model, faces, NULL, people, best));
    ck_assert_int_eq(people[2], 1);
    ck_assert_float_eq(best[0].score, best[1].score);
    ck_assert_float_lt(best[2].score, best[0].score - 0.02F);
    vectors[1][7] = NAN;
    ck_assert_int_eq(neocog_recognize_vectors(context, model, faces, NULL, people, NULL),
                     NEOCOG_ERROR_ARGUMENT);
    neocog_model_free(model);
}
END_TEST

START_TEST(crops_and_vectors_are_never_mixed)
{
    neocog_model *model = gallery(2, 2, NULL);
    neocog_faces *crops = orl_faces(context, 1, 2, 1, 2);
    neocog_model *other;
    int32_t people[4];
    ck_assert_int_eq(
        neocog_recognize(context, model, neocog_faces_crops(crops), NULL, people, NULL),
        NEOCOG_ERROR_UNSUPPORTED);
    ck_assert_int_eq(neocog_enroll(context, model, crops, &other), NEOCOG_ERROR_ARGUMENT);
    neocog_train_options options = {.size = sizeof options, .network = "resnet29"};
    ck_assert_int_eq(neocog_train(context, crops, &options, &other), NEOCOG_ERROR_ARGUMENT);
    assert_contains(neocog_error(context), "read options");
    options.network = "chapter";
    ck_assert_int_eq(neocog_train(context, model->pictures, &options, &other),
                     NEOCOG_ERROR_ARGUMENT);
    ck_assert_uint_eq(neocog_faces_crops(model->pictures).count, 0);
    neocog_faces_free(crops);
    neocog_model_free(model);
}
END_TEST

static ncg_buffer kept_bytes(void)
{
    ncg_buffer bytes = {0};
    ncg_error error;
    ck_assert_msg(ncg_read_file(KEPT, SIZE_MAX, &bytes, &error) == NEOCOG_OK, "%s", error.text);
    return bytes;
}

START_TEST(the_kept_file_opens_whole)
{
    neocog_model *model;
    assert_ok(context, neocog_model_load(context, KEPT, &model));
    assert_contains(neocog_model_weights(model), "55533b28a95800a5");
    ck_assert_int_eq(neocog_model_input(model).width, 150);
    ck_assert_int_eq(neocog_faces_picture(neocog_model_pictures(model), 3).width, 12);
    ck_assert_uint_eq(neocog_faces_count(neocog_model_strangers(model)), 1);
    neocog_vectors faces = {neocog_faces_vector(neocog_model_pictures(model), 3), 1, NULL};
    int32_t person;
    assert_ok(context, neocog_recognize_vectors(context, model, faces, NULL, &person, NULL));
    ck_assert_str_eq(neocog_model_name(model, person), "Zoë");
    ncg_buffer original = kept_bytes();
    ncg_buffer again = saved_bytes(context, model);
    ck_assert(same_bytes(original, again));
    ncg_buffer_release(&original);
    ncg_buffer_release(&again);
    neocog_model_free(model);
}
END_TEST

/* Parses the kept file's body, less its last `cut` bytes and with `more` after it. */
static neocog_status parse(size_t cut, const char *more, size_t count, ncg_error *error)
{
    ncg_buffer file = kept_bytes();
    file.size -= cut;
    ncg_buffer_add(&file, more, count);
    neocog_model *model;
    ck_assert(ncg_model_new(&model, error) == NEOCOG_OK);
    size_t header = sizeof(ncg_model_header);
    neocog_status status =
        ncg_model_parse_sections(file.data + header, file.size - header, "file", model, error);
    neocog_model_free(model);
    ncg_buffer_release(&file);
    return status;
}

START_TEST(sections_are_passed_over_or_refused_by_their_tags)
{
    enum { HEADING = 12, TEMPLATES = 2 * FEATURES * sizeof(float) };
    ncg_error error;
    ck_assert_int_eq(parse(0, "note\2\0\0\0\0\0\0\0hi", HEADING + 2, &error), NEOCOG_OK);
    ck_assert_int_eq(parse(0, "NEXT\0\0\0\0\0\0\0\0", HEADING, &error), NEOCOG_ERROR_UNSUPPORTED);
    assert_contains(error.text, "later neocog");
    ck_assert_int_eq(parse(0, "READ\0\0\0\0\0\0\0\0", HEADING, &error), NEOCOG_ERROR_FORMAT);
    assert_contains(error.text, "twice");
    ck_assert_int_eq(parse(0, "note\xff\xff\xff\xff\xff\xff\xff\xff", HEADING, &error),
                     NEOCOG_ERROR_FORMAT);
    ck_assert_int_eq(parse(HEADING + TEMPLATES, "", 0, &error), NEOCOG_ERROR_FORMAT);
    assert_contains(error.text, "missing");
    ck_assert_int_eq(parse(sizeof(float), "\0\0\xc0\x7f", sizeof(float), &error),
                     NEOCOG_ERROR_FORMAT);
    assert_contains(error.text, "NaN");
}
END_TEST

START_TEST(version_1_keeps_its_search_in_a_comment)
{
    neocog_faces *faces = orl_faces(context, 1, 2, 1, 2);
    neocog_model *model = trained(context, faces, small_robust());
    ncg_buffer file = saved_bytes(context, model);
    ck_assert_uint_eq(((const ncg_model_header *)file.data)->version, 1);
    neocog_model *again;
    assert_ok(context,
              neocog_model_load(context, scratch_file("m.ncg", file.data, file.size), &again));
    ck_assert_int_eq(ncg_model_cropping(again)->search, NCG_SEARCH_LATEST);
    ck_assert_str_eq(neocog_model_description(again), neocog_model_description(model));
    neocog_model_free(again);

    ncg_model_header *header = (ncg_model_header *)file.data;
    char *text = (char *)(header + 1);
    text[strlen(text) - 2] = '9';
    header->checksum = ncg_crc32(0, text, header->body_bytes);
    ck_assert_int_eq(
        neocog_model_load(context, scratch_file("m.ncg", file.data, file.size), &again),
        NEOCOG_ERROR_UNSUPPORTED);
    ncg_buffer_release(&file);
    neocog_model_free(model);
    neocog_faces_free(faces);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, the_threshold_follows_the_gallerys_size);
    tcase_add_test(tests, people_who_are_alike_raise_the_threshold);
    tcase_add_test(tests, more_is_asked_of_a_poor_face);
    tcase_add_test(tests, crops_and_vectors_are_never_mixed);
    tcase_add_test(tests, the_kept_file_opens_whole);
    tcase_add_test(tests, sections_are_passed_over_or_refused_by_their_tags);
    tcase_add_test(tests, version_1_keeps_its_search_in_a_comment);
}
