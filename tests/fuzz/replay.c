/* Linked with a fuzz target as replay_NAME, this runs its seeds and kept findings as tests. */
#include <errno.h>
#include <glob.h>
#include <string.h>

#include "base/file.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/harness.h"

#ifndef SEED_FOLDER
#define SEED_FOLDER "build/seeds"
#endif

enum { CUTS = 32 };

static void find_inputs(glob_t *inputs)
{
    const char *const folders[] = {SEED_FOLDER, "tests/fuzz/findings"};
    for (size_t i = 0; i < NCG_COUNT(folders); i++) {
        char pattern[PATH_MAX];
        snprintf(pattern, sizeof pattern, "%s/%s/*", folders[i],
                 program_invocation_short_name + strlen("replay_"));
        glob(pattern, i > 0 ? GLOB_APPEND : 0, NULL, inputs);
    }
}

/* From a block of just that size, so that a sanitizer sees any reading past it. */
static void run_target(const uint8_t *bytes, size_t size)
{
    uint8_t *copy = malloc(NCG_MAX(size, 1));
    ck_assert_ptr_nonnull(copy);
    memcpy(copy, bytes, size);
    ck_assert_int_eq(LLVMFuzzerTestOneInput(copy, size), 0);
    free(copy);
}

START_TEST(inputs_hold_whole_and_cut_short)
{
    glob_t inputs = {0};
    find_inputs(&inputs);
    ck_assert_uint_gt(inputs.gl_pathc, 0);
    ncg_buffer file = {0};
    for (size_t i = 0; i < inputs.gl_pathc; i++) {
        ncg_error error;
        ck_assert_msg(ncg_read_file(inputs.gl_pathv[i], SIZE_MAX, &file, &error) == NEOCOG_OK, "%s",
                      error.text);
        for (size_t cut = 0; cut <= CUTS; cut++) {
            run_target(file.data, file.size * cut / CUTS);
        }
    }
    ncg_buffer_release(&file);
    globfree(&inputs);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, inputs_hold_whole_and_cut_short);
}
