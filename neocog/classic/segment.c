/* Segmenting a picture: its levels for the cells, and its regions from their bursts. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "kernels/classic/segment.h"
#include "neocog/classic/network.h"
#include "neocog/context/form.h"
#include "neocog/draw/plot.h"
#include "neocog/picture/load.h"
#include "neocog/picture/write.h"

/* Regions are kept as floats, which are whole up to 16 million. */
enum { MOST_PIXELS = 16000000, USUAL_TOLERANCE = 4, LEAST_REGION = 30, REGIONS_AT_MOST = 2000 };

/* Seconds for a pixel, on one core and on a GPU. */
static const double CORE_PIXEL = 6e-8, GPU_PIXEL = 1e-8;

typedef struct {
    double pixels, sums[3];
} region;

typedef struct {
    neocog_context *context;
    neocog_classic *network;
    const ncg_picture *picture;
    ncg_arena arena;
    ncg_segment_job job;
    int32_t *labels; /* by cell: its region from 1, or 0; −1 on the border */
    region *regions; /* from 1 */
    int32_t count;
} segmentation;

/* The deviation of the noise, from the middle difference between neighbours, which few edges move.
 */
static double estimate_noise(const ncg_picture *picture)
{
    size_t counts[UINT8_MAX + 1] = {0};
    size_t bytes = ncg_picture_bytes(picture);
    size_t step = (size_t)picture->channels;
    for (size_t i = step; i < bytes; i++) {
        counts[abs(picture->pixels[i] - picture->pixels[i - step])]++;
    }
    int middle = 0;
    for (size_t below = counts[0]; 2 * below < bytes - step; below += counts[middle]) {
        middle++;
    }
    return middle / (0.6745 * M_SQRT2);
}

static neocog_status make_job(segmentation *self, const neocog_segment_options *options)
{
    const ncg_picture *picture = self->picture;
    ncg_segment_job *job = &self->job;
    ncg_cell_grid grid = {picture->width, picture->height, picture->channels, picture->width + 2,
                          (picture->width + 2) * (picture->height + 2)};
    *job = (ncg_segment_job){grid, .seed = options->seed};
    job->levels = NCG_TAKE(&self->arena, float, (size_t)grid.cells *grid.planes);
    self->labels = job->fired_at = NCG_TAKE(&self->arena, int32_t, grid.cells);
    if (self->arena.failed) {
        return ncg_fail_memory(&self->context->error);
    }
    for (size_t i = 0; i < (size_t)grid.cells * grid.planes; i++) {
        job->levels[i] = NCG_BORDER_LEVEL;
    }
    const uint8_t *sample = picture->pixels;
    for (int y = 0; y < grid.height; y++) {
        for (int cell = ncg_row_cell(grid, y); cell < ncg_row_cell(grid, y) + grid.width; cell++) {
            for (size_t plane = 0; plane < (size_t)grid.planes; plane++) {
                job->levels[plane * grid.cells + cell] = *sample++;
            }
        }
    }
    /* One neighbour's spike is enough within a third of the reach. Smoothing reaches past the
     * noise, which each round lessens. */
    double tolerance = options->tolerance > 0 ? options->tolerance : USUAL_TOLERANCE;
    double noise = estimate_noise(picture);
    job->coupling_reach = (float)(3 * tolerance);
    for (int round = 0; round < NCG_SMOOTHING_ROUNDS; round++) {
        job->smoothing_reach[round] = (float)fmax(5 * noise * pow(round + 1, -1.3), 3 * tolerance);
    }
    ncg_classic_add_figure(self->network, "noise", noise);
    return NEOCOG_OK;
}

/* A silent step parts two bursts. Those of `least` cells or more become regions. */
static neocog_status label_bursts(segmentation *self, double least)
{
    int cells = self->job.grid.cells;
    int32_t steps = 0;
    for (int cell = 0; cell < cells; cell++) {
        steps = NCG_MAX(steps, self->job.fired_at[cell]);
    }
    float *activity =
        ncg_classic_add(self->network, "activity", (size_t)steps + 2, 1, NCG_NOT_SAVED);
    int32_t *label_at = NCG_TAKE(&self->arena, int32_t, steps + 2);
    self->regions = NCG_TAKE(&self->arena, region, steps / 2 + 3);
    if (!activity || self->arena.failed) {
        return ncg_fail_memory(&self->context->error);
    }
    for (int cell = 0; cell < cells; cell++) {
        activity[self->job.fired_at[cell]] += self->job.fired_at[cell] > 0;
    }
    for (int32_t first = 1, end; first <= steps; first = end + 1) {
        double fired = 0;
        for (end = first; activity[end] > 0; end++) {
            fired += activity[end];
        }
        self->count += fired >= least;
        for (int32_t step = first; step < end; step++) {
            label_at[step] = fired >= least ? self->count : 0;
        }
    }
    for (int cell = 0; cell < cells; cell++) {
        int x = cell % self->job.grid.stride - 1;
        int y = cell / self->job.grid.stride - 1;
        bool inside = x >= 0 && x < self->picture->width && y >= 0 && y < self->picture->height;
        self->labels[cell] = !inside ? -1 : self->count ? label_at[self->job.fired_at[cell]] : 1;
    }
    self->count = NCG_MAX(self->count, 1);
    ncg_classic_add_figure(self->network, "steps", steps);
    return NEOCOG_OK;
}

static const uint8_t *pixel_of(const segmentation *self, int cell)
{
    int stride = self->job.grid.stride;
    return ncg_picture_at(self->picture, cell % stride - 1, cell / stride - 1);
}

static void join(segmentation *self, int cell, int32_t label)
{
    self->labels[cell] = label;
    self->regions[label].pixels++;
    for (int k = 0; k < self->picture->channels; k++) {
        self->regions[label].sums[k] += pixel_of(self, cell)[k];
    }
}

/* The neighbouring region whose mean is nearest to the pixel; 0 if it has none. */
static int32_t likest_neighbour(const segmentation *self, int cell)
{
    int32_t likest = 0;
    double least = INFINITY;
    for (int k = 0; k < NCG_NEIGHBOURS; k++) {
        int32_t label = self->labels[ncg_neighbour(self->job.grid, cell, k)];
        double distance = label > 0 ? 0 : INFINITY;
        for (int plane = 0; label > 0 && plane < self->picture->channels; plane++) {
            const region *own = &self->regions[label];
            distance += fabs(own->sums[plane] / own->pixels - pixel_of(self, cell)[plane]);
        }
        likest = distance < least ? label : likest;
        least = fmin(least, distance);
    }
    return likest;
}

/* The regions grow over the cells of edges, specks and texture, from the outside in. */
static neocog_status fill_gaps(segmentation *self)
{
    enum { QUEUED = -2 };
    ncg_cell_grid grid = self->job.grid;
    int32_t *queue = NCG_TAKE(&self->arena, int32_t, grid.cells);
    if (!queue) {
        return ncg_fail_memory(&self->context->error);
    }
    int32_t *end = queue;
    for (int cell = 0; cell < grid.cells; cell++) {
        if (self->labels[cell] > 0) {
            join(self, cell, self->labels[cell]);
        }
    }
    for (int cell = 0; cell < grid.cells; cell++) {
        if (self->labels[cell] == 0 && likest_neighbour(self, cell)) {
            self->labels[ *end++ = cell] = QUEUED;
        }
    }
    for (const int32_t *next = queue; next < end; next++) {
        join(self, *next, likest_neighbour(self, *next));
        for (int k = 0; k < NCG_NEIGHBOURS; k++) {
            int other = ncg_neighbour(grid, *next, k);
            if (self->labels[other] == 0) {
                self->labels[ *end++ = other] = QUEUED;
            }
        }
    }
    return NEOCOG_OK;
}

static void keep_regions(const segmentation *self)
{
    const ncg_picture *picture = self->picture;
    size_t channels = (size_t)picture->channels;
    float *labels = ncg_classic_add(self->network, "regions", (size_t)picture->height,
                                    (size_t)picture->width, NCG_NOT_SAVED);
    float *means =
        ncg_classic_add(self->network, "means", (size_t)self->count, channels, NCG_NOT_SAVED);
    for (int cell = 0; labels && cell < self->job.grid.cells; cell++) {
        if (self->labels[cell] > 0) {
            *labels++ = (float)(self->labels[cell] - 1);
        }
    }
    for (size_t i = 0; means && i < self->count * channels; i++) {
        const region *own = &self->regions[1 + i / channels];
        means[i] = (float)(own->sums[i % channels] / own->pixels);
    }
    ncg_classic_add_figure(self->network, "regions", self->count);
}

static neocog_status segment(segmentation *self, const neocog_segment_options *options)
{
    neocog_context *context = self->context;
    ncg_segmenter *const forms[NCG_FORMS] = {ncg_segment_reference, ncg_segment_cpu,
                                             ncg_segment_cuda};
    double pixels = (double)self->picture->width * self->picture->height;
    ncg_classic_form form;
    NCG_TRY(make_job(self, options));
    NCG_TRY(ncg_choose_classic_form(context, pixels * CORE_PIXEL, pixels * GPU_PIXEL, &form));
    double start = ncg_seconds();
    NCG_TRY(forms[form](&self->job, &context->settings, &context->error));
    ncg_classic_add_figure(self->network, "seconds", ncg_seconds() - start);
    NCG_TRY(label_bursts(self, options->least > 0 ? options->least
                                                  : fmax(LEAST_REGION, pixels / REGIONS_AT_MOST)));
    NCG_TRY(fill_gaps(self));
    keep_regions(self);
    return NEOCOG_OK;
}

/* In place, if no pixel has any colour. */
static void drop_colour(ncg_picture *picture)
{
    size_t count = (size_t)picture->width * picture->height;
    for (const uint8_t *pixel = picture->pixels; pixel < picture->pixels + 3 * count; pixel += 3) {
        if (pixel[0] != pixel[1] || pixel[0] != pixel[2]) {
            return;
        }
    }
    for (size_t i = 0; i < count; i++) {
        picture->pixels[i] = picture->pixels[3 * i];
    }
    picture->channels = 1;
}

neocog_status neocog_segment(neocog_context *context, const char *path, const neocog_image *image,
                             const neocog_segment_options *options, neocog_classic **network)
{
    neocog_segment_options own;
    neocog_image given;
    ncg_read_options(&own, sizeof own, options);
    ncg_read_options(&given, sizeof given, image);
    *network = NULL;
    if (!path == !image ||
        !(own.tolerance == 0 || (own.tolerance >= 0.01 && own.tolerance <= UINT8_MAX)) ||
        own.least < 0) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "segmenting needs either a path or an image, a tolerance from 0.01 to 255, "
                        "and a least size from 1");
    }
    NCG_TRY(ncg_classic_begin(context, &ncg_segment_kind, network));
    ncg_loader loader = {.colour = true};
    ncg_source source = {path, given.file, given.file_size, image ? &given : NULL,
                         .device = context->settings.device};
    segmentation self = {context, *network, .picture = &loader.picture};
    neocog_status status = ncg_load(&loader, &source, &context->error);
    if (status == NEOCOG_OK && (double)loader.width * loader.height > MOST_PIXELS) {
        status = ncg_fail(&context->error, NEOCOG_ERROR_LIMIT,
                          "%d by %d pixels is past the limit of %d megapixels; make it smaller",
                          loader.width, loader.height, MOST_PIXELS / 1000000);
    }
    if (status == NEOCOG_OK) {
        drop_colour(&loader.picture);
        status = segment(&self, &own);
    } else {
        ncg_set_error(&context->error, "%s: %s", path ? path : "the image", context->error.text);
    }
    ncg_arena_release(&self.arena);
    ncg_loader_release(&loader);
    return ncg_classic_end(context, status, network);
}

/* Each region in its mean colour, or else in a colour of its own. False without memory. */
static bool paint(const neocog_classic *network, bool means_shown, ncg_picture *picture)
{
    size_t height, width, channels;
    const float *labels = neocog_classic_array(network, "regions", &height, &width);
    const float *means = neocog_classic_array(network, "means", NULL, &channels);
    if (!ncg_picture_shape(picture, (int)width, (int)height, means_shown ? (int)channels : 3)) {
        return false;
    }
    uint8_t *sample = picture->pixels;
    for (size_t i = 0; i < width * height; i++) {
        size_t label = (size_t)labels[i];
        for (size_t k = 0; k < (size_t)picture->channels; k++) {
            /* Steps of an irrational share of the range keep any few regions far apart. */
            double share = fmod(
                ((double)label + 1) * (double[]){0.819, 0.671, 0.55}[k % 3] + 0.3 * (double)k, 1);
            *sample++ =
                (uint8_t)(means_shown ? means[label * channels + k] + 0.5 : 40 + 200 * share);
        }
    }
    return true;
}

neocog_status neocog_segment_write(neocog_context *context, const neocog_classic *network,
                                   const char *path)
{
    if (network->kind != &ncg_segment_kind) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "%s: a network of the kind %s has no regions", path, network->kind->name);
    }
    ncg_picture picture = {0};
    neocog_status status = paint(network, true, &picture)
                               ? ncg_write_picture(context, &picture, path)
                               : ncg_fail_memory(&context->error);
    ncg_picture_release(&picture);
    return status;
}

static neocog_status plot(neocog_context *context, const neocog_classic *network, const char *path)
{
    char heading[64];
    double regions = neocog_classic_figure(network, "regions");
    snprintf(heading, sizeof heading, "Integrate-and-fire cells: %.0f region%s", regions,
             regions > 1 ? "s" : "");
    ncg_picture pictures[2] = {0};
    ncg_plot page;
    neocog_status status = paint(network, true, &pictures[0]) && paint(network, false, &pictures[1])
                               ? ncg_plot_begin(context, &page, heading, 2, 2)
                               : ncg_fail_memory(&context->error);
    for (int k = 0; status == NEOCOG_OK && k < 2; k++) {
        ncg_plot_panel(&page,
                       (ncg_axes){k ? "Each in a colour of its own" : "Each in its mean colour",
                                  .x = {0, pictures[k].width}, .y = {0, pictures[k].height},
                                  .square = true, .bare = true});
        ncg_plot_picture(&page, &pictures[k]);
    }
    if (status == NEOCOG_OK) {
        size_t steps;
        const float *activity = neocog_classic_array(network, "activity", &steps, NULL);
        ncg_interval range = ncg_interval_of(activity, steps);
        ncg_plot_panel(&page, (ncg_axes){"A burst for each region",
                                         "step",
                                         "cells firing",
                                         {0, (double)steps - 1},
                                         ncg_interval_around(range, range),
                                         .columns = 2});
        ncg_plot_line(&page, NULL, activity, steps, ncg_ink_colour(NCG_BLUE));
        status = ncg_plot_finish(&page, path);
    }
    ncg_picture_release(&pictures[0]);
    ncg_picture_release(&pictures[1]);
    return status;
}

const ncg_classic_kind ncg_segment_kind = {"segment", .plot = plot};
