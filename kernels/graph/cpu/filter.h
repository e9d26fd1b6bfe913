/* What convolutions and dense layers share: strips of packed weights, and the epilogue. */
#ifndef NCG_KERNELS_GRAPH_CPU_FILTER_H
#define NCG_KERNELS_GRAPH_CPU_FILTER_H

#include "base/pages.h"
#include "kernels/graph/cpu/layer.h"

/* ---- weights.c ---- */

/* Lays out the weights of the layer's windows, which start at this row and column of the step's
 * own. Sets the bias, and leaves the weights themselves to ncg_pack_weights(). */
bool ncg_lay_out_weights(ncg_cpu_layer *layer, int first_row, int first_column, ncg_arena *arena);

/* Packs the weights of the layers that have kernels, or else of those that run in bands, and gives
 * the pages of their file back. False without memory.
 *
 * The first are nearly all of the weights, and fresh memory for them costs more than a picture
 * does. So they may wait: until they are packed, kernels pack each piece into scratch memory as
 * they use it. */
bool ncg_pack_weights(const ncg_schedule *schedule, ncg_cpu_layer *layers, bool of_kernels,
                      const ncg_team *team, ncg_pages *pages);

/* A strip's packed weights for `count` numbers of the sum, from the `first` on. */
const float *ncg_strip_weights(const ncg_work *work, int strip, int first, int count,
                               float *scratch);

typedef struct {
    int first_input, first_plane, planes;
    float *bias;
} ncg_strip;

static inline ncg_strip ncg_strip_at(const ncg_cpu_layer *layer, int index)
{
    const ncg_conv *f = &layer->step->filter;
    int width = ncg_strip_width(layer);
    ncg_strip strip = {.first_plane = index * width,
                       .planes = NCG_MIN(width, f->outputs - index * width),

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

static inline size_t ncg_strip_floats(const ncg_cpu_layer *layer)
{
    return (size_t)layer->depth * layer->weight_stride;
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

/* For a layer whose weights are laid out. */
bool ncg_prepare_direct(ncg_cpu_layer *layer, ncg_arena *arena);
ncg_kernel ncg_cpu_direct;

/* ---- winograd.c ---- */

bool ncg_suits_winograd(const ncg_cpu_layer *layer);
/* For a layer that is ready for ncg_cpu_direct, which it falls back on for too few cells. */
void ncg_prepare_winograd(ncg_cpu_layer *layer);
/* Fills a strip of `transformed` from `weights`. */
void ncg_transform_strip(const ncg_cpu_layer *layer, int strip);

#endif
