/* HMAX's operators: the reference against sums done by hand, and the other back ends against it. */
#include "tests/support/graphs.h"

static const char *const NETWORKS[] = {
    "input x 1x1x20x23; NormalizedCorrelation x ~3x1x7x7",
    "input x 1x1x30x41; a = NormalizedCorrelation x ~4x1x7x7; NormalizedCorrelation x ~4x1x9x9;"
    "Max a .; MaxPool . kernel_shape=[8,8] strides=[4,4]",
    "input x 1x4x9x11; PatchDistance x ~20x4x4x4",
    "input x 1x4x3x11; PatchDistance x ~20x4x4x4",
    "input x 1x4x9x11; input y 1x4x5x6; LeastPatchDistance x y ~20x4x4x4 ~7x4x10x10 bands=2",
    "input x 1x1x70x131; a = NormalizedCorrelation x ~4x1x35x35; NormalizedCorrelation x "
    "~4x1x37x37;"
    "Max a .; MaxPool . kernel_shape=[22,22] strides=[11,11]",
    "input x 1x4x41x53; input y 1x4x20x26; LeastPatchDistance x y ~20x4x4x4 ~17x4x16x16 bands=2",
    "input x 1x4x9x11; Abs x; Power . alpha=0.4; Exp .",
};

START_TEST(back_ends_agree)
{
    int failures = 0;
    for (size_t i = 0; i < NCG_COUNT(NETWORKS); i++) {
        failures += check_text(&graph_variants[_i], NETWORKS[i], 3, (unsigned[]){0}, 1);
    }
    ck_assert_int_eq(failures, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    add_graph_tests(tests, back_ends_agree, 0);
}
