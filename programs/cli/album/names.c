/* `name`, `rename` and `forget`: the answers about who people are. */

#include <stdlib.h>
#include <string.h>

#include "programs/cli/album/answer.h"

static bool read_box(const char *text, neocog_box *box)
{
    int32_t *members[] = {&box->x, &box->y, &box->width, &box->height};
    for (size_t i = 0; i < CLI_COUNT(members); i++) {
        char *end;
        long value = strtol(text, &end, 10);
        if (end == text || *end != (i < 3 ? ',' : '\0') || value < -INT32_MAX ||
            value > INT32_MAX) {
            return false;
        }
        *members[i] = (int32_t)value;
        text = end + 1;
    }
    return box->width > 0 && box->height > 0;
}

static int tag(cli_session *session, neocog_album *album)
{
    const char *name = session->operands[1];
    const char *place = cli_text(session, "box");
    neocog_box box = {0};
    if (place && !read_box(place, &box)) {
        return cli_misuse(session, "--box takes X,Y,W,H in pixels, as in 40,25,120,150, not '%s'",
                          place);
    }
    neocog_album_change change = NEOCOG_INIT(neocog_album_change);
    neocog_status status =
        neocog_album_tag(session->context, album, name, 0, cli_text(session, "photo"), box,
                         cli_text(session, "born"), &change);
    if (!cli_answered(session, status, &change)) {
        return CLI_FAILED;
    }
    cli_say("Tagged %s in %s, as face %lld.", name, cli_text(session, "photo"),
            (long long)change.face);
    return CLI_DONE;
}

static bool chooses_faces(const cli_session *session)
{
    return cli_has(session, "face") || cli_has(session, "group");
}

static int confirm(cli_session *session, neocog_album *album)
{
    const char *name = session->operands[1];
    const char *born = cli_text(session, "born");
    neocog_album_selection selection;
    if (!cli_select(session, &selection)) {
        return CLI_FAILED;
    }
    neocog_album_change change = NEOCOG_INIT(neocog_album_change);
    neocog_status status =
        neocog_album_name(session->context, album, name, chooses_faces(session) ? &selection : NULL,
                          born && strcmp(born, "unknown") == 0 ? "" : born, &change);
    free((void *)selection.faces);
    if (!cli_answered(session, status, &change)) {
        return CLI_FAILED;
    }
    if (chooses_faces(session)) {
        cli_say("Confirmed %zu face%s as %s.", change.faces, cli_plural(change.faces), name);
    }
    if (born) {
        cli_say("%s was born: %s.", name, born);
    }
    if (change.suggested > 0) {
        cli_say("%zu more may be %s.", change.suggested, name);
        cli_say_next(session, "To say yes or no to them", "serve", "");
    }
    return CLI_DONE;
}

static int run_name(cli_session *session)
{
    static const char *const ways[] = {"group", "face", "photo", NULL};
    bool tags = cli_has(session, "photo");
    if (cli_has(session, "box") && !tags) {
        return cli_misuse(session, "--box needs --photo FILE");
    }
    bool only_born = cli_has(session, "born") && !tags && !chooses_faces(session);
    if (!only_born && !cli_check_one_of(session, ways)) {
        return CLI_FAILED;
    }
    return cli_with_album(session, false, tags ? tag : confirm);
}

static const cli_option name_options[] = {
    CLI_GROUP_OPTION,
    CLI_FACE_OPTION,
    {"photo", CLI_TEXT, "FILE",
     .help = "tag what the detector missed in this photo, such as a back or a pet"},
    {"box", CLI_TEXT, "X,Y,W,H", .help = "where in the upright photo (default: all of it)"},
    {"born", CLI_TEXT, "DATE",
     .help = "suggest nothing from before 2019, 2019-07 or 2019-07-21; 'unknown' clears it"},
    {0}};

const cli_command cli_album_name = {
    .name = "album name",
    .operands = "ALBUM NAME",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "Confirm a group, or some faces, as a person's",
    .details = "Faces that are like them are then suggested as that person's. A tag made with "
               "--photo is found and exported, but never learned from.",
    .example = "neocog album name family.album Ana --group 1",
    .options = {name_options},
    .run = run_name,
};

static int rename_person(cli_session *session, neocog_album *album)
{
    const char *old_name = session->operands[1];
    const char *new_name = session->operands[2];
    neocog_album_change change = NEOCOG_INIT(neocog_album_change);
    neocog_status status =
        neocog_album_rename(session->context, album, old_name, new_name, &change);
    if (!cli_answered(session, status, &change)) {
        return CLI_FAILED;
    }
    cli_say("%s is now %s.", old_name, new_name);
    return CLI_DONE;
}

static int run_rename(cli_session *session)
{
    return cli_with_album(session, false, rename_person);
}

const cli_command cli_album_rename = {
    .name = "album rename",
    .operands = "ALBUM OLD NEW",
    .least_operands = 3,
    .most_operands = 3,
    .summary = "Change a person's name, or merge two people",
    .details = "If NEW is already someone's name, the two become one person.",
    .example = "neocog album rename family.album Ana \"Ana Silva\"",
    .run = run_rename,
};

static int forget(cli_session *session, neocog_album *album)
{
    const char *name = session->operands[1];
    neocog_album_change change = NEOCOG_INIT(neocog_album_change);
    cli_hold_signals();
    neocog_status status = neocog_album_forget(session->context, album, name, &change);
    cli_release_signals();
    if (!cli_answered(session, status, &change)) {
        return CLI_FAILED;
    }
    cli_say("Erased %s and %zu face%s from the album.", name, change.faces,
            cli_plural(change.faces));
    cli_say("What you exported earlier keeps the name until you export it again.");
    return CLI_DONE;
}

static int run_forget(cli_session *session)
{
    return cli_with_album(session, false, forget);
}

const cli_command cli_album_forget = {
    .name = "album forget",
    .operands = "ALBUM NAME",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "Erase a person's name and faces from the album, for good",
    .details = "The name, and the vectors and thumbnails of their faces, leave the file and what "
               "undo keeps. A nameless mark keeps a later scan from bringing those faces back. The "
               "photos stay as they are.",
    .example = "neocog album forget family.album Ana",
    .run = run_forget,
};
