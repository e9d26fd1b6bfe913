/* From a description to a hierarchy, and from a planned hierarchy's levels to a plan's layers. */
#include "neocog/network/network.h"
#include "neocog/network/sections.h"

/* A new layer that reads the last one. */
static ncg_layer *add_layer(ncg_plan *plan, ncg_layer_kind kind, const ncg_level *level, int input)
{
    ncg_layer *layer = &plan->layers[plan->layer_count++];
    int length = plan->layers[input].side;
    *layer = (ncg_layer){.kind = kind,
                         .input = input,
                         .stage = level->stage,
                         .planes = level->planes,
                         .side = level->side > 0 ? level->side : length};
    if (kind != NCG_LAYER_CONTRAST) {
        ncg_spacing windows = ncg_level_windows(level, 0, 0);
        layer->window = windows.size;
        for (int i = 0; i < layer->side; i++) {
            layer->start[i] = ncg_window_start(level, windows, length, i);
        }
    }
    return layer;
}

static void compile_filter(ncg_network *network, const ncg_level *level, int input)
{
    const ncg_s_cells *cells = &level->filter;
    ncg_plan *plan = &network->plan;
    ncg_layer *cells_v = add_layer(plan, NCG_LAYER_INHIBITION, level, input);
    cells_v->planes = 1;
    cells_v->inhibition.c = cells->banks[0].c;

    bool divisive = cells->output == NCG_S_DIVISIVE;
    ncg_stage *stage = &network->stages[network->stage_count++];
    *stage = (ncg_stage){plan->layer_count, cells->banks[0].a, cells->b, .theta = cells->theta};
    add_layer(plan, NCG_LAYER_FILTER, level, input)->filter =
        (ncg_filter){.output = divisive ? NCG_FILTER_DIVISIVE : NCG_FILTER_SUBTRACTIVE,
                     .inhibitor = stage->filter - 1,
                     .a = stage->a,
                     .b = stage->b,
                     .theta = stage->theta,
                     .inhibition = cells->inhibition,
                     .softness = cells->softness};
}

static void compile_pool(ncg_network *network, const ncg_level *level, int input)
{
    ncg_layer *layer = add_layer(&network->plan, NCG_LAYER_POOL, level, input);
    layer->pool.output = level->pool.output == NCG_C_RMS ? NCG_POOL_RMS : NCG_POOL_SATURATING;
    layer->pool.d = level->pool.d[0];
    if (ncg_has_placed_gaussians(level)) {
        float *axis = NCG_TAKE(&network->arena, float, layer->side * layer->window);
        for (int i = 0; axis && i < layer->side; i++) {
            ncg_placed_gaussian(level, network->plan.layers[input].side, i,
                                axis + i * layer->window);
        }
        layer->pool.axis = axis;
    }
}

static void compile_level(ncg_network *network, const ncg_level *level)
{
    ncg_plan *plan = &network->plan;
    int input = plan->layer_count - 1;
    switch (level->kind) {
    case NCG_LEVEL_CONTRAST:
        add_layer(plan, NCG_LAYER_CONTRAST, level, input)->contrast = level->contrast;
        break;
    case NCG_LEVEL_FILTER:
        compile_filter(network, level, input);
        break;
    case NCG_LEVEL_POOL:
        compile_pool(network, level, input);
        break;
    default:
        network->mix = level->mix.a;
        network->mix_ridge = level->mix.ridge;
        add_layer(plan, NCG_LAYER_FILTER, level, input)->filter =
            (ncg_filter){NCG_FILTER_LINEAR, .inhibitor = -1, .a = network->mix};
    }
}

static void compile_plan(ncg_network *network)
{
    const ncg_hierarchy *hierarchy = &network->hierarchy;
    ncg_plan *plan = &network->plan;
    plan->layers[plan->layer_count++] =
        (ncg_layer){.kind = NCG_LAYER_INPUT, .input = -1, .planes = 1, .side = NEOCOG_SIDE};
    for (int i = 1; i < hierarchy->level_count; i++) {
        compile_level(network, &hierarchy->levels[i]);
    }
    ncg_span needed[NCG_MAX_LAYERS];
    ncg_plan_needed(plan, plan->layer_count - 1, needed);
    for (int i = 0; i < plan->layer_count; i++) {
        plan->layers[i].needed = needed[i];
    }
}

neocog_status ncg_network_compile(ncg_network *network, const char *text, const char *origin,
                                  ncg_error *error)
{
    *network = (ncg_network){0};
    network->text = ncg_arena_string(&network->arena, text);
    ncg_sections self = {.hierarchy = &network->hierarchy, .arena = &network->arena};
    ncg_description_open(&self.description, text, origin, error);
    network->name = ncg_arena_string(&network->arena, ncg_description_name(&self.description));
    ncg_read_sections(&self);
    ncg_description_close(&self.description);
    if (ncg_sections_sound(&self) && network->hierarchy.planned) {
        compile_plan(network);
    }
    ncg_classifier_kind kind = network->hierarchy.enrolment.kind;
    network->readout = kind == NCG_BY_COSINE            ? NCG_READOUT_COSINE
                       : kind == NCG_BY_STRONGEST_PLANE ? NCG_READOUT_STRONGEST
                                                        : NCG_READOUT_NONE;
    if (!ncg_sections_sound(&self)) {
        ncg_network_release(network);
    }
    return self.description.status;
}
