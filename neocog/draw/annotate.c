/* A picture with a box and a name on each face. */
#include <math.h>

#include "neocog/context/context.h"
#include "neocog/draw/draw.h"
#include "neocog/picture/load.h"
#include "neocog/picture/write.h"
#include "neocog/video/video.h"

enum { MAX_DRAWN_PIXELS = 65000000, LEAST_TEXT = 10 };

static const ncg_colour KNOWN = {0, 122, 77};
static const ncg_colour UNKNOWN = {191, 77, 0};
static const ncg_colour WHITE = {255, 255, 255};

static int reduce_for_drawing(const void *user, int width, int height)
{
    (void)user;
    return (double)width * height > MAX_DRAWN_PIXELS ? 2 : 1;
}

/* The part of a box that is in the picture, in the pixels of the picture as it was loaded. */
static neocog_box scale_box(const ncg_loader *loader, neocog_box box)
{
    double scale = (double)loader->picture.width / loader->width;
    int left = (int)(fmax(box.x, 0) * scale);
    int top = (int)(fmax(box.y, 0) * scale);
    return (neocog_box){left, top,
                        (int)(fmin((double)box.x + box.width, loader->width) * scale) - left,
                        (int)(fmin((double)box.y + box.height, loader->height) * scale) - top};
}

/* Under the box, and inside the picture. */
static void draw_label(ncg_pen *pen, ncg_picture *picture, neocog_box box, const char *text,
                       ncg_colour colour)
{
    int side = NCG_MAX(picture->width, picture->height);
    int size = NCG_MAX(NCG_MAX(NCG_MIN(box.width / 6, side / 25), side / 90), LEAST_TEXT);
    int padding = size / 4;
    ncg_text_place place = {.size = size, .room = picture->width - 2 * padding, .colour = WHITE};
    neocog_box label = {.width = ncg_draw_text(pen, NULL, text, place) + 2 * padding,
                        .height = size + 2 * padding};
    label.x = NCG_MIN(box.x, picture->width - label.width);
    label.y = NCG_MIN(box.y + box.height, picture->height - label.height);
    ncg_fill(picture, label, colour);
    place.x = label.x + padding;
    place.baseline = label.y + padding + size * 17 / 20;
    ncg_draw_text(pen, picture, text, place);
}

/* The labels come after all the frames, so that no line runs through one. */
static void draw_faces(ncg_pen *pen, ncg_loader *loader, const neocog_model *model,
                       const neocog_result *result)
{
    ncg_picture *picture = &loader->picture;
    int line = 1 + NCG_MAX(picture->width, picture->height) / 500;
    for (int labels = 0; labels < (model ? 2 : 1); labels++) {
        for (size_t i = 0; i < result->face_count; i++) {
            const neocog_face *face = result->faces[i];
            if (face->time != result->time) {
                continue; /* a track of another part of the video */
            }
            const char *name = model ? neocog_model_name(model, face->person) : NULL;
            ncg_colour colour = name || !model ? KNOWN : UNKNOWN;
            neocog_box box = scale_box(loader, face->box);
            if (labels) {
                draw_label(pen, picture, box, name ? name : "unknown", colour);
            } else {
                ncg_draw_frame(picture, box, line, colour);
            }
        }
    }
}

/* The scan has let a video's frame go by now, so it is decoded again. */
static neocog_status load_result(ncg_loader *loader, const neocog_result *result, const char *name,
                                 ncg_error *error)
{
    if (result->is_video) {
        loader->width = result->width;
        loader->height = result->height;
        return ncg_video_frame_at(result->file, result->time, &loader->picture, error);
    }
    neocog_status status = ncg_load(loader, result->source, error);
    return status == NEOCOG_OK ? status : ncg_fail(error, status, "%s: %s", name, error->text);
}

neocog_status neocog_annotate(neocog_context *context, const neocog_model *model,
                              const neocog_result *result, const char *path)
{
    ncg_error *error = &context->error;
    if (!result || !path || !(result->source || result->is_video) || result->status != NEOCOG_OK) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "neocog_annotate needs a path, and a scan's result that did not fail");
    }
    ncg_pen pen = {0};
    ncg_loader loader = {.colour = true, .reduction = reduce_for_drawing};
    neocog_status status = model ? ncg_pen_open(&pen, error) : NEOCOG_OK;
    if (status == NEOCOG_OK) {
        status = load_result(&loader, result, result->file ? result->file : path, error);
    }
    if (status == NEOCOG_OK) {
        draw_faces(&pen, &loader, model, result);
        status = ncg_write_picture(context, &loader.picture, path);
    }
    ncg_loader_release(&loader);
    ncg_pen_release(&pen);
    return status;
}
