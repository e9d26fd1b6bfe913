/* A hierarchy: what a description says, as a list of levels, with the weights that they learn. One
 * that keeps to the plan's limits is compiled to a plan (network.h), and any other to a graph.
 * docs/descriptions.md has each key and equation.
 *
 * A level's cells lie in maps, [plane][row][column] each. Most levels have one. A bank of Gabor
 * filters makes a map for each scale, and later levels treat each scale alike until a pool merges
 * them. Filters with windows of several sizes make a map for each size at each scale. */
#ifndef NCG_NETWORK_HIERARCHY_H
#define NCG_NETWORK_HIERARCHY_H

#include "base/memory.h"
#include "kernels/neocognitron/plan.h"
#include "neocog/network/learning.h"

enum {
    NCG_MAX_LEVELS = 3 + 2 * NCG_MAX_STAGES,
    NCG_MAX_WEIGHTS = 1 << 24,
    NCG_MAX_FEATURES = 1 << 15, /* in the last level */
    NCG_MAX_LEVEL_SCALES = 32,
    NCG_MAX_GRAPH_PLANES = 16384, /* in a level that is not planned */
    NCG_MAX_GROUPS = 8,
    NCG_MAX_MAPS = NCG_MAX_LEVEL_SCALES * NCG_MAX_GROUPS,
};

/* Far past what learning gives, and small enough that no sum overflows a float. */
#define NCG_LARGEST_WEIGHT 1e18F
#define NCG_LARGEST_FEATURE 1e8F

typedef enum {
    NCG_LEVEL_INPUT,
    NCG_LEVEL_CONTRAST,
    NCG_LEVEL_FILTER, /* S-cells */
    NCG_LEVEL_POOL,   /* C-cells */
    NCG_LEVEL_MIX
} ncg_level_kind;

/* What lies past the edge of a map: nothing, so that windows stay inside; zeros; or the edge. */
typedef enum { NCG_EDGE_INSIDE, NCG_EDGE_ZEROS, NCG_EDGE_REPEAT } ncg_edge_kind;

/* With v = √(Σ c·x²) and φ(z) = max(z, 0). */
typedef enum {
    NCG_S_DIVISIVE,    /* θ/(1−θ) · φ((1 + Σ a·x) / (1 + θ·b·v) − 1) */
    NCG_S_SUBTRACTIVE, /* φ(Σ a·x − inhibition·v) / (v + softness) */
    NCG_S_THRESHOLD,   /* φ(Σ a·x − θ·v) / (1 − θ) */
    NCG_S_RECTIFIED,   /* φ(Σ a·x) */
    NCG_S_ABSOLUTE,    /* |Σ a·x| */
    NCG_S_NORMALISED,  /* |Σ a·x| / √(v² + softness²) */
    NCG_S_DISTANCE /* √(mean (x − a)²); with a softness, x is first made (x − mean x)/√(var x +
                      softness²) */
} ncg_s_output;

#define NCG_S_OUTPUTS "divisive, subtractive, threshold, rectified, absolute, normalised, distance"

static inline bool ncg_has_v_cells(ncg_s_output output)
{
    return output != NCG_S_RECTIFIED && output != NCG_S_ABSOLUTE && output != NCG_S_DISTANCE;
}

typedef enum { NCG_LEARNED_WEIGHTS, NCG_GABOR_WEIGHTS, NCG_SURROUND_WEIGHTS } ncg_weight_source;

/* The planes of a filter that have windows of one size. */
typedef struct {
    int window, planes;
    float *a;       /* [planes][input planes][window][window] */
    const float *c; /* [window][window]; NULL if the output has no v */
} ncg_s_bank;

typedef struct {
    ncg_s_output output;
    ncg_weight_source source;
    /* Gabor filters have a bank for each scale, and patches one for each group. Others have one. */
    int bank_count;
    ncg_s_bank banks[NCG_MAX_LEVEL_SCALES];
    float *b, *theta; /* [planes]: b if it is divisive, and θ for that output and the threshold */
    float inhibition, softness;
    ncg_learning learning;
    int most_planes; /* as described; the arrays have room for them */
    int32_t *owner;  /* [planes]: the class that a rule with labels made each for; else NOBODY */
} ncg_s_cells;

typedef enum {
    NCG_C_SATURATING, /* z/(1+z), z = φ(Σ d·x) */
    NCG_C_RMS,        /* √(Σ d·x²) */
    NCG_C_SUM,        /* Σ d·x */
    NCG_C_MAXIMUM,
    NCG_C_MINIMUM
} ncg_c_output;

#define NCG_C_OUTPUTS "saturating, rms, sum, maximum, minimum"

static inline bool ncg_takes_extreme(ncg_c_output output)
{
    return output == NCG_C_MAXIMUM || output == NCG_C_MINIMUM;
}

typedef struct {
    ncg_c_output output;
    bool whole; /* its window is the whole of each map */
    int merged; /* how many neighbouring scales go into one */
    /* For each of its own scales. `d` is NULL for the maximum and the minimum, and if it is whole.
     */
    int windows[NCG_MAX_LEVEL_SCALES], strides[NCG_MAX_LEVEL_SCALES];
    const float *d[NCG_MAX_LEVEL_SCALES];
    float sigma;      /* of a Gaussian d, as a share of the step between cells; else 0 */
    int surround;     /* the width of the inhibitory ring around each window; 0 for none */
    float inhibition; /* the ring's weight, as a share of the window's */
    bool root;        /* the cell is the square root of its output */
} ncg_c_cells;

typedef struct {
    ncg_level_kind kind;
    char name[16]; /* "input", "contrast", "S1", "C1", "S2", ..., "mix" */
    int stage;     /* from 1; 0 before the first */
    int planes;    /* of all its groups */
    int scales, groups;
    /* Either windows are `stride` apart (a pool has its own), or `side` of them are spread evenly.
     */
    int stride, side;
    ncg_edge_kind edge;
    union {
        ncg_contrast contrast;
        ncg_s_cells filter;
        ncg_c_cells pool;
        struct {
            float *a, ridge;
        } mix;
    };
} ncg_level;

/* One of the small changes of pose under which each picture is learned. */
typedef struct {
    float dx, dy, zoom, angle, yaw, pitch;
} ncg_move;

enum { NCG_MAX_MOVES = 12, NCG_MAX_WHITENED_RANK = 1024, NCG_MAX_ROUNDS = 10000 };

typedef enum {
    NCG_BY_COSINE,
    NCG_BY_STRONGEST_PLANE,
    NCG_BY_RIDGE,
    NCG_BY_SVM,
    NCG_BY_BOOSTING
} ncg_classifier_kind;

/* How the read-out is fitted. */
typedef struct {
    ncg_classifier_kind kind;
    bool mirror;
    int move_count;
    ncg_move moves[NCG_MAX_MOVES];

    /* For the whitened cosine. */
    int rank;     /* the most directions to whiten */
    float lambda; /* as a share of a view's mean squared distance from its person's mean */
    float ridge;  /* the smaller, the further a template turns from the other people */

    bool standardise; /* for ridge regression and the SVM */
    float clip;       /* the most deviations that a feature may lie from its mean; 0 for no limit */
    float strength;   /* of ridge regression, 0 to choose it; or the SVM's cost */
    int rounds;       /* of boosting */
} ncg_enrolment;

typedef struct {
    bool planned; /* it says nothing that the plan cannot do */
    /* The pictures that it takes. Without an [input] they are crops of faces; else they are whole,
     * and `width` is 0 if each keeps its shape. */
    bool whole;
    int width, height;
    int level_count;
    ncg_level levels[NCG_MAX_LEVELS];
    ncg_enrolment enrolment;
} ncg_hierarchy;

/* A picture that keeps its shape is at most so many times as wide as it is high. */
enum { NCG_WIDEST_SHAPE = 16 };

static inline int ncg_widest(const ncg_hierarchy *hierarchy)
{
    return hierarchy->width > 0 ? hierarchy->width : NCG_WIDEST_SHAPE * hierarchy->height;
}

/* The functions that take a level alone reach the one below it as level[-1]. */

static inline bool ncg_level_learns(const ncg_level *level)
{
    return level->kind == NCG_LEVEL_FILTER && level->filter.source == NCG_LEARNED_WEIGHTS;
}

static inline const ncg_s_bank *ncg_level_bank(const ncg_level *level, int scale, int group)
{
    return &level->filter.banks[level->filter.source == NCG_GABOR_WEIGHTS ? scale : group];
}

static inline size_t ncg_connections(const ncg_level *level, const ncg_s_bank *bank)
{
    return (size_t)level[-1].planes * (size_t)bank->window * (size_t)bank->window;
}

/* Whether it is a pool that keeps only each patch's best match, as HMAX's C2b does. */
static inline bool ncg_takes_least_distances(const ncg_level *level)
{
    return level->kind == NCG_LEVEL_POOL && level->pool.whole && level->scales == 1 &&
           level->pool.output == NCG_C_MINIMUM && level[-1].filter.output == NCG_S_DISTANCE &&
           level[-1].stride == 1 && level[-1].side == 0 && level[-1].edge == NCG_EDGE_INSIDE;
}

/* The map of the level below that one of this level's reads; the first, if it merges several. */
static inline int ncg_map_below(const ncg_level *level, int scale, int group)
{
    if (level->kind == NCG_LEVEL_POOL) {
        return scale * level->pool.merged * level[-1].groups + group;
    }
    return level[-1].scales == 1 ? 0 : scale;
}

/* As a description spells them; "" for a level without an `output`. */
const char *ncg_output_name(const ncg_level *level);
const char *ncg_readout_name(ncg_classifier_kind kind);

/* A map has no cells if the level's window does not fit the one below. The first scale always has
 * some: what it reads is padded with zeros, below and to the right, until the window fits. */
typedef struct {
    int planes, height, width;
} ncg_map;

static inline size_t ncg_map_cells(ncg_map map)
{
    return (size_t)map.planes * (size_t)map.height * (size_t)map.width;
}

/* A level's maps for a picture of that width, as [scale][group]. Returns how many. */
int ncg_level_maps(const ncg_hierarchy *hierarchy, int level, int width,
                   ncg_map maps[NCG_MAX_MAPS]);
/* The cells in all of them. */
size_t ncg_level_cells(const ncg_hierarchy *hierarchy, int level, int width);

static inline size_t ncg_hierarchy_features(const ncg_hierarchy *hierarchy)
{
    return ncg_level_cells(hierarchy, hierarchy->level_count - 1, ncg_widest(hierarchy));
}

/* A filter's or a pool's windows, in one of its maps. */
typedef struct {
    int size, stride;
    int before; /* cells outside the edge, where the first window starts */
} ncg_spacing;

ncg_spacing ncg_level_windows(const ncg_level *level, int scale, int group);
/* Where a cell's window starts, along an axis of that length in the level below. */
int ncg_window_start(const ncg_level *level, ncg_spacing windows, int length, int cell);

/* A Gaussian at `count` whole positions from `first`, scaled to sum to 1. */
void ncg_fill_gaussian(float *taps, int count, int first, double centre, double sigma);

/* Whether it is a pool each of whose cells has a Gaussian of its own, centred on the cell's share
 * of the map. Its window is then the nearest that lies inside, and `d` is NULL. */
static inline bool ncg_has_placed_gaussians(const ncg_level *level)
{
    return level->kind == NCG_LEVEL_POOL && level->side > 0 && level->pool.sigma > 0;
}

/* A window's worth of one cell's Gaussian, along an axis of that length. */
void ncg_placed_gaussian(const ncg_level *level, int length, int cell, float *taps);

typedef struct {
    float *values;
    size_t count;
} ncg_weights;

/* What a level learns, in a fixed order: each bank's a, then b and θ if it has them. */
enum { NCG_MAX_LEVEL_ARRAYS = NCG_MAX_GROUPS + 2 };
int ncg_level_weights(const ncg_level *level, ncg_weights arrays[NCG_MAX_LEVEL_ARRAYS]);

static inline int ncg_last_filter(const ncg_hierarchy *hierarchy)
{
    int level = hierarchy->level_count - 1;
    while (hierarchy->levels[level].kind != NCG_LEVEL_FILTER) {
        level--;
    }
    return level;
}

/* The plane of the last level that one of its cells is in. */
int ncg_plane_of_feature(const ncg_hierarchy *hierarchy, size_t feature);

/* After a filter has grown fewer planes than it might: keeps that many, and tells the levels above.
 */
void ncg_keep_planes(ncg_hierarchy *hierarchy, int level, int planes);

#endif
