/* A plane's pattern is the sum of the patterns of the planes that excite it, each moved to the
 * place of its connection and multiplied by its weight. The input's patterns are single pixels.
 *
 * Cells are never negative, so two planes of opposite contrast do not cancel as their patterns
 * would. Above the first filter a weight therefore counts only for as much as it exceeds the mean
 * of those at its place, and the sum is blurred a little, or the grid of the cells would show. */
#include "neocog/draw/projection.h"

#include <math.h>

#include "neocog/algebra/algebra.h"

/* Strides multiply, so a deep window may reach absurdly far. In cells past a map's edge, and in
 * pixels from a filter's first connection to its last, this is the most that is drawn. */
enum { MAX_REACH = 256 };

ncg_plane_place ncg_find_plane(const ncg_level *level, int scale, int plane)
{
    ncg_plane_place place = {0, plane, ncg_level_bank(level, scale, 0)};
    while (place.index >= place.bank->planes) {
        place.index -= place.bank->planes;
        place.bank = ncg_level_bank(level, scale, ++place.group);
    }
    return place;
}

typedef struct {
    int first, last;
} span;

static span span_below(const ncg_level *level, ncg_spacing windows, int length, span cells)
{
    if (level->kind == NCG_LEVEL_POOL && level->pool.whole) {
        return (span){0, length - 1};
    }
    int inset = level->kind == NCG_LEVEL_POOL ? (windows.size - 1) / 2 : 0;
    int first = ncg_window_start(level, windows, length, cells.first) + inset;
    int last = ncg_window_start(level, windows, length, cells.last) + windows.size - 1 - inset;
    return (span){NCG_MAX(first, -MAX_REACH), NCG_MIN(last, length + MAX_REACH)};
}

/* The map that a cell reads. The cell becomes one of that map's. */
static ncg_map step_down(const ncg_hierarchy *hierarchy, int width, ncg_cell *cell)
{
    const ncg_level *level = &hierarchy->levels[cell->level];
    ncg_map maps[NCG_MAX_MAPS];
    ncg_level_maps(hierarchy, --cell->level, width, maps);
    int below = ncg_map_below(level, cell->scale, cell->group);
    cell->scale = below / level[-1].groups;
    cell->group = below % level[-1].groups;
    return maps[below];
}

neocog_box ncg_cell_field(const ncg_hierarchy *hierarchy, int width, ncg_cell cell)
{
    span down = {cell.row, cell.row};
    span across = {cell.column, cell.column};
    while (cell.level > 0) {
        const ncg_level *level = &hierarchy->levels[cell.level];
        ncg_spacing windows = ncg_level_windows(level, cell.scale, cell.group);
        ncg_map below = step_down(hierarchy, width, &cell);
        if (level->kind != NCG_LEVEL_CONTRAST) {
            down = span_below(level, windows, below.height, down);
            across = span_below(level, windows, below.width, across);
        }
    }
    return (neocog_box){across.first, down.first, across.last - across.first + 1,
                        down.last - down.first + 1};
}

/* The planes of one level. */
typedef struct {
    ncg_pattern *patterns;
    float down, across; /* the pixels from one of its cells to the next */
    bool rectified;     /* there is a filter at or below it */
} layer;

static float step_of(const ncg_level *level, ncg_spacing windows, int length)
{
    if (level->side < 2) {
        return (float)NCG_MAX(windows.stride, 1);
    }
    return (float)(ncg_window_start(level, windows, length, level->side - 1) -
                   ncg_window_start(level, windows, length, 0)) /
           (float)(level->side - 1);
}

static void add_pattern(const ncg_pattern *sum, int top, int left, float weight,
                        const ncg_pattern *part)
{
    for (int channel = 0; channel < part->channels; channel++) {
        for (int row = 0; row < part->height; row++) {
            ncg_add_scaled(
                sum->values + ((size_t)channel * sum->height + top + row) * sum->width + left,
                weight, part->values + ((size_t)channel * part->height + row) * part->width,
                (size_t)part->width);
        }
    }
}

static void remove_mean(const ncg_pattern *pattern)
{
    size_t count = (size_t)pattern->channels * pattern->height * pattern->width;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += pattern->values[i];
    }
    for (size_t i = 0; i < count; i++) {
        pattern->values[i] -= (float)(sum / (double)count);
    }
}

/* A blur by ¼, ½, ¼ along each axis, as a mean of neighbours there and back. */
static void smooth(const ncg_pattern *pattern)
{
    float *values = pattern->values;
    for (int channel = 0; channel < pattern->channels; channel++) {
        int area = pattern->height * pattern->width;
        for (int step = 1, axis = 0; axis < 2; axis++, step = pattern->width) {
            for (int i = 0; i + step < area; i++) {
                if (axis == 1 || (i + 1) % pattern->width != 0) {
                    values[i] = (values[i] + values[i + step]) / 2;
                }
            }
            for (int i = area - 1; i >= step; i--) {
                if (axis == 1 || i % pattern->width != 0) {
                    values[i] = (values[i] + values[i - step]) / 2;
                }
            }
        }
        values += area;
    }
}

/* Cells need not be a whole number of pixels apart, so a part is shared among four places. */
static void add_between(const ncg_pattern *sum, float top, float left, float weight,
                        const ncg_pattern *part)
{
    for (int row = (int)top; row <= (int)ceilf(top); row++) {
        for (int column = (int)left; column <= (int)ceilf(left); column++) {
            float share = (1 - fabsf((float)row - top)) * (1 - fabsf((float)column - left));
            add_pattern(sum, row, column, share * weight, part);
        }
    }
}

static ncg_pattern new_sum(const layer *below, int inputs, int window, ncg_arena *arena)
{
    ncg_pattern sum = {.channels = below->patterns[0].channels};
    for (int input = 0; input < inputs; input++) {
        sum.height = NCG_MAX(sum.height, below->patterns[input].height);
        sum.width = NCG_MAX(sum.width, below->patterns[input].width);
    }
    sum.height += (int)ceilf((float)(window - 1) * below->down);
    sum.width += (int)ceilf((float)(window - 1) * below->across);
    sum.values = NCG_TAKE(arena, float, (size_t)sum.channels *sum.height *sum.width);
    return sum;
}

static ncg_pattern project_plane(const layer *below, const ncg_level *level, int scale, int plane,
                                 ncg_arena *arena)
{
    ncg_plane_place found = ncg_find_plane(level, scale, plane);
    size_t connections = ncg_connections(level, found.bank);
    const float *a = found.bank->a + found.index * connections;
    const float *c = found.bank->c;
    /* A fixed filter treats the planes below alike, so the first stands for them all. */
    bool excitatory = below->rectified && ncg_level_learns(level);
    int inputs = below->rectified && !excitatory ? 1 : level[-1].planes;
    int window = found.bank->window;
    size_t area = (size_t)window * window;
    float length = sqrtf(ncg_dot(a, a, connections));
    ncg_pattern sum = new_sum(below, inputs, window, arena);
    for (int place = 0; sum.values && length > 0 && place < window * window; place++) {
        float mean = 0;
        for (int input = 0; excitatory && inputs > 1 && input < inputs; input++) {
            mean += a[input * area + place] / (float)inputs;
        }
        /* Seed cells learn c·x, and it is x that they prefer. */
        bool weighted = level->filter.learning.kind == NCG_LEARN_SEED_CELLS && c[place] > 0;
        float unit = weighted ? length * c[place] : length;
        int row = place / window;
        for (int input = 0; input < inputs; input++) {
            float weight = (a[input * area + place] - mean) / unit;
            if (weight > 0 || (weight < 0 && !excitatory)) {
                add_between(&sum, (float)row * below->down, (float)(place % window) * below->across,
                            weight, &below->patterns[input]);
            }
        }
    }
    if (sum.values) {
        remove_mean(&sum);
    }
    if (sum.values && below->rectified) {
        smooth(&sum);
    }
    return sum;
}

/* The weights of seed cells are all positive and much alike, and their patterns would be too. What
 * is kept is how each differs from the mean. Unused planes stay zero. */
static void keep_differences(ncg_pattern *patterns, int count, ncg_arena *arena)
{
    size_t size = (size_t)patterns->channels * patterns->height * patterns->width;
    float *sum = NCG_TAKE(arena, float, size);
    int used = 0;
    for (; !arena->failed && used < count &&
           ncg_dot(patterns[used].values, patterns[used].values, size) > 0;
         used++) {
        ncg_add_scaled(sum, 1, patterns[used].values, size);
    }
    for (int i = 0; used > 1 && i < used; i++) {
        ncg_add_scaled(patterns[i].values, -1 / (float)used, sum, size);
    }
}

/* A Gabor cell that ignores the sign answers a line of its direction anywhere in its stripes. Only
 * the middle stripe is kept, as a stroke, since overlapping stripes cannot be read. */
static void keep_stroke(const ncg_pattern *pattern)
{
    size_t size = (size_t)pattern->channels * pattern->height * pattern->width;
    float most = 0;
    for (size_t i = 0; i < size; i++) {
        most = fmaxf(most, pattern->values[i]);
    }
    for (size_t i = 0; i < size; i++) {
        pattern->values[i] = fmaxf(pattern->values[i] - 0.6F * most, 0);
    }
}

/* Makes the patterns of a filter's planes fit to be looked at, and to be summed. */
static void simplify(const layer *below, const ncg_s_cells *filter, ncg_pattern *patterns,
                     int count, ncg_arena *arena)
{
    bool unsigned_gabor = filter->source == NCG_GABOR_WEIGHTS &&
                          (filter->output == NCG_S_ABSOLUTE || filter->output == NCG_S_NORMALISED);
    for (int i = 0; unsigned_gabor && i < count; i++) {
        keep_stroke(&patterns[i]);
    }
    if (below->rectified && filter->learning.kind == NCG_LEARN_SEED_CELLS) {
        keep_differences(patterns, count, arena);
    }
}

static layer input_layer(int channels, ncg_arena *arena)
{
    layer input = {NCG_TAKE(arena, ncg_pattern, channels), 1, 1, false};
    float *identity = NCG_TAKE(arena, float, channels *channels);
    for (int channel = 0; !arena->failed && channel < channels; channel++) {
        input.patterns[channel] = (ncg_pattern){channels, 1, 1, identity + channel * channels};
        input.patterns[channel].values[channel] = 1;
    }
    return input;
}

/* Makes the patterns of those planes, or for NULL of the first, and puts them in the place of
 * `below`'s. */
static neocog_status project_filter(neocog_context *context, layer *below, const ncg_level *level,
                                    int scale, const int *planes, int count, ncg_pattern *made,
                                    ncg_arena *arena)
{
    float longest = MAX_REACH / (float)ncg_level_windows(level, scale, level->groups - 1).size;
    below->down = fminf(below->down, longest);
    below->across = fminf(below->across, longest);
    for (int i = 0; i < count && !arena->failed; i++) {
        made[i] = project_plane(below, level, scale, planes ? planes[i] : i, arena);
        NCG_TRY(ncg_progress(context, "projecting", (size_t)i + 1, (size_t)count));
    }
    if (!arena->failed) {
        simplify(below, &level->filter, made, count, arena);
    }
    below->patterns = made;
    below->rectified = true;
    return NEOCOG_OK;
}

neocog_status ncg_project(neocog_context *context, const ncg_hierarchy *hierarchy, int level,
                          int width, const int *planes, int count, ncg_pattern *patterns,
                          ncg_arena *arena)
{
    const ncg_learning *learning = &hierarchy->levels[level].filter.learning;
    ncg_cell cell = {
        level, .scale = learning->kind == NCG_LEARN_IMPRINT ? NCG_MAX(learning->scale - 1, 0) : 0};
    int scales[NCG_MAX_LEVELS];
    ncg_map inputs[NCG_MAX_LEVELS];
    for (int i = level; i > 0; i--) {
        scales[i] = cell.scale;
        inputs[i] = step_down(hierarchy, width, &cell);
    }
    layer below = input_layer(hierarchy->levels[0].planes, arena);
    for (int i = 1; i <= level && !arena->failed; i++) {
        const ncg_level *next = &hierarchy->levels[i];
        if (next->kind == NCG_LEVEL_FILTER) {
            int total = i == level ? count : next->planes;
            ncg_pattern *made = i == level ? patterns : NCG_TAKE(arena, ncg_pattern, total);
            NCG_TRY(project_filter(context, &below, next, scales[i], i == level ? planes : NULL,
                                   total, made, arena));
        }
        ncg_spacing windows = ncg_level_windows(next, scales[i], 0);
        below.down *= step_of(next, windows, inputs[i].height);
        below.across *= step_of(next, windows, inputs[i].width);
    }
    return arena->failed ? ncg_fail_memory(&context->error) : NEOCOG_OK;
}
