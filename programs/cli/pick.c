#include "programs/cli/pick.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "programs/cli/output.h"
#include "programs/cli/scan.h"

const cli_option cli_pick_options[] = {
    {"face", CLI_INTEGER, "N",
     "take the face that recognize gives this number: 1 is a picture's largest", .least = 1,
     .most = INT_MAX},
    {0}};

const neocog_face *cli_pick_face(const cli_session *session, const neocog_result *result)
{
    const char *file = result->file ? result->file : "-";
    size_t count = result->face_count;
    size_t wanted = cli_integer(session, "face", 1);
    if (count == 0) {
        cli_error("%s: no face was found; try a smaller --min-face, or --faces whole if the "
                  "picture is a face already",
                  file);
        return NULL;
    }
    if (wanted > count) {
        cli_error("%s: it shows %zu face%s, so there is no face %zu; check --face", file, count,
                  cli_plural(count), wanted);
        return NULL;
    }
    if (count > 1 && !cli_has(session, "face")) {
        cli_warning("%s: it shows %zu faces, and the largest was taken; --face N takes another",
                    file, count);
    }
    return result->faces[wanted - 1];
}

typedef struct {
    const cli_session *session;
    const cli_scan *scan;
    cli_picked *picked;
    bool found;
} search;

static bool copy_picture(neocog_picture picture, neocog_picture *copy)
{
    size_t bytes = (size_t)picture.width * (size_t)picture.height * (size_t)picture.channels;
    uint8_t *pixels = malloc(bytes);
    if (!pixels) {
        cli_error("out of memory: there is no room for the picture; close other programs");
        return false;
    }
    *copy = picture;
    copy->pixels = memcpy(pixels, picture.pixels, bytes);
    return true;
}

static bool keep_face(void *user, const neocog_result *result)
{
    search *wanted = user;
    if (wanted->scan->pictures > 1) {
        cli_error("%s: this holds several pictures; name one", wanted->scan->inputs[0]);
        wanted->found = false;
        return false;
    }
    const neocog_face *face = result->error ? NULL : cli_pick_face(wanted->session, result);
    if (face) {
        memcpy(wanted->picked->crop, face->crop, NEOCOG_CROP_BYTES);
    }
    if (face && face->vector) {
        memcpy(wanted->picked->vector, face->vector, face->vector_length * sizeof(float));
    }
    wanted->found =
        face && (!wanted->picked->aligned || copy_picture(face->aligned, wanted->picked->aligned));
    return wanted->found;
}

bool cli_pick_from(cli_session *session, const char *path, cli_picked *picked)
{
    neocog_read_options read = cli_read_options(session);
    search wanted = {.session = session, .picked = picked};
    cli_scan scan = {.inputs = &path,
                     .input_count = 1,
                     .model = picked->vector ? session->model : NULL,
                     .options = {.size = sizeof scan.options, .read = &read},
                     .report = keep_face,
                     .user = &wanted};
    wanted.scan = &scan;
    return cli_scan_run(session, &scan) && wanted.found;
}
