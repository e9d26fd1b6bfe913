/* Kohonen's map on the CPU. A panel is a few vectors wide, and lies as [k][PANEL]. To find winners,
 * a thread makes a panel of rows and runs all the units past it, so each lane keeps its own row's
 * best. Online there is only one row at a time, so there the panels are of units. */
#include "kernels/classic/som.h"

#include <stdlib.h>

#include "kernels/classic/cpu/vector/target.h"

#include "kernels/vector/tile.h"

enum { PANEL = TILE_VECTORS * LANES, UNITS_AT_ONCE = TILE_SUMS / TILE_VECTORS };

typedef struct {
    const ncg_som_job *job;
    ncg_threads *threads;
    int units;
    float *biases;
    float *panels; /* one for each thread; online, enough for the units too */
    const int32_t *except;
    int32_t *found;
    const float *reach;
    double *sums, *blurred; /* for each unit, the sum of its rows and then their number */
} engine;

/* Past `count` rows, the last is repeated. */
INLINE void make_panel(const float *rows, size_t count, int columns, float *panel)
{
    for (size_t lane = 0; lane < PANEL; lane++) {
        const float *row = rows + NCG_MIN(lane, count - 1) * columns;
        for (int k = 0; k < columns; k++) {
            panel[(size_t)k * PANEL + lane] = row[k];
        }
    }
}

typedef struct {
    vector scores[TILE_VECTORS], units[TILE_VECTORS];
} leaders;

INLINE void offer(leaders *best, int v, vector scores, vector units)
{
    best->units[v] = choose(scores > best->scores[v], units, best->units[v]);
    best->scores[v] = larger(scores, best->scores[v]);
}

/* Past the last unit it is repeated, and cannot beat itself. */
KERNEL void compete(const engine *self, const float *panel, int first, const float *except,
                    leaders *best)
{
    vector sums[UNITS_AT_ONCE][TILE_VECTORS];
    const float *w[UNITS_AT_ONCE];
    UNROLLED (int c = 0; c < UNITS_AT_ONCE; c++) {
        int unit = NCG_MIN(first + c, self->units - 1);
        w[c] = self->job->weights + (size_t)unit * self->job->columns;
        UNROLLED (int v = 0; v < TILE_VECTORS; v++) {
            sums[c][v] = splat(self->biases[unit]);
            if (except) {
                sums[c][v] = choose(load(except + v * LANES) == splat((float)unit),
                                    splat(-INFINITY), sums[c][v]);
            }
        }
    }
    for (ptrdiff_t k = 0; k < self->job->columns; k++) {
        tile_step(sums, w, k, panel + k * PANEL, UNITS_AT_ONCE, TILE_VECTORS);
    }
    UNROLLED (int c = 0; c < UNITS_AT_ONCE; c++) {
        UNROLLED (int v = 0; v < TILE_VECTORS; v++) {
            offer(best, v, sums[c][v], splat((float)(first + c)));
        }
    }
}

KERNEL void search_panel(void *shared, size_t index, int worker)
{
    const engine *self = shared;
    const ncg_som_job *job = self->job;
    size_t first = index * PANEL;
    size_t count = NCG_MIN(job->count - first, (size_t)PANEL);
    float *panel = self->panels + (size_t)worker * PANEL * job->columns;
    make_panel(job->rows + first * job->columns, count, job->columns, panel);
    float except[PANEL] = {0};
    for (size_t lane = 0; self->except && lane < count; lane++) {
        except[lane] = (float)self->except[first + lane];
    }
    leaders best = {0};
    for (int v = 0; v < TILE_VECTORS; v++) {
        best.scores[v] = splat(-INFINITY);
    }
    for (int unit = 0; unit < self->units; unit += UNITS_AT_ONCE) {
        compete(self, panel, unit, self->except ? except : NULL, &best);
    }
    for (size_t lane = 0; lane < count; lane++) {
        self->found[first + lane] = (int32_t)best.units[lane / LANES][lane % LANES];
    }
}

static void find_winners(engine *self, const int32_t *except, int32_t *found)
{
    const ncg_som_job *job = self->job;
    for (size_t unit = 0; unit < (size_t)self->units; unit++) {
        self->biases[unit] = ncg_som_bias(job->weights + unit * job->columns, job->columns);
    }
    self->except = except;
    self->found = found;
    ncg_parallel(self->threads, (job->count + PANEL - 1) / PANEL, search_panel, self);
}

/* ncg_som_blur() for `count` numbers that lie side by side. */
INLINE void blur(const double *restrict from, size_t count, int length, int place,
                 const float *reach, double *restrict to)
{
    memset(to, 0, count * sizeof *to);
    for (int i = 0; i < length; i++) {
        double share = reach[abs(i - place)];
        for (size_t k = 0; k < (share > 0 ? count : 0); k++) {
            to[k] += share * from[i * count + k];
        }
    }
}

KERNEL void move_line(void *shared, size_t down, int worker)
{
    const engine *self = shared;
    const ncg_som_job *job = self->job;
    size_t depth = (size_t)job->columns + 1;
    double *line = self->blurred + worker * depth * (job->width + 1);
    double *sum = line + depth * job->width;
    blur(self->sums, depth * job->width, job->height, (int)down, self->reach, line);
    for (int across = 0; across < job->width; across++) {
        blur(line, depth, job->width, across, self->reach, sum);
        float *w = job->weights + (down * job->width + across) * job->columns;
        double number = sum[job->columns];
        for (size_t k = 0; k < (number > 0 ? depth - 1 : 0); k++) {
            w[k] = (float)(sum[k] / number);
        }
    }
}

KERNEL void learn_batch(engine *self)
{
    const ncg_som_job *job = self->job;
    size_t columns = (size_t)job->columns;
    find_winners(self, NULL, job->winners);
    memset(self->sums, 0, self->units * (columns + 1) * sizeof *self->sums);
    for (size_t row = 0; row < job->count; row++) {
        double *sum = self->sums + job->winners[row] * (columns + 1);
        for (size_t k = 0; k < columns; k++) {
            sum[k] += ncg_som_term(job->rows[row * columns + k], job->count);
        }
        sum[columns]++;
    }
    ncg_parallel(self->threads, (size_t)job->height, move_line, self);
}

INLINE int nearest_unit(const engine *self, const float *x)
{
    leaders best = {0};
    for (int v = 0; v < TILE_VECTORS; v++) {
        best.scores[v] = splat(-INFINITY);
    }
    const float *w = self->panels;
    for (int first = 0; first < self->units; first += PANEL) {
        vector squares[TILE_VECTORS] = {0};
        for (int k = 0; k < self->job->columns; k++, w += PANEL) {
            UNROLLED (int v = 0; v < TILE_VECTORS; v++) {
                vector apart = splat(x[k]) - load(w + v * LANES);
                squares[v] = multiply_add(apart, apart, squares[v]);
            }
        }
        UNROLLED (int v = 0; v < TILE_VECTORS; v++) {
            offer(&best, v, -squares[v], splat((float)first));
        }
    }
    int winner = 0;
    float top = -INFINITY;
    for (int lane = 0; lane < PANEL; lane++) {
        int unit = (int)best.units[lane / LANES][lane % LANES] + lane;
        float score = unit < self->units ? best.scores[lane / LANES][lane % LANES] : -INFINITY;
        if (score > top || (score == top && unit < winner)) {
            top = score;
            winner = unit;
        }
    }
    return winner;
}

INLINE void pull_units(const engine *self, const float *x, int winner, float rate)
{
    const ncg_som_job *job = self->job;
    float *pulls = self->biases;
    memset(pulls, 0, (size_t)ncg_round_up(self->units, PANEL) * sizeof *pulls);
    for (int down = 0; down < job->height; down++) {
        int apart = abs(down - winner / job->width);
        for (int across = 0; across < (self->reach[apart] > 0 ? job->width : 0); across++) {
            pulls[down * job->width + across] =
                ncg_som_pull(self->reach, rate, across - winner % job->width, apart);
        }
    }
    for (int first = 0; first < self->units; first += LANES) {
        vector pull = load(pulls + first);
        float *w = self->panels + (size_t)(first - first % PANEL) * job->columns + first % PANEL;
        for (int k = sum_lanes(pull) > 0 ? 0 : job->columns; k < job->columns; k++, w += PANEL) {
            store(w, multiply_add(pull, splat(x[k]) - load(w), load(w)));
        }
    }
}

KERNEL void learn_online(const engine *self, int stage)
{
    const ncg_som_job *job = self->job;
    size_t columns = (size_t)job->columns;
    size_t units = (size_t)self->units;
    for (size_t first = 0; first < units; first += PANEL) {
        make_panel(job->weights + first * columns, units - first, job->columns,
                   self->panels + first * columns);
    }
    /* The lanes past the last unit lie too far away to win. */
    for (size_t lane = (units - 1) % PANEL + 1; lane < PANEL; lane++) {
        self->panels[(units - 1) / PANEL * PANEL * columns + lane] = 1e18F;
    }
    for (uint64_t step = stage * job->steps; step < (stage + 1) * job->steps; step++) {
        const float *x = ncg_som_drawn(job, step);
        pull_units(self, x, nearest_unit(self, x), job->rates[stage]);
    }
    for (size_t unit = 0; unit < units; unit++) {
        const float *w = self->panels + (unit - unit % PANEL) * columns + unit % PANEL;
        for (size_t k = 0; k < columns; k++) {
            job->weights[unit * columns + k] = w[k * PANEL];
        }
    }
}

static neocog_status run(const ncg_som_job *job, const ncg_settings *settings, ncg_error *error)
{
    ncg_arena arena = {0};
    engine self = {.job = job, .threads = settings->threads, .units = job->width * job->height};
    size_t workers = (size_t)ncg_threads_count(self.threads);
    size_t depth = (size_t)job->columns + 1;
    size_t padded = (size_t)ncg_round_up(self.units, PANEL);
    self.biases = NCG_TAKE(&arena, float, padded);
    self.panels = NCG_TAKE(&arena, float, (workers * PANEL + (job->rates ? padded : 0)) * depth);
    if (job->stages > 0 && !job->rates) {
        self.sums = NCG_TAKE(&arena, double, (self.units + workers * (job->width + 1)) * depth);
        self.blurred = self.sums ? self.sums + self.units * depth : NULL;
    }
    neocog_status status = arena.failed ? ncg_fail_memory(error) : NEOCOG_OK;
    for (int stage = 0; status == NEOCOG_OK && stage < job->stages; stage++) {
        self.reach = job->reach + (size_t)stage * NCG_SOM_MAX_SIDE;
        if (job->rates) {
            learn_online(&self, stage);
        } else {
            learn_batch(&self);
        }
        status = ncg_classic_report(job->progress, (size_t)stage + 1, (size_t)job->stages);
    }
    if (status == NEOCOG_OK) {
        find_winners(&self, NULL, job->winners);
    }
    if (status == NEOCOG_OK && job->runners_up) {
        find_winners(&self, job->winners, job->runners_up);
    }
    ncg_arena_release(&arena);
    return status;
}

const ncg_som_backend FOR_ISA(ncg_som) = {run};
