#include "neocog/model/probe.h"

#include <stdlib.h>

#include "neocog/graph/prepared.h"
#include "neocog/network/to_graph.h"

/* Pictures and their cells pass through in batches of about so many floats. */
enum { FLOATS_AT_ONCE = 1 << 22 };

static neocog_status make_graph(const ncg_probe *probe, int width, neocog_graph **graph,
                                ncg_error *error)
{
    ncg_graph built;
    NCG_TRY(ncg_hierarchy_graph(probe->hierarchy, probe->level, width, &built, error));
    return ncg_graph_adopt(&built, "the described network", graph, error);
}

neocog_status ncg_probe_open(ncg_probe *probe, const ncg_hierarchy *hierarchy, int level,
                             ncg_error *error)
{
    *probe = (ncg_probe){hierarchy, level, NULL};
    return make_graph(probe, ncg_widest(hierarchy), &probe->graph, error);
}

void ncg_probe_close(ncg_probe *probe)
{
    neocog_graph_free(probe->graph);
    *probe = (ncg_probe){0};
}

static void spread_planes(neocog_picture picture, float *planes)
{
    size_t area = (size_t)picture.width * (size_t)picture.height;
    for (int plane = 0; plane < picture.channels; plane++) {
        for (size_t i = 0; i < area; i++) {
            *planes++ = (float)picture.pixels[i * (size_t)picture.channels + plane] / 255;
        }
    }
}

/* The pictures are of one size. */
static neocog_status run_batch(neocog_context *context, const neocog_graph *graph,
                               const neocog_picture *pictures, size_t count, float *cells)
{
    ncg_request request = {
        .shapes = {{4, {1, pictures->channels, pictures->height, pictures->width}}},
        .outputs = {graph->onnx.graph.outputs[0]},
        .output_count = 1};
    ncg_prepared *prepared;
    NCG_TRY(ncg_prepare(context, graph, &request, &prepared));
    size_t each = ncg_pixel_bytes(*pictures);
    float *values = malloc(count * each * sizeof *values);
    if (!values) {
        return ncg_fail_memory(&context->error);
    }
    for (size_t i = 0; i < count; i++) {
        spread_planes(pictures[i], values + i * each);
    }
    const float *input = values;
    neocog_status status = ncg_prepared_run(
        context, prepared, &(ncg_graph_job){.count = count, .inputs = &input, .outputs = &cells});
    free(values);
    return status;
}

static neocog_status run_one_width(neocog_context *context, const ncg_probe *probe,
                                   const neocog_picture *pictures, size_t count, float *cells)
{
    neocog_graph *own = NULL;
    if (ncg_is_too_narrow(probe->hierarchy, probe->level, pictures->width)) {
        NCG_TRY(make_graph(probe, pictures->width, &own, &context->error));
    }
    neocog_status status = run_batch(context, own ? own : probe->graph, pictures, count, cells);
    neocog_graph_free(own);
    return status;
}

neocog_status ncg_probe_run(neocog_context *context, const ncg_probe *probe,
                            const neocog_picture *pictures, size_t count, float *cells)
{
    for (size_t first = 0, batch; first < count; first += batch) {
        int width = pictures[first].width;
        size_t most = NCG_MIN(count - first, FLOATS_AT_ONCE / ncg_pixel_bytes(pictures[first]));
        for (batch = 1; batch < most && pictures[first + batch].width == width; batch++) {
        }
        NCG_TRY(run_one_width(context, probe, pictures + first, batch, cells));
        cells += batch * ncg_level_cells(probe->hierarchy, probe->level, width);
    }
    return NEOCOG_OK;
}
