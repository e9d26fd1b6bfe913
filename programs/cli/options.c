/* Not getopt_long(): it takes abbreviations, which a later option would break. */
#include "programs/cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "programs/cli/console.h"

enum { MAX_WORD = 64 };

static const cli_option every_command[] = {
    {"format", CLI_CHOICE, "table|csv|json", .help = "how to write the results"},
    {"help", CLI_FLAG, NULL, "show this help", .letter = 'h'},
    {0}};

const char *cli_last_word(const cli_command *command)
{
    const char *space = strrchr(command->name, ' ');
    return space ? space + 1 : command->name;
}

const cli_option *cli_option_at(const cli_command *command, int index)
{
    for (int group = 0; group <= CLI_MAX_GROUPS; group++) {
        const cli_option *option = group < CLI_MAX_GROUPS ? command->options[group] : every_command;
        for (; option && option->name; option++) {
            if (index-- == 0) {
                return option;
            }
        }
    }
    return NULL;
}

static int lesser(int first, int second)
{
    return first < second ? first : second;
}

/* The fewest insertions, deletions, changes and swaps of neighbours between two short words. */
static int edit_distance(const char *typed, int rows, const char *word, int columns)
{
    int cost[MAX_WORD + 1][MAX_WORD + 1] = {{0}};
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int change = cost[i - 1][j - 1] + (strncasecmp(typed + i - 1, word + j - 1, 1) != 0);
            cost[i][j] = lesser(change, lesser(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && typed[i - 1] == word[j - 2] && typed[i - 2] == word[j - 1]) {
                cost[i][j] = lesser(cost[i][j], cost[i - 2][j - 2] + 1);
            }
        }
    }
    return cost[rows][columns];
}

void cli_consider(cli_suggestion *suggestion, const char *word)
{
    int typed = (int)strnlen(suggestion->typed, MAX_WORD);
    int length = lesser((int)strcspn(word, "|"), MAX_WORD);
    bool begins =
        typed >= 3 && strncmp(suggestion->typed, word, (size_t)lesser(typed, length)) == 0;
    int distance = begins ? 1 : edit_distance(suggestion->typed, typed, word, length);
    if (distance <= (length + 2) / 3 && (!suggestion->nearest || distance < suggestion->distance)) {
        suggestion->nearest = word;
        suggestion->distance = distance;
    }
}

static bool read_integer(const char *text, uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return isdigit((unsigned char)text[0]) && *end == '\0' && errno == 0;
}

static bool read_number(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    bool percent = strcmp(end, "%") == 0;
    *value /= percent ? 100 : 1;
    return end != text && (percent || *end == '\0');
}

static bool check_choice(const cli_session *session, const cli_option *option, const char *text)
{
    cli_suggestion suggestion = {.typed = text};
    for (const char *choice = option->value; *choice;) {
        size_t length = strcspn(choice, "|");
        if (strlen(text) == length && strncmp(text, choice, length) == 0) {
            return true;
        }
        cli_consider(&suggestion, choice);
        choice += length + (choice[length] == '|');
    }
    char hint[2 * MAX_WORD] = "";
    if (suggestion.nearest) {
        snprintf(hint, sizeof hint, "; did you mean %.*s?", (int)strcspn(suggestion.nearest, "|"),
                 suggestion.nearest);
    }
    cli_misuse(session, "--%s takes %s, not '%s'%s", option->name, option->value, text, hint);
    return false;
}

static bool check_value(const cli_session *session, const cli_option *option, const char *text)
{
    if (option->kind == CLI_CHOICE) {
        return check_choice(session, option, text);
    }
    if (option->kind != CLI_INTEGER && option->kind != CLI_NUMBER) {
        return true;
    }
    uint64_t whole;
    double number;
    const char *kind = option->kind == CLI_INTEGER ? "whole number" : "number";
    if (!read_number(text, &number) ||
        (option->kind == CLI_INTEGER && !read_integer(text, &whole))) {
        cli_misuse(session, "--%s takes a %s, not '%s'", option->name, kind, text);
        return false;
    }
    if (!(number >= option->least && number <= option->most)) {
        cli_misuse(session, "--%s takes a %s from %.10g to %.10g, not '%s'", option->name, kind,
                   option->least, option->most, text);
        return false;
    }
    return true;
}

/* Finds "--name", "--name=value", "-x" or "-xvalue", and any value that is attached. */
static const cli_option *find_option(const cli_session *session, const char *argument,
                                     const char **value)
{
    bool spelled = argument[1] == '-';
    char name[MAX_WORD];
    size_t length = strcspn(argument, "=");
    snprintf(name, sizeof name, "%.*s", (int)length - 1 - spelled, argument + 1 + spelled);
    cli_suggestion suggestion = {.typed = name};
    const cli_option *lettered = NULL;
    const cli_option *option;
    for (int i = 0; (option = cli_option_at(session->command, i)); i++) {
        if (spelled && strcmp(name, option->name) == 0) {
            *value = argument[length] ? argument + length + 1 : NULL;
            return option;
        }
        /* "-output" is a slip for "--output", not the file "utput". */
        if (!spelled && option->letter == argument[1] && strcmp(name, option->name) != 0) {
            lettered = option;
        }
        cli_consider(&suggestion, option->name);
    }
    if (lettered) {
        *value = argument[2] ? argument + 2 + (argument[2] == '=') : NULL;
    } else if (suggestion.nearest) {
        cli_misuse(session, "%s has no option %.*s; did you mean --%s?", session->command->name,
                   (int)length, argument, suggestion.nearest);
    } else {
        cli_misuse(session, "%s has no option %.*s", session->command->name, (int)length, argument);
    }
    return lettered;
}

static bool record(cli_session *session, const cli_option *option, const char *text)
{
    session->given[session->given_count].option = option;
    session->given[session->given_count++].text = text;
    return check_value(session, option, text);
}

/* Returns how many of the `count` arguments the option at their front took, or 0 for a mistake. */
static int take_option(cli_session *session, char **arguments, int count)
{
    const char *attached = NULL;
    const cli_option *option = find_option(session, arguments[0], &attached);
    if (!option) {
        return 0;
    }
    bool flag = option->kind == CLI_FLAG;
    if (flag && attached) {
        cli_misuse(session, "--%s takes no value", option->name);
        return 0;
    }
    uint64_t whole;
    if (option->bare && !attached && (count < 2 || !read_integer(arguments[1], &whole))) {
        attached = option->bare;
    }
    const char *text = flag ? "" : attached ? attached : count > 1 ? arguments[1] : NULL;
    if (!flag && (!text || !*text || (!attached && strncmp(text, "--", 2) == 0))) {
        cli_misuse(session, "--%s needs a value: %s", option->name, option->value);
        return 0;
    }
    int taken = flag || attached ? 1 : 2;
    bool right = record(session, option, text);
    while (right && option->repeats && option->kind == CLI_INTEGER && taken < count &&
           read_integer(arguments[taken], &whole)) {
        right = record(session, option, arguments[taken++]);
    }
    return right ? taken : 0;
}

static bool check_complete(const cli_session *session)
{
    const cli_command *command = session->command;
    if (session->operand_count < command->least_operands) {
        cli_misuse(session, "%s needs %s, as in: %s", command->name, command->operands,
                   command->example);
        return false;
    }
    if (session->operand_count > command->most_operands) {
        cli_misuse(session, "%s takes %s, so '%s' is one too many", command->name,
                   command->operands, session->operands[command->most_operands]);
        return false;
    }
    const cli_option *option;
    for (int i = 0; (option = cli_option_at(command, i)); i++) {
        if (option->required && !cli_has(session, option->name)) {
            char letter[] = {(char)option->letter, '\0'};
            cli_misuse(session, "%s needs -%s%s %s, as in: %s", command->name, *letter ? "" : "-",
                       *letter ? letter : option->name, option->value, command->example);
            return false;
        }
    }
    return true;
}

bool cli_parse(cli_session *session, int count, char **arguments)
{
    bool options_ended = false;
    session->operands = (const char *const *)arguments;
    session->given = calloc((size_t)count + 1, sizeof *session->given);
    if (!session->given) {
        cli_out_of_memory();
        return false;
    }
    for (int i = 0, taken = 1; i < count; i += taken) {
        char *argument = arguments[i];
        taken = 1;
        if (options_ended || argument[0] != '-' || argument[1] == '\0') {
            arguments[session->operand_count++] = argument;
        } else if (strcmp(argument, "--") == 0) {
            options_ended = true;
        } else {
            taken = take_option(session, arguments + i, count - i);
        }
        if (taken == 0) {
            return false;
        }
    }
    return cli_has(session, "help") || check_complete(session);
}

const char *cli_next_text(const cli_session *session, const char *name, int *at)
{
    while (*at < session->given_count) {
        int place = (*at)++;
        if (strcmp(session->given[place].option->name, name) == 0) {
            return session->given[place].text;
        }
    }
    return NULL;
}

const char *cli_text(const cli_session *session, const char *name)
{
    const char *last = NULL;
    int at = 0;
    for (const char *text; (text = cli_next_text(session, name, &at));) {
        last = text;
    }
    return last;
}

bool cli_has(const cli_session *session, const char *name)
{
    return cli_text(session, name) != NULL;
}

uint64_t cli_integer(const cli_session *session, const char *name, uint64_t otherwise)
{
    const char *text = cli_text(session, name);
    uint64_t value;
    return text && read_integer(text, &value) ? value : otherwise;
}

double cli_number(const cli_session *session, const char *name, double otherwise)
{
    const char *text = cli_text(session, name);
    double value;
    return text && read_number(text, &value) ? value : otherwise;
}

int cli_misuse(const cli_session *session, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const cli_command *command = session->command;
    return cli_error("%s (see 'neocog %s%s--help')", text, command ? command->name : "",
                     command ? " " : "");
}
