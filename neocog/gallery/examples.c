#include "neocog/gallery/examples.h"

#include <stdlib.h>

#include "base/random.h"
#include "neocog/gallery/views.h"
#include "neocog/model/cells.h"

/* Progress is told after about so many pixels. */
enum { BATCH_BYTES = 1 << 17, MOST_IN_BATCH = 256 };

static neocog_picture picture_at(const neocog_model *model, size_t index)
{
    size_t known = model->pictures->count;
    return index < known ? neocog_faces_picture(model->pictures, index)
                         : neocog_faces_picture(model->background, index - known);
}

static int by_width(const void *one, const void *other, void *model)
{
    size_t a = *(const size_t *)one;
    size_t b = *(const size_t *)other;
    int wider = picture_at(model, a).width - picture_at(model, b).width;
    return wider != 0 ? wider : (a > b) - (a < b);
}

static neocog_status run_batch(const ncg_examples *self, size_t first, ncg_matrix rows,
                               ncg_arena *arena)
{
    const ncg_enrolment *enrolment = &self->model->network.hierarchy.enrolment;
    neocog_picture *views = NCG_TAKE(arena, neocog_picture, rows.rows);
    for (size_t row = 0; views && row < rows.rows; row++) {
        neocog_picture own = picture_at(self->model, self->order[first + row / self->views]);
        uint8_t *pixels = NULL;
        views[row] = own;
        if (row % self->views > 0 && (pixels = ncg_arena_take(arena, ncg_pixel_bytes(own), 1))) {
            ncg_view_picture(enrolment, row % self->views, own, pixels);
            views[row].pixels = pixels;
        }
    }
    return arena->failed
               ? ncg_fail_memory(&self->context->error)
               : ncg_model_features(self->context, self->model, views, rows.rows, rows.at);
}

neocog_status ncg_examples_run(const ncg_examples *self, size_t first, ncg_matrix rows)
{
    size_t count = rows.rows / self->views;
    for (size_t done = 0, batch; done < count; done += batch) {
        NCG_TRY(ncg_progress(self->context, "enrolling", first + done, self->count));
        size_t bytes = ncg_pixel_bytes(picture_at(self->model, self->order[first + done]));
        batch = NCG_MIN(BATCH_BYTES / (bytes * self->views) + 1, MOST_IN_BATCH);
        batch = NCG_MIN(batch, count - done);
        ncg_arena arena = {0};
        neocog_status status = run_batch(
            self, first + done, ncg_rows(rows, done * self->views, batch * self->views), &arena);
        ncg_arena_release(&arena);
        NCG_TRY(status);
    }
    return ncg_progress(self->context, "enrolling", first + count, self->count);
}

neocog_status ncg_examples_start(ncg_examples *self, neocog_context *context,
                                 const neocog_model *model, size_t most)
{
    size_t features = neocog_model_features(model);
    *self = (ncg_examples){context, model, model->pictures->count + model->background->count,
                           .views = ncg_view_count(&model->network.hierarchy.enrolment)};
    self->held = NCG_MIN(self->count, most / features / self->views);
    self->order = NCG_TAKE(&self->arena, size_t, self->count);
    self->classes = NCG_TAKE(&self->arena, int32_t, self->count);
    self->rows = ncg_matrix_take(&self->arena, self->held * self->views, features);
    if (self->arena.failed) {
        return ncg_fail_memory(&context->error);
    }
    /* Pictures of one width share a compiled graph, so they run together. */
    ncg_random random = {model->seed};
    ncg_random_order(&random, self->order, self->count);
    qsort_r(self->order, self->held, sizeof *self->order, by_width, (void *)model);
    qsort_r(self->order + self->held, self->count - self->held, sizeof *self->order, by_width,
            (void *)model);
    for (size_t i = 0; i < self->count; i++) {
        self->classes[i] = neocog_faces_person(model->pictures, self->order[i]);
    }
    neocog_expect(context, self->count * self->views);
    return ncg_examples_run(self, 0, self->rows);
}
