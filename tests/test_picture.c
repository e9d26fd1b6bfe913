/* Resizing, turning, cutting out, and the memory budget. */
#include <dirent.h>
#include <dlfcn.h>
#include <math.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#include "base/random.h"
#include "base/threads.h"
#include "neocog/face/region.h"
#include "neocog/face/search.h"
#include "neocog/picture/budget.h"
#include "neocog/picture/load.h"
#include "tests/support/harness.h"

static ncg_picture random_picture(ncg_random *random, int largest, int channels)
{
    ncg_picture picture = {0};
    int width = 1 + (int)ncg_random_below(random, (size_t)largest);
    int height = 1 + (int)ncg_random_below(random, (size_t)largest);
    ck_assert(ncg_picture_shape(&picture, width, height, channels));
    for (size_t i = 0; i < picture.capacity; i++) {
        picture.pixels[i] = (uint8_t)ncg_random_bits(random);
    }
    return picture;
}

/* Of source pixel `from` and target pixel `to`, in units that make both sizes whole. */
static long overlap(long from, long from_count, long to, long to_count)
{
    return NCG_MAX(NCG_MIN((from + 1) * to_count, (to + 1) * from_count) -
                       NCG_MAX(from * to_count, to * from_count),
                   0);
}

static int area_average(const ncg_picture *source, const ncg_picture *target, size_t sample)
{
    int channel = (int)(sample % target->channels);
    long pixel = (long)(sample / target->channels);
    long sum = 0;
    for (int y = 0; y < source->height; y++) {
        long down = overlap(y, source->height, pixel / target->width, target->height);
        for (int x = 0; down > 0 && x < source->width; x++) {
            sum += down * overlap(x, source->width, pixel % target->width, target->width) *
                   ncg_picture_at(source, x, y)[channel];
        }
    }
    long area = (long)source->width * source->height;
    return (int)((sum + area / 2) / area);
}

START_TEST(resizing_is_the_exact_area_average)
{
    ncg_random random = {1};
    ncg_resizer resizer = {0};
    for (int trial = 0; trial < 200; trial++) {
        int channels = trial % 2 ? 3 : 1;
        ncg_picture source = random_picture(&random, trial < 100 ? 4 : 120, channels);
        ncg_picture target = random_picture(&random, trial < 100 ? 4 : 40, channels);
        ck_assert(ncg_resize(&resizer, &source, (neocog_box){0, 0, source.width, source.height},
                             &target));
        size_t wrong = 0;
        for (size_t i = 0; i < target.capacity; i++) {
            wrong += target.pixels[i] != area_average(&source, &target, i);
        }
        ck_assert_uint_eq(wrong, 0);
        ncg_picture_release(&source);
        ncg_picture_release(&target);
    }
    ncg_resizer_release(&resizer);
}
END_TEST

START_TEST(each_orientation_is_as_exif_defines_it)
{
    static const char *const upright[] = {"abcdef", "cbafed", "fedcba", "defabc",
                                          "adbecf", "daebfc", "fcebda", "cfbead"};
    for (int orientation = 1; orientation <= 8; orientation++) {
        ncg_picture picture = {0};
        ck_assert(ncg_picture_shape(&picture, 3, 2, 1));
        memcpy(picture.pixels, upright[0], picture.capacity);
        ck_assert(ncg_turn_upright(&picture, orientation));
        ck_assert_int_eq(picture.width, orientation < 5 ? 3 : 2);
        ck_assert_mem_eq(picture.pixels, upright[orientation - 1], 6);
        ncg_picture_release(&picture);
    }
}
END_TEST

START_TEST(a_region_is_cut_out_upright_with_the_edge_repeated)
{
    ncg_picture source = {(uint8_t *)"abcdef", 3, 2, .channels = 1};
    uint8_t cut[6];
    ncg_cut_region(&source, (ncg_region){1.5, 1, 2, 3, M_PI / 2},
                   &(ncg_picture){cut, 2, 3, .channels = 1});
    ck_assert_mem_eq(cut, "cfbead", 6);
    ncg_cut_region(&source, (ncg_region){3.5, 0, 3, 2, 0},
                   &(ncg_picture){cut, 3, 2, .channels = 1});
    ck_assert_mem_eq(cut, "cccccc", 6);
}
END_TEST

static ncg_region random_region(ncg_random *random)
{
    double values[5];
    for (size_t i = 0; i < NCG_COUNT(values); i++) {
        values[i] = 0.5 + 3 * ncg_random_unit(random);
    }
    return (ncg_region){values[0], values[1], values[2], values[3], values[4]};
}

START_TEST(within_undoes_from)
{
    ncg_random random = {2};
    for (int trial = 0; trial < 100; trial++) {
        ncg_region outer = random_region(&random);
        ncg_region inner = random_region(&random);
        ncg_region again = ncg_region_within(outer, ncg_region_from(outer, inner));
        ck_assert_double_le(fabs(again.x - inner.x) + fabs(again.y - inner.y) +
                                fabs(again.width - inner.width) +
                                fabs(again.height - inner.height) + fabs(again.angle - inner.angle),
                            1e-12);
    }
}
END_TEST

START_TEST(any_crop_fits_in_its_png_and_comes_back)
{
    ncg_random random = {3};
    uint8_t crop[NEOCOG_CROP_BYTES];
    for (size_t i = 0; i < sizeof crop; i++) {
        crop[i] = (uint8_t)ncg_random_bits(&random);
    }
    neocog_context *context = neocog_context_new();
    uint8_t png[NEOCOG_CROP_PNG_BYTES];
    ncg_source source = {.bytes = png};
    assert_ok(context, neocog_crop_encode(context, crop, png, &source.size));
    ncg_loader loader = {0};
    ncg_error error;
    ck_assert_int_eq(ncg_load(&loader, &source, &error), NEOCOG_OK);
    ck_assert_mem_eq(loader.picture.pixels, crop, sizeof crop);
    ck_assert_int_eq(neocog_crop_save(context, crop, "/dev/full"), NEOCOG_ERROR_IO);
    ncg_loader_release(&loader);
    neocog_context_free(context);
}
END_TEST

typedef struct {
    ncg_budget budget;
    atomic_int inside, crowded;
} turnstile;

/* Each holds a little when it asks for more than there is, as a thread does that has read a file.
 */
static void pass_through(void *shared, size_t index, int worker)
{
    (void)index, (void)worker;
    turnstile *self = shared;
    ncg_claim claim = {.budget = &self->budget};
    ncg_claim_more(&claim, 10 << 20);
    ncg_claim_more(&claim, 300 << 20);
    self->crowded += ++self->inside > 1;
    sched_yield();
    self->inside--;
    ncg_claim_end(&claim);
}

START_TEST(large_claims_take_turns_and_never_deadlock)
{
    turnstile gate = {.budget = NCG_BUDGET_INIT};
    ncg_threads *threads = ncg_threads_new(6);
    ncg_parallel(threads, 200, pass_through, &gate);
    ck_assert_int_eq(gate.crowded, 0);
    ck_assert_uint_eq(gate.budget.used, 0);
    ncg_threads_free(threads);
}
END_TEST

static int count_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    ck_assert_ptr_nonnull(tasks);
    int count = 0;
    for (const struct dirent *task; (task = readdir(tasks));) {
        count += task->d_name[0] != '.';
    }
    closedir(tasks);
    return count;
}

/* The test stands for a program that uses OpenCV itself, and reaches it by its C++ names. */
START_TEST(opencv_keeps_its_thread_count_and_starts_none_for_us)
{
    const ncg_opencv *opencv;
    ncg_error error;
    Dl_info module;
    ck_assert(ncg_opencv_load(&opencv, &error) == NEOCOG_OK && dladdr(opencv, &module));
    void *library = dlopen(module.dli_fname, RTLD_NOW);
    void (*set_count)(int) = (void (*)(int))dlsym(library, "_ZN2cv13setNumThreadsEi");
    int (*get_count)(void) = (int (*)(void))dlsym(library, "_ZN2cv13getNumThreadsEv");
    ck_assert(set_count && get_count);
    set_count(3);
    int count = get_count();

    ncg_detector detector = {0};
    ncg_picture picture = {0};
    ck_assert(ncg_picture_shape(&picture, 320, 240, 1));
    memset(picture.pixels, 120, picture.capacity);
    ck_assert_int_eq(ncg_detector_open_opencv(&detector, "", &error), NEOCOG_OK);
    int running = count_threads();
    ck_assert_int_eq(ncg_find_faces(&detector, &picture, 24, NCG_SEARCH_PLAIN, &error), NEOCOG_OK);
    ck_assert_int_eq(count_threads(), running);
    ck_assert_int_eq(get_count(), count);
    ncg_detector_release(&detector);
    ck_assert_int_eq(get_count(), count);
    ncg_picture_release(&picture);
    dlclose(library);
}
END_TEST

void add_tests(TCase *tests)
{
    const ncg_opencv *opencv;
    ncg_error error;
    char cascade[PATH_MAX];
    if (ncg_opencv_load(&opencv, &error) == NEOCOG_OK &&
        ncg_find_cascade(opencv, cascade, &error) == NEOCOG_OK) {
        tcase_add_test(tests, opencv_keeps_its_thread_count_and_starts_none_for_us);
    } else {
        skip_tests("OpenCV's threads", error.text);
    }
    tcase_add_test(tests, resizing_is_the_exact_area_average);
    tcase_add_test(tests, each_orientation_is_as_exif_defines_it);
    tcase_add_test(tests, a_region_is_cut_out_upright_with_the_edge_repeated);
    tcase_add_test(tests, within_undoes_from);
    tcase_add_test(tests, any_crop_fits_in_its_png_and_comes_back);
    tcase_add_test(tests, large_claims_take_turns_and_never_deadlock);
}
