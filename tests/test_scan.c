/* Scans of images, files and streams: order, shares, stopping, and the caller's own pixels. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "tests/support/harness.h"

enum { MANY = 3000, KEPT = 8 };

/* What a scan has reported. */
typedef struct {
    size_t count, failures, faces, stop_after, progress_done, progress_total;
    size_t indices[MANY];
    uint8_t shades[MANY]; /* the first pixel of the first face */
    int32_t people[MANY];
    neocog_box boxes[KEPT];
    uint8_t crops[KEPT][NEOCOG_CROP_BYTES];
    char error[256];
} tally;

static neocog_context *context;
static tally seen;

static void set_up(void)
{
    context = neocog_context_new();
    assert_ok(context, neocog_set(context, "threads", "4"));
}

static void tear_down(void)
{
    neocog_context_free(context);
}

static int record(void *user, const neocog_result *result)
{
    (void)user;
    seen.indices[seen.count] = result->index;
    if (result->error) {
        seen.failures++;
        snprintf(seen.error, sizeof seen.error, "%s", result->error);
    } else if (result->face_count > 0) {
        seen.shades[seen.count] = result->faces[0]->crop[0];
        seen.people[seen.count] = result->faces[0]->person;
    }
    for (size_t i = 0; i < result->face_count && seen.faces < KEPT; i++, seen.faces++) {
        seen.boxes[seen.faces] = result->faces[i]->box;
        memcpy(seen.crops[seen.faces], result->faces[i]->crop, NEOCOG_CROP_BYTES);
    }
    return ++seen.count == seen.stop_after;
}

static int record_progress(void *user, const char *task, size_t done, size_t total)
{
    (void)task;
    ck_assert(done >= seen.progress_done && (total == 0 || done <= total));
    seen.progress_done = done;
    seen.progress_total = total;
    return user != NULL;
}

static neocog_image image_of(const uint8_t *pixels, int width, int height)
{
    return (neocog_image){sizeof(neocog_image), pixels, width, height, .format = NEOCOG_GREY};
}

/* Image i is one pixel of shade i mod 256; every hundredth has no pixels. */
static const neocog_image *many_images(void)
{
    static uint8_t shades[MANY];
    static neocog_image images[MANY];
    for (size_t i = 0; i < MANY; i++) {
        shades[i] = (uint8_t)i;
        images[i] = image_of(i % 100 == 99 ? NULL : &shades[i], 1, 1);
    }
    return images;
}

START_TEST(results_come_in_order_on_any_number_of_threads)
{
    assert_ok(context, neocog_set(context, "threads", (const char *[]){"1", "2", "9"}[_i]));
    neocog_on_progress(context, record_progress, NULL);
    assert_ok(context, neocog_scan_images(context, NULL, many_images(), MANY, NULL, record, NULL));
    size_t wrong = 0;
    for (size_t i = 0; i < MANY; i++) {
        wrong += seen.indices[i] != i || (i % 100 != 99 && seen.shades[i] != (uint8_t)i);
    }
    ck_assert(seen.count == MANY && wrong == 0 && seen.failures == MANY / 100);
    ck_assert(seen.progress_done == MANY && seen.progress_total == MANY);
    assert_contains(seen.error, "image 2999: ");
}
END_TEST

START_TEST(shares_take_each_picture_once)
{
    neocog_scan_options options = {sizeof options, .shares = 3};
    size_t wrong = 0;
    for (; options.share < options.shares; options.share++) {
        size_t first = seen.count;
        assert_ok(context,
                  neocog_scan_images(context, NULL, many_images(), MANY, &options, record, NULL));
        for (size_t i = first; i < seen.count; i++) {
            wrong += seen.indices[i] / NEOCOG_SHARE_RUN % 3 != options.share ||
                     (i > first && seen.indices[i] <= seen.indices[i - 1]);
        }
    }
    ck_assert(seen.count == MANY && wrong == 0);
    ck_assert_int_eq(neocog_scan_images(context, NULL, NULL, 0, &options, record, NULL),
                     NEOCOG_ERROR_ARGUMENT);
}
END_TEST

START_TEST(either_callback_can_stop_a_scan)
{
    seen.stop_after = 70;
    ck_assert_int_eq(neocog_scan_images(context, NULL, many_images(), MANY, NULL, record, NULL),
                     NEOCOG_CANCELLED);
    ck_assert_uint_eq(seen.count, 70);
    neocog_on_progress(context, record_progress, &seen);
    ck_assert_int_eq(neocog_scan_images(context, NULL, many_images(), MANY, NULL, record, NULL),
                     NEOCOG_CANCELLED);
    ck_assert_uint_lt(seen.count, MANY);
}
END_TEST

START_TEST(every_pixel_format_and_stride_gives_one_crop)
{
    /* Red above blue, with a spare byte after each row. */
    static const uint8_t rows[][10] = {{76, 9, 29},
                                       {255, 0, 0, 9, 0, 0, 255},
                                       {0, 0, 255, 9, 255, 0, 0},
                                       {255, 0, 0, 7, 9, 0, 0, 255, 7},
                                       {255, 0, 0, 7, 9, 0, 0, 255, 7}};
    static const int strides[] = {2, 4, 4, 5, -5};
    neocog_image images[NCG_COUNT(strides)];
    for (size_t i = 0; i < NCG_COUNT(images); i++) {
        images[i] = image_of(rows[i] + (strides[i] < 0 ? -strides[i] : 0), 1, 2);
        images[i].stride = strides[i];
        images[i].format = (neocog_pixel_format)i;
    }
    assert_ok(context,
              neocog_scan_images(context, NULL, images, NCG_COUNT(images), NULL, record, NULL));
    ck_assert(seen.crops[0][0] == 76 && seen.crops[0][NEOCOG_CROP_BYTES - 1] == 29);
    for (size_t i = 1; i < NCG_COUNT(images); i++) {
        ck_assert_mem_eq(seen.crops[i], seen.crops[0], NEOCOG_CROP_BYTES);
    }
}
END_TEST

START_TEST(the_callers_boxes_are_cut_as_they_are)
{
    static uint8_t pixels[200][300];
    for (int y = 0; y < 200; y++) {
        memset(pixels[y], y, sizeof pixels[y]);
    }
    const neocog_box boxes[] = {{10, 40, 57, 57}, {250, 143, 100, 100}, {300, 0, 5, 5}};
    neocog_image images[] = {image_of(pixels[0], 300, 200), image_of(pixels[0], 300, 200)};
    for (size_t i = 0; i < 2; i++) {
        images[i].boxes = boxes;
        images[i].box_count = 2 + i;
    }
    assert_ok(context, neocog_scan_images(context, NULL, images, 2, NULL, record, NULL));
    ck_assert(seen.faces == 2 && seen.boxes[0].x == 250 && seen.boxes[1].x == 10);
    ck_assert(seen.crops[0][0] == 143 && seen.crops[0][NEOCOG_CROP_BYTES - 1] == 199);
    ck_assert(seen.crops[1][0] == 40 && seen.crops[1][NEOCOG_CROP_BYTES - 1] == 96);
    assert_contains(seen.error, "image 1: the box (300, 0, 5, 5)");
}
END_TEST

START_TEST(files_and_ready_crops_are_named_as_recognize_names_them)
{
    const char *list = "datasets/orl/test.csv";
    neocog_model *model;
    neocog_faces *faces;
    assert_ok(context, neocog_model_load(context, NULL, &model));
    assert_ok(context, neocog_faces_read(context, list, NULL, &faces));
    neocog_crops crops = neocog_faces_crops(faces);
    ck_assert_uint_eq(crops.count, 200);
    int32_t people[200];
    neocog_image images[200];
    for (size_t i = 0; i < crops.count; i++) {
        images[i] = image_of(crops.pixels + i * NEOCOG_CROP_BYTES, NEOCOG_SIDE, NEOCOG_SIDE);
    }
    neocog_match_options match = {sizeof match, .top = 99, .has_threshold = 1};
    neocog_scan_options options = {sizeof options, .match = &match};
    assert_ok(context, neocog_scan_files(context, model, &list, 1, &options, record, NULL));
    assert_ok(context, neocog_scan_images(context, model, images, 200, &options, record, NULL));
    assert_ok(context, neocog_recognize(context, model, crops, &match, people, NULL));
    ck_assert_mem_eq(seen.people, people, sizeof people);
    ck_assert_mem_eq(seen.people + 200, people, sizeof people);
    neocog_faces_free(faces);
    neocog_model_free(model);
}
END_TEST

static void count_warning(void *user, neocog_notice_kind kind, const char *text)
{
    *(int *)user += kind == NEOCOG_WARNING && strstr(text, "bad.png: ");
}

START_TEST(a_bad_picture_costs_a_set_only_itself)
{
    int warnings = 0;
    neocog_on_notice(context, count_warning, &warnings);
    const char *paths[] = {scratch_file("bad.png", "text", 4), "datasets/orl/s1/1.png"};
    const char *people[] = {"ana", "bo"};
    neocog_faces *faces;
    assert_ok(context, neocog_faces_from_files(context, paths, people, 2, NULL, &faces));
    ck_assert(warnings == 1 && neocog_faces_failures(faces) == 1 && neocog_faces_count(faces) == 1);
    ck_assert_str_eq(neocog_faces_name(faces, 0), "bo");
    neocog_faces_free(faces);
    ck_assert_int_eq(neocog_faces_read(context, scratch_path("none"), NULL, &faces),
                     NEOCOG_ERROR_IO);
    ck_assert_ptr_null(faces);
}
END_TEST

static void send_frames(int descriptor, int first, int count)
{
    for (int i = first; i < first + count; i++) {
        char frame[] = "P5 1 1 255 ?";
        frame[sizeof frame - 2] = (char)i;
        ck_assert_int_eq(write(descriptor, frame, sizeof frame - 1), sizeof frame - 1);
    }
}

/* While the first frame is being answered, the rest arrive. More padding follows them than a pipe
 * holds, so by the time that it is written they have all been read. */
static int record_while_frames_arrive(void *pipe_end, const neocog_result *result)
{
    static const char padding[1 << 18];
    if (result->index == 0) {
        send_frames(*(int *)pipe_end, 1, 99);
        ck_assert_int_eq(write(*(int *)pipe_end, padding, sizeof padding), sizeof padding);
        close(*(int *)pipe_end);
    }
    return record(NULL, result);
}

START_TEST(a_live_stream_drops_stale_frames_and_keeps_the_last)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    send_frames(ends[1], 0, 1);
    neocog_scan_options options = {sizeof options, .live = 1};
    assert_ok(context, neocog_scan_stream(context, NULL, ends[0], &options,
                                          record_while_frames_arrive, &ends[1]));
    ck_assert_uint_le(seen.count, 5);
    ck_assert(seen.indices[seen.count - 1] == 99 && seen.shades[seen.count - 1] == 99);
}
END_TEST

START_TEST(a_stream_loses_no_frame_and_can_be_stopped_while_it_is_open)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    send_frames(ends[1], 0, 200);
    seen.stop_after = 200;
    ck_assert_int_eq(neocog_scan_stream(context, NULL, ends[0], NULL, record, NULL),
                     NEOCOG_CANCELLED);
    ck_assert(seen.indices[199] == 199 && seen.shades[199] == 199);
    neocog_on_progress(context, record_progress, &seen);
    ck_assert_int_eq(neocog_scan_stream(context, NULL, ends[0], NULL, record, NULL),
                     NEOCOG_CANCELLED);
    ck_assert_int_eq(neocog_scan_stream(context, NULL, -1, NULL, record, NULL),
                     NEOCOG_ERROR_ARGUMENT);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, results_come_in_order_on_any_number_of_threads, 0, 3);
    tcase_add_test(tests, shares_take_each_picture_once);
    tcase_add_test(tests, either_callback_can_stop_a_scan);
    tcase_add_test(tests, every_pixel_format_and_stride_gives_one_crop);
    tcase_add_test(tests, the_callers_boxes_are_cut_as_they_are);
    tcase_add_test(tests, files_and_ready_crops_are_named_as_recognize_names_them);
    tcase_add_test(tests, a_bad_picture_costs_a_set_only_itself);
    tcase_add_test(tests, a_live_stream_drops_stale_frames_and_keeps_the_last);
    tcase_add_test(tests, a_stream_loses_no_frame_and_can_be_stopped_while_it_is_open);
}
