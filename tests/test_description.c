/* Wrong descriptions get their line and cause; right ones may be typed in many ways. */
#include <stdio.h>

#include "base/file.h"
#include "neocog/network/network.h"
#include "tests/support/harness.h"
#include "tests/support/orl.h"

/* The fault is expected at the line that holds `at`. */
static const struct {
    const char *network, *old, *new, *at, *cause;
} faults[] = {
    {"chapter", "planes = 51", "planes = many", "many", "not a number"},
    {"chapter", "planes = 51", "planes = 2.5", "2.5", "whole number"},
    {"chapter", "planes = 51", "planes = 0", "planes = 0", "limits are 1 and 1024"},
    {"chapter", "planes = 51", "planes = 99999999999", "9999", "limits are 1 and 1024"},
    {"chapter", "active = 0.15", "active = 0,15", "0,15", "not a number"},
    {"chapter", "active = 0.15", "active = nan", "nan", "not a number"},
    {"chapter", "active = 0.15", "active = 0.15\nactive = 0.3", "active = 0.3", "twice"},
    {"chapter", "active = 0.15", "active = 0.15\ncolour = red", "colour", "no meaning"},
    {"chapter", "active = 0.15", "active 0.15", "active 0.15", "neither"},
    {"chapter", "active = 0.15", "", "# stage 2", "no `active`"},
    {"chapter", "side = 14", "side = 22", "side = 22", "whose side is 21"},
    {"chapter", "window = 3", "window = 5", "d = 0.81", "9 numbers and a window of 5 needs 25"},
    {"chapter", "d = 0.81", "d = -0.81", "-0.81", "limits are 0"},
    {"chapter", "edge = inside", "edge = wrap", "wrap", "choose from: inside, zeros"},
    {"chapter", "[pool]", "[pond]", "[pond]", "must be [pool]"},
    {"chapter", "[readout]\nkind = strongest-plane", "", "[pool]\nside = 1\n", "[readout]"},
    {"robust", "planes = 96", "planes = 400", "planes = 400", "limits are"},
    {"robust", "planes = 48", "planes = 97", "planes = 97", "limits are 1 and 96"},
    {"robust", "side = 10", "side = 57", "[readout]", "last layer"},
    {"robust", "1.05   0.05", "0   0.05", "moves =", "zoom"},
    {"robust", "whitened-windows", "seed-cells", "seed-cells", "choose from: whitened-windows"},
    {"robust", "[contrast]", "[input]\nheight=64\nwidth=64\ncolour=grey\n[contrast]", "[mix]",
     "line 5"},
    {"hmax", "height = 140", "height = 5000", "5000", "limits are 1 and 1024"},
    {"hmax", "height = 140", "height = 7", "window = 8 10", "whose side is 7"},
    {"hmax", "width = any", "width = wide", "wide", "not a number"},
    {"hmax", "colour = grey", "colour = sepia", "sepia", "choose from: grey, rgb"},
    {"hmax", "35      37", "35", "wavelength =", "each of the 15"},
    {"hmax", "35      37", "35 64", "window =", "limits are 1 and 63"},
    {"hmax", "stride = 1", "side = 100", "side = 100", "give a `stride`"},
    {"hmax", "stride = 1", "stride = 0", "stride = 0", "limits are 1"},
    {"hmax", "scales = 2", "scales = 3", "scales = 3", "has 16 scales"},
    {"hmax", "20 22", "20", "window = 8 10", "7 numbers and this layer has 8"},
    {"hmax", "output = maximum", "output = rms", "scales = 2", "can merge"},
    {"hmax", "planes = 2000", "planes = 16000\nc = ones", "c = ones\nwindow", "no meaning"},
    {"hmax", "window = 4 8 12 16", "window = 63", "planes = 2000", "limit is 16777216"},
    {"hmax", "learning = imprint\nscale = ", "learning = imprint\nscale = 9#", "9#",
     "limits are 1 and 8"},
    {"hmax", "scales = all", "scales = 4", "scales = 4", "write `scales = all`"},
    {"hmax", "kind = ridge", "kind = whitened-cosine", "whitened-cosine", "cannot go with line 5"},
    {"hmax", "aspect =", "aspct =", "aspct", "did you mean `aspect`"},
    {"hmax", "weights =", "weigths =", "weigths", "did you mean `weights`"},
    {"hmax", "kind = ridge", "kind = svm\nstrength = 1", "strength", "no meaning"},
    {"digits", "width = 28", "width = any", "[readout]", "changes with a picture's width"},
};

START_TEST(a_fault_is_told_with_its_line)
{
    const char *path = EDITED_NETWORK(faults[_i].network, faults[_i].old, faults[_i].new);
    ncg_buffer file = {0};
    ncg_error error;
    ck_assert_int_eq(ncg_read_file(path, SIZE_MAX, &file, &error), NEOCOG_OK);
    const char *text = (const char *)file.data;
    int line = 1;
    for (const char *at = strstr(text, faults[_i].at); at > text; at--) {
        line += at[-1] == '\n';
    }
    char place[PATH_MAX];
    snprintf(place, sizeof place, "%s:%d: ", path, line);
    ncg_network network;
    ck_assert_int_ne(ncg_network_load(&network, path, &error), NEOCOG_OK);
    assert_contains(error.text, place);
    assert_contains(error.text, faults[_i].cause);
    ncg_buffer_release(&file);
}
END_TEST

START_TEST(a_copy_saved_on_windows_reads_the_same)
{
    ncg_network original;
    ncg_error error;
    ck_assert_int_eq(ncg_network_load(&original, "chapter", &error), NEOCOG_OK);
    ncg_buffer utf16 = {0};
    ncg_buffer_add(&utf16, "\xff\xfe", 2);
    for (const char *at = original.text; *at; at++) {
        ncg_buffer_add(&utf16, "\r", *at == '\n' ? 2 : 0);
        ncg_buffer_add(&utf16, (char[]){*at == ' ' ? '\t' : *at, 0}, 2);
    }
    ncg_network copy;
    ck_assert_msg(ncg_network_load(&copy, scratch_file("copy.txt", utf16.data, utf16.size),
                                   &error) == NEOCOG_OK,
                  "%s", error.text);
    ck_assert_int_eq(copy.plan.layer_count, 10);
    ck_assert_mem_eq(copy.plan.layers[6].pool.d, original.plan.layers[6].pool.d,
                     25 * sizeof(float));
    ncg_network_release(&copy);
    ncg_network_release(&original);
    ncg_buffer_release(&utf16);
}
END_TEST

START_TEST(other_files_are_refused)
{
    ncg_network network;
    ncg_error error;
    ck_assert_int_eq(ncg_network_load(&network, "datasets/orl/s1/1.png", &error),
                     NEOCOG_ERROR_FORMAT);
    assert_contains(error.text, "1.png: not text");
    ck_assert_int_eq(ncg_network_load(&network, "/dev/zero", &error), NEOCOG_ERROR_LIMIT);
    ck_assert_int_eq(ncg_network_load(&network, "robsut", &error), NEOCOG_ERROR_IO);
    ck_assert_int_eq(ncg_network_load(&network, scratch_file("empty", "", 0), &error),
                     NEOCOG_ERROR_FORMAT);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_fault_is_told_with_its_line, 0, NCG_COUNT(faults));
    tcase_add_test(tests, a_copy_saved_on_windows_reads_the_same);
    tcase_add_test(tests, other_files_are_refused);
}
