/* Finding photos by who is in them.
 *
 * The query begins with `hits`: the faces of the people who are wanted, and those that are like the
 * given face, which count as person 0. A photo is found if its hits show enough different people.
 */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/half.h"
#include "neocog/album/arrays.h"
#include "neocog/album/listing.h"
#include "neocog/album/network.h"

/* Writes the people's numbers for an IN list, and returns how many different ones there are. */
static size_t list_people(neocog_album *album, const char *const *names, size_t count,
                          ncg_buffer *list)
{
    size_t different = 0;
    ncg_buffer_printf(list, ",");
    for (size_t i = 0; i < count; i++) {
        char item[32];
        snprintf(item, sizeof item, ",%lld,",
                 (long long)ncg_need_person(album, names ? names[i] : NULL));
        if (!list->failed && !strstr((const char *)list->data, item)) {
            ncg_buffer_printf(list, "%s", item + 1);
            different++;
        }
    }
    return different;
}

/* Writes rows for VALUES: each face that is like the vector, and its score in millionths. */
static void list_alike(neocog_album *album, const ncg_arrays *arrays, const float *vector,
                       ncg_buffer *list)
{
    ncg_arena arena = {0};
    float *scores = NCG_TAKE(&arena, float, arrays->pile.count + 1);
    float cut = 1;
    if (!scores) {
        ncg_sql_judge(album, NCG_SQL_NO_MEMORY);
    } else if (album->status == NEOCOG_OK && arrays->pile.count > 0 &&
               ncg_sql_keep(album, ncg_find_like(album->context, &arrays->pile, vector, scores,
                                                 &cut)) == NEOCOG_OK) {
        for (size_t i = 0; i < arrays->pile.count; i++) {
            if (scores[i] >= cut) {
                ncg_buffer_printf(list, ",(%u,%ld)", arrays->stored[i].id,
                                  lroundf(fminf(scores[i], 1) * 1e6F));
            }
        }
    }
    ncg_arena_release(&arena);
}

static void find_alike(neocog_album *album, const neocog_album_search *search, ncg_buffer *list)
{
    float vector[NCG_MAX_VECTOR];
    ncg_arrays arrays;
    ncg_load_arrays(album, NCG_AWAITS_GROUP, &arrays);
    ptrdiff_t index = ncg_index_of(&arrays, search->like_face);
    if (search->like) {
        ncg_embed_picture(album, search->like, vector);
    } else if (index < 0) {
        ncg_sql_fail(album, NEOCOG_ERROR_DATA,
                     "it has no face %lld that the network has seen; choose a face that was found",
                     (long long)search->like_face);
    } else {
        size_t features = arrays.pile.features;
        for (size_t i = 0; i < features; i++) {
            vector[i] = ncg_half_to_float(arrays.pile.vectors[(size_t)index * features + i]);
        }
    }
    list_alike(album, &arrays, vector, list);
    ncg_release_arrays(&arrays);
}

typedef struct {
    ncg_buffer names, without, alike;
    size_t people; /* different ones that are wanted */
} search_lists;

/* Its parameters: ?1 the states that count, ?2 from, ?3 to, ?4 a photo, ?5 and ?6 the range. */
static void write_query(ncg_buffer *sql, const neocog_album_search *search,
                        const search_lists *lists)
{
    bool like = search->like || search->like_face;
    ncg_buffer_printf(
        sql,
        "WITH alike(face, millionths) AS (VALUES (0,0)%s), "
        "hits AS (SELECT id, photo, person, coalesce(score, 1) AS rank, start_time, end_time "
        "    FROM faces WHERE person IN (0%s0) AND +present AND state & ?1 "
        "  UNION ALL SELECT id, photo, 0, 2 + millionths / 1e6, start_time, end_time "
        "    FROM alike CROSS JOIN faces ON id = face), "
        "found AS (SELECT id AS face, photo, max(rank) AS rank, start_time, end_time FROM hits "
        "  GROUP BY photo HAVING count(DISTINCT person) >= %zu) "
        "SELECT photos.id, path, width, height, taken, video ",
        lists->alike.size ? (const char *)lists->alike.data : "", (const char *)lists->names.data,
        search->any ? 1 : lists->people + like);
    ncg_buffer_printf(
        sql, "%s %s WHERE file IS NOT NULL %s%s%s",
        lists->people + like > 0 ? ", face, rank - 2 * (rank > 1), start_time, end_time "
                                   "FROM found CROSS JOIN photos ON photos.id = found.photo"
                                 : "FROM photos",
        ncg_join_files(search->copies), search->from ? "AND taken >= ?2 " : "",
        search->to ? "AND taken < ?3 || '~' " : "", search->photo ? "AND photos.id = ?4 " : "");
    if (search->without_count > 0) {
        ncg_buffer_printf(sql,
                          "AND photos.id NOT IN (SELECT photo FROM faces "
                          "WHERE person IN (0%s0) AND state & ?1) ",
                          (const char *)lists->without.data);
    }
    if (search->only) {
        ncg_buffer_printf(sql,
                          "AND NOT EXISTS (SELECT 1 FROM faces WHERE photo = photos.id "
                          "AND state <=" SQL_CONFIRMED "AND id NOT IN (SELECT id FROM hits)) ");
    }
    const char *way = search->newest_first ? "DESC" : "";
    ncg_buffer_printf(sql, "ORDER BY %s taken %s, photos.id %s LIMIT ?5 OFFSET ?6",
                      like && !search->newest_first ? "rank DESC," : "", way, way);
}

static void list_found(neocog_album *album, const neocog_album_search *search, const char *sql,
                       neocog_album_photo_fn callback, void *user)
{
    char from[NCG_DATE_BYTES] = "";
    char to[NCG_DATE_BYTES] = "";
    if (search->from) {
        ncg_read_date(album, search->from, from);
    }
    if (search->to) {
        ncg_read_date(album, search->to, to);
    }
    int states = NEOCOG_ALBUM_CONFIRMED | (search->confirmed ? 0 : NEOCOG_ALBUM_SUGGESTED);
    for (ncg_query rows = ncg_select(album, sql, ncg_integer(states), ncg_text(from), ncg_text(to),
                                     ncg_id(search->photo), ncg_limit_of(search->range),
                                     ncg_offset_of(search->range));
         ncg_next_row(&rows);) {
        const ncg_sql_value *at = rows.at;
        neocog_album_photo photo = {.photo = at[0].integer,
                                    .file = ncg_text_of(at[1]),
                                    .width = (int)at[2].integer,
                                    .height = (int)at[3].integer,
                                    .date = ncg_text_of(at[4]),
                                    .is_video = (int)at[5].integer,
                                    .face = at[6].integer,
                                    .score = (float)at[7].real,
                                    .start = at[8].real,
                                    .end = at[9].real};
        ncg_stop_if(album, callback(user, &photo));
    }
}

neocog_status neocog_album_find(neocog_context *context, neocog_album *album,
                                const neocog_album_search *search, neocog_album_photo_fn callback,
                                void *user)
{
    neocog_album_search ours;
    ncg_read_options(&ours, sizeof ours, search);
    search = &ours;
    NCG_TRY(ncg_begin_listing(context, album, callback));
    search_lists lists = {0};
    ncg_buffer sql = {0};
    lists.people = list_people(album, search->names, search->name_count, &lists.names);
    list_people(album, search->without, search->without_count, &lists.without);
    if (search->like || search->like_face) {
        find_alike(album, search, &lists.alike);
    }
    bool listed = !lists.names.failed && !lists.without.failed && !lists.alike.failed;
    if (listed) {
        write_query(&sql, search, &lists);
    }
    ncg_sql_judge(album, listed && !sql.failed ? NCG_SQL_DONE : NCG_SQL_NO_MEMORY);
    list_found(album, search, (const char *)sql.data, callback, user);
    ncg_buffer_release(&lists.names);
    ncg_buffer_release(&lists.without);
    ncg_buffer_release(&lists.alike);
    ncg_buffer_release(&sql);
    return ncg_sql_end(album, NEOCOG_OK);
}
