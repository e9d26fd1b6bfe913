/* Listing an album's people, faces and folders. */
#include "neocog/album/listing.h"

#include <stdio.h>

const char *neocog_album_state_name(neocog_album_state state)
{
    return state == NEOCOG_ALBUM_CONFIRMED   ? "confirmed"
           : state == NEOCOG_ALBUM_SUGGESTED ? "suggested"
           : state == NEOCOG_ALBUM_IGNORED   ? "ignored"
                                             : "unnamed";
}

neocog_status ncg_begin_listing(neocog_context *context, neocog_album *album, bool has_callback)
{
    return has_callback ? ncg_sql_begin(context, album, NCG_READING)
                        : ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                                   "a listing's callback is NULL; give one");
}

void ncg_stop_if(neocog_album *album, int asked)
{
    if (asked) {
        ncg_sql_fail(album, NEOCOG_CANCELLED, "stopped by the caller");
    }
}

/* Beside max(), SQLite takes a bare column from the row that has the most: here, the cover. */
#define PEOPLE                                                                                     \
    "SELECT name, 0, confirmed, suggested, cover, born FROM people JOIN ("                         \
    "  SELECT person, sum(state =" SQL_CONFIRMED ") AS confirmed, "                                \
    "    sum(state =" SQL_SUGGESTED ") AS suggested, id AS cover, max(state + quality) "           \
    "  FROM faces WHERE person IS NOT NULL AND +present GROUP BY person) ON person = people.id "
#define GROUPS                                                                                     \
    "SELECT NULL, group_id, count(*), sum(state =" SQL_SUGGESTED "), id, NULL, "                   \
    "  max(quality - state) "                                                                      \
    "FROM faces WHERE group_id IS NOT NULL AND +present AND +state <" SQL_CONFIRMED                \
    "GROUP BY group_id HAVING count(*) > sum(state =" SQL_SUGGESTED ") "

neocog_status neocog_album_people(neocog_context *context, neocog_album *album,
                                  neocog_album_listed listed, neocog_album_range range,
                                  neocog_album_person_fn callback, void *user)
{
    static const char *const queries[] = {
        "SELECT * FROM (SELECT *, 0 FROM (" PEOPLE ") UNION ALL " GROUPS ") "
        "ORDER BY name IS NULL, confirmed + suggested * (name IS NOT NULL) DESC, 1, 2 "
        "LIMIT ?1 OFFSET ?2",
        PEOPLE "ORDER BY confirmed + suggested DESC, name LIMIT ?1 OFFSET ?2",
        GROUPS "ORDER BY 3 DESC, 2 LIMIT ?1 OFFSET ?2"};
    NCG_TRY(ncg_begin_listing(context, album, callback));
    for (ncg_query rows =
             ncg_select(album, queries[(size_t)listed < NCG_COUNT(queries) ? listed : 0],
                        ncg_limit_of(range), ncg_offset_of(range));
         ncg_next_row(&rows);) {
        const ncg_sql_value *at = rows.at;
        neocog_album_person person = {
            at[0].text,    at[1].integer, (size_t)at[2].integer, (size_t)at[3].integer,
            at[4].integer, at[5].text};
        ncg_stop_if(album, callback(user, &person));
    }
    return ncg_sql_end(album, NEOCOG_OK);
}

neocog_status neocog_album_summarize(neocog_context *context, neocog_album *album,
                                     neocog_album_summary *summary)
{
    neocog_album_summary sums = {0};
    size_t *const counts[] = {&sums.confirmed, &sums.suggested,    &sums.unnamed, &sums.alone,
                              &sums.ignored,   &sums.groups,       &sums.people,  &sums.photos,
                              &sums.videos,    &sums.failed_files, &sums.answers};
    NCG_TRY(ncg_sql_begin(context, album, NCG_READING));
    for (ncg_query rows = ncg_select(
             album,
             "SELECT sum(count * (state =" SQL_CONFIRMED ")), "
             "  sum(count * (state =" SQL_SUGGESTED ")), sum(count * (state =" SQL_UNNAMED ")), "
             "  sum(count * (state =" SQL_UNNAMED "AND group_id IS NULL)), "
             "  sum(count * (state =" SQL_IGNORED ")), "
             "  sum(state =" SQL_UNNAMED "AND group_id IS NOT NULL), "
             "  (SELECT count(*) FROM people WHERE EXISTS "
             "    (SELECT 1 FROM faces WHERE person = people.id AND present = 1)), "
             "  (SELECT count(*) FROM photos) - (SELECT count(*) FROM photos WHERE gone NOT NULL), "
             "  (SELECT count(*) FROM photos WHERE video AND file IS NOT NULL), "
             "  (SELECT count(*) FROM files WHERE error IS NOT NULL), "
             "  (SELECT count(*) FROM answers), (SELECT network FROM album) "
             "FROM (SELECT group_id, present, state, count(*) AS count FROM faces "
             "  GROUP BY group_id, present, state) WHERE +present");
         ncg_next_row(&rows);) {
        for (size_t i = 0; i < NCG_COUNT(counts); i++) {
            *counts[i] = (size_t)rows.at[i].integer;
        }
        snprintf(sums.network, sizeof sums.network, "%s", ncg_text_of(rows.at[NCG_COUNT(counts)]));
    }
    sums.photos -= sums.videos;
    ncg_give_sized(summary, &sums, sizeof sums);
    return ncg_sql_end(album, NEOCOG_OK);
}

static neocog_album_face face_from(const ncg_sql_value *at)
{
    neocog_album_state state = (neocog_album_state)at[12].integer;
    return (neocog_album_face){.face = at[0].integer,
                               .photo = at[1].integer,
                               .file = ncg_text_of(at[2]),
                               .width = (int)at[3].integer,
                               .height = (int)at[4].integer,
                               .date = ncg_text_of(at[5]),
                               .box = ncg_box_at(at + 6),
                               .group = at[10].integer,
                               .person = at[11].text,
                               .state = state,
                               .score = state == NEOCOG_ALBUM_CONFIRMED ? 1 : (float)at[13].real,
                               .quality = (float)at[14].real,
                               .detected = (int)at[15].integer,
                               .in_video = at[16].type != NCG_SQL_NULL,
                               .start = at[16].real,
                               .end = at[17].real,
                               .time = at[18].real};
}

/* Where it can, it picks the range's faces first, and looks up only their files. */
static void write_face_query(ncg_buffer *sql, const neocog_album_face_query *query)
{
    static const char *const orders[] = {
        "faces.id", "faces.state = 4 DESC, faces.score DESC, faces.quality DESC, faces.id",
        "faces.taken, faces.photo, faces.id", "path, faces.id"};
    static const char range[] = " LIMIT ?6 OFFSET ?7 ";
    const char *order = orders[(size_t)query->order < NCG_COUNT(orders) ? query->order : 0];
    bool early = !query->copies && query->order != NEOCOG_ALBUM_BY_FILE;
    ncg_buffer_printf(
        sql, "SELECT faces.id, faces.photo, path, photos.width, photos.height, photos.taken, x, y, "
             "  faces.width, faces.height, group_id, name, state, score, quality, detected, "
             "  start_time, end_time, time "
             "FROM (SELECT id AS picked FROM faces WHERE +present AND state & ?1 ");
    ncg_buffer_printf(sql, "%s%s%s%s", query->person ? "AND person = ?2 " : "",
                      query->group ? "AND group_id IS ?3 " : "",
                      query->photo ? "AND photo = ?4 " : "", query->face ? "AND id = ?5 " : "");
    if (early) {
        ncg_buffer_printf(sql, "ORDER BY %s%s", order, range);
    }
    ncg_buffer_printf(sql,
                      ") CROSS JOIN faces ON faces.id = picked "
                      "CROSS JOIN photos ON photos.id = faces.photo %s "
                      "LEFT JOIN people ON people.id = person ORDER BY %s, files.id %s",
                      ncg_join_files(query->copies), order, early ? "" : range);
}

neocog_status neocog_album_faces(neocog_context *context, neocog_album *album,
                                 const neocog_album_face_query *query,
                                 neocog_album_face_fn callback, void *user)
{
    enum { USUAL = NEOCOG_ALBUM_UNNAMED | NEOCOG_ALBUM_SUGGESTED | NEOCOG_ALBUM_CONFIRMED };
    neocog_album_face_query ours;
    ncg_read_options(&ours, sizeof ours, query);
    query = &ours;
    NCG_TRY(ncg_begin_listing(context, album, callback));
    int64_t person = query->person ? ncg_need_person(album, query->person) : 0;
    if (query->group != 0 && query->group != -1) {
        ncg_need_group(album, query->group);
    }
    ncg_buffer sql = {0};
    write_face_query(&sql, query);
    ncg_sql_judge(album, sql.failed ? NCG_SQL_NO_MEMORY : NCG_SQL_DONE);
    for (ncg_query rows = ncg_select(
             album, (const char *)sql.data,
             ncg_integer(query->states ? query->states & (USUAL | NEOCOG_ALBUM_IGNORED) : USUAL),
             ncg_id(person), ncg_id(NCG_MAX(query->group, 0)), ncg_id(query->photo),
             ncg_id(query->face), ncg_limit_of(query->range), ncg_offset_of(query->range));
         ncg_next_row(&rows);) {
        neocog_album_face face = face_from(rows.at);
        ncg_stop_if(album, callback(user, &face));
    }
    ncg_buffer_release(&sql);
    return ncg_sql_end(album, NEOCOG_OK);
}

static neocog_status list_paths(neocog_context *context, neocog_album *album, const char *sql,
                                neocog_album_range range, neocog_album_path_fn callback, void *user)
{
    NCG_TRY(ncg_begin_listing(context, album, callback));
    for (ncg_query rows = ncg_select(album, sql, ncg_limit_of(range), ncg_offset_of(range));
         ncg_next_row(&rows);) {
        ncg_stop_if(album, callback(user, ncg_text_of(rows.at[0]), rows.at[1].text));
    }
    return ncg_sql_end(album, NEOCOG_OK);
}

neocog_status neocog_album_folders(neocog_context *context, neocog_album *album,
                                   neocog_album_path_fn callback, void *user)
{
    return list_paths(context, album, "SELECT path, problem FROM folders ORDER BY path",
                      (neocog_album_range){0}, callback, user);
}

neocog_status neocog_album_failures(neocog_context *context, neocog_album *album,
                                    neocog_album_range range, neocog_album_path_fn callback,
                                    void *user)
{
    return list_paths(
        context, album,
        "SELECT path, error FROM files WHERE error IS NOT NULL ORDER BY path LIMIT ?1 OFFSET ?2",
        range, callback, user);
}
