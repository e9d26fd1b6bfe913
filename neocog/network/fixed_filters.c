/* Filters that learn nothing. With (x, y) measured from the window's centre, y down:
 *
 *   Gabor             exp(−(u² + aspect²·w²) / 2σ²) · cos(2π·u/λ + phase),   σ = sigma·λ
 *                     u = x·cos α + y·sin α,  w = y·cos α − x·sin α,  α = π·k/directions
 *   centre-surround   G_centre − G_surround, each Gaussian summing to 1; and its negative
 *
 * A Gabor filter is zero outside the circle that fits its window, and inside has mean 0 and length
 * 1. Either kind treats the planes below alike. */
#include <math.h>
#include <string.h>

#include "neocog/network/sections.h"

enum { MAX_DIRECTIONS = 64, MAX_PHASES = 8 };

typedef struct {
    double wavelength, sigma, aspect, angle, phase;
} gabor;

static bool is_in_circle(int window, int place)
{
    int row = place / window;
    return hypot(place % window - (window - 1) / 2.0, row - (window - 1) / 2.0) <= window / 2.0;
}

static double gabor_at(const gabor *shape, int window, int place)
{
    int row = place / window;
    double x = place % window - (window - 1) / 2.0;
    double y = row - (window - 1) / 2.0;
    double u = x * cos(shape->angle) + y * sin(shape->angle);
    double w = (y * cos(shape->angle) - x * sin(shape->angle)) * shape->aspect;
    double sigma = shape->sigma * shape->wavelength;
    return exp(-(u * u + w * w) / (2 * sigma * sigma)) *
           cos(2 * M_PI * u / shape->wavelength + shape->phase);
}

/* Its length over all the `planes` below is 1. */
static void fill_gabor(const gabor *shape, int window, int planes, float *a)
{
    double sum = 0;
    double inside = 0;
    for (int i = 0; i < window * window; i++) {
        if (is_in_circle(window, i)) {
            a[i] = (float)gabor_at(shape, window, i);
            sum += a[i];
            inside++;
        }
    }
    double squares = 0;
    for (int i = 0; i < window * window; i++) {
        a[i] = is_in_circle(window, i) ? (float)(a[i] - sum / inside) : 0;
        squares += (double)a[i] * a[i];
    }
    for (int i = 0; i < window * window; i++) {
        a[i] = squares > 1e-12 ? (float)(a[i] / sqrt(squares * planes)) : 0;
    }
}

/* Gives every plane below the weights that the first has. */
static void repeat_planes(const ncg_level *level, const ncg_s_bank *bank, float *a)
{
    size_t area = (size_t)bank->window * (size_t)bank->window;
    for (int plane = 1; plane < level[-1].planes; plane++) {
        memcpy(a + plane * area, a, area * sizeof *a);
    }
}

static int read_phases(ncg_description *description, float degrees[MAX_PHASES])
{
    if (!ncg_description_has(description, "phases")) {
        return 1;
    }
    int count = ncg_description_numbers(description, "phases", -360, 360, degrees, MAX_PHASES);
    if (count < 1 || count > MAX_PHASES) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, "phases",
                              "`phases` takes from 1 to %d angles, in degrees", MAX_PHASES);
        return 1;
    }
    return count;
}

void ncg_read_gabor(ncg_sections *self, ncg_level *level)
{
    ncg_description *description = &self->description;
    ncg_s_cells *filter = &level->filter;
    int windows[NCG_MAX_LEVEL_SCALES];
    float wavelengths[NCG_MAX_LEVEL_SCALES] = {0};
    float phases[MAX_PHASES] = {0};
    if (level->scales > 1) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, "weights",
                              "Gabor filters need a layer of one scale before them; merge its "
                              "scales with `scales = all`");
    }
    level->scales = filter->bank_count = ncg_read_window_sizes(self, windows, NCG_MAX_LEVEL_SCALES);
    if (ncg_description_numbers(description, "wavelength", 1, 1000, wavelengths,
                                NCG_MAX_LEVEL_SCALES) != level->scales) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, "wavelength",
                              "`wavelength` takes a number for each of the %d in `window`",
                              level->scales);
    }
    int directions = ncg_description_count(description, "directions", 1, MAX_DIRECTIONS);
    level->planes = directions * read_phases(description, phases);
    gabor shape = {.sigma = ncg_description_number(description, "sigma", 0.05, 100)};
    shape.aspect = ncg_description_number(description, "aspect", 0, 100);
    for (int scale = 0; scale < level->scales; scale++) {
        ncg_s_bank *bank = &filter->banks[scale];
        *bank = (ncg_s_bank){.window = windows[scale], .planes = level->planes};
        size_t connections = ncg_connections(level, bank);
        bank->a = ncg_take_weights(self, "window", bank->planes * connections);
        shape.wavelength = wavelengths[scale];
        for (int plane = 0; bank->a && plane < bank->planes; plane++) {
            int phase = plane / directions;
            shape.angle = M_PI * (plane % directions) / directions;
            shape.phase = M_PI * phases[phase] / 180;
            fill_gabor(&shape, bank->window, level[-1].planes, bank->a + plane * connections);
            repeat_planes(level, bank, bank->a + plane * connections);
        }
    }
}

void ncg_read_centre_surround(ncg_sections *self, ncg_level *level)
{
    ncg_description *description = &self->description;
    ncg_s_bank *bank = level->filter.banks;
    level->filter.bank_count = ncg_read_window_sizes(self, &bank->window, 1);
    level->planes = bank->planes = 2;
    int window = bank->window;
    float centre[NCG_MAX_WINDOW];
    float surround[NCG_MAX_WINDOW];
    double narrow = ncg_description_number(description, "centre", 0.1, 100);
    double wide = ncg_description_number(description, "surround", narrow, 1000);
    ncg_fill_gaussian(centre, window, 0, (window - 1) / 2.0, narrow);
    ncg_fill_gaussian(surround, window, 0, (window - 1) / 2.0, wide);
    size_t connections = ncg_connections(level, bank);
    float *a = bank->a = ncg_take_weights(self, "window", 2 * connections);
    if (!a) {
        return;
    }
    for (int i = 0; i < window * window; i++) {
        int x = i % window;
        int y = i / window;
        a[i] = (centre[y] * centre[x] - surround[y] * surround[x]) / (float)level[-1].planes;
        a[connections + i] = -a[i];
    }
    repeat_planes(level, bank, a);
    repeat_planes(level, bank, a + connections);
}
