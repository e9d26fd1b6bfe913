/* HMAX's operators: every back end against the reference, which python/tests/test_hmax_operators.py
 * holds to their formulas. */
#include "tests/support/graphs.h"

/* A band of C1, after the name that it is to have. */
#define BAND(name, planes, small, large, window, stride)                                           \
    name "1 = NormalizedCorrelation x ~" #planes "x1x" #small "x" #small ";"                       \
         "NormalizedCorrelation x ~" #planes "x1x" #large "x" #large "; Max " name "1 .;" name     \
         " = MaxPool . kernel_shape=[" #window "," #window "] strides=[" #stride "," #stride "];"

/* Bands that a step has made lie channels last, and on a GPU in fp16. */
#define MADE(name, shape)                                                                          \
    "input " name "0 " #shape ";" name " = MaxPool " name "0 kernel_shape=[1,1];"

static const char *const NETWORKS[] = {
    /* S1 alone: more filters than a vector has lanes, a picture of one cell, the largest filter. */
    "input x 1x1x20x67; NormalizedCorrelation x ~19x1x5x5",
    "input x 1x1x1x1; NormalizedCorrelation x ~3x1x7x7 epsilon=0.5",
    "input x 1x1x3x5; NormalizedCorrelation x ~1x1x63x63",
    /* Windows that straddle tiles; three scales; a pool that is not fused; a view for input. */
    "input x 1x1x61x70;" BAND("a", 4, 7, 9, 8, 4),
    "input x 1x1x34x35;" BAND("a", 2, 17, 37, 22, 11),
    "input x 1x1x19x40;" BAND("a", 5, 1, 3, 5, 1),
    "input x 1x1x20x21; a = NormalizedCorrelation x ~2x1x7x7; b = NormalizedCorrelation x ~2x1x3x3;"
    "NormalizedCorrelation x ~2x1x5x5; Max a b .; MaxPool . kernel_shape=[3,3] strides=[3,3]",
    "input x 1x1x9x12; Transpose x perm=[0,1,3,2]; NormalizedCorrelation . ~4x1x3x3;"
    "MaxPool . kernel_shape=[3,3] pads=[1,1,1,1]",

    "input x 1x4x9x11; PatchDistance x ~20x4x4x4",
    "input x 1x4x3x11; PatchDistance x ~20x4x4x4",

    /* Many pieces of a band, by both methods; more patches than a GPU's block takes. */
    MADE("a", 1x4x37x50) MADE("b", 1x4x17x22) "LeastPatchDistance a b ~3x4x16x16 ~9x4x7x7 bands=2",
    MADE("a", 1x4x14x13) MADE("b", 1x4x4x9) "LeastPatchDistance a b ~110x4x4x4 ~5x4x12x12 bands=2",
    /* Patches that fit only the second band, or none. */
    MADE("a", 1x4x5x11)
        MADE("b", 1x4x7x6) "LeastPatchDistance a b ~7x4x6x6 ~7x4x8x8 ~2x4x12x12 bands=2",
    /* Standardised windows, by both methods and with padding. */
    MADE("a", 1x4x33x21) MADE(
        "b", 1x4x6x9) "LeastPatchDistance a b +5x4x6x6 ~3x4x16x16 ~1x4x22x22 bands=2 epsilon=0.1",
    "input x 1x3x3x11; PatchDistance x +9x3x4x4 epsilon=0.1",
    /* Other numbers of planes; a patch too large for a tile; one too deep for a wide block. */
    "input x 1x3x40x35; LeastPatchDistance x ~5x3x9x9 ~2x3x1x1 ~2x3x30x30",
    MADE("a", 1x8x17x19) "LeastPatchDistance a ~37x8x16x16",

    "input x 1x1x30x41;" BAND("a", 4, 3, 5, 4, 2) BAND(
        "b", 4, 7, 9, 6, 3) "c = LeastPatchDistance a b ~20x4x4x4 ~20x4x8x8 bands=2; output c b",
    "input x 1x4x9x11; Abs x; Power . alpha=0.4; Exp .",
};

START_TEST(back_ends_agree)
{
    int failures = 0;
    for (size_t i = 0; i < NCG_COUNT(NETWORKS); i++) {
        failures += check_text(&graph_variants[_i], NETWORKS[i], 2, (unsigned[]){0}, 1);
    }
    ck_assert_int_eq(failures, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    add_graph_tests(tests, back_ends_agree, 1);
}
