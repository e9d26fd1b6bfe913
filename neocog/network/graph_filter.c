/* S-cells as nodes of a graph. hierarchy.h has their equations. */
#include "neocog/network/to_graph.h"

/* One bank of a filter, on its way over one map. */
typedef struct {
    ncg_nodes *nodes;
    const ncg_level *level;
    const ncg_s_bank *bank;
    ncg_spacing windows;
    int weights;
    ncg_cells below;
} filtering;

/* A divisive cell's b and a grow without bound as it learns. So both sides of its quotient are
 * multiplied by this, which keeps them within the range of 16 bits. */
static float shrinking(const ncg_s_cells *filter, int plane)
{
    return 1 / (1 + filter->b[plane]);
}

/* What a plane's excitation and inhibition are both multiplied by. */
static float gain(const ncg_s_cells *filter, int plane)
{
    float theta = filter->theta ? filter->theta[plane] : 0;
    return (filter->output == NCG_S_DIVISIVE ? theta * shrinking(filter, plane) : 1) / (1 - theta);
}

/* For the last node, which is one of distances. */
static void set_epsilon(ncg_nodes *self, const ncg_s_cells *filter)
{
    if (filter->softness > 0) {
        ncg_set_float(self, "epsilon", filter->softness * filter->softness);
    }
}

static int add_weights(ncg_nodes *self, const ncg_level *level, const ncg_s_bank *bank)
{
    ncg_shape shape = {4, {bank->planes, level[-1].planes, bank->window, bank->window}};
    size_t connections = ncg_connections(level, bank);
    float *a;
    int weights = ncg_graph_add_zeros(self, shape, &a);
    for (int plane = 0; a && plane < bank->planes; plane++) {
        float factor = gain(&level->filter, plane);
        for (size_t i = plane * connections; i < (plane + 1) * connections; i++) {
            a[i] = factor * bank->a[i];
        }
    }
    return weights;
}

static int add_excitation(const filtering *f)
{
    return ncg_graph_add_windowed(f->nodes, f->level, f->windows, 0, f->below, f->weights, 1);
}

/* v². The planes are added up first, since they all have one c. */
static int add_energy(const filtering *f)
{
    ncg_cells squares = {NCG_NODE(f->nodes, "Mul", f->below.value, f->below.value), f->below.map};
    if (squares.map.planes > 1) {
        squares.value = NCG_NODE(f->nodes, "ReduceMean", squares.value);
        NCG_SET_INTEGERS(f->nodes, "axes", 1);
    }
    int c = ncg_graph_add_table(f->nodes, f->bank->c, f->windows.size, f->windows.size, 1,
                                (float)squares.map.planes);
    return ncg_graph_add_windowed(f->nodes, f->level, f->windows, 0, squares, c, 1);
}

/* What multiplies v in a plane's inhibition. */
static float inhibition_of(const ncg_s_cells *filter, int plane)
{
    return filter->output == NCG_S_SUBTRACTIVE ? filter->inhibition
           : filter->output == NCG_S_DIVISIVE  ? filter->theta[plane] * filter->b[plane]
                                               : filter->theta[plane];
}

/* 1 + θ·b·v, shrunk. */
static int add_divisor(const filtering *f, int v)
{
    const ncg_s_cells *filter = &f->level->filter;
    float *slopes;
    float *ones;
    int slope = ncg_graph_add_zeros(f->nodes, (ncg_shape){4, {f->bank->planes, 1, 1, 1}}, &slopes);
    int one = ncg_graph_add_zeros(f->nodes, (ncg_shape){1, {f->bank->planes}}, &ones);
    for (int plane = 0; slopes && ones && plane < f->bank->planes; plane++) {
        ones[plane] = shrinking(filter, plane);
        slopes[plane] = inhibition_of(filter, plane) * ones[plane];
    }
    return NCG_NODE(f->nodes, "Conv", v, slope, one);
}

/* The divisive cell is θ/(1−θ) · φ(Σ a·x − θ·b·v) / (1 + θ·b·v), so all three begin alike. */
static int add_inhibited(const filtering *f)
{
    ncg_nodes *self = f->nodes;
    const ncg_s_cells *filter = &f->level->filter;
    int v = NCG_NODE(self, "Sqrt", add_energy(f));
    float *slopes;
    int slope = ncg_graph_add_zeros(self, (ncg_shape){4, {f->bank->planes, 1, 1, 1}}, &slopes);
    for (int plane = 0; slopes && plane < f->bank->planes; plane++) {
        slopes[plane] = -gain(filter, plane) * inhibition_of(filter, plane);
    }
    int inhibition = NCG_NODE(self, "Conv", v, slope);
    int excess = NCG_NODE(self, "Relu", NCG_NODE(self, "Add", add_excitation(f), inhibition));
    if (filter->output == NCG_S_THRESHOLD) {
        return excess;
    }
    int divisor = filter->output == NCG_S_DIVISIVE
                      ? add_divisor(f, v)
                      : NCG_NODE(self, "Add", v, ncg_graph_add_number(self, filter->softness));
    return NCG_NODE(self, "Div", excess, divisor);
}

/* Whether the operator for HMAX's S1 can do it. */
static bool is_correlation(const filtering *f)
{
    bool plain = f->level->edge == NCG_EDGE_REPEAT && f->windows.stride == 1 &&
                 f->windows.size % 2 == 1 && f->below.map.planes == 1;
    for (int i = 0; plain && i < f->windows.size * f->windows.size; i++) {
        plain = f->bank->c[i] == 1;
    }
    return plain;
}

static int add_normalised(const filtering *f)
{
    ncg_nodes *self = f->nodes;
    float epsilon = f->level->filter.softness * f->level->filter.softness;
    if (is_correlation(f)) {
        int cells = NCG_NODE(self, "NormalizedCorrelation", f->below.value, f->weights);
        ncg_set_float(self, "epsilon", epsilon);
        return cells;
    }
    int energy = add_energy(f);
    energy = NCG_NODE(self, "Add", energy, ncg_graph_add_number(self, epsilon));
    int length = NCG_NODE(self, "Sqrt", energy);
    return NCG_NODE(self, "Div", NCG_NODE(self, "Abs", add_excitation(f)), length);
}

static int add_distances(const filtering *f)
{
    int x = ncg_graph_add_border(f->nodes, f->level, f->windows, 0, f->below);
    int distances = NCG_NODE(f->nodes, "PatchDistance", x, f->weights);
    set_epsilon(f->nodes, &f->level->filter);
    if (f->windows.stride > 1) {
        distances = NCG_NODE(f->nodes, "MaxPool", distances);
        NCG_SET_INTEGERS(f->nodes, "kernel_shape", 1, 1);
        NCG_SET_INTEGERS(f->nodes, "strides", f->windows.stride, f->windows.stride);
    }
    return distances;
}

static int add_cells(const filtering *f)
{
    switch (f->level->filter.output) {
    case NCG_S_RECTIFIED:
        return NCG_NODE(f->nodes, "Relu", add_excitation(f));
    case NCG_S_ABSOLUTE:
        return NCG_NODE(f->nodes, "Abs", add_excitation(f));
    case NCG_S_NORMALISED:
        return add_normalised(f);
    case NCG_S_DISTANCE:
        return add_distances(f);
    default:
        return add_inhibited(f);
    }
}

void ncg_graph_add_filter(ncg_nodes *self, const ncg_level *level, const ncg_cells *below,
                          ncg_cells *own)
{
    const ncg_s_cells *filter = &level->filter;
    int weights[NCG_MAX_LEVEL_SCALES] = {0};
    for (int i = 0; i < filter->bank_count; i++) {
        weights[i] = add_weights(self, level, &filter->banks[i]);
    }
    for (int map = 0; map < level->scales * level->groups; map++) {
        int scale = map / level->groups;
        int group = map % level->groups;
        const ncg_s_bank *bank = ncg_level_bank(level, scale, group);
        if (ncg_map_cells(own[map].map) > 0) {
            filtering f = {self,
                           level,
                           bank,
                           ncg_level_windows(level, scale, group),
                           weights[bank - filter->banks],
                           below[ncg_map_below(level, scale, group)]};
            own[map].value = ncg_graph_add_spread(self, level, f.below.map, add_cells(&f));
        }
    }
}

int ncg_graph_add_least_distances(ncg_nodes *self, const ncg_level *filter, const ncg_cells *below)
{
    int inputs[NCG_MAX_LEVEL_SCALES + NCG_MAX_GROUPS];
    int count = 0;
    for (int scale = 0; scale < filter->scales; scale++) {
        if (ncg_map_cells(below[scale].map) > 0) {
            inputs[count++] = below[scale].value;
        }
    }
    int bands = count;
    for (int group = 0; group < filter->groups; group++) {
        inputs[count++] = add_weights(self, filter, &filter->filter.banks[group]);
    }
    int least = ncg_graph_add_node(self, "LeastPatchDistance", inputs, count);
    NCG_SET_INTEGERS(self, "bands", bands);
    set_epsilon(self, &filter->filter);
    least = NCG_NODE(self, "Reshape", least);
    NCG_SET_INTEGERS(self, "shape", 1, filter->planes, 1, 1);
    return filter[1].pool.root ? NCG_NODE(self, "Sqrt", least) : least;
}
