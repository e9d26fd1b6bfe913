/* This machine's timings beside those that Poli and Saito published for a GeForce 8800 GTX. */
#include <math.h>
#include <string.h>

#include "programs/cli/bench/sections.h"
#include "programs/cli/bench/timing.h"

enum { PUBLISHED_STAGES = 3 };

static const struct {
    const char *block;
    int planes;
    double seconds, megabytes;
} published_stages[PUBLISHED_STAGES] = {
    {"5x49", 95, 0.092, 336}, {"4x49", 51, 0.022, 80}, {"10x25", 47, 0.004, 10}};
static const double PUBLISHED_SECONDS = 0.118;
static const double PUBLISHED_OTHER_MEGABYTES = 13;
static const double PUBLISHED_MEGABYTES = 439;

/* A row of Tables 15 and 16. */
typedef struct {
    const char *architecture, *measured_as;
    const cli_timing *way;
    double published_processors, published_seconds, published_speed_up, published_efficiency;
} architecture;

enum { ARCHITECTURES = 6 };

static double if_timed(const cli_timing *way, double value)
{
    return way->timed ? value : NAN;
}

static cli_value count_or_null(double count)
{
    return isnan(count) ? cli_null() : cli_count((size_t)count);
}

static const neocog_layer *find_layer(const neocog_model *model, int stage, const char *kind)
{
    const neocog_layer *layer = neocog_model_layer(model, 0);
    for (int i = 1; layer->stage != stage + 1 || strcmp(layer->kind, kind) != 0; i++) {
        layer = neocog_model_layer(model, i);
    }
    return layer;
}

static cli_value shape(char text[32], int rows, int columns)
{
    snprintf(text, 32, "%dx%d", rows, columns);
    return cli_string(rows > 0 ? text : NULL);
}

static void put_table12(const neocog_model *model, const cli_timings *timings, bool comparable)
{
    const cli_timing *way = &timings->ways[CLI_CUDA_CHAPTER];
    cli_begin_section("table12", "Table 12. Planes, windows and cuda-chapter's blocks");
    for (int stage = 0; stage < timings->stage_count; stage++) {
        const neocog_layer *filter = find_layer(model, stage, "filter");
        const neocog_layer *pool = find_layer(model, stage, "pool");
        const neocog_stage_cost *cost = &way->stages[stage];
        char texts[4][32];
        PUT_ROW({"stage", cli_count((size_t)stage + 1)},
                {"s_plane", shape(texts[0], filter->side, filter->side)},
                {"window", shape(texts[1], filter->window, filter->window)},
                {"c_plane", shape(texts[2], pool->side, pool->side)},
                {"block", shape(texts[3], cost->block_y, cost->block_x)},
                {"blocks", count_or_null(if_timed(way, cost->blocks))},
                {"published_block", cli_string(comparable ? published_stages[stage].block : NULL)});
    }
    cli_end_section();
}

/* Of stages [first, end). */
static neocog_stage_cost sum_costs(const cli_timing *way, int first, int end_stage)
{
    neocog_stage_cost sum = {0};
    for (int stage = first; stage < end_stage; stage++) {
        sum.seconds += way->stages[stage].seconds;
        sum.bytes += way->stages[stage].bytes;
    }
    return sum;
}

/* Tables 14 and 17 have a row for each stage, one for the rest, and one for the total. */
typedef struct {
    char name[16];
    bool is_stage, is_total;
    int first, end;
} stage_row;

static stage_row stage_row_at(const cli_timings *timings, int index)
{
    stage_row row = {.is_stage = index < timings->stage_count};
    row.is_total = index > timings->stage_count;
    row.first = row.is_total ? 0 : index;
    row.end = row.is_total ? index : index + 1;
    if (row.is_stage) {
        snprintf(row.name, sizeof row.name, "%d", index + 1);
    } else {
        snprintf(row.name, sizeof row.name, "%s", row.is_total ? "total" : "other");
    }
    return row;
}

static cli_value stage_seconds(const cli_timing *way, stage_row row)
{
    return cli_real(if_timed(way, sum_costs(way, row.first, row.end).seconds), 6);
}

static cli_value stage_megabytes(const cli_timing *way, stage_row row)
{
    return cli_real(if_timed(way, (double)sum_costs(way, row.first, row.end).bytes / 1e6), 2);
}

static void put_table14(const neocog_model *model, const cli_timings *timings, bool comparable)
{
    const cli_timing *ways = timings->ways;
    cli_begin_section(
        "table14", "Table 14. Seconds in each stage for one face (CUDA events; cpu on one thread)");
    for (int i = 0; i < timings->stage_count + 2; i++) {
        stage_row row = stage_row_at(timings, i);
        bool published = comparable && row.is_stage;
        double seconds = comparable && row.is_total ? PUBLISHED_SECONDS : NAN;
        PUT_ROW(
            {"stage", cli_string(row.name)},
            {"planes", count_or_null(row.is_stage ? find_layer(model, i, "filter")->planes : NAN)},
            {"cuda_chapter", stage_seconds(&ways[CLI_CUDA_CHAPTER], row)},
            {"cuda", stage_seconds(&ways[CLI_CUDA], row)},
            {"cpu", stage_seconds(&ways[CLI_ONE_THREAD], row)},
            {"reference", stage_seconds(&ways[CLI_REFERENCE], row)},
            {"published_planes", count_or_null(published ? published_stages[i].planes : NAN)},
            {"published", cli_real(published ? published_stages[i].seconds : seconds, 3)});
    }
    cli_end_section();
}

static void put_table15(const architecture *rows)
{
    cli_begin_section("table15", "Table 15. Seconds for a face on each architecture");
    for (const architecture *row = rows; row < rows + ARCHITECTURES; row++) {
        PUT_ROW({"architecture", cli_string(row->architecture)},
                {"backend", cli_string(row->way->backend)},
                {"processors", count_or_null(if_timed(row->way, row->way->processors))},
                {"seconds", cli_real(if_timed(row->way, row->way->seconds), 6)},
                {"measured_as", cli_string(row->measured_as)},
                {"published_processors", count_or_null(row->published_processors)},
                {"published_seconds", cli_real(row->published_seconds, 3)});
    }
    cli_end_section();
}

static void put_table16(const architecture *rows, const cli_timings *timings)
{
    const cli_timing *mono = &timings->ways[CLI_ONE_THREAD];
    const cli_timing *plain = &timings->ways[CLI_REFERENCE];
    cli_begin_section(
        "table16", "Table 16. Speed-up over cpu on one thread, and efficiency for each processor");
    for (const architecture *row = rows + 1; row < rows + ARCHITECTURES; row++) {
        double seconds = if_timed(row->way, row->way->seconds);
        double speed_up = if_timed(mono, mono->seconds) / seconds;
        PUT_ROW({"architecture", cli_string(row->architecture)},
                {"backend", cli_string(row->way->backend)}, {"speed_up", cli_real(speed_up, 3)},
                {"efficiency", cli_real(speed_up / row->way->processors, 5)},
                {"over_reference", cli_real(if_timed(plain, plain->seconds) / seconds, 1)},
                {"published_speed_up", cli_real(row->published_speed_up, 3)},
                {"published_efficiency", cli_real(row->published_efficiency, 3)});
    }
    cli_end_section();
}

static void put_table17(const cli_timings *timings, bool comparable)
{
    const cli_timing *ways = timings->ways;
    cli_begin_section("table17", "Table 17. Megabytes held for each stage");
    for (int i = 0; i < timings->stage_count + 2; i++) {
        stage_row row = stage_row_at(timings, i);
        double published = row.is_total ? PUBLISHED_MEGABYTES : PUBLISHED_OTHER_MEGABYTES;
        published = comparable && row.is_stage ? published_stages[i].megabytes : published;
        PUT_ROW({"stage", cli_string(row.name)},
                {"cuda_chapter", stage_megabytes(&ways[CLI_CUDA_CHAPTER], row)},
                {"cuda", stage_megabytes(&ways[CLI_CUDA], row)},
                {"cpu", stage_megabytes(&ways[CLI_ONE_THREAD], row)},
                {"published", cli_real(comparable ? published : NAN, 0)});
    }
    cli_end_section();
}

static void put_throughput(const cli_timings *timings)
{
    static const char *const memories[] = {"host", "pinned", "device"};
    cli_begin_section("throughput",
                      "Throughput from crops to names (medians; spread between the quartiles)");
    for (int which = 0; which < CLI_WAYS; which++) {
        const cli_timing *way = &timings->ways[which];
        bool repeats =
            which == CLI_EIGHT_THREADS || (which == CLI_ALL_THREADS && way->processors == 1);
        double operations = 0;
        for (int stage = 0; stage <= timings->stage_count; stage++) {
            operations += way->stages[stage].operations - way->stages[stage].saved;
        }
        for (const cli_rate *rate = way->rates; !repeats && rate < way->rates + way->rate_count;
             rate++) {
            PUT_ROW({"backend", cli_string(way->backend)},
                    {"threads", count_or_null(which < CLI_CUDA_CHAPTER ? way->processors : NAN)},
                    {"batch", cli_count(rate->batch)},
                    {"memory", cli_string(memories[rate->memory])},
                    {"faces_per_second", cli_real(rate->faces_per_second, 0)},
                    {"spread", cli_share(rate->spread)},
                    {"gflops", cli_real(operations * rate->faces_per_second / 1e9, 1)});
        }
    }
    cli_end_section();
}

static void put_backends(const cli_timings *timings)
{
    static const int shown[] = {CLI_REFERENCE, CLI_ONE_THREAD, CLI_CUDA_CHAPTER, CLI_CUDA};
    cli_begin_section("backends",
                      "Back ends, and how far their scores lie from the reference's (in millionths "
                      "of the largest)");
    for (size_t i = 0; i < CLI_COUNT(shown); i++) {
        const cli_timing *way = &timings->ways[shown[i]];
        PUT_ROW({"backend", cli_string(way->backend)}, {"timed", cli_truth(way->timed)},
                {"difference_ppm", cli_real(if_timed(way, way->difference * 1e6), 1)},
                {"note", cli_string(way->note)});
    }
    cli_end_section();
}

static void put_note(const char *text)
{
    if (cli_format() == CLI_TABLE) {
        cli_say("%s", text);
    } else {
        PUT_ROW({"note", cli_string(text)});
    }
}

static void put_notes(const cli_timings *timings, const cli_timing *cluster)
{
    cli_begin_section("notes", "Notes");
    put_note("The published speed-ups follow from a GPU time of 0.188 s, not from the published "
             "0.118 s:");
    put_note("255.319 is 48 s over it, and the cluster's 79.787 is 15 s over it.");
    if (!timings->ways[CLI_CUDA].timed && !timings->ways[CLI_CUDA_CHAPTER].timed) {
        put_note("The GPU's figures are missing; the back ends' notes say why.");
    }
    if (!cluster->timed) {
        put_note("The cluster's figures are missing; scripts/reproduce measures them with MPI.");
    }
    cli_end_section();
}

void cli_put_timings(const cli_session *session, const cli_timings *timings)
{
    const neocog_model *model = session->model;
    const cli_timing *ways = timings->ways;
    const cli_timing cluster = {.backend = "cpu",
                                .processors = (int)cli_integer(session, "cluster-ranks", 8),
                                .timed = cli_has(session, "cluster-seconds"),
                                .seconds = cli_number(session, "cluster-seconds", 0)};
    const architecture rows[ARCHITECTURES] = {
        {"mono", "one face", &ways[CLI_REFERENCE], NAN, NAN, NAN, NAN},
        {"mono", "one face", &ways[CLI_ONE_THREAD], 1, 48, NAN, NAN},
        {"threads", "one face", &ways[CLI_EIGHT_THREADS], NAN, NAN, NAN, NAN},
        {"cluster", "per face, over many", &cluster, 8, 15, 79.787, 0.311},
        {"gpu", "one face", &ways[CLI_CUDA_CHAPTER], 128, PUBLISHED_SECONDS, 255.319, 0.999},
        {"gpu", "one face", &ways[CLI_CUDA], NAN, NAN, NAN, NAN}};
    bool comparable = timings->stage_count == PUBLISHED_STAGES;
    if (cli_format() == CLI_CSV) {
        cli_begin_table("tables");
    } else {
        CLI_PUT_FIELDS({"network", cli_string(neocog_model_network(model))},
                       {"processor", cli_string(timings->processor)},
                       {"device", cli_string(timings->device[0] ? timings->device : NULL)});
    }
    put_table12(model, timings, comparable);
    put_table14(model, timings, comparable);
    put_table15(rows);
    put_table16(rows, timings);
    put_table17(timings, comparable);
    put_throughput(timings);
    put_backends(timings);
    put_notes(timings, &cluster);
    if (cli_format() == CLI_CSV) {
        cli_end_table();
    }
}
