/* A model of an album's people, from the vectors that it holds. No photo is read. */
#include <string.h>

#include "base/half.h"
#include "neocog/album/network.h"
#include "neocog/algebra/algebra.h"
#include "neocog/model/model.h"
#include "neocog/picture/load.h"

/* More of one person would only make the model larger. */
enum { MOST_FACES = 100 };

static neocog_status add_face(neocog_album *album, neocog_faces *faces, const ncg_sql_value *at,
                              ncg_loader *loader)
{
    enum { NAME, PATH, QUALITY, VECTOR, JPEG };
    size_t features = faces->network->features;
    if (at[VECTOR].size != features * sizeof(uint16_t)) {
        return ncg_sql_damaged(album, "a face's vector is not sound");
    }
    float vector[NCG_MAX_VECTOR];
    for (size_t i = 0; i < features; i++) {
        uint16_t half;
        memcpy(&half, at[VECTOR].bytes + i * sizeof half, sizeof half);
        vector[i] = ncg_half_to_float(half);
    }
    if (ncg_normalise(vector, features) == 0) {
        return NEOCOG_OK;
    }
    static const uint8_t grey = 128;
    neocog_picture portrait = {&grey, 1, 1, 1};
    ncg_error unused;
    ncg_source source = {.bytes = at[JPEG].bytes, .size = at[JPEG].size};
    if (source.size > 0 && ncg_load(loader, &source, &unused) == NEOCOG_OK) {
        const ncg_picture *picture = &loader->picture;
        portrait =
            (neocog_picture){picture->pixels, picture->width, picture->height, picture->channels};
    }
    return ncg_faces_add_aligned(album->context, faces, portrait, vector, (float)at[QUALITY].real,
                                 ncg_text_of(at[NAME]), ncg_text_of(at[PATH]));
}

/* Of many faces it takes every n-th by date, to have all of a person's
 * looks. */
static void add_faces(neocog_album *album, neocog_faces *faces, bool suggested)
{
    ncg_loader loader = {.colour = faces->network->frame.channels == 3};
    for (ncg_query rows = ncg_select(
             album,
             "SELECT name, path, quality, vector, jpeg FROM ("
             "  SELECT id AS face, photo, person, quality, count(*) OVER theirs AS total, "
             "    row_number() OVER (PARTITION BY person ORDER BY taken, id) - 1 AS place "
             "  FROM faces WHERE present AND state & ?1 AND id IN (SELECT face FROM vectors) "
             "  WINDOW theirs AS (PARTITION BY person)) AS picked "
             "CROSS JOIN vectors USING (face) JOIN people ON people.id = person "
             "JOIN photos ON photos.id = picked.photo JOIN files ON files.id = file "
             "LEFT JOIN thumbnails USING (face) "
             "WHERE place * ?2 % total < ?2 ORDER BY name, face",
             ncg_integer(NEOCOG_ALBUM_CONFIRMED | (suggested ? NEOCOG_ALBUM_SUGGESTED : 0)),
             ncg_integer(MOST_FACES));
         ncg_next_row(&rows);) {
        ncg_sql_keep(album, add_face(album, faces, rows.at, &loader));
    }
    ncg_loader_release(&loader);
    if (faces->count == 0) {
        ncg_sql_fail(album, NEOCOG_ERROR_DATA,
                     "no face in it has a name yet; give some with `neocog album name` or `serve`");
    }
}

neocog_status neocog_album_export_model(neocog_context *context, neocog_album *album,
                                        const neocog_album_export_options *options,
                                        neocog_model **model)
{
    if (!model) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "neocog_album_export_model needs somewhere to put the model");
    }
    *model = NULL;
    neocog_album_export_options ours;
    ncg_read_options(&ours, sizeof ours, options);
    ncg_album_settings settings;
    ncg_album_network network = {0};
    NCG_TRY(ncg_sql_begin(context, album, NCG_READING));
    neocog_faces *faces = NULL;
    if (ncg_open_own_network(album, &settings, &network) == NEOCOG_OK) {
        faces = network.model->pictures;
        faces->cropping.mode = settings.faces;
        faces->cropping.min_face = settings.min_face;
        if (settings.detector[0]) {
            memcpy(faces->cropping.detector, settings.detector, sizeof settings.detector);
        }
        add_faces(album, faces, ours.suggested != 0);
    }
    neocog_status status = ncg_sql_end(album, NEOCOG_OK);
    if (status == NEOCOG_OK) {
        status = neocog_train(context, faces, NULL, model);
    }
    ncg_close_network(&network);
    return status;
}
