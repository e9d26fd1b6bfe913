/* Taking answers back, and forgetting people. */
#include <string.h>

#include "neocog/album/answers.h"
#include "neocog/album/packs.h"
#include "neocog/dataset/name.h"

typedef struct {
    const char *name;
    bool regroups; /* the others leave the groups, which a scan may have changed since, alone */
} answer_kind;

static answer_kind last_answer(neocog_album *album, ncg_sql_value *id)
{
    static const answer_kind kinds[] = {{"name", false},  {"tag", false},    {"born", false},
                                        {"reject", true}, {"ignore", true},  {"split", true},
                                        {"merge", true},  {"rename", false}, {"forget", false}};
    answer_kind kind = {0};
    for (ncg_query rows =
             ncg_select(album, "SELECT id, kind FROM answers ORDER BY id DESC LIMIT 1");
         ncg_next_row(&rows);) {
        *id = rows.at[0];
        for (size_t i = 0; i < NCG_COUNT(kinds); i++) {
            kind = strcmp(kinds[i].name, ncg_text_of(rows.at[1])) == 0 ? kinds[i] : kind;
        }
    }
    if (!kind.name) {
        ncg_sql_fail(album, NEOCOG_ERROR_DATA, "there is no answer left to undo");
    }
    return kind;
}

#define AS_IT_WAS " FROM undo_faces WHERE answer = ?1 AND face = faces.id) WHERE id IN" SQL_CHOSEN

#define WAS_OPEN                                                                                   \
    " (SELECT state <" SQL_CONFIRMED "FROM undo_faces WHERE answer = ?1 AND face = faces.id) "

/* A name that a tag has given since is not the answer's, and stays. */
static size_t restore_faces(neocog_album *album, ncg_sql_value answer, bool regroups)
{
    ncg_note_former_names(album, answer);
    if (regroups) {
        ncg_sql(album, "UPDATE faces SET (group_id, pinned) = (SELECT group_id, pinned" AS_IT_WAS,
                answer);
    }
    ncg_sql(album, "DELETE FROM rejections WHERE answer = ?1", answer);
    return ncg_sql(album,
                   "UPDATE faces SET" SQL_RESCORE ", (state, person, by_tag) = (SELECT "
                   "  CASE state WHEN" SQL_SUGGESTED "THEN" SQL_UNNAMED "ELSE state END, "
                   "  CASE state WHEN" SQL_CONFIRMED "THEN person END, by_tag" AS_IT_WAS
                   "AND NOT (by_tag AND" WAS_OPEN ")",
                   answer)
        .changes;
}

/* Someone whom the answer brought in goes with it, unless a tag has named them since. */
static void restore_people(neocog_album *album, ncg_sql_value answer)
{
    ncg_sql(album,
            "UPDATE people SET became = NULL, changed = 1, "
            "  born = (SELECT born FROM undo_people WHERE answer = ?1 AND person = people.id) "
            "WHERE id IN (SELECT person FROM undo_people WHERE answer = ?1)",
            answer);
    ncg_sql(album,
            "UPDATE faces SET state =" SQL_UNNAMED ", person = NULL," SQL_RESCORE
            "WHERE person IN (SELECT person FROM undo_people WHERE answer = ?1 AND made) "
            "AND state =" SQL_SUGGESTED,
            answer);
    ncg_sql(album,
            "DELETE FROM people WHERE id IN (SELECT person FROM undo_people WHERE answer = ?1 AND "
            "made) AND NOT EXISTS (SELECT 1 FROM faces WHERE person = people.id)",
            answer);
}

neocog_status neocog_album_undo(neocog_context *context, neocog_album *album,
                                neocog_album_change *change)
{
    NCG_TRY(ncg_sql_begin(context, album, NCG_ANSWERING));
    ncg_answer answer = {.album = album};
    answer_kind kind = last_answer(album, &answer.id);
    answer.change.answer = kind.name;
    answer.change.faces = restore_faces(album, answer.id, kind.regroups);
    restore_people(album, answer.id);
    ncg_sql(album, "DELETE FROM undo_faces WHERE answer = ?1", answer.id);
    ncg_sql(album, "DELETE FROM undo_people WHERE answer = ?1", answer.id);
    ncg_sql(album, "DELETE FROM answers WHERE id = ?1", answer.id);
    NCG_TRY(ncg_end_answer(&answer, change));
    /* Whoever hoped to undo that should not lose an earlier answer instead. */
    if (kind.name && strcmp(kind.name, "forget") == 0) {
        ncg_warn(context,
                 "%s: the last answer was `forget`, which cannot be undone, so nothing has "
                 "changed; undo again to take back the answer before it",
                 album->path);
    }
    return NEOCOG_OK;
}

/* With a name as ?1: the rows that have or had it, and those of names that were changed to it. */
#define THEIR_ROWS                                                                                 \
    " (WITH RECURSIVE theirs(id) AS (SELECT id FROM people WHERE name = ?1 "                       \
    "UNION SELECT people.id FROM people JOIN theirs ON became = theirs.id) SELECT id FROM "        \
    "theirs) "
#define FORGOTTEN_FACES " (SELECT id FROM faces WHERE state =" SQL_FORGOTTEN ") "

static size_t erase_faces(neocog_album *album, ncg_sql_value name)
{
    size_t faces = ncg_sql(album,
                           "UPDATE faces SET state =" SQL_FORGOTTEN ", person = NULL, "
                           "  group_id = NULL, score = NULL, former = NULL, by_tag = 0, fresh = 0 "
                           "WHERE person IN" THEIR_ROWS,
                           name)
                       .changes;
    ncg_sql_script(album, "DELETE FROM vectors WHERE face IN" FORGOTTEN_FACES ";"
                          "DELETE FROM thumbnails WHERE face IN" FORGOTTEN_FACES ";"
                          "DELETE FROM rejections WHERE face IN" FORGOTTEN_FACES ";"
                          "DELETE FROM undo_faces WHERE face IN" FORGOTTEN_FACES);
    return faces;
}

/* A face that was theirs before a later answer is nobody's if that is undone. If the name is only
 * someone's former one, it is that person's. */
static void erase_rows(neocog_album *album, ncg_sql_value name, int64_t successor)
{
    ncg_sql(album,
            "UPDATE undo_faces SET person = ?2, "
            "  state = CASE WHEN ?2 THEN state ELSE" SQL_UNNAMED "END WHERE person IN" THEIR_ROWS,
            name, ncg_id(successor));
    ncg_sql(album, "UPDATE rejections SET person = ?2 WHERE ?2 AND person IN" THEIR_ROWS, name,
            ncg_id(successor));
    ncg_sql(album, "DELETE FROM rejections WHERE person IN" THEIR_ROWS, name);
    ncg_sql(album, "DELETE FROM undo_people WHERE person IN" THEIR_ROWS, name);
    ncg_sql(album, "DELETE FROM people WHERE id IN" THEIR_ROWS, name);
    ncg_sql_script(album, "DELETE FROM answers WHERE kind != 'forget' "
                          "AND id NOT IN (SELECT answer FROM undo_faces) "
                          "AND id NOT IN (SELECT answer FROM rejections) "
                          "AND id NOT IN (SELECT answer FROM undo_people JOIN answers ON id = "
                          "  answer WHERE kind IN ('born', 'rename') OR made);"
                          "DELETE FROM undo_people WHERE answer NOT IN (SELECT id FROM answers);"
                          "UPDATE album SET erasing = 1");
}

/* SQLite overwrites the rows that it deletes, but not the copies that it left behind when it moved
 * them. So the file is made anew, and the journal emptied. */
neocog_status ncg_finish_erasing(neocog_context *context, neocog_album *album)
{
    NCG_TRY(ncg_sql_begin(context, album, NCG_ANSWERING));
    if (ncg_sql(album, "SELECT erasing FROM album").value) {
        ncg_sql_script(album,
                       "COMMIT; PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY");
        if (ncg_sql(album, "PRAGMA wal_checkpoint(TRUNCATE)").value) {
            ncg_sql_judge(album, NCG_SQL_BUSY);
        }
        ncg_sql_script(album, "BEGIN IMMEDIATE; UPDATE album SET erasing = 0");
    }
    neocog_status status = ncg_sql_end(album, NEOCOG_OK);
    if (status != NEOCOG_OK) {
        ncg_set_error(&context->error,
                      "%s. Traces of a forgotten person may be left in the file until a scan "
                      "succeeds",
                      context->error.text);
    }
    return status;
}

neocog_status neocog_album_forget(neocog_context *context, neocog_album *album, const char *name,
                                  neocog_album_change *change)
{
    ncg_answer answer;
    NCG_TRY(ncg_begin_answer(context, album, "forget", &answer));
    int64_t successor = name && !ncg_find_person(album, name) ? ncg_follow_name(album, name) : 0;
    if (successor) {
        ncg_note(context, "that is only a former name, so the person keeps their faces");
    }
    if (successor || ncg_need_person(album, name)) {
        ncg_name room;
        ncg_sql_value normal = ncg_text(ncg_normal_name(name, &room));
        answer.change.faces = erase_faces(album, normal);
        erase_rows(album, normal, successor);
        ncg_update_packs(album);
    }
    NCG_TRY(ncg_end_answer(&answer, change));
    return ncg_finish_erasing(context, album);
}
