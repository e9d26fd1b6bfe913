#include "neocog/picture/gpu_photo.h"

#include <stdlib.h>

#include "neocog/picture/exposure.h"

static bool is_only_on_gpu(const ncg_gpu_photo *photo, const ncg_picture *picture)
{
    return photo && picture && picture == photo->picture && !photo->on_host;
}

void ncg_gpu_photo_reset(ncg_gpu_photo *photo, ncg_picture *picture)
{
    if (photo) {
        photo->picture = picture;
        photo->on_gpu = false;
        photo->on_host = true;
    }
}

neocog_status ncg_gpu_photo_fetch(ncg_gpu_photo *photo, const neocog_box *box, ncg_error *error)
{
    if (!photo || !is_only_on_gpu(photo, photo->picture)) {
        return NEOCOG_OK;
    }
    const ncg_picture *picture = photo->picture;
    neocog_box part = box ? *box : ncg_whole_view(picture).box;
    uint8_t *first = ncg_picture_at(picture, part.x, part.y);
    NCG_TRY(ncg_gpu_copy(&photo->queue, first, photo->pixels.data + (first - picture->pixels),
                         (size_t)picture->width * picture->channels,
                         (size_t)part.width * picture->channels, (size_t)part.height, error));
    photo->on_host = !box;
    return NEOCOG_OK;
}

neocog_status ncg_gpu_photo_send(ncg_gpu_photo *photo, const ncg_picture *picture,
                                 const uint8_t **pixels, ncg_error *error)
{
    bool is_photo = picture == photo->picture;
    ncg_gpu_buffer *buffer = is_photo ? &photo->pixels : &photo->other;
    if (!is_photo || !photo->on_gpu) {
        size_t bytes = ncg_picture_bytes(picture);
        NCG_TRY(ncg_gpu_reserve(&photo->queue, buffer, bytes, error));
        NCG_TRY(ncg_gpu_copy(&photo->queue, buffer->data, picture->pixels, bytes, bytes, 1, error));
        photo->on_gpu |= is_photo;
    }
    *pixels = buffer->data;
    return NEOCOG_OK;
}

ncg_gpu_view ncg_gpu_view_of(const ncg_view *view, const uint8_t *pixels)
{
    int channels = view->source->channels;
    int stride = view->source->width * channels;
    return (ncg_gpu_view){pixels + (size_t)view->box.y * stride + (size_t)view->box.x * channels,
                          stride,
                          channels,
                          {view->box.width, view->box.height},
                          {view->shrunk.width, view->shrunk.height},
                          {view->size.width, view->size.height},
                          {(float)view->first[0], (float)view->first[1]},
                          {(float)view->across[0], (float)view->across[1]},
                          {(float)view->down[0], (float)view->down[1]}};
}

neocog_status ncg_gpu_photo_draw(ncg_gpu_photo *photo, ncg_warper *warper, const ncg_view *view,
                                 ncg_picture *target, ncg_error *error)
{
    if (!is_only_on_gpu(photo, view->source)) {
        return ncg_draw_view(warper, view, target) ? NEOCOG_OK : ncg_fail_memory(error);
    }
    size_t bytes = ncg_picture_bytes(target);
    ncg_gpu_view there = ncg_gpu_view_of(view, photo->pixels.data);
    NCG_TRY(ncg_gpu_reserve(&photo->queue, &photo->other, bytes, error));
    NCG_TRY(ncg_gpu_draw(&photo->queue, &there, target->channels, photo->other.data, error));
    return ncg_gpu_copy(&photo->queue, target->pixels, photo->other.data, bytes, bytes, 1, error);
}

/* Few photos are dark, so the GPU only shows a grid of its pixels, and the host does the rest. */
neocog_status ncg_gpu_photo_brighten(ncg_gpu_photo *photo, ncg_picture *picture, ncg_error *error)
{
    if (is_only_on_gpu(photo, picture)) {
        uint8_t pixels[NCG_EXPOSURE_SIDE * NCG_EXPOSURE_SIDE * 3];
        ncg_view view = ncg_exposure_grid(picture);
        ncg_picture grid = {pixels, view.size.width, view.size.height,
                            .channels = picture->channels};
        NCG_TRY(ncg_gpu_photo_draw(photo, NULL, &view, &grid, error));
        if (!ncg_is_dark(&grid)) {
            return NEOCOG_OK;
        }
        NCG_TRY(ncg_gpu_photo_fetch(photo, NULL, error));
    }
    ncg_brighten(picture);
    if (photo && picture == photo->picture) {
        photo->on_gpu = false;
    }
    return NEOCOG_OK;
}

void ncg_gpu_photo_release(ncg_gpu_photo *photo)
{
    if (photo) {
        ncg_gpu_free(&photo->queue, &photo->pixels);
        ncg_gpu_free(&photo->queue, &photo->other);
        ncg_gpu_close(&photo->queue);
    }
}
