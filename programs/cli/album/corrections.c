/* `reject`, `split`, `merge` and `undo`: the answers that correct the album, or the user. */
#include <stdlib.h>
#include <string.h>

#include "programs/cli/album/answer.h"

typedef neocog_status (*correction_fn)(neocog_context *context, neocog_album *album,
                                       const neocog_album_selection *selection,
                                       neocog_album_change *change);

static bool correct(const cli_session *session, neocog_album *album, correction_fn correction,
                    neocog_album_change *change)
{
    neocog_album_selection selection;
    bool done =
        cli_select(session, &selection) &&
        cli_answered(session, correction(session->context, album, &selection, change), change);
    free((void *)selection.faces);
    return done;
}

static int reject(cli_session *session, neocog_album *album)
{
    bool ignores = cli_has(session, "ignore");
    neocog_album_change change = NEOCOG_INIT(neocog_album_change);
    if (!correct(session, album, ignores ? neocog_album_ignore : neocog_album_reject, &change)) {
        return CLI_FAILED;
    }
    cli_say("%s %zu face%s.", ignores ? "Ignored" : "Rejected", change.faces,
            cli_plural(change.faces));
    cli_say_next(session, "To take that back", "undo", "");
    return CLI_DONE;
}

static int run_reject(cli_session *session)
{
    static const char *const ways[] = {"face", "group", NULL};
    return cli_check_one_of(session, ways) ? cli_with_album(session, false, reject) : CLI_FAILED;
}

static const cli_option reject_options[] = {
    CLI_FACE_OPTION,
    CLI_GROUP_OPTION,
    {"ignore", CLI_FLAG, NULL, .help = "they are not faces, or nobody of interest"},
    {0}};

const cli_command cli_album_reject = {
    .name = "album reject",
    .operands = "ALBUM",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Say that faces are not that person's, or not of that group",
    .details = "A rejected face never comes back to that person, unless you name it by its number. "
               "That also brings back an ignored face.",
    .example = "neocog album reject family.album --face 17 52",
    .options = {reject_options},
    .run = run_reject,
};

static int split(cli_session *session, neocog_album *album)
{
    neocog_album_change change = NEOCOG_INIT(neocog_album_change);
    if (!correct(session, album, neocog_album_split, &change)) {
        return CLI_FAILED;
    }
    cli_say("Split %zu face%s into %zu group%s.", change.faces, cli_plural(change.faces),
            change.groups, cli_plural(change.groups));
    cli_say_next(session, "To list them", "people", "");
    return CLI_DONE;
}

static int run_split(cli_session *session)
{
    static const char *const ways[] = {"group", "person", "face", NULL};
    return cli_check_one_of(session, ways) ? cli_with_album(session, false, split) : CLI_FAILED;
}

static const cli_option split_options[] = {
    CLI_GROUP_OPTION,
    {"person", CLI_TEXT, "NAME", .help = "this person's confirmed faces"},
    CLI_FACE_OPTION,
    {0}};

const cli_command cli_album_split = {
    .name = "album split",
    .operands = "ALBUM",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Part two people who were taken for one",
    .details = "It groups a group's or a person's faces again, more strictly. The largest part "
               "keeps the number or the name, and the others become unnamed groups. With --face, "
               "those faces become one new group.",
    .example = "neocog album split family.album --group 4",
    .options = {split_options},
    .run = run_split,
};

static int merge(cli_session *session, neocog_album *album)
{
    size_t count;
    int64_t *groups = cli_numbers(session, "group", &count);
    if (!groups) {
        return CLI_FAILED;
    }
    neocog_album_change change = NEOCOG_INIT(neocog_album_change);
    neocog_status status = neocog_album_merge(session->context, album, groups, count, &change);
    free(groups);
    if (!cli_answered(session, status, &change)) {
        return CLI_FAILED;
    }
    cli_say("Merged %zu groups into group %lld.", change.groups, (long long)change.group);
    return CLI_DONE;
}

static int run_merge(cli_session *session)
{
    return cli_with_album(session, false, merge);
}

static const cli_option merge_options[] = {
    {"group", CLI_INTEGER, "G...", "the groups; the first one's number is kept", .least = 1,
     .most = CLI_MOST_NUMBER, .required = true, .repeats = true},
    {0}};

const cli_command cli_album_merge = {
    .name = "album merge",
    .operands = "ALBUM",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Make one group of several, without naming it",
    .details = "To merge two named people, rename one to the other.",
    .example = "neocog album merge family.album --group 4 9",
    .options = {merge_options},
    .run = run_merge,
};

static int undo(cli_session *session, neocog_album *album)
{
    neocog_album_change change = NEOCOG_INIT(neocog_album_change);
    if (!cli_answered(session, neocog_album_undo(session->context, album, &change), &change)) {
        return CLI_FAILED;
    }
    /* The library has warned that it stays. */
    if (strcmp(change.answer, "forget") != 0) {
        cli_say("Took back the last answer: %s, of %zu face%s.", change.answer, change.faces,
                cli_plural(change.faces));
    }
    return CLI_DONE;
}

static int run_undo(cli_session *session)
{
    return cli_with_album(session, false, undo);
}

const cli_command cli_album_undo = {
    .name = "album undo",
    .operands = "ALBUM",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Take back the last answer",
    .details = "Run it again for the one before. It takes back answers given on the page too, but "
               "never a forget.",
    .example = "neocog album undo family.album",
    .run = run_undo,
};
