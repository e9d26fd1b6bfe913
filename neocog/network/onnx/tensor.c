/* The types, shapes and numbers of constants and inputs. Floats and 64-bit integers stay where the
 * file has them; other types are converted to those two. */
#include <string.h>

#include "base/half.h"
#include "neocog/network/onnx/reader.h"

typedef struct {
    int code;
    ncg_type held_as;
    size_t width; /* in raw data */
    int field;    /* that holds the numbers if there is no raw data */
    ncg_wire_type wire;
} element_type;

static const element_type element_types[] = {
    {ONNX_FLOAT, NCG_FLOAT, 4, ONNX_TENSOR_FLOATS, NCG_WIRE_32},
    {ONNX_DOUBLE, NCG_FLOAT, 8, ONNX_TENSOR_DOUBLES, NCG_WIRE_64},
    {ONNX_FLOAT16, NCG_FLOAT, 2, ONNX_TENSOR_INT32S, NCG_WIRE_VARINT},
    {ONNX_BFLOAT16, NCG_FLOAT, 2, ONNX_TENSOR_INT32S, NCG_WIRE_VARINT},
    {ONNX_BOOL, NCG_INTEGER, 1, ONNX_TENSOR_INT32S, NCG_WIRE_VARINT},
    {ONNX_INT8, NCG_INTEGER, 1, ONNX_TENSOR_INT32S, NCG_WIRE_VARINT},
    {ONNX_UINT8, NCG_INTEGER, 1, ONNX_TENSOR_INT32S, NCG_WIRE_VARINT},
    {ONNX_INT16, NCG_INTEGER, 2, ONNX_TENSOR_INT32S, NCG_WIRE_VARINT},
    {ONNX_UINT16, NCG_INTEGER, 2, ONNX_TENSOR_INT32S, NCG_WIRE_VARINT},
    {ONNX_INT32, NCG_INTEGER, 4, ONNX_TENSOR_INT32S, NCG_WIRE_VARINT},
    {ONNX_UINT32, NCG_INTEGER, 4, ONNX_TENSOR_UINT64S, NCG_WIRE_VARINT},
    {ONNX_INT64, NCG_INTEGER, 8, ONNX_TENSOR_INT64S, NCG_WIRE_VARINT},
    {ONNX_UINT64, NCG_INTEGER, 8, ONNX_TENSOR_UINT64S, NCG_WIRE_VARINT},
};

static neocog_status find_type(ncg_onnx_reader *reader, int64_t code, const element_type **type)
{
    for (size_t i = 0; i < NCG_COUNT(element_types); i++) {
        if (element_types[i].code == code) {
            *type = &element_types[i];
            return NEOCOG_OK;
        }
    }
    return ncg_fail(reader->error, NEOCOG_ERROR_UNSUPPORTED,
                    "it is not an array of plain numbers (its type is %lld); export the network "
                    "in float32",
                    (long long)code);
}

static float real_from_bits(int code, uint64_t bits)
{
    if (code == ONNX_DOUBLE) {
        double wide;
        memcpy(&wide, &bits, sizeof wide);
        return (float)wide;
    }
    uint32_t single = (uint32_t)(code == ONNX_FLOAT ? bits : bits << 16);
    if (code == ONNX_FLOAT16) {
        if (ncg_half_is_finite((uint16_t)bits)) {
            return ncg_half_to_float((uint16_t)bits);
        }
        return copysignf(bits & 0x3ff ? NAN : INFINITY, bits & 0x8000 ? -1 : 1);
    }
    float real;
    memcpy(&real, &single, sizeof real);
    return real;
}

static int64_t integer_from_bits(int code, uint64_t bits)
{
    switch (code) {
    case ONNX_BOOL:
        return bits != 0;
    case ONNX_INT8:
        return (int8_t)bits;
    case ONNX_INT16:
        return (int16_t)bits;
    case ONNX_INT32:
        return (int32_t)bits;
    case ONNX_INT64:
        return (int64_t)bits;
    default:
        return (int64_t)NCG_MIN(bits, (uint64_t)INT64_MAX);
    }
}

neocog_status ncg_onnx_take_numbers(ncg_onnx_reader *reader, size_t bytes, void **numbers)
{
    reader->converted_bytes += bytes;
    NCG_TRY(ncg_onnx_limit(reader, reader->converted_bytes, NCG_MAX_CONVERTED_BYTES,
                           "bytes of converted constants"));
    *numbers = ncg_arena_take(reader->arena, bytes, 1);
    return *numbers ? NEOCOG_OK : ncg_fail_memory(reader->error);
}

/* From `raw` if there is that, else from the list. Either holds as many as the shape says. */
static neocog_status convert(ncg_onnx_reader *reader, const element_type *type, ncg_bytes raw,
                             ncg_pb_numbers list, ncg_value *value)
{
    size_t count = (size_t)ncg_shape_size(&value->shape);
    size_t width = type->held_as == NCG_FLOAT ? sizeof(float) : sizeof(int64_t);
    void *numbers;
    NCG_TRY(ncg_onnx_take_numbers(reader, count * width, &numbers));
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        if (raw.data) {
            for (size_t byte = 0; byte < type->width; byte++) {
                bits |= (uint64_t)raw.data[i * type->width + byte] << 8 * byte;
            }
        } else {
            ncg_pb_next_number(&list, &bits);
        }
        if (type->held_as == NCG_FLOAT) {
            ((float *)numbers)[i] = real_from_bits(type->code, bits);
        } else {
            ((int64_t *)numbers)[i] = integer_from_bits(type->code, bits);
        }
    }
    value->values = numbers;
    return NEOCOG_OK;
}

static neocog_status read_numbers(ncg_onnx_reader *reader, ncg_bytes tensor,
                                  const element_type *type, ncg_value *value)
{
    size_t wanted = (size_t)ncg_shape_size(&value->shape);
    ncg_bytes raw = ncg_pb_bytes(tensor, ONNX_TENSOR_RAW);
    if (ncg_pb_integer(tensor, ONNX_TENSOR_IS_EXTERNAL, 0)) {
        NCG_TRY(ncg_onnx_external_data(reader, tensor, wanted * type->width, &raw));
    } else if (raw.size == 0) {
        /* One packed run of floats is as good as raw data. */
        bool one_run = type->code == ONNX_FLOAT && ncg_pb_count(tensor, type->field) == 1;
        raw = one_run ? ncg_pb_bytes(tensor, type->field) : (ncg_bytes){0};
    }
    ncg_pb_numbers list = {.rest = tensor, .number = type->field, .wire = type->wire};
    size_t found = raw.size / type->width;
    bool whole = raw.data ? raw.size % type->width == 0 : ncg_pb_count_numbers(list, &found);
    if (!whole || found != wanted) {
        return ncg_onnx_damaged(reader, "its shape is %s, but it holds %s%zu numbers",
                                ncg_shape_spell(&value->shape).text, whole ? "" : "more than ",
                                found);
    }
    if (raw.data && (type->code == ONNX_FLOAT || type->code == ONNX_INT64)) {
        value->values = raw.data;
        return NEOCOG_OK;
    }
    return convert(reader, type, raw, list, value);
}

/* Negative dimensions are open. */
static neocog_status set_shape(ncg_onnx_reader *reader, const int64_t *dims, size_t rank,
                               ncg_shape *shape)
{
    NCG_TRY(ncg_onnx_limit(reader, rank, NCG_MAX_RANK, "axes"));
    double elements = 1;
    shape->rank = (int)rank;
    for (size_t axis = 0; axis < rank; axis++) {
        elements *= (double)NCG_MAX(dims[axis], 1);
        shape->dims[axis] = dims[axis] < 0 ? NCG_OPEN : (int)NCG_MIN(dims[axis], NCG_MAX_ELEMENTS);
    }
    if (elements > NCG_MAX_ELEMENTS) {
        return ncg_fail(reader->error, NEOCOG_ERROR_LIMIT,
                        "%.3g numbers in one array, where the limit is %d; use a smaller network",
                        elements, NCG_MAX_ELEMENTS);
    }
    return NEOCOG_OK;
}

neocog_status ncg_onnx_read_tensor(ncg_onnx_reader *reader, ncg_bytes tensor, ncg_value *value)
{
    const element_type *type;
    NCG_TRY(find_type(reader, ncg_pb_integer(tensor, ONNX_TENSOR_TYPE, 0), &type));
    value->type = type->held_as;

    int64_t dims[NCG_MAX_RANK + 1];
    size_t rank = 0;
    ncg_pb_numbers list = {.rest = tensor, .number = ONNX_TENSOR_DIMS, .wire = NCG_WIRE_VARINT};
    for (uint64_t bits; ncg_pb_next_number(&list, &bits); rank++) {
        dims[NCG_MIN(rank, NCG_MAX_RANK)] = (int64_t)bits;
    }
    NCG_TRY(set_shape(reader, dims, rank, &value->shape));
    if (list.damaged || !ncg_shape_fits(&value->shape)) {
        return ncg_onnx_damaged(reader, "its shape is damaged, or has a negative dimension");
    }
    return read_numbers(reader, tensor, type, value);
}

neocog_status ncg_onnx_read_input(ncg_onnx_reader *reader, ncg_bytes port, ncg_value *value)
{
    ncg_bytes array = ncg_pb_bytes(ncg_pb_bytes(port, ONNX_PORT_TYPE), ONNX_TYPE_ARRAY);
    const element_type *type;
    NCG_TRY(find_type(reader, ncg_pb_integer(array, ONNX_ARRAY_TYPE, 0), &type));
    value->type = type->held_as;

    ncg_bytes shape = ncg_pb_bytes(array, ONNX_ARRAY_SHAPE);
    if (!shape.data) {
        value->shape.rank = NCG_OPEN;
        return NEOCOG_OK;
    }
    int64_t dims[NCG_MAX_RANK + 1];
    size_t rank = 0;
    NCG_PB_EACH(dimension, shape, ONNX_SHAPE_DIMENSION)
    {
        dims[NCG_MIN(rank, NCG_MAX_RANK)] = ncg_pb_integer(dimension, ONNX_DIMENSION_VALUE, -1);
        rank++;
    }
    return set_shape(reader, dims, rank, &value->shape);
}
