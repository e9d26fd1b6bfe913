/* This machine's timings beside those that Garrigus and Bulut published. */
#include "programs/cli/bench/cnns.h"

#include <math.h>
#include <string.h>

#include "programs/cli/bench/sections.h"

enum { PAPER_ROWS = 4, WIDTHS = 6, SMALL_WIDTH = 500 };

static const struct {
    const char *name, *key, *title;
    int small_side, side;
    double published[PAPER_ROWS]; /* seconds: Python, C, CUDA and tensor cores */
    double decreases[PAPER_ROWS]; /* from the first, in per cent, as printed there */
} networks[CLI_DENSE] = {[CLI_VGG16] = {"vgg16",
                                        "table1",
                                        "Table 1. VGG-16: seconds for one picture",
                                        32,
                                        224,
                                        {12633.41, 1328.21, 2.68, 2.45},
                                        {NAN, 89.49, 99.98, 99.98}},
                         [CLI_LENET] = {"lenet",
                                        "table2",
                                        "Table 2. LeNet: seconds for one picture",
                                        28,
                                        28,
                                        {0.56, 0.35, 0.30, 0.33},
                                        {NAN, 37.50, 47.43, 41.07}},
                         [CLI_ALEXNET] = {"alexnet",
                                          "table3",
                                          "Table 3. AlexNet: seconds for one picture",
                                          67,
                                          227,
                                          {1371.79, 150.89, 1.05, 1.01},
                                          {NAN, 89.00, 99.92, 99.93}}};
static const char *const titles[CLI_DENSE] = {"VGG-16", "LeNet", "AlexNet"};

static const int widths[WIDTHS] = {SMALL_WIDTH, 1000, 2000, 3000, 4000, 5000};
/* The paper gives numbers for the last width alone. */
static const double PUBLISHED_DENSE_CPU = 16.067;
static const double PUBLISHED_DENSE_GPU = 0.578;

typedef struct {
    cli_cnn_timer timer;
    cli_cnn_times networks[CLI_DENSE], dense[WIDTHS];
} results;

static bool wanted(const results *all, cli_cnn cnn)
{
    const char *only = cli_text(all->timer.session, "only");
    return !only || strcmp(only, cnn == CLI_DENSE ? "dense" : networks[cnn].name) == 0;
}

static bool measure(results *all)
{
    bool done = true;
    for (int cnn = 0; done && cnn < CLI_DENSE; cnn++) {
        cli_on_progress(NULL, "timing", (size_t)cnn, CLI_DENSE + WIDTHS);
        done =
            !wanted(all, cnn) || cli_time_cnn(&all->timer, cli_cnns[cnn], networks[cnn].small_side,
                                              networks[cnn].side, &all->networks[cnn]);
    }
    for (size_t i = 0; done && wanted(all, CLI_DENSE) && i < WIDTHS; i++) {
        cli_on_progress(NULL, "timing", CLI_DENSE + i, CLI_DENSE + WIDTHS);
        done =
            cli_time_cnn(&all->timer, cli_cnns[CLI_DENSE], SMALL_WIDTH, widths[i], &all->dense[i]);
    }
    cli_on_progress(NULL, "timing", CLI_DENSE + WIDTHS, CLI_DENSE + WIDTHS);
    return done;
}

static void put_network(cli_cnn cnn, const cli_cnn_times *times)
{
    static const struct {
        const char *implementation, *measured_as;
        int way, paper_row; /* or -1 */
    } rows[] = {{"Python (CPU)", NULL, -1, 0},
                {"C (CPU)", "reference, 1 thread", CLI_PLAIN, 1},
                {"Vector C (CPU)", "cpu, 1 thread", CLI_ONE_CORE, -1},
                {"Threaded C (CPU)", "cpu, all threads", CLI_ALL_CORES, -1},
                {"Cuda (GPU)", "cuda, fp32", CLI_GPU_FP32, 2},
                {"Tensorcore (GPU)", "cuda, fp16", CLI_TENSOR_CORES, 3}};
    cli_begin_section(networks[cnn].key, networks[cnn].title);
    for (size_t i = 0; i < CLI_COUNT(rows); i++) {
        double seconds = rows[i].way < 0 ? NAN : times->seconds[rows[i].way];
        int paper = rows[i].paper_row;
        bool estimated = rows[i].way == CLI_PLAIN && times->estimated;
        PUT_ROW(
            {"network", cli_string(titles[cnn])},
            {"implementation", cli_string(rows[i].implementation)},
            {"measured_as", cli_string(rows[i].measured_as)}, {"seconds", cli_real(seconds, 6)},
            {"estimated", isnan(seconds) ? cli_null() : cli_truth(estimated)},
            {"speed_up", cli_real(times->seconds[CLI_PLAIN] / seconds, 1)},
            {"published", cli_real(paper < 0 ? NAN : networks[cnn].published[paper], 2)},
            {"published_decrease", cli_real(paper < 0 ? NAN : networks[cnn].decreases[paper], 2)});
    }
    cli_end_section();
}

static void put_dense(const cli_cnn_times *times)
{
    cli_begin_section("figure5", "Figure 5. Four dense layers of each width: seconds for one pass");
    for (int i = 0; i < WIDTHS; i++) {
        const double *seconds = times[i].seconds;
        bool last = i == WIDTHS - 1;
        PUT_ROW({"width", cli_count((size_t)widths[i])},
                {"reference", cli_real(times[i].estimated ? NAN : seconds[CLI_PLAIN], 6)},
                {"cpu_one_thread", cli_real(seconds[CLI_ONE_CORE], 6)},
                {"cpu", cli_real(seconds[CLI_ALL_CORES], 6)},
                {"cuda_fp32", cli_real(seconds[CLI_GPU_FP32], 6)},
                {"cuda_fp16", cli_real(seconds[CLI_TENSOR_CORES], 6)},
                {"published_cpu", cli_real(last ? PUBLISHED_DENSE_CPU : NAN, 3)},
                {"published_gpu", cli_real(last ? PUBLISHED_DENSE_GPU : NAN, 3)});
    }
    cli_end_section();
}

static void put_notes(const results *all)
{
    bool estimated = false;
    for (int cnn = 0; cnn < CLI_DENSE; cnn++) {
        estimated |= all->networks[cnn].estimated;
    }
    const char *notes[] = {
        "The paper's times leave out copies.",
        "Speed-ups are over the reference. The paper's decreases are in per cent of its Python.",
        estimated ? "An estimate scales a small picture's time by operations; --backend reference "
                    "runs it all."
                  : "",
        wanted(all, CLI_DENSE) ? "The paper does not say how many dense layers it timed." : ""};
    cli_put_cnn_notes(&all->timer, notes, CLI_COUNT(notes));
}

int cli_bench_cnns(cli_session *session)
{
    results all = {.timer.session = session};
    if (!measure(&all)) {
        return CLI_FAILED;
    }
    for (int cnn = 0; cnn < CLI_DENSE; cnn++) {
        if (wanted(&all, cnn)) {
            put_network(cnn, &all.networks[cnn]);
        }
    }
    if (wanted(&all, CLI_DENSE)) {
        put_dense(all.dense);
    }
    put_notes(&all);
    return CLI_DONE;
}
