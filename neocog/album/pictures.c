/* An album's pictures: thumbnails, which it holds, and previews, which it makes from the files. */
#include "neocog/album/pictures.h"

#include <math.h>
#include <stdio.h>

#include "neocog/album/album.h"
#include "neocog/picture/load.h"
#include "neocog/picture/shrink.h"
#include "neocog/picture/write.h"
#include "neocog/video/video.h"

enum { THUMBNAIL_SIDE = 96, THUMBNAIL_QUALITY = 75, PREVIEW_QUALITY = 85 };
enum { USUAL_PREVIEW_SIDE = 1600, MAX_PREVIEW_SIDE = 8192 };

static bool add_shrunk(ncg_buffer *jpeg, const ncg_picture *picture, neocog_box part, int side,
                       int quality)
{
    double scale = fmin((double)side / NCG_MAX(part.width, part.height), 1);
    ncg_picture small = {0};
    ncg_buffer scratch = {0};
    bool done = ncg_picture_shape(&small, (int)fmax(round(part.width * scale), 1),
                                  (int)fmax(round(part.height * scale), 1), picture->channels) &&
                ncg_shrink(&scratch, picture, part, &small) && ncg_add_jpeg(jpeg, &small, quality);
    ncg_buffer_release(&scratch);
    ncg_picture_release(&small);
    return done;
}

bool ncg_add_thumbnail(ncg_buffer *jpeg, const ncg_picture *picture, neocog_box box, double span)
{
    double side = fmax(
        fmin(span * NCG_MIN(box.width, box.height), NCG_MIN(picture->width, picture->height)), 1);
    double x = fmin(fmax(box.x + (box.width - side) / 2, 0), picture->width - side);
    double y = fmin(fmax(box.y + (box.height - side) / 2, 0), picture->height - side);
    neocog_box square = {(int32_t)x, (int32_t)y, (int32_t)side, (int32_t)side};
    return add_shrunk(jpeg, picture, square, THUMBNAIL_SIDE, THUMBNAIL_QUALITY);
}

/* An ncg_reduction_fn. */
static int reduce_to(const void *side, int width, int height)
{
    return NCG_MAX(NCG_MAX(width, height) / *(const int *)side, 1);
}

/* Leaves a picture of at least that side, if the photo has it, in the loader. */
static neocog_status load_photo(neocog_album *album, int64_t photo, int side, double time,
                                ncg_loader *loader)
{
    char path[PATH_MAX] = "";
    bool video = false;
    for (ncg_query rows = ncg_select(album,
                                     "SELECT path, video FROM photos JOIN files ON files.id = file "
                                     "WHERE photos.id = ?1",
                                     ncg_integer(photo));
         ncg_next_row(&rows);) {
        snprintf(path, sizeof path, "%s", ncg_text_of(rows.at[0]));
        video = rows.at[1].integer;
    }
    if (!path[0] || album->status != NEOCOG_OK) {
        return ncg_sql_fail(album, NEOCOG_ERROR_DATA, "it has no photo %lld; scan, and look again",
                            (long long)photo);
    }
    ncg_error *error = &album->context->error;
    if (video) {
        NCG_TRY(ncg_sql_keep(album, ncg_video_frame_at(path, time, &loader->picture, error)));
        loader->width = loader->picture.width;
        return NEOCOG_OK;
    }
    *loader = (ncg_loader){.colour = true, .reduction = reduce_to, .user = &side};
    neocog_status status = ncg_load(loader, &(ncg_source){.path = path, .listed = true}, error);
    loader->user = NULL;
    if (status != NEOCOG_OK) {
        ncg_set_error(error, "%s: %s", path, error->text);
    }
    return ncg_sql_keep(album, status);
}

/* For a box that a user or a tag gave. `at` is its photo, and the box. */
static void cut_thumbnail(neocog_album *album, const ncg_sql_value *at)
{
    ncg_loader loader = {0};
    if (load_photo(album, at[0].integer, USUAL_PREVIEW_SIDE / 2, 0, &loader) == NEOCOG_OK) {
        const ncg_picture *picture = &loader.picture;
        double scale = (double)picture->width / loader.width;
        neocog_box box = {(int32_t)(at[1].real * scale), (int32_t)(at[2].real * scale),
                          (int32_t)(at[3].real * scale), (int32_t)(at[4].real * scale)};
        box = at[3].integer > 0 ? box : (neocog_box){0, 0, picture->width, picture->height};
        album->jpeg.failed |= !ncg_add_thumbnail(&album->jpeg, picture, box, 1.3);
    }
    ncg_loader_release(&loader);
}

static neocog_status begin_picture(neocog_context *context, neocog_album *album,
                                   const uint8_t **jpeg, size_t *size)
{
    if (!jpeg || !size) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "a picture needs somewhere to put its bytes and its size");
    }
    *jpeg = NULL;
    *size = 0;
    NCG_TRY(ncg_sql_begin(context, album, NCG_READING));
    album->jpeg.size = 0;
    album->jpeg.failed = false;
    return NEOCOG_OK;
}

static neocog_status end_picture(neocog_album *album, const uint8_t **jpeg, size_t *size)
{
    ncg_sql_judge(album, album->jpeg.failed ? NCG_SQL_NO_MEMORY : NCG_SQL_DONE);
    NCG_TRY(ncg_sql_end(album, NEOCOG_OK));
    *jpeg = album->jpeg.data;
    *size = album->jpeg.size;
    return NEOCOG_OK;
}

neocog_status neocog_album_thumbnail(neocog_context *context, neocog_album *album, int64_t face,
                                     const uint8_t **jpeg, size_t *size)
{
    NCG_TRY(begin_picture(context, album, jpeg, size));
    ncg_need_face(album, face);
    for (ncg_query rows = ncg_select(album,
                                     "SELECT jpeg, photo, x, y, width, height FROM faces "
                                     "LEFT JOIN thumbnails ON face = id WHERE id = ?1",
                                     ncg_integer(face));
         ncg_next_row(&rows);) {
        if (rows.at[0].size > 0) {
            ncg_buffer_add(&album->jpeg, rows.at[0].bytes, rows.at[0].size);
        } else {
            cut_thumbnail(album, rows.at + 1);
        }
    }
    return end_picture(album, jpeg, size);
}

neocog_status neocog_album_preview(neocog_context *context, neocog_album *album, int64_t photo,
                                   int side, double time, const uint8_t **jpeg, size_t *size)
{
    NCG_TRY(begin_picture(context, album, jpeg, size));
    ncg_loader loader = {0};
    side = side > 0 ? NCG_MIN(side, MAX_PREVIEW_SIDE) : USUAL_PREVIEW_SIDE;
    if (load_photo(album, photo, side, time, &loader) == NEOCOG_OK) {
        const ncg_picture *picture = &loader.picture;
        album->jpeg.failed |=
            !add_shrunk(&album->jpeg, picture, (neocog_box){0, 0, picture->width, picture->height},
                        side, PREVIEW_QUALITY);
    }
    ncg_loader_release(&loader);
    return end_picture(album, jpeg, size);
}
