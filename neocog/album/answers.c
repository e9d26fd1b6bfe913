#include "neocog/album/answers.h"

#include "neocog/album/arrays.h"

neocog_status ncg_begin_answer(neocog_context *context, neocog_album *album, const char *kind,
                               ncg_answer *answer)
{
    NCG_TRY(ncg_sql_begin(context, album, NCG_ANSWERING));
    int64_t id = ncg_sql(album, "INSERT INTO answers (kind) VALUES (?1)", ncg_text(kind)).id;
    *answer = (ncg_answer){album, ncg_integer(id), .change.answer = kind};
    return NEOCOG_OK;
}

neocog_status ncg_end_answer(ncg_answer *answer, neocog_album_change *change)
{
    neocog_album *album = answer->album;
    ncg_update_suggestions(album);
    answer->change.faces +=
        (size_t)ncg_sql(album, "SELECT count(*) FROM" SQL_CHOSEN, answer->id).value;
    answer->change.suggested =
        (size_t)ncg_sql(album,
                        "SELECT count(*) FROM faces "
                        "WHERE person = ?1 AND present = 1 AND state =" SQL_SUGGESTED,
                        ncg_integer(answer->person))
            .value;
    NCG_TRY(ncg_sql_end(album, NEOCOG_OK));
    ncg_give_sized(change, &answer->change, sizeof answer->change);
    return NEOCOG_OK;
}

static void choose_in_group(ncg_answer *answer, int64_t group, ncg_group_share share)
{
    neocog_album *album = answer->album;
    ncg_need_group(album, group);
    bool only_open = share != NCG_ALL_FACES &&
                     ncg_sql(album,
                             "SELECT sum(state <" SQL_CONFIRMED ") > count(*) / 2 * ?2 "
                             "FROM faces WHERE group_id = ?1 AND present = 1",
                             ncg_integer(group), ncg_integer(share == NCG_OPEN_FACES_IF_MOST))
                         .value;
    ncg_sql(album,
            SQL_CHOOSE "WHERE group_id = ?2 AND present = 1 AND state <=" SQL_CONFIRMED "- ?3",
            answer->id, ncg_integer(group), ncg_integer(only_open));
}

neocog_album_selection ncg_select_faces(ncg_answer *answer, const neocog_album_selection *given,
                                        ncg_group_share share)
{
    neocog_album *album = answer->album;
    neocog_album_selection selection;
    ncg_read_options(&selection, sizeof selection, given);
    selection.face_count = selection.faces ? selection.face_count : 0;
    if ((selection.face_count > 0) + (selection.group != 0) + (selection.person != NULL) != 1) {
        ncg_sql_fail(album, NEOCOG_ERROR_ARGUMENT,
                     "an answer is about faces, a group or a person; give one of those");
    } else if (selection.group) {
        choose_in_group(answer, selection.group, share);
    } else if (selection.person) {
        int64_t person = ncg_need_person(album, selection.person);
        ncg_sql(album, SQL_CHOOSE "WHERE person = ?2 AND present = 1 AND state =" SQL_CONFIRMED,
                answer->id, ncg_integer(person));
    }
    for (size_t i = 0; i < selection.face_count; i++) {
        ncg_need_face(album, selection.faces[i]);
        ncg_sql(album, SQL_CHOOSE "WHERE id = ?2", answer->id, ncg_integer(selection.faces[i]));
    }
    return selection;
}

void ncg_note_former_names(neocog_album *album, ncg_sql_value answer)
{
    for (ncg_query rows =
             ncg_select(album,
                        "SELECT id, name FROM people WHERE id IN (SELECT person FROM "
                        "faces WHERE id IN" SQL_CHOSEN "AND +state =" SQL_CONFIRMED ")",
                        answer);
         ncg_next_row(&rows);) {
        int64_t checksum = ncg_name_checksum(ncg_text_of(rows.at[1]));
        ncg_sql(album,
                "UPDATE faces SET former = coalesce(former, ',') || ?3 || ',' "
                "WHERE id IN" SQL_CHOSEN "AND +person = ?2 AND +state =" SQL_CONFIRMED
                "AND NOT" SQL_HAD_THE_NAME,
                answer, rows.at[0], ncg_integer(checksum));
    }
}
