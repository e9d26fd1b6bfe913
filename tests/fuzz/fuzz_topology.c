#include <string.h>

#include "neocog/classic/topology.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_WEIGHTS_TRIED = 10000, STEPS = 3 };

static void learn(const ncg_topology *topology, ncg_arena *arena)
{
    static const float zeros[STEPS * NCG_MAX_NEURONS];
    static const int32_t order[STEPS] = {0, 1, -1};
    float *mask = NCG_TAKE(arena, float, topology->net.weight_count);
    REQUIRE(mask);
    ncg_topology_mask(topology, mask);
    ncg_mlp_job job = {&topology->net, mask,  mask,  1,     STEPS, STEPS,
                       STEPS,          zeros, zeros, zeros, zeros, .rate = 1};
    float losses[STEPS];
    ncg_mlp_pass pass = {order, 1, true, losses, NULL};
    void *engine;
    ncg_error error;
    REQUIRE(ncg_mlp_cpu.open(&job, &(ncg_settings){0}, &engine, &error) == NEOCOG_OK);
    REQUIRE(ncg_mlp_cpu.pass(engine, &pass, &error) == NEOCOG_OK);
    ncg_mlp_cpu.close(engine);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    ncg_arena arena = {0};
    char *text = NCG_TAKE(&arena, char, size + 1);
    REQUIRE(text);
    memcpy(text, bytes, size);
    ncg_topology *topology;
    ncg_error error;
    if (ncg_topology_parse("file", text, NULL, &arena, &topology, &error) == NEOCOG_OK) {
        const ncg_mlp_net *net = &topology->net;
        for (const ncg_mlp_link *link = net->links; link < net->links + net->link_count; link++) {
            REQUIRE(link->to > 0 && (link->delay > 0 || link->from < link->to));
        }
        if (net->weight_count <= MOST_WEIGHTS_TRIED) {
            learn(topology, &arena);
        }
    } else {
        REQUIRE(strncmp(error.text, "file: line ", 11) == 0);
    }
    ncg_arena_release(&arena);
    return 0;
}
