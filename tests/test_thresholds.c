/* That the threshold keeps strangers out: with few pictures, misfiled ones, and two cameras. */
#include "neocog/gallery/views.h"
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

static bool was_told(const char *text)
{
    return notices.data && strstr((const char *)notices.data, text);
}

/* Frees the faces. */
static naming name_all(const neocog_model *model, neocog_faces *faces)
{
    naming counts = name_faces(context, model, faces, false);
    neocog_faces_free(faces);
    return counts;
}

/* Adds a person's pictures `first` to `last` under any name. */
static void file_under(neocog_faces *faces, const char *name, int person, int first, int last)
{
    neocog_faces *more = orl_faces(context, person, person, first, last);
    for (size_t i = 0; i < more->count; i++) {
        assert_ok(context,
                  neocog_faces_add(context, faces, ncg_faces_crop(more, i), name, "stray.png"));
    }
    neocog_faces_free(more);
}

/* As orl_faces(), by a camera that frames faces more tightly and gives negatives. */
static neocog_faces *other_camera(int from, int to, int first, int last)
{
    ncg_arena arena = {0};
    ncg_enrolment framing = {.move_count = 1, .moves = {{.dy = 4, .zoom = 1.5F}}};
    ncg_warps warps = ncg_views(&framing, &arena);
    neocog_faces *faces = orl_faces(context, from, to, first, last);
    for (size_t i = 0; i < faces->count; i++) {
        uint8_t *crop = faces->pixels.data + i * NEOCOG_CROP_BYTES;
        uint8_t warped[NEOCOG_CROP_BYTES];
        ncg_warp(&warps, 1, crop, warped);
        for (int pixel = 0; pixel < NEOCOG_CROP_BYTES; pixel++) {
            crop[pixel] = 255 - warped[pixel];
        }
    }
    ncg_arena_release(&arena);
    return faces;
}

START_TEST(few_pictures_let_few_strangers_pass)
{
    static const int galleries[][2] = {{20, 1}, {5, 1}, {5, 2}}; /* people, pictures */
    int people = galleries[_i][0];
    neocog_faces *faces = orl_faces(context, 1, people, 1, galleries[_i][1]);
    neocog_model *model = trained(context, faces, "robust");
    ck_assert_uint_le(name_all(model, orl_faces(context, 21, 40, 1, 10)).wrong, 6);
    ck_assert_uint_ge(name_all(model, orl_faces(context, 1, people, 6, 10)).right,
                      (size_t)people * 3);
    ck_assert(!was_told("looks like") && !was_told("unlike"));
    neocog_model_free(model);
    neocog_faces_free(faces);
}
END_TEST

START_TEST(misfiled_pictures_are_named_and_leave_the_threshold)
{
    static const struct {
        const char *name;
        int first, last; /* of person 2's pictures */
        const char *warning;
    } faults[] = {{"person 1", 4, 4, "stray.png, under person 1, looks like person 2"},
                  {"person 1", 1, 1, "stray.png, under person 1, looks like person 2"},
                  {"double", 1, 1, "stray.png, under double, looks like person 2"},
                  {"double", 4, 6, "most pictures under double look like person 2"}};
    neocog_faces *faces = orl_faces(context, 1, 6, 1, 3);
    neocog_model *clean = trained(context, faces, "robust");
    ck_assert(!was_told("like"));
    size_t named = name_all(clean, orl_faces(context, 3, 6, 6, 10)).right;
    ck_assert_uint_ge(named, 16);
    for (size_t i = 0; i < NCG_COUNT(faults); i++) {
        neocog_faces *strays = neocog_faces_new();
        file_under(strays, faults[i].name, 2, faults[i].first, faults[i].last);
        ncg_buffer_release(&notices);
        neocog_model *model;
        assert_ok(context, neocog_enroll(context, clean, strays, &model));
        assert_contains((char *)notices.data, faults[i].warning);
        ck_assert(i > 1 || !(was_told("under person 2, looks") || was_told("most pictures")));
        ck_assert(!was_told("under person 3") && !was_told("under person 1, looks") == (i > 1));
        ck_assert_float_eq_tol(neocog_model_threshold(model), neocog_model_threshold(clean),
                               i > 1 ? 0.04F : 1e-6F);
        ck_assert_uint_ge(name_all(model, orl_faces(context, 3, 6, 6, 10)).right + 1, named);
        neocog_model_free(model);
        neocog_faces_free(strays);
    }
    neocog_model_free(clean);
    neocog_faces_free(faces);
}
END_TEST

static void check_other_camera(const neocog_model *model, size_t most_strangers, size_t named)
{
    ck_assert_uint_le(name_all(model, other_camera(31, 40, 1, 10)).wrong, most_strangers);
    ck_assert_uint_ge(name_all(model, other_camera(30, 30, 1, 5)).right, 4);
    ck_assert_uint_ge(name_all(model, orl_faces(context, 1, 4, 6, 10)).right + 1, named);
}

/* The second gallery is so large that neither enrolling nor removing fits it afresh. */
START_TEST(a_person_does_not_stand_for_a_camera)
{
    size_t most_strangers = _i ? 20 : 5; /* of 100; the second network is a weak one */
    neocog_faces *once = orl_faces(context, 1, _i ? 21 : 8, 1, _i ? 5 : 3);
    neocog_faces *faces = neocog_faces_new();
    for (int copy = 0; copy < (_i ? 10 : 1); copy++) {
        for (size_t i = 0; i < once->count; i++) {
            assert_ok(context, ncg_faces_keep(faces, once, i, &(ncg_error){0}));
        }
    }
    neocog_model *model = trained(context, faces, _i ? small_robust() : "robust");
    ck_assert(!was_told("unlike"));
    size_t named = name_all(model, orl_faces(context, 1, 4, 6, 10)).right;
    neocog_faces *newcomer = other_camera(30, 30, 1, 5);
    neocog_model *grown;
    assert_ok(context, neocog_enroll(context, model, newcomer, &grown));
    assert_contains((char *)notices.data, "the pictures of person 30 are unlike");
    check_other_camera(grown, most_strangers, named);

    neocog_model *shrunk;
    assert_ok(context, neocog_remove(context, grown, "person 8", &shrunk));
    ck_assert_int_eq(shrunk->gallery.fitted, _i ? 1050 : 26);
    check_other_camera(shrunk, most_strangers, named);
    neocog_model_free(shrunk);
    neocog_model_free(grown);
    neocog_model_free(model);
    neocog_faces_free(newcomer);
    neocog_faces_free(once);
    neocog_faces_free(faces);
}
END_TEST

START_TEST(a_large_gallery_checks_new_pictures_and_follows_its_people)
{
    neocog_faces *faces = orl_faces(context, 1, 21, 1, 10);
    neocog_model *model = trained(context, faces, small_robust());
    neocog_faces *one = orl_faces(context, 22, 22, 1, 5);
    file_under(one, "person 22", 2, 1, 1);
    neocog_faces *many = orl_faces(context, 22, 30, 1, 1);
    neocog_model *grown[2];
    assert_ok(context, neocog_enroll(context, model, one, &grown[0]));
    assert_contains((char *)notices.data, "stray.png, under person 22, looks like person 2");
    assert_ok(context, neocog_enroll(context, model, many, &grown[1]));
    ck_assert_int_eq(grown[0]->gallery.fitted, 210);
    ck_assert_int_eq(grown[1]->gallery.fitted, 219);
    neocog_model_free(grown[0]);
    neocog_model_free(grown[1]);
    neocog_model_free(model);
    neocog_faces_free(many);
    neocog_faces_free(one);
    neocog_faces_free(faces);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, few_pictures_let_few_strangers_pass, 0, 3);
    tcase_add_test(tests, misfiled_pictures_are_named_and_leave_the_threshold);
    tcase_add_loop_test(tests, a_person_does_not_stand_for_a_camera, 0, 2);
    tcase_add_test(tests, a_large_gallery_checks_new_pictures_and_follows_its_people);
}
