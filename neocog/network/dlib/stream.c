#include "neocog/network/dlib/stream.h"

#include <ctype.h>
#include <math.h>

void ncg_dlib_expect(ncg_dlib_stream *stream, bool holds, const char *fault)
{
    if (!holds && !stream->fault) {
        stream->fault = fault;
    }
}

/* NULL after a fault. */
static const uint8_t *take(ncg_dlib_stream *stream, uint64_t count)
{
    ncg_dlib_expect(stream, count <= stream->size - stream->at, "the file is cut short");
    if (stream->fault) {
        return NULL;
    }
    stream->at += count;
    return stream->bytes + stream->at - count;
}

static int64_t read_integer(ncg_dlib_stream *stream)
{
    const uint8_t *head = take(stream, 1);
    int length = head ? *head & 0x7f : 0;
    ncg_dlib_expect(stream, length >= 1 && length <= 8, "a number is damaged");
    const uint8_t *digits = take(stream, length);
    uint64_t magnitude = 0;
    for (int i = 0; digits && i < length; i++) {
        magnitude |= (uint64_t)digits[i] << 8 * i;
    }
    ncg_dlib_expect(stream, magnitude <= INT64_MAX, "a number is damaged");
    if (!head || stream->fault) {
        return 0;
    }
    return *head & 0x80 ? -(int64_t)magnitude : (int64_t)magnitude;
}

int ncg_dlib_integer(ncg_dlib_stream *stream, int least, int most)
{
    int64_t number = read_integer(stream);
    ncg_dlib_expect(stream, number >= least && number <= most, "a number is out of range");
    return stream->fault ? least : (int)number;
}

double ncg_dlib_real(ncg_dlib_stream *stream)
{
    double mantissa = (double)read_integer(stream);
    return ldexp(mantissa, ncg_dlib_integer(stream, -1100, 64));
}

bool ncg_dlib_truth(ncg_dlib_stream *stream)
{
    const uint8_t *letter = take(stream, 1);
    ncg_dlib_expect(stream, letter && (*letter == '0' || *letter == '1'), "a flag is damaged");
    return letter && *letter == '1';
}

ncg_dlib_name ncg_dlib_string(ncg_dlib_stream *stream)
{
    ncg_dlib_name name = {0};
    int length = ncg_dlib_integer(stream, 1, sizeof name.text - 1);
    const uint8_t *letters = take(stream, length);
    for (int i = 0; letters && i < length; i++) {
        name.text[i] = (char)(letters[i] < 0x80 && isgraph(letters[i]) ? letters[i] : '?');
    }
    return name;
}

static ncg_shape read_shape(ncg_dlib_stream *stream, int version)
{
    ncg_dlib_integer(stream, version, version);
    ncg_shape shape = {.rank = 4};
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.dims[axis] = ncg_dlib_integer(stream, 0, NCG_MAX_ELEMENTS);
    }
    ncg_dlib_expect(stream, ncg_shape_fits(&shape), "a tensor is too large");
    return stream->fault ? (ncg_shape){.rank = 4} : shape;
}

ncg_dlib_tensor ncg_dlib_read_tensor(ncg_dlib_stream *stream)
{
    ncg_shape shape = read_shape(stream, 2);
    int64_t count = ncg_shape_size(&shape);
    const void *values = take(stream, count * sizeof(float));
    return (ncg_dlib_tensor){values, values ? count : 0};
}

ncg_shape ncg_dlib_view(ncg_dlib_stream *stream)
{
    return read_shape(stream, 1);
}
