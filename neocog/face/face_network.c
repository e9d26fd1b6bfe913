/* A face network's description, and the life of what it compiles to. */
#include "neocog/face/face_network.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "neocog/network/description.h"
#include "neocog/picture/shrink.h"

enum { LEAST_SIDE = 8 };

static const char SECTION[] = "pretrained";

ncg_face_network *ncg_face_network_hold(const ncg_face_network *network)
{
    ncg_face_network *held = (ncg_face_network *)network;
    if (held) {
        atomic_fetch_add(&held->holders, 1);
    }
    return held;
}

void ncg_face_network_free(ncg_face_network *network)
{
    if (network && atomic_fetch_sub(&network->holders, 1) == 1) {
        neocog_graph_free(network->graph);
        pthread_mutex_destroy(&network->mutex);
        ncg_arena_release(&network->arena);
        free(network);
    }
}

bool ncg_same_face_network(const ncg_face_network *one, const ncg_face_network *other)
{
    return one == other ||
           (one && other && one->features == other->features &&
            strcmp(one->text, other->text) == 0 && strcmp(one->hash.text, other->hash.text) == 0);
}

bool ncg_describes_face_network(const char *text)
{
    ncg_error unused;
    ncg_description description;
    ncg_description_open(&description, text, "", &unused);
    const ncg_description_entry *entry = description.entries;
    const ncg_description_entry *end = entry + description.entry_count;
    while (entry < end && entry->value) {
        entry++;
    }
    bool pretrained = entry < end && strcmp(entry->key, SECTION) == 0;
    ncg_description_close(&description);
    return pretrained;
}

static const char *read_path(ncg_description *description, ncg_face_network *network,
                             const char *key)
{
    const char *path = ncg_description_text(description, key);
    if (path[0] == '\0' || strlen(path) >= PATH_MAX) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, key,
                              "`%s` takes a name that `neocog fetch` lists, or a file's path", key);
    }
    return ncg_arena_string(&network->arena, path);
}

static void read_size(ncg_description *description, ncg_face_network *network)
{
    float sides[2] = {0};
    int count =
        ncg_description_numbers(description, "size", LEAST_SIDE, NCG_MAX_FRAME_SIDE, sides, 2);
    if (count < 1 || count > 2 || sides[0] != floorf(sides[0]) || sides[1] != floorf(sides[1])) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, "size",
                              "`size` takes the input's width and height, in whole pixels");
    }
    network->frame.width = (int)sides[0];
    network->frame.height = (int)sides[count == 2];
}

/* One number serves every plane. */
static void read_by_plane(ncg_description *description, const char *key, double least, int planes,
                          float values[3])
{
    int count = ncg_description_numbers(description, key, least, 1e4, values, 3);
    if (count == 1) {
        values[1] = values[2] = values[0];
    } else if (count != planes) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, key,
                              "`%s` takes one number, or one for each channel", key);
    }
}

static void read_points(ncg_description *description, ncg_face_network *network)
{
    float values[2 * NEOCOG_POINTS] = {0};
    int count = ncg_description_numbers(description, "points", 0, NCG_MAX_FRAME_SIDE, values,
                                        2 * NEOCOG_POINTS);
    memcpy(network->frame.points, values, sizeof values);
    bool sound = count == 2 * NEOCOG_POINTS &&
                 network->frame.points[0][0] + 1 <= network->frame.points[1][0];
    for (int i = 0; i < NEOCOG_POINTS; i++) {
        sound &= network->frame.points[i][0] <= (float)network->frame.width &&
                 network->frame.points[i][1] <= (float)network->frame.height;
    }
    if (!sound) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, "points",
                              "`points` takes x and y inside `size` for the two eyes, the nose and "
                              "the mouth's corners, each pair from the picture's left");
    }
}

static void read_input(ncg_description *description, ncg_face_network *network)
{
    enum { RGB, BGR, GREY };
    read_size(description, network);
    int order = ncg_description_choice(description, "channels", "rgb, bgr, grey");
    network->frame.channels = order == GREY ? 1 : 3;
    network->form.bgr = order == BGR;
    read_by_plane(description, "mean", -1e4, network->frame.channels, network->form.mean);
    read_by_plane(description, "spread", 1e-4, network->frame.channels, network->form.std);
    read_points(description, network);
    network->form.images = 1;
    network->form.planes = network->frame.channels;
    network->form.width = network->frame.width;
    network->form.height = network->frame.height;
}

static void read_section(ncg_description *description, ncg_face_network *network)
{
    network->weights = read_path(description, network, "weights");
    read_input(description, network);
    network->threshold = (float)ncg_description_number(description, "threshold", 0.01, 0.9999);

    network->detector = ncg_description_has(description, "detector")
                            ? read_path(description, network, "detector")
                            : NCG_YUNET;
    network->deviation = ncg_description_has(description, "deviation")
                             ? (float)ncg_description_number(description, "deviation", 1e-5, 0.5)
                             : (1 - network->threshold) / 8;
    network->mirror = !ncg_description_has(description, "mirror") ||
                      ncg_description_choice(description, "mirror", "yes, no") == 0;
    network->portrait = ncg_description_has(description, "portrait")
                            ? ncg_description_count(description, "portrait", 0, NCG_MAX_FRAME_SIDE)
                            : NEOCOG_SIDE;
}

static void read_description(ncg_description *description, ncg_face_network *network)
{
    network->name = ncg_arena_string(&network->arena, ncg_description_name(description));
    const char *section = ncg_description_next(description);
    if (!section || strcmp(section, SECTION) != 0) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, NULL,
                              "a face network's description needs [%s] here", SECTION);
        return;
    }
    read_section(description, network);
    if (ncg_description_next(description)) {
        ncg_description_fault(description, NEOCOG_ERROR_FORMAT, NULL,
                              "nothing can follow [%s]; remove this section", SECTION);
    }
}

neocog_status ncg_face_network_compile(const char *text, const char *origin,
                                       ncg_face_network **network, ncg_error *error)
{
    ncg_face_network *made = calloc(1, sizeof *made);
    *network = NULL;
    if (!made) {
        return ncg_fail_memory(error);
    }
    atomic_init(&made->holders, 1);
    pthread_mutex_init(&made->mutex, NULL);
    made->text = ncg_arena_string(&made->arena, text);
    made->path = "";

    ncg_description description;
    ncg_description_open(&description, text, origin, error);
    read_description(&description, made);
    ncg_description_close(&description);
    neocog_status status = made->arena.failed ? ncg_fail_memory(error) : description.status;
    if (status == NEOCOG_OK) {
        *network = made;
    } else {
        ncg_face_network_free(made);
    }
    return status;
}

bool ncg_shrink_face(neocog_picture face, int side, int channels, uint8_t *pixels)
{
    ncg_picture source = {(uint8_t *)face.pixels, face.width, face.height,
                          .channels = face.channels};
    ncg_picture small = {0};
    ncg_buffer scratch = {0};
    bool done = ncg_picture_shape(&small, side, side, face.channels) &&
                ncg_shrink(&scratch, &source, (neocog_box){0, 0, face.width, face.height}, &small);
    if (done) {
        ncg_convert_pixels(small.pixels, face.channels == 1 ? NEOCOG_GREY : NEOCOG_RGB,
                           (size_t)side * side, channels, pixels);
    }
    ncg_picture_release(&small);
    ncg_buffer_release(&scratch);
    return done;
}
