/* Threads that share one graph: its packed weights, or its batches. */
#include <math.h>

#include "kernels/graph/cpu/engine.h"
#include "neocog/graph/crew.h"
#include "neocog/graph/prepared.h"
#include "tests/support/harness.h"
#include "tests/support/onnx_text.h"

enum { MEMBERS = 4, ROUNDS = 12, PLANES = 192, MOST_SIDE = 6, MOST_ITEMS = 2 };
enum { MOST_FLOATS = MOST_ITEMS * PLANES * MOST_SIDE * MOST_SIDE };

typedef struct {
    neocog_context *context;
    const neocog_graph *graph;
    int seed;
    neocog_status status;
    float outputs[ROUNDS][2][MOST_FLOATS];
} member;

/* Jobs of two shapes and two sizes, each with inputs of its own. */
static neocog_status run_round(member *self, int round)
{
    int side = MOST_SIDE - (round + self->seed) % 2;
    const int *outputs = self->graph->onnx.graph.outputs;
    ncg_request request = {{{4, {1, PLANES, side, side}}}, {outputs[0], outputs[1]}, 2};
    float input[MOST_FLOATS];
    for (int i = 0; i < MOST_FLOATS; i++) {
        input[i] = (float)((i * 7 + round * 3 + self->seed * 5) % 23 - 11) / 11;
    }
    ncg_prepared *prepared;
    NCG_TRY(ncg_prepare(self->context, self->graph, &request, &prepared));
    ncg_graph_job job = {1 + round / 2 % MOST_ITEMS, (const float *[]){input},
                         .outputs = (float *[]){self->outputs[round][0], self->outputs[round][1]}};
    return ncg_prepared_run(self->context, prepared, &job);
}

static void *run_rounds(void *argument)
{
    member *self = argument;
    for (int round = 0; self->status == NEOCOG_OK && round < ROUNDS; round++) {
        self->status = run_round(self, round);
    }
    return NULL;
}

static neocog_graph *load_network(neocog_context *context)
{
    ncg_buffer file = onnx_from_text(
        "input x 1x192x?x?; a = Conv x ~192x192x3x3 ~192 pads=[1,1,1,1]; b = Relu a; output a b");
    neocog_graph *graph;
    assert_ok(context, neocog_graph_from_bytes(context, file.data, file.size, &graph));
    ncg_buffer_release(&file);
    return graph;
}

/* Kernels that round differently are chosen by the size of a batch. */
START_TEST(members_get_what_a_lone_context_gets)
{
    static member members[MEMBERS], alone;
    bool batches = _i == 1;
    neocog_context *context = neocog_context_new();
    assert_ok(context, neocog_set(context, "backend", "cpu"));
    neocog_graph *graph = load_network(context);
    ncg_crew *crew = ncg_crew_new(context, batches);
    pthread_t threads[MEMBERS];
    for (int i = 0; i < MEMBERS; i++) {
        members[i] = (member){ncg_crew_join(crew), graph, .seed = i};
        ck_assert(ncg_thread_start(&threads[i], run_rounds, &members[i]));
    }
    for (int i = 0; i < MEMBERS; i++) {
        pthread_join(threads[i], NULL);
        assert_ok(members[i].context, members[i].status);
        alone = (member){context, graph, .seed = i};
        run_rounds(&alone);
        float most = 0;
        for (int k = 0; k < ROUNDS * 2 * MOST_FLOATS; k++) {
            most =
                fmaxf(most, fabsf(((float *)alone.outputs)[k] - ((float *)members[i].outputs)[k]));
        }
        ck_assert(alone.outputs[ROUNDS - 1][0][0] != 0);
        ck_assert_float_le(most, batches ? 1e-3 : 0);
        neocog_context_free(members[i].context);
    }
    ncg_crew_free(crew);
    neocog_graph_free(graph);
    neocog_context_free(context);
}
END_TEST

static const float *packed_weights(const member *self)
{
    const ncg_cpu_graph *engine = (const ncg_cpu_graph *)self->context->graphs->kept[0].engine;
    const ncg_cpu_layer *layer = engine->layers;
    while (!layer->weights) {
        layer++;
    }
    return layer->weights;
}

START_TEST(members_read_one_copy_of_the_weights)
{
    static member members[2];
    neocog_context *context = neocog_context_new();
    neocog_graph *graph = load_network(context);
    ncg_crew *crew = ncg_crew_new(context, false);
    for (int i = 0; i < 2; i++) {
        members[i] = (member){ncg_crew_join(crew), .graph = graph};
        assert_ok(members[i].context, run_round(&members[i], 0));
    }
    ck_assert_ptr_eq(packed_weights(&members[0]), packed_weights(&members[1]));
    neocog_context_free(members[0].context);
    neocog_context_free(members[1].context);
    ncg_crew_free(crew);
    neocog_graph_free(graph);
    neocog_context_free(context);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, members_get_what_a_lone_context_gets, 0, 2);
    tcase_add_test(tests, members_read_one_copy_of_the_weights);
}
