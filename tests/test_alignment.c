/* From pixels to an aligned face: shrinking, warping, five points, quality, and YuNet. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "neocog/face/quality.h"
#include "neocog/face/search.h"
#include "neocog/fetch/pretrained.h"
#include "neocog/picture/exposure.h"
#include "neocog/picture/load.h"
#include "neocog/picture/shrink.h"
#include "tests/support/harness.h"

static ncg_picture filled(int width, int height, int channels, int level)
{
    ncg_picture picture = {0};
    ck_assert(ncg_picture_shape(&picture, width, height, channels));
    memset(picture.pixels, level, picture.capacity);
    return picture;
}

/* In warm colours, if the scene has any. */
static void paste(const char *path, int left, int top, ncg_picture *scene)
{
    static const int eighths[] = {8, 6, 5};
    ncg_loader loader = {0};
    ncg_error error;
    ck_assert_int_eq(ncg_load(&loader, &(ncg_source){.path = path}, &error), NEOCOG_OK);
    for (int y = 0; y < loader.height; y++) {
        for (int x = 0; x < loader.width; x++) {
            for (int channel = 0; channel < NCG_MIN(scene->channels, 3); channel++) {
                ncg_picture_at(scene, left + x, top + y)[channel] =
                    (uint8_t)(*ncg_picture_at(&loader.picture, x, y) * eighths[channel] / 8);
            }
        }
    }
    ncg_loader_release(&loader);
}

START_TEST(shrinking_is_close_to_the_exact_average)
{
    static const ncg_size sizes[] = {{90, 60}, {45, 30}, {61, 17}, {7, 5}, {1, 1}, {120, 77}};
    const neocog_box box = {7, 9, 90, 60};
    int channels = _i == 0 ? 1 : 3;
    ncg_picture source = filled(97, 69, channels, 0);
    for (size_t i = 0; i < source.capacity; i++) {
        source.pixels[i] = (uint8_t)(i * i * 2654435761U >> 13);
    }
    ncg_buffer scratch = {0};
    ncg_resizer resizer = {0};
    for (const ncg_size *size = sizes; size < sizes + NCG_COUNT(sizes); size++) {
        ncg_picture quick = filled(size->width, size->height, channels, 0);
        ncg_picture exact = filled(size->width, size->height, channels, 0);
        ck_assert(ncg_shrink(&scratch, &source, box, &quick));
        ck_assert(ncg_resize(&resizer, &source, box, &exact));
        for (size_t i = 0; i < quick.capacity; i++) {
            ck_assert_int_le(abs(quick.pixels[i] - exact.pixels[i]), 2);
        }
        ncg_picture_release(&quick);
        ncg_picture_release(&exact);
    }
    ncg_picture_release(&source);
    ncg_buffer_release(&scratch);
    ncg_resizer_release(&resizer);
}
END_TEST

/* Red and green tell a pixel's place, and blue is a chequer too fine for the frame to show. */
START_TEST(a_frame_has_its_points_where_the_face_has_them)
{
    const ncg_frame frame = {24, 30, 3, .points = {{7, 11}, {16, 11}, {12, 16}, {8, 21}, {15, 21}}};
    const double zoom = _i == 0 ? 0.8 : 4.3;
    ncg_picture source = filled(256, 256, 3, 0);
    for (int y = 0; y < 256; y++) {
        for (int x = 0; x < 256; x++) {
            memcpy(ncg_picture_at(&source, x, y), (uint8_t[]){x, y, (x + y) % 2 * 200}, 3);
        }
    }
    ncg_points points;
    for (int i = 0; i < NCG_POINTS; i++) {
        points.at[i][0] = frame.points[i][0];
        points.at[i][1] = frame.points[i][1];
    }
    points = ncg_points_from((ncg_region){130, 50, zoom, zoom, 0.7}, &points);
    ncg_warper warper = {0};
    ncg_picture aligned = filled(frame.width, frame.height, 3, 0);
    ncg_size size = {frame.width, frame.height};
    ncg_view view = ncg_view_of_region(&source, ncg_frame_region(&frame, &points), size);
    ck_assert(ncg_draw_view(&warper, &view, &aligned));
    for (int i = 0; i < NCG_POINTS; i++) {
        const uint8_t *pixel =
            ncg_picture_at(&aligned, (int)frame.points[i][0], (int)frame.points[i][1]);
        ck_assert_double_eq_tol(pixel[0] + 0.5, points.at[i][0], 1);
        ck_assert_double_eq_tol(pixel[1] + 0.5, points.at[i][1], 1);
        ck_assert(zoom < 1 || abs(pixel[2] - 100) <= 6);
    }
    view = ncg_view_of_region(&source, (ncg_region){-500, 0, 240, 300, 1}, size);
    ck_assert(ncg_draw_view(&warper, &view, &aligned));
    ck_assert_mem_eq(aligned.pixels, ((uint8_t[]){120, 120, 120}), 3);
    ncg_picture_release(&aligned);
    ncg_picture_release(&source);
    ncg_warper_release(&warper);
}
END_TEST

START_TEST(only_a_picture_without_highlights_is_brightened)
{
    ncg_picture picture = filled(20, 20, 1, 10);
    picture.pixels[0] = 40;
    ncg_brighten(&picture);
    ck_assert_mem_eq(picture.pixels, ((uint8_t[]){200, 50}), 2);
    picture.pixels[0] = 120;
    ncg_brighten(&picture);
    ck_assert_mem_eq(picture.pixels, ((uint8_t[]){120, 50}), 2);
    ncg_picture_release(&picture);
}
END_TEST

START_TEST(quality_falls_with_size_blur_pose_and_doubt)
{
    ncg_picture face = filled(92, 112, 1, 0);
    ncg_picture small = filled(23, 28, 1, 0);
    ncg_picture tiny = filled(9, 11, 1, 0);
    ncg_picture blurred = filled(92, 112, 1, 0);
    ncg_buffer scratch = {0};
    paste("datasets/orl/s1/1.png", 0, 0, &face);
    ck_assert(ncg_shrink(&scratch, &face, (neocog_box){0, 0, 92, 112}, &small));
    ck_assert(ncg_shrink(&scratch, &face, (neocog_box){0, 0, 92, 112}, &tiny));
    ncg_cut_region(&tiny, (ncg_region){4.5, 5.5, 9, 11, 0}, &blurred);
    ncg_points points = ncg_usual_points((ncg_region){45, 64, 88, 88, 0});
    ncg_points nearer = ncg_points_from((ncg_region){.width = 0.25}, &points);
    ncg_points aside = points;
    aside.at[2][0] += 20;
    ck_assert_double_gt(ncg_quality(&face, &points, 0.93), 0.9);
    ck_assert_double_lt(ncg_quality(&small, &nearer, 0.93), 0.5);
    ck_assert_double_lt(ncg_quality(&blurred, &points, 0.93), 0.5);
    ck_assert_double_lt(ncg_quality(&face, &aside, 0.93), 0.5);
    ck_assert_double_lt(ncg_quality(&face, &points, 0.8), 0.5);
    ncg_picture_release(&face);
    ncg_picture_release(&small);
    ncg_picture_release(&tiny);
    ncg_picture_release(&blurred);
    ncg_buffer_release(&scratch);
}
END_TEST

/* What FaceDetectorYN of OpenCV 5.1 gave for this scene, with thresholds of 0.7 and 0.3. The OpenCV
 * of most systems is too old to run the file. */
static const ncg_hit OPENCV_HITS[] = {
    {202.60F,
     143.62F,
     67.48F,
     81.57F,
     {{221.13F, 173.76F},
      {252.12F, 172.56F},
      {238.22F, 189.02F},
      {225.49F, 203.22F},
      {252.32F, 201.98F}},
     0.9375F},
    {31.06F,
     45.45F,
     71.79F,
     91.13F,
     {{50.52F, 79.62F}, {81.35F, 78.52F}, {67.06F, 95.77F}, {55.53F, 110.63F}, {82.69F, 110.19F}},
     0.9265F}};

static void assert_near(const ncg_hit *hit, const ncg_hit *expected, float pixels)
{
    ck_assert_float_eq_tol(hit->x, expected->x, 2 * pixels);
    ck_assert_float_eq_tol(hit->y, expected->y, 2 * pixels);
    ck_assert_float_eq_tol(hit->width, expected->width, 2 * pixels);
    ck_assert_float_eq_tol(hit->height, expected->height, 2 * pixels);
    for (int k = 0; k < 2 * NCG_POINTS; k++) {
        ck_assert_float_eq_tol(hit->points[k / 2][k % 2], expected->points[k / 2][k % 2], pixels);
    }
    ck_assert_float_eq_tol(hit->score, expected->score, pixels / 100);
}

static void assert_network_agrees(ncg_detector *detector, const ncg_picture *scene)
{
    ncg_error error;
    ncg_view view = ncg_whole_view(scene);
    ck_assert_int_eq(
        ncg_yunet_run(&detector->yunet, &view, view.size, 0.7F, &detector->hits, &error),
        NEOCOG_OK);
    ncg_hit *hits = (ncg_hit *)detector->hits.data;
    size_t kept = 0;
    for (size_t i = 0; i < detector->hits.size / sizeof *hits; i++) {
        bool suppressed = false;
        for (size_t j = 0; j < kept; j++) {
            suppressed |= ncg_hits_overlap(&hits[j], &hits[i]);
        }
        if (!suppressed) {
            hits[kept++] = hits[i];
        }
    }
    ck_assert_uint_eq(kept, 2);
    assert_near(&hits[0], &OPENCV_HITS[0], 0.01F);
    assert_near(&hits[1], &OPENCV_HITS[1], 0.01F);
}

/* It looks at each face at another scale, and so gives nearly the same. */
static void assert_search_agrees(ncg_detector *detector, const ncg_picture *scene)
{
    ncg_error error;
    ck_assert_int_eq(ncg_find_faces(detector, scene, 40, NCG_SEARCH_LATEST, &error), NEOCOG_OK);
    size_t count;
    const ncg_sighting *faces = ncg_sightings(detector, &count);
    ck_assert_uint_eq(count, 2);
    for (size_t i = 0; i < count; i++) {
        neocog_box box = ncg_box_of(&faces[i], scene, (ncg_size){scene->width, scene->height});
        ncg_hit hit = {(float)box.x, (float)box.y, (float)box.width, (float)box.height,
                       .score = (float)ncg_confidence(detector, &faces[i])};
        for (int k = 0; k < 2 * NCG_POINTS; k++) {
            hit.points[k / 2][k % 2] = (float)faces[i].points.at[k / 2][k % 2];
        }
        assert_near(&hit, &OPENCV_HITS[1 - i], 3);
    }
}

START_TEST(yunet_gives_the_boxes_and_points_that_opencv_does)
{
    ncg_picture scene = filled(320, 256, 3, 120);
    paste("datasets/orl/s2/1.png", 20, 30, &scene);
    paste("datasets/orl/s7/3.png", 190, 120, &scene);
    neocog_context *context = neocog_context_new();
    neocog_graph *graph;
    ncg_error error;
    assert_ok(context, neocog_set(context, "backend", _i == 0 ? "reference" : "cpu"));
    ck_assert_int_eq(ncg_load_yunet(context, NCG_YUNET, &graph, &error), NEOCOG_OK);
    ncg_detector detector = {0};
    ncg_detector_open_yunet(&detector, context, graph);
    assert_network_agrees(&detector, &scene);
    assert_search_agrees(&detector, &scene);
    ncg_detector_release(&detector);
    neocog_graph_free(graph);
    neocog_context_free(context);
    ncg_picture_release(&scene);
}
END_TEST

void add_tests(TCase *tests)
{
    char path[PATH_MAX];
    ncg_error error;
    if (ncg_pretrained_find(ncg_pretrained_named(NCG_YUNET), path, &error) == NEOCOG_OK) {
        tcase_add_loop_test(tests, yunet_gives_the_boxes_and_points_that_opencv_does, 0, 2);
    } else {
        skip_tests("YuNet", error.text);
    }
    tcase_add_loop_test(tests, shrinking_is_close_to_the_exact_average, 0, 2);
    tcase_add_loop_test(tests, a_frame_has_its_points_where_the_face_has_them, 0, 2);
    tcase_add_test(tests, only_a_picture_without_highlights_is_brightened);
    tcase_add_test(tests, quality_falls_with_size_blur_pose_and_doubt);
}
