/* The model file: round trips, damage, and saves and loads that go wrong. The linker wraps the
 * allocators and write() for this program. */
#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/file.h"
#include "base/random.h"
#include "neocog/store/model_file.h"
#include "tests/support/harness.h"
#include "tests/support/orl.h"

static long allocations_left = -1; /* the one that meets 0 fails */
static size_t bytes_left = SIZE_MAX;
static bool die_when_full;

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
ssize_t __real_write(int descriptor, const void *bytes, size_t count);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *memory, size_t size);
ssize_t __wrap_write(int descriptor, const void *bytes, size_t count);

static bool refuses(void)
{
    return allocations_left >= 0 && allocations_left-- == 0;
}

void *__wrap_malloc(size_t size)
{
    return refuses() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return refuses() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    return refuses() ? NULL : __real_realloc(memory, size);
}

ssize_t __wrap_write(int descriptor, const void *bytes, size_t count)
{
    if (bytes_left == 0) {
        if (die_when_full) {
            raise(SIGKILL);
        }
        errno = ENOSPC;
        return -1;
    }
    count = NCG_MIN(count, bytes_left);
    bytes_left -= bytes_left == SIZE_MAX ? 0 : count;
    return __real_write(descriptor, bytes, count);
}

/* Files of each released format, with what they must still say of datasets/orl/s2/6.png. */
static const struct {
    const char *path;
    float score;
} released[] = {{"tests/formats/v1-robust.ncg", 0.7305F},
                {"tests/formats/v1-chapter.ncg", 0.8120F},
                {"tests/formats/v1-delphi", 0.8120F}};

static neocog_context *context;

static void set_up(void)
{
    context = neocog_context_new();
}

static void tear_down(void)
{
    neocog_context_free(context);
}

static neocog_model *loaded(const char *path)
{
    neocog_model *model;
    assert_ok(context, neocog_model_load(context, path, &model));
    return model;
}

static ncg_buffer contents(const char *path)
{
    ncg_buffer bytes = {0};
    ncg_error error;
    ck_assert_msg(ncg_read_file(path, SIZE_MAX, &bytes, &error) == NEOCOG_OK, "%s", error.text);
    return bytes;
}

START_TEST(released_formats_open_whole)
{
    neocog_model *model = loaded(released[_i].path);
    neocog_faces *probe = orl_faces(context, 2, 2, 6, 6);
    int32_t person;
    neocog_candidate best;
    assert_ok(context,
              neocog_recognize(context, model, neocog_faces_crops(probe), NULL, &person, &best));
    ck_assert_str_eq(neocog_model_name(model, best.person), "Zoë");
    ck_assert_float_eq_tol(best.score, released[_i].score, 1e-3F);
    if (strstr(released[_i].path, ".ncg")) {
        ncg_buffer original = contents(released[_i].path);
        ncg_buffer again = saved_bytes(context, model);
        ck_assert(same_bytes(original, again));
        ncg_buffer_release(&original);
        ncg_buffer_release(&again);
    }
    neocog_faces_free(probe);
    neocog_model_free(model);
}
END_TEST

static void assert_refused(const void *bytes, size_t size, const char *cause)
{
    const char *path = scratch_file("damaged.ncg", bytes, size);
    neocog_model *model;
    ck_assert_int_ne(neocog_model_load(context, path, &model), NEOCOG_OK);
    ck_assert_ptr_null(model);
    assert_contains(neocog_error(context), path);
    assert_contains(neocog_error(context), cause);
}

START_TEST(damage_is_refused_with_its_cause)
{
    ncg_buffer file = contents(released[_i].path);
    ncg_random random = {(uint64_t)_i};
    size_t body = file.size - sizeof(ncg_model_header);
    for (int trial = 0; trial < 40; trial++) {
        assert_refused(file.data,
                       trial < 30 ? (size_t)trial + 1 : ncg_random_below(&random, body) + 1,
                       "cut short");
        uint8_t *byte = file.data + sizeof(ncg_model_header) + ncg_random_below(&random, body);
        *byte ^= 1U << trial % 8;
        assert_refused(file.data, file.size, "checksum");
        *byte ^= 1U << trial % 8;
    }
    assert_refused("", 0, "empty");
    assert_refused("P5 1 1 255 x", 12, "not a neocog model");
    assert_refused(file.data, file.size + 1, "altered");

    ncg_model_header *header = (ncg_model_header *)file.data;
    char *text = (char *)(header + 1);
    memcpy(text + strlen(text) + 1, &(float){NAN}, sizeof(float));
    header->checksum = ncg_crc32(0, text, body);
    assert_refused(file.data, file.size, "NaN");
    header->version = NCG_LATEST_VERSION + 1;
    assert_refused(file.data, file.size, "later neocog");
    ncg_buffer_release(&file);
}
END_TEST

static int files_in(const char *folder)
{
    DIR *listing = opendir(folder);
    ck_assert_ptr_nonnull(listing);
    int count = -2;
    while (readdir(listing)) {
        count++;
    }
    closedir(listing);
    return count;
}

START_TEST(a_kill_or_a_full_disk_leaves_the_earlier_model)
{
    ncg_buffer earlier = contents(released[1].path);
    const char *path = scratch_file("model.ncg", earlier.data, earlier.size);
    neocog_model *model = loaded(released[0].path);
    ncg_buffer later = contents(released[0].path);
    size_t room = (later.size - 1) * (size_t)_i / 4;

    bytes_left = room;
    neocog_status status = neocog_model_save(context, model, path);
    bytes_left = SIZE_MAX;
    ck_assert_int_eq(status, NEOCOG_ERROR_IO);
    assert_contains(neocog_error(context), "make room");
    ck_assert_int_eq(files_in(scratch_path("")), 1);

    pid_t child = fork();
    if (child == 0) {
        bytes_left = room;
        die_when_full = true;
        _exit(neocog_model_save(context, model, path));
    }
    int ending = 0;
    waitpid(child, &ending, 0);
    ck_assert(WIFSIGNALED(ending));
    ncg_buffer now = contents(path);
    ck_assert(same_bytes(now, earlier));
    ncg_buffer_release(&now);
    ncg_buffer_release(&later);
    ncg_buffer_release(&earlier);
    neocog_model_free(model);
}
END_TEST

START_TEST(a_full_disk_leaves_the_earlier_repository)
{
    neocog_model *small = loaded(released[2].path);
    neocog_model *large = loaded(NULL);
    const char *folder = scratch_path("repository");
    assert_ok(context, neocog_model_export(context, small, folder, NEOCOG_SINGLE));
    bytes_left = 1000000;
    neocog_status status = neocog_model_export(context, large, folder, NEOCOG_SINGLE);
    bytes_left = SIZE_MAX;
    ck_assert_int_eq(status, NEOCOG_ERROR_IO);
    neocog_model *now = loaded(folder);
    ck_assert_uint_eq(neocog_model_features(now), neocog_model_features(small));
    ck_assert_int_eq(files_in(folder), 9);
    neocog_model_free(now);
    neocog_model_free(large);
    neocog_model_free(small);
}
END_TEST

/* LeakSanitizer sees to it that each failure also releases what it had. */
START_TEST(each_allocation_may_fail_while_loading_and_running)
{
    static const uint8_t crop[NEOCOG_CROP_BYTES];
    assert_ok(context, neocog_set(context, "threads", "1"));
    long failures = 0;
    for (bool met = true; met; failures++) {
        neocog_model *model;
        int32_t person;
        allocations_left = failures;
        neocog_status status = neocog_model_load(context, released[_i].path, &model);
        bool kept = model != NULL;
        if (status == NEOCOG_OK) {
            status =
                neocog_recognize(context, model, (neocog_crops){crop, 1, 0}, NULL, &person, NULL);
        } else {
            met = strstr(neocog_error(context), released[_i].path) != NULL;
        }
        bool failed = allocations_left < 0;
        allocations_left = -1;
        ck_assert(met && (kept || status != NEOCOG_OK));
        ck_assert_int_eq(status, failed ? NEOCOG_ERROR_MEMORY : NEOCOG_OK);
        neocog_model_free(model);
        met = failed;
    }
    ck_assert_int_gt(failures, 20);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, released_formats_open_whole, 0, NCG_COUNT(released));
    tcase_add_loop_test(tests, damage_is_refused_with_its_cause, 0, 2);
    tcase_add_loop_test(tests, a_kill_or_a_full_disk_leaves_the_earlier_model, 0, 5);
    tcase_add_test(tests, a_full_disk_leaves_the_earlier_repository);
    tcase_add_loop_test(tests, each_allocation_may_fail_while_loading_and_running, 0,
                        NCG_COUNT(released));
}
