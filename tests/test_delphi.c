/* The Delphi repository, against Free Pascal and against damage. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/random.h"
#include "neocog/store/delphi.h"
#include "neocog/store/real.h"
#include "tests/support/harness.h"
#include "tests/support/orl.h"

static const struct {
    const char *name;
    neocog_real real;
} reals[] = {{"SINGLE", NEOCOG_SINGLE},
             {"REAL48", NEOCOG_REAL48},
             {"DOUBLE", NEOCOG_DOUBLE},
             {"EXTENDED", NEOCOG_EXTENDED}};

static neocog_context *context;
static neocog_model *builtin;

static void set_up(void)
{
    context = neocog_context_new();
    assert_ok(context, neocog_model_load(context, NULL, &builtin));
}

static void tear_down(void)
{
    neocog_model_free(builtin);
    neocog_context_free(context);
}

/* In the scratch folder, with the root of the tree in $OLDPWD. */
static void shell(const char *command, const char *argument)
{
    char line[2 * PATH_MAX];
    snprintf(line, sizeof line, "cd '%s' && set -- %s && %s", scratch_path(""), argument, command);
    ck_assert_msg(system(line) == 0, "%s", line);
}

static void check_formulas(const ncg_network *network, int stage)
{
    const ncg_layer *filter = ncg_stage_filter(network, stage);
    ck_assert_int_eq(filter->planes, stage + 2);
    const float *a = network->stages[stage].a;
    int window = filter->window;
    for (int plane = 0; plane < filter->planes; plane++) {
        for (int i = 0; i < (stage + 1) * window * window; i++) {
            int whole =
                stage * 4096 + plane * 512 + i / window / window * 64 + i / window % window - 2;
            ck_assert_float_eq(*a++, (float)whole + (float)(i % window) / 64);
        }
        ck_assert_float_eq(network->stages[stage].b[plane], 12345.5F * (stage + 1) + plane);
        ck_assert_float_eq(network->stages[stage].theta[plane],
                           (stage + 1) / 4.0F + plane / 128.0F);
    }
}

START_TEST(pascal_writes_what_we_read_and_reads_what_we_write)
{
    shell("fpc -d$1 -FE. \"$OLDPWD/tests/pascal/repository.pas\" > fpc.log 2>&1 && mkdir theirs && "
          "./repository write theirs",
          reals[_i].name);
    neocog_model *model;
    assert_ok(context, neocog_model_load(context, scratch_path("theirs"), &model));
    for (int stage = 0; stage < NCG_CHAPTER_STAGES; stage++) {
        check_formulas(&model->network, stage);
    }
    static const int32_t owners[] = {1, NEOCOG_NOBODY, 0, 1};
    ck_assert_mem_eq(model->gallery.owner, owners, sizeof owners);
    ck_assert_str_eq(neocog_model_name(model, 1), "2");
    assert_ok(context, neocog_model_export(context, model, scratch_path("ours"), reals[_i].real));
    shell("./repository read ours && for f in theirs/*; do cmp $f ours/${f#*/} || exit 1; done",
          "");
    neocog_model_free(model);
}
END_TEST

START_TEST(every_real_holds_a_float_exactly)
{
    ncg_random random = {1};
    for (int i = 0; i < 2000; i++) {
        float value = ldexpf(ncg_random_unit(&random) - 0.5F, i % 160 - 80) * (i % 100 != 0);
        uint8_t bytes[NEOCOG_EXTENDED];
        ncg_real_encode(reals[_i].real, value, bytes);
        ck_assert_double_eq(ncg_real_decode(reals[_i].real, bytes), value);
    }
    neocog_model *again;
    assert_ok(context, neocog_model_export(context, builtin, scratch_path("a/b"), reals[_i].real));
    assert_ok(context, neocog_model_load(context, scratch_path("a/b"), &again));
    assert_ok(context, neocog_model_export(context, again, scratch_path("single"), NEOCOG_SINGLE));
    shell("diff -r single \"$OLDPWD/weights/orl-six\"", "");
    neocog_model_free(again);
}
END_TEST

START_TEST(the_shipped_repository_knows_its_people)
{
    neocog_faces *faces = orl_faces(context, 1, 6, 1, 5);
    int32_t people[30];
    assert_ok(context,
              neocog_recognize(context, builtin, neocog_faces_crops(faces), NULL, people, NULL));
    size_t right = 0;
    for (size_t i = 0; i < 30; i++) {
        right += people[i] == (int32_t)(i / 5);
    }
    ck_assert_uint_ge(right, 28);
    ck_assert_str_eq(neocog_model_name(builtin, 5), "s6");
    neocog_faces_free(faces);
}
END_TEST

static neocog_status load_after(const char *command, neocog_model **model)
{
    shell("cp -r \"$OLDPWD/weights/orl-six/.\" .", "");
    shell(command, "");
    return neocog_model_load(context, scratch_path(""), model);
}

START_TEST(files_from_windows_load)
{
    ncg_buffer notices = {0};
    keep_notices(context, &notices);
    neocog_model *model;
    assert_ok(context,
              load_after("mv planes.dat PLANES.DAT && mv weights2.dat Weights2.Dat && "
                         "rm neocog.txt && printf 'Zo\\353\\r\\n\\r\\n\\200\\r\\nd\\r\\ne\\r\\n"
                         "d\\r\\n\\r\\n' > people.txt",
                         &model));
    ck_assert_int_eq(neocog_model_people(model), 5);
    ck_assert_str_eq(neocog_model_name(model, 0), "Zoë");
    ck_assert_str_eq(neocog_model_name(model, 1), "2");
    ck_assert_str_eq(neocog_model_name(model, 2), "€");
    assert_contains((char *)notices.data, "every face gets a name");
    neocog_model_free(model);
    ncg_buffer_release(&notices);
}
END_TEST

#define PATCH(file, at, bytes)                                                                     \
    "printf '" bytes "' | dd of=" file " bs=1 seek=" #at " conv=notrunc 2>log"

static const char *const damage[][2] = {
    {"truncate -s -1 weights1.dat",
     "weights1.dat: has 18999 bytes, and 95 planes need 19000 (Single), "
     "28500 (Real48), 38000 (Double) or 47500 (Extended)"},
    {": > clayer2.dat", "clayer2.dat: has 0 bytes"},
    {"rm clayer3.dat", "has no clayer3.dat"},
    {"truncate -s 8 planes.dat", "planes.dat: has 8 bytes"},
    {PATCH("planes.dat", 4, "\\377\\377\\377\\177"), "past the limits"},
    {PATCH("weights3.dat", 8, "\\0\\0\\300\\177"),
     "weights3.dat: plane 1 of stage 3 has a weight-a that is NaN"},
    {PATCH("weights1.dat", 199, "\\306"), "negative"},
    {PATCH("clayer1.dat", 8, "\\0\\0\\200\\077"), "clayer1.dat: plane 2 of stage 1 has a theta"},
    {PATCH("clayer3.dat", 7, "\\377"), "clayer3.dat: plane 1 stands for person -"},
    {"echo ana > people.txt", "people.txt: has 1 names"},
    {"printf '#\\nthreshold = high' > neocog.txt", "neocog.txt:2:"},
};

START_TEST(damage_is_refused_with_its_cause)
{
    neocog_model *model;
    ck_assert_int_ne(load_after(damage[_i][0], &model), NEOCOG_OK);
    assert_contains(neocog_error(context), damage[_i][1]);
}
END_TEST

START_TEST(loose_weights_import_and_learn_people)
{
    static const char *const paths[] = {"weights/orl-six/weights1.dat",
                                        "weights/orl-six/weights2.dat",
                                        "weights/orl-six/weights3.dat"};
    static const int planes[] = {95, 51, 47};
    double thetas[3];
    for (int stage = 0; stage < 3; stage++) {
        thetas[stage] = builtin->network.stages[stage].theta[0];
    }
    neocog_model *bare;
    assert_ok(context, neocog_model_import(context, 3, planes, paths, thetas, &bare));
    ck_assert_int_eq(neocog_model_people(bare), 0);
    neocog_faces *faces = orl_faces(context, 1, 6, 1, 5);
    neocog_model *model;
    assert_ok(context,
              neocog_train(context, faces,
                           &(neocog_train_options){sizeof(neocog_train_options), .from = bare},
                           &model));
    ck_assert_mem_eq(model->gallery.owner, builtin->gallery.owner, 47 * sizeof(int32_t));
    neocog_model_free(bare);
    thetas[1] = 1;
    ck_assert_int_eq(neocog_model_import(context, 3, planes, paths, thetas, &bare),
                     NEOCOG_ERROR_ARGUMENT);
    neocog_model_free(model);
    neocog_faces_free(faces);
}
END_TEST

START_TEST(other_networks_are_not_exported)
{
    neocog_faces *faces = orl_faces(context, 1, 2, 1, 1);
    neocog_model *model = trained(
        context, faces, _i ? small_robust() : EDITED_NETWORK("chapter", "d = 0.81", "d = 0.8"));
    ck_assert_int_eq(neocog_model_export(context, model, scratch_path("out"), NEOCOG_DOUBLE),
                     NEOCOG_ERROR_UNSUPPORTED);
    assert_contains(neocog_error(context), "--network chapter");
    ck_assert_int_ne(access(scratch_path("out"), F_OK), 0);
    neocog_model_free(model);
    neocog_faces_free(faces);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    if (system("fpc -iV > /dev/null 2>&1") != 0) {
        skip_tests("the layout in Pascal", "no fpc; install fp-compiler");
    } else if (system("fpc -iTP | grep -q 86") != 0) {
        tcase_add_loop_test(tests, pascal_writes_what_we_read_and_reads_what_we_write, 0, 3);
        skip_tests("Extended in Pascal", "Free Pascal has it on x86 only");
    } else {
        tcase_add_loop_test(tests, pascal_writes_what_we_read_and_reads_what_we_write, 0, 4);
    }
    tcase_add_loop_test(tests, every_real_holds_a_float_exactly, 0, NCG_COUNT(reals));
    tcase_add_test(tests, the_shipped_repository_knows_its_people);
    tcase_add_test(tests, files_from_windows_load);
    tcase_add_loop_test(tests, damage_is_refused_with_its_cause, 0, NCG_COUNT(damage));
    tcase_add_test(tests, loose_weights_import_and_learn_people);
    tcase_add_loop_test(tests, other_networks_are_not_exported, 0, 2);
}
