/* That each pass does what it says, and that none changes a result on any back end. NEOCOG_SEEDS
 * sets the number of random networks. */
#include <stdlib.h>
#include <string.h>

#include "kernels/graph/passes/buffers.h"
#include "tests/support/graphs.h"
#include "tests/support/random_network.h"

enum { SEEDS = 100 };

/* All passes, none, and all but each. */
static const unsigned skipped_sets[] = {
    0,        NCG_ALL_PASSES,  NCG_FOLD_CONSTANTS, NCG_CANCEL_TRANSPOSES, NCG_FOLD_SCALING,
    NCG_FUSE, NCG_MERGE_HEADS, NCG_REUSE_BUFFERS};

typedef struct {
    int steps;
    size_t cells; /* of all its buffers */
} schedule_size;

static schedule_size measure(const char *text, unsigned skipped_passes)
{
    ncg_arena arena = {0};
    ncg_onnx model;
    ncg_schedule schedule;
    ncg_error error;
    ck_assert_msg(graph_from_text(text, &arena, &model, &error) == NEOCOG_OK, "%s", error.text);
    graph_arrays inputs = random_inputs(&model.graph, 0, &arena);
    ncg_compile_options options = {.shapes = inputs.shapes, .skipped_passes = skipped_passes};
    ck_assert_msg(ncg_compile(&model.graph, &options, &schedule, &error) == NEOCOG_OK, "%s",
                  error.text);
    schedule_size size = {.steps = schedule.step_count};
    size_t *places = NCG_TAKE(&arena, size_t, schedule.tensor_count);
    ck_assert(ncg_place_buffers(&schedule, NULL, places, &size.cells));
    ncg_schedule_release(&schedule);
    ncg_graph_release(&model.graph);
    ncg_arena_release(&arena);
    return size;
}

#define X "input x 1x8x6x6; "
#define CONV "; Conv . ~8x8x3x3 ~8 pads=[1,1,1,1]"
#define NORM "; BatchNormalization . +8 ~8 ~8 +8"

/* The steps that each leaves, with the pass and without it. */
static const struct {
    ncg_pass pass;
    int with, without;
    const char *text;
} examples[] = {
    {NCG_FOLD_CONSTANTS, 1, 3, X "Sqrt +1x8x6x6; Tanh .; Max x ."},
    {NCG_CANCEL_TRANSPOSES, 2, 3,
     X CONV "; Transpose . perm=[0,2,3,1]; Relu .; Transpose . perm=[0,3,1,2]" CONV},
    {NCG_FOLD_SCALING, 1, 4, X CONV "; Sub . ~8x1x1; Mul . +8x1x1" NORM},
    {NCG_FOLD_SCALING, 1, 3, X "Sub x 0.5; Div . 2.0; Conv . ~8x8x3x3"},
    {NCG_FUSE, 1, 4, X CONV "; Add . x; PRelu . ~8x1x1" NORM},
    {NCG_FUSE, 1, 2, X "Pad x [0,0,0,1,0,0,2,1]" CONV},
    {NCG_MERGE_HEADS, 2, 4,
     X "Conv x ~1x8x1x1; a = Conv . ~1x1x3x3; Conv x ~4x8x1x1; b = Conv . ~4x1x3x3 group=4"
       "; output a b"},
    /* These would change the result. */
    {NCG_FOLD_SCALING, 2, 2, X "Sub x 0.5" CONV},
    {NCG_FUSE, 2, 2, X "Pad x [0,0,1,1,0,0,1,1] 0.5" CONV},
    {NCG_FUSE, 2, 2, X "c = Conv x ~8x8x1x1; r = Relu c; output c r"},
};

START_TEST(a_pass_takes_its_steps_away)
{
    ck_assert_int_eq(measure(examples[_i].text, 0).steps, examples[_i].with);
    ck_assert_int_eq(measure(examples[_i].text, examples[_i].pass).steps, examples[_i].without);
}
END_TEST

START_TEST(a_chain_needs_two_buffers)
{
    const char *chain = "input x 1x640; Tanh .; Tanh .; Tanh .; Tanh .; Tanh .";
    ck_assert_uint_eq(measure(chain, 0).cells, 2 * 640UL);
    ck_assert_uint_eq(measure(chain, NCG_REUSE_BUFFERS).cells, 5 * 640UL);
}
END_TEST

START_TEST(random_networks_give_each_pass_work)
{
    int helped = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        ncg_buffer text = random_network(seed);
        schedule_size with = measure((const char *)text.data, 0);
        schedule_size without = measure((const char *)text.data, 1U << _i);
        helped +=
            1U << _i == NCG_REUSE_BUFFERS ? with.cells < without.cells : with.steps < without.steps;
        ncg_buffer_release(&text);
    }
    ck_assert_int_ge(helped, SEEDS / 20);
}
END_TEST

START_TEST(passes_change_no_result)
{
    static const size_t batches[] = {1, 2, 1, 3, 1, 2, 1, 17};
    const graph_variant *variant = &graph_variants[_i];
    const char *asked = getenv("NEOCOG_SEEDS");
    uint64_t seeds = asked ? strtoull(asked, NULL, 10) : SEEDS;
    int failures = 0;
    for (size_t i = 0; i < NCG_COUNT(examples); i++) {
        failures += check_text(variant, examples[i].text, 2, skipped_sets, NCG_COUNT(skipped_sets));
    }
    for (uint64_t seed = 0; seed < seeds; seed++) {
        ncg_buffer text = random_network(seed);
        size_t items = variant == graph_variants ? 1 + seed % 2 : batches[seed % 8];
        if (check_text(variant, (const char *)text.data, items, skipped_sets,
                       NCG_COUNT(skipped_sets))) {
            printf("    (seed %d)\n", (int)seed);
            failures++;
        }
        ncg_buffer_release(&text);
    }
    fflush(stdout);
    ck_assert_int_eq(failures, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_pass_takes_its_steps_away, 0, NCG_COUNT(examples));
    tcase_add_test(tests, a_chain_needs_two_buffers);
    tcase_add_loop_test(tests, random_networks_give_each_pass_work, 0,
                        __builtin_popcount(NCG_ALL_PASSES));
    add_graph_tests(tests, passes_change_no_result, 0);
}
