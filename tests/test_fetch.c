/* SHA-256, the models' folder, and the order of addresses. Nothing here opens a connection: a
 * stand-in takes the downloader's place. tests/cli/test_fetch.py has the real one. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "neocog/fetch/fetch.h"
#include "tests/support/harness.h"

#define OF_ABC "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"

static ncg_error error;

/* `_i` is 1 for the plain code, and 0 for what this processor is best at. */
START_TEST(sha256_gives_the_standards_examples)
{
    static const struct {
        const char *piece;
        int repeats;
        const char *hash;
    } examples[] = {
        {"", 1, "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"},
        {"abc", 1, OF_ABC},
        {"abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq", 1,
         "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1"},
        {"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", 12500,
         "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0"}};
    for (size_t i = 0; i < NCG_COUNT(examples); i++) {
        ncg_sha256 sum = ncg_sha256_start();
        sum.plain |= _i;
        for (int repeat = 0; repeat < examples[i].repeats; repeat++) {
            ncg_sha256_add(&sum, examples[i].piece, strlen(examples[i].piece));
        }
        ncg_hash hash = ncg_sha256_finish(&sum);
        ck_assert_str_eq(hash.text, examples[i].hash);
    }
}
END_TEST

static void assert_folder(const char *expected)
{
    char folder[PATH_MAX];
    ck_assert_int_eq(ncg_models_folder(folder, &error), NEOCOG_OK);
    ck_assert_str_eq(folder, expected);
}

START_TEST(the_folder_follows_the_environment)
{
    setenv("HOME", "/home/ana", 1);
    setenv("XDG_CACHE_HOME", "/cache", 1);
    setenv("NEOCOG_MODELS", "here", 1);
    assert_folder("here");
    setenv("NEOCOG_MODELS", "", 1);
    assert_folder("/cache/neocog");
    setenv("XDG_CACHE_HOME", "relative", 1);
    assert_folder("/home/ana/.cache/neocog");
    unsetenv("HOME");
    char folder[PATH_MAX];
    ck_assert_int_eq(ncg_models_folder(folder, &error), NEOCOG_ERROR_IO);
    assert_contains(error.text, "NEOCOG_MODELS");
}
END_TEST

START_TEST(a_missing_or_wrong_model_says_how_to_get_it)
{
    setenv("NEOCOG_MODELS", scratch_path("models"), 1);
    char path[PATH_MAX];
    ck_assert_int_eq(ncg_pretrained_find(ncg_pretrained_named("resnet29"), path, &error),
                     NEOCOG_ERROR_IO);
    assert_contains(error.text, "`neocog fetch resnet29` (22 MB, licence: public domain");
    scratch_file("models/face_detection_yunet_2026may.onnx", "abc", 3);
    ck_assert_int_eq(ncg_pretrained_find(ncg_pretrained_named("yunet"), path, &error),
                     NEOCOG_ERROR_FORMAT);
    assert_contains(error.text, "`neocog fetch yunet` (230 kB, licence: MIT)");
}
END_TEST

static ncg_hash hash_of(const char *path)
{
    ncg_hash hash;
    ck_assert_msg(ncg_hash_file(path, &hash, &error) == NEOCOG_OK, "%s", error.text);
    return hash;
}

static void change_byte(const char *path, off_t at, char byte)
{
    int file = open(path, O_WRONLY);
    ck_assert_int_eq(pwrite(file, &byte, 1, at), 1);
    close(file);
}

START_TEST(a_hash_is_remembered_until_its_file_changes)
{
    static const uint8_t zeros[1 << 20];
    setenv("XDG_CACHE_HOME", scratch_path("cache"), 1);
    const char *path = scratch_file("large", zeros, sizeof zeros);
    struct stat before;
    ck_assert_int_eq(stat(path, &before), 0);
    ncg_hash first = hash_of(path);
    ck_assert_msg(access(scratch_path("cache"), F_OK) != 0 || time(NULL) > before.st_ctime + 2,
                  "a file that is still young has a record");
    sleep(3);
    hash_of(path);

    /* A forged digit shows that the record is what answers. */
    char record[PATH_MAX];
    struct stat about;
    snprintf(record, sizeof record, "%s/%d", scratch_path("cache/neocog-checksums"),
             (int)(before.st_ino % 251));
    ck_assert_int_eq(stat(record, &about), 0);
    ck_assert_int_ne(first.text[63], '0');
    change_byte(record, about.st_size - 1, '0');
    ck_assert_int_eq(hash_of(path).text[63], '0');

    /* The same size and time of writing, as `cp -p` would leave them. */
    change_byte(path, 7, 1);
    const struct timespec times[] = {before.st_atim, before.st_mtim};
    ck_assert_int_eq(utimensat(AT_FDCWD, path, times, 0), 0);
    ck_assert_int_ne(memcmp(hash_of(path).text, first.text, 63), 0);
}
END_TEST

static ncg_buffer asked; /* each address, and a space */

/* An address that begins with "serve:" answers with the rest of itself. */
static bool pretend_to_get(const ncg_download *download, char cause[NCG_CAUSE_BYTES])
{
    ncg_buffer_printf(&asked, "%s ", download->address);
    snprintf(cause, NCG_CAUSE_BYTES, "out of reach");
    return strncmp(download->address, "serve:", 6) == 0 &&
           download->take(download->user, download->address + 6, 3);
}

static neocog_status download(const ncg_pretrained *model, const char *mirror)
{
    static const ncg_downloader stand_in = {.get = pretend_to_get};
    neocog_context *context = neocog_context_new();
    ncg_buffer_release(&asked);
    neocog_status status =
        ncg_download_model(context, &stand_in, model, mirror, scratch_path("file"));
    error = context->error;
    neocog_context_free(context);
    ck_assert_int_eq(access(scratch_path("file"), F_OK) == 0, status == NEOCOG_OK);
    return status;
}

START_TEST(addresses_are_tried_until_one_gives_the_model)
{
    ncg_pretrained model = {.name = "abc", .file = "abc.onnx", .bytes = 3, .sha256 = OF_ABC};
    model.addresses[0] = "serve:abd.onnx";
    model.addresses[1] = "serve:abc.onnx";
    ck_assert_int_eq(download(&model, NULL), NEOCOG_OK);
    ck_assert_str_eq((char *)asked.data, "serve:abd.onnx serve:abc.onnx ");
    model.addresses[0] = model.addresses[1];
    ck_assert_int_eq(download(&model, NULL), NEOCOG_OK);
    ck_assert_str_eq((char *)asked.data, "serve:abc.onnx ");
}
END_TEST

START_TEST(the_zoo_is_asked_for_a_commit_and_then_for_main)
{
    const ncg_pretrained *model = ncg_pretrained_named(_i ? "sface" : "yunet");
    ck_assert_int_eq(download(model, NULL), NEOCOG_ERROR_IO);
    char commit[41];
    char first[200];
    char second[200];
#define ZOO "https://media.githubusercontent.com/media/opencv/opencv_zoo/"
    ck_assert_int_eq(sscanf((char *)asked.data, ZOO "%40[0-9a-f]/%199s " ZOO "main/%199s", commit,
                            first, second),
                     3);
    ck_assert_str_eq(first, second);
    ck_assert_str_eq(strrchr(first, '/') + 1, model->file);
    assert_contains(error.text, model->addresses[0]);
    assert_contains(error.text, model->addresses[1]);
    assert_contains(error.text, scratch_path("file"));
}
END_TEST

START_TEST(a_mirror_is_asked_in_place_of_the_makers)
{
    ck_assert_int_eq(download(ncg_pretrained_named("yunet"), "mirror/"), NEOCOG_ERROR_IO);
    ck_assert_str_eq((char *)asked.data, "mirror/face_detection_yunet_2026may.onnx ");
    ck_assert_int_eq(download(ncg_pretrained_named("resnet29"), "mirror"), NEOCOG_ERROR_IO);
    ck_assert_str_eq((char *)asked.data, "mirror/dlib_face_recognition_resnet_model_v1.dat "
                                         "mirror/dlib_face_recognition_resnet_model_v1.dat.bz2 ");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, sha256_gives_the_standards_examples, 0, 2);
    tcase_add_test(tests, the_folder_follows_the_environment);
    tcase_add_test(tests, a_missing_or_wrong_model_says_how_to_get_it);
    tcase_add_test(tests, a_hash_is_remembered_until_its_file_changes);
    tcase_add_test(tests, addresses_are_tried_until_one_gives_the_model);
    tcase_add_loop_test(tests, the_zoo_is_asked_for_a_commit_and_then_for_main, 0, 2);
    tcase_add_test(tests, a_mirror_is_asked_in_place_of_the_makers);
}
