/* From a topology's layers and links as they were written, to a network that can run. A set of
 * layers is a word with a bit for each. */
#include <string.h>

#include "neocog/classic/topology.h"

static uint64_t only(int layer)
{
    return UINT64_C(1) << layer;
}

/* The layers that the first `links` links lead to from a layer, itself included. */
static uint64_t reach(const ncg_mlp_net *net, int layer, int links, bool with_delays)
{
    uint64_t reached = only(layer);
    for (uint64_t before = 0; before != reached;) {
        before = reached;
        for (const ncg_mlp_link *link = net->links; link < net->links + links; link++) {
            if (reached & only(link->from) && (with_delays || link->delay == 0)) {
                reached |= only(link->to);
            }
        }
    }
    return reached;
}

static neocog_status check(const ncg_topology *topology, const ncg_topology_lines *lines,
                           ncg_error *error)
{
    const ncg_mlp_net *net = &topology->net;
    for (int i = 0; i < net->link_count; i++) {
        const ncg_mlp_link *link = &net->links[i];
        if (link->delay == 0 && reach(net, link->to, i, false) & only(link->from)) {
            return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                            "%s: line %d: the link from \"%s\" to \"%s\" closes a cycle without a "
                            "delay; end one of the cycle's links with: delay 1",
                            topology->source, lines->links[i], topology->names[link->from],
                            topology->names[link->to]);
        }
    }
    int output = net->layer_count - 1;
    uint64_t fed = reach(net, 0, net->link_count, true);
    for (int i = 0; i < net->layer_count; i++) {
        if (!(fed & only(i)) || (i > 0 && !(reach(net, i, net->link_count, true) & only(output)))) {
            return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                            "%s: line %d: no links lead from \"%s\" to \"%s\"; add one (the first "
                            "layer is the input, and the last the output)",
                            topology->source, lines->layers[i],
                            topology->names[fed & only(i) ? i : 0],
                            topology->names[fed & only(i) ? output : i]);
        }
    }
    return NEOCOG_OK;
}

/* Each turn takes the first layer that waits for no other. */
static void find_places(const ncg_mlp_net *net, int *places)
{
    uint64_t placed = 0;
    for (int place = 0; place < net->layer_count; place++) {
        uint64_t waiting = placed;
        for (const ncg_mlp_link *link = net->links; link < net->links + net->link_count; link++) {
            waiting |= link->delay == 0 && !(placed & only(link->from)) ? only(link->to) : 0;
        }
        int layer = __builtin_ctzll(~waiting);
        places[layer] = place;
        placed |= only(layer);
    }
}

neocog_status ncg_topology_order(ncg_topology *topology, const ncg_topology_lines *lines,
                                 ncg_error *error)
{
    NCG_TRY(check(topology, lines, error));
    ncg_mlp_net *net = &topology->net;
    int places[NCG_MLP_MAX_LAYERS] = {0};
    find_places(net, places);
    const ncg_topology written = *topology;
    for (int i = 0; i < net->layer_count; i++) {
        net->layers[places[i]] = written.net.layers[i];
        net->layers[places[i]].pitch = ncg_round_up(written.net.layers[i].size + 1, 4);
        memcpy(topology->names[places[i]], written.names[i], sizeof written.names[i]);
    }
    net->output = places[net->layer_count - 1];
    uint64_t biased = 0;
    for (int i = 0; i < net->link_count; i++) {
        ncg_mlp_link *link = &net->links[i];
        int to = places[link->to];
        *link = (ncg_mlp_link){places[link->from], to, link->delay, !(biased & only(to)),
                               net->weight_count};
        biased |= only(to);
        net->weight_count += (size_t)net->layers[to].size * net->layers[link->from].pitch;
        if (net->weight_count > NCG_MAX_WEIGHTS) {
            return ncg_fail(
                error, NEOCOG_ERROR_LIMIT,
                "%s: line %d: the links are past the limit of %d weights, counting each "
                "as dense; use smaller layers",
                topology->source, lines->links[i], NCG_MAX_WEIGHTS);
        }
    }
    return NEOCOG_OK;
}

void ncg_topology_mask(const ncg_topology *topology, float *mask)
{
    const ncg_mlp_net *net = &topology->net;
    for (size_t n = 0; n < topology->bundle_count; n++) {
        const ncg_bundle *bundle = &topology->bundles[n];
        const ncg_mlp_link *link = &net->links[bundle->link];
        for (int j = bundle->to.first; j < bundle->to.end; j++) {
            for (int i = bundle->from.first; i < bundle->from.end; i++) {
                mask[link->at + (size_t)j * net->layers[link->from].pitch + i] = 1;
            }
        }
    }
    for (const ncg_mlp_link *link = net->links; link < net->links + net->link_count; link++) {
        const ncg_mlp_layer *from = &net->layers[link->from];
        for (int j = 0; link->biased && j < net->layers[link->to].size; j++) {
            mask[link->at + (size_t)j * from->pitch + from->size] = 1;
        }
    }
}
