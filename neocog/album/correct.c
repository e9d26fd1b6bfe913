/* The answers that correct: rejecting, ignoring, splitting and merging. */
#include "neocog/album/answers.h"
#include "neocog/album/arrays.h"

/* The chosen faces lose their names. Those that were only ever a name go with it. */
static void unname_chosen(ncg_answer *answer)
{
    ncg_note_former_names(answer->album, answer->id);
    ncg_sql(answer->album,
            "UPDATE faces SET person = NULL, by_tag = 0," SQL_RESCORE ", "
            "  state = CASE WHEN detected THEN" SQL_UNNAMED "ELSE" SQL_WITHDRAWN "END "
            "WHERE id IN" SQL_CHOSEN "AND +state <=" SQL_CONFIRMED,
            answer->id);
}

/* A face that was wrongly suggested may well be in the right group: it leaves only one that is
 * that person's. */
static void leave_groups(ncg_answer *answer)
{
    ncg_sql(answer->album,
            "INSERT INTO rejections (face, group_id, answer) "
            "SELECT face, group_id, ?1 FROM undo_faces AS chosen "
            "WHERE answer = ?1 AND group_id IS NOT NULL AND (person IS NULL OR EXISTS ("
            "  SELECT 1 FROM faces WHERE group_id = chosen.group_id AND present = 1 "
            "  AND state =" SQL_CONFIRMED "AND +person = chosen.person))",
            answer->id);
    ncg_sql(answer->album,
            "UPDATE faces SET group_id = NULL, pinned = 1 WHERE id IN "
            "(SELECT face FROM rejections WHERE answer = ?1 AND group_id IS NOT NULL)",
            answer->id);
}

neocog_status neocog_album_reject(neocog_context *context, neocog_album *album,
                                  const neocog_album_selection *selection,
                                  neocog_album_change *change)
{
    ncg_answer answer;
    NCG_TRY(ncg_begin_answer(context, album, "reject", &answer));
    bool whole_group = ncg_select_faces(&answer, selection, NCG_OPEN_FACES_IF_MOST).group != 0;
    size_t named =
        whole_group ? ncg_sql(album,
                              "INSERT INTO rejections (face, person, answer) "
                              "SELECT face, person, ?1 FROM" SQL_CHOSEN ", (SELECT DISTINCT person "
                              "  FROM undo_faces WHERE answer = ?1 AND person IS NOT NULL)",
                              answer.id)
                          .changes
                    : ncg_sql(album,
                              "INSERT INTO rejections (face, person, answer) SELECT face, person, "
                              "?1 FROM undo_faces WHERE answer = ?1 AND person IS NOT NULL",
                              answer.id)
                          .changes;
    unname_chosen(&answer);
    if (!whole_group || named == 0) {
        leave_groups(&answer);
    }
    return ncg_end_answer(&answer, change);
}

neocog_status neocog_album_ignore(neocog_context *context, neocog_album *album,
                                  const neocog_album_selection *selection,
                                  neocog_album_change *change)
{
    ncg_answer answer;
    NCG_TRY(ncg_begin_answer(context, album, "ignore", &answer));
    ncg_select_faces(&answer, selection, NCG_OPEN_FACES);
    ncg_note_former_names(album, answer.id);
    ncg_sql(album,
            "UPDATE faces SET state =" SQL_IGNORED ", person = NULL, group_id = NULL, by_tag = 0, "
            "score = NULL WHERE id IN" SQL_CHOSEN,
            answer.id);
    return ncg_end_answer(&answer, change);
}

static void move_chosen(ncg_answer *answer, int64_t group)
{
    ncg_sql(answer->album,
            "UPDATE faces SET group_id = ?2, pinned = 1, "
            "  fresh =" SQL_AWAITS_SUGGESTION "WHERE id IN" SQL_CHOSEN
            "AND +state <=" SQL_CONFIRMED,
            answer->id, ncg_integer(group));
    answer->change.group = group;
}

static void regroup_strictly(ncg_answer *answer, ncg_arrays *arrays)
{
    neocog_album *album = answer->album;
    ncg_buffer indices = {0};
    for (ncg_query rows = ncg_select(album, "SELECT face FROM" SQL_CHOSEN, answer->id);
         ncg_next_row(&rows);) {
        ptrdiff_t index = ncg_index_of(arrays, rows.at[0].integer);
        ncg_buffer_add(&indices, &(uint32_t){(uint32_t)index}, index < 0 ? 0 : sizeof(uint32_t));
    }
    const uint32_t *chosen = (const uint32_t *)indices.data;
    size_t count = indices.size / sizeof *chosen;
    answer->change.groups = count;
    if (indices.failed) {
        ncg_sql_judge(album, NCG_SQL_NO_MEMORY);
    } else if (count > 1 && album->status == NEOCOG_OK) {
        ncg_sql_keep(album, ncg_split_group(album->context, &arrays->pile, chosen, count,
                                            &answer->change.groups));
    }
    for (size_t i = 0; i < count; i++) {
        ncg_sql(album,
                "UPDATE faces SET group_id = ?2, pinned = 1, fresh =" SQL_AWAITS_SUGGESTION
                "WHERE id = ?1",
                ncg_integer(arrays->stored[chosen[i]].id),
                ncg_id(arrays->pile.faces[chosen[i]].group));
    }
    ncg_sql(album, "UPDATE album SET next_group = ?1", ncg_integer(arrays->pile.next_group));
    ncg_buffer_release(&indices);
}

/* Of a person's faces that have been split, those outside the largest part lose the name. A face
 * that is left alone may be suggested again, unless there is no second group. */
static void leave_person(ncg_answer *answer)
{
    neocog_album *album = answer->album;
    int64_t largest = ncg_sql(album,
                              "SELECT group_id FROM faces WHERE id IN" SQL_CHOSEN "AND +group_id "
                              "GROUP BY +group_id ORDER BY count(*) DESC, min(id)",
                              answer->id)
                          .value;
    ncg_sql(album,
            "DELETE FROM undo_faces WHERE answer = ?1 AND face NOT IN (SELECT face FROM vectors)",
            answer->id);
    ncg_note_former_names(album, answer->id);
#define THE_OTHERS " FROM faces WHERE id IN" SQL_CHOSEN "AND +group_id IS NOT ?2 "
    ncg_sql(album,
            "INSERT INTO rejections (face, person, answer) SELECT id, person, ?1" THE_OTHERS
            "AND ?2 AND (+group_id OR NOT EXISTS (SELECT 1" THE_OTHERS "AND +group_id))",
            answer->id, ncg_id(largest));
    ncg_sql(album,
            "UPDATE faces SET state =" SQL_UNNAMED ", person = NULL, by_tag = 0 "
            "WHERE ?2 AND id IN (SELECT id" THE_OTHERS ")",
            answer->id, ncg_id(largest));
}

neocog_status neocog_album_split(neocog_context *context, neocog_album *album,
                                 const neocog_album_selection *selection,
                                 neocog_album_change *change)
{
    ncg_answer answer;
    NCG_TRY(ncg_begin_answer(context, album, "split", &answer));
    neocog_album_selection chosen = ncg_select_faces(&answer, selection, NCG_ALL_FACES);
    if (chosen.face_count > 0) {
        move_chosen(&answer, ncg_sql(album, "SELECT next_group FROM album").value);
        ncg_sql(album, "UPDATE album SET next_group = next_group + 1");
        answer.change.groups = 1;
    } else {
        ncg_arrays arrays;
        ncg_load_arrays(album, NCG_AWAITS_GROUP, &arrays);
        regroup_strictly(&answer, &arrays);
        ncg_release_arrays(&arrays);
    }
    ncg_sql(album,
            "INSERT INTO rejections (face, group_id, answer) "
            "SELECT face, chosen.group_id, ?1 FROM undo_faces AS chosen JOIN faces ON id = face "
            "WHERE answer = ?1 AND chosen.group_id AND +faces.group_id IS NULL",
            answer.id);
    if (chosen.person) {
        leave_person(&answer);
    }
    return ncg_end_answer(&answer, change);
}

neocog_status neocog_album_merge(neocog_context *context, neocog_album *album,
                                 const int64_t *groups, size_t count, neocog_album_change *change)
{
    ncg_answer answer;
    NCG_TRY(ncg_begin_answer(context, album, "merge", &answer));
    if (!groups || count < 2) {
        return ncg_sql_end(album, ncg_sql_fail(album, NEOCOG_ERROR_ARGUMENT,
                                               "a merge takes two groups or more; give another"));
    }
    for (size_t i = 0; i < count; i++) {
        ncg_need_group(album, groups[i]);
        ncg_sql(album, SQL_CHOOSE "WHERE group_id = ?2", answer.id, ncg_integer(groups[i]));
        ncg_sql(album,
                "INSERT INTO rejections (face, group_id, answer) SELECT face, ?3, ?1 "
                "FROM rejections WHERE group_id = ?2 AND ?2 != ?3 AND" SQL_NOT_BY_SPLIT,
                answer.id, ncg_integer(groups[i]), ncg_integer(groups[0]));
    }
    move_chosen(&answer, groups[0]);
    answer.change.groups = count;
    return ncg_end_answer(&answer, change);
}
