/* What this build can do on this machine. */
#include <string.h>

#include "neocog/album/album.h"
#include "neocog/algebra/algebra.h"
#include "neocog/context/context.h"
#include "neocog/dataset/name.h"
#include "neocog/fetch/fetch.h"
#include "neocog/gallery/classifiers.h"
#include "neocog/parts/pictures.h"
#include "neocog/picture/gpu_jpeg.h"
#include "neocog/tags/xmp.h"
#include "neocog/video/video.h"
#include "neocog/web/server.h"

static void list_algebra(neocog_part_fn callback, void *user)
{
    ncg_algebra algebra;
    ncg_error error;
    neocog_part part = {.kind = "library", .name = "openblas", .detail = error.text};
    if (ncg_algebra_open(&algebra, NULL, &error) == NEOCOG_OK) {
        part.available = 1;
        part.detail = ncg_algebra_library(&algebra);
    }
    callback(user, &part);
    ncg_algebra_close(&algebra);
}

static void list_unicode(neocog_part_fn callback, void *user)
{
    ncg_error error;
    neocog_part part = {.kind = "library", .name = "utf8proc"};
    part.available = ncg_load_unicode(&error) == NEOCOG_OK;
    part.detail = part.available ? "makes one name of the two spellings of an accent" : error.text;
    callback(user, &part);
}

static void list_svm(neocog_part_fn callback, void *user)
{
    ncg_error error;
    neocog_part part = {.kind = "library", .name = "liblinear"};
    part.available = ncg_load_svm(&error) == NEOCOG_OK;
    part.detail = part.available ? "fits the read-out `kind = svm`" : error.text;
    callback(user, &part);
}

static void list_downloader(neocog_part_fn callback, void *user)
{
    const ncg_downloader *downloader;
    ncg_error error;
    neocog_part part = {.kind = "library", .name = "libcurl"};
    part.available = ncg_load_downloader(&downloader, &error) == NEOCOG_OK;
    part.detail = part.available ? "downloads pretrained models, when you ask" : error.text;
    callback(user, &part);
}

static void list_nvjpeg(neocog_part_fn callback, void *user)
{
    const ncg_nvjpeg *nvjpeg;
    ncg_error error;
    neocog_part part = {.kind = "library", .name = "nvjpeg"};
    part.available = ncg_nvjpeg_load(&nvjpeg, &error) == NEOCOG_OK;
    part.detail = part.available ? "decodes large JPEG photos on the GPU" : error.text;
    callback(user, &part);
}

static void list_tags_and_video(neocog_part_fn callback, void *user)
{
    const ncg_xmp_library *xmp;
    ncg_error error;
    neocog_part part = {.kind = "library", .name = "exempi"};
    part.available = ncg_load_xmp_library(&xmp, &error) == NEOCOG_OK;
    part.detail = part.available ? "reads and writes the names in photos' XMP tags" : error.text;
    callback(user, &part);
    const ncg_video_library *video;
    part.name = "libav";
    part.available = ncg_load_video_library(&video, &error) == NEOCOG_OK;
    part.detail = part.available ? "reads video files" : error.text;
    callback(user, &part);
}

static void list_database(neocog_part_fn callback, void *user)
{
    const ncg_database *database;
    ncg_error error;
    neocog_part part = {.kind = "library", .name = "sqlite"};
    part.available = ncg_load_database(&database, &error) == NEOCOG_OK;
    part.detail = part.available ? "keeps albums" : error.text;
    callback(user, &part);
}

static void list_server(neocog_part_fn callback, void *user)
{
    const ncg_http *http;
    ncg_error error;
    neocog_part part = {.kind = "library", .name = "microhttpd"};
    part.available = ncg_load_http(&http, &error) == NEOCOG_OK;
    part.detail = part.available ? "serves an album's review page" : error.text;
    callback(user, &part);
}

void neocog_list_parts(const char *kind, neocog_part_fn callback, void *user)
{
    ncg_list_backend_parts(kind, callback, user);
    ncg_list_picture_parts(kind, callback, user);
    if (!kind || strcmp(kind, "library") == 0) {
        list_algebra(callback, user);
        list_unicode(callback, user);
        list_svm(callback, user);
        list_downloader(callback, user);
        list_database(callback, user);
        list_server(callback, user);
        list_nvjpeg(callback, user);
        list_tags_and_video(callback, user);
    }
}
