#include "programs/cli/help.h"

#include <string.h>

#include "programs/cli/jobs.h"
#include "programs/cli/options.h"

enum { WIDTH = 80, HELP_COLUMN = 24 };

/* Prints words from `column` on, going on at `indent` after each line that fills up. */
static void print_wrapped(const char *text, int column, int indent)
{
    while (*text) {
        int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length > WIDTH) {
            column = printf("\n%*s", indent, "") - 1;
        }
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length;
        if (*text == '\n') {
            column = printf("\n%*s", indent, "") - 1;
        }
        text += *text != '\0';
    }
    putchar('\n');
}

static void print_option(const cli_option *option)
{
    int column = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
    column += printf("--%s", option->name);
    column += option->value ? printf(" %s", option->value) : 0;
    if (column + 2 > HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }
    printf("%*s", HELP_COLUMN - column, "");
    print_wrapped(option->help, HELP_COLUMN, HELP_COLUMN);
}

static void print_summaries(FILE *file, const char *title, const cli_command *const *commands)
{
    fprintf(file, "\n%s:\n", title);
    for (; *commands; commands++) {
        fprintf(file, "  %-10s %s\n", cli_last_word(*commands), (*commands)->summary);
    }
}

static void print_examples(FILE *file, const cli_command *parent)
{
    fputs("\nExamples:\n", file);
    const cli_command *command;
    for (int i = 0; (command = cli_command_at(parent, i)); i++) {
        fprintf(file, "  %s\n", command->example);
    }
}

static void append_usage(char *text, size_t size, const char *before, const char *word)
{
    size_t used = strlen(text);
    if (word && *word) {
        snprintf(text + used, size - used, "%s%s", before, word);
    }
}

void cli_compose_usage(const cli_command *command, char *text, size_t size)
{
    text[0] = '\0';
    append_usage(text, size, " ",
                 command->subcommands ? "COMMAND [ARGUMENT...]" : command->operands);
    const cli_option *option;
    for (int i = 0; (option = cli_option_at(command, i)); i++) {
        char letter[] = {(char)option->letter, '\0'};
        if (option->required) {
            append_usage(text, size, *letter ? " -" : " --", *letter ? letter : option->name);
            append_usage(text, size, " ", option->value);
        }
    }
    append_usage(text, size, " ", "[OPTION...]");
}

void cli_print_help(const cli_command *command)
{
    char usage[256];
    cli_compose_usage(command, usage, sizeof usage);
    printf("Usage: neocog %s%s\n\n%s.\n\n", command->name, usage, command->summary);
    print_wrapped(command->details, 0, 0);
    if (command->subcommands) {
        print_summaries(stdout, "Commands", command->subcommands);
        print_examples(stdout, command);
        printf("\n'neocog %s COMMAND --help' lists a command's options.\n", command->name);
        return;
    }
    printf("\nExample:\n  %s\n\nOptions:\n", command->example);
    const cli_option *option;
    for (int i = 0; (option = cli_option_at(command, i)); i++) {
        print_option(option);
    }
}

void cli_print_overview(FILE *file)
{
    fputs("Usage: neocog COMMAND [ARGUMENT...] [OPTION...]\n\n"
          "Names the people in your photos and videos.\n",
          file);
    for (const cli_job *job = cli_jobs; job->title; job++) {
        print_summaries(file, job->title, job->commands);
    }
    print_examples(file, NULL);
    fputs("\n'neocog COMMAND --help' lists a command's options. 'neocog --version' prints the\n"
          "version, '--man' the man page, and '--completion bash|zsh' a shell's script.\n"
          "Exit code: 0 all done, 1 some inputs failed, 2 nothing was done.\n",
          file);
}
