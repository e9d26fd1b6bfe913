/* Taking names from a photo's tags.
 *
 * A tag never overrules an answer. The album's own sidecars come back this way, with names that the
 * user may since have changed, rejected, undone or had forgotten. */
#include "neocog/album/outcome.h"

/* With a person as ?2 and the checksum of a name as ?3, for the row of `faces` at hand. */
#define REFUSES_THEM                                                                               \
    " (state =" SQL_FORGOTTEN "OR" SQL_HAD_THE_NAME "OR EXISTS (SELECT 1 FROM rejections "         \
    "WHERE face = faces.id AND rejections.person = ?2)) "

/* `face` is 0 for a tag that overlaps none. Returns whether the name is new there. */
static bool take_tag(neocog_album *album, int64_t photo, const ncg_tag *tag, int64_t face)
{
    int64_t person = ncg_follow_name(album, tag->name);
    ncg_parameters about = NCG_PARAMETERS(ncg_integer(face ? face : photo), ncg_integer(person),
                                          ncg_integer(ncg_name_checksum(tag->name)));
    bool refused =
        face ? ncg_sql_run(album,
                           "SELECT state =" SQL_IGNORED "OR" REFUSES_THEM "OR "
                           "(state =" SQL_CONFIRMED "AND (person = ?2 OR NOT by_tag)) "
                           "FROM faces WHERE id = ?1",
                           about)
                   .value
             : tag->box.width == 0 &&
                   ncg_sql_run(album,
                               "SELECT 1 FROM faces WHERE photo = ?1 AND (" REFUSES_THEM "OR "
                               "(state =" SQL_CONFIRMED "AND +person = ?2))",
                               about)
                       .value;
    if (refused || !ncg_is_good_name(tag->name)) {
        return false;
    }
    person = person ? person : ncg_add_person(album, tag->name);
    face = face ? face : ncg_insert_box(album, photo, tag->box);
    ncg_sql(album,
            "UPDATE faces SET state =" SQL_CONFIRMED ", person = ?2, by_tag = 1, score = NULL "
            "WHERE id = ?1",
            ncg_integer(face), ncg_integer(person));
    return true;
}

typedef struct {
    ncg_arena arena;
    ncg_tag *tags;
    int *face_of;
    int64_t *ids;
} pairing;

static void pair_tags(neocog_album *album, int64_t photo, const ncg_outcome *outcome, pairing *self)
{
    size_t most =
        (size_t)ncg_sql(album, "SELECT count(*) FROM faces WHERE photo = ?1", ncg_integer(photo))
            .value;
    neocog_box *boxes = NCG_TAKE(&self->arena, neocog_box, most + 1);
    self->ids = NCG_TAKE(&self->arena, int64_t, most + 1);
    self->tags = NCG_TAKE(&self->arena, ncg_tag, outcome->tag_count);
    self->face_of = NCG_TAKE(&self->arena, int, outcome->tag_count);
    if (self->arena.failed) {
        ncg_sql_judge(album, NCG_SQL_NO_MEMORY);
        return;
    }
    size_t count = 0;
    for (ncg_query rows = ncg_select(album,
                                     "SELECT id, x, y, width, height FROM faces "
                                     "WHERE photo = ?1 AND width > 0 LIMIT ?2",
                                     ncg_integer(photo), ncg_integer((int64_t)most));
         ncg_next_row(&rows); count++) {
        self->ids[count] = rows.at[0].integer;
        boxes[count] = ncg_box_at(rows.at + 1);
    }
    const ncg_outcome_tag *tags = ncg_part_of(outcome, outcome->tags_at);
    for (size_t i = 0; i < outcome->tag_count; i++) {
        self->tags[i] = (ncg_tag){ncg_part_of(outcome, tags[i].name_at), .box = tags[i].box};
    }
    ncg_match_tags(self->tags, outcome->tag_count, boxes, count, self->face_of);
}

static void store_date(neocog_album *album, int64_t photo, const char *taken)
{
    ncg_sql_value id = ncg_integer(photo);
    if (taken[0] && ncg_sql(album, "UPDATE photos SET taken = ?2 WHERE id = ?1 AND taken != ?2", id,
                            ncg_text(taken))
                        .changes) {
        ncg_sql(album,
                "UPDATE faces SET taken = ?2, fresh = max(fresh," SQL_AWAITS_SUGGESTION ") "
                "WHERE photo = ?1",
                id, ncg_integer(ncg_date_number(taken)));
    }
}

size_t ncg_store_tags(neocog_album *album, int64_t photo, ncg_album_file *file,
                      const ncg_outcome *outcome, bool may_wait)
{
    pairing self = {0};
    size_t count = outcome->tag_count;
    if (count > 0) {
        pair_tags(album, photo, outcome, &self);
        count = self.arena.failed ? 0 : count;
    }
    bool waits = false;
    for (size_t i = 0; i < count; i++) {
        waits |= may_wait && self.face_of[i] < 0 && self.tags[i].box.width > 0;
    }
    size_t taken = 0;
    /* Those with a box come first: a name on the whole photo adds nothing to one on a face. */
    for (size_t i = 0; !waits && i < 2 * count; i++) {
        const ncg_tag *tag = &self.tags[i % count];
        int face = self.face_of[i % count];
        if ((tag->box.width > 0) == (i < count)) {
            taken += take_tag(album, photo, tag, face < 0 ? 0 : self.ids[face]);
        }
    }
    ncg_arena_release(&self.arena);
    store_date(album, photo, outcome->taken);
    file->tags_are_old = waits;
    if (waits) {
        ncg_sql(album, "UPDATE photos SET stale = 1 WHERE id = ?1", ncg_integer(photo));
    } else {
        ncg_sql(album, "UPDATE files SET tags_stamp = ?2 WHERE path = ?1 AND tags_stamp != ?2",
                ncg_text(file->path), ncg_integer((int64_t)file->tags_stamp));
    }
    return taken;
}
