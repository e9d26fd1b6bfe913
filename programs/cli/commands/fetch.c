#include <string.h>

#include "neocog/neocog_fetch.h"
#include "programs/cli/options.h"
#include "programs/cli/output.h"

static void consider(void *suggestion, const neocog_pretrained *model)
{
    cli_consider(suggestion, model->name);
}

/* All are checked before any is downloaded. */
static bool names_are_known(const cli_session *session)
{
    for (int i = 0; i < session->operand_count; i++) {
        cli_suggestion suggestion = {.typed = session->operands[i]};
        if (!cli_ok(session, neocog_list_pretrained(session->context, consider, &suggestion))) {
            return false;
        }
        if (!suggestion.nearest) {
            cli_misuse(session, "no pretrained model is named '%s'; 'neocog fetch' lists them",
                       suggestion.typed);
            return false;
        }
        if (strcmp(suggestion.nearest, suggestion.typed) != 0) {
            cli_misuse(session, "no pretrained model is named '%s'; did you mean %s?",
                       suggestion.typed, suggestion.nearest);
            return false;
        }
    }
    return true;
}

typedef struct {
    const cli_session *session;
    char folder[4096]; /* of the models */
} listing;

static void put_model(void *user, const neocog_pretrained *model)
{
    listing *self = user;
    bool wanted = self->session->operand_count == 0;
    for (int i = 0; i < self->session->operand_count; i++) {
        wanted |= strcmp(self->session->operands[i], model->name) == 0;
    }
    snprintf(self->folder, sizeof self->folder, "%.*s",
             (int)(strlen(model->path) - strlen(model->file)), model->path);
    const cli_field fields[] = {
        {"name", cli_string(model->name)},       {"state", cli_string(model->state)},
        {"purpose", cli_string(model->purpose)}, {"bytes", cli_count(model->bytes)},
        {"licence", cli_string(model->licence)}, {"file", cli_string(model->file)},
        {"path", cli_string(model->path)},       {"sha256", cli_string(model->sha256)},
        {"address", cli_string(model->address)}};
    enum { FOR_PEOPLE = 6 };
    if (wanted) {
        cli_put_row(fields, cli_format() == CLI_TABLE ? FOR_PEOPLE : CLI_COUNT(fields));
    }
}

static int run(cli_session *session)
{
    neocog_fetch_options fetching = NEOCOG_INIT(neocog_fetch_options);
    fetching.mirror = cli_text(session, "from");
    if (!names_are_known(session)) {
        return CLI_FAILED;
    }
    int code = CLI_DONE;
    for (int i = 0; i < session->operand_count; i++) {
        neocog_status status = neocog_fetch(session->context, session->operands[i], &fetching);
        code = cli_ok(session, status) ? code : CLI_FAILED;
        if (status == NEOCOG_ERROR_ARGUMENT) {
            return CLI_FAILED;
        }
    }
    listing list = {.session = session};
    cli_begin_table("models");
    neocog_status status = neocog_list_pretrained(session->context, put_model, &list);
    cli_end_table();
    if (!cli_ok(session, status)) {
        return CLI_FAILED;
    }
    cli_gap();
    cli_say("Their folder is %s", list.folder);
    if (session->operand_count == 0) {
        cli_say("To download some: %s", session->command->example);
    }
    return code;
}

static const cli_option options[] = {
    {"from", CLI_TEXT, "URL", .help = "download URL/FILE from a mirror, and not from the makers"},
    {0}};

const cli_command cli_fetch = {
    .name = "fetch",
    .operands = "[NAME...]",
    .words = "yunet|resnet29|sface",
    .most_operands = CLI_MANY,
    .summary = "Download pretrained models, or list them",
    .details = "The models are yunet, resnet29 and sface. Each comes from its makers, is checked "
               "against its SHA-256, and goes into the folder that NEOCOG_MODELS names, or else "
               "~/.cache/neocog. No other command uses the network.",
    .example = "neocog fetch yunet resnet29",
    .options = {options},
    .run = run,
};
