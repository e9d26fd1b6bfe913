/* The inner loops, once for each instruction set. They are written once, in vector/, over the few
 * operations that avx512.c, avx2.c and portable.c define.
 *
 * A `width` or `pitch` is a multiple of `lanes`. Each sum is taken in one fixed order, so no result
 * depends on what else is in the call. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CPU_ISA_H
#define NCG_KERNELS_NEOCOGNITRON_CPU_ISA_H

#include "kernels/neocognitron/backend.h"

/* sums[cell][p] (+)= Σ_row Σ_k x[offsets[cell] + row·row_stride + k] · a[row·run + k][p] */
typedef struct {
    const float *x;
    const int *offsets;
    int cells;
    int rows, run, row_stride;
    const float *a;
    int width, a_stride;
    float *sums;
    int sums_stride;
    bool add; /* to what `sums` holds */
} ncg_product;

/* sums[p] = Σ_row Σ_column weights[row][column] · x[row·row_stride + column·column_stride + p] */
typedef struct {
    const float *x;
    int rows, row_stride, columns, column_stride;
    const float *weights;
    int weight_stride;
    int width;
    float *sums;
} ncg_blend;

/* What turns a filter's sums e = Σ a·x into its cells:
 *
 *   s = gain · φ(e − threshold·v) / (base + slope·v)
 *
 * Both of plan.h's outputs have this form. The arrays are [pitch]. */
typedef struct {
    const float *gain, *threshold, *slope;
    float base;
    int pitch;
    bool squared; /* leave s², for a root-mean-square pool */
} ncg_response;

/* dots[face][row] = halves[row]·faces[face] */
typedef struct {
    const uint16_t *halves; /* [rows][length], fp16 */
    int rows, length;
    const float *faces; /* [count][face_stride], zeros from `length` to a whole vector */
    int count, face_stride;
    float *dots;
    size_t dot_stride;
} ncg_dots;

/* Six rows of subtractive S-cells from twelve points of Toom-Cook's method (see bands.c), squared
 * and pooled along the rows. Points 0 and 1 are 0 and ∞, and pairs ±NCG_BAND_POINT(i) follow. */
enum { NCG_BAND_ROWS = 6, NCG_BAND_WINDOW = 7, NCG_BAND_POINTS = 12, NCG_BAND_STRIDE = 80 };

/* A point's weights: a₀, −a₁, a₂, −a₃, a₄, −a₅, a₆, then a₀ + a₁, a₂ + a₃ and a₄ + a₅. */
enum { NCG_BAND_WEIGHTS = 10 };

/* Near tan(kπ/12): evenly spread on the circle of directions, where rounding grows least. */
#define NCG_BAND_POINT(i) ((const float[]){1, 0.25F, 0.5625F, 1.75F, 4}[i])

typedef struct {
    const float *x, *steps; /* [point][NCG_BAND_STRIDE]; steps[i] = x[i] − x[i + 1] */
    const float *a;         /* [vector of planes][point][NCG_BAND_WEIGHTS][lane] */
    int columns, pitch;
    ncg_span vectors;          /* of planes, to compute */
    const float *bias, *scale; /* [row][NCG_BAND_STRIDE]: s = φ(Σ a·x + bias)·scale */
    int pooled_columns;
    const ncg_span *reach;    /* [pooled column]: its columns */
    const float *const *taps; /* [pooled column]: their weights */
    float *pooled;            /* [row][pooled column][pitch] */
} ncg_band;

/* A row of pooled sums at stride 1, for a 5×5 table that is the same mirrored either way. */
enum { NCG_MIRRORED_WINDOW = 5, NCG_MIRRORED_HALF = 3 };

typedef struct {
    const float *rows[NCG_MIRRORED_WINDOW]; /* at the input's first column */
    const float *d;
    int columns, pitch; /* of the input */
    int start, cells;   /* the first window's column, perhaps outside; how many windows */
    float *sums;        /* [cells][pitch] */
} ncg_mirrored;

typedef struct {
    const char *name;
    int lanes;
    void (*product)(const ncg_product *product);
    void (*blend)(const ncg_blend *blend);
    void (*dots)(const ncg_dots *dots);
    void (*band)(const ncg_band *band);
    void (*mirrored)(const ncg_mirrored *mirrored);
    /* In place: (p + q, p − q). */
    void (*butterfly)(float *p, float *q, int width);
    /* sum = p + sign·q */
    void (*add)(float *sum, const float *p, float sign, const float *q, int width);
    /* In place, on sums[cells][pitch] with v[cells]. */
    void (*respond)(const ncg_response *response, float *sums, const float *v, int cells);
    /* energy[cell] = Σ_p x[cell][p]² */
    void (*energy)(const float *x, int cells, int pitch, float *energy);
    /* In place: z/(1+z), and sqrt(z). */
    void (*saturate)(float *z, int width);
    void (*root)(float *z, int width);
} ncg_cpu_isa;

#if defined(__x86_64__)
extern const ncg_cpu_isa ncg_cpu_avx512, ncg_cpu_avx2;
#endif
extern const ncg_cpu_isa ncg_cpu_portable;

/* NULL if this processor lacks it, which NCG_ISA_AUTO never gives. */
const ncg_cpu_isa *ncg_cpu_isa_find(ncg_isa isa);

#endif
