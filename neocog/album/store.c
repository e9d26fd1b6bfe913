/* Storing a decoded photo, so that the answers about its earlier faces still hold.
 *
 * The earlier faces are the photo's own, if it is decoded again, and those of the photo that its
 * file held before an edit. Each new face takes over the row of the one that it matches best. If
 * another file still holds the earlier photo, it takes a copy of that row. */
#include "neocog/album/rematch.h"

typedef struct {
    neocog_album *album;
    ncg_rematch match;
    int64_t photo, before; /* `before` is 0 unless the file was edited */
    int64_t taken;
    bool before_remains; /* another file holds it, or may again */
    ncg_arena arena;
} merger;

static void load_earlier(merger *self)
{
    neocog_album *album = self->album;
    ncg_parameters photos = NCG_PARAMETERS(ncg_integer(self->photo), ncg_integer(self->before));
    size_t count =
        (size_t)ncg_sql_run(album, "SELECT count(*) FROM faces WHERE photo IN (?1, ?2)", photos)
            .value;
    self->match.earlier = NCG_TAKE(&self->arena, ncg_earlier_face, count + 1);
    size_t bytes = self->match.outcome->features * sizeof(uint16_t);
    ncg_query rows = ncg_select_with(album,
                                     "SELECT id, photo = ?1, detected," SQL_IS_ANSWERED
                                     ", x, y, width, height, start_time, end_time, "
                                     "  (SELECT vector FROM vectors WHERE face = id) "
                                     "FROM faces WHERE photo IN (?1, ?2)",
                                     photos);
    while (self->match.earlier && self->match.earlier_count < count && ncg_next_row(&rows)) {
        const ncg_sql_value *at = rows.at;
        bool has_vector = at[10].size > 0 && at[10].size >= bytes;
        self->match.earlier[self->match.earlier_count++] = (ncg_earlier_face){
            .id = at[0].integer,
            .own = at[1].integer,
            .detected = at[2].integer,
            .answered = at[3].integer,
            .box = ncg_box_at(at + 4),
            .start = at[8].real,
            .end = at[9].real,
            .vector =
                has_vector ? ncg_arena_copy(&self->arena, at[10].bytes, at[10].size, 1) : NULL,
            .match = -1};
    }
    ncg_end_rows(&rows);
    for (rows = ncg_select_with(album,
                                "SELECT threshold, deviation, width, height, file IS NOT NULL "
                                "FROM album LEFT JOIN photos ON id = ?2",
                                photos);
         ncg_next_row(&rows);) {
        self->match.threshold = rows.at[0].real;
        self->match.deviation = rows.at[1].real;
        self->match.earlier_size = (ncg_size){(int)rows.at[2].integer, (int)rows.at[3].integer};
        self->before_remains |= rows.at[4].integer != 0;
    }
}

/* The row that the new photo is to have for an earlier face. */
static int64_t take_row(const merger *self, const ncg_earlier_face *face)
{
    neocog_album *album = self->album;
    ncg_sql_value id = ncg_integer(face->id);
    if (face->own) {
        return face->id;
    }
    if (!self->before_remains) {
        ncg_sql(album, "UPDATE faces SET photo = ?2, present = 1, taken = ?3 WHERE id = ?1", id,
                ncg_integer(self->photo), ncg_integer(self->taken));
        ncg_sql(album, "UPDATE photos SET stale = 1 WHERE id = ?1", ncg_integer(self->before));
        return face->id;
    }
#define COPIED                                                                                     \
    "state, person, group_id, fresh, score, x, y, width, height, detected, by_tag, pinned, former"
    int64_t copy = ncg_sql(album,
                           "INSERT INTO faces (place, id, photo, taken," COPIED ") "
                           "SELECT" SQL_NEW_FACE "?2, ?3," COPIED " FROM faces WHERE id = ?1",
                           id, ncg_integer(self->photo), ncg_integer(self->taken))
                       .id;
    ncg_sql(album,
            "INSERT INTO rejections SELECT ?2, person, group_id, answer FROM rejections "
            "WHERE face = ?1",
            id, ncg_integer(copy));
    ncg_sql(album,
            "INSERT INTO undo_faces SELECT answer, ?2, state, person, group_id, by_tag, pinned "
            "FROM undo_faces WHERE answer IN (SELECT id FROM answers) AND face = ?1",
            id, ncg_integer(copy));
    return copy;
}

/* The parameters ?2 to ?9. */
#define FOUND_COLUMNS "x, y, width, height, quality, start_time, end_time, time"
#define FOUND_VALUES(face, in_video)                                                               \
    ncg_integer((face)->box.x), ncg_integer((face)->box.y), ncg_integer((face)->box.width),        \
        ncg_integer((face)->box.height), ncg_real((face)->quality),                                \
        (in_video) ? ncg_real((face)->start) : ncg_id(0),                                          \
        (in_video) ? ncg_real((face)->end) : ncg_id(0),                                            \
        (in_video) ? ncg_real((face)->time) : ncg_id(0)

int64_t ncg_insert_face(neocog_album *album, int64_t photo, int64_t taken,
                        const ncg_outcome_face *face, bool in_video)
{
    return ncg_sql(album,
                   "INSERT INTO faces (place, id, photo," FOUND_COLUMNS ", taken, detected, fresh) "
                   "VALUES (" SQL_NEW_FACE
                   "?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, 1," SQL_AWAITS_GROUP ")",
                   ncg_integer(photo), FOUND_VALUES(face, in_video), ncg_integer(taken))
        .id;
}

void ncg_store_face_data(neocog_album *album, int64_t face, ncg_sql_value vector,
                         ncg_sql_value thumbnail)
{
    if (vector.size > 0) {
        ncg_sql(album, "INSERT OR REPLACE INTO vectors VALUES (?1, ?2)", ncg_integer(face), vector);
    }
    if (thumbnail.size > 0) {
        ncg_sql(album, "INSERT OR REPLACE INTO thumbnails VALUES (?1, ?2)", ncg_integer(face),
                thumbnail);
    }
}

static void store_data(const merger *self, int64_t id, const ncg_outcome_face *face)
{
    const ncg_outcome *outcome = self->match.outcome;
    ncg_store_face_data(
        self->album, id,
        ncg_blob(ncg_part_of(outcome, face->vector_at), outcome->features * sizeof(uint16_t)),
        ncg_blob(ncg_part_of(outcome, face->thumbnail_at), face->thumbnail_size));
}

static void renew_face(const merger *self, const ncg_earlier_face *earlier)
{
    const ncg_outcome_face *face = &self->match.faces[earlier->match];
    int64_t id = take_row(self, earlier);
    ncg_sql(self->album,
            "UPDATE faces SET (" FOUND_COLUMNS ") = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9), "
            "  fresh = max(fresh, CASE WHEN detected THEN" SQL_AWAITS_SUGGESTION
            "ELSE" SQL_AWAITS_GROUP "END), detected = 1, "
            "  state = CASE state WHEN" SQL_WITHDRAWN "THEN" SQL_UNNAMED "ELSE state END "
            "WHERE id = ?1",
            ncg_integer(id), FOUND_VALUES(face, self->match.outcome->is_video));
    if (ncg_sql(self->album, "SELECT state !=" SQL_FORGOTTEN "FROM faces WHERE id = ?1",
                ncg_integer(id))
            .value) {
        store_data(self, id, face);
    }
}

/* An answer about a face that is not found this time stays, as a box that someone drew does. After
 * an edit it stays only if that place is still in the picture, and no other face is there. If the
 * place is unknown, it becomes a name on the whole photo. */
static void keep_answer(const merger *self, const ncg_earlier_face *face)
{
    const ncg_outcome *outcome = self->match.outcome;
    neocog_box box = ncg_place_of(&self->match, face);
    neocog_box whole = {0, 0, outcome->width, outcome->height};
    bool lost = 2 * ncg_shared_area(box, whole) < (double)box.width * box.height;
    for (size_t i = 0; i < outcome->face_count; i++) {
        lost |= !outcome->is_video && ncg_box_overlap(box, self->match.faces[i].box) > 0.3;
    }
    if (face->own || !lost) {
        ncg_geometry upright = {{whole.width, whole.height}, 1};
        neocog_box part = ncg_box_of_area(ncg_area_of_box(box, upright), upright);
        ncg_sql_value id = ncg_integer(take_row(self, face));
        ncg_sql(self->album,
                "UPDATE faces SET x = ?2, y = ?3, width = ?4, height = ?5, detected = 0, "
                "  state = CASE WHEN state <" SQL_CONFIRMED "THEN" SQL_WITHDRAWN "ELSE state END, "
                "  person = CASE WHEN state =" SQL_CONFIRMED "THEN person END, score = NULL, "
                "  group_id = NULL WHERE id = ?1",
                id, ncg_integer(part.x), ncg_integer(part.y), ncg_integer(part.width),
                ncg_integer(part.height));
        ncg_sql(self->album, "DELETE FROM vectors WHERE face = ?1", id);
    }
}

static bool was_replaced(const merger *self, const ncg_earlier_face *face)
{
    for (size_t i = 0; self->before && i < self->match.earlier_count; i++) {
        const ncg_earlier_face *other = &self->match.earlier[i];
        if (!other->own && other->match >= 0 &&
            ncg_box_overlap(face->box, self->match.faces[other->match].box) > 0.5) {
            return true;
        }
    }
    return false;
}

static void merge_earlier(merger *self)
{
    load_earlier(self);
    if (self->arena.failed || !ncg_match_earlier(&self->match)) {
        ncg_sql_judge(self->album, NCG_SQL_NO_MEMORY);
        return;
    }
    for (const ncg_earlier_face *face = self->match.earlier;
         face < self->match.earlier + self->match.earlier_count; face++) {
        if (face->match >= 0) {
            renew_face(self, face);
        } else if (face->own && (!face->answered || was_replaced(self, face))) {
            ncg_sql(self->album, "DELETE FROM faces WHERE id = ?1", ncg_integer(face->id));
        } else if (face->answered && (face->own || self->match.same_scene)) {
            keep_answer(self, face);
        }
    }
}

static int64_t insert_photo(const merger *self, const ncg_album_file *file)
{
    const ncg_outcome *outcome = self->match.outcome;
    char modified[NCG_DATE_BYTES];
    ncg_date_of_time(file->state.modified, modified);
    return ncg_sql(self->album,
                   "INSERT INTO photos (size, hash, width, height, video, taken) "
                   "VALUES (?1, ?2, ?3, ?4, ?5, coalesce(nullif(?6, ''), ?7))",
                   ncg_integer(file->state.size), ncg_blob(&outcome->hash, sizeof outcome->hash),
                   ncg_integer(outcome->width), ncg_integer(outcome->height),
                   ncg_integer(outcome->is_video), ncg_text(outcome->taken), ncg_text(modified))
        .id;
}

/* A file that was moved and had its tags edited is known by neither its path nor its content. But
 * its faces are exactly those of a photo that has gone. Returns that, or 0. */
static int64_t find_same_pixels(const merger *self)
{
    const ncg_outcome *outcome = self->match.outcome;
    int64_t photo = 0;
    for (size_t i = 0; i < outcome->face_count && !photo; i++) {
        const ncg_outcome_face *face = &self->match.faces[i];
        photo = ncg_sql(self->album,
                        "SELECT photo FROM faces CROSS JOIN vectors ON face = id "
                        "WHERE NOT present AND x = ?1 AND y = ?2 AND vector = ?3 ORDER BY id DESC",
                        ncg_integer(face->box.x), ncg_integer(face->box.y),
                        ncg_blob(ncg_part_of(outcome, face->vector_at),
                                 outcome->features * sizeof(uint16_t)))
                    .value;
    }
    return photo;
}

int64_t ncg_store_decoded(neocog_album *album, ncg_album_file *file, const ncg_outcome *outcome)
{
    merger self = {album, .match = {outcome, .faces = ncg_part_of(outcome, outcome->faces_at)}};
    int64_t known = ncg_find_content(album, file->state.size, &outcome->hash);
    int64_t held =
        ncg_sql(album, "SELECT photo FROM files WHERE path = ?1", ncg_text(file->path)).value;
    self.photo = known ? known : insert_photo(&self, file);
    self.before = held == self.photo ? 0 : held;
    if (!known && !held) {
        self.before = find_same_pixels(&self);
        self.before_remains = true;
    }
    ncg_sql_value photo = ncg_integer(self.photo);
    self.taken = ncg_sql(album, "SELECT" SQL_TAKEN "FROM photos WHERE id = ?1", photo).value;
    file->fate = held || known ? NCG_FILE_CHANGED : NCG_FILE_ADDED;
    ncg_store_file(album, file->path, file->state, self.photo, NULL);
    self.match.matched = NCG_TAKE(&self.arena, bool, outcome->face_count + 1);
    if (known || self.before) {
        merge_earlier(&self);
        ncg_sql(album, "UPDATE photos SET stale = 0 WHERE id = ?1", photo);
    }
    for (size_t i = 0; !self.arena.failed && i < outcome->face_count; i++) {
        if (!self.match.matched[i]) {
            const ncg_outcome_face *face = &self.match.faces[i];
            store_data(&self,
                       ncg_insert_face(album, self.photo, self.taken, face, outcome->is_video),
                       face);
        }
    }
    ncg_sql_judge(album, self.arena.failed ? NCG_SQL_NO_MEMORY : NCG_SQL_DONE);
    ncg_arena_release(&self.arena);
    return self.photo;
}
