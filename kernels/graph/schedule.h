/* A schedule: a graph compiled for inputs of one shape. It is a list of steps over tensors whose
 * shapes and places are known, and it is what a back end runs.
 *
 * A schedule describes one item, such as one picture. A batch is many items that never meet: every
 * tensor but the constants exists once for each, one after another. So a network whose file says
 * "one picture" takes batches too, and no batch size is compiled in.
 *
 * Shapes are ONNX's, so a picture's is [images, planes, rows, columns] however it lies in memory.
 * `images` is an item's own, and nearly always 1. */
#ifndef NCG_KERNELS_GRAPH_SCHEDULE_H
#define NCG_KERNELS_GRAPH_SCHEDULE_H

#include "kernels/graph/activation.h"
#include "kernels/graph/graph.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ncg_tensor ncg_tensor;
typedef struct ncg_step ncg_step;

/* The element at index (i₀, i₁, …) of an item lies at
 *
 *   item · (the size of `storage`) + offset + Σ iₖ · strides[k]
 *
 * in the memory of `storage`, which is the tensor itself unless it is a view of another. A
 * dimension of 1 has the stride 0, so that it broadcasts. */
struct ncg_tensor {
    int id; /* below the schedule's `tensor_count` */
    ncg_shape shape;
    ncg_type type;      /* all that a back end meets are NCG_FLOAT */
    const void *values; /* a constant's, for all items, row-major; a constant is never a view */
    ncg_tensor *storage;
    int offset;
    int strides[NCG_MAX_RANK];
    int readers; /* steps that read it, views too, plus one for each time that it is an output */

    /* For the compiler. */
    ncg_step *producer; /* NULL for an input or a constant */
    bool known;         /* it follows from constants and shapes alone */
    bool from_shape;    /* and a shape is among them */
    int last_walk;      /* the last walk through the schedule that came by */
};

/* The axes of a picture. */
enum { NCG_IMAGES, NCG_PLANES, NCG_ROWS, NCG_COLUMNS };

/* Along one axis, output cell i reads the cells i·stride − before + k·dilation, for k below `size`.
 */
typedef struct {
    int size, stride, dilation;
    int before, after; /* padding */
} ncg_window;

/* What becomes of a filter's sum s for output plane p:
 *
 *   y = activation(scale[p]·s + bias[p] + residual) · last_scale[p] + last_bias[p]
 *
 * The residual is the step's second input, if it has one. `scale` and `bias` are never NULL; a back
 * end multiplies the first into the weights as it packs them. */
typedef struct {
    const float *scale, *bias;
    ncg_activation activation;
    const float *slopes;                 /* or NULL: with NCG_LEAKY, each plane's own alpha */
    const float *last_scale, *last_bias; /* or both NULL */
} ncg_epilogue;

/* A convolution, or a dense layer, which has one group and windows of one cell. Output plane p is
 * in the group g = p / (outputs / groups), and reads the input planes from g·inputs on. */
typedef struct {
    int outputs, inputs, groups; /* planes: of the output, and of one group of the input */
    ncg_window rows, columns;
    const ncg_unaligned_float *weights; /* use ncg_filter_weight() */
    int output_stride, input_stride;    /* of the weights; a window's own are row-major */
    ncg_epilogue epilogue;
} ncg_conv;

NCG_ANYWHERE float ncg_filter_weight(const ncg_conv *filter, int output, int input, int row,
                                     int column)
{
    return filter->weights[output * filter->output_stride + input * filter->input_stride +
                           row * filter->columns.size + column];
}

/* The largest or the mean of the window's cells that lie inside the input; 0 if none does. */
typedef struct {
    ncg_window rows, columns;
    bool mean;
    bool count_padding; /* the mean's divisor counts the cells in the padding, too */
} ncg_pooling;

/* y = x·scale[i] + bias[i], where i is the index along `axis`. */
typedef struct {
    int axis;
    const float *scale, *bias;
} ncg_scaling;

/* y = x / (bias + alpha/size · Σ x²)^beta, over the planes from p − (size − 1)/2 to p + size/2. */
typedef struct {
    int size;
    float alpha, beta, bias;
} ncg_lrn;

/* Along one axis, output cell i is Σₖ weights[i·count + k] · x[sources[i·count + k]]. */
typedef struct {
    int count; /* 0 if the axis is left as it is */
    const int *sources;
    const float *weights;
} ncg_taps;

/* Padding and resizing. A cell whose first source is negative, on any axis, becomes `fill`. */
typedef struct {
    ncg_taps axes[NCG_MAX_RANK];
    float fill;
} ncg_resampling;

typedef struct {
    int starts[NCG_MAX_RANK], steps[NCG_MAX_RANK];
} ncg_slice;

enum {
    NCG_MAX_BANK_SIDE = 63,
    NCG_MAX_BAND_SCALES = 4,
    NCG_MAX_BAND_WINDOW = 32,
    NCG_MAX_BANDS = 32,
    NCG_MAX_PATCH_BANKS = 8
};

/* Square filters or patches of one size. The weights are the graph's own, so that every schedule of
 * it finds them at the same address. */
typedef struct {
    int count, planes, side;
    const ncg_unaligned_float *weights; /* [count][plane][row][column] */
} ncg_filter_bank;

static inline int ncg_bank_depth(const ncg_filter_bank *bank)
{
    return bank->planes * bank->side * bank->side;
}

static inline const ncg_unaligned_float *ncg_bank_weights(const ncg_filter_bank *bank, int index)
{
    return bank->weights + (size_t)index * ncg_bank_depth(bank);
}

/* Of all the weights of so many filters from `first` on. */
static inline float ncg_bank_mean(const ncg_filter_bank *bank, int first, int count)
{
    const ncg_unaligned_float *weights = ncg_bank_weights(bank, first);
    size_t numbers = (size_t)count * ncg_bank_depth(bank);
    double sum = 0;
    for (size_t i = 0; i < numbers; i++) {
        sum += weights[i];
    }
    return (float)(sum / (double)numbers);
}

static inline int ncg_largest_side(const ncg_filter_bank *banks, int count)
{
    int side = 0;
    for (int i = 0; i < count; i++) {
        side = NCG_MAX(side, banks[i].side);
    }
    return side;
}

/* A band of HMAX's C1. Plane p is the largest |Σ w·x| / √(Σ x² + epsilon) over filter p of each
 * bank, and over a square window of cells that lies inside the picture. One bank and a window of 1
 * give S1.
 */
typedef struct {
    int bank_count;
    ncg_filter_bank banks[NCG_MAX_BAND_SCALES];
    float epsilon;
    int window, stride;
} ncg_correlation;

/* The rows, or columns, of the picture that so many windows cover. */
static inline int ncg_pooled_reach(const ncg_correlation *correlation, int windows)
{
    return (windows - 1) * correlation->stride + correlation->window;
}

/* The first window that reaches as far as that row or column. */
static inline int ncg_first_window(const ncg_correlation *correlation, int cell)
{
    return cell < correlation->window ? 0 : (cell - correlation->window) / correlation->stride + 1;
}

/* The cell that stands for cell i of an axis whose edge is repeated. */
NCG_ANYWHERE int ncg_nearest_inside(int i, int length)
{
    return i < 0 ? 0 : i < length ? i : length - 1;
}

/* The step's inputs are the bands, and its output has the banks' patches one after another. */
typedef struct {
    int bank_count;
    ncg_filter_bank banks[NCG_MAX_PATCH_BANKS];
    float epsilon; /* if above 0, each window is standardised: (x − mean) / √(variance + epsilon) */
} ncg_patches;

typedef struct {
    int rows, columns;
} ncg_places;

/* Where a patch of that side is tried in one of the step's bands: perhaps nowhere. Past the band's
 * last row or column it meets zeros. */
ncg_places ncg_patch_places(const ncg_step *step, int side, int band);

/* Many operators come down to one kind of step. Each kind uses the member that it names. */
typedef enum {
    NCG_CONV,        /* filter */
    NCG_DENSE,       /* filter, from the input's last axis to the output's */
    NCG_MATMUL,      /* the last two axes of two inputs of one rank; the other axes broadcast */
    NCG_POOL,        /* pool */
    NCG_SCALE,       /* scaling */
    NCG_LRN,         /* lrn */
    NCG_ACTIVATION,  /* activation; NCG_IDENTITY makes it a copy to another layout */
    NCG_ARITHMETIC,  /* arithmetic, on two inputs of the output's rank that broadcast */
    NCG_SOFTMAX,     /* axis */
    NCG_CONCAT,      /* axis */
    NCG_RESAMPLE,    /* resampling */
    NCG_MEAN,        /* over each axis where the output, of the same rank, has a dimension of 1 */
    NCG_CORRELATION, /* correlation */
    NCG_LEAST_DISTANCE, /* patches */

    /* These make views, and are gone before a back end sees the schedule. */
    NCG_RESHAPE,
    NCG_TRANSPOSE, /* order: axis k of the output is axis order[k] of the input */
    NCG_SLICE,     /* slice */
    NCG_STEP_KINDS
} ncg_step_kind;

struct ncg_step {
    ncg_step_kind kind;
    const char *name, *operators; /* of the nodes that it came from, joined by "+" */
    int input_count;
    ncg_tensor **inputs;
    ncg_tensor *output; /* never a view, and never empty */
    union {
        ncg_conv filter;
        ncg_pooling pool;
        ncg_scaling scaling;
        ncg_lrn lrn;
        ncg_activation activation;
        ncg_arithmetic arithmetic;
        int axis;
        ncg_resampling resampling;
        int order[NCG_MAX_RANK];
        ncg_slice slice;
        ncg_correlation correlation;
        ncg_patches patches;
    };
};

/* A convolution with no more input planes than this reads them however they lie. */
enum { NCG_FEW_PLANES = 4 };

/* A back end may count on these layouts:
 *
 * - The schedule's inputs are row-major. Its outputs may be any view, of an input too.
 * - A step's output is row-major, or channels last if it has four axes.
 * - NCG_DENSE has row-major inputs and a row-major output.
 * - If it asked for channels last, NCG_CONV, NCG_POOL and NCG_LRN have such inputs and outputs, but
 *   for NCG_FEW_PLANES. None of these four kinds reads a constant. So has NCG_CORRELATION's output.
 *
 * Any other input may have any strides. */
typedef struct {
    const ncg_graph *graph; /* outlives the schedule, which points into its constants */
    int step_count, tensor_count, input_count, output_count;
    ncg_step **steps; /* in the order to run them */
    ncg_tensor **inputs, **outputs;
    bool reuse_buffers;

    /* For the compiler: what it has spent on constants, and how often it has walked the steps. */
    double constant_bytes, constant_operations;
    int walks;
    double given_bytes; /* of the graph's own constants that it uses */
    ncg_arena arena;
} ncg_schedule;

/* A schedule of all zeros may be released. */
void ncg_schedule_release(ncg_schedule *schedule);

static inline int ncg_tensor_size(const ncg_tensor *tensor)
{
    return ncg_shape_size(&tensor->shape);
}

/* Whether the tensor is all of its storage, in that order. Some shapes are both. */
bool ncg_is_row_major(const ncg_tensor *tensor);
bool ncg_is_channels_last(const ncg_tensor *tensor);

/* Whether `next` alone reads what `step` makes, as its first input, so that the two may be fused.
 */
static inline bool ncg_feeds_only(const ncg_step *step, const ncg_step *next)
{
    return next->inputs[0] == step->output && step->output->readers == 1;
}

/* The axis along which a convolution's or a dense layer's output planes lie. */
static inline int ncg_plane_axis(const ncg_step *step)
{
    return step->kind == NCG_CONV ? NCG_PLANES : step->output->shape.rank - 1;
}

/* Multiplications and additions for one item, as the plain loops do them. */
double ncg_step_operations(const ncg_step *step);

#ifdef __cplusplus
}
#endif
#endif
