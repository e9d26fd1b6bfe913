/* Cast. Every real type is held as float, so a cast to a narrower one only rounds. Whole numbers
 * serve for shapes, and must be constants. */
#include "kernels/graph/reference/rules.h"

/* ONNX's numbers for types. */
enum { FLOAT = 1, INT32 = 6, INT64 = 7, FLOAT16 = 10, DOUBLE = 11, BFLOAT16 = 16 };
enum { FLOAT16_BITS = 11, BFLOAT16_BITS = 8 };

neocog_status ncg_cast_rule(ncg_call *call)
{
    ncg_tensor *x = call->inputs[0];
    int to = ncg_dim(ncg_number_of(call, "to", 0));
    bool whole = to == INT32 || to == INT64;
    bool narrow = to == FLOAT16 || to == BFLOAT16;
    if (whole ? !x->known : !narrow && to != FLOAT && to != DOUBLE) {
        return ncg_unsupported(
            call, "it casts to ONNX's type %d, and only real numbers are supported", to);
    }
    ncg_type type = whole ? NCG_INTEGER : NCG_FLOAT;
    call->result = x;
    if (x->type != type) {
        NCG_TRY(ncg_emit_converted(call, x, type));
    }
    if (!narrow) {
        return NEOCOG_OK;
    }
    ncg_activation rounding = {NCG_ROUND, to == FLOAT16 ? FLOAT16_BITS : BFLOAT16_BITS, 0};
    ncg_step step = {.kind = NCG_ACTIVATION, NCG_READING(call->result), .activation = rounding};
    return ncg_emit(call, step, &x->shape);
}
