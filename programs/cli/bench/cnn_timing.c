/* Timing one picture through a network, in each way, after checking that way's answer. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "programs/cli/bench/cnns.h"
#include "programs/cli/bench/sections.h"
#include "programs/cli/console.h"

enum { LEAST_RUNS = 3, MOST_RUNS = 999, MOST_OUTPUTS = 8 };

/* The plain loops are run in full if they should need no longer than this. */
static const double PATIENCE_SECONDS = 10;

static const struct {
    const char *backend, *precision;
    bool one_thread;
    double tolerance; /* as a share of the largest output */
} ways[CLI_CNN_WAYS] = {[CLI_PLAIN] = {"reference", "fp32", true, 1e-3},
                        [CLI_ONE_CORE] = {"cpu", "fp32", true, 1e-3},
                        [CLI_ALL_CORES] = {"cpu", "fp32", false, 1e-3},
                        [CLI_GPU_FP32] = {"cuda", "fp32", false, 1e-3},
                        [CLI_TENSOR_CORES] = {"cuda", "fast", false, 3e-2}};

/* A network, a picture of noise, and the first answer to it. */
typedef struct {
    const cli_session *session;
    neocog_graph *graph;
    neocog_array input, outputs[MOST_OUTPUTS];
    neocog_graph_call call;
    float *answer, *expected; /* of all the outputs, one after another */
    size_t count;
    bool answered;
} trial;

static size_t size_of(const neocog_array *array)
{
    size_t size = 1;
    for (int axis = 0; axis < array->shape.rank; axis++) {
        size *= (size_t)array->shape.dims[axis];
    }
    return size;
}

static bool start_trial(trial *self, const cli_session *session, cli_network *network, int size)
{
    *self = (trial){session, .call = {sizeof self->call, &self->input, 1, self->outputs, 0,
                                      NEOCOG_MEMORY_HOST}};
    if (!cli_build_network(session, network, size, &self->graph)) {
        return false;
    }
    self->input.shape = neocog_graph_input(self->graph, 0)->shape;
    const neocog_value *output;
    for (int i = 0; i < MOST_OUTPUTS && (output = neocog_graph_output(self->graph, i)); i++) {
        self->outputs[self->call.output_count++].shape = output->shape;
        self->count += size_of(&self->outputs[i]);
    }
    self->input.values = calloc(size_of(&self->input), sizeof(float));
    self->answer = calloc(self->count + 1, sizeof(float));
    self->expected = calloc(self->count + 1, sizeof(float));
    if (!self->input.values || !self->answer || !self->expected) {
        cli_out_of_memory();
        return false;
    }
    float *values = self->answer;
    for (int i = 0; i < self->call.output_count; i++) {
        self->outputs[i].values = values;
        values += size_of(&self->outputs[i]);
    }
    uint32_t seed = 1;
    for (size_t i = 0, count = size_of(&self->input); i < count; i++) {
        self->input.values[i] = cli_next_noise(&seed);
    }
    return true;
}

static void end_trial(trial *self)
{
    neocog_graph_free(self->graph);
    free(self->input.values);
    free(self->answer);
    free(self->expected);
}

static neocog_status run(const trial *self)
{
    return neocog_graph_run(self->session->context, self->graph, &self->call);
}

static bool use_way(const cli_session *session, int way)
{
    const char *threads = cli_has(session, "threads") ? cli_text(session, "threads") : "0";
    const char *settings[][2] = {{"backend", ways[way].backend},
                                 {"precision", ways[way].precision},
                                 {"threads", ways[way].one_thread ? "1" : threads}};
    bool done = true;
    for (size_t i = 0; done && i < CLI_COUNT(settings); i++) {
        done = cli_ok(session, neocog_set(session->context, settings[i][0], settings[i][1]));
    }
    return done;
}

/* Holds the answer that was just given to the first. */
static bool agrees(trial *self, int way)
{
    size_t count = self->count;
    if (!self->answered) {
        memcpy(self->expected, self->answer, count * sizeof(float));
        self->answered = true;
    }
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        largest = fmax(largest, fabs((double)self->expected[i]));
    }
    for (size_t i = 0; i < count; i++) {
        double gap = fabs((double)self->answer[i] - self->expected[i]) / largest;
        if (!(gap <= ways[way].tolerance)) {
            cli_error("back end %s: its answer is off by %.2g of the largest output, so it is not "
                      "timed; please report this",
                      ways[way].backend, gap);
            return false;
        }
    }
    return true;
}

static int by_time(const void *one, const void *other)
{
    double difference = *(const double *)one - *(const double *)other;
    return (difference > 0) - (difference < 0);
}

/* The median run, after one that is checked. That one serves if it alone outlasts the sampling:
 * the plain loops have nothing to prepare. */
static bool time_way(trial *self, int way, double *seconds)
{
    double sampling = cli_number(self->session, "seconds", 0.2);
    double begun = cli_seconds();
    if (!cli_ok(self->session, run(self)) || !agrees(self, way)) {
        return false;
    }
    *seconds = cli_seconds() - begun;
    if (way == CLI_PLAIN && *seconds > sampling) {
        return true;
    }
    double times[MOST_RUNS];
    size_t runs = 0;
    for (double spent = 0; runs < LEAST_RUNS || (runs < MOST_RUNS && spent < sampling); runs++) {
        begun = cli_seconds();
        if (!cli_ok(self->session, run(self))) {
            return false;
        }
        times[runs] = cli_seconds() - begun;
        spent += times[runs];
    }
    qsort(times, runs, sizeof *times, by_time);
    *seconds = times[runs / 2];
    return true;
}

/* Runs it once with each layer timed, and sums them. */
static bool profile(const trial *self, neocog_graph_layer *all)
{
    neocog_context *context = self->session->context;
    *all = (neocog_graph_layer){0};
    if (!cli_ok(self->session, neocog_graph_profile(context, self->graph, &self->call))) {
        return false;
    }
    const neocog_graph_layer *layer;
    for (int i = 0; (layer = neocog_graph_timed_layer(context, i)); i++) {
        all->seconds += layer->seconds;
        all->operations += layer->operations;
    }
    return true;
}

/* The back end that --backend names, or NULL. */
static const char *only_backend(const cli_session *session)
{
    const char *name = cli_text(session, "backend");
    return name && strcmp(name, "auto") != 0 ? name : NULL;
}

static bool time_fast_way(cli_cnn_timer *timer, trial *small, trial *full, int way, double *seconds)
{
    const cli_session *session = timer->session;
    const char *only = only_backend(session);
    bool on_gpu = way >= CLI_GPU_FP32;
    if ((only && strcmp(only, ways[way].backend) != 0) || (on_gpu && timer->missing[0])) {
        return true;
    }
    if (!use_way(session, way)) {
        return false;
    }
    neocog_status status = run(small);
    if (status != NEOCOG_OK && on_gpu && !only) {
        snprintf(timer->missing, sizeof timer->missing, "%s", neocog_error(session->context));
        return true;
    }
    return cli_ok(session, status) && agrees(small, way) && time_way(full, way, seconds);
}

/* `plain` is what the plain loops did on the small network. */
static bool time_plain_loops(trial *full, const neocog_graph_layer *plain, cli_cnn_times *times)
{
    const cli_session *session = full->session;
    if (!only_backend(session)) {
        neocog_graph_layer all;
        if (!use_way(session, CLI_ALL_CORES) || !profile(full, &all)) {
            return false;
        }
        times->seconds[CLI_PLAIN] = plain->seconds * all.operations / plain->operations;
        times->estimated = times->seconds[CLI_PLAIN] > PATIENCE_SECONDS;
    } else if (strcmp(only_backend(session), ways[CLI_PLAIN].backend) != 0) {
        return true;
    }
    return times->estimated ||
           (use_way(session, CLI_PLAIN) && time_way(full, CLI_PLAIN, &times->seconds[CLI_PLAIN]));
}

bool cli_time_cnn(cli_cnn_timer *timer, cli_network *network, int small, int size,
                  cli_cnn_times *times)
{
    *times = (cli_cnn_times){{NAN, NAN, NAN, NAN, NAN}, false};
    trial trials[2] = {0};
    trial *full = &trials[small != size];
    neocog_graph_layer plain;
    bool done = start_trial(trials, timer->session, network, small) &&
                (small == size || start_trial(full, timer->session, network, size)) &&
                use_way(timer->session, CLI_PLAIN) && profile(trials, &plain) &&
                agrees(trials, CLI_PLAIN) &&
                (timer->skips_plain_loops || time_plain_loops(full, &plain, times));
    for (int way = CLI_PLAIN + 1; done && way < CLI_CNN_WAYS; way++) {
        done = time_fast_way(timer, trials, full, way, &times->seconds[way]);
    }
    end_trial(&trials[0]);
    end_trial(&trials[1]);
    return done;
}

static void put_machine(void *user, const neocog_part *part)
{
    bool processor = strcmp(part->name, "cpu") == 0;
    if (processor || (strcmp(part->kind, "device") == 0 &&
                      strtoull(part->name, NULL, 10) == cli_integer(user, "device", 0))) {
        char note[256];
        snprintf(note, sizeof note, "%s: %s", processor ? "CPU" : "GPU", part->detail);
        PUT_ROW({"note", cli_string(note)});
    }
}

static void put_lines(const char *const *notes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (notes[i][0]) {
            PUT_ROW({"note", cli_string(notes[i])});
        }
    }
}

void cli_put_cnn_notes(const cli_cnn_timer *timer, const char *const *more, size_t count)
{
    const char *notes[] = {timer->missing[0] ? "The GPU's figures are missing." : "",
                           timer->missing, "The weights are seeded, and time as trained ones do.",
                           "Each way was first checked against the reference.",
                           "A time is a whole call from host memory, without loading."};
    cli_begin_section("notes", "Notes");
    neocog_list_parts("backend", put_machine, timer->session);
    neocog_list_parts("device", put_machine, timer->session);
    put_lines(notes, CLI_COUNT(notes));
    put_lines(more, count);
    cli_end_section();
}
