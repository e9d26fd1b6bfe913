#include "neocog/album/network.h"

#include <stdio.h>
#include <string.h>

#include "base/checksum.h"
#include "neocog/model/embed.h"
#include "neocog/model/model.h"

void ncg_read_settings(neocog_album *album, ncg_album_settings *settings)
{
    *settings = (ncg_album_settings){.network = "resnet29"};
    for (ncg_query rows = ncg_select(album, "SELECT network, detector, face_mode, min_face "
                                            "FROM album WHERE network IS NOT NULL");
         ncg_next_row(&rows);) {
        snprintf(settings->network, sizeof settings->network, "%s", ncg_text_of(rows.at[0]));
        snprintf(settings->detector, sizeof settings->detector, "%s", ncg_text_of(rows.at[1]));
        settings->faces = (neocog_face_mode)rows.at[2].integer;
        settings->min_face = (int)rows.at[3].integer;
    }
}

neocog_status ncg_open_network(neocog_context *context, const ncg_album_settings *settings,
                               ncg_album_network *opened)
{
    if (opened->model) {
        return NEOCOG_OK;
    }
    ncg_face_network *network;
    ncg_cropping cropping;
    neocog_read_options named = {sizeof named, .network = settings->network};
    NCG_TRY(ncg_face_network_for(context, &named, &network, &cropping));
    if (!network) {
        return ncg_fail(&context->error, NEOCOG_ERROR_UNSUPPORTED,
                        "%s is a Neocognitron, which must be trained, and an album needs a "
                        "pretrained face network; use resnet29 or sface",
                        settings->network);
    }
    neocog_status status = ncg_model_new(&opened->model, &context->error);
    if (status == NEOCOG_OK) {
        ncg_model_use_face_network(opened->model, network);
        cropping.search = NCG_SEARCH_LATEST;
        opened->model->pictures->cropping = cropping;
        opened->network = network;
        opened->read = (neocog_read_options){sizeof opened->read,
                                             .faces = settings->faces,
                                             .min_face = settings->min_face,
                                             .detector = settings->detector,
                                             .like = opened->model,
                                             .labels = NEOCOG_LABELS_UNUSED};
        opened->options = (neocog_scan_options){
            sizeof opened->options,        .read = &opened->read, .vectors = 1,
            .videos = NEOCOG_VIDEOS_NAMED, .tracks = 1,           .tagged = 1};
    }
    ncg_face_network_free(network);
    return status;
}

void ncg_close_network(ncg_album_network *network)
{
    neocog_model_free(network->model);
    *network = (ncg_album_network){0};
}

/* Of all that decides a face's vector; a description's comments and thresholds do not. */
static int64_t fingerprint(const ncg_face_network *network)
{
    uint32_t sum = ncg_crc32(0, network->hash.text, strlen(network->hash.text));
    sum = ncg_crc32(sum, &network->frame, sizeof network->frame);
    sum = ncg_crc32(sum, network->form.mean, sizeof network->form.mean);
    sum = ncg_crc32(sum, network->form.std, sizeof network->form.std);
    return sum + (int64_t)network->form.bgr;
}

/* Vectors from neocog_album_add() have no fingerprint. */
static bool has_other_vectors(neocog_album *album, const ncg_album_settings *settings,
                              const ncg_face_network *network)
{
    return ncg_sql(album,
                   "SELECT coalesce(fingerprint != ?1, features != ?2 OR network != ?3) FROM album",
                   ncg_integer(fingerprint(network)), ncg_integer((int64_t)network->features),
                   ncg_text(settings->network))
        .value;
}

neocog_status ncg_open_own_network(neocog_album *album, ncg_album_settings *settings,
                                   ncg_album_network *network)
{
    ncg_read_settings(album, settings);
    NCG_TRY(album->status);
    ncg_sql_keep(album, ncg_open_network(album->context, settings, network));
    if (network->network && has_other_vectors(album, settings, network->network)) {
        ncg_sql_fail(album, NEOCOG_ERROR_DATA,
                     "its network, %s, has changed since its faces were found; scan it with "
                     "--network to find them again",
                     settings->network);
    }
    return album->status;
}

void ncg_adopt_network(neocog_album *album, const ncg_album_settings *settings,
                       const ncg_face_network *network)
{
    ncg_album_settings before;
    ncg_read_settings(album, &before);
    bool other_vectors = has_other_vectors(album, settings, network);
    if (other_vectors) {
        ncg_sql_script(album, "DELETE FROM vectors; UPDATE people SET changed = 1;"
                              "UPDATE faces SET state =" SQL_UNNAMED ", person = NULL, "
                              "  score = NULL WHERE state =" SQL_SUGGESTED ";"
                              "UPDATE faces SET fresh =" SQL_AWAITS_GROUP "WHERE NOT pinned");
    }
    if (other_vectors || before.faces != settings->faces || before.min_face != settings->min_face ||
        strcmp(before.detector, settings->detector) != 0) {
        ncg_sql(album, "UPDATE photos SET stale = 1");
    }
    ncg_sql(album,
            "UPDATE album SET network = ?1, fingerprint = ?2, features = ?3, threshold = ?4, "
            "deviation = ?5, face_mode = ?6, min_face = ?7, detector = ?8",
            ncg_text(settings->network), ncg_integer(fingerprint(network)),
            ncg_integer((int64_t)network->features), ncg_real(network->threshold),
            ncg_real(network->deviation), ncg_integer(settings->faces),
            ncg_integer(settings->min_face), ncg_text(settings->detector));
}

typedef struct {
    neocog_album *album;
    const char *path;
    float *vector;
} picture_search;

static int take_largest(void *user, const neocog_result *result)
{
    picture_search *search = user;
    ncg_error *error = &search->album->context->error;
    if (result->error) {
        ncg_sql_keep(search->album, ncg_fail(error, result->status, "%s", result->error));
    } else if (result->index > 0) {
        ncg_sql_keep(search->album,
                     ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                              "%s: this is several pictures; name one", search->path));
    } else if (result->face_count == 0) {
        ncg_sql_keep(search->album,
                     ncg_fail(error, NEOCOG_ERROR_DATA,
                              "%s: no face was found in it; try another picture", search->path));
    } else {
        const neocog_face *face = result->faces[0];
        memcpy(search->vector, face->vector, face->vector_length * sizeof *face->vector);
    }
    return 0;
}

void ncg_embed_picture(neocog_album *album, const char *path, float vector[NCG_MAX_VECTOR])
{
    ncg_album_settings settings;
    ncg_album_network network = {0};
    picture_search search = {album, path,
                             .vector = memset(vector, 0, NCG_MAX_VECTOR * sizeof *vector)};
    if (ncg_open_own_network(album, &settings, &network) == NEOCOG_OK) {
        network.read.min_face = 0;
        ncg_sql_keep(album, neocog_scan_files(album->context, NULL, &path, 1, &network.options,
                                              take_largest, &search));
    }
    ncg_close_network(&network);
}
