/* Completion scripts for bash and zsh. What a value may be is read from the word that stands for it
 * in the help: FILE is a file, DIR a folder, and a word in small letters is itself. */
#include <ctype.h>
#include <string.h>

#include "programs/cli/help.h"
#include "programs/cli/jobs.h"
#include "programs/cli/options.h"

typedef enum { NO_PATHS, FOLDERS, FILES } path_kind;

typedef struct {
    char words[512]; /* with a space between */
    path_kind paths;
} candidates;

static bool is_among(const char *word, size_t length, const char *list)
{
    char spaced[64];
    snprintf(spaced, sizeof spaced, " %.*s ", (int)length, word);
    return strstr(list, spaced) != NULL;
}

static void add_candidates(candidates *found, const char *usage)
{
    static const char separators[] = " |[],.";
    for (const char *at = usage ? usage : ""; *(at += strspn(at, separators));) {
        size_t length = strcspn(at, separators);
        size_t used = strlen(found->words);
        bool extension = at > usage && at[-1] == '.';
        if (is_among(at, length,
                     " ALBUM CSV DATA F1 FILE INPUT MODEL NETWORK PICTURE PNG TABLE ")) {
            found->paths = FILES;
        } else if (is_among(at, length, " DIR FOLDER ") && found->paths == NO_PATHS) {
            found->paths = FOLDERS;
        } else if (!extension && islower((unsigned char)at[0]) &&
                   !isupper((unsigned char)at[length - 1])) {
            snprintf(found->words + used, sizeof found->words - used, "%s%.*s", used ? " " : "",
                     (int)length, at);
        }
        at += length;
    }
}

static candidates read_candidates(const char *usage, const char *words)
{
    candidates found = {0};
    add_candidates(&found, usage);
    add_candidates(&found, words);
    return found;
}

/* bash */

static const char bash_logic[] =
    "_neocog() {\n"
    "    local command= word commands options words paths found=()\n"
    "    local typed=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    _neocog_command ''\n"
    "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
    "        if [[ $commands && \" $commands \" == *\" $word \"* ]]; then\n"
    "            command+=${command:+ }$word\n"
    "            _neocog_command \"$command\"\n"
    "        fi\n"
    "    done\n"
    "    # bash makes three words of --option=value.\n"
    "    [[ $typed != = ]] || typed=\n"
    "    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    if _neocog_value \"$command\" \"$before\"; then :\n"
    "    elif [[ $typed == -* ]]; then words=$options paths=\n"
    "    elif [[ $commands ]]; then words=$commands\n"
    "    fi\n"
    "    [[ -z $paths ]] || mapfile -t found < <(compgen \"$paths\" -- \"$typed\")\n"
    "    ((${#found[@]} == 0)) || compopt -o filenames 2>/dev/null\n"
    "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$typed\")\n"
    "    COMPREPLY+=(\"${found[@]}\")\n"
    "}\n\n"
    "complete -F _neocog neocog neocog-mpi\n";

static void print_bash_candidates(candidates found)
{
    static const char *const flags[] = {[NO_PATHS] = "", [FOLDERS] = "-d", [FILES] = "-f"};
    printf("words='%s' paths=%s ;;\n", found.words, flags[found.paths]);
}

static void print_bash_parent(const cli_command *parent)
{
    printf("    '%s') commands='", parent ? parent->name : "");
    const cli_command *command;
    for (int i = 0; (command = cli_command_at(parent, i)); i++) {
        printf("%s%s", i ? " " : "", cli_last_word(command));
    }
    printf("' options='--help%s' ;;\n", parent ? "" : " --version --man --completion");
}

static void print_bash_command(const cli_command *command)
{
    printf("    '%s') options='", command->name);
    const cli_option *option;
    for (int i = 0; (option = cli_option_at(command, i)); i++) {
        printf("%s--%s", i ? " " : "", option->name);
    }
    fputs("' ", stdout);
    print_bash_candidates(read_candidates(command->operands, command->words));
}

static void print_bash_values(const cli_command *command)
{
    const cli_option *option;
    for (int i = 0; (option = cli_option_at(command, i)); i++) {
        if (option->kind == CLI_FLAG || option->bare) {
            continue;
        }
        printf("    '%s --%s'", command->name, option->name);
        if (option->letter) {
            printf(" | '%s -%c'", command->name, option->letter);
        }
        fputs(") ", stdout);
        print_bash_candidates(read_candidates(option->value, option->words));
    }
}

void cli_print_bash_completion(void)
{
    const cli_command *command;
    puts("# Made by: neocog --completion bash\n\n_neocog_command() {\n"
         "    commands= words= paths=\n    case $1 in");
    print_bash_parent(NULL);
    for (int i = 0; (command = cli_command_at(NULL, i)); i++) {
        if (command->subcommands) {
            print_bash_parent(command);
        }
    }
    for (int i = 0; (command = cli_runnable_at(i)); i++) {
        print_bash_command(command);
    }
    puts("    esac\n}\n\n_neocog_value() {\n    case \"$1 $2\" in\n"
         "    ' --completion') words='bash zsh' ;;");
    for (int i = 0; (command = cli_runnable_at(i)); i++) {
        print_bash_values(command);
    }
    printf("    *) return 1 ;;\n    esac\n}\n\n%s", bash_logic);
}

/* zsh */

static const char zsh_logic[] =
    "_neocog_follow() {\n"
    "    if ((CURRENT > 2)); then\n"
    "        local command=${1:+$1 }$words[2]\n"
    "        shift words\n"
    "        ((CURRENT--))\n"
    "        _neocog_command $command\n"
    "    elif [[ $PREFIX != -* ]]; then\n"
    "        local -a commands=(\"${@:2}\")\n"
    "        _describe command commands\n"
    "    else\n"
    "        compadd -- --help\n"
    "        [[ -n $1 ]] || compadd -- --version --man --completion\n"
    "    fi\n"
    "}\n\n"
    "_neocog() {\n"
    "    _neocog_command ''\n"
    "}\n\n"
    "# It may be loaded from fpath, or be sourced.\n"
    "if [[ $funcstack[1] == _neocog ]]; then _neocog; else compdef _neocog neocog neocog-mpi; fi\n";

/* Between single quotes, and inside one of _arguments' or _describe's fields. */
static void print_zsh_text(const char *text)
{
    for (; *text; text++) {
        if (*text == '\'') {
            fputs("'\\''", stdout);
        } else {
            printf("%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
        }
    }
}

/* Ends a specification with ":message:action". */
static void print_zsh_candidates(const char *usage, const char *words)
{
    static const char *const actions[] = {
        [NO_PATHS] = " ", [FOLDERS] = "_files -/", [FILES] = "_files"};
    candidates found = read_candidates(usage, words);
    putchar(':');
    print_zsh_text(usage);
    if (!found.words[0]) {
        printf(":%s'", actions[found.paths]);
    } else if (found.paths == NO_PATHS) {
        printf(":(%s)'", found.words);
    } else {
        printf(":_alternative \"names\\:name\\:(%s)\" \"files\\:file\\:%s\"'", found.words,
               actions[found.paths]);
    }
}

static void print_zsh_option(const cli_option *option, bool by_letter)
{
    bool flag = option->kind == CLI_FLAG;
    printf(" \\\n        '%s-", option->repeats ? "*" : "");
    if (by_letter) {
        printf("%c%s[", option->letter, flag ? "" : "+");
    } else {
        printf("-%s%s[", option->name, flag ? "" : "=");
    }
    print_zsh_text(option->help);
    fputs(flag ? "]'" : option->bare ? "]:" : "]", stdout);
    if (!flag) {
        print_zsh_candidates(option->value, option->words);
    }
}

static void print_zsh_command(const cli_command *command)
{
    printf("    '%s') _arguments -S", command->name);
    const cli_option *option;
    for (int i = 0; (option = cli_option_at(command, i)); i++) {
        print_zsh_option(option, false);
        if (option->letter) {
            print_zsh_option(option, true);
        }
    }
    if (command->most_operands > 0) {
        fputs(" \\\n        '*", stdout);
        print_zsh_candidates(command->operands, command->words);
    }
    puts(" ;;");
}

static void print_zsh_parent(const cli_command *parent)
{
    printf("    '%s') _neocog_follow \"$1\"", parent ? parent->name : "");
    const cli_command *command;
    for (int i = 0; (command = cli_command_at(parent, i)); i++) {
        printf(" \\\n        '%s:", cli_last_word(command));
        print_zsh_text(command->summary);
        putchar('\'');
    }
    puts(" ;;");
}

void cli_print_zsh_completion(void)
{
    const cli_command *command;
    puts("#compdef neocog neocog-mpi\n# Made by: neocog --completion zsh\n\n"
         "_neocog_command() {\n    case $1 in\n    --completion) compadd bash zsh ;;");
    print_zsh_parent(NULL);
    for (int i = 0; (command = cli_command_at(NULL, i)); i++) {
        if (command->subcommands) {
            print_zsh_parent(command);
        }
    }
    for (int i = 0; (command = cli_runnable_at(i)); i++) {
        print_zsh_command(command);
    }
    printf("    esac\n}\n\n%s", zsh_logic);
}
