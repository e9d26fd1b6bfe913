/* What convolutions and dense layers share: strips of packed weights, and the epilogue. */
#ifndef NCG_KERNELS_GRAPH_CPU_FILTER_H
#define NCG_KERNELS_GRAPH_CPU_FILTER_H

#include "kernels/graph/cpu/layer.h"

/* ---- weights.c ---- */

/* Takes memory for the packed weights of the layer's windows, which start at this row and column of
 * the step's own. Sets the bias, and leaves the weights to ncg_pack_weights(). */
bool ncg_reserve_weights(ncg_cpu_layer *layer, int first_row, int first_column, ncg_pages *pages);

/* Packs all layers' weights at once, and gives the pages of their file back. */
void ncg_pack_weights(const ncg_schedule *schedule, const ncg_cpu_layer *layers,
                      const ncg_team *team);

typedef struct {
    int first_input, first_plane, planes;
    float *weights, *bias;
} ncg_strip;

static inline ncg_strip ncg_strip_at(const ncg_cpu_layer *layer, int index)
{
    const ncg_conv *f = &layer->step->filter;
    int width = ncg_strip_width(layer);
    ncg_strip strip = {.first_plane = index * width,
                       .planes = NCG_MIN(width, f->outputs - index * width),
                       .weights = layer->weights + (size_t)index * layer->depth * width,
                       .bias = layer->bias + index * width};
    if (f->groups > 1) {
        int outputs = f->outputs / f->groups;
        int group = index / (layer->strips / f->groups);
        int plane = index % (layer->strips / f->groups) * width;
        strip.first_input = group * f->inputs;
        strip.first_plane = group * outputs + plane;
        strip.planes = NCG_MIN(width, outputs - plane);
    }
    return strip;
}

/* ---- epilogue.c ---- */

/* Sets `sink` and `finishes`. */
void ncg_prepare_epilogue(ncg_cpu_layer *layer);

/* Points a sink to this cell of a layer's output, counting through the items, and to a strip's
 * planes. */
static inline void ncg_aim_sink(ncg_sink *sink, const ncg_cpu_layer *layer, float *const *storages,
                                ptrdiff_t cell, const ncg_strip *strip)
{
    const ncg_step *step = layer->step;
    ptrdiff_t at = cell * layer->out.planes + strip->first_plane;
    /* A layer that is fused with the next has no place for its output. */
    float *y = storages[step->output->id];
    *sink = layer->sink;
    sink->y = y ? y + at : NULL;
    sink->residual = step->input_count > 1 ? storages[step->inputs[1]->storage->id] + at : NULL;
    sink->start = strip->bias;
    sink->planes = strip->planes;
}

/* Applies the rest of the epilogue, in place, to cells that a sink for the planes from `plane` on
 * has written. */
void ncg_finish(const ncg_cpu_layer *layer, const ncg_sink *sink, int plane, int cells);

/* The whole epilogue, from sums of weights that have not been scaled. */
void ncg_finish_sums(const ncg_work *work, ncg_operand sums, ptrdiff_t cell, int cells, int plane,
                     int planes);

/* ---- conv.c ---- */

/* For a layer whose weights are reserved. */
bool ncg_prepare_direct(ncg_cpu_layer *layer, ncg_pages *pages);
ncg_kernel ncg_cpu_direct;

/* ---- winograd.c ---- */

bool ncg_suits_winograd(const ncg_cpu_layer *layer);
/* For a layer that is ready for ncg_cpu_direct, which it falls back on for too few cells. */
bool ncg_prepare_winograd(ncg_cpu_layer *layer, ncg_pages *pages);
/* Fills a strip of `transformed` from `weights`. */
void ncg_transform_strip(const ncg_cpu_layer *layer, int strip);

#endif
