/* A filter's epilogue (ncg_epilogue). The bias, the residual and a clip are applied in registers,
 * by a sink. Other activations and the last scaling follow in place, while the cells are in the
 * cache. */
#include "kernels/graph/cpu/filter.h"

static bool activates_later(const ncg_epilogue *e)
{
    return e->activation.function != NCG_IDENTITY && e->activation.function != NCG_CLIP;
}

void ncg_prepare_epilogue(ncg_cpu_layer *layer)
{
    const ncg_epilogue *e = &layer->step->filter.epilogue;
    bool clips = e->activation.function == NCG_CLIP;
    layer->sink = (ncg_sink){.pitch = layer->out.planes,
                             .residual_pitch = layer->out.planes,
                             .clip = clips,
                             .capped = clips && e->activation.beta < INFINITY,
                             .least = e->activation.alpha,
                             .most = e->activation.beta};
    layer->finishes = activates_later(e) || e->last_scale;
}

static ncg_elementwise in_place(const ncg_sink *sink, int cells, int planes)
{
    return (ncg_elementwise){.rows = cells,
                             .columns = planes,
                             .a = {sink->y, sink->pitch, 1},
                             .y = sink->y,
                             .pitch = sink->pitch};
}

static ncg_elementwise scaled(ncg_elementwise e, const float *scale, const float *bias)
{
    e.arithmetic = NCG_MULTIPLY;
    e.b = (ncg_operand){scale, 0, 1};
    e.c = (ncg_operand){bias, 0, 1};
    return e;
}

void ncg_finish(const ncg_cpu_layer *layer, const ncg_sink *sink, int plane, int cells)
{
    const ncg_epilogue *e = &layer->step->filter.epilogue;
    int planes = NCG_MIN(sink->planes, layer->out.planes - plane);
    if (activates_later(e)) {
        ncg_elementwise pass = in_place(sink, cells, planes);
        if (e->slopes) {
            pass.arithmetic = NCG_PRELU;
            pass.b = (ncg_operand){e->slopes + plane, 0, 1};
        } else {
            pass.activation = e->activation;
        }
        layer->loops->elementwise(&pass);
    }
    if (e->last_scale) {
        ncg_elementwise pass =
            scaled(in_place(sink, cells, planes), e->last_scale + plane, e->last_bias + plane);
        layer->loops->elementwise(&pass);
    }
}

void ncg_finish_sums(const ncg_work *work, ncg_operand sums, ptrdiff_t cell, int cells, int plane,
                     int planes)
{
    const ncg_cpu_layer *layer = work->layer;
    const ncg_epilogue *e = &layer->step->filter.epilogue;
    ncg_sink sink;
    ncg_aim_sink(&sink, layer, work->storages, cell,
                 &(ncg_strip){.first_plane = plane, .planes = planes});
    ncg_elementwise pass =
        scaled(in_place(&sink, cells, planes), e->scale + plane, e->bias + plane);
    pass.a = sums;
    layer->loops->elementwise(&pass);
    if (sink.residual || sink.clip) {
        pass = in_place(&sink, cells, planes);
        pass.c = (ncg_operand){sink.residual, sink.residual_pitch, 1};
        pass.activation = sink.clip ? e->activation : pass.activation;
        layer->loops->elementwise(&pass);
    }
    ncg_finish(layer, &sink, plane, cells);
}
