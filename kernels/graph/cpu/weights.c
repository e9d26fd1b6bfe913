/* Packing weights into the layouts of layer.h. A short process spends much of its time here, so all
 * threads do it, each on about one huge page at a time. */
#include "kernels/graph/cpu/filter.h"

#include <string.h>

enum { PART_FLOATS = 1 << 19, MOST_PARTS = 16 };

static void list_weights(ncg_cpu_layer *layer, int first_row, int first_column)
{
    const ncg_conv *f = &layer->step->filter;
    int *tap = layer->weight_taps;
    for (int input = 0; input < f->inputs; input++) {
        for (int i = first_row; i < first_row + layer->rows.size; i++) {
            for (int j = first_column; j < first_column + layer->columns.size; j++) {
                *tap++ = input * f->input_stride + i * f->columns.size + j;
            }
        }
    }
}

bool ncg_lay_out_weights(ncg_cpu_layer *layer, int first_row, int first_column, ncg_arena *arena)
{
    const ncg_conv *f = &layer->step->filter;
    int width = ncg_strip_width(layer);
    layer->depth = f->inputs * layer->rows.size * layer->columns.size;
    layer->strips = layer->planewise ? 0 : f->groups * ncg_divide_up(f->outputs / f->groups, width);
    layer->weight_stride = layer->planewise ? ncg_round_up(f->outputs, NCG_MAX_LANES) : width;
    size_t planes = (size_t)layer->weight_stride * NCG_MAX(1, layer->strips);

    layer->bias = NCG_TAKE(arena, float, planes);
    layer->weight_taps = NCG_TAKE(arena, int, layer->depth);
    if (arena->failed) {
        return false;
    }
    list_weights(layer, first_row, first_column);
    if (layer->planewise) {
        memcpy(layer->bias, f->epilogue.bias, (size_t)f->outputs * sizeof(float));
    }
    for (int s = 0; s < layer->strips; s++) {
        ncg_strip strip = ncg_strip_at(layer, s);
        memcpy(strip.bias, f->epilogue.bias + strip.first_plane,
               (size_t)strip.planes * sizeof(float));
    }
    return true;
}

static void pack_depthwise(const ncg_cpu_layer *layer)
{
    const ncg_conv *f = &layer->step->filter;
    for (int k = 0; k < layer->depth; k++) {
        for (int p = 0; p < f->outputs; p++) {
            layer->weights[(size_t)k * layer->weight_stride + p] =
                f->weights[p * f->output_stride + layer->weight_taps[k]] * f->epilogue.scale[p];
        }
    }
}

static void pack_piece(const ncg_cpu_layer *layer, int index, int first, int count, float *to)
{
    const ncg_conv *f = &layer->step->filter;
    ncg_strip strip = ncg_strip_at(layer, index);
    layer->loops->pack((const float *)f->weights + strip.first_plane * f->output_stride,
                       f->output_stride, layer->weight_taps + first, count,
                       f->epilogue.scale + strip.first_plane, strip.planes, to);
}

const float *ncg_strip_weights(const ncg_work *work, int strip, int first, int count,
                               float *scratch)
{
    const ncg_cpu_layer *layer = work->layer;
    if (work->packed) {
        return layer->weights + strip * ncg_strip_floats(layer) +
               (size_t)first * layer->weight_stride;
    }
    pack_piece(layer, strip, first, count, scratch);
    return scratch;
}

static void pack_strips(const ncg_graph *graph, const ncg_cpu_layer *layer, ncg_share strips)
{
    const ncg_conv *f = &layer->step->filter;
    const float *weights = (const float *)f->weights;
    ptrdiff_t stride = f->output_stride;
    int first_plane = ncg_strip_at(layer, (int)strips.first).first_plane;
    int planes = 0;
    for (int s = (int)strips.first; s < strips.end; s++) {
        pack_piece(layer, s, 0, layer->depth, layer->weights + s * ncg_strip_floats(layer));
        if (layer->transformed) {
            ncg_transform_strip(layer, s);
        }
        planes += ncg_strip_at(layer, s).planes;
    }
    /* A dense layer whose outputs lie side by side goes on reading its own weights for few items.
     */
    if (stride > 1) {
        ncg_graph_evict(graph, weights + first_plane * stride, planes * stride * sizeof(float));
    }
}

typedef struct {
    const ncg_schedule *schedule;
    const ncg_cpu_layer *layers;
    bool of_kernels;
} packing;

/* 0 if the layer has nothing to pack this time. */
static size_t floats_to_pack(const packing *p, const ncg_cpu_layer *layer)
{
    bool now = layer->weight_taps && (layer->kernel != NULL) == p->of_kernels;
    return now ? NCG_MAX(1, layer->strips) * ncg_strip_floats(layer) : 0;
}

/* The last layers are the largest, so they go first. */
static void pack_part(const void *shared, int index, void *scratch)
{
    (void)scratch;
    const packing *p = shared;
    const ncg_cpu_layer *layer = &p->layers[p->schedule->step_count - 1 - index / MOST_PARTS];
    int parts = ncg_divide_up((ptrdiff_t)floats_to_pack(p, layer), PART_FLOATS);
    parts = NCG_MIN(parts, NCG_MIN(NCG_MAX(1, layer->strips), MOST_PARTS));
    int part = index % MOST_PARTS;
    if (parts == 0 || part >= parts) {
        return;
    }
    if (layer->planewise) {
        pack_depthwise(layer);
    } else {
        pack_strips(p->schedule->graph, layer, ncg_share_of(layer->strips, parts, part));
    }
}

bool ncg_pack_weights(const ncg_schedule *schedule, ncg_cpu_layer *layers, bool of_kernels,
                      const ncg_team *team, ncg_pages *pages)
{
    packing p = {schedule, layers, of_kernels};
    size_t total = 0;
    for (ncg_cpu_layer *layer = layers; layer < layers + schedule->step_count; layer++) {
        size_t floats = floats_to_pack(&p, layer);
        if (floats > 0) {
            layer->weights = ncg_pages_take(pages, floats);
        }
        if (floats > 0 && layer->keeps_transformed) {
            size_t cells = (size_t)layer->rows.size * layer->columns.size;
            layer->transformed = ncg_pages_take(pages, floats / cells * NCG_TILE_POINTS);
        }
        total += floats;
    }
    if (pages->arena.failed) {
        return false;
    }
    ncg_team alone = ncg_team_of_one(team->scratch);
    ncg_team_run(total > PART_FLOATS ? team : &alone, schedule->step_count * MOST_PARTS, pack_part,
                 &p);
    return true;
}
