#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/random.h"
#include "neocog/gallery/evaluation.h"
#include "tests/support/harness.h"

enum { PEOPLE = 6 }; /* in the built-in model */

static neocog_context *context;
static neocog_model *model;
static neocog_evaluation *evaluation;

static void begin(void)
{
    context = neocog_context_new();
    assert_ok(context, neocog_model_load(context, NULL, &model));
    neocog_evaluation_options options = NEOCOG_INIT(neocog_evaluation_options);
    options.keep_mistakes = 1;
    assert_ok(context, neocog_evaluation_new(context, model, &options, &evaluation));
}

static void end(void)
{
    neocog_evaluation_free(evaluation);
    neocog_model_free(model);
    neocog_context_free(context);
}

/* `person` may be NEOCOG_NOBODY, for a stranger. */
static void add_answer(int32_t person, neocog_candidate best, bool named)
{
    static const uint8_t crop[NEOCOG_CROP_BYTES];
    const neocog_face *face = &(neocog_face){.crop = crop,
                                             .person = named ? best.person : NEOCOG_NOBODY,
                                             .candidate_count = 1,
                                             .candidates = &best};
    const char *name = neocog_model_name(model, person);
    neocog_result result = {.label = name ? name : "other", .face_count = 1, .faces = &face};
    ck_assert(neocog_evaluation_add(context, evaluation, &result) == NEOCOG_OK);
}

/* Whether the report holds the text. */
static bool report_says(const char *text)
{
    ncg_buffer page = {0};
    ncg_error error;
    const char *path = scratch_path("page.html");
    assert_ok(context, neocog_evaluation_report(context, evaluation, NULL, path));
    ck_assert_int_eq(ncg_read_file(path, SIZE_MAX, &page, &error), NEOCOG_OK);
    bool found = strstr((const char *)page.data, text) != NULL;
    ncg_buffer_release(&page);
    return found;
}

START_TEST(random_answers_add_up)
{
    begin();
    size_t pictures[PEOPLE + 1][PEOPLE] = {{0}}; /* the strangers' row first */
    ncg_random random = {1};
    for (int i = 0; i < 2000; i++) {
        int32_t person = (int32_t)ncg_random_below(&random, PEOPLE + 1) - 1;
        neocog_candidate best = {(int32_t)ncg_random_below(&random, PEOPLE),
                                 0.01F + ncg_random_unit(&random)};
        add_answer(person, best, best.score > 0.5F);
        pictures[person + 1][best.person] += person != NEOCOG_NOBODY || best.score > 0.5F;
    }
    neocog_confusion all[PEOPLE * PEOPLE];
    ck_assert_uint_eq(neocog_evaluation_confusions(evaluation, all, NCG_COUNT(all)),
                      NCG_COUNT(all));
    size_t named_wrongly = 0;
    for (size_t i = 0; i < NCG_COUNT(all); i++) {
        ck_assert_uint_eq(all[i].pictures, pictures[all[i].person + 1][all[i].taken_for]);
        ck_assert(i == 0 || all[i].pictures <= all[i - 1].pictures);
        named_wrongly += all[i].named;
    }
    for (int32_t person = 0; person < PEOPLE; person++) {
        ck_assert_uint_eq(neocog_evaluation_person(evaluation, person)->first,
                          pictures[person + 1][person]);
    }
    const neocog_tally *total = neocog_evaluation_total(evaluation);
    ck_assert_uint_eq(total->pictures + total->strangers, 2000);
    ck_assert_uint_eq(total->misnamed + total->accepted, named_wrongly);
    ck_assert_ptr_null(neocog_evaluation_person(evaluation, PEOPLE));
    end();
}
END_TEST

START_TEST(silence_is_a_miss_and_no_confusion)
{
    begin();
    add_answer(0, (neocog_candidate){0, 0}, false);
    add_answer(1, (neocog_candidate){0, 0}, false);
    ck_assert_uint_eq(neocog_evaluation_total(evaluation)->pictures, 2);
    ck_assert_uint_eq(neocog_evaluation_total(evaluation)->first, 0);
    ck_assert_uint_eq(neocog_evaluation_confusions(evaluation, NULL, 0), 0);
    end();
}
END_TEST

START_TEST(the_report_takes_no_pictures_and_any_scores)
{
    begin();
    ck_assert(report_says("0 of 0"));
    static const float scores[] = {NAN, INFINITY, -7, 1};
    for (size_t i = 0; i < NCG_COUNT(scores); i++) {
        add_answer(0, (neocog_candidate){1, scores[i]}, true);
    }
    ck_assert(report_says("4 of 4 got another"));
    end();
}
END_TEST

START_TEST(only_so_many_mistakes_are_kept)
{
    begin();
    for (int i = 0; i < NCG_MAX_MISTAKES + 10; i++) {
        add_answer(0, (neocog_candidate){1, 0.5F}, true);
    }
    ck_assert_uint_eq(evaluation->mistakes.size / sizeof(ncg_mistake), NCG_MAX_MISTAKES);
    ck_assert_uint_eq(neocog_evaluation_total(evaluation)->misnamed, NCG_MAX_MISTAKES + 10);
    end();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, random_answers_add_up);
    tcase_add_test(tests, silence_is_a_miss_and_no_confusion);
    tcase_add_test(tests, the_report_takes_no_pictures_and_any_scores);
    tcase_add_test(tests, only_so_many_mistakes_are_kept);
}
