/* Fuzzy ART on the CPU. A panel of rows lies as [k][PANEL], a row to each lane, and the categories
 * run past it. To recall, each thread has panels of its own.
 *
 * To learn, the threads share one panel and divide the categories. Weights only fall, so a category
 * that matches none of its rows now never will, and the rows then take turns over the few others.
 * When a row changes a category, only that one's overlaps are found again. */
#include "kernels/classic/art.h"

#include "kernels/classic/cpu/vector/target.h"

enum { VECTORS = 2, PANEL = VECTORS * LANES, AT_ONCE = 4, CATEGORIES_IN_A_TASK = 512 };
enum { PANELS_IN_A_REPORT = 256 };

typedef struct {
    int32_t at[PANEL];
} lanes;

typedef struct {
    const ncg_art_job *job;
    size_t depth, first_row;
    lanes *panels; /* [threads][depth] */
    double *divisors;
    /* To learn, for each category. */
    lanes *overlaps;
    bool *matches;
    int32_t *candidates;
} engine;

INLINE integers load_integers(const int32_t *from)
{
    integers value;
    memcpy(&value, from, sizeof value);
    return value;
}

INLINE integers lesser(integers a, integers b)
{
#if defined(NCG_FOR_AVX512)
    return (integers)_mm512_min_epi32((__m512i)a, (__m512i)b);
#elif defined(NCG_FOR_AVX2)
    return (integers)_mm256_min_epi32((__m256i)a, (__m256i)b);
#else
    return (integers)choose(a < b, (vector)a, (vector)b);
#endif
}

INLINE bool any(integers condition)
{
    return sum_lanes(choose(condition, splat(1), splat(0))) > 0;
}

static int32_t *weights_of(const engine *self, size_t category)
{
    return (int32_t *)self->job->weights->data + category * self->depth;
}

/* Returns the number of rows. Past them, the last is repeated. */
INLINE int make_panel(const ncg_art_job *job, size_t first, lanes *panel)
{
    int count = (int)NCG_MIN(job->count - first, (size_t)PANEL);
    for (int lane = 0; lane < PANEL; lane++) {
        for (int k = 0; k < job->columns; k++) {
            panel[k].at[lane] = ncg_art_code(job, first + NCG_MIN(lane, count - 1), k);
            panel[job->columns + k].at[lane] = job->one - panel[k].at[lane];
        }
    }
    return count;
}

INLINE void overlap_tile(const lanes *panel, const int32_t *w, size_t depth, int count, lanes *to)
{
    integers sums[AT_ONCE][VECTORS] = {0};
    for (size_t k = 0; k < depth; k++) {
        UNROLLED (int c = 0; c < count; c++) {
            integers weight = w[c * depth + k] + (integers){0};
            UNROLLED (int v = 0; v < VECTORS; v++) {
                sums[c][v] += lesser(weight, load_integers(panel[k].at + v * LANES));
            }
        }
    }
    UNROLLED (int i = 0; i < count * VECTORS; i++) {
        integers sum = sums[i / VECTORS][i % VECTORS];
        memcpy(to[i / VECTORS].at + i % VECTORS * LANES, &sum, sizeof sum);
    }
}

KERNEL void find_overlaps(const engine *self, const lanes *panel, size_t first, size_t count,
                          lanes *to)
{
    size_t i = 0;
    for (; i + AT_ONCE <= count; i += AT_ONCE) {
        overlap_tile(panel, weights_of(self, first + i), self->depth, AT_ONCE, to + i);
    }
    for (; i < count; i++) {
        overlap_tile(panel, weights_of(self, first + i), self->depth, 1, to + i);
    }
}

INLINE void find_divisor(const engine *self, size_t category)
{
    const int32_t *w = weights_of(self, category);
    int32_t size = 0;
    for (size_t k = 0; k < self->depth; k++) {
        size += w[k];
    }
    self->divisors[category] = ncg_art_divisor(size, self->job->one);
}

/* A choice is worked out only where single precision says that it may be the best. */
KERNEL void recall_panel(void *shared, size_t index, int worker)
{
    const engine *self = shared;
    size_t first_row = self->first_row + index * PANEL;
    size_t categories = ncg_art_categories(self->job);
    lanes *panel = self->panels + worker * self->depth;
    int count = make_panel(self->job, first_row, panel);
    ncg_art_best best[PANEL] = {0};
    float bounds[PANEL] = {0};
    lanes overlaps[16 * AT_ONCE];
    for (size_t category = 0; category < categories; category++) {
        if (category % NCG_COUNT(overlaps) == 0) {
            find_overlaps(self, panel, category,
                          NCG_MIN(categories - category, NCG_COUNT(overlaps)), overlaps);
        }
        const int32_t *overlap = overlaps[category % NCG_COUNT(overlaps)].at;
        float divisor = (float)self->divisors[category];
        integers close = {0};
        UNROLLED (int i = 0; i < PANEL; i += LANES) {
            close |= __builtin_convertvector(load_integers(overlap + i), vector) >
                     load(bounds + i) * divisor;
        }
        for (int lane = any(close) ? 0 : PANEL; lane < PANEL; lane++) {
            ncg_art_offer(&best[lane], overlap[lane] / self->divisors[category], (int32_t)category);
            bounds[lane] = (float)best[lane].choice * 0.999999F;
        }
    }
    for (int lane = 0; lane < count; lane++) {
        self->job->labels[first_row + lane] = best[lane].category;
    }
}

KERNEL void screen_categories(void *shared, size_t index, int worker)
{
    (void)worker;
    const engine *self = shared;
    size_t first = index * CATEGORIES_IN_A_TASK;
    size_t end = NCG_MIN(first + CATEGORIES_IN_A_TASK, ncg_art_categories(self->job));
    find_overlaps(self, self->panels, first, end - first, self->overlaps + first);
    for (size_t category = first; category < end; category++) {
        integers match = {0};
        UNROLLED (int i = 0; i < PANEL; i += LANES) {
            match |= load_integers(self->overlaps[category].at + i) >= self->job->vigilance;
        }
        self->matches[category] = any(match);
    }
}

/* The row in a lane changes a category, which may be a new one. False without memory. */
INLINE bool resonate(const engine *self, int lane, size_t category)
{
    bool fresh = category == ncg_art_categories(self->job);
    if (fresh && !ncg_buffer_reserve(self->job->weights, self->depth * sizeof(int32_t))) {
        return false;
    }
    self->job->weights->size += fresh ? self->depth * sizeof(int32_t) : 0;
    int32_t *w = weights_of(self, category);
    for (size_t k = 0; k < self->depth; k++) {
        w[k] = NCG_MIN(fresh ? INT32_MAX : w[k], self->panels[k].at[lane]);
    }
    find_divisor(self, category);
    find_overlaps(self, self->panels, category, 1, self->overlaps + category);
    return true;
}

KERNEL bool learn_panel(engine *self, ncg_threads *threads, size_t first_row)
{
    const ncg_art_job *job = self->job;
    int count = make_panel(job, first_row, self->panels);
    size_t categories = ncg_art_categories(job);
    ncg_parallel(threads, (categories + CATEGORIES_IN_A_TASK - 1) / CATEGORIES_IN_A_TASK,
                 screen_categories, self);
    size_t candidates = 0;
    for (size_t category = 0; category < categories; category++) {
        self->candidates[candidates] = (int32_t)category;
        candidates += self->matches[category];
    }
    for (int lane = 0; lane < count; lane++) {
        ncg_art_best best = {-1, (int32_t)ncg_art_categories(job)};
        for (size_t i = 0; i < candidates; i++) {
            int32_t category = self->candidates[i];
            int32_t overlap = self->overlaps[category].at[lane];
            if (overlap >= job->vigilance) {
                ncg_art_offer(&best, overlap / self->divisors[category], category);
            }
        }
        if (best.choice < 0) {
            self->candidates[candidates++] = best.category;
        }
        job->labels[first_row + lane] = best.category;
        if (!resonate(self, lane, (size_t)best.category)) {
            return false;
        }
    }
    return true;
}

KERNEL neocog_status take_rows(engine *self, ncg_threads *threads, ncg_error *error)
{
    const ncg_art_job *job = self->job;
    for (size_t category = 0; category < ncg_art_categories(job); category++) {
        find_divisor(self, category);
    }
    while (self->first_row < job->count && ncg_art_categories(job) <= job->most_categories) {
        size_t rows = job->learn ? PANEL : PANEL * PANELS_IN_A_REPORT;
        rows = NCG_MIN(rows, job->count - self->first_row);
        if (!job->learn) {
            ncg_parallel(threads, (rows + PANEL - 1) / PANEL, recall_panel, self);
        } else if (!learn_panel(self, threads, self->first_row)) {
            return ncg_fail_memory(error);
        }
        self->first_row += rows;
        if (self->first_row % 1024 == 0 || self->first_row == job->count) {
            NCG_TRY(ncg_classic_report(job->progress, self->first_row, job->count));
        }
    }
    return NEOCOG_OK;
}

static neocog_status run(const ncg_art_job *job, const ncg_settings *settings, ncg_error *error)
{
    ncg_arena arena = {0};
    engine self = {.job = job, .depth = 2 * (size_t)job->columns};
    size_t most = job->learn ? NCG_MIN(job->count, job->most_categories + PANEL) : 0;
    self.panels = NCG_TAKE(&arena, lanes, self.depth * ncg_threads_count(settings->threads));
    self.divisors = NCG_TAKE(&arena, double, most + ncg_art_categories(job));
    self.overlaps = NCG_TAKE(&arena, lanes, most);
    self.matches = NCG_TAKE(&arena, bool, most);
    self.candidates = NCG_TAKE(&arena, int32_t, most);
    neocog_status status =
        arena.failed ? ncg_fail_memory(error) : take_rows(&self, settings->threads, error);
    ncg_arena_release(&arena);
    return status;
}

const ncg_art_backend FOR_ISA(ncg_art) = {run};
