/* Activations, arithmetic, scalings, concatenation and copies: all are y = activation((a ∘ b) + c)
 * on arrays with any strides.
 *
 * The axes, and that of the items, are put in the order that the output has in memory. Neighbours
 * that every array steps through as one are merged. The last two axes are then the rows and columns
 * of an ncg_elementwise. A task takes a run of the output's elements. */
#include "kernels/graph/cpu/elementwise.h"

#include "kernels/graph/build.h"

enum { Y, A, B, C, ARRAYS };
enum { MOST_AXES = NCG_MAX_RANK + 3 };

typedef struct {
    const float *at; /* NULL if it is absent */
    ptrdiff_t item_stride;
    const int *strides;
} strided;

typedef struct {
    ptrdiff_t length, strides[ARRAYS];
} merged_axis;

typedef struct {
    const ncg_graph_loops *loops;
    strided arrays[ARRAYS];
    ncg_arithmetic arithmetic;
    ncg_activation activation;

    merged_axis axes[MOST_AXES]; /* the columns first */
    int axis_count, tasks;
    ptrdiff_t elements;
} mapping;

static strided array_of(const ncg_work *work, const ncg_tensor *tensor)
{
    return (strided){ncg_data(work, tensor), ncg_item_stride(tensor), tensor->strides};
}

static void add_axis(mapping *m, merged_axis axis)
{
    merged_axis *last = &m->axes[m->axis_count - 1];
    bool joins = last->length * axis.length <= NCG_MAX_ELEMENTS;
    for (int i = 0; i < ARRAYS; i++) {
        joins = joins && axis.strides[i] == last->strides[i] * last->length;
    }
    if (m->elements == 1 && axis.strides[Y] == 1) {
        *last = axis;
    } else if (joins) {
        last->length *= axis.length;
    } else {
        m->axes[m->axis_count++] = axis;
    }
    m->elements *= axis.length;
}

static void merge_axes(mapping *m, const ncg_shape *shape, int items)
{
    m->axes[0] = (merged_axis){1, {1}};
    m->axis_count = 1;
    m->elements = 1;
    const int *y_strides = m->arrays[Y].strides;
    int order[NCG_MAX_RANK];
    for (int axis = 0; axis < shape->rank; axis++) {
        int at = axis;
        for (; at > 0 && y_strides[order[at - 1]] > y_strides[axis]; at--) {
            order[at] = order[at - 1];
        }
        order[at] = axis;
    }
    for (int k = 0; k <= shape->rank; k++) {
        merged_axis axis = {k < shape->rank ? shape->dims[order[k]] : items, {0}};
        for (int i = 0; i < ARRAYS; i++) {
            const strided *array = &m->arrays[i];
            axis.strides[i] =
                array->at && k < shape->rank ? array->strides[order[k]] : array->item_stride;
        }
        if (axis.length != 1) {
            add_axis(m, axis);
        }
    }
    m->axes[m->axis_count++] = (merged_axis){.length = 1};
}

/* Computes as many elements from `first` on as one call can, and returns their number. */
static ptrdiff_t map_from(const mapping *m, ptrdiff_t first, ptrdiff_t end)
{
    ncg_operand operands[ARRAYS];
    ptrdiff_t index[MOST_AXES] = {0};
    ptrdiff_t rest = first;
    for (int k = 0; rest > 0; rest /= m->axes[k++].length) {
        index[k] = rest % m->axes[k].length;
    }
    for (int i = 0; i < ARRAYS; i++) {
        operands[i] = (ncg_operand){m->arrays[i].at, m->axes[1].strides[i], m->axes[0].strides[i]};
        for (int k = 0; operands[i].at && k < m->axis_count; k++) {
            operands[i].at += index[k] * m->axes[k].strides[i];
        }
    }
    ptrdiff_t columns = NCG_MIN(m->axes[0].length - index[0], end - first);
    ptrdiff_t rows = columns < m->axes[0].length
                         ? 1
                         : NCG_MIN(m->axes[1].length - index[1], (end - first) / columns);
    m->loops->elementwise(&(ncg_elementwise){(int)rows, (int)columns, operands[A], operands[B],
                                             operands[C], m->arithmetic, m->activation,
                                             (float *)operands[Y].at, operands[Y].row_stride});
    return rows * columns;
}

static void map_share(const void *shared, int index, void *scratch)
{
    (void)scratch;
    const mapping *m = shared;
    ncg_share share = ncg_share_of(m->elements, m->tasks, index);
    while (share.first < share.end) {
        share.first += map_from(m, share.first, share.end);
    }
}

static void map(const ncg_work *work, mapping *m, const ncg_shape *shape)
{
    if (ncg_shape_size(shape) > 0) {
        merge_axes(m, shape, work->items);
        const merged_axis *columns = &m->axes[0];
        double cost = (columns->strides[A] == 1 ? 0.5 : 4) + 16.0 / (double)columns->length;
        m->tasks = ncg_count_tasks(work->team, m->elements, cost * (double)m->elements);
        ncg_team_run(work->team, m->tasks, map_share, m);
    }
}

/* From one of the step's inputs to its output. */
static mapping mapping_of(const ncg_work *work, int input)
{
    const ncg_step *step = work->layer->step;
    return (mapping){.loops = work->layer->loops,
                     .arrays = {array_of(work, step->output), array_of(work, step->inputs[input])}};
}

const char *ncg_cpu_activation(const ncg_work *work)
{
    mapping m = mapping_of(work, 0);
    m.activation = work->layer->step->activation;
    map(work, &m, &work->layer->step->output->shape);
    return "elementwise";
}

const char *ncg_cpu_arithmetic(const ncg_work *work)
{
    const ncg_step *step = work->layer->step;
    mapping m = mapping_of(work, 0);
    m.arithmetic = step->arithmetic;
    m.arrays[B] = array_of(work, step->inputs[1]);
    map(work, &m, &step->output->shape);
    return "elementwise";
}

const char *ncg_cpu_scale(const ncg_work *work)
{
    const ncg_step *step = work->layer->step;
    int strides[NCG_MAX_RANK] = {0};
    strides[step->scaling.axis] = 1;
    mapping m = mapping_of(work, 0);
    m.arithmetic = NCG_MULTIPLY;
    m.arrays[B] = (strided){step->scaling.scale, 0, strides};
    m.arrays[C] = (strided){step->scaling.bias, 0, strides};
    map(work, &m, &step->output->shape);
    return "elementwise";
}

const char *ncg_cpu_concat(const ncg_work *work)
{
    const ncg_step *step = work->layer->step;
    for (int i = 0, at = 0; i < step->input_count; i++) {
        const ncg_shape *shape = &step->inputs[i]->shape;
        mapping m = mapping_of(work, i);
        m.arrays[Y].at += at * step->output->strides[step->axis];
        map(work, &m, shape);
        at += shape->dims[step->axis];
    }
    return "copy";
}

void ncg_export_items(const ncg_work *work, const ncg_graph_loops *loops, const ncg_tensor *tensor,
                      float *to)
{
    ncg_tensor row_major = *tensor;
    ncg_lay_out(&row_major, false);
    mapping m = {
        .loops = loops,
        .arrays = {{to, ncg_tensor_size(tensor), row_major.strides}, array_of(work, tensor)}};
    map(work, &m, &tensor->shape);
}
