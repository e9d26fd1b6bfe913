/* What the CPU's graph kernels promise beyond agreeing with the reference on usual layers: right
 * results at every edge of their tiles and blocks, and the same bits on any number of threads. */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "tests/support/graphs.h"

#define SAME " pads=[1,1,1,1]"

enum { USUAL_SEEDS = 60 };

static const graph_variant ONE_THREAD = {"cpu", &ncg_graph_cpu, {0}, 1, 1e-4F};

static graph_arrays outputs_of(const graph_variant *variant, const ncg_graph *graph,
                               const graph_arrays *inputs, ncg_arena *arena)
{
    ncg_error error;
    graph_arrays outputs;
    neocog_status status = run_graph(variant, graph, 0, inputs, &outputs, arena, &error);
    ck_assert_msg(status == NEOCOG_OK, "%s", error.text);
    return outputs;
}

static ncg_onnx model_of(const char *text, ncg_arena *arena)
{
    ncg_error error;
    ncg_onnx model;
    neocog_status status = graph_from_text(text, arena, &model, &error);
    ck_assert_msg(status == NEOCOG_OK, "%s: %s", text, error.text);
    return model;
}

static void assert_threads_agree(const char *text, size_t items)
{
    ncg_arena arena = {0};
    ncg_onnx model = model_of(text, &arena);
    graph_arrays inputs = random_inputs(&model.graph, items, &arena);
    graph_arrays alone = outputs_of(&ONE_THREAD, &model.graph, &inputs, &arena);
    graph_variant variant = ONE_THREAD;
    for (variant.threads = 2; variant.threads <= 16; variant.threads *= 8) {
        graph_arrays shared = outputs_of(&variant, &model.graph, &inputs, &arena);
        for (int i = 0; i < alone.count; i++) {
            size_t bytes = items * ncg_shape_size(&alone.shapes[i]) * sizeof(float);
            ck_assert_msg(memcmp(alone.values[i], shared.values[i], bytes) == 0,
                          "%d threads change %zu items of %s", variant.threads, items, text);
        }
    }
    ncg_graph_release(&model.graph);
    ncg_arena_release(&arena);
}

static void assert_right(const char *text, size_t items)
{
    ck_assert_int_eq(check_text(&ONE_THREAD, text, items, &(unsigned){0}, 1), 0);
    assert_threads_agree(text, 1);
    assert_threads_agree(text, items);
}

static const struct {
    size_t items;
    const char *text;
} large[] = {
    /* Winograd: kept weights in several blocks; uneven slices; several strips at once. */
    {2, "input x 1x16x45x42; Conv x ~24x16x3x3 ~24" SAME "; Relu ."},
    {35, "input x 1x144x7x6; r = Relu x; Conv r ~72x144x3x3" SAME "; Tanh ."},
    {3, "input x 1x80x7x9; Conv x ~16x80x5x5 pads=[2,2,2,1]"},
    /* Several rounds, with a residual and an output that are carried to the late stage. */
    {70, "input x 1x8x4x4; r = Conv x ~96x8x1x1; a = Sigmoid r; Conv r ~96x96x3x3" SAME
         "; b = Add . r; output a b"},
    /* Dense weights that are read where they lie, in both orders. */
    {3, "input x 1x2100; Relu x; MatMul . ~2100x131; Relu ."},
    {100, "input x 1x301; input r 1x1100; MatMul x ~301x1100; Add . r; Sigmoid ."},
    {37, "input x 1x2100; Gemm x ~530x2100 ~530 transB=1; Relu ."},
    /* Rows that are long enough for every thread to have a band. */
    {2, "input x 1x3x96x100; Conv x ~16x3x3x3 ~16" SAME "; Conv . ~16x1x3x3 group=16" SAME
        "; Conv . ~10x16x1x1; MaxPool . kernel_shape=[3,3] strides=[2,2]" SAME},
    /* One running sum of so many numbers would drift. */
    {1, "input x 1x2x300x300; Mul x 0.0; Add . 0.7; GlobalAveragePool ."},
};

START_TEST(large_layers_are_right)
{
    assert_right(large[_i].text, large[_i].items);
}
END_TEST

#define PICK(random, ...)                                                                          \
    ((const int[]){                                                                                \
        __VA_ARGS__}[ncg_random_below((random), NCG_COUNT(((const int[]){__VA_ARGS__})))])

static int up_to(ncg_random *random, int most)
{
    return 1 + (int)ncg_random_below(random, (uint64_t)most);
}

/* Adds a convolution or a pool to the text, and changes the planes, rows and columns to its own. */
static void add_layer(ncg_buffer *text, ncg_random *random, int dims[3])
{
    int size[2], stride[2], dilation[2], pads[4];
    int usual = PICK(random, 0, 0, 1, 3, 3, 5);
    for (int i = 0; i < 2; i++) {
        size[i] = usual ? usual : up_to(random, 4);
        stride[i] = usual ? 1 : up_to(random, 3);
        dilation[i] = usual ? 1 : PICK(random, 1, 1, 2);
        int reach = (size[i] - 1) * dilation[i] + 1;
        pads[i] = up_to(random, reach) - 1;
        pads[i + 2] = up_to(random, reach) - 1;
        pads[i + 2] = NCG_MAX(pads[i + 2], reach - dims[i + 1] - pads[i]);
        dims[i + 1] = (dims[i + 1] + pads[i] + pads[i + 2] - reach) / stride[i] + 1;
    }
    int kind = up_to(random, 8);
    if (kind <= 2) {
        ncg_buffer_printf(text, "; %s . kernel_shape=[%d,%d]",
                          kind == 1 ? "MaxPool" : "AveragePool", size[0], size[1]);
    } else {
        int groups = kind == 3 ? dims[0] : kind == 4 && dims[0] % 2 == 0 ? 2 : 1;
        int outputs = kind == 3 ? groups : groups * PICK(random, 1, 3, 6, 16, 17, 32, 40);
        ncg_buffer_printf(text, "; Conv . ~%dx%dx%dx%d ~%d group=%d", outputs, dims[0] / groups,
                          size[0], size[1], outputs, groups);
        dims[0] = outputs;
    }
    ncg_buffer_printf(text, " strides=[%d,%d] dilations=[%d,%d] pads=[%d,%d,%d,%d]", stride[0],
                      stride[1], dilation[0], dilation[1], pads[0], pads[1], pads[2], pads[3]);
    if (up_to(random, 4) == 1) {
        size_t name = text->size;
        ncg_buffer_printf(text, "; s%zu = Identity .; input r%zu 1x%dx%dx%d; Add s%zu r%zu", name,
                          name, dims[0], dims[1], dims[2], name, name);
    }
    const char *const endings[] = {"", "; Relu .", "; Clip . -0.5 0.5", "; LeakyRelu ."};
    ncg_buffer_printf(text, "%s", endings[up_to(random, 4) - 1]);
}

START_TEST(random_windows_are_right)
{
    const char *asked = getenv("NEOCOG_SEEDS");
    long seeds = asked ? strtol(asked, NULL, 10) : USUAL_SEEDS;
    for (long seed = 0; seed < seeds; seed++) {
        ncg_random random = {(uint64_t)seed};
        int dims[3];
        dims[0] = PICK(&random, 1, 3, 4, 7, 16, 32);
        dims[1] = up_to(&random, 14);
        dims[2] = up_to(&random, 26);
        ncg_buffer text = {0};
        ncg_buffer_printf(&text, "opset 19; input x 1x%dx%dx%d; Identity x", dims[0], dims[1],
                          dims[2]);
        for (int layers = up_to(&random, 4); layers > 0; layers--) {
            add_layer(&text, &random, dims);
        }
        assert_right((const char *)text.data, (size_t)up_to(&random, 20));
        ncg_buffer_release(&text);
    }
}
END_TEST

START_TEST(the_callers_arithmetic_is_left_alone)
{
    assert_threads_agree("input x 1x8x8x8; Conv x ~8x8x3x3", 2);
    volatile float least = FLT_MIN;
    volatile float denormal = least / 4;
    ck_assert(denormal * 4 == least);
}
END_TEST

/* A network made ready for jobs of one item. */
typedef struct {
    ncg_arena arena;
    ncg_onnx model;
    ncg_schedule schedule;
    ncg_graph_engine *engine;
    graph_arrays inputs;
    size_t output_bytes;
} prepared;

static void prepare(prepared *p, const char *text, bool general)
{
    ncg_error error;
    *p = (prepared){0};
    p->model = model_of(text, &p->arena);
    p->inputs = random_inputs(&p->model.graph, 1, &p->arena);
    ncg_compile_options options = {.shapes = p->inputs.shapes, .channels_last = true};
    ck_assert_int_eq(ncg_compile(&p->model.graph, &options, &p->schedule, &error), NEOCOG_OK);
    ncg_settings settings = {.general = general};
    ck_assert_int_eq(ncg_graph_cpu.prepare(&p->schedule, &settings, &p->engine, &error), NEOCOG_OK);
    p->output_bytes = (size_t)ncg_tensor_size(p->schedule.outputs[0]) * sizeof(float);
}

static const float *run(prepared *p, ncg_step_time *times)
{
    ncg_error error;
    float *output = ncg_arena_take(&p->arena, p->output_bytes, 1);
    ncg_graph_job job = {.count = 1,
                         .inputs = (const float *const *)p->inputs.values,
                         .outputs = &output,
                         .times = times};
    ck_assert_int_eq(ncg_graph_cpu.run(p->engine, &job, &error), NEOCOG_OK);
    return output;
}

static void release(prepared *p)
{
    ncg_graph_cpu.release(p->engine);
    ncg_schedule_release(&p->schedule);
    ncg_graph_release(&p->model.graph);
    ncg_arena_release(&p->arena);
}

/* The first job packs its weights piece by piece, and the second once and for all. */
START_TEST(the_first_job_gives_the_same_bits)
{
    prepared p;
    prepare(
        &p,
        "input x 1x16x23x22; Conv x ~80x16x3x3 ~80; Conv . ~24x80x5x5; Conv . ~70x12x3x3 group=2"
        " strides=[3,3]; Flatten .; Gemm . ~9x1750 transB=1",
        false);
    const float *first = run(&p, NULL);
    ck_assert_mem_eq(first, run(&p, NULL), p.output_bytes);
    release(&p);
}
END_TEST

static ncg_step_time first_step(const char *text, bool general)
{
    prepared p;
    prepare(&p, text, general);
    ncg_step_time *times = NCG_TAKE(&p.arena, ncg_step_time, p.schedule.step_count);
    run(&p, times);
    ncg_step_time first = times[0];
    release(&p);
    return first;
}

START_TEST(general_kernels_neither_transform_nor_fuse)
{
    const char *block = "input x 1x16x16x16; Transpose x perm=[0,3,1,2]; Conv . ~16x16x3x3";
    const char *stem = "input x 1x3x16x16; Conv x ~16x3x3x3; MaxPool . kernel_shape=[2,2]";
    ck_assert_str_eq(first_step(block, false).kernel, "Winograd");
    ck_assert_str_eq(first_step(block, true).kernel, "direct rows");
    ck_assert(first_step(stem, false).fused_with_next);
    ck_assert(!first_step(stem, true).fused_with_next);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, large_layers_are_right, 0, NCG_COUNT(large));
    tcase_add_test(tests, random_windows_are_right);
    tcase_add_test(tests, the_callers_arithmetic_is_left_alone);
    tcase_add_test(tests, the_first_job_gives_the_same_bits);
    tcase_add_test(tests, general_kernels_neither_transform_nor_fuse);
}
