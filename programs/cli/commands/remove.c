#include <string.h>

#include "programs/cli/change.h"
#include "programs/cli/console.h"
#include "programs/cli/options.h"

static void consider_people(cli_suggestion *suggestion, const neocog_faces *faces)
{
    for (int32_t person = 0; person < neocog_faces_people(faces); person++) {
        cli_consider(suggestion, neocog_faces_name(faces, person));
    }
}

/* The name for which this one may be a slip, or NULL. */
static const char *find_meant(const cli_session *session, const char *name)
{
    const neocog_model *model = session->model;
    cli_suggestion suggestion = {.typed = name};
    if (!name || neocog_model_find(model, name) != NEOCOG_NOBODY) {
        return NULL;
    }
    if (!cli_has(session, "strangers")) {
        consider_people(&suggestion, neocog_model_pictures(model));
    }
    consider_people(&suggestion, neocog_model_strangers(model));
    return suggestion.nearest && strcmp(suggestion.nearest, name) != 0 ? suggestion.nearest : NULL;
}

static neocog_status omit(const cli_session *session, const char *person, neocog_model **changed)
{
    neocog_context *context = session->context;
    uint32_t id = (uint32_t)cli_integer(session, "picture", 0);
    if (cli_has(session, "picture")) {
        return person ? neocog_remove_picture(context, session->model, person, id, changed)
                      : neocog_remove_stranger_picture(context, session->model, id, changed);
    }
    return (cli_has(session, "strangers") ? neocog_remove_strangers : neocog_remove)(
        context, session->model, person, changed);
}

static int drop(cli_session *session, neocog_model **changed)
{
    const char *path = session->operands[0];
    const char *person = session->operand_count > 1 ? session->operands[1] : NULL;
    if (person && cli_has(session, "strangers") &&
        neocog_model_find(session->model, person) != NEOCOG_NOBODY) {
        return cli_error("%s: %s is enrolled, and no stranger; leave out --strangers", path,
                         person);
    }
    neocog_status status = omit(session, person, changed);
    if (status == NEOCOG_OK) {
        return CLI_DONE;
    }
    const char *meant = status == NEOCOG_ERROR_DATA ? find_meant(session, person) : NULL;
    return meant ? cli_error("%s: it knows nobody named '%s'; did you mean '%s'?", path, person,
                             meant)
                 : cli_error("%s: %s", path, neocog_error(session->context));
}

static int run(cli_session *session)
{
    if (session->operand_count < 2 && !cli_has(session, "strangers")) {
        return cli_misuse(session, "remove needs MODEL PERSON, or --strangers, as in: %s",
                          session->command->example);
    }
    return cli_change_model(session, drop);
}

static const cli_option options[] = {
    {"picture", CLI_INTEGER, "ID", "remove only this picture, as 'info --pictures' lists it",
     .most = UINT32_MAX},
    {"strangers", CLI_FLAG, NULL,
     .help = "remove faces that train's --strangers gave: all, or PERSON's, or one --picture"},
    {0}};

const cli_command cli_remove = {
    .name = "remove",
    .operands = "MODEL [PERSON]",
    .least_operands = 1,
    .most_operands = 2,
    .summary = "Take a person, or one of their pictures, out of a model",
    .details = "The model changes in place. Neither the person's name nor their faces stay in it. "
               "PERSON may also be one of the strangers that it keeps.",
    .example = "neocog remove family.ncg Ana",
    .options = {options, cli_backend_options},
    .run = run,
};
