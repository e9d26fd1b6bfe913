#include "neocog/cli/change.h"
#include "neocog/cli/console.h"
#include "neocog/cli/options.h"

/* True, with a message, if the name is a slip for one that the model knows. */
static bool is_mistyped(const cli_session *session, const char *name)
{
    const neocog_model *model = session->model;
    cli_suggestion suggestion = {.typed = name};
    if (neocog_model_find(model, name) == NEOCOG_NOBODY) {
        for (int32_t person = 0; person < neocog_model_people(model); person++) {
            cli_consider(&suggestion, neocog_model_name(model, person));
        }
    }
    if (suggestion.nearest) {
        cli_error("%s: it knows nobody named '%s'; did you mean '%s'?", session->operands[0], name,
                  suggestion.nearest);
    }
    return suggestion.nearest != NULL;
}

static int drop(cli_session *session, neocog_model **changed)
{
    const char *person = session->operands[1];
    if (is_mistyped(session, person)) {
        return CLI_FAILED;
    }
    uint32_t id = (uint32_t)cli_integer(session, "picture", 0);
    neocog_status status =
        cli_has(session, "picture")
            ? neocog_remove_picture(session->context, session->model, person, id, changed)
            : neocog_remove(session->context, session->model, person, changed);
    return status == NEOCOG_OK
               ? CLI_DONE
               : cli_error("%s: %s", session->operands[0], neocog_error(session->context));
}

static int run(cli_session *session)
{
    return cli_change_model(session, drop);
}

static const cli_option options[] = {{"picture", CLI_INTEGER, "ID",
                                      "remove only this picture, as 'info --pictures' lists it",
                                      .most = UINT32_MAX},
                                     {0}};

const cli_command cli_remove = {
    .name = "remove",
    .operands = "MODEL PERSON",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "Take a person, or one of their pictures, out of a model",
    .details = "The model changes in place. Neither the person's name nor their faces stay in it.",
    .example = "neocog remove family.ncg Ana",
    .options = {options, cli_backend_options},
    .run = run,
};
