#include "programs/cli/album/answer.h"

#include <stdlib.h>

int64_t *cli_numbers(const cli_session *session, const char *name, size_t *count)
{
    int64_t *numbers = calloc((size_t)session->given_count + 1, sizeof *numbers);
    if (!numbers) {
        cli_out_of_memory();
        return NULL;
    }
    *count = 0;
    int at = 0;
    for (const char *text; (text = cli_next_text(session, name, &at));) {
        numbers[(*count)++] = strtoll(text, NULL, 10);
    }
    return numbers;
}

bool cli_select(const cli_session *session, neocog_album_selection *selection)
{
    *selection = (neocog_album_selection){.size = sizeof *selection,
                                          .group = (int64_t)cli_integer(session, "group", 0),
                                          .person = cli_text(session, "person")};
    return !cli_has(session, "face") ||
           (selection->faces = cli_numbers(session, "face", &selection->face_count));
}

bool cli_answered(const cli_session *session, neocog_status status,
                  const neocog_album_change *change)
{
    if (status == NEOCOG_OK && cli_format() != CLI_TABLE) {
        CLI_PUT_FIELDS(
            {"answer", cli_string(change->answer)}, {"faces", cli_count(change->faces)},
            {"suggested", cli_count(change->suggested)}, {"groups", cli_count(change->groups)},
            {"face", cli_album_number(change->face)}, {"group", cli_album_number(change->group)});
    }
    return cli_ok(session, status);
}
