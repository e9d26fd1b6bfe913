/* Pixels in memory, and changing their size. */
#ifndef NCG_PICTURE_PICTURE_H
#define NCG_PICTURE_PICTURE_H

#include "base/memory.h"
#include "neocog/neocog.h"

/* For a function of plain loops over pixels: it is also built for AVX2, and the loader chooses.
 * ThreadSanitizer cannot start such a program. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) &&                            \
    !defined(__SANITIZE_THREAD__)
#define NCG_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define NCG_WIDE_VECTORS
#endif

enum { NCG_MAX_PIXELS = 250000000, NCG_MAX_PICTURE_SIDE = 1000000 };

typedef struct {
    int width, height;
} ncg_size;

/* Packed rows of grey (1 channel) or RGB (3). Start from all zeros; the memory is used again. */
typedef struct {
    uint8_t *pixels;
    int width, height, channels;
    size_t capacity;
} ncg_picture;

/* Makes room, and leaves the pixels undefined. False without memory. */
bool ncg_picture_shape(ncg_picture *picture, int width, int height, int channels);
void ncg_picture_release(ncg_picture *picture);

static inline size_t ncg_picture_bytes(const ncg_picture *picture)
{
    return (size_t)picture->width * picture->height * picture->channels;
}

static inline uint8_t *ncg_picture_at(const ncg_picture *picture, int x, int y)
{
    return picture->pixels + ((size_t)y * picture->width + x) * picture->channels;
}

/* As JPEG has it: 0.299 red + 0.587 green + 0.114 blue. */
static inline uint8_t ncg_grey(uint32_t red, uint32_t green, uint32_t blue)
{
    return (uint8_t)((19595 * red + 38470 * green + 7471 * blue + 32768) >> 16);
}

/* The bytes in a pixel. */
int ncg_format_bytes(neocog_pixel_format format);

/* From `width` pixels of that format to as many of grey or RGB. */
void ncg_convert_pixels(const uint8_t *from, neocog_pixel_format format, size_t width, int channels,
                        uint8_t *to);

/* Averages rows, as they come, into a picture of another size. Start from all zeros. */
typedef struct {
    ncg_picture *target;
    int width, height; /* of the source */
    int rows_in, rows_out;
    ncg_buffer memory;
} ncg_resizer;

/* `target` has its shape already. False without memory. */
bool ncg_resizer_start(ncg_resizer *resizer, int width, int height, ncg_picture *target);
void ncg_resizer_add(ncg_resizer *resizer, const uint8_t *row, neocog_pixel_format format);
void ncg_resizer_release(ncg_resizer *resizer);

/* All at once: a box that lies inside `source` into the whole of `target`. */
bool ncg_resize(ncg_resizer *resizer, const ncg_picture *source, neocog_box box,
                ncg_picture *target);

/* For an EXIF orientation: which of the stored axes run backwards, and whether they change places.
 */
typedef struct {
    bool right_to_left, bottom_up, transposed;
} ncg_turning;

static inline ncg_turning ncg_turning_of(int orientation)
{
    return (ncg_turning){orientation == 2 || orientation == 3 || orientation >= 7,
                         orientation == 3 || orientation == 4 || orientation == 6 ||
                             orientation == 7,
                         orientation >= 5};
}

/* Turns a picture that was stored in an EXIF orientation upright. False without memory. */
bool ncg_turn_upright(ncg_picture *picture, int orientation);

#endif
