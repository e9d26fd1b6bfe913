/* Adding faces that were found and embedded elsewhere. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/half.h"
#include "neocog/album/network.h"
#include "neocog/album/outcome.h"
#include "neocog/algebra/algebra.h"
#include "neocog/network/network.h"

/* A new album takes its cuts from the default network's description, and needs no weights. */
static void describe_network(neocog_album *album, size_t features)
{
    ncg_album_settings settings;
    ncg_read_settings(album, &settings);
    ncg_error *error = &album->context->error;
    ncg_buffer text = {0};
    ncg_face_network *network = NULL;
    if (ncg_sql_keep(album, ncg_read_description(settings.network, &text, error)) == NEOCOG_OK &&
        ncg_sql_keep(album, ncg_face_network_compile((const char *)text.data, settings.network,
                                                     &network, error)) == NEOCOG_OK) {
        ncg_sql(album,
                "UPDATE album SET network = ?1, features = ?2, threshold = ?3, deviation = ?4",
                ncg_text(settings.network), ncg_integer((int64_t)features),
                ncg_real(network->threshold), ncg_real(network->deviation));
    }
    ncg_face_network_free(network);
    ncg_buffer_release(&text);
}

/* Gives the photo's number, and its date's. */
static int64_t add_photo(neocog_album *album, const neocog_album_given_face *face, int64_t *taken)
{
    char real[PATH_MAX];
    const char *path = realpath(face->file, real) ? real : face->file;
    ncg_file_state state = {0};
    ncg_file_state_of(path, &state);
    char date[NCG_DATE_BYTES];
    ncg_date_of_time(state.modified, date);
    if (face->date) {
        char given[NCG_DATE_BYTES];
        ncg_read_date(album, face->date, given);
        memcpy(date, "0000-01-01T00:00:00", sizeof date);
        memcpy(date, given, strnlen(given, sizeof date - 1));
    }
    *taken = ncg_date_number(date);
    if (ncg_sql(album, "SELECT 1 FROM files WHERE path = ?1", ncg_text(path)).value) {
        ncg_sql_fail(album, NEOCOG_ERROR_DATA,
                     "it has %s already; give all of a file's faces in a row, and once", path);
    }
    int64_t photo =
        ncg_sql(album, "INSERT INTO photos (size, width, height, taken) VALUES (?1, ?2, ?3, ?4)",
                ncg_integer(state.size), ncg_integer(face->width), ncg_integer(face->height),
                ncg_text(date))
            .id;
    ncg_store_file(album, path, state, photo, NULL);
    return photo;
}

static void add_face(neocog_album *album, const neocog_album_given_face *given, size_t features,
                     int64_t photo, int64_t taken)
{
    float vector[NCG_MAX_VECTOR];
    uint16_t halves[NCG_MAX_VECTOR];
    memcpy(vector, given->vector, features * sizeof *vector);
    if (!isfinite(ncg_normalise(vector, features)) ||
        !(given->quality >= 0 && given->quality <= 1)) {
        ncg_sql_fail(album, NEOCOG_ERROR_ARGUMENT,
                     "a vector holds NaN or infinity, or a quality is not from 0 to 1; mend it");
        return;
    }
    for (size_t i = 0; i < features; i++) {
        halves[i] = ncg_half_from_float(vector[i]);
    }
    ncg_outcome_face face = {.box = given->box, .quality = given->quality};
    ncg_store_face_data(album, ncg_insert_face(album, photo, taken, &face, false),
                        ncg_blob(halves, features * sizeof *halves),
                        ncg_blob(given->thumbnail, given->thumbnail ? given->thumbnail_size : 0));
}

neocog_status neocog_album_add(neocog_context *context, neocog_album *album,
                               const neocog_album_given_face *faces, size_t count,
                               size_t vector_length)
{
    bool sound = vector_length >= 2 && vector_length <= NCG_MAX_VECTOR;
    for (size_t i = 0; sound && i < count; i++) {
        sound =
            faces && faces[i].file && faces[i].vector && faces[i].width > 0 && faces[i].height > 0;
    }
    if (!sound) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "each face needs a file, its photo's size, and a vector of 2 to %d numbers",
                        NCG_MAX_VECTOR);
    }
    NCG_TRY(ncg_sql_begin(context, album, NCG_WRITING));
    int64_t features = ncg_sql(album, "SELECT features FROM album").value;
    if (features == 0) {
        describe_network(album, vector_length);
    } else if (features != (int64_t)vector_length) {
        ncg_sql_fail(album, NEOCOG_ERROR_ARGUMENT,
                     "its vectors have %lld numbers, not %zu; give those of its network",
                     (long long)features, vector_length);
    }
    int64_t photo = 0;
    int64_t taken = 0;
    for (size_t i = 0; i < count && album->status == NEOCOG_OK; i++) {
        if (i == 0 || strcmp(faces[i].file, faces[i - 1].file) != 0) {
            photo = add_photo(album, &faces[i], &taken);
        }
        add_face(album, &faces[i], vector_length, photo, taken);
    }
    return ncg_sql_end(album, NEOCOG_OK);
}
