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

bool ncg_reserve_weights(ncg_cpu_layer *layer, int first_row, int first_column, ncg_pages *pages)
{
    const ncg_conv *f = &layer->step->filter;
    int width = ncg_strip_width(layer);
    layer->depth = f->inputs * layer->rows.size * layer->columns.size;
    layer->strips = layer->planewise ? 0 : f->groups * ncg_divide_up(f->outputs / f->groups, width);
    layer->weight_stride = layer->planewise ? ncg_round_up(f->outputs, NCG_MAX_LANES) : width;
    size_t planes = (size_t)layer->weight_stride * NCG_MAX(1, layer->strips);
    layer->weights = ncg_pages_take(pages, planes * layer->depth);
    layer->bias = NCG_TAKE(&pages->arena, float, planes);
    layer->weight_taps = NCG_TAKE(&pages->arena, int, layer->depth);
    if (pages->arena.failed) {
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

static void pack_strips(const ncg_graph *graph, const ncg_cpu_layer *layer, ncg_share strips)
{
    const ncg_conv *f = &layer->step->filter;
    const float *weights = (const float *)f->weights;
    ptrdiff_t stride = f->output_stride;
    int first_plane = ncg_strip_at(layer, (int)strips.first).first_plane;
    int planes = 0;
    for (int s = (int)strips.first; s < strips.end; s++) {
        ncg_strip strip = ncg_strip_at(layer, s);
        layer->loops->pack(weights + strip.first_plane * stride, stride, layer->weight_taps,
                           layer->depth, f->epilogue.scale + strip.first_plane, strip.planes,
                           strip.weights);
        if (layer->transformed) {
            ncg_transform_strip(layer, s);
        }
        planes += strip.planes;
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
} packing;

/* The last layers are the largest, so they go first. */
static void pack_part(const void *shared, int index, void *scratch)
{
    (void)scratch;
    const packing *p = shared;
    const ncg_cpu_layer *layer = &p->layers[p->schedule->step_count - 1 - index / MOST_PARTS];
    int part = index % MOST_PARTS;
    if (layer->step->kind == NCG_CONV && layer->weights && layer->planewise && part == 0) {
        pack_depthwise(layer);
    }
    ptrdiff_t floats = (ptrdiff_t)layer->strips * layer->depth * layer->weight_stride;
    int parts = NCG_MIN(NCG_MIN(layer->strips, MOST_PARTS), ncg_divide_up(floats, PART_FLOATS));
    if (part < parts) {
        pack_strips(p->schedule->graph, layer, ncg_share_of(layer->strips, parts, part));
    }
}

void ncg_pack_weights(const ncg_schedule *schedule, const ncg_cpu_layer *layers,
                      const ncg_team *team)
{
    size_t floats = 0;
    for (int s = 0; s < schedule->step_count; s++) {
        floats += (size_t)layers[s].strips * layers[s].depth * layers[s].weight_stride;
    }
    ncg_team alone = ncg_team_of_one(team->scratch);
    ncg_team_run(floats > PART_FLOATS ? team : &alone, schedule->step_count * MOST_PARTS, pack_part,
                 &(packing){schedule, layers});
}
