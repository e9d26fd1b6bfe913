/* Writes the seeds of fuzz_onnx.c into a folder: small networks that use every operator. */
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "tests/support/onnx_text.h"

#define X "input x 1x2x5x6; "

static const char *const networks[] = {
    X "Pad x [0,0,1,1,0,0,1,1]; Conv . ~2x2x3x3 ~2 group=1; Add . x; PRelu . ~2x1x1",
    X "Conv x ~4x1x2x2 group=2 pads=[1,0,0,1] strides=[2,1] dilations=[1,2]; Clip . 0.0 6.0",
    X "Sub x 0.5; Div . 2.0; Conv . ~2x2x1x1 auto_pad=SAME_UPPER; BatchNormalization . +2 ~2 ~2 +2",
    X "Conv x ~1x2x1x1; a = Conv . ~1x1x2x2; Conv x ~2x2x1x1; b = Conv . ~2x1x2x2 group=2"
      "; output a b",
    X "MaxPool x kernel_shape=[2,2] strides=[2,2] pads=[0,0,1,1] dilations=[1,1] ceil_mode=1",
    X "AveragePool x kernel_shape=[3,2] pads=[1,1,1,1] count_include_pad=1; LRN . size=3",
    X "GlobalAveragePool x; Flatten . axis=1; Gemm . ~3x2 ~3 transB=1 alpha=0.5; Softmax . axis=1",
    X "GlobalMaxPool x; Squeeze . [2,3]; Unsqueeze . [0]; MatMul . ~2x3; Sigmoid .; Dropout .",
    X "Transpose x perm=[0,2,3,1]; Mul . +2; Relu .; Transpose . perm=[0,3,1,2]; Max . x 0.0",
    X "Resize x _ [1.0,1,2,0.5] mode=linear antialias=1; HardSwish .; HardSigmoid .",
    X "Resize x [0.0,0,1,1] _ [3,4] axes=[2,3] coordinate_transformation_mode=tf_crop_and_resize",
    X "Slice x [-1,1] [-9,4] [2,3] [-2,1]; Pad . [1,-1] _ [2] mode=reflect; Abs .; Sqrt .",
    X "Concat x ~1x1x5x6 x axis=1; ReduceMean . axes=[1,2] keepdims=0; Tanh .; LeakyRelu .",
    "input x ?x2x?x3; Shape x start=0; Gather . [0]; Mul . 1; Concat . [-1] axis=0; Reshape x .",
    "input x 2x3; Constant value_ints=[3,2]; ConstantOfShape .; Cast . to=10; MatMul x .; Sum . .",
    "input x 1x1x9x8; a = NormalizedCorrelation x ~2x1x3x3; NormalizedCorrelation x ~2x1x5x5;"
    "Max a .; MaxPool . kernel_shape=[4,4] strides=[2,2]; PatchDistance . ~2x2x2x2; Exp .",
    X "Power x alpha=2.0; LeastPatchDistance x . ~3x2x2x2 ~1x2x7x7 bands=2",
    "opset 6; " X "Add x ~2 broadcast=1 axis=1; Slice . starts=[1] ends=[3] axes=[3]; Softmax .",
};

int main(int count, char **arguments)
{
    ncg_error error = {"usage: onnx_seeds FOLDER"};
    neocog_status status =
        count == 2 ? ncg_make_folders(arguments[1], &error) : NEOCOG_ERROR_ARGUMENT;
    for (size_t i = 0; status == NEOCOG_OK && i < NCG_COUNT(networks); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%zu", arguments[1], i);
        ncg_buffer file = onnx_from_text(networks[i]);
        status = ncg_write_file(path, file.data, file.size, &error);
        ncg_buffer_release(&file);
    }
    if (status != NEOCOG_OK) {
        fprintf(stderr, "%s\n", error.text);
    }
    return status == NEOCOG_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
