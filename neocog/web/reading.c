/* What the page may ask. Each route is one listing of neocog_album.h. */
#include "neocog/web/call.h"

enum { MAX_RECORDS = 100000, MAX_SAMPLES = 64, LEAST_SIDE = 32, MOST_SIDE = 4096 };

static int64_t bounded_argument(ncg_call *call, const char *name, int64_t least, int64_t most)
{
    int64_t number = ncg_number_argument(call, name);
    return NCG_MAX(least, NCG_MIN(number, most));
}

static neocog_album_range range_of(ncg_call *call)
{
    size_t limit = (size_t)bounded_argument(call, "limit", 0, MAX_RECORDS);
    return (neocog_album_range){(size_t)bounded_argument(call, "offset", 0, INT32_MAX),
                                limit ? limit : MAX_RECORDS};
}

static int put_missing_folder(void *json, const char *path, const char *problem)
{
    if (problem) {
        ncg_json_text(json, NULL, path);
    }
    return 0;
}

static neocog_status get_summary(ncg_call *call)
{
    neocog_album_summary summary = NEOCOG_INIT(neocog_album_summary);
    NCG_TRY(neocog_album_summarize(call->context, call->album, &summary));
    const struct {
        const char *key;
        size_t count;
    } counts[] = {{"photos", summary.photos},       {"videos", summary.videos},
                  {"people", summary.people},       {"groups", summary.groups},
                  {"confirmed", summary.confirmed}, {"suggested", summary.suggested},
                  {"unnamed", summary.unnamed},     {"alone", summary.alone},
                  {"ignored", summary.ignored},     {"answers", summary.answers}};
    ncg_buffer *json = &call->body;
    ncg_json_open(json, NULL, '{');
    ncg_json_text(json, "album", call->album_name);
    for (size_t i = 0; i < NCG_COUNT(counts); i++) {
        ncg_json_integer(json, counts[i].key, (int64_t)counts[i].count);
    }
    ncg_json_open(json, "missing_folders", '[');
    NCG_TRY(neocog_album_folders(call->context, call->album, put_missing_folder, json));
    ncg_json_close(json, ']');
    ncg_json_close(json, '}');
    return NEOCOG_OK;
}

static int put_face(void *json, const neocog_album_face *face)
{
    ncg_json_open(json, NULL, '{');
    ncg_json_integer(json, "face", face->face);
    ncg_json_integer(json, "photo", face->photo);
    ncg_json_integer(json, "group", face->group);
    ncg_json_text(json, "person", face->person);
    ncg_json_text(json, "state", neocog_album_state_name(face->state));
    ncg_json_real(json, "score", face->score);
    ncg_json_text(json, "date", face->date);
    ncg_json_integer(json, "width", face->width);
    ncg_json_integer(json, "height", face->height);
    ncg_json_open(json, "box", '[');
    const int32_t box[] = {face->box.x, face->box.y, face->box.width, face->box.height};
    for (size_t i = 0; i < NCG_COUNT(box); i++) {
        ncg_json_integer(json, NULL, box[i]);
    }
    ncg_json_close(json, ']');
    if (face->in_video) {
        ncg_json_real(json, "start", (float)face->start);
        ncg_json_real(json, "end", (float)face->end);
        ncg_json_real(json, "time", (float)face->time);
    }
    ncg_json_close(json, '}');
    return 0;
}

static neocog_status put_faces(ncg_call *call, const char *key,
                               const neocog_album_face_query *query)
{
    ncg_json_open(&call->body, key, '[');
    NCG_TRY(neocog_album_faces(call->context, call->album, query, put_face, &call->body));
    ncg_json_close(&call->body, ']');
    return NEOCOG_OK;
}

static neocog_status get_faces(ncg_call *call)
{
    neocog_album_face_query query = {
        .size = sizeof query,
        .person = ncg_argument(call->request, "person"),
        .group = ncg_number_argument(call, "group"),
        .photo = ncg_number_argument(call, "photo"),
        .states = (unsigned)bounded_argument(call, "states", 0, 2 * NEOCOG_ALBUM_IGNORED - 1),
        .order = (neocog_album_order)bounded_argument(call, "order", 0, NEOCOG_ALBUM_BY_FILE),
        .range = range_of(call)};
    NCG_TRY(ncg_check_arguments(call));
    return put_faces(call, NULL, &query);
}

typedef struct {
    ncg_call *call;
    size_t samples; /* how many of each group's faces to give */
    neocog_status status;
} people_listing;

static int put_person(void *user, const neocog_album_person *person)
{
    people_listing *self = user;
    ncg_buffer *json = &self->call->body;
    ncg_json_open(json, NULL, '{');
    ncg_json_text(json, "name", person->name);
    ncg_json_integer(json, "group", person->group);
    ncg_json_integer(json, "faces", (int64_t)person->faces);
    ncg_json_integer(json, "suggested", (int64_t)person->suggested);
    ncg_json_integer(json, "cover", person->cover);
    ncg_json_text(json, "born", person->born);
    if (person->group && self->samples > 0) {
        neocog_album_face_query query = {.size = sizeof query,
                                         .group = person->group,
                                         .states = NEOCOG_ALBUM_UNNAMED | NEOCOG_ALBUM_SUGGESTED,
                                         .range.limit = self->samples};
        self->status = put_faces(self->call, "samples", &query);
    }
    ncg_json_close(json, '}');
    return self->status != NEOCOG_OK;
}

static neocog_status list_people(ncg_call *call, neocog_album_listed listed)
{
    people_listing list = {call, (size_t)bounded_argument(call, "samples", 0, MAX_SAMPLES),
                           NEOCOG_OK};
    neocog_album_range range = range_of(call);
    NCG_TRY(ncg_check_arguments(call));
    ncg_json_open(&call->body, NULL, '[');
    neocog_status status =
        neocog_album_people(call->context, call->album, listed, range, put_person, &list);
    ncg_json_close(&call->body, ']');
    return list.status != NEOCOG_OK ? list.status : status;
}

static neocog_status get_people(ncg_call *call)
{
    return list_people(call, NEOCOG_ALBUM_PEOPLE);
}

static neocog_status get_groups(ncg_call *call)
{
    return list_people(call, NEOCOG_ALBUM_GROUPS);
}

static int put_photo(void *json, const neocog_album_photo *photo)
{
    ncg_json_open(json, NULL, '{');
    ncg_json_integer(json, "photo", photo->photo);
    ncg_json_text(json, "file", photo->file);
    ncg_json_text(json, "date", photo->date);
    ncg_json_integer(json, "width", photo->width);
    ncg_json_integer(json, "height", photo->height);
    ncg_json_integer(json, "face", photo->face);
    ncg_json_real(json, "score", photo->score);
    if (photo->is_video) {
        ncg_json_real(json, "start", (float)photo->start);
        ncg_json_real(json, "end", (float)photo->end);
    }
    ncg_json_close(json, '}');
    return 0;
}

static neocog_status get_photos(ncg_call *call)
{
    neocog_album_search search = {.size = sizeof search,
                                  .any = ncg_argument(call->request, "any") != NULL,
                                  .only = ncg_argument(call->request, "only") != NULL,
                                  .like_face = ncg_number_argument(call, "like"),
                                  .from = ncg_argument(call->request, "from"),
                                  .to = ncg_argument(call->request, "to"),
                                  .confirmed = ncg_argument(call->request, "confirmed") != NULL,
                                  .photo = ncg_number_argument(call, "photo"),
                                  .range = range_of(call)};
    search.newest_first = !search.like_face;
    search.names = ncg_arguments(call, "with", &search.name_count);
    search.without = ncg_arguments(call, "without", &search.without_count);
    NCG_TRY(ncg_check_arguments(call));
    ncg_json_open(&call->body, NULL, '[');
    NCG_TRY(neocog_album_find(call->context, call->album, &search, put_photo, &call->body));
    ncg_json_close(&call->body, ']');
    return NEOCOG_OK;
}

static neocog_status get_thumbnail(ncg_call *call)
{
    int64_t face = ncg_number_argument(call, "face");
    NCG_TRY(ncg_check_arguments(call));
    const uint8_t *jpeg;
    size_t size;
    NCG_TRY(neocog_album_thumbnail(call->context, call->album, face, &jpeg, &size));
    ncg_buffer_add(&call->body, jpeg, size);
    return NEOCOG_OK;
}

static neocog_status get_preview(ncg_call *call)
{
    int64_t photo = ncg_number_argument(call, "photo");
    int side = (int)bounded_argument(call, "side", LEAST_SIDE, MOST_SIDE);
    double time = (double)bounded_argument(call, "millisecond", 0, INT32_MAX) / 1000;
    NCG_TRY(ncg_check_arguments(call));
    const uint8_t *jpeg;
    size_t size;
    NCG_TRY(neocog_album_preview(call->context, call->album, photo, side, time, &jpeg, &size));
    ncg_buffer_add(&call->body, jpeg, size);
    return NEOCOG_OK;
}

const ncg_route ncg_reading_routes[] = {
    {"summary", NCG_JSON_TYPE, get_summary}, {"people", NCG_JSON_TYPE, get_people},
    {"groups", NCG_JSON_TYPE, get_groups},   {"faces", NCG_JSON_TYPE, get_faces},
    {"photos", NCG_JSON_TYPE, get_photos},   {"thumbnail", "image/jpeg", get_thumbnail},
    {"preview", "image/jpeg", get_preview},  {0}};
