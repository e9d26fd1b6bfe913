#include "programs/cli/album/album.h"

#include <string.h>

#include "programs/cli/files.h"

int cli_with_album(cli_session *session, bool create, cli_album_fn work)
{
    const char *path = session->operands[0];
    if (cli_is_folder(path)) {
        return cli_error("%s: this is a folder, and the album's own file comes first, as in: %s",
                         path, session->command->example);
    }
    neocog_album *album;
    if (!cli_ok(session, neocog_album_open(session->context, path, create, &album))) {
        return CLI_FAILED;
    }
    int code = work(session, album);
    neocog_album_free(album);
    return code;
}

void cli_say_next(const cli_session *session, const char *purpose, const char *command,
                  const char *rest)
{
    const char *path = session->operands[0];
    const char *quote = strchr(path, '\'') ? "\"" : strpbrk(path, " \"&()$;*?<>|") ? "'" : "";
    cli_say("%s: neocog album %s %s%s%s%s%s", purpose, command, quote, path, quote,
            *rest ? " " : "", rest);
}

cli_value cli_album_number(int64_t number)
{
    return number > 0 ? cli_count((size_t)number) : cli_null();
}

int cli_listing_code(const cli_session *session, neocog_status status)
{
    return status == NEOCOG_CANCELLED || cli_ok(session, status) ? CLI_DONE : CLI_FAILED;
}

bool cli_check_one_of(const cli_session *session, const char *const *names)
{
    char all[128] = "";
    int given = 0;
    for (size_t i = 0; names[i]; i++) {
        given += cli_has(session, names[i]);
        const char *before = i == 0 ? "" : names[i + 1] ? ", " : " or ";
        snprintf(all + strlen(all), sizeof all - strlen(all), "%s--%s", before, names[i]);
    }
    if (given != 1) {
        cli_misuse(session, "%s %s %s, as in: %s", session->command->name,
                   given ? "takes just one of" : "needs", all, session->command->example);
    }
    return given == 1;
}

static const cli_command *const subcommands[] = {&cli_album_scan,   &cli_album_serve,
                                                 &cli_album_people, &cli_album_faces,
                                                 &cli_album_find,   &cli_album_name,
                                                 &cli_album_reject, &cli_album_split,
                                                 &cli_album_merge,  &cli_album_rename,
                                                 &cli_album_forget, &cli_album_undo,
                                                 &cli_album_export, NULL};

const cli_command cli_album = {
    .name = "album",
    .summary = "Take a pile of photos and videos to named people",
    .details = "An album is one file that holds the faces of your folders and what you have said "
               "about them. Start with scan, then name people on the page that serve opens. Your "
               "photos are never written to.",
    .example = "neocog album scan family.album ~/Pictures",
    .subcommands = subcommands,
};
