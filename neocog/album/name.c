/* The answers that give names: naming, tagging and renaming. */
#include <stdlib.h>

#include "neocog/album/answers.h"

/* Keeps a person's row for `undo`. */
static void choose_person(ncg_answer *answer, int64_t person, bool made)
{
    ncg_sql(answer->album,
            "INSERT OR IGNORE INTO undo_people SELECT ?1, id, born, ?3 FROM people WHERE id = ?2",
            answer->id, ncg_integer(person), ncg_integer(made));
}

static void take_person(ncg_answer *answer, const char *name, const char *born)
{
    neocog_album *album = answer->album;
    int64_t known = ncg_find_person(album, name);
    answer->person = known ? known : ncg_add_person(album, name);
    choose_person(answer, answer->person, !known);
    if (born) {
        char date[NCG_DATE_BYTES] = "";
        if (born[0]) {
            ncg_read_date(album, born, date);
        }
        ncg_sql(album, "UPDATE people SET born = nullif(?2, ''), changed = 1 WHERE id = ?1",
                ncg_integer(answer->person), ncg_text(date));
    }
}

static void confirm_chosen(ncg_answer *answer)
{
    if (ncg_sql(answer->album,
                "SELECT 1 FROM undo_faces WHERE answer = ?1 AND state =" SQL_CONFIRMED, answer->id)
            .value) {
        ncg_note_former_names(answer->album, answer->id);
    }
    ncg_sql(answer->album,
            "UPDATE faces SET state =" SQL_CONFIRMED ", person = ?2, by_tag = 0, score = NULL "
            "WHERE id IN" SQL_CHOSEN,
            answer->id, ncg_integer(answer->person));
}

#define REJECTED_FOR_THEM                                                                          \
    " (person IS NOT ?2 AND EXISTS (SELECT 1 FROM rejections "                                     \
    "WHERE rejections.face = undo_faces.face AND rejections.person = ?2)) "

/* If all of a group's faces were rejected, naming the group can only mean those. */
static void pass_over_rejected(ncg_answer *answer)
{
    ncg_sql_value person = ncg_integer(answer->person);
    if (ncg_sql(answer->album,
                "SELECT 1 FROM undo_faces WHERE answer = ?1 AND NOT" REJECTED_FOR_THEM, answer->id,
                person)
            .value) {
        ncg_sql(answer->album, "DELETE FROM undo_faces WHERE answer = ?1 AND" REJECTED_FOR_THEM,
                answer->id, person);
    }
}

/* A face that was rejected from a group is not the person whom most of that group now is. */
static void reject_those_that_left(ncg_answer *answer)
{
    ncg_sql(answer->album,
            "WITH theirs(id) AS (SELECT group_id FROM faces WHERE present = 1 AND group_id IN ("
            "    SELECT group_id FROM rejections "
            "    INTERSECT SELECT group_id FROM undo_faces WHERE answer = ?1) "
            "  GROUP BY group_id "
            "  HAVING 2 * sum(person IS ?2 AND state =" SQL_CONFIRMED ") > count(*)) "
            "INSERT INTO rejections (face, person, answer) "
            "SELECT face, ?2, ?1 FROM rejections WHERE group_id IN theirs AND" SQL_NOT_BY_SPLIT
            "EXCEPT SELECT face, ?2, ?1 FROM rejections WHERE person = ?2",
            answer->id, ncg_integer(answer->person));
}

neocog_status neocog_album_name(neocog_context *context, neocog_album *album, const char *name,
                                const neocog_album_selection *selection, const char *born,
                                neocog_album_change *change)
{
    neocog_album_selection given;
    ncg_read_options(&given, sizeof given, selection);
    bool only_born = born && !given.face_count && !given.group && !given.person;
    ncg_answer answer;
    NCG_TRY(ncg_begin_answer(context, album, only_born ? "born" : "name", &answer));
    if (only_born) {
        ncg_need_person(album, name);
    } else {
        ncg_select_faces(&answer, selection, NCG_OPEN_FACES);
    }
    take_person(&answer, name, born);
    if (given.group) {
        pass_over_rejected(&answer);
    }
    confirm_chosen(&answer);
    reject_those_that_left(&answer);
    return ncg_end_answer(&answer, change);
}

static int64_t photo_in_file(neocog_album *album, const char *file)
{
    char real[PATH_MAX];
    const char *resolved = file && realpath(file, real) ? real : NULL;
    int64_t photo =
        ncg_sql(album, "SELECT photo FROM files WHERE path IN (?1, ?2) AND error IS NULL",
                ncg_text(file), ncg_text(resolved))
            .value;
    ncg_file_state state;
    ncg_content_hash hash;
    if (!photo && resolved && ncg_file_state_of(file, &state) == 0 &&
        ncg_hash_content(file, state, &hash) == 0) {
        photo = ncg_find_content(album, state.size, &hash);
    }
    if (!photo) {
        ncg_sql_fail(album, NEOCOG_ERROR_DATA,
                     "%s is not one of its photos; check the path, or scan its folder first",
                     file ? file : "NULL");
    }
    return photo;
}

/* Cuts a box to the photo. */
static neocog_box fit_box(neocog_album *album, int64_t photo, neocog_box box)
{
    ncg_sql_value id = ncg_integer(photo);
    int64_t width = ncg_sql(album, "SELECT width FROM photos WHERE id = ?1 AND file", id).value;
    int64_t height = ncg_sql(album, "SELECT height FROM photos WHERE id = ?1 AND file", id).value;
    neocog_box part = {.x = NCG_MAX(box.x, 0), .y = NCG_MAX(box.y, 0)};
    int64_t right = NCG_MIN((int64_t)box.x + box.width, width);
    int64_t bottom = NCG_MIN((int64_t)box.y + box.height, height);
    if (width == 0) {
        ncg_sql_fail(album, NEOCOG_ERROR_DATA, "it has no photo %lld; scan, and look again",
                     (long long)photo);
    } else if (right > part.x && bottom > part.y) {
        part.width = (int32_t)(right - part.x);
        part.height = (int32_t)(bottom - part.y);
    } else if (box.x || box.y || box.width || box.height) {
        ncg_sql_fail(album, NEOCOG_ERROR_ARGUMENT,
                     "the box holds none of the photo's %lld by %lld pixels; give x, y, width and "
                     "height inside it",
                     (long long)width, (long long)height);
    }
    return part;
}

/* The face whose box is most nearly that, or the person's name on the whole photo; else a new one.
 */
static int64_t face_at(ncg_answer *answer, int64_t photo, neocog_box box)
{
    ncg_parameters place =
        NCG_PARAMETERS(ncg_integer(photo), ncg_integer(box.x), ncg_integer(box.y),
                       ncg_integer(box.width), ncg_integer(box.height), ncg_id(answer->person));
    int64_t face = ncg_sql_run(answer->album,
                               "SELECT id FROM (SELECT *, width * height + ?4 * ?5 AS areas, "
                               "    max(min(x + width, ?2 + ?4) - max(x, ?2), 0) * "
                               "    max(min(y + height, ?3 + ?5) - max(y, ?3), 0) AS shared "
                               "  FROM faces WHERE photo = ?1 AND state <=" SQL_IGNORED ") "
                               "WHERE 3 * shared > areas OR (areas = 0 AND person = ?6) "
                               "ORDER BY 1.0 * shared / areas DESC",
                               place)
                       .value;
    return face ? face : ncg_insert_box(answer->album, photo, box);
}

neocog_status neocog_album_tag(neocog_context *context, neocog_album *album, const char *name,
                               int64_t photo, const char *file, neocog_box box, const char *born,
                               neocog_album_change *change)
{
    ncg_answer answer;
    NCG_TRY(ncg_begin_answer(context, album, "tag", &answer));
    photo = photo ? photo : photo_in_file(album, file);
    box = fit_box(album, photo, box);
    take_person(&answer, name, born);
    answer.change.face = face_at(&answer, photo, box);
    ncg_sql(album, SQL_CHOOSE "WHERE id = ?2", answer.id, ncg_integer(answer.change.face));
    confirm_chosen(&answer);
    return ncg_end_answer(&answer, change);
}

/* The old name's row stays, so that a tag that still has it means the same person. */
neocog_status neocog_album_rename(neocog_context *context, neocog_album *album, const char *name,
                                  const char *new_name, neocog_album_change *change)
{
    ncg_answer answer;
    NCG_TRY(ncg_begin_answer(context, album, "rename", &answer));
    int64_t person = ncg_need_person(album, name);
    take_person(&answer, new_name, NULL);
    ncg_sql_value from = ncg_integer(person);
    ncg_sql_value to = ncg_integer(answer.person);
    if (person != answer.person) {
        choose_person(&answer, person, false);
        ncg_sql(album, SQL_CHOOSE "WHERE person = ?2 AND state =" SQL_CONFIRMED, answer.id, from);
        confirm_chosen(&answer);
        ncg_sql(album,
                "INSERT INTO rejections (face, person, answer) "
                "SELECT DISTINCT face, ?3, ?1 FROM rejections WHERE person = ?2",
                answer.id, from, to);
        ncg_sql(album,
                "UPDATE faces SET state =" SQL_UNNAMED ", person = NULL," SQL_RESCORE
                "WHERE person = ?1",
                from);
        ncg_sql(album,
                "UPDATE people SET changed = 1, "
                "  born = coalesce(born, (SELECT born FROM people WHERE id = ?1)) WHERE id = ?2",
                from, to);
        ncg_sql(album, "UPDATE people SET became = ?2 WHERE id = ?1", from, to);
    }
    return ncg_end_answer(&answer, change);
}
