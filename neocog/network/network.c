/* A network's weights as a whole. */
#include "neocog/network/network.h"

#include <math.h>
#include <string.h>

int ncg_network_weights(const ncg_network *network, ncg_weights arrays[NCG_MAX_WEIGHT_ARRAYS])
{
    const ncg_plan *plan = &network->plan;
    int count = 0;
    for (int i = 0; i < network->stage_count; i++) {
        const ncg_stage *stage = &network->stages[i];
        const ncg_layer *filter = ncg_stage_filter(network, i);
        arrays[count++] = (ncg_weights){stage->a, ncg_layer_weights(plan, filter)};
        if (stage->b) {
            arrays[count++] = (ncg_weights){stage->b, (size_t)filter->planes};
            arrays[count++] = (ncg_weights){stage->theta, (size_t)filter->planes};
        }
    }
    if (network->mix) {
        arrays[count++] = (ncg_weights){network->mix, ncg_layer_weights(plan, ncg_plan_last(plan))};
    }
    return count;
}

void ncg_network_clear_plane(ncg_network *network, int plane)
{
    ncg_level *level = &network->hierarchy.levels[ncg_last_filter(&network->hierarchy)];
    ncg_s_cells *filter = &level->filter;
    if (!ncg_level_learns(level)) {
        return;
    }
    if (filter->b) {
        filter->b[plane] = 0;
    }
    const ncg_s_bank *bank = filter->banks;
    for (; plane >= bank->planes; bank++) {
        plane -= bank->planes;
    }
    size_t connections = ncg_connections(level, bank);
    memset(bank->a + (size_t)plane * connections, 0, connections * sizeof(float));
}

void ncg_network_release(ncg_network *network)
{
    ncg_arena_release(&network->arena);
    *network = (ncg_network){0};
}

static const char *plane_fault(const ncg_stage *stage, int plane, size_t connections)
{
    const float *a = stage->a + (size_t)plane * connections;
    bool sound = true;
    for (size_t i = 0; i < connections; i++) {
        sound &= fabsf(a[i]) <= NCG_LARGEST_WEIGHT;
    }
    if (!sound) {
        return "a weight-a that is NaN, infinite or too large";
    }
    if (stage->b && !(stage->b[plane] >= 0 && stage->b[plane] <= NCG_LARGEST_WEIGHT)) {
        return "a weight-b that is NaN, negative or too large";
    }
    if (stage->b && !(stage->theta[plane] > 0 && stage->theta[plane] < 1)) {
        return "a theta that is NaN or not between 0 and 1";
    }
    return NULL;
}

neocog_status ncg_stage_check(const ncg_network *network, int stage, const char *origin,
                              ncg_error *error)
{
    const ncg_layer *filter = ncg_stage_filter(network, stage);
    size_t connections = ncg_plan_connections(&network->plan, filter);
    for (int plane = 0; plane < filter->planes; plane++) {
        const char *fault = plane_fault(&network->stages[stage], plane, connections);
        if (fault) {
            return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                            "%s: plane %d of stage %d has %s; restore a copy, or train again",
                            origin, plane + 1, stage + 1, fault);
        }
    }
    return NEOCOG_OK;
}
