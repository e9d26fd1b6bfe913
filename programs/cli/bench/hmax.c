/* `bench hmax`: this machine's timings beside those of Chikkerur's slides. The network has the
 * sizes of weights/hmax.txt, and its operators. */
#include "programs/cli/bench/cnns.h"
#include "programs/cli/bench/sections.h"

enum { BANDS = 8, DIRECTIONS = 4, PATCH_SIZES = 4, PATCHES_EACH = 500, SIDES = 4, TABLES = 2 };
enum { CHECKED_SIDE = 22 }; /* the least that has all the bands */

static void put_band(cli_writer *self, int band, int side)
{
    int scales[2];
    for (int i = 0; i < 2; i++) {
        int window = 7 + 2 * (2 * band + i);
        cli_put_constant(self, (neocog_shape){4, {DIRECTIONS, 1, window, window}}, 0,
                         1.0F / (float)window);
        self->last = 0; /* the picture */
        cli_put_node(self, "NormalizedCorrelation", 1);
        scales[i] = self->last;
    }
    cli_close_field(self, cli_open_node_on(self, "Max", scales, 2, 0));
    self->planes = DIRECTIONS;
    self->side = side;
    cli_put_windowed(self, "MaxPool", 0, 8 + 2 * band, 4 + band, 0);
}

static void up_to_c1(cli_writer *self, int side)
{
    cli_put_input(self, 1, side);
    for (int band = 0; band < BANDS; band++) {
        put_band(self, band, side);
        cli_put_output(self);
    }
}

static void up_to_c2(cli_writer *self, int side)
{
    int bands[BANDS];
    cli_put_input(self, 1, side);
    for (int band = 0; band < BANDS; band++) {
        put_band(self, band, side);
        bands[band] = self->last;
    }
    for (int window = 4; window <= 4 * PATCH_SIZES; window += 4) {
        cli_put_constant(self, (neocog_shape){4, {PATCHES_EACH, DIRECTIONS, window, window}}, 0.1F,
                         0.1F);
    }
    size_t node = cli_open_node_on(self, "LeastPatchDistance", bands, BANDS, PATCH_SIZES);
    cli_put_attribute(self, "bands", BANDS, 1);
    cli_close_field(self, node);
    self->planes = PATCH_SIZES * PATCHES_EACH;
    self->side = 0;
    cli_put_output(self);
}

static const int sides[SIDES] = {64, 128, 256, 512};

static const struct {
    const char *key, *title;
    cli_network *network;
    double published[SIDES][3]; /* seconds: CUDA, threads and MATLAB */
} tables[TABLES] = {
    {"c1",
     "C1: seconds for one picture of each side",
     up_to_c1,
     {{0.03, 0.05, 0.41}, {0.07, 0.46, 0.79}, {0.16, 1.13, 2.53}, {0.46, 5.14, 10.39}}},
    {"c2",
     "C2, with 2,000 patches: seconds for one picture of each side",
     up_to_c2,
     {{0.17, 0.53, 2.41}, {0.33, 1.31, 4.57}, {0.72, 7.91, 12.18}, {1.81, 17.91, 45.56}}}};

static void put_table(size_t table, const cli_cnn_times *times)
{
    cli_begin_section(tables[table].key, tables[table].title);
    for (size_t i = 0; i < SIDES; i++) {
        const double *seconds = times[i].seconds;
        const double *published = tables[table].published[i];
        PUT_ROW({"side", cli_count((size_t)sides[i])},
                {"cpu_one_thread", cli_real(seconds[CLI_ONE_CORE], 6)},
                {"cpu", cli_real(seconds[CLI_ALL_CORES], 6)},
                {"cuda_fp32", cli_real(seconds[CLI_GPU_FP32], 6)},
                {"cuda", cli_real(seconds[CLI_TENSOR_CORES], 6)},
                {"published_matlab", cli_real(published[2], 2)},
                {"published_cpu", cli_real(published[1], 2)},
                {"published_cuda", cli_real(published[0], 2)});
    }
    cli_end_section();
}

int cli_bench_hmax(cli_session *session)
{
    enum { ROWS = TABLES * SIDES };
    cli_cnn_timer timer = {.session = session, .skips_plain_loops = true};
    cli_cnn_times times[ROWS];
    bool done = true;
    for (size_t i = 0; done && i < ROWS; i++) {
        cli_on_progress(NULL, "timing", i, ROWS);
        done = cli_time_cnn(&timer, tables[i / SIDES].network, CHECKED_SIDE, sides[i % SIDES],
                            &times[i]);
    }
    cli_on_progress(NULL, "timing", ROWS, ROWS);
    if (!done) {
        return CLI_FAILED;
    }
    for (size_t table = 0; table < TABLES; table++) {
        put_table(table, times + table * SIDES);
    }
    const char *notes[] = {"The reference ran a small picture; the ways also agree at each side.",
                           "C2 includes C1. The slides do not say whether theirs does."};
    cli_put_cnn_notes(&timer, notes, CLI_COUNT(notes));
    return CLI_DONE;
}
