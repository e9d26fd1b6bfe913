/* Competition among windows drawn at random: the rules `competition` and `whitened-windows`.
 *
 * 1. With a `ridge`, the windows lose their mean and are whitened by
 *    W = (covariance + ridge · mean eigenvalue · I)^−½.
 * 2. The planes start at windows. With a `learning-theta` they grow: a window starts a plane only
 * if its cosine with every plane so far is under θ, or, with labels, if the nearest plane is of
 *    another class.
 * 3. In each round a window goes to the plane that answers it most (above θ; with labels, among its
 *    own class's). A plane adds its windows, times their answers, to itself and is scaled to
 * length 1.
 * 4. With a `ridge`, a ← W·a, with mean 0 and length 1.
 *
 * `competition` draws the windows that the filter's cells see, each with a chance in proportion to
 * its length, so that few planes are spent on faint ones. It measures lengths by the V-cells' table
 * c. `whitened-windows` takes any window inside the map. */
#include <math.h>
#include <string.h>

#include "neocog/algebra/algebra.h"
#include "neocog/train/learners.h"

enum { FACES = 400, PICTURES = 4000, BLOCK = 4096, TRIES = 50, NONE = -1 };

typedef struct {
    const ncg_lesson *lesson;
    const ncg_competition *rule;
    bool anywhere; /* the rule is whitened-windows */
    float theta;
    float longest;  /* of the windows drawn so far */
    int32_t *owner; /* [planes] */
    ncg_algebra algebra;
    ncg_inputs inputs;
    ncg_matrix windows;   /* [samples][connections] */
    int32_t *classes;     /* [samples] */
    ncg_matrix whitening; /* W */
    ncg_matrix vectors;
    float *values;
    ncg_matrix planes, grown; /* [planes][connections] */
    ncg_matrix block;         /* for BLOCK windows, whitened or answered */
} learner;

static void remove_mean(float *values, size_t count)
{
    float mean = 0;
    for (size_t i = 0; i < count; i++) {
        mean += values[i] / (float)count;
    }
    for (size_t i = 0; i < count; i++) {
        values[i] -= mean;
    }
}

/* Done to a window before it competes and to a plane after, this makes Σ a·x / v their cosine. */
static void weigh_by_c(const ncg_level *level, float *window)
{
    const ncg_s_bank *bank = level->filter.banks;
    size_t planes = (size_t)level[-1].planes;
    for (int place = 0; bank->c && place < bank->window * bank->window; place++) {
        ncg_scale(window + place * planes, sqrtf(bank->c[place]), planes);
    }
}

/* Where a window starts along an axis: inside the map, unless the window is the larger. */
static int draw_inside(const learner *self, int length, int cells)
{
    const ncg_inputs *inputs = &self->inputs;
    int places = length - inputs->windows.size + 1;
    int drawn = (int)ncg_random_below(self->lesson->random, (size_t)NCG_MAX(places, 1));
    return places > 0 ? drawn : ncg_window_start(inputs->level, inputs->windows, length, cells / 2);
}

static int draw_offset(const learner *self, const ncg_input_map *map)
{
    ncg_random *random = self->lesson->random;
    if (self->anywhere) {
        int top = draw_inside(self, map->height, map->rows);
        return ncg_inputs_offset(&self->inputs, map, top,
                                 draw_inside(self, map->width, map->columns));
    }
    int row = (int)ncg_random_below(random, (size_t)map->rows);
    return ncg_inputs_window(&self->inputs, map, row,
                             (int)ncg_random_below(random, (size_t)map->columns));
}

/* False if another is to be drawn in its place. */
static bool draw_window(learner *self, size_t sample)
{
    const ncg_inputs *inputs = &self->inputs;
    const ncg_input_map *map = &inputs->maps[ncg_random_below(self->lesson->random, inputs->count)];
    const float *x = map->cells + draw_offset(self, map);
    float *window = ncg_row(self->windows, sample);
    size_t run = (size_t)inputs->windows.size * inputs->planes;
    for (int row = 0; row < inputs->windows.size; row++) {
        memcpy(window + row * run, x + row * map->row_stride, run * sizeof *window);
    }
    if (!self->anywhere) {
        weigh_by_c(inputs->level, window);
    }
    if (self->rule->ridge > 0) {
        remove_mean(window, self->windows.columns);
    }
    self->classes[sample] = self->rule->labels ? map->person : NEOCOG_NOBODY;
    if (self->anywhere) {
        return true;
    }
    float length = sqrtf(ncg_dot(window, window, self->windows.columns));
    self->longest = fmaxf(self->longest, length);
    return ncg_random_unit(self->lesson->random) * self->longest < length;
}

static ncg_matrix block_from(const learner *self, size_t first)
{
    return ncg_rows(self->windows, first, NCG_MIN(BLOCK, self->windows.rows - first));
}

/* The scale of W does not matter, so it is fitted to a mean eigenvalue of 1. */
static neocog_status whiten_windows(learner *self)
{
    size_t size = self->windows.columns;
    ncg_multiply(&self->algebra, self->vectors, ncg_transpose(self->windows), self->windows);
    float mean = 0;
    for (size_t i = 0; i < size; i++) {
        mean += ncg_row(self->vectors, i)[i] / (float)size;
    }
    if (mean < 1e-10F * (float)self->windows.rows) {
        return ncg_fail_silent(self->lesson);
    }
    NCG_TRY(ncg_eigen(&self->algebra, self->vectors, self->values));
    for (size_t i = 0; i < size; i++) {
        float variance =
            (fmaxf(self->values[i], 0) + self->rule->ridge * mean) / (float)self->windows.rows;
        ncg_scale(ncg_row(self->vectors, i), powf(variance, -0.25F), size);
    }
    ncg_multiply(&self->algebra, self->whitening, ncg_transpose(self->vectors), self->vectors);
    for (size_t first = 0; first < self->windows.rows; first += BLOCK) {
        ncg_matrix windows = block_from(self, first);
        ncg_matrix whitened = ncg_matrix_at(self->block.at, windows.rows, size);
        ncg_multiply(&self->algebra, whitened, windows, self->whitening);
        memcpy(windows.at, whitened.at, windows.rows * size * sizeof(float));
    }
    return NEOCOG_OK;
}

/* Whether the first planes answer a window of length 1 above θ, and the nearest is of its class. */
static bool is_known(const learner *self, const float *window, int32_t class, size_t planes)
{
    bool known = false;
    float best = self->theta;
    for (size_t plane = 0; plane < planes; plane++) {
        float answer = ncg_dot(window, ncg_row(self->planes, plane), self->planes.columns);
        if (answer > best) {
            best = answer;
            known = self->owner[plane] == class;
        }
    }
    return known;
}

/* The windows are in random order already. A plane that started at a flat one would never win. */
static neocog_status start_planes(learner *self, size_t *used)
{
    size_t size = self->windows.columns;
    for (size_t i = 0; *used < self->planes.rows && i < self->windows.rows; i++) {
        float *a =
            memcpy(ncg_row(self->planes, *used), ncg_row(self->windows, i), size * sizeof *a);
        if (ncg_normalise(a, size) > 1e-3F &&
            (self->theta == 0 || !is_known(self, a, self->classes[i], *used))) {
            self->owner[(*used)++] = self->classes[i];
        }
        if (self->theta > 0 && i % 256 == 0) {
            NCG_TRY(ncg_progress(self->lesson->context, "growing planes", i, self->windows.rows));
        }
    }
    return NEOCOG_OK;
}

static int winner_of(const learner *self, size_t sample, const float *answers)
{
    int winner = NONE;
    for (int plane = 0; plane < (int)self->planes.rows; plane++) {
        if (self->owner[plane] == self->classes[sample] &&
            (winner == NONE || answers[plane] > answers[winner])) {
            winner = plane;
        }
    }
    if (winner == NONE || self->theta == 0) {
        return winner;
    }
    const float *window = ncg_row(self->windows, sample);
    float length = sqrtf(ncg_dot(window, window, self->windows.columns));
    return answers[winner] > self->theta * length ? winner : NONE;
}

static void compete(learner *self)
{
    size_t size = self->windows.columns;
    size_t planes = self->planes.rows;
    memcpy(self->grown.at, self->planes.at, planes * size * sizeof(float));
    for (size_t first = 0; first < self->windows.rows; first += BLOCK) {
        ncg_matrix windows = block_from(self, first);
        ncg_matrix answers = ncg_matrix_at(self->block.at, windows.rows, planes);
        ncg_multiply(&self->algebra, answers, windows, ncg_transpose(self->planes));
        for (size_t i = 0; i < windows.rows; i++) {
            int winner = winner_of(self, first + i, ncg_row(answers, i));
            if (winner != NONE) {
                ncg_add_scaled(ncg_row(self->grown, (size_t)winner), ncg_row(answers, i)[winner],
                               ncg_row(windows, i), size);
            }
        }
    }
    ncg_normalise_rows(self->grown);
    memcpy(self->planes.at, self->grown.at, planes * size * sizeof(float));
}

/* Leaves the weights in `grown`, which has a row for each plane that was used. */
static neocog_status learn(learner *self)
{
    for (size_t i = 0; i < self->windows.rows; i++) {
        for (int tries = 1; !draw_window(self, i) && tries < TRIES; tries++) {
        }
    }
    if (self->rule->ridge > 0) {
        NCG_TRY(whiten_windows(self));
    }
    size_t used = 0;
    NCG_TRY(start_planes(self, &used));
    if (used == 0) {
        return ncg_fail_silent(self->lesson);
    }
    if (!self->anywhere) {
        self->planes.rows = self->grown.rows = used;
    }
    size_t rounds = (size_t)self->rule->rounds;
    for (size_t round = 0; round < rounds; round++) {
        compete(self);
        NCG_TRY(ncg_progress(self->lesson->context, "learning features", round + 1, rounds));
    }
    if (self->rule->ridge > 0) {
        ncg_multiply(&self->algebra, self->grown, self->planes, self->whitening);
    } else {
        self->grown = self->planes;
    }
    return NEOCOG_OK;
}

static neocog_status set_up(learner *self)
{
    const ncg_level *level = self->lesson->level;
    size_t size = ncg_connections(level, level->filter.banks);
    size_t whitened = self->rule->ridge > 0 ? size : 0;
    size_t planes = (size_t)level->planes;
    ncg_arena *arena = &self->inputs.arena;
    self->windows = ncg_matrix_take(arena, (size_t)self->rule->samples, size);
    self->classes = NCG_TAKE(arena, int32_t, self->windows.rows);
    self->whitening = ncg_matrix_take(arena, whitened, whitened);
    self->vectors = ncg_matrix_take(arena, whitened, whitened);
    self->values = NCG_TAKE(arena, float, whitened);
    self->planes = ncg_matrix_take(arena, planes, size);
    self->grown = ncg_matrix_take(arena, planes, size);
    self->block = ncg_matrix_take(arena, BLOCK, NCG_MAX(planes, whitened));
    return arena->failed ? ncg_fail_memory(&self->lesson->context->error) : NEOCOG_OK;
}

/* With no samples the rule is `none`, and the weights are random. */
static neocog_status learn_filter(learner *self, int *used)
{
    const ncg_level *level = self->lesson->level;
    bool random = self->rule->samples == 0;
    NCG_TRY(set_up(self));
    size_t size = self->grown.columns;
    for (size_t i = 0; random && i < self->grown.rows * size; i++) {
        self->grown.at[i] = ncg_random_unit(self->lesson->random);
    }
    NCG_TRY(random ? NEOCOG_OK : learn(self));
    for (*used = 0; *used < (int)self->grown.rows; ++*used) {
        float *a = ncg_row(self->grown, (size_t)*used);
        if (random || self->rule->ridge > 0) {
            remove_mean(a, size);
        }
        ncg_normalise(a, size);
        if (!self->anywhere || level->filter.output == NCG_S_THRESHOLD) {
            weigh_by_c(level, a);
        }
        ncg_store_plane(level, *used, a, 1);
    }
    return NEOCOG_OK;
}

neocog_status ncg_learn_by_competition(const ncg_lesson *lesson, int *used)
{
    neocog_context *context = lesson->context;
    const ncg_learning *learning = &lesson->level->filter.learning;
    learner self = {.lesson = lesson,
                    .rule = &learning->competition,
                    .anywhere = learning->kind != NCG_LEARN_COMPETITION,
                    .theta = learning->theta,
                    .owner = lesson->level->filter.owner};
    neocog_status status =
        ncg_algebra_open(&self.algebra, context->settings.threads, &context->error);
    if (status == NEOCOG_OK) {
        status = ncg_inputs_gather(lesson, self.anywhere ? FACES : PICTURES, &self.inputs);
    }
    if (status == NEOCOG_OK) {
        status = learn_filter(&self, used);
    }
    ncg_arena_release(&self.inputs.arena);
    ncg_algebra_close(&self.algebra);
    return status;
}
