#include "neocog/parts/pictures.h"

#include <string.h>

#include "neocog/draw/draw.h"
#include "neocog/face/detector.h"
#include "neocog/fetch/pretrained.h"
#include "neocog/picture/formats.h"

static void list_formats(neocog_part_fn callback, void *user)
{
    for (size_t i = 0; i < ncg_format_count; i++) {
        const ncg_format *format = &ncg_formats[i];
        ncg_error error;
        bool available = ncg_check_format(format, &error) == NEOCOG_OK;
        callback(user, &(neocog_part){"format", format->name, available,
                                      available ? format->library : error.text, 0});
    }
}

static void list_detectors(neocog_part_fn callback, void *user)
{
    const ncg_opencv *opencv;
    ncg_error error;
    char cascade[PATH_MAX];
    bool loads = ncg_opencv_load(&opencv, &error) == NEOCOG_OK;
    bool haar = loads && ncg_find_cascade(opencv, cascade, &error) == NEOCOG_OK;
    callback(user, &(neocog_part){"detector", "haar", haar, .detail = haar ? cascade : error.text});
    char file[PATH_MAX];
    bool yunet = ncg_pretrained_find(ncg_pretrained_named(NCG_YUNET), file, &error) == NEOCOG_OK;
    callback(user,
             &(neocog_part){"detector", NCG_YUNET, yunet, .detail = yunet ? file : error.text});
}

static void list_freetype(neocog_part_fn callback, void *user)
{
    ncg_pen pen = {0};
    ncg_error error;
    bool available = ncg_pen_open(&pen, &error) == NEOCOG_OK;
    callback(user, &(neocog_part){"library", "freetype", available,
                                  .detail = available ? pen.path : error.text});
    ncg_pen_release(&pen);
}

void ncg_list_picture_parts(const char *kind, neocog_part_fn callback, void *user)
{
    if (!kind || strcmp(kind, "format") == 0) {
        list_formats(callback, user);
    }
    if (!kind || strcmp(kind, "detector") == 0) {
        list_detectors(callback, user);
    }
    if (!kind || strcmp(kind, "library") == 0) {
        list_freetype(callback, user);
    }
}
