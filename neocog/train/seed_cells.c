/* The chapter's learning, for divisive S-cells. For each face in turn:
 *
 * 1. In each column (one position, all planes in use) the strongest answering cell wins. A plane's
 *    strongest win is its seed cell, where it learns Δa = q·c·x and Δb = q·v.
 * 2. While some column is silent, an unused plane learns at the silent column of largest v.
 *
 * The higher θ is, the more planes such a pass recruits. Bisection finds the highest that the
 * stage's planes suffice for. Recognition then uses another θ: the quantile of the likeness
 * Σa·x / (b·v) that leaves the description's share of cells `active`.
 *
 * A description may fix either: `learning-theta`, at which one pass grows the planes that it needs,
 * and `theta`. A picture with several scales counts as a face at each. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "kernels/neocognitron/window_sums.h"
#include "neocog/algebra/algebra.h"
#include "neocog/train/learners.h"

enum {
    FACES = 200,
    FACES_AT_CENTRE = 1000, /* one column a face is cheap, and each person should be met */
    BISECTIONS = 11,
    COLUMNS_A_TASK = 28,
    LIKENESS_BINS = 1 << 16,
    NONE = -1,
};

/* Nearer to 1, θ/(1−θ) would magnify rounding into answers. */
static const float LEAST_THETA = 0.01F;
static const float MOST_THETA = 0.995F;

typedef struct {
    float *a; /* [row][column][input plane][stride] */
    float *b;
    int used;
} weights;

/* The columns of one face that compete. */
typedef struct {
    int count;
    int *offsets; /* where each window begins */
    float *v;
} columns;

typedef struct {
    neocog_context *context;
    const ncg_level *level;
    const ncg_seed_cells *rule;
    const float *c;
    ncg_inputs inputs;
    size_t connections;
    int window, stride;
    columns *faces;
    float *sums;  /* [columns][stride] */
    bool *silent; /* [columns] */
    int *seeds;   /* [planes]: a column, or NONE */
    double *wins; /* [planes]: the answer there */
    weights now, best;
    ncg_windows windows;
    size_t *likenesses; /* a histogram over [0, 1] */
} learner;

static int in_blocks(int planes)
{
    return (planes + NCG_SUMS_PLANE_BLOCK - 1) / NCG_SUMS_PLANE_BLOCK * NCG_SUMS_PLANE_BLOCK;
}

/* The input planes at one place, counted row by row, of a column's window. */
static const float *x_at(const learner *self, size_t face, int column, int place)
{
    const ncg_input_map *map = &self->inputs.maps[face];
    return map->cells + self->faces[face].offsets[column] + place / self->window * map->row_stride +
           place % self->window * self->inputs.planes;
}

static void measure_v(void *shared, size_t face, int worker)
{
    (void)worker;
    learner *self = shared;
    for (int column = 0; column < self->faces[face].count; column++) {
        double sum = 0;
        for (int place = 0; place < self->window * self->window; place++) {
            const float *x = x_at(self, face, column, place);
            sum += self->c[place] * ncg_dot(x, x, (size_t)self->inputs.planes);
        }
        self->faces[face].v[column] = (float)sqrt(sum);
    }
}

static void sum_columns(void *shared, size_t task, int worker)
{
    (void)worker;
    ncg_windows part = ((const learner *)shared)->windows;
    int first = (int)task * COLUMNS_A_TASK;
    part.offsets += first;
    part.sums += first * part.stride;
    part.cells = NCG_MIN(COLUMNS_A_TASK, part.cells - first);
    ncg_window_sums(&part);
}

/* Σ a·x in every column, for the planes in use from the block that holds plane `from`. */
static void sum_face(learner *self, size_t face, int from)
{
    int first = from - from % NCG_SUMS_PLANE_BLOCK;
    self->windows = (ncg_windows){.x = self->inputs.maps[face].cells,
                                  .offsets = self->faces[face].offsets,
                                  .cells = self->faces[face].count,
                                  .rows = self->window,
                                  .run = self->window * self->inputs.planes,
                                  .row_stride = self->inputs.maps[face].row_stride,
                                  .a = self->now.a + first,
                                  .planes = in_blocks(self->now.used) - first,
                                  .stride = self->stride,
                                  .sums = self->sums + first};
    if (self->windows.planes > 0) {
        size_t tasks = (size_t)(self->faces[face].count + COLUMNS_A_TASK - 1) / COLUMNS_A_TASK;
        ncg_parallel(self->context->settings.threads, tasks, sum_columns, self);
    }
}

/* The S-cell's argument of φ; θ/(1−θ) is the same for all and decides nothing. */
static double answer(const learner *self, size_t face, int column, int plane, double theta)
{
    double v = self->faces[face].v[column];
    return (1.0 + self->sums[column * self->stride + plane]) /
               (1 + theta * self->now.b[plane] * v) -
           1;
}

static void learn(learner *self, size_t face, int column, int plane)
{
    float q = self->rule->rate;
    float *a = self->now.a + plane;
    for (int place = 0; place < self->window * self->window; place++) {
        const float *x = x_at(self, face, column, place);
        for (int input = 0; input < self->inputs.planes; input++, a += self->stride) {
            *a += q * self->c[place] * x[input];
        }
    }
    self->now.b[plane] += q * self->faces[face].v[column];
}

static void compete(learner *self, size_t face, double theta)
{
    sum_face(self, face, 0);
    for (int plane = 0; plane < self->now.used; plane++) {
        self->seeds[plane] = NONE;
        self->wins[plane] = 0;
    }
    for (int column = 0; column < self->faces[face].count; column++) {
        int winner = NONE;
        double strongest = 0;
        for (int plane = 0; plane < self->now.used; plane++) {
            double s = answer(self, face, column, plane, theta);
            if (s > strongest) {
                strongest = s;
                winner = plane;
            }
        }
        self->silent[column] = winner == NONE;
        if (winner != NONE && strongest > self->wins[winner]) {
            self->wins[winner] = strongest;
            self->seeds[winner] = column;
        }
    }
    for (int plane = 0; plane < self->now.used; plane++) {
        if (self->seeds[plane] != NONE) {
            learn(self, face, self->seeds[plane], plane);
        }
    }
}

static int loudest_silent_column(const learner *self, size_t face)
{
    const float *v = self->faces[face].v;
    int loudest = NONE;
    for (int column = 0; column < self->faces[face].count; column++) {
        if (self->silent[column] && v[column] > (loudest == NONE ? 0 : v[loudest])) {
            loudest = column;
        }
    }
    return loudest;
}

/* False if it needed a plane too many. */
static bool recruit(learner *self, size_t face, double theta)
{
    for (int seed; (seed = loudest_silent_column(self, face)) != NONE;) {
        if (self->now.used == self->level->planes) {
            return false;
        }
        int plane = self->now.used++;
        learn(self, face, seed, plane);
        sum_face(self, face, plane);
        self->silent[seed] = false;
        for (int column = 0; column < self->faces[face].count; column++) {
            self->silent[column] &= answer(self, face, column, plane, theta) <= 0;
        }
    }
    return true;
}

/* A fresh pass. False if the planes ran out, which ends it unless it is the last resort. */
static bool pass(learner *self, double theta, bool last_resort)
{
    memset(self->now.a, 0, self->connections * self->stride * sizeof(float));
    memset(self->now.b, 0, self->stride * sizeof(float));
    self->now.used = 0;
    for (size_t face = 0; face < self->inputs.count; face++) {
        compete(self, face, theta);
        if (!recruit(self, face, theta) && !last_resort) {
            return false;
        }
    }
    return true;
}

static void swap_weights(learner *self)
{
    weights other = self->best;
    self->best = self->now;
    self->now = other;
}

/* Leaves the weights of the best pass in `now`. */
static neocog_status bisect(learner *self)
{
    char task[32];
    snprintf(task, sizeof task, "learning stage %d", self->level->stage);
    double enough = 0;
    double too_high = 1;
    for (int step = 0; step < BISECTIONS; step++) {
        NCG_TRY(ncg_progress(self->context, task, (size_t)step, BISECTIONS));
        double theta = (enough + too_high) / 2;
        if (pass(self, theta, false)) {
            enough = theta;
            swap_weights(self);
        } else {
            too_high = theta;
        }
    }
    if (enough > 0) {
        swap_weights(self);
    } else {
        pass(self, too_high, true);
    }
    return ncg_progress(self->context, task, BISECTIONS, BISECTIONS);
}

static float recognition_theta(learner *self)
{
    size_t cells = 0;
    for (size_t face = 0; face < self->inputs.count; face++) {
        sum_face(self, face, 0);
        for (int column = 0; column < self->faces[face].count; column++) {
            float v = self->faces[face].v[column];
            for (int plane = 0; v > 0 && plane < self->now.used; plane++, cells++) {
                float likeness =
                    self->sums[column * self->stride + plane] / (self->now.b[plane] * v);
                self->likenesses[(int)(fminf(fmaxf(likeness, 0), 1) * (LIKENESS_BINS - 1))]++;
            }
        }
    }
    int bin = LIKENESS_BINS;
    for (size_t active = 0; bin > 0 && (double)active < self->rule->active * (double)cells;) {
        active += self->likenesses[--bin];
    }
    return fminf(fmaxf((float)bin / (LIKENESS_BINS - 1), LEAST_THETA), MOST_THETA);
}

static void place_columns(learner *self, size_t face)
{
    const ncg_input_map *map = &self->inputs.maps[face];
    columns *own = &self->faces[face];
    own->count = self->rule->centre_only ? 1 : map->rows * map->columns;
    own->offsets = NCG_TAKE(&self->inputs.arena, int, own->count);
    own->v = NCG_TAKE(&self->inputs.arena, float, own->count);
    int first =
        self->rule->centre_only ? (map->rows - 1) / 2 * map->columns + (map->columns - 1) / 2 : 0;
    for (int i = 0; own->offsets && i < own->count; i++) {
        own->offsets[i] = ncg_inputs_window(&self->inputs, map, (first + i) / map->columns,
                                            (first + i) % map->columns);
    }
}

static neocog_status set_up(learner *self)
{
    ncg_arena *arena = &self->inputs.arena;
    self->faces = NCG_TAKE(arena, columns, self->inputs.count);
    size_t most_columns = 0;
    for (size_t face = 0; self->faces && face < self->inputs.count; face++) {
        place_columns(self, face);
        most_columns = NCG_MAX(most_columns, (size_t)self->faces[face].count);
    }
    self->stride = in_blocks(self->level->planes);
    self->sums = NCG_TAKE(arena, float, most_columns * self->stride);
    self->silent = NCG_TAKE(arena, bool, most_columns);
    self->seeds = NCG_TAKE(arena, int, self->stride);
    self->wins = NCG_TAKE(arena, double, self->stride);
    self->likenesses = NCG_TAKE(arena, size_t, LIKENESS_BINS);
    for (int copy = 0; copy < 2; copy++) {
        self->now.a = NCG_TAKE(arena, float, self->connections * self->stride);
        self->now.b = NCG_TAKE(arena, float, self->stride);
        swap_weights(self);
    }
    if (arena->failed) {
        return ncg_fail_memory(&self->context->error);
    }
    ncg_parallel(self->context->settings.threads, self->inputs.count, measure_v, self);
    return NEOCOG_OK;
}

static neocog_status learn_filter(learner *self, const ncg_lesson *lesson)
{
    const ncg_s_cells *filter = &self->level->filter;
    NCG_TRY(set_up(self));
    if (filter->learning.theta > 0) {
        pass(self, filter->learning.theta, true);
    } else {
        NCG_TRY(bisect(self));
    }
    if (self->now.used == 0) {
        return ncg_fail_silent(lesson);
    }
    float theta = self->rule->active > 0 ? recognition_theta(self) : filter->theta[0];
    for (int plane = 0; plane < self->level->planes; plane++) {
        ncg_store_plane(self->level, plane, self->now.a + plane, (size_t)self->stride);
        filter->b[plane] = self->now.b[plane];
        filter->theta[plane] = theta;
    }
    return NEOCOG_OK;
}

neocog_status ncg_learn_seed_cells(const ncg_lesson *lesson, int *used)
{
    const ncg_s_cells *filter = &lesson->level->filter;
    learner self = {.context = lesson->context,
                    .level = lesson->level,
                    .rule = &filter->learning.seed_cells,
                    .c = filter->banks[0].c,
                    .window = filter->banks[0].window,
                    .connections = ncg_connections(lesson->level, filter->banks)};
    size_t most = self.rule->centre_only ? FACES_AT_CENTRE : FACES;
    neocog_status status = ncg_inputs_gather(lesson, most, &self.inputs);
    if (status == NEOCOG_OK) {
        status = learn_filter(&self, lesson);
    }
    *used = self.now.used;
    ncg_arena_release(&self.inputs.arena);
    return status;
}
