/* Layers and short chains with the shapes of real networks, on every tuned back end against the
 * reference. The pictures are smaller than real ones, since the reference is slow. */
#include "tests/support/graphs.h"

#define SAME " pads=[1,1,1,1]"
#define HALVE " strides=[2,2]"
#define POOL2 "; MaxPool . kernel_shape=[2,2]" HALVE
#define POOL3 "; MaxPool . kernel_shape=[3,3]" HALVE
#define NORM(planes) "; BatchNormalization . +" #planes " ~" #planes " ~" #planes " +" #planes

static const struct {
    size_t items;
    const char *text;
} layers[] = {
    /* Stems. */
    {70, "input x 1x1x28x28; Conv x ~6x1x5x5 ~6 pads=[2,2,2,2]; Tanh ."
         "; AveragePool . kernel_shape=[2,2]" HALVE "; Conv . ~16x6x5x5 ~16; Relu ." POOL2
         "; Flatten .; Gemm . ~400x120 ~120; Relu .; Gemm . ~10x120 ~10 transB=1; Softmax ."},
    {2, "input x 1x3x43x39; Conv x ~96x3x11x11 ~96 strides=[4,4]; Relu ." NORM(96) POOL3},
    {2, "input x 1x3x30x34; Conv x ~64x3x7x7 pads=[3,3,3,3]" HALVE NORM(64) "; Relu ." POOL3 SAME},
    {2,
     "input x 1x3x37x37; Sub x ~3x1x1; Div . 256.0; Conv . ~32x3x7x7 ~32" HALVE "; Relu ." POOL3},
    {2, "input x 1x20x22x3; Transpose x perm=[0,3,1,2]; Conv . ~64x3x3x3 ~64" SAME "; Relu ."},
    {5, "input x 1x3x48x64; Conv x ~16x3x3x3 ~16" SAME HALVE "; Relu .; Conv . ~16x16x1x1 ~16"
        "; Conv . ~16x1x3x3 ~16 group=16" SAME "; Relu ." POOL2},

    /* Three by three. */
    {2, "input x 1x32x17x17; r = Relu x; Conv r ~32x32x3x3 ~32" SAME "; Add . r; Relu ."},
    {1, "input x 1x64x14x18; Conv x ~64x64x3x3 ~64" SAME "; Relu ." POOL2},
    {1, "input x 1x16x40x36; Conv x ~32x16x3x3 ~32" SAME "; PRelu . ~32x1x1"},
    {1, "input x 1x128x7x7; Conv x ~136x128x3x3 ~136" SAME "; Relu ." NORM(136)},
    {33, "input x 1x64x4x4; r = Relu x; Conv r ~64x64x3x3" SAME "; Add . r"},
    {9, "input x 1x256x2x2; Conv x ~96x256x3x3 ~96" SAME},
    {2, "input x 1x32x17x17; Conv x ~64x32x3x3 ~64" HALVE "; Relu ."},
    {2, "input x 1x19x9x13; Conv x ~37x19x3x3 ~37 pads=[0,1,2,0]; LeakyRelu . alpha=0.1"},
    {2, "input x 1x16x12x12; Conv x ~24x16x3x3 dilations=[2,3] pads=[2,3,2,3]; Sigmoid ."},

    /* Other windows, and groups. */
    {2, "input x 1x64x14x14; Conv x ~128x64x1x1" HALVE NORM(128)},
    {2, "input x 1x300x5x5; Conv x ~72x300x1x1 ~72; HardSwish ."},
    {1, "input x 1x48x9x9; Conv x ~64x24x5x5 ~64 group=2 pads=[2,2,2,2]; Relu .; LRN . size=5"},
    {2, "input x 1x24x8x8; Conv x ~40x24x1x7 pads=[0,3,0,3]; Conv . ~8x40x7x1 pads=[3,0,3,0]"},
    {2, "input x 1x36x7x7; Conv x ~68x9x1x1 group=4; Reshape . [1,4,17,7,7]"
        "; Transpose . perm=[0,2,1,3,4]; Reshape . [1,68,7,7]; Conv . ~68x1x3x3 group=68" SAME},
    {2, "input x 2x8x6x6; Conv x ~16x8x3x3 ~16 auto_pad=SAME_LOWER" HALVE},

    /* Depthwise, and a detector's neck and heads. */
    {2, "input x 1x96x15x15; Conv x ~96x1x3x3 ~96 group=96" SAME HALVE "; Clip . 0.0 6.0"},
    {2, "input x 1x40x11x9; Conv x ~40x1x5x5 ~40 group=40 pads=[2,2,2,2]; HardSwish ."},
    {2, "input x 1x8x9x9; Conv x ~24x1x3x3 group=8"},
    {3, "input x 1x32x22x38; Conv x ~64x32x1x1 ~64; Conv . ~64x1x3x3 ~64 group=64" SAME
        "; Relu ." POOL2},
    {2, "input x 1x64x6x8; input y 1x64x12x16; Resize x _ [1.0,1,2,2] mode=nearest"
        " coordinate_transformation_mode=asymmetric nearest_mode=floor; Add . y"
        "; Conv . ~64x64x1x1 ~64; Conv . ~64x1x3x3 ~64 group=64" SAME "; Relu ."},
    {3, "input x 1x64x10x12; r = Relu x; Conv r ~1x64x1x1 ~1; Conv . ~1x1x3x3 ~1" SAME
        "; Transpose . perm=[0,2,3,1]; Reshape . [1,-1,1]; a = Sigmoid .; Conv r ~4x64x1x1 ~4"
        "; Conv . ~4x1x3x3 ~4 group=4" SAME "; Transpose . perm=[0,2,3,1]; b = Reshape . [1,-1,4]"
        "; Conv r ~10x64x1x1 ~10; c = Conv . ~10x1x3x3 ~10 group=10" SAME "; output a b c"},

    /* Dense layers. */
    {1, "input x 1x1030; Gemm x ~1000x1030 ~1000 transB=1; Softmax ."},
    {130, "input x 1x515; MatMul x ~515x260; Add . ~260; Relu .; MatMul . ~260x7"},
    {5, "input x 1x32x4x4; Conv x ~48x32x1x1; Flatten .; Gemm . ~130x768 ~130 transB=1; Relu ."},
    {2, "input x 1x5x33; input y 1x33x9; MatMul x y; MatMul . ~9x20"},

    /* Pools, and what joins branches. */
    {3, "input x 1x200x7x7; Relu x; GlobalAveragePool .; Flatten .; Gemm . ~200x128"},
    {2, "input x 1x21x9x9; a = GlobalMaxPool x; b = ReduceMean x axes=[2,3]; output a b"},
    {2, "input x 1x24x10x10; AveragePool x kernel_shape=[3,3] ceil_mode=1" SAME HALVE},
    {2, "input x 1x32x9x9; r = Relu x; c = Conv r ~64x32x3x3" HALVE
        "; AveragePool r kernel_shape=[2,2]" HALVE "; Pad . [0,0,0,0,0,32,0,0]; Add . c; Relu ."},
    {2, "input x 1x16x9x9; a = Conv x ~24x16x1x1; b = Conv x ~13x16x3x3" SAME
        "; Concat a b x axis=1" NORM(53) "; Relu ."},
    {2, "input x 1x32x6x6; r = Relu x; GlobalAveragePool r; Conv . ~32x32x1x1 ~32; HardSigmoid ."
        "; Mul . r"},
    {2, "input x 1x12x7x9; Resize x _ _ [1,12,15,11] mode=linear; Softmax . axis=1"},
};

START_TEST(layers_agree)
{
    int failures = 0;
    for (size_t i = 0; i < NCG_COUNT(layers); i++) {
        failures +=
            check_text(&graph_variants[_i], layers[i].text, layers[i].items, &(unsigned){0}, 1);
    }
    ck_assert_int_eq(failures, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    add_graph_tests(tests, layers_agree, 1);
}
