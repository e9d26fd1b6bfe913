/* The plan: a network compiled to typed layers, with its weights and read-out. This is all that a
 * back end is told. Planes are square, and arrays are row-major with the last index fastest.
 *
 * With x the input layer, zero outside its planes, and φ(z) = max(z, 0):
 *
 *   input        pixel / 255
 *   contrast     p = x^gamma;  e = p − G_surround(p);  r = sqrt(G_spread(e²))
 *                e / (r + floor·mean(r) + 10⁻⁶)
 *                G is a Gaussian blur of radius ⌈3σ⌉ that sums to 1, the edge repeated. The first
 *                cell's p is subtracted from every p first, so that a flat picture gives exactly 0.
 *   inhibition   v = sqrt(Σ c·x²)                    over the window in all of x's planes
 *   filter       divisive      θ/(1−θ) · φ((1 + Σ a·x) / (1 + θ·b·v) − 1)
 *                subtractive   φ(Σ a·x − inhibition·v) / (v + softness)
 *                linear        Σ a·x                 1×1 and without V-cells: a description's [mix]
 *   pool         saturating    z/(1+z), z = φ(Σ d·x)  over the window in one plane
 *                rms           sqrt(Σ d·x²) */
#ifndef NCG_KERNELS_NEOCOGNITRON_PLAN_H
#define NCG_KERNELS_NEOCOGNITRON_PLAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/batch.h"

enum {
    NCG_MAX_STAGES = 8,
    NCG_MAX_LAYERS = 3 + 3 * NCG_MAX_STAGES,
    NCG_MAX_SIDE = NEOCOG_SIDE,
    NCG_MAX_PLANES = 1024,
    NCG_MAX_BLUR_RADIUS = NCG_MAX_SIDE,
};

#define NCG_CONTRAST_EPSILON 1e-6F

typedef enum {
    NCG_LAYER_INPUT,
    NCG_LAYER_CONTRAST,
    NCG_LAYER_INHIBITION, /* V-cells: one plane, with the windows of the filter that follows */
    NCG_LAYER_FILTER,     /* S-cells, or a linear filter */
    NCG_LAYER_POOL,       /* C-cells */
} ncg_layer_kind;

/* Rows, and equally columns, [first, first + count). */
typedef struct {
    int first, count;
} ncg_span;

typedef struct {
    int radius;
    const float *taps; /* [2·radius + 1] */
} ncg_blur;

typedef struct {
    float gamma, floor;
    ncg_blur surround, spread;
} ncg_contrast;

typedef struct {
    const float *c; /* [window][window] */
} ncg_inhibition;

typedef enum { NCG_FILTER_DIVISIVE, NCG_FILTER_SUBTRACTIVE, NCG_FILTER_LINEAR } ncg_filter_output;

typedef struct {
    ncg_filter_output output;
    int inhibitor;              /* the V-layer: the one before; -1 for a linear filter */
    const float *a;             /* [plane][input plane][window][window] */
    const float *b;             /* divisive: [plane], ≥ 0; an unused plane has a = b = 0 */
    const float *theta;         /* divisive: [plane], strictly between 0 and 1 */
    float inhibition, softness; /* subtractive; softness > 0 */
} ncg_filter;

typedef enum { NCG_POOL_SATURATING, NCG_POOL_RMS } ncg_pool_output;

/* Exactly one of `d` and `axis` is set. Neither is negative. */
typedef struct {
    ncg_pool_output output;
    const float *d;    /* [window][window], the same for every cell */
    const float *axis; /* [side][window]: cell (i, j) has d[y][x] = axis[i][y] · axis[j][x] */
} ncg_pool;

typedef struct {
    ncg_layer_kind kind;
    int input; /* the layer read; -1 for the input layer */
    int stage; /* from 1; 0 for the input and the contrast */
    int planes, side;
    int window;              /* 0 for the input and the contrast */
    int start[NCG_MAX_SIDE]; /* cell i's window begins at start[i], perhaps outside; rising */
    ncg_span needed;         /* the cells that reach the last layer */
    union {
        ncg_contrast contrast;
        ncg_inhibition inhibition;
        ncg_filter filter;
        ncg_pool pool;
    };
} ncg_layer;

/* From the last layer's cells u, as [plane][row][column], to a score for each output.
 *
 *   strongest   answer[i] = u[i]
 *   cosine      f = u − mean;  answer[i] = template[i]·f / length,
 *               length² = max(|f|² − Σₖ (basis[k]·f)², NCG_LENGTH_FLOOR·|f|², 10⁻²⁰)
 *
 * An output's score is the largest answer that it owns, or 0 if it owns none. */
typedef enum { NCG_READOUT_NONE, NCG_READOUT_STRONGEST, NCG_READOUT_COSINE } ncg_readout_kind;

#define NCG_LENGTH_FLOOR 1e-4F

typedef struct {
    ncg_readout_kind kind;
    int outputs;
    int answers;               /* strongest: the last layer's cells; cosine: the templates */
    const int32_t *owner;      /* [answers]: an output, or -1 */
    const float *mean;         /* cosine: [features] */
    int rank;                  /* cosine: may be 0 */
    const uint16_t *basis;     /* cosine: [rank][features], fp16 */
    const uint16_t *templates; /* cosine: [answers][features], fp16 */
} ncg_readout;

/* The input, perhaps a contrast layer, then V, S and C for each stage, and perhaps a linear
 * filter, which counts under the last stage. */
typedef struct {
    int layer_count;
    ncg_layer layers[NCG_MAX_LAYERS];
    ncg_readout readout;
} ncg_plan;

#ifdef __cplusplus
extern "C" {
#endif

static inline size_t ncg_layer_cells(const ncg_layer *layer)
{
    return (size_t)layer->planes * (size_t)layer->side * (size_t)layer->side;
}

static inline bool ncg_layer_is_linear(const ncg_layer *layer)
{
    return layer->kind == NCG_LAYER_FILTER && layer->filter.output == NCG_FILTER_LINEAR;
}

static inline bool ncg_layer_has_s_cells(const ncg_layer *layer)
{
    return layer->kind == NCG_LAYER_FILTER && !ncg_layer_is_linear(layer);
}

static inline const ncg_layer *ncg_plan_last(const ncg_plan *plan)
{
    return &plan->layers[plan->layer_count - 1];
}

/* Connections of one V-cell or one of a filter's cells. */
static inline size_t ncg_plan_connections(const ncg_plan *plan, const ncg_layer *layer)
{
    return (size_t)plan->layers[layer->input].planes * (size_t)(layer->window * layer->window);
}

/* Which cells of each layer it takes to compute all of layer `target`; count is 0 for none. */
void ncg_plan_needed(const ncg_plan *plan, int target, ncg_span needed[NCG_MAX_LAYERS]);

/* Multiplications and additions for one face's needed cells in a stage. Stage 0 is the contrast,
 * and the one past the last is the read-out. */
double ncg_plan_operations(const ncg_plan *plan, int stage);
double ncg_plan_total_operations(const ncg_plan *plan);

#ifdef __cplusplus
}
#endif
#endif
