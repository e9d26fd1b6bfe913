#include "programs/cli/program.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "programs/cli/console.h"
#include "programs/cli/help.h"
#include "programs/cli/options.h"
#include "programs/cli/output.h"
#include "programs/cli/scan.h"

/* clang-format off */
static const cli_command *const commands[] = {
    &cli_train,
    &cli_recognize,
    &cli_evaluate,
    &cli_validate,
    &cli_enroll,
    &cli_remove,
    &cli_verify,
    &cli_crop,
    &cli_inspect,
    &cli_info,
    &cli_export,
    &cli_import,
    &cli_classify,
    &cli_fetch,
    &cli_bench,
};
/* clang-format on */

void cli_start(void)
{
    /* The library runs OpenBLAS on one thread; its others would only reserve memory. */
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    /* Names are UTF-8 in every locale, and numbers keep their point. */
    setlocale(LC_CTYPE, "C.UTF-8");
    cli_console_start();
}

static const cli_command *find_command(const char *name)
{
    for (size_t i = 0; i < CLI_COUNT(commands); i++) {
        if (strcmp(name, commands[i]->name) == 0) {
            return commands[i];
        }
    }
    return NULL;
}

static int refuse_command(const cli_session *session, const char *typed)
{
    static const char *const synonyms[][2] = {{"predict", "recognize"}, {"identify", "recognize"},
                                              {"test", "evaluate"},     {"add", "enroll"},
                                              {"delete", "remove"},     {"compare", "verify"},
                                              {"list", "info"},         {"detect", "crop"}};
    const char *kind = typed[0] == '-' ? "option" : "command";
    cli_suggestion suggestion = {.typed = typed};
    cli_consider(&suggestion, "--help");
    cli_consider(&suggestion, "--version");
    for (size_t i = 0; i < CLI_COUNT(commands); i++) {
        cli_consider(&suggestion, commands[i]->name);
    }
    for (size_t i = 0; i < CLI_COUNT(synonyms); i++) {
        suggestion.nearest =
            strcmp(typed, synonyms[i][0]) == 0 ? synonyms[i][1] : suggestion.nearest;
    }
    if (suggestion.nearest) {
        return cli_misuse(session, "there is no %s '%s'; did you mean %s?", kind, typed,
                          suggestion.nearest);
    }
    return typed[0] == '-' ? cli_misuse(session, "%s needs a command to go with", typed)
                           : cli_misuse(session, "there is no command '%s'", typed);
}

/* What is left when no argument is a command. */
static int run_without_command(const cli_session *session, int count, char **arguments)
{
    if (count < 2) {
        cli_print_overview(cli_messages(), commands, CLI_COUNT(commands));
        return CLI_FAILED;
    }
    const char *first = arguments[1];
    if (strcmp(first, "--version") == 0 || strcmp(first, "-V") == 0 ||
        strcmp(first, "version") == 0) {
        printf("neocog %s\n", neocog_version());
        return CLI_DONE;
    }
    if (strcmp(first, "help") == 0 && count > 2) {
        const cli_command *command = find_command(arguments[2]);
        if (!command) {
            return refuse_command(session, arguments[2]);
        }
        cli_print_help(command);
        return CLI_DONE;
    }
    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0) {
        cli_print_overview(stdout, commands, CLI_COUNT(commands));
        return CLI_DONE;
    }
    return refuse_command(session, first);
}

static bool apply_settings(const cli_session *session)
{
    for (const cli_option *option = cli_backend_options; option->name; option++) {
        const char *value = cli_text(session, option->name);
        if (value && !cli_ok(session, neocog_set(session->context, option->name, value))) {
            return false;
        }
    }
    return true;
}

static int run_command(cli_session *session)
{
    if (session->team && session->team->rank > 0 && !session->command->shared) {
        return CLI_DONE;
    }
    session->context = neocog_context_new();
    if (!session->context) {
        return cli_out_of_memory();
    }
    neocog_on_notice(session->context, cli_on_notice, NULL);
    neocog_on_progress(session->context, cli_on_progress, NULL);
    cli_set_format(cli_text(session, "format"));
    if (session->team) {
        session->team->prepare(session);
    }
    int code = apply_settings(session) ? session->command->run(session) : CLI_FAILED;
    neocog_model_free(session->model);
    neocog_context_free(session->context);
    return code;
}

static int dispatch(int count, char **arguments, const struct cli_team *team)
{
    cli_session session = {.team = team};
    /* Options may come before the command. */
    int at = 1;
    while (at < count && !(session.command = find_command(arguments[at])) &&
           arguments[1][0] == '-') {
        at++;
    }
    if (!session.command) {
        return run_without_command(&session, count, arguments);
    }
    memmove(arguments + 2, arguments + 1, (size_t)(at - 1) * sizeof *arguments);
    if (!cli_parse(&session, count - 2, arguments + 2)) {
        return CLI_FAILED;
    }
    if (cli_has(&session, "help")) {
        cli_print_help(session.command);
        return CLI_DONE;
    }
    return run_command(&session);
}

int cli_run(int count, char **arguments, const struct cli_team *team)
{
    int code = dispatch(count, arguments, team);
    bool composed = cli_end_output();
    return cli_console_finish() && composed ? code : CLI_FAILED;
}
