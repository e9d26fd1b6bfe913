/* A network is copied by compiling its description again. */
#include <string.h>

#include "neocog/network/network.h"

neocog_status ncg_network_copy(ncg_network *copy, const ncg_network *network, ncg_error *error)
{
    NCG_TRY(ncg_network_compile(copy, network->text, network->name, error));
    ncg_weights from[NCG_MAX_WEIGHT_ARRAYS] = {0};
    ncg_weights to[NCG_MAX_WEIGHT_ARRAYS];
    ncg_network_weights(network, from);
    int count = ncg_network_weights(copy, to);
    for (int i = 0; i < count && from[i].values; i++) {
        memcpy(to[i].values, from[i].values, to[i].count * sizeof(float));
    }
    return NEOCOG_OK;
}
