/* A network is copied by compiling its description again. */
#include <string.h>

#include "neocog/network/network.h"

static void copy_level(ncg_hierarchy *copy, int index, const ncg_level *level)
{
    ncg_level *own = &copy->levels[index];
    if (own->planes != level->planes) {
        ncg_keep_planes(copy, index, level->planes);
    }
    ncg_weights from[NCG_MAX_LEVEL_ARRAYS] = {0};
    ncg_weights to[NCG_MAX_LEVEL_ARRAYS];
    ncg_level_weights(level, from);
    int count = ncg_level_weights(own, to);
    for (int i = 0; i < count && from[i].values; i++) {
        memcpy(to[i].values, from[i].values, to[i].count * sizeof(float));
    }
}

neocog_status ncg_network_copy(ncg_network *copy, const ncg_network *network, ncg_error *error)
{
    NCG_TRY(ncg_network_compile(copy, network->text, network->name, error));
    for (int i = 0; i < network->hierarchy.level_count; i++) {
        copy_level(&copy->hierarchy, i, &network->hierarchy.levels[i]);
    }
    return NEOCOG_OK;
}
