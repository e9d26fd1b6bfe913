/* From a description's sections to a plan's layers. */
#include <math.h>
#include <string.h>

#include "neocog/network/description.h"
#include "neocog/network/network.h"

enum { MAX_WHITENED_CONNECTIONS = 5000, MAX_WHITENED_VALUES = 1 << 27 };

typedef struct {
    ncg_description description;
    ncg_network *network;
    size_t weights;
} compiler;

static bool is_sound(compiler *self)
{
    if (self->network->arena.failed && self->description.status == NEOCOG_OK) {
        self->description.status = ncg_fail_memory(self->description.error);
    }
    return self->description.status == NEOCOG_OK;
}

static const ncg_layer *last_layer(const compiler *self)
{
    return ncg_plan_last(&self->network->plan);
}

/* A new layer that reads the last one and starts out with its shape. */
static ncg_layer *add_layer(compiler *self, ncg_layer_kind kind)
{
    ncg_plan *plan = &self->network->plan;
    const ncg_layer *input = last_layer(self);
    plan->layers[plan->layer_count] = (ncg_layer){.kind = kind,
                                                  .input = plan->layer_count - 1,
                                                  .stage = self->network->stage_count,
                                                  .planes = input->planes,
                                                  .side = input->side};
    return &plan->layers[plan->layer_count++];
}

/* ⌊i·range/(count − 1) + ½⌋, or the middle of the range for a single cell. */
static int spread_evenly(int i, int count, int range)
{
    return count == 1 ? range / 2 : (2 * i * range + count - 1) / (2 * (count - 1));
}

/* Reads `side` and `window`. Windows either stay inside the input, or are centred on its cells. */
static void read_windows(compiler *self, ncg_layer *layer, bool inside)
{
    ncg_description *description = &self->description;
    int input_side = self->network->plan.layers[layer->input].side;
    layer->side = ncg_description_count(description, "side", 1, NCG_MAX_SIDE);
    layer->window = ncg_description_count(description, "window", 1, NCG_MAX_SIDE);
    if (layer->side > input_side || (inside && layer->window > input_side)) {
        const char *key = layer->side > input_side ? "side" : "window";
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, key,
                              "`%s` is larger than the layer before, whose side is %d; make it "
                              "smaller",
                              key, input_side);
    }
    for (int i = 0; i < layer->side; i++) {
        layer->start[i] =
            inside ? spread_evenly(i, layer->side, input_side - layer->window)
                   : spread_evenly(i, layer->side, input_side - 1) - (layer->window - 1) / 2;
    }
}

/* A window's worth of fixed weights: its numbers, `ones`, or `mean` for equal ones that sum to 1.
 */
static const float *read_table(compiler *self, const char *key, int window)
{
    ncg_description *description = &self->description;
    int count = window * window;
    float *table = NCG_TAKE(&self->network->arena, float, count);
    const char *text = ncg_description_text(description, key);
    if (!is_sound(self)) {
        return NULL;
    }
    if (strcmp(text, "ones") == 0 || strcmp(text, "mean") == 0) {
        for (int i = 0; i < count; i++) {
            table[i] = text[0] == 'o' ? 1 : 1 / (float)count;
        }
        return table;
    }
    int given = ncg_description_numbers(description, key, 0, 1000, table, count);
    if (given != count) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, key,
                              "`%s` has %d numbers and a window of %d needs %d; give that many, or "
                              "write `%s = mean` or `%s = ones`",
                              key, given, window, count, key, key);
    }
    return table;
}

/* A Gaussian at `count` whole positions from `first`, scaled to sum to 1. */
static void fill_gaussian(float *taps, int count, int first, double centre, double sigma)
{
    double nearest = round(centre) - centre;
    double total = 0;
    for (int i = 0; i < count; i++) {
        double distance = first + i - centre;
        double tap = exp((nearest * nearest - distance * distance) / (2 * sigma * sigma));
        taps[i] = tap < 1e-20 ? 0 : (float)tap;
        total += taps[i];
    }
    for (int i = 0; i < count; i++) {
        taps[i] = (float)(taps[i] / total);
    }
}

static ncg_blur read_blur(compiler *self, const char *key)
{
    double sigma = ncg_description_number(&self->description, key, 0.3, NCG_MAX_BLUR_RADIUS / 3.0);
    int radius = (int)ceil(3 * sigma);
    float *taps = NCG_TAKE(&self->network->arena, float, 2 * radius + 1);
    if (taps) {
        fill_gaussian(taps, 2 * radius + 1, -radius, 0, sigma);
    }
    return (ncg_blur){radius, taps};
}

static void compile_contrast(compiler *self)
{
    ncg_contrast *contrast = &add_layer(self, NCG_LAYER_CONTRAST)->contrast;
    contrast->gamma = (float)ncg_description_number(&self->description, "gamma", 0.05, 4);
    contrast->surround = read_blur(self, "surround");
    contrast->spread = read_blur(self, "spread");
    contrast->floor = (float)ncg_description_number(&self->description, "floor", 0.01, 100);
}

static float *take_weights(compiler *self, const ncg_layer *layer)
{
    size_t count = ncg_layer_weights(&self->network->plan, layer);
    self->weights += count;
    if (self->weights > NCG_MAX_WEIGHTS || ncg_layer_cells(layer) > NCG_MAX_LAYER_CELLS) {
        ncg_description_fault(&self->description, NEOCOG_ERROR_LIMIT, "planes",
                              "this makes %zu weights so far and a layer of %zu cells, and the "
                              "limits are %d and %d; use fewer planes or smaller sizes",
                              self->weights, ncg_layer_cells(layer), NCG_MAX_WEIGHTS,
                              NCG_MAX_LAYER_CELLS);
    }
    return is_sound(self) ? NCG_TAKE(&self->network->arena, float, count) : NULL;
}

static void compile_divisive(compiler *self, ncg_layer *layer, ncg_stage *stage)
{
    ncg_description *description = &self->description;
    layer->filter.b = stage->b = NCG_TAKE(&self->network->arena, float, layer->planes);
    layer->filter.theta = stage->theta = NCG_TAKE(&self->network->arena, float, layer->planes);
    for (int plane = 0; stage->theta && plane < layer->planes; plane++) {
        stage->theta[plane] = 0.5F;
    }
    ncg_description_choice(description, "learning", "seed-cells");
    ncg_seed_cells *rule = &stage->seed_cells;
    rule->rate = (float)ncg_description_number(description, "rate", 0.01, 1e6);
    rule->centre_only = ncg_description_choice(description, "columns", "all, centre") == 1;
    rule->active = (float)ncg_description_number(description, "active", 0.001, 1);
}

static void compile_subtractive(compiler *self, ncg_layer *layer, ncg_stage *stage)
{
    ncg_description *description = &self->description;
    layer->filter.inhibition = (float)ncg_description_number(description, "inhibition", 0, 1);
    layer->filter.softness = (float)ncg_description_number(description, "softness", 0.001, 1000);
    if (ncg_description_choice(description, "learning", "whitened-windows, none") == 1) {
        return;
    }
    ncg_whitened_windows *rule = &stage->whitened_windows;
    rule->samples = ncg_description_count(description, "samples", 1, 1000000);
    rule->rounds = ncg_description_count(description, "rounds", 0, 1000);
    rule->ridge = (float)ncg_description_number(description, "ridge", 0.001, 1000);
    size_t connections = ncg_plan_connections(&self->network->plan, layer);
    if (connections > MAX_WHITENED_CONNECTIONS ||
        connections * (size_t)rule->samples > MAX_WHITENED_VALUES) {
        ncg_description_fault(description, NEOCOG_ERROR_LIMIT, "samples",
                              "each cell has %zu connections, and this rule's limits are %d, and "
                              "%d for connections × samples; use a smaller window or fewer samples",
                              connections, MAX_WHITENED_CONNECTIONS, MAX_WHITENED_VALUES);
    }
}

static void compile_filter(compiler *self)
{
    ncg_description *description = &self->description;
    ncg_network *network = self->network;
    if (network->stage_count == NCG_MAX_STAGES) {
        ncg_description_fault(description, NEOCOG_ERROR_LIMIT, NULL,
                              "more stages than the limit of %d; remove some", NCG_MAX_STAGES);
        return;
    }
    ncg_stage *stage = &network->stages[network->stage_count++];
    ncg_layer *cells_v = add_layer(self, NCG_LAYER_INHIBITION);
    int planes = ncg_description_count(description, "planes", 1, NCG_MAX_PLANES);
    read_windows(self, cells_v, ncg_description_choice(description, "edge", "inside, zeros") == 0);
    cells_v->planes = 1;
    cells_v->inhibition.c = read_table(self, "c", cells_v->window);

    stage->filter = network->plan.layer_count;
    ncg_layer *cells_s = add_layer(self, NCG_LAYER_FILTER);
    *cells_s = *cells_v;
    cells_s->kind = NCG_LAYER_FILTER;
    cells_s->planes = planes;
    stage->a = take_weights(self, cells_s);
    cells_s->filter = (ncg_filter){.inhibitor = stage->filter - 1, .a = stage->a};
    cells_s->filter.output =
        (ncg_filter_output)ncg_description_choice(description, "output", "divisive, subtractive");
    if (cells_s->filter.output == NCG_FILTER_DIVISIVE) {
        compile_divisive(self, cells_s, stage);
    } else {
        compile_subtractive(self, cells_s, stage);
    }
}

/* Cell i is centred at (i + ½)·step − ½ and its window is the nearest that lies inside. */
static void place_gaussians(compiler *self, ncg_layer *layer)
{
    int input_side = self->network->plan.layers[layer->input].side;
    double step = (double)input_side / layer->side;
    double sigma = step * ncg_description_number(&self->description, "sigma", 0.05, 100);
    float *axis = NCG_TAKE(&self->network->arena, float, layer->side * layer->window);
    for (int i = 0; is_sound(self) && i < layer->side; i++) {
        double centre = (i + 0.5) * step - 0.5;
        int start = (int)lround(centre - (layer->window - 1) / 2.0);
        layer->start[i] = NCG_MAX(0, NCG_MIN(start, input_side - layer->window));
        fill_gaussian(axis + i * layer->window, layer->window, layer->start[i], centre, sigma);
    }
    layer->pool.axis = axis;
}

static void compile_pool(compiler *self)
{
    ncg_description *description = &self->description;
    ncg_layer *layer = add_layer(self, NCG_LAYER_POOL);
    bool gaussian = strcmp(ncg_description_text(description, "d"), "gaussian") == 0;
    read_windows(self, layer, gaussian);
    layer->pool.output =
        (ncg_pool_output)ncg_description_choice(description, "output", "saturating, rms");
    if (gaussian) {
        place_gaussians(self, layer);
    } else {
        layer->pool.d = read_table(self, "d", layer->window);
    }
}

static void compile_mix(compiler *self)
{
    ncg_layer *layer = add_layer(self, NCG_LAYER_FILTER);
    layer->planes = ncg_description_count(&self->description, "planes", 1, layer->planes);
    layer->window = 1;
    for (int i = 0; i < layer->side; i++) {
        layer->start[i] = i;
    }
    self->network->mix = take_weights(self, layer);
    layer->filter = (ncg_filter){NCG_FILTER_LINEAR, .inhibitor = -1, .a = self->network->mix};
    self->network->mix_ridge =
        (float)ncg_description_number(&self->description, "ridge", 0.001, 1000);
}

static void compile_enrolment(ncg_description *description, ncg_enrolment *enrolment)
{
    enum { COLUMNS = sizeof(ncg_move) / sizeof(float) };
    enrolment->rank = ncg_description_count(description, "rank", 0, NCG_MAX_WHITENED_RANK);
    enrolment->lambda = (float)ncg_description_number(description, "lambda", 0.001, 1000);
    enrolment->ridge = (float)ncg_description_number(description, "ridge", 0.01, 1e6);
    enrolment->mirror = ncg_description_choice(description, "mirror", "no, yes") == 1;
    float table[NCG_MAX_MOVES * COLUMNS] = {0};
    int count = ncg_description_numbers(description, "moves", -28, 28, table, NCG_COUNT(table));
    memcpy(enrolment->moves, table, sizeof table);
    bool sound = count % COLUMNS == 0 && count <= (int)NCG_COUNT(table);
    for (; sound && enrolment->move_count < count / COLUMNS; enrolment->move_count++) {
        sound = enrolment->moves[enrolment->move_count].zoom >= 0.1F;
    }
    if (!sound) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, "moves",
                              "`moves` takes up to %d rows of dx, dy, zoom (0.1 or more), angle, "
                              "yaw and pitch",
                              NCG_MAX_MOVES);
    }
}

static void compile_readout(compiler *self)
{
    ncg_description *description = &self->description;
    ncg_network *network = self->network;
    bool cosine = ncg_description_choice(description, "kind",
                                         network->mix ? "whitened-cosine"
                                                      : "whitened-cosine, strongest-plane") == 0;
    network->readout = cosine ? NCG_READOUT_COSINE : NCG_READOUT_STRONGEST;
    if (cosine) {
        compile_enrolment(description, &network->enrolment);
    }
    if (ncg_layer_cells(last_layer(self)) > NCG_MAX_FEATURES) {
        ncg_description_fault(description, NEOCOG_ERROR_LIMIT, NULL,
                              "the last layer has %zu cells and the limit is %d; use fewer planes "
                              "or a smaller side",
                              ncg_layer_cells(last_layer(self)), NCG_MAX_FEATURES);
    }
}

/* The sections that may follow the layers compiled so far. */
static const char *sections_allowed(const compiler *self)
{
    if (self->network->readout != NCG_READOUT_NONE) {
        return "the end of the file";
    }
    switch (last_layer(self)->kind) {
    case NCG_LAYER_INPUT:
        return "[contrast] or [filter]";
    case NCG_LAYER_CONTRAST:
        return "[filter]";
    case NCG_LAYER_POOL:
        return "[filter], [mix] or [readout]";
    default:
        return self->network->mix ? "[readout]" : "[pool]";
    }
}

static void compile_section(compiler *self, const char *name)
{
    static const struct {
        const char *name;
        void (*compile)(compiler *self);
    } sections[] = {{"contrast", compile_contrast},
                    {"filter", compile_filter},
                    {"pool", compile_pool},
                    {"mix", compile_mix},
                    {"readout", compile_readout}};
    const char *allowed = sections_allowed(self);
    for (size_t i = 0; i < NCG_COUNT(sections); i++) {
        if (strcmp(name, sections[i].name) == 0 && strstr(allowed, name)) {
            sections[i].compile(self);
            return;
        }
    }
    ncg_description_fault(&self->description, NEOCOG_ERROR_FORMAT, NULL,
                          "[%.40s] cannot stand here; what comes next must be %s", name, allowed);
}

neocog_status ncg_network_compile(ncg_network *network, const char *text, const char *origin,
                                  ncg_error *error)
{
    *network = (ncg_network){.plan.layer_count = 1};
    ncg_plan *plan = &network->plan;
    plan->layers[0] =
        (ncg_layer){.kind = NCG_LAYER_INPUT, .input = -1, .planes = 1, .side = NEOCOG_SIDE};
    network->text = ncg_arena_string(&network->arena, text);

    compiler self = {.network = network};
    ncg_description_open(&self.description, text, origin, error);
    network->name = ncg_arena_string(&network->arena, ncg_description_name(&self.description));
    for (const char *name; is_sound(&self) && (name = ncg_description_next(&self.description));) {
        compile_section(&self, name);
    }
    if (network->readout == NCG_READOUT_NONE) {
        ncg_description_fault(&self.description, NEOCOG_ERROR_FORMAT, NULL,
                              "the description ends after the part that begins here; add %s",
                              sections_allowed(&self));
    }
    ncg_description_close(&self.description);
    if (!is_sound(&self)) {
        ncg_network_release(network);
        return self.description.status;
    }
    ncg_span needed[NCG_MAX_LAYERS];
    ncg_plan_needed(plan, plan->layer_count - 1, needed);
    for (int i = 0; i < plan->layer_count; i++) {
        plan->layers[i].needed = needed[i];
    }
    return NEOCOG_OK;
}
