/* A user's program, built on the released header beside it and run against today's shared library.
 * Each structure that it hands over ends at a page that may not be touched, so a library that
 * takes one for today's longer form crashes here. */
#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/released/neocog.h"

enum { PEOPLE = 3, FACES = 3, SCORES = FACES * PEOPLE, CANDIDATES = 2 * FACES, PGM_HEADER = 14 };
#define MODEL "tests/released/two-stages.ncg"
#define OK(call) ck_assert_msg((call) == NEOCOG_OK, "%s: %s", #call, neocog_error(context))
#define FENCED(type, count) ((type *)fenced(sizeof(type) * (count)))
#define OPTIONS(type) ((type *)sized(sizeof(type), 1))

static neocog_context *context;
static neocog_model *model;
static uint8_t crops[FACES * NEOCOG_CROP_BYTES]; /* of s1, s2 and a stranger */

static void *fenced(size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(bytes <= page && pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
    return pages + page - bytes;
}

/* Structures as NEOCOG_INIT leaves them. */
static void *sized(size_t size, size_t count)
{
    char *structures = fenced(size * count);
    for (size_t i = 0; i < count; i++) {
        memcpy(structures + i * size, &size, sizeof size);
    }
    return structures;
}

static void set_up(void)
{
    FILE *file = fopen("tests/released/faces.pgm", "rb");
    ck_assert(file && fseek(file, PGM_HEADER, SEEK_SET) == 0);
    ck_assert(fread(crops, sizeof crops, 1, file) == 1);
    fclose(file);
    context = neocog_context_new();
    OK(neocog_set(context, "backend", "cpu"));
    OK(neocog_model_load(context, MODEL, &model));
}

static void tear_down(void)
{
    neocog_model_free(model);
    neocog_context_free(context);
}

static neocog_match_options *naming_everyone(void)
{
    neocog_match_options *match = OPTIONS(neocog_match_options);
    match->top = 2;
    match->has_threshold = 1;
    return match;
}

START_TEST(it_names_crops)
{
    neocog_crops batch = {crops, FACES, NEOCOG_MEMORY_HOST};
    int32_t *people = FENCED(int32_t, FACES);
    neocog_candidate *best = FENCED(neocog_candidate, CANDIDATES);
    float *scores = FENCED(float, SCORES);
    OK(neocog_recognize(context, model, batch, naming_everyone(), people, best));
    OK(neocog_scores(context, model, batch, scores));
    ck_assert_str_eq(neocog_model_name(model, people[0]), "s1");
    ck_assert_str_eq(neocog_model_name(model, people[1]), "s2");
    ck_assert_float_eq(best[2].score, scores[PEOPLE + people[1]]);

    neocog_verdict *verdict = FENCED(neocog_verdict, 1);
    OK(neocog_verify(context, model, crops, crops, OPTIONS(neocog_match_options), verdict));
    ck_assert(verdict->same && verdict->score > verdict->threshold);

    neocog_stage_cost *costs = sized(sizeof *costs, 3);
    OK(neocog_profile(context, model, batch, costs, 3));
    ck_assert(costs[0].operations > 0 && costs[1].operations > 0);
}
END_TEST

static int keep_name(void *user, const neocog_result *result)
{
    ck_assert_msg(!result->error, "%s", result->error);
    ck_assert_uint_eq(result->face_count, 1);
    ck_assert_int_eq(result->faces[0]->candidate_count, 2);
    ((int32_t *)user)[result->index] = result->faces[0]->person;
    return 0;
}

START_TEST(it_scans_files_and_images)
{
    neocog_read_options *reading = OPTIONS(neocog_read_options);
    reading->faces = NEOCOG_FACES_WHOLE;
    neocog_scan_options *options = OPTIONS(neocog_scan_options);
    options->read = reading;
    options->match = naming_everyone();
    const char *files[] = {"datasets/orl/s2/7.png", "datasets/orl/s1/6.png"};
    int32_t people[2] = {NEOCOG_NOBODY, NEOCOG_NOBODY};
    OK(neocog_scan_files(context, model, files, 2, options, keep_name, people));
    ck_assert(people[0] == 1 && people[1] == 0);

    neocog_box *box = FENCED(neocog_box, 1);
    box->width = box->height = NEOCOG_SIDE;
    neocog_image *images = sized(sizeof *images, 2);
    for (size_t i = 0; i < 2; i++) {
        images[i].pixels = crops + i * NEOCOG_CROP_BYTES;
        images[i].width = images[i].height = NEOCOG_SIDE;
    }
    images[1].boxes = box;
    images[1].box_count = 1;
    OK(neocog_scan_images(context, model, images, 2, options, keep_name, people));
    ck_assert(people[0] == 0 && people[1] == 1);
}
END_TEST

START_TEST(it_trains_and_evaluates)
{
    neocog_faces *all;
    neocog_faces *train;
    neocog_faces *test;
    OK(neocog_faces_read(context, "datasets/orl/six-train.csv", OPTIONS(neocog_read_options),
                         &all));
    neocog_split_options *split = OPTIONS(neocog_split_options);
    split->shots = 3;
    split->people = 4;
    OK(neocog_faces_split(context, all, split, &train, &test));

    neocog_train_options *options = OPTIONS(neocog_train_options);
    options->network = "tests/released/uneven.txt";
    neocog_model *trained;
    OK(neocog_train(context, train, options, &trained));
    ck_assert_int_eq(neocog_model_people(trained), 4);
    ck_assert_int_eq(neocog_model_layer(trained, 2)->side, 24);

    neocog_evaluation *evaluation;
    OK(neocog_evaluation_new(context, trained, OPTIONS(neocog_evaluation_options), &evaluation));
    OK(neocog_evaluation_add_faces(context, evaluation, test));
    const neocog_tally *total = neocog_evaluation_total(evaluation);
    ck_assert(total->pictures == 8 && total->strangers == 10 && total->failures == 0);
    neocog_confusion *commonest = FENCED(neocog_confusion, 1);
    ck_assert(neocog_evaluation_confusions(evaluation, commonest, 1) == 0 || commonest->pictures);

    neocog_evaluation_free(evaluation);
    neocog_model_free(trained);
    neocog_faces_free(all);
    neocog_faces_free(train);
    neocog_faces_free(test);
}
END_TEST

START_TEST(it_is_told_of_failures)
{
    neocog_model *none;
    ck_assert_int_eq(neocog_model_load(context, "tests/released/absent", &none), NEOCOG_ERROR_IO);
    ck_assert(!none && strstr(neocog_error(context), "absent"));
    ck_assert_int_eq(neocog_remove(context, model, "nobody", &none), NEOCOG_ERROR_DATA);
    ck_assert_int_eq(neocog_set(context, "backend", "abacus"), NEOCOG_ERROR_ARGUMENT);
}
END_TEST

/* The other Check programs' harness calls the library's insides, which are not exported. */
int main(void)
{
    TCase *tests = tcase_create("released_program");
    tcase_set_timeout(tests, 300);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, it_names_crops);
    tcase_add_test(tests, it_scans_files_and_images);
    tcase_add_test(tests, it_trains_and_evaluates);
    tcase_add_test(tests, it_is_told_of_failures);
    Suite *suite = suite_create("released_program");
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    printf("released_program: %d passed, %d failed, 0 skipped\n",
           srunner_ntests_run(runner) - failed, failed);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
