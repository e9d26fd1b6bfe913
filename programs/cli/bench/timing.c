#include "programs/cli/bench/timing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "programs/cli/console.h"

enum { CHECKED = 4, LEAST_RUNS = 3, MOST_RUNS = 999, LARGEST_BATCH = 32768 };

typedef struct {
    cli_session *session;
    cli_timings *timings;
    double seconds; /* to spend on each figure */
    uint8_t *crops; /* [LARGEST_BATCH], filled as far as `filled` */
    size_t filled;
    neocog_crops originals;
    int32_t *people;
    float *expected, *scores;
} timer;

/* Real faces, each round of them moved on by a pixel so that no run meets the same few. */
static void fill_crops(timer *self, size_t count)
{
    for (; self->filled < count; self->filled++) {
        size_t shift = self->filled / self->originals.count % 4;
        const uint8_t *from =
            self->originals.pixels + self->filled % self->originals.count * NEOCOG_CROP_BYTES;
        uint8_t *to = self->crops + self->filled * NEOCOG_CROP_BYTES;
        memcpy(to, from + shift, NEOCOG_CROP_BYTES - shift);
        memcpy(to + NEOCOG_CROP_BYTES - shift, from, shift);
    }
}

static int compare_doubles(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) -
           (*(const double *)one < *(const double *)other);
}

static double median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, compare_doubles);
    return values[count / 2];
}

static bool wants_more(const timer *self, int runs, double begun)
{
    return runs < LEAST_RUNS || (runs < MOST_RUNS && cli_seconds() - begun < self->seconds);
}

/* From crops to names, after one run to warm up. */
static neocog_status time_crops(timer *self, neocog_crops crops, cli_rate *rate)
{
    double times[MOST_RUNS];
    int runs = -1;
    for (double begun = 0; wants_more(self, runs, begun); runs++) {
        double before = cli_seconds();
        neocog_status status = neocog_recognize(self->session->context, self->session->model, crops,
                                                NULL, self->people, NULL);
        if (status != NEOCOG_OK) {
            return status;
        }
        times[runs < 0 ? 0 : runs] = cli_seconds() - before;
        begun = runs < 0 ? cli_seconds() : begun;
    }
    double middle = median(times, runs);
    *rate = (cli_rate){crops.count, crops.memory, (double)crops.count / middle,
                       (times[3 * runs / 4] - times[runs / 4]) / middle};
    return NEOCOG_OK;
}

static neocog_status time_batch(timer *self, cli_timing *way, size_t batch, neocog_memory kind)
{
    neocog_context *context = self->session->context;
    size_t bytes = batch * NEOCOG_CROP_BYTES;
    fill_crops(self, batch);
    cli_rate *rate = &way->rates[way->rate_count++];
    if (kind == NEOCOG_MEMORY_HOST) {
        return time_crops(self, (neocog_crops){self->crops, batch, kind}, rate);
    }
    void *memory = NULL;
    neocog_status status = neocog_memory_new(context, kind, bytes, &memory);
    if (status == NEOCOG_OK) {
        status = neocog_memory_copy(context, memory, self->crops, bytes);
    }
    if (status == NEOCOG_OK) {
        status = time_crops(self, (neocog_crops){memory, batch, kind}, rate);
    }
    neocog_memory_free(context, kind, memory);
    return status;
}

static neocog_status time_stages(timer *self, cli_timing *way)
{
    int count = self->timings->stage_count + 1;
    double times[CLI_MAX_STAGES + 1][MOST_RUNS];
    int runs = 0;
    for (double begun = cli_seconds(); wants_more(self, runs, begun); runs++) {
        way->stages[0].size = sizeof way->stages[0];
        neocog_status status =
            neocog_profile(self->session->context, self->session->model,
                           (neocog_crops){.pixels = self->crops, .count = 1}, way->stages, count);
        if (status != NEOCOG_OK) {
            return status;
        }
        for (int stage = 0; stage < count; stage++) {
            times[stage][runs] = way->stages[stage].seconds;
        }
    }
    for (int stage = 0; stage < count; stage++) {
        way->stages[stage].seconds = median(times[stage], runs);
    }
    return NEOCOG_OK;
}

static neocog_status time_way(timer *self, int which)
{
    static const struct {
        size_t batch;
        neocog_memory memory;
    } batches[CLI_WAYS][CLI_MAX_RATES] = {
        [CLI_ONE_THREAD] = {{16, NEOCOG_MEMORY_HOST}, {256, NEOCOG_MEMORY_HOST}},
        [CLI_ALL_THREADS] = {{64, NEOCOG_MEMORY_HOST}, {1024, NEOCOG_MEMORY_HOST}},
        [CLI_CUDA_CHAPTER] = {{64, NEOCOG_MEMORY_DEVICE}},
        [CLI_CUDA] = {{64, NEOCOG_MEMORY_DEVICE},
                      {1024, NEOCOG_MEMORY_DEVICE},
                      {8192, NEOCOG_MEMORY_DEVICE},
                      {LARGEST_BATCH, NEOCOG_MEMORY_DEVICE},
                      {LARGEST_BATCH, NEOCOG_MEMORY_PINNED}}};
    cli_timing *way = &self->timings->ways[which];
    neocog_status status = time_batch(self, way, 1, NEOCOG_MEMORY_HOST);
    if (status == NEOCOG_OK) {
        way->seconds = 1 / way->rates[0].faces_per_second;
        status = time_stages(self, way);
    }
    for (int i = 0; status == NEOCOG_OK && i < CLI_MAX_RATES && batches[which][i].batch > 0; i++) {
        status = time_batch(self, way, batches[which][i].batch, batches[which][i].memory);
    }
    return status;
}

static neocog_status score(timer *self, const char *backend, int threads, float *scores)
{
    neocog_context *context = self->session->context;
    char count[16];
    snprintf(count, sizeof count, "%d", threads);
    neocog_status status = neocog_set(context, "backend", backend);
    if (status == NEOCOG_OK) {
        status = neocog_set(context, "threads", count);
    }
    return status != NEOCOG_OK
               ? status
               : neocog_scores(context, self->session->model,
                               (neocog_crops){.pixels = self->crops, .count = CHECKED}, scores);
}

static double difference_from_reference(const timer *self)
{
    double largest = 0;
    double difference = 0;
    for (int i = 0; i < CHECKED * neocog_model_people(self->session->model); i++) {
        double gap = fabs((double)self->scores[i] - self->expected[i]);
        largest = fmax(largest, fabs((double)self->expected[i]));
        difference = gap <= difference ? difference : isnan(gap) ? INFINITY : gap;
    }
    return difference > 0 ? difference / largest : 0;
}

static bool try_way(timer *self, int which)
{
    const cli_session *session = self->session;
    cli_timing *way = &self->timings->ways[which];
    const char *chosen = cli_text(session, "backend");
    chosen = chosen && strcmp(chosen, "auto") != 0 ? chosen : NULL;
    if (chosen && strcmp(chosen, way->backend) != 0) {
        snprintf(way->note, sizeof way->note, "back end %s: left out by --backend", way->backend);
        return true;
    }
    bool on_gpu = which >= CLI_CUDA_CHAPTER;
    neocog_status status = score(self, way->backend, on_gpu ? 1 : way->processors, self->scores);
    if (status != NEOCOG_OK) {
        snprintf(way->note, sizeof way->note, "%s", neocog_error(session->context));
        return (on_gpu && !chosen) || cli_ok(session, status);
    }
    way->difference = difference_from_reference(self);
    if (way->difference > (which == CLI_CUDA ? 1e-2 : 1e-4)) {
        cli_error("back end %s: its scores differ from the reference's by %.2g of the largest, so "
                  "it is not timed; try --precision fp32, and please report this",
                  way->backend, way->difference);
        return false;
    }
    way->timed = cli_ok(session, time_way(self, which));
    snprintf(way->note, sizeof way->note, "%s", neocog_kernels_used(session->context));
    return way->timed;
}

static void note_part(void *user, const neocog_part *part)
{
    timer *self = user;
    cli_timings *timings = self->timings;
    int threads = (int)cli_integer(self->session, "threads", 0);
    if (strcmp(part->name, "cpu") == 0) {
        snprintf(timings->processor, sizeof timings->processor, "%s", part->detail);
        threads = threads > 0 ? threads : part->processors;
        timings->ways[CLI_ALL_THREADS].processors = threads;
        timings->ways[CLI_EIGHT_THREADS].processors = threads < 8 ? threads : 8;
    } else if (strcmp(part->kind, "device") == 0 &&
               strtoull(part->name, NULL, 10) == cli_integer(self->session, "device", 0)) {
        snprintf(timings->device, sizeof timings->device, "%s", part->detail);
        timings->ways[CLI_CUDA].processors = part->processors;
        timings->ways[CLI_CUDA_CHAPTER].processors = part->processors;
    }
}

static bool try_all(timer *self)
{
    fill_crops(self, CHECKED);
    neocog_list_parts("backend", note_part, self);
    neocog_list_parts("device", note_part, self);
    bool done = cli_ok(self->session, score(self, "reference", 1, self->expected));
    for (int which = 0; done && which < CLI_WAYS; which++) {
        cli_on_progress(NULL, "timing", (size_t)which, CLI_WAYS);
        done = try_way(self, which);
    }
    cli_on_progress(NULL, "timing", CLI_WAYS, CLI_WAYS);
    return done;
}

bool cli_take_timings(cli_session *session, cli_timings *timings)
{
    const neocog_model *model = session->model;
    if (neocog_model_weights(model)) {
        cli_error("the chapter's tables time a Neocognitron's stages, and %s is a pretrained face "
                  "network; `recognize` prints its speed on your own photos",
                  neocog_model_network(model));
        return false;
    }
    if (!neocog_model_takes_crops(model)) {
        cli_error("the chapter's tables time a chain on 57x57 crops, and %s goes beyond that; run "
                  "`neocog bench hmax`, or `evaluate`, which prints its speed",
                  neocog_model_network(model));
        return false;
    }
    *timings = (cli_timings){.stage_count =
                                 neocog_model_layer(model, neocog_model_layers(model) - 1)->stage,
                             .ways = {[CLI_REFERENCE] = {.backend = "reference", .processors = 1},
                                      [CLI_ONE_THREAD] = {.backend = "cpu", .processors = 1},
                                      [CLI_EIGHT_THREADS] = {.backend = "cpu"},
                                      [CLI_ALL_THREADS] = {.backend = "cpu"},
                                      [CLI_CUDA_CHAPTER] = {.backend = "cuda-chapter"},
                                      [CLI_CUDA] = {.backend = "cuda"}}};
    /* A Delphi repository holds no faces, so the built-in model lends its own. */
    neocog_model *lender = NULL;
    if (neocog_faces_count(neocog_model_pictures(model)) == 0 &&
        !cli_ok(session, neocog_model_load(session->context, NULL, &lender))) {
        return false;
    }
    size_t scores = CHECKED * ((size_t)neocog_model_people(model) + 1);
    timer self = {.session = session,
                  .timings = timings,
                  .seconds = cli_number(session, "seconds", 0.2),
                  .crops = calloc(LARGEST_BATCH, NEOCOG_CROP_BYTES),
                  .originals = neocog_faces_crops(neocog_model_pictures(lender ? lender : model)),
                  .people = calloc(LARGEST_BATCH, sizeof(int32_t)),
                  .expected = calloc(scores, sizeof(float)),
                  .scores = calloc(scores, sizeof(float))};
    bool has_memory = self.crops && self.people && self.expected && self.scores;
    if (!has_memory) {
        cli_error("out of memory: the largest batch to time, of %d crops, is too large; free some, "
                  "or raise the limit (ulimit -v)",
                  LARGEST_BATCH);
    }
    bool done = has_memory && try_all(&self);
    free(self.crops);
    free(self.people);
    free(self.expected);
    free(self.scores);
    neocog_model_free(lender);
    return done;
}
