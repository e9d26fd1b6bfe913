/* Grouping and suggesting, on made-up vectors that lie as resnet29's do: two strangers have a
 * cosine of about 0.84, and two faces of one person 0.96. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/half.h"
#include "base/random.h"
#include "neocog/algebra/algebra.h"
#include "neocog/grouping/grouping.h"
#include "tests/support/harness.h"

enum { FEATURES = 128, MOST_FACES = 600, ANA = 7, BEA = 900 };

/* Squared lengths of what a person, and one photo of them, add to what all faces share. */
static const float PERSON = 0.12F, PHOTO = 0.04F, BURST = 0.002F;

typedef struct {
    float at[FEATURES];
} point;

static neocog_context *context;
static ncg_random generator;
static uint16_t vectors[MOST_FACES][FEATURES];
static ncg_pile_face faces[MOST_FACES];
static ncg_rejection rejections[8];
static ncg_pile pile;
static char notice[NCG_MESSAGE_BYTES];

static void keep_notice(void *user, neocog_notice_kind kind, const char *text)
{
    (void)user, (void)kind;
    snprintf(notice, sizeof notice, "%s", text);
}

static void begin(void)
{
    context = neocog_context_new();
    assert_ok(context, neocog_set(context, "threads", "1"));
    neocog_on_notice(context, keep_notice, NULL);
    generator.state = 1;
    notice[0] = '\0';
    pile = (ncg_pile){.features = FEATURES,
                      .vectors = vectors[0],
                      .faces = faces,
                      .rejections = rejections,
                      .threshold = 0.918F,
                      .deviation = 0.022F,
                      .next_group = 10};
}

static void end(void)
{
    neocog_context_free(context);
}

/* The first feature is what all faces share, and is filled in last. */
static point moved(point from, float squared_length)
{
    point step = {{0}};
    for (int k = 1; k < FEATURES; k++) {
        step.at[k] = ncg_random_unit(&generator) - 0.5F;
    }
    ncg_normalise(step.at, FEATURES);
    ncg_add_scaled(from.at, sqrtf(squared_length), step.at, FEATURES);
    return from;
}

static point somebody(void)
{
    return moved((point){{0}}, PERSON);
}

static point between(point one, point other)
{
    ncg_add_scaled(one.at, 1, other.at, FEATURES);
    ncg_scale(one.at, 0.5F, FEATURES);
    return one;
}

/* A fresh face in a photo of its own. */
static uint32_t add_face(point face)
{
    uint32_t index = (uint32_t)pile.count++;
    face.at[0] = sqrtf(1 - ncg_dot(face.at, face.at, FEATURES));
    for (int k = 0; k < FEATURES; k++) {
        vectors[index][k] = ncg_half_from_float(face.at[k]);
    }
    faces[index] = (ncg_pile_face){.photo = index + 1, .quality = 1, .fresh = true};
    return index;
}

/* Returns the first. */
static uint32_t add_faces(point person, int count, float spread)
{
    for (int i = 0; i < count; i++) {
        add_face(moved(person, spread));
    }
    return (uint32_t)pile.count - (uint32_t)count;
}

static void set_fresh(bool fresh)
{
    for (size_t i = 0; i < pile.count; i++) {
        faces[i].fresh = fresh;
    }
}

static void group(void)
{
    assert_ok(context, ncg_group(context, &pile));
    set_fresh(false);
}

static size_t size_of_group(uint32_t number)
{
    size_t size = 0;
    for (size_t i = 0; i < pile.count; i++) {
        size += faces[i].group == number;
    }
    return size;
}

/* Whether these faces, and no others, are a group. */
static bool are_a_group(uint32_t first, size_t count)
{
    bool same = faces[first].group != 0 && size_of_group(faces[first].group) == count;
    for (size_t i = 0; i < count; i++) {
        same &= faces[first + i].group == faces[first].group;
    }
    return same;
}

static void confirm(uint32_t first, size_t count, uint32_t person)
{
    for (size_t i = 0; i < count; i++) {
        faces[first + i].person = person;
    }
    assert_ok(context, ncg_suggest(context, &pile, &person, 1));
}

START_TEST(each_person_is_a_group_and_strangers_stand_alone)
{
    group();
    assert_ok(context, ncg_suggest(context, &pile, NULL, 0));
    uint32_t many = add_faces(somebody(), 200, PHOTO);
    uint32_t two = add_faces(somebody(), 2, PHOTO);
    uint32_t strangers = add_faces((point){{0}}, 30, PERSON + PHOTO);
    memset(vectors[strangers], 0, 2 * sizeof vectors[0]);
    group();
    ck_assert(are_a_group(many, 200) && are_a_group(two, 2));
    ck_assert_uint_eq(size_of_group(0), 30);
    ck_assert_uint_eq(pile.next_group, 12);
    ck_assert_str_eq(notice, "");
}
END_TEST

START_TEST(two_tight_groups_stay_apart_but_either_joins_a_broad_one)
{
    point ana = somebody();
    uint32_t one = add_faces(moved(ana, 0.04F), 15, 0.015F);
    uint32_t other = add_faces(moved(ana, 0.04F), 15, 0.015F);
    group();
    ck_assert(are_a_group(one, 15) && are_a_group(other, 15));
    add_faces(ana, 30, 0.05F);
    set_fresh(true);
    group();
    ck_assert(are_a_group(0, 60));
}
END_TEST

START_TEST(the_cuts_follow_the_networks_description)
{
    add_faces(somebody(), 5, PHOTO);
    pile.threshold = 0.98F;
    pile.deviation = 0.005F;
    group();
    ck_assert_uint_eq(size_of_group(0), 5);
}
END_TEST

START_TEST(groups_keep_their_numbers)
{
    point ana = somebody();
    point bea = somebody();
    add_faces(ana, 6, PHOTO);
    uint32_t lone = add_faces(bea, 1, PHOTO);
    group();
    ck_assert_uint_eq(faces[lone].group, 0);
    /* As a split leaves them: alike, but two groups. */
    faces[4].group = faces[5].group = pile.next_group++;

    add_faces(bea, 2, PHOTO);
    uint32_t later = add_faces(ana, 1, PHOTO);
    group();
    ck_assert(faces[0].group == 10 && faces[3].group == 10 && faces[5].group == 11);
    ck_assert(faces[later].group == 10 || faces[later].group == 11);
    ck_assert(are_a_group(lone, 3) && faces[lone].group == 12);

    set_fresh(true);
    group();
    ck_assert(size_of_group(10) == 7 && size_of_group(12) == 3 && pile.next_group == 13);
}
END_TEST

START_TEST(faces_that_are_there_at_once_are_two_people)
{
    point ana = somebody();
    add_faces(ana, 8, PHOTO);
    faces[1].photo = faces[0].photo;
    uint32_t tracks = add_faces(somebody(), 2, PHOTO);
    faces[tracks + 1].photo = faces[tracks].photo;
    faces[tracks].end = 2;
    faces[tracks + 1].start = 3;
    faces[tracks + 1].end = 5;
    group();
    ck_assert_uint_ne(faces[0].group, faces[1].group);
    ck_assert(are_a_group(tracks, 2));
}
END_TEST

START_TEST(the_users_answers_keep_faces_apart)
{
    point ana = somebody();
    add_faces(ana, 8, PHOTO);
    group();
    faces[0].person = ANA;
    faces[1].group = 0;
    uint32_t later = add_faces(ana, 2, PHOTO);
    faces[later].person = BEA;
    rejections[pile.rejection_count++] = (ncg_rejection){.face = 1, .group = 10};
    rejections[pile.rejection_count++] = (ncg_rejection){.face = later + 1, .person = ANA};
    for (int again = 0; again < 2; again++) {
        group();
        ck_assert_uint_ne(faces[later].group, faces[0].group);
        ck_assert_uint_ne(faces[later + 1].group, faces[0].group);
        ck_assert_uint_ne(faces[1].group, 10);
        set_fresh(true);
    }
}
END_TEST

START_TEST(a_poor_face_joins_but_neither_founds_nor_bridges)
{
    point ana = somebody();
    point bea = moved(ana, 0.1F);
    point other = somebody();
    uint32_t blurred = add_faces(between(ana, bea), 20, PHOTO / 2);
    add_faces(other, 3, PHOTO);
    for (size_t i = 0; i < pile.count; i++) {
        faces[i].quality = 0.2F;
    }
    add_faces(other, 1, PHOTO);
    uint32_t anas = add_faces(ana, 4, PHOTO);
    uint32_t beas = add_faces(bea, 4, PHOTO);
    group();
    ck_assert_uint_ne(faces[anas].group, faces[beas].group);
    ck_assert_uint_ne(faces[blurred].group, 0);
    ck_assert_uint_eq(size_of_group(faces[anas].group) + size_of_group(faces[beas].group), 28);
    ck_assert_uint_eq(size_of_group(0), 4);
}
END_TEST

START_TEST(a_burst_counts_once)
{
    point ana = somebody();
    point odd = moved(ana, 0.07F);
    uint32_t burst = add_faces(odd, 60, BURST);
    add_faces(ana, 6, PHOTO);
    group();
    ck_assert(are_a_group(burst, 66));
    ck_assert(!faces[burst].repeat && faces[burst + 59].repeat && !faces[burst + 60].repeat);

    uint32_t like_the_burst = add_faces(odd, 1, 0.08F);
    uint32_t like_the_rest = add_faces(ana, 1, 0.07F);
    group();
    ck_assert_uint_eq(faces[like_the_burst].group, 0);
    ck_assert_uint_eq(faces[like_the_rest].group, faces[burst].group);
}
END_TEST

START_TEST(a_split_parts_two_people_and_the_larger_keeps_the_number)
{
    point ana = somebody();
    uint32_t beas = add_faces(moved(ana, 0.03F), 6, PHOTO);
    uint32_t anas = add_faces(ana, 9, PHOTO);
    group();
    ck_assert(are_a_group(0, 15));
    uint32_t chosen[15];
    for (uint32_t i = 0; i < NCG_COUNT(chosen); i++) {
        chosen[i] = i;
    }
    size_t parts;
    assert_ok(context, ncg_split_group(context, &pile, chosen, 15, &parts));
    ck_assert(parts == 2 && are_a_group(anas, 9) && are_a_group(beas, 6));
    ck_assert(faces[anas].group == 10 && faces[beas].group == 11 && pile.next_group == 12);
}
END_TEST

/* Ten adults, and then ten children, whose vectors are shrunk toward their common mean. */
START_TEST(people_who_share_photos_tighten_the_cuts)
{
    enum { PEOPLE = 10, EACH = 8, ADULTS = PEOPLE * EACH };
    bool sharing = _i == 1;
    point children = somebody();
    for (int i = 0; i < PEOPLE; i++) {
        add_faces(somebody(), EACH, PHOTO);
    }
    for (int i = 0; i < PEOPLE; i++) {
        add_faces(moved(children, PERSON / 6), EACH, PHOTO / 6);
    }
    for (int i = 0; i < 2 * PEOPLE * EACH && sharing; i += 2 * EACH) {
        faces[i + EACH].photo = faces[i].photo;
    }
    group();
    for (uint32_t i = 0; i < 2 * PEOPLE * EACH; i += EACH) {
        ck_assert(are_a_group(i, EACH) == (i < ADULTS || sharing));
    }
    if (sharing) {
        assert_contains(notice, "of 10 pairs of faces that share a photo, 5 pass");
        assert_contains(notice, "for the 80 faces");
        confirm(ADULTS, 4, ANA);
        ck_assert_uint_eq(faces[ADULTS + 4].suggested, ANA);
        ck_assert_uint_eq(faces[ADULTS + 3 * EACH].suggested, 0);
    }
}
END_TEST

START_TEST(each_of_a_persons_looks_brings_suggestions)
{
    point child = somebody();
    point adult = somebody();
    uint32_t young = add_faces(child, 3, PHOTO);
    uint32_t old = add_faces(adult, 30, PHOTO);
    uint32_t stranger = add_faces(somebody(), 3, PHOTO);
    group();
    uint32_t lone = add_faces(child, 1, PHOTO);
    set_fresh(false);
    confirm(old, 29, ANA);
    ck_assert(faces[old + 29].suggested == ANA && faces[old + 29].score > 0.96F);
    ck_assert(faces[lone].suggested == 0 && faces[old].suggested == 0);
    confirm(young, 3, ANA);
    ck_assert(faces[lone].suggested == ANA && faces[stranger].suggested == 0);
    confirm(young, 3, 0);
    assert_ok(context, ncg_suggest(context, &pile, &(uint32_t){ANA}, 1));
    ck_assert(faces[lone].suggested == 0 && faces[lone].score == 0);
}
END_TEST

START_TEST(no_suggestion_goes_against_what_is_known)
{
    enum { NAMED, BESIDE_NAMED, REJECTED, TOO_EARLY, IN_TIME, TWIN, OTHER_TWIN, COUNT };
    add_faces(somebody(), COUNT, PHOTO);
    set_fresh(false);
    faces[BESIDE_NAMED].photo = faces[NAMED].photo;
    faces[OTHER_TWIN].photo = faces[TWIN].photo;
    rejections[pile.rejection_count++] = (ncg_rejection){.face = REJECTED, .person = ANA};
    const ncg_birth birth = {ANA, 100};
    pile.births = &birth;
    pile.birth_count = 1;
    faces[TOO_EARLY].day = 99;
    faces[IN_TIME].day = 100;
    confirm(NAMED, 1, ANA);
    ck_assert(!faces[BESIDE_NAMED].suggested && !faces[REJECTED].suggested);
    ck_assert(!faces[TOO_EARLY].suggested && faces[IN_TIME].suggested == ANA);
    ck_assert_uint_eq(faces[TWIN].suggested + faces[OTHER_TWIN].suggested, ANA);
}
END_TEST

START_TEST(naming_one_at_a_time_suggests_what_scoring_all_does)
{
    enum { PEOPLE = 24, EACH = 12 };
    point family = somebody();
    for (int i = 0; i < PEOPLE; i++) {
        add_faces(moved(family, 0.04F), EACH, 0.055F);
    }
    for (size_t i = 0; i < pile.count; i++) {
        faces[i].photo = 1 + (uint32_t)ncg_random_below(&generator, 10 * pile.count);
    }
    group();
    size_t suggested = 0;
    for (uint32_t i = 0; i < PEOPLE; i += 2) {
        confirm(i * EACH, 3, i + 1);
    }
    static ncg_pile_face stepwise[MOST_FACES];
    memcpy(stepwise, faces, sizeof faces);
    assert_ok(context, ncg_suggest(context, &pile, NULL, 0));
    for (size_t i = 0; i < pile.count; i++) {
        ck_assert(faces[i].suggested == stepwise[i].suggested &&
                  faces[i].score == stepwise[i].score);
        suggested += faces[i].suggested == i / EACH + 1;
    }
    ck_assert_uint_gt(suggested, 90);
}
END_TEST

START_TEST(a_face_is_like_its_own_persons)
{
    add_faces(somebody(), 2, PHOTO);
    add_faces(somebody(), 1, PHOTO);
    float vector[FEATURES];
    for (int k = 0; k < FEATURES; k++) {
        vector[k] = ncg_half_to_float(vectors[0][k]);
    }
    float scores[3];
    float cut;
    assert_ok(context, ncg_find_like(context, &pile, vector, scores, &cut));
    ck_assert(scores[0] > 0.999F && scores[1] > cut && scores[2] < cut && scores[2] > 0.7F);
}
END_TEST

static int stop_at_the_second_step(void *user, const char *task, size_t done, size_t total)
{
    (void)user, (void)done, (void)total;
    return strcmp(task, "comparing groups") == 0;
}

START_TEST(a_cancelled_grouping_changes_nothing)
{
    add_faces(somebody(), 5, BURST);
    neocog_on_progress(context, stop_at_the_second_step, NULL);
    ck_assert_int_eq(ncg_group(context, &pile), NEOCOG_CANCELLED);
    ck_assert(size_of_group(0) == 5 && !faces[4].repeat && pile.next_group == 10);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, begin, end);
    tcase_add_test(tests, each_person_is_a_group_and_strangers_stand_alone);
    tcase_add_test(tests, two_tight_groups_stay_apart_but_either_joins_a_broad_one);
    tcase_add_test(tests, the_cuts_follow_the_networks_description);
    tcase_add_test(tests, groups_keep_their_numbers);
    tcase_add_test(tests, faces_that_are_there_at_once_are_two_people);
    tcase_add_test(tests, the_users_answers_keep_faces_apart);
    tcase_add_test(tests, a_poor_face_joins_but_neither_founds_nor_bridges);
    tcase_add_test(tests, a_burst_counts_once);
    tcase_add_test(tests, a_split_parts_two_people_and_the_larger_keeps_the_number);
    tcase_add_loop_test(tests, people_who_share_photos_tighten_the_cuts, 0, 2);
    tcase_add_test(tests, each_of_a_persons_looks_brings_suggestions);
    tcase_add_test(tests, no_suggestion_goes_against_what_is_known);
    tcase_add_test(tests, naming_one_at_a_time_suggests_what_scoring_all_does);
    tcase_add_test(tests, a_face_is_like_its_own_persons);
    tcase_add_test(tests, a_cancelled_grouping_changes_nothing);
}
