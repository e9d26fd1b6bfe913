#include "programs/cli/program.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "programs/cli/console.h"
#include "programs/cli/help.h"
#include "programs/cli/jobs.h"
#include "programs/cli/options.h"
#include "programs/cli/output.h"
#include "programs/cli/scan.h"

void cli_start(void)
{
    /* The library runs OpenBLAS on one thread; its others would only reserve memory. */
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    /* Names are UTF-8 in every locale, and numbers keep their point. */
    setlocale(LC_CTYPE, "C.UTF-8");
    cli_console_start();
}

/* Whether the words found so far are not yet a command that runs. */
static bool needs_word(const cli_session *session)
{
    return !session->command || session->command->subcommands;
}

static const cli_command *find_choice(const cli_session *session, const char *word)
{
    const cli_command *choice;
    for (int i = 0; (choice = cli_command_at(session->command, i)); i++) {
        if (strcmp(word, cli_last_word(choice)) == 0) {
            break;
        }
    }
    return choice;
}

/* Finds session->command, moves its words to the front of the arguments, and returns how many they
 * are. Options may come before each word. */
static int take_command(cli_session *session, int count, char **arguments)
{
    int words = 0;
    for (int at = 0; at < count && needs_word(session); at++) {
        const cli_command *found = find_choice(session, arguments[at]);
        if (found) {
            char *word = arguments[at];
            memmove(arguments + words + 1, arguments + words,
                    (size_t)(at - words) * sizeof *arguments);
            arguments[words++] = word;
            session->command = found;
        } else if (arguments[words][0] != '-') {
            break;
        }
    }
    return words;
}

static int refuse_command(const cli_session *session, const char *typed)
{
    static const char *const synonyms[][2] = {
        {"predict", "recognize"}, {"identify", "recognize"}, {"test", "evaluate"},
        {"add", "enroll"},        {"delete", "remove"},      {"compare", "verify"},
        {"list", "info"},         {"detect", "crop"},        {"add", "scan"},
        {"list", "people"},       {"merge", "rename"},       {"search", "find"},
        {"delete", "forget"},     {"remove", "forget"},      {"ignore", "reject"}};
    const char *kind = typed[0] == '-' ? "option" : "command";
    cli_suggestion suggestion = {.typed = typed};
    cli_consider(&suggestion, "--help");
    cli_consider(&suggestion, "--version");
    const cli_command *choice;
    for (int i = 0; (choice = cli_command_at(session->command, i)); i++) {
        cli_consider(&suggestion, cli_last_word(choice));
    }
    for (size_t i = 0; i < CLI_COUNT(synonyms); i++) {
        if (strcmp(typed, synonyms[i][0]) == 0 && find_choice(session, synonyms[i][1])) {
            suggestion.nearest = synonyms[i][1];
        }
    }
    if (suggestion.nearest) {
        return cli_misuse(session, "there is no %s '%s'; did you mean %s?", kind, typed,
                          suggestion.nearest);
    }
    return typed[0] == '-' ? cli_misuse(session, "%s needs a command to go with", typed)
                           : cli_misuse(session, "there is no command '%s'", typed);
}

static int print_help(const cli_session *session)
{
    if (session->command) {
        cli_print_help(session->command);
    } else {
        cli_print_overview(stdout);
    }
    return CLI_DONE;
}

static int print_completion(const cli_session *session, const char *shell)
{
    if (strcmp(shell, "bash") == 0) {
        cli_print_bash_completion();
    } else if (strcmp(shell, "zsh") == 0) {
        cli_print_zsh_completion();
    } else {
        return cli_misuse(session, "--completion takes bash|zsh");
    }
    return CLI_DONE;
}

/* What is left when the arguments name no command that can run. */
static int run_without_command(cli_session *session, int count, char **arguments)
{
    if (count == 0 && session->command) {
        return cli_misuse(session, "%s needs a command, as in: %s", session->command->name,
                          session->command->example);
    }
    if (count == 0) {
        cli_print_overview(cli_messages());
        return CLI_FAILED;
    }
    const char *first = arguments[0];
    if (strcmp(first, "--version") == 0 || strcmp(first, "-V") == 0 ||
        strcmp(first, "version") == 0) {
        printf("neocog %s\n", neocog_version());
        return CLI_DONE;
    }
    if (strcmp(first, "--man") == 0) {
        cli_print_man_page();
        return CLI_DONE;
    }
    if (strcmp(first, "--completion") == 0) {
        return print_completion(session, count > 1 ? arguments[1] : "");
    }
    if (strncmp(first, "--completion=", strlen("--completion=")) == 0) {
        return print_completion(session, strchr(first, '=') + 1);
    }
    if (strcmp(first, "help") == 0) {
        int at = 1 + take_command(session, count - 1, arguments + 1);
        return at < count && needs_word(session) ? refuse_command(session, arguments[at])
                                                 : print_help(session);
    }
    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0) {
        return print_help(session);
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
    int at = 1 + take_command(&session, count - 1, arguments + 1);
    if (needs_word(&session)) {
        return run_without_command(&session, count - at, arguments + at);
    }
    int code = CLI_FAILED;
    if (cli_parse(&session, count - at, arguments + at)) {
        code = cli_has(&session, "help") ? print_help(&session) : run_command(&session);
    }
    free(session.given);
    return code;
}

int cli_run(int count, char **arguments, const struct cli_team *team)
{
    int code = dispatch(count, arguments, team);
    bool composed = cli_end_output();
    return cli_console_finish() && composed ? code : CLI_FAILED;
}
