#include "programs/cli/help.h"

#include <string.h>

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

static void print_commands(FILE *file, const cli_command *const *commands)
{
    fputs("Commands:\n", file);
    for (size_t i = 0; commands[i]; i++) {
        fprintf(file, "  %-10s %s\n", cli_last_word(commands[i]), commands[i]->summary);
    }
    fputs("\nExamples:\n", file);
    for (size_t i = 0; commands[i]; i++) {
        fprintf(file, "  %s\n", commands[i]->example);
    }
}

static void print_subcommands(const cli_command *command)
{
    printf("Usage: neocog %s COMMAND [ARGUMENT...] [OPTION...]\n\n%s.\n\n", command->name,
           command->summary);
    print_wrapped(command->details, 0, 0);
    putchar('\n');
    print_commands(stdout, command->subcommands);
    printf("\n'neocog %s COMMAND --help' lists a command's options.\n", command->name);
}

void cli_print_help(const cli_command *command)
{
    if (command->subcommands) {
        print_subcommands(command);
        return;
    }
    printf("Usage: neocog %s %s", command->name, command->operands);
    const cli_option *option;
    for (int i = 0; (option = cli_option_at(command, i)); i++) {
        if (option->required && option->letter) {
            printf(" -%c %s", option->letter, option->value);
        } else if (option->required) {
            printf(" --%s %s", option->name, option->value);
        }
    }
    printf(" [OPTION...]\n\n%s.\n\n", command->summary);
    print_wrapped(command->details, 0, 0);
    printf("\nExample:\n  %s\n\nOptions:\n", command->example);
    for (int i = 0; (option = cli_option_at(command, i)); i++) {
        print_option(option);
    }
}

void cli_print_overview(FILE *file, const cli_command *const *commands)
{
    fputs("Usage: neocog COMMAND [ARGUMENT...] [OPTION...]\n\n"
          "Learns and recognises faces with a Neocognitron.\n\n",
          file);
    print_commands(file, commands);
    fputs("\n'neocog COMMAND --help' lists a command's options, and 'neocog --version' gives\n"
          "the version. Exit code: 0 all done, 1 some inputs failed, 2 nothing was done.\n",
          file);
}
