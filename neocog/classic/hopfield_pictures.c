/* Pictures as the patterns of Hopfield's network, a neuron to each pixel. */
#include "base/clock.h"
#include "neocog/classic/hopfield.h"
#include "neocog/picture/load.h"
#include "neocog/picture/write.h"

enum { LIGHT = 128 };

typedef struct {
    neocog_context *context;
    neocog_classic *network;
    ncg_arena arena;
    ncg_loader loader;
    const char *first; /* the picture whose size the others must have */
    ncg_size size;
    size_t neurons;
    float *patterns;
} memory;

static neocog_status load(memory *self, const char *path)
{
    ncg_error *error = &self->context->error;
    neocog_status status = ncg_load(&self->loader, &(ncg_source){.path = path}, error);
    if (status != NEOCOG_OK) {
        return ncg_fail(error, status, "%s: %s", path, error->text);
    }
    if (*self->loader.sink.damage) {
        ncg_warn(self->context, NCG_DAMAGE_WARNING, path, self->loader.sink.damage);
    }
    ncg_size size = {self->loader.picture.width, self->loader.picture.height};
    if (!self->first) {
        self->first = path;
        self->size = size;
        self->neurons = (size_t)size.width * size.height;
    }
    if (size.width != self->size.width || size.height != self->size.height) {
        return ncg_fail(error, NEOCOG_ERROR_DATA,
                        "%s: it is %d by %d pixels, and %s is %d by %d; make them all one size",
                        path, size.width, size.height, self->first, self->size.width,
                        self->size.height);
    }
    return NEOCOG_OK;
}

static void take_pixels(const memory *self, float *state)
{
    for (size_t n = 0; n < self->neurons; n++) {
        state[n] = self->loader.picture.pixels[n] >= LIGHT ? 1 : -1;
    }
}

static neocog_status read_patterns(memory *self, const char *const *paths, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        NCG_TRY(load(self, paths[i]));
        if (i == 0) {
            NCG_TRY(ncg_hopfield_add_patterns(self->context, paths[0], count, self->neurons,
                                              self->network, &self->patterns));
        }
        take_pixels(self, self->patterns + i * self->neurons);
    }
    ncg_classic_add_texts(self->network, "names", paths, count);
    ncg_classic_add_copy(self->network, "width", &(float){(float)self->size.width}, 1, 1,
                         NCG_SAVED);
    return NEOCOG_OK;
}

static int8_t *as_states(memory *self, const float *values, size_t count)
{
    int8_t *states = NCG_TAKE(&self->arena, int8_t, (size_t)self->neurons * count);
    for (size_t i = 0; states && i < count * self->neurons; i++) {
        states[i] = (int8_t)values[i];
    }
    return states;
}

static neocog_status count_stable(memory *self, size_t count)
{
    int8_t *states = as_states(self, self->patterns, count);
    neocog_recollection *results = NCG_TAKE(&self->arena, neocog_recollection, count);
    if (self->arena.failed) {
        return ncg_fail_memory(&self->context->error);
    }
    NCG_TRY(ncg_hopfield_settle(self->context, self->network, 0, states, count, results));
    double stable = 0;
    for (size_t i = 0; i < count; i++) {
        stable += results[i].settled;
    }
    ncg_classic_add_figure(self->network, "stable", stable);
    return NEOCOG_OK;
}

/* From the picture that was loaded last, which then becomes the result. */
static neocog_status recall(memory *self)
{
    float *shown = ncg_classic_add(self->network, "states", 2, self->neurons, NCG_NOT_SAVED);
    if (shown) {
        take_pixels(self, shown);
    }
    int8_t *state = shown ? as_states(self, shown, 1) : NULL;
    if (!state) {
        return ncg_fail_memory(&self->context->error);
    }
    neocog_recollection result;
    NCG_TRY(neocog_hopfield_recall(self->context, self->network, state, 1, &result));
    for (size_t n = 0; n < self->neurons; n++) {
        shown[self->neurons + n] = state[n];
        self->loader.picture.pixels[n] = state[n] > 0 ? UINT8_MAX : 0;
    }
    ncg_classic_add_figure(self->network, "nearest", result.nearest);
    ncg_classic_add_figure(self->network, "overlap", result.overlap / (double)self->neurons);
    ncg_classic_add_figure(self->network, "steps", result.steps);
    ncg_classic_add_figure(self->network, "settled", result.settled);
    return NEOCOG_OK;
}

static neocog_status run(memory *self, const char *const *paths, size_t count, const char *damaged,
                         const neocog_hopfield_options *options)
{
    NCG_TRY(read_patterns(self, paths, count));
    NCG_TRY(damaged ? load(self, damaged) : NEOCOG_OK);
    double start = ncg_seconds();
    NCG_TRY(ncg_hopfield_store(self->context, options, self->network));
    NCG_TRY(count_stable(self, count));
    NCG_TRY(damaged ? recall(self) : NEOCOG_OK);
    ncg_classic_add_figure(self->network, "seconds", ncg_seconds() - start);
    return NEOCOG_OK;
}

neocog_status neocog_hopfield_pictures(neocog_context *context, const char *const *paths,
                                       size_t count, const char *damaged, const char *output,
                                       const neocog_hopfield_options *options,
                                       neocog_classic **network)
{
    *network = NULL;
    if (count == 0) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT, "give a picture to store");
    }
    NCG_TRY(ncg_classic_begin(context, &ncg_hopfield_kind, network));
    memory self = {.context = context, .network = *network};
    neocog_status status = run(&self, paths, count, damaged, options);
    if (status == NEOCOG_OK && damaged && output) {
        status = ncg_write_picture(context, &self.loader.picture, output);
    }
    ncg_loader_release(&self.loader);
    ncg_arena_release(&self.arena);
    return ncg_classic_end(context, status, network);
}

neocog_status neocog_hopfield_read_picture(neocog_context *context, const neocog_classic *network,
                                           const char *path, neocog_table **table)
{
    *table = NULL;
    const float *width = ncg_classic_shaped(network, "width", 1, 1);
    if (network->kind != &ncg_hopfield_kind || !width) {
        return ncg_fail(&context->error, NEOCOG_ERROR_DATA,
                        "%s: this network was not made of pictures; give it a table", path);
    }
    memory self = {.context = context, .first = "each stored picture"};
    neocog_classic_array(network, "patterns", NULL, &self.neurons);
    self.size = (ncg_size){(int)*width, (int)self.neurons / (int)*width};
    if (self.neurons > NCG_MAX_TABLE_COLUMNS) {
        return ncg_fail(&context->error, NEOCOG_ERROR_LIMIT,
                        "%s: a saved network takes pictures of up to %d pixels; recall from the "
                        "stored pictures themselves",
                        path, NCG_MAX_TABLE_COLUMNS);
    }
    double *numbers;
    neocog_status status = load(&self, path);
    if (status == NEOCOG_OK) {
        status = ncg_table_new(context, 1, (int)self.neurons, &numbers, table);
    }
    if (status == NEOCOG_OK) {
        (*table)->has_header = false;
        for (size_t n = 0; n < self.neurons; n++) {
            numbers[n] = self.loader.picture.pixels[n] >= LIGHT;
        }
    }
    ncg_loader_release(&self.loader);
    return status;
}
