/* `people` and `faces`. */
#include <string.h>

#include "programs/cli/album/album.h"

typedef struct {
    size_t records;
    int64_t first_group;
    bool has_videos;
} listing;

static int put_person(void *user, const neocog_album_person *person)
{
    listing *self = user;
    self->records++;
    self->first_group = self->first_group ? self->first_group : person->group;
    return !cli_put_record(
        CLI_FIELDS({"person", cli_string(person->name)}, {"group", cli_album_number(person->group)},
                   {"faces", cli_count(person->faces)}, {"suggested", cli_count(person->suggested)},
                   {"cover", cli_album_number(person->cover)}, {"born", cli_string(person->born)}));
}

static int list_people(cli_session *session, neocog_album *album)
{
    listing list = {0};
    neocog_album_range range = {.limit = cli_integer(session, "limit", 0)};
    cli_begin_records();
    neocog_status status = neocog_album_people(session->context, album, NEOCOG_ALBUM_EVERYONE,
                                               range, put_person, &list);
    cli_end_records();
    cli_gap();
    if (list.first_group) {
        char rest[64];
        snprintf(rest, sizeof rest, "NAME --group %lld", (long long)list.first_group);
        cli_say_next(session, "To see the groups' faces", "serve", "");
        cli_say_next(session, "To name one", "name", rest);
    } else if (status == NEOCOG_OK && list.records == 0) {
        cli_say_next(session, "It has no people or groups yet. To add photos", "scan", "FOLDER");
    }
    return cli_listing_code(session, status);
}

static int run_people(cli_session *session)
{
    return cli_with_album(session, false, list_people);
}

static const cli_option people_options[] = {
    {"limit", CLI_INTEGER, "N", "only the first N", .least = 1, .most = CLI_MOST_NUMBER}, {0}};

const cli_command cli_album_people = {
    .name = "album people",
    .operands = "ALBUM",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "List the named people, then the unnamed groups, the largest first",
    .details = "A person's `faces` are confirmed, and `suggested` counts their others. A group's "
               "`faces` are those that are not confirmed, of which `suggested` may be someone's. "
               "`cover` is the number of a good face. JSON has one record a line.",
    .example = "neocog album people family.album",
    .options = {people_options},
    .run = run_people,
};

static int put_face(void *user, const neocog_album_face *face)
{
    listing *self = user;
    self->records++;
    const cli_field fields[] = {{"face", cli_count((size_t)face->face)},
                                {"file", cli_path(face->file)},
                                {"box", cli_box(&face->box)},
                                {"group", cli_album_number(face->group)},
                                {"person", cli_string(face->person)},
                                {"state", cli_string(neocog_album_state_name(face->state))},
                                {"score", face->person ? cli_real(face->score, 3) : cli_null()},
                                {"quality", cli_real(face->quality, 2)},
                                {"start", face->in_video ? cli_real(face->start, 1) : cli_null()},
                                {"end", face->in_video ? cli_real(face->end, 1) : cli_null()}};
    bool timed =
        cli_format() == CLI_JSON ? face->in_video : cli_format() == CLI_CSV || self->has_videos;
    return !cli_put_record(fields, CLI_COUNT(fields) - (timed ? 0 : 2));
}

static unsigned chosen_states(const cli_session *session)
{
    unsigned states = 0;
    int at = 0;
    for (const char *name; (name = cli_next_text(session, "state", &at));) {
        for (unsigned state = NEOCOG_ALBUM_UNNAMED; state <= NEOCOG_ALBUM_IGNORED; state *= 2) {
            states |= strcmp(name, neocog_album_state_name(state)) == 0 ? state : 0;
        }
    }
    return states;
}

static int list_faces(cli_session *session, neocog_album *album)
{
    neocog_album_summary summary = NEOCOG_INIT(neocog_album_summary);
    if (cli_format() == CLI_TABLE &&
        !cli_ok(session, neocog_album_summarize(session->context, album, &summary))) {
        return CLI_FAILED;
    }
    neocog_album_face_query query = {.size = sizeof query,
                                     .person = cli_text(session, "person"),
                                     .group = (int64_t)cli_integer(session, "group", 0),
                                     .states = chosen_states(session),
                                     .copies = 1};
    listing list = {.has_videos = summary.videos > 0};
    cli_begin_records();
    neocog_status status = neocog_album_faces(session->context, album, &query, put_face, &list);
    cli_end_records();
    if (status == NEOCOG_OK && list.records == 0) {
        cli_say("There is no such face.");
    }
    return cli_listing_code(session, status);
}

static int run_faces(cli_session *session)
{
    return cli_with_album(session, false, list_faces);
}

static const cli_option faces_options[] = {
    {"person", CLI_TEXT, "NAME", .help = "only this person's, confirmed or suggested"},
    {"group", CLI_INTEGER, "G", "only this group's", .least = 1, .most = CLI_MOST_NUMBER},
    {"state", CLI_CHOICE, "confirmed|suggested|unnamed|ignored",
     "only those in this state (default: all but the ignored)", .repeats = true},
    {0}};

const cli_command cli_album_faces = {
    .name = "album faces",
    .operands = "ALBUM",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Write a record for each face",
    .details = "`face` is the number that name and reject take, and `box` is X,Y,W,H in the "
               "upright photo. In a video a face is one track, from `start` to `end` in seconds. "
               "Copies of a photo share its faces' numbers. JSON has one record a line.",
    .example = "neocog album faces family.album --person Ana --format csv",
    .options = {faces_options},
    .run = run_faces,
};
