/* The items of dlib's serialisation. They follow one another without tags or lengths.
 *
 *   integer   a byte with the count of bytes to follow, plus 0x80 if it is negative; then the
 *             magnitude, lowest byte first
 *   real      two integers, m and e, for m·2^e
 *   truth     the character 0 or 1
 *   string    an integer, and so many bytes
 *   tensor    version 2, four dimensions, and little-endian floats
 *   view      version 1 and four dimensions: the shape of a part of a tensor
 *
 * After the first fault a stream reads nothing more and gives harmless values, so read a whole
 * record and then test `fault` once. */
#ifndef NCG_NETWORK_DLIB_STREAM_H
#define NCG_NETWORK_DLIB_STREAM_H

#include "kernels/graph/graph.h"

typedef struct {
    const uint8_t *bytes;
    size_t size, at;
    const char *fault; /* NULL, or what is wrong, as in "the file is cut short" */
} ncg_dlib_stream;

typedef struct {
    const ncg_unaligned_float *values;
    int64_t count;
} ncg_dlib_tensor;

typedef struct {
    char text[64]; /* printable */
} ncg_dlib_name;

/* Sets the fault unless the condition holds. */
void ncg_dlib_expect(ncg_dlib_stream *stream, bool holds, const char *fault);

/* A number outside the range is a fault, and gives `least`. */
int ncg_dlib_integer(ncg_dlib_stream *stream, int least, int most);
double ncg_dlib_real(ncg_dlib_stream *stream);
bool ncg_dlib_truth(ncg_dlib_stream *stream);
ncg_dlib_name ncg_dlib_string(ncg_dlib_stream *stream);
ncg_dlib_tensor ncg_dlib_read_tensor(ncg_dlib_stream *stream);
ncg_shape ncg_dlib_view(ncg_dlib_stream *stream);

#endif
