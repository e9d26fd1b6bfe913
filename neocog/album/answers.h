/* One answer of the user's, from its beginning to its commit.
 *
 * An answer first chooses its faces, by copying their rows to `undo_faces`. That is both the list
 * that it works on and all that `undo` needs. */
#ifndef NCG_ALBUM_ANSWERS_H
#define NCG_ALBUM_ANSWERS_H

#include "neocog/album/album.h"

/* With the answer's number as ?1: the start of a statement that chooses faces, and those chosen. */
#define SQL_CHOOSE                                                                                 \
    "INSERT OR IGNORE INTO undo_faces SELECT ?1, id, state, person, group_id, by_tag, pinned "     \
    "FROM faces "
#define SQL_CHOSEN " (SELECT face FROM undo_faces WHERE answer = ?1) "

/* For SET: the face has no suggestion, until it is given one. */
#define SQL_RESCORE " score = NULL, fresh = max(fresh," SQL_AWAITS_SUGGESTION ") "

/* Of a row of `rejections`: the user chose that face. A split only guesses which faces to shed. */
#define SQL_NOT_BY_SPLIT " answer NOT IN (SELECT id FROM answers WHERE kind = 'split') "

typedef struct {
    neocog_album *album;
    ncg_sql_value id;
    int64_t person; /* whom it names, if anyone */
    neocog_album_change change;
} ncg_answer;

/* Unless this fails, call ncg_end_answer(). `kind` is a literal. */
neocog_status ncg_begin_answer(neocog_context *context, neocog_album *album, const char *kind,
                               ncg_answer *answer);
neocog_status ncg_end_answer(ncg_answer *answer, neocog_album_change *change);

/* Of a group's faces, which an answer is about. */
typedef enum { NCG_OPEN_FACES, NCG_OPEN_FACES_IF_MOST, NCG_ALL_FACES } ncg_group_share;

/* Returns the selection in our version of the structure. */
neocog_album_selection ncg_select_faces(ncg_answer *answer, const neocog_album_selection *given,
                                        ncg_group_share share);

/* Call before the chosen faces lose their names: a sidecar may still hold those. */
void ncg_note_former_names(neocog_album *album, ncg_sql_value answer);

/* Outside a transaction: rewrites the file, if `forget` has asked for that. */
neocog_status ncg_finish_erasing(neocog_context *context, neocog_album *album);

#endif
