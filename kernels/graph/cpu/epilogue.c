/* A filter's epilogue (ncg_epilogue). The bias, the residual and a clip are applied in registers,
 * by a sink. Other activations and the last scaling follow in place, while the cells are in the
 * cache. */
#include "kernels/graph/cpu/filter.h"

ncg_sink ncg_output_sink(const ncg_work *work, ptrdiff_t cell, int plane, int planes,
                         const float *bias)
{
    const ncg_step *step = work->layer->step;
    int pitch = work->layer->out.planes;
    ptrdiff_t at = cell * pitch + plane;
    /* A layer that is fused with the next has no place for its output. */
    float *y = work->storages[step->output->id];
    ncg_sink sink = {.y = y ? y + at : NULL, .start = bias, .planes = planes, .pitch = pitch};
    if (step->kind != NCG_POOL) {
        const ncg_activation *activation = &step->filter.epilogue.activation;
        sink.residual = step->input_count > 1 ? ncg_data(work, step->inputs[1]) + at : NULL;
        sink.residual_pitch = pitch;
        sink.clip = activation->function == NCG_CLIP;
        sink.least = activation->alpha;
        sink.most = activation->beta;
    }
    return sink;
}

static bool activates_later(const ncg_epilogue *e)
{
    return e->activation.function != NCG_IDENTITY && e->activation.function != NCG_CLIP;
}

bool ncg_needs_finishing(const ncg_cpu_layer *layer)
{
    const ncg_epilogue *e = &layer->step->filter.epilogue;
    return activates_later(e) || e->last_scale;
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
    ncg_sink sink = ncg_output_sink(work, cell, plane, planes, NULL);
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
