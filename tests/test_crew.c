/* Threads that share one graph: its packed weights, or its turns on a GPU; and batches of orders.
 */
#include <math.h>
#include <stdatomic.h>

#include "base/batcher.h"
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

START_TEST(members_get_what_a_lone_context_gets)
{
    static member members[MEMBERS], alone;
    bool on_gpu = _i == 1;
    neocog_context *context = neocog_context_new();
    assert_ok(context, neocog_set(context, "backend", "cpu"));
    assert_ok(context, neocog_set(context, "precision", "fp32"));
    neocog_graph *graph = load_network(context);
    ncg_crew *crew = ncg_crew_new(context, on_gpu);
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
        ck_assert_float_le(most, on_gpu ? 1e-3 : 0);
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

enum { THREADS = 12, ORDERS = 200, RUNNERS = 2 };

typedef struct {
    ncg_batcher batcher;
    atomic_int running[RUNNERS], faults, done;
} workshop;

typedef struct {
    ncg_order order;
    int times_done;
} counted_order;

static void count_batch(void *shared, int runner, ncg_order *batch)
{
    workshop *shop = shared;
    size_t weight = 0;
    bool several = batch->next != NULL;
    shop->faults += shop->running[runner]++ != 0;
    sched_yield();
    for (ncg_order *each = batch; each; each = each->next) {
        ((counted_order *)each)->times_done++;
        weight += each->weight;
    }
    shop->faults += several && weight > shop->batcher.room[runner];
    shop->running[runner]--;
}

static void *place_orders(void *shared)
{
    workshop *shop = shared;
    for (size_t i = 0; i < ORDERS; i++) {
        counted_order order = {.order.weight = 1 + i % 5};
        ncg_batcher_serve(&shop->batcher, &order.order, count_batch, shop);
        shop->done += order.times_done == 1;
    }
    return NULL;
}

START_TEST(each_order_is_done_once_on_a_free_runner_with_room)
{
    workshop shop = {.batcher = {PTHREAD_MUTEX_INITIALIZER, .room = {9, 3}}};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        ck_assert(ncg_thread_start(&threads[i], place_orders, &shop));
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    ck_assert_int_eq(shop.faults, 0);
    ck_assert_int_eq(shop.done, (intmax_t)THREADS * ORDERS);
}
END_TEST

void add_tests(TCase *tests)
{
    bool gpu = backend_runs_here("a crew on the GPU", &ncg_backend_cuda, &(ncg_settings){0});
    tcase_add_loop_test(tests, members_get_what_a_lone_context_gets, 0, gpu ? 2 : 1);
    tcase_add_test(tests, each_order_is_done_once_on_a_free_runner_with_room);
    tcase_add_test(tests, members_read_one_copy_of_the_weights);
}
