#include "neocog/face/whole.h"

#include <math.h>
#include <string.h>

/* Averaging would leave steps in a picture that is enlarged, so that is interpolated, a channel at
 * a time. */
static bool enlarge(const ncg_picture *source, neocog_box part, ncg_picture *target)
{
    ncg_region region = {part.x + part.width / 2.0, part.y + part.height / 2.0, part.width,
                         part.height, 0};
    ncg_picture from = {0};
    ncg_picture to = {0};
    bool room = ncg_picture_shape(&from, source->width, source->height, 1) &&
                ncg_picture_shape(&to, target->width, target->height, 1);
    for (int channel = 0; room && channel < target->channels; channel++) {
        const uint8_t *first = source->pixels + NCG_MIN(channel, source->channels - 1);
        for (size_t i = 0; i < (size_t)from.width * (size_t)from.height; i++) {
            from.pixels[i] = first[i * (size_t)source->channels];
        }
        ncg_cut_region(&from, region, &to);
        for (size_t i = 0; i < (size_t)to.width * (size_t)to.height; i++) {
            target->pixels[i * (size_t)target->channels + channel] = to.pixels[i];
        }
    }
    ncg_picture_release(&from);
    ncg_picture_release(&to);
    return room;
}

neocog_status ncg_cut_whole(ncg_cropper *cropper, neocog_box box, neocog_box part,
                            ncg_cuttings *cuttings, ncg_error *error)
{
    const ncg_frame *frame = &cropper->rule->cropping.frame;
    ncg_loader *loader = &cropper->loader;
    double shape = (double)part.width / loader->picture.width * loader->width /
                   ((double)part.height / loader->picture.height * loader->height);
    double width = frame->width > 0 ? frame->width : fmax(round(shape * frame->height), 1);
    if (width > ncg_frame_widest(frame)) {
        return ncg_fail(error, NEOCOG_ERROR_LIMIT,
                        "it is %.4g times as wide as it is high, and this network's limit is %d; "
                        "cut it into parts",
                        shape, frame->widest / frame->height);
    }
    uint8_t *room = ncg_buffer_reserve(&cuttings->crops, ncg_frame_bytes(frame));
    ncg_found found = {box, .confidence = 1, .quality = 1};
    ncg_buffer_add(&cuttings->faces, &found, sizeof found);
    if (!room || cuttings->faces.failed) {
        return ncg_fail_memory(error);
    }
    cuttings->crops.size += ncg_frame_bytes(frame);
    ncg_picture scaled = {room + ncg_frame_header(frame), (int)width, frame->height,
                          .channels = frame->channels};
    memcpy(room, &scaled.width, ncg_frame_header(frame));
    bool done = part.width <= scaled.width && part.height < scaled.height
                    ? enlarge(&loader->picture, part, &scaled)
                    : ncg_resize(&loader->resizer, &loader->picture, part, &scaled);
    return done ? NEOCOG_OK : ncg_fail_memory(error);
}
