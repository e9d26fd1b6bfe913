#include <stdlib.h>

#include "programs/cli/album/album.h"

static int put_photo(void *found, const neocog_album_photo *photo)
{
    ++*(size_t *)found;
    bool timed = photo->is_video && photo->face;
    cli_field file = {"file", cli_path(photo->file)};
    cli_field date = {"date", cli_string(photo->date)};
    cli_field score = {"score", photo->face ? cli_real(photo->score, 3) : cli_null()};
    cli_field start = {"start", timed ? cli_real(photo->start, 1) : cli_null()};
    if (cli_format() == CLI_TABLE) {
        return !cli_put_record(CLI_FIELDS(date, score, start, file));
    }
    const cli_field fields[] = {
        file,  date,  {"face", cli_album_number(photo->face)},
        score, start, {"end", timed ? cli_real(photo->end, 1) : cli_null()}};
    return !cli_put_record(fields, CLI_COUNT(fields) - (timed || cli_format() == CLI_CSV ? 0 : 2));
}

static int find(cli_session *session, neocog_album *album)
{
    const char **without = (const char **)calloc((size_t)session->given_count + 1, sizeof *without);
    if (!without) {
        return cli_out_of_memory();
    }
    neocog_album_search search = {.size = sizeof search,
                                  .names = session->operands + 1,
                                  .name_count = (size_t)session->operand_count - 1,
                                  .any = cli_has(session, "any"),
                                  .only = cli_has(session, "only"),
                                  .without = without,
                                  .like = cli_text(session, "like"),
                                  .from = cli_text(session, "from"),
                                  .to = cli_text(session, "to"),
                                  .confirmed = cli_has(session, "confirmed"),
                                  .copies = 1};
    int at = 0;
    while ((without[search.without_count] = cli_next_text(session, "without", &at))) {
        search.without_count++;
    }
    size_t found = 0;
    cli_begin_records();
    neocog_status status = neocog_album_find(session->context, album, &search, put_photo, &found);
    cli_end_records();
    free((void *)without);
    if (status == NEOCOG_OK && found == 0) {
        cli_say("No photo matches.");
    }
    return cli_listing_code(session, status);
}

static int run(cli_session *session)
{
    bool narrowed = cli_has(session, "like") || cli_has(session, "without") ||
                    cli_has(session, "from") || cli_has(session, "to");
    if (session->operand_count < 2 && !narrowed) {
        return cli_misuse(session, "album find needs a NAME or --like PICTURE, as in: %s",
                          session->command->example);
    }
    return cli_with_album(session, false, find);
}

static const cli_option options[] = {
    {"like", CLI_TEXT, "PICTURE", .help = "photos of this picture's largest face, named or not"},
    {"any", CLI_FLAG, NULL, .help = "any of the people will do"},
    {"only", CLI_FLAG, NULL, .help = "with nobody else in them"},
    {"without", CLI_TEXT, "NAME", "without this person; it may be given again", .repeats = true},
    {"from", CLI_TEXT, "DATE", .help = "taken then or later: 2019, 2019-07 or 2019-07-21"},
    {"to", CLI_TEXT, "DATE", .help = "taken then or earlier"},
    {"confirmed", CLI_FLAG, NULL, .help = "do not count suggestions"},
    {0}};

const cli_command cli_album_find = {
    .name = "album find",
    .operands = "ALBUM [NAME...]",
    .least_operands = 1,
    .most_operands = CLI_MANY,
    .summary = "List the photos that show all of those people, or a face",
    .details = "The oldest come first, and with --like the most alike. In a video, `start` is the "
               "second at which the face comes. JSON has one record a line.",
    .example = "neocog album find family.album Ana Ben --from 2019",
    .options = {options, cli_backend_options},
    .run = run,
};
