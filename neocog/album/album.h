/* What the parts of an album share: its people, its dates and its network. schema.sql has the
 * tables. */
#ifndef NCG_ALBUM_ALBUM_H
#define NCG_ALBUM_ALBUM_H

#include "neocog/album/sql.h"
#include "neocog/tags/tags.h"

/* A face's `state` in SQL: those of neocog_album_state, and two that are never listed. */
#define SQL_UNNAMED " 1 "
#define SQL_SUGGESTED " 2 "
#define SQL_CONFIRMED " 4 "
#define SQL_IGNORED " 8 "
#define SQL_FORGOTTEN " 16 "
#define SQL_WITHDRAWN " 32 "

/* A face's `fresh`: what it awaits. */
enum { NCG_AWAITS_SUGGESTION = 1, NCG_AWAITS_GROUP = 2 };
#define SQL_AWAITS_SUGGESTION " 1 "
#define SQL_AWAITS_GROUP " 2 "

/* For the `place` and `id` of a face that is inserted, which are the same until it is grouped. */
#define SQL_NEW_FACE " (SELECT next_face FROM album), (SELECT next_face FROM album), "

/* Whether the row of `faces` at hand holds something that cannot be computed again. */
#define SQL_IS_ANSWERED                                                                            \
    " (state >=" SQL_CONFIRMED "OR pinned OR EXISTS (SELECT 1 FROM rejections WHERE face = "       \
    "faces.id)) "

neocog_status ncg_load_database(const ncg_database **database, ncg_error *error);

/* Gives a caller's structure that begins with its size as much of ours as it holds. */
void ncg_give_sized(void *theirs, const void *ours, size_t our_size);

/* From four columns: x, y, width and height. */
static inline neocog_box ncg_box_at(const ncg_sql_value *at)
{
    return (neocog_box){(int32_t)at[0].integer, (int32_t)at[1].integer, (int32_t)at[2].integer,
                        (int32_t)at[3].integer};
}

/* ---- People (people.c). All of these need a transaction, and give 0 after a failure. */

/* The person who has that name now, or 0. */
int64_t ncg_find_person(neocog_album *album, const char *name);
/* The same, but it is a failure if there is none. */
int64_t ncg_need_person(neocog_album *album, const char *name);
/* The person who has that name, or else who had it before a rename; or 0. */
int64_t ncg_follow_name(neocog_album *album, const char *name);
bool ncg_is_good_name(const char *name);
int64_t ncg_add_person(neocog_album *album, const char *name);
/* What a face's `former` holds of a name. */
int64_t ncg_name_checksum(const char *name);
/* With that as ?3: whether an answer has ever taken the name from the row of `faces` at hand. */
#define SQL_HAD_THE_NAME " instr(coalesce(former, ''), ',' || ?3 || ',') "

/* These are a failure unless it is there to be listed. */
void ncg_need_group(neocog_album *album, int64_t group);
void ncg_need_face(neocog_album *album, int64_t face);

/* ---- Dates (dates.c) */

/* Copies a date, which may stop after any of its parts, in the album's form. A failure of the
 * transaction if it is not one. */
void ncg_read_date(neocog_album *album, const char *given, char date[NCG_DATE_BYTES]);
void ncg_date_of_time(time_t time, char date[NCG_DATE_BYTES]);
/* As 20190721140359, with zeros for the parts that it lacks. */
int64_t ncg_date_number(const char *date);

/* The same in SQL, of a photo's `taken`. */
#define SQL_TAKEN " replace(replace(replace(taken, '-', ''), 'T', ''), ':', '') + 0 "

static inline int32_t ncg_day_of(int64_t date_number)
{
    return (int32_t)(date_number / 1000000);
}

/* ---- Photos (photos.c) */

typedef struct {
    uint8_t bytes[16];
} ncg_content_hash;

/* What tells whether a file has changed, without reading it. */
typedef struct {
    int64_t size, stamp;
    time_t modified;
} ncg_file_state;

/* These two return 0 or an errno value. Any thread may call them. */
int ncg_file_state_of(const char *path, ncg_file_state *state);
/* ESTALE if the file is no longer in that state. */
int ncg_hash_content(const char *path, ncg_file_state state, ncg_content_hash *hash);

/* The photo with that content, or 0. */
int64_t ncg_find_content(neocog_album *album, int64_t size, const ncg_content_hash *hash);
/* Stores that a file holds a photo, or else that it failed. */
void ncg_store_file(neocog_album *album, const char *path, ncg_file_state state, int64_t photo,
                    const char *error);
void ncg_remove_file(neocog_album *album, int64_t file);
/* Call when a photo has gained or lost a file. */
void ncg_refresh_photo(neocog_album *album, int64_t photo);

/* Adds a face that was not found, and returns its number. It is hidden until it is named. */
int64_t ncg_insert_box(neocog_album *album, int64_t photo, neocog_box box);

#endif
