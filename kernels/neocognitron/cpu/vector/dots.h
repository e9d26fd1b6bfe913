/* The dot products that isa.h describes as ncg_dots, of fp16 rows with faces in fp32. A tile of
 * a few rows by a few faces keeps its sums in registers. The rows are not copied: each vector of
 * them is widened to fp32 as it is loaded, and then serves all the tile's faces. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CPU_VECTOR_DOTS_H
#define NCG_KERNELS_NEOCOGNITRON_CPU_VECTOR_DOTS_H

enum { HALVES_IN_LINE = 32 };
enum { DOT_ROWS = REGISTERS == 32 ? 6 : 3, DOT_FACES = REGISTERS == 32 ? 4 : 3 };

INLINE void dots_step(vector sums[DOT_ROWS][DOT_FACES], const uint16_t *const halves[DOT_ROWS],
                      ptrdiff_t k, const float *x, ptrdiff_t face_stride, int faces)
{
    vector values[DOT_FACES];
    UNROLLED (int f = 0; f < faces; f++) {
        values[f] = load(x + f * face_stride);
    }
    UNROLLED (int r = 0; r < DOT_ROWS; r++) {
        vector weights = load_halves(halves[r] + k);
        UNROLLED (int f = 0; f < faces; f++) {
            sums[r][f] = multiply_add(weights, values[f], sums[r][f]);
        }
    }
}

/* A tile that overhangs the last row repeats it. */
INLINE void dots_tile(const ncg_dots *d, int row, int face, int faces)
{
    vector sums[DOT_ROWS][DOT_FACES];
    const uint16_t *halves[DOT_ROWS];
    UNROLLED (int r = 0; r < DOT_ROWS; r++) {
        halves[r] = d->halves + (size_t)NCG_MIN(row + r, d->rows - 1) * d->length;
        UNROLLED (int f = 0; f < faces; f++) {
            sums[r][f] = splat(0);
        }
    }
    const float *x = d->faces + (size_t)face * d->face_stride;
    int whole = d->length / LANES * LANES;
    if (whole < d->length) {
        uint16_t ends[DOT_ROWS][LANES] = {{0}};
        const uint16_t *padded[DOT_ROWS];
        UNROLLED (int r = 0; r < DOT_ROWS; r++) {
            padded[r] = memcpy(ends[r], halves[r] + whole, (d->length - whole) * sizeof(uint16_t));
        }
        dots_step(sums, padded, 0, x + whole, d->face_stride, faces);
    }
    /* A large gallery comes from memory. The tiles of a batch each fetch one of the next rows. */
    int fetched = faces == 1 ? DOT_ROWS : 1;
    int skipped = faces == 1 ? 0 : face / DOT_FACES % DOT_ROWS;
    const uint16_t *next = halves[0] + (size_t)(DOT_ROWS + skipped) * d->length;
    for (ptrdiff_t k = 0; k < whole; k += LANES) {
        UNROLLED (int i = 0; i < fetched * LANES; i += HALVES_IN_LINE) {
            __builtin_prefetch(next + k * fetched + i, 0, 2);
        }
        dots_step(sums, halves, k, x + k, d->face_stride, faces);
    }
    UNROLLED (int r = 0; r < DOT_ROWS; r++) {
        float *to = d->dots + face * d->dot_stride + NCG_MIN(row + r, d->rows - 1);
        UNROLLED (int f = 0; f < faces; f++) {
            to[f * d->dot_stride] = sum_lanes(sums[r][f]);
        }
    }
}

KERNEL void dots(const ncg_dots *d)
{
    for (int row = 0; row < d->rows; row += DOT_ROWS) {
        int face = 0;
        for (; face + DOT_FACES <= d->count; face += DOT_FACES) {
            dots_tile(d, row, face, DOT_FACES);
        }
        for (; face < d->count; face++) {
            dots_tile(d, row, face, 1);
        }
    }
}

#endif
