/* neocog(1) in troff. Only what belongs to no command is written here. */
#include "programs/cli/help.h"
#include "programs/cli/jobs.h"
#include "programs/cli/options.h"

static const char opening[] =
    ".nr HY 0\n.nh\n.ad l\n"
    ".SH NAME\n"
    "neocog, neocog\\-mpi \\- name the people in photos, and run neural networks\n"
    ".SH SYNOPSIS\n"
    "\\fBneocog\\fR \\fICOMMAND\\fR [\\fIARGUMENT\\fR...] [\\fIOPTION\\fR...]\n.br\n"
    "\\fBneocog\\fR [\\fICOMMAND\\fR] \\fB\\-\\-help\\fR\n.br\n"
    "\\fBneocog \\-\\-version\\fR | \\fB\\-\\-man\\fR | \\fB\\-\\-completion\\fR bash|zsh\n.br\n"
    "\\fBmpirun \\-n\\fR \\fIN\\fR \\fBneocog\\-mpi\\fR \\fICOMMAND\\fR ...\n"
    ".SH DESCRIPTION\n"
    "\\fBneocog\\fR learns people from a few pictures of each, and names them in photos and\n"
    "videos. It is no security control.\n.PP\n"
    "Options may stand anywhere, and \\fB\\-\\-\\fR ends them. A \\fIMODEL\\fR is a .ncg file,\n"
    "which holds the enrolled faces, or a Delphi repository's folder.\n.PP\n"
    "\\fBneocog\\-mpi\\fR shares a scan's pictures among MPI ranks, and writes what one process\n"
    "would. \\fB\\-\\-man\\fR prints this page, and \\fB\\-\\-completion\\fR a shell's script.\n";

static const char closing[] =
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\nAll done. An unknown face, or none, is a result.\n"
    ".TP\n.B 1\nSome inputs failed, and the others were done.\n"
    ".TP\n.B 2\nNothing was done, or the results could not be written, as on a full disk.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B NEOCOG_MODELS\n"
    "The folder of pretrained models. The default is neocog under XDG_CACHE_HOME or ~/.cache.\n"
    ".TP\n.B NO_COLOR\nIf it is set and not empty, a terminal gets no colour.\n"
    ".SH FILES\n"
    ".TP\n\\fIALBUM\\fB\\-wal\\fR, \\fIALBUM\\fB\\-shm\\fR, \\fIALBUM\\fB\\-scan\\fR\n"
    "These lie beside an album that is in use. Never delete the first: it may hold answers.\n"
    ".SH SEE ALSO\n"
    "\\fBffmpeg\\fR(1), \\fBmpirun\\fR(1).\n.PP\n"
    "The fields of CSV and JSON, the rules for folders and lists, and a page for each job are in\n"
    "docs/ of the source.\n";

/* Text that troff takes as it is, with quotes and dashes that can be pasted into a shell. */
static void print_text(const char *text)
{
    for (const char *at = text; *at; at++) {
        if (*at == '.' && (at == text || at[-1] == '\n')) {
            fputs("\\&", stdout);
        }
        const char *escape = *at == '-'    ? "\\-"
                             : *at == '\\' ? "\\e"
                             : *at == '\'' ? "\\(aq"
                             : *at == '`'  ? "\\(ga"
                             : *at == '"'  ? "\\(dq"
                             : *at == '~'  ? "\\(ti"
                             : *at == '\n' ? "\n.br\n"
                                           : NULL;
        if (escape) {
            fputs(escape, stdout);
        } else {
            putchar(*at);
        }
    }
}

static void print_between(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_text(text);
    fputs(after, stdout);
}

/* Commands share options. The first that takes one describes it, and the others refer to that. */
static const cli_command *first_to_take(const cli_option *wanted)
{
    const cli_command *command;
    for (int i = 0; (command = cli_runnable_at(i)); i++) {
        const cli_option *option;
        for (int j = 0; (option = cli_option_at(command, j)); j++) {
            if (option == wanted) {
                return command;
            }
        }
    }
    return NULL;
}

static void print_own_options(const cli_command *command)
{
    const cli_option *option;
    for (int i = 0; (option = cli_option_at(command, i)); i++) {
        if (first_to_take(option) != command) {
            continue;
        }
        fputs(".TP\n", stdout);
        if (option->letter) {
            printf("\\fB\\-%c\\fR, ", option->letter);
        }
        print_between("\\fB\\-\\-", option->name, "\\fR");
        if (option->value) {
            print_between(" \\fI", option->value, "\\fR");
        }
        print_between("\n", option->help, "\n");
    }
}

static void print_shared_options(const cli_command *command)
{
    const cli_command *last = NULL;
    const cli_option *option;
    for (int i = 0; (option = cli_option_at(command, i)); i++) {
        const cli_command *first = first_to_take(option);
        if (first == command) {
            continue;
        }
        if (first != last) {
            print_between(last ? ".\nAs for " : ".PP\nAs for ", first->name, ": ");
        }
        print_between(first == last ? ", \\fB\\-\\-" : "\\fB\\-\\-", option->name, "\\fR");
        last = first;
    }
    fputs(last ? ".\n" : "", stdout);
}

static void print_command(const cli_command *command)
{
    char usage[256];
    cli_compose_usage(command, usage, sizeof usage);
    print_between(".SS \"neocog ", command->name, "\\fR");
    print_between("", usage, "\"\n");
    print_between("", command->summary, ".\n");
    print_between("", command->details, "\n");
    if (!command->subcommands) {
        print_between(".IP\n.EX\n", command->example, "\n.EE\n");
        print_own_options(command);
        print_shared_options(command);
    }
}

void cli_print_man_page(void)
{
    printf(".TH NEOCOG 1 \"\" \"neocog %s\" \"User Commands\"\n%s", neocog_version(), opening);
    for (const cli_job *job = cli_jobs; job->title; job++) {
        print_between(".SH \"", job->title, "\"\n");
        for (const cli_command *const *command = job->commands; *command; command++) {
            print_command(*command);
            const cli_command *nested;
            for (int i = 0; (nested = cli_command_at(*command, i)); i++) {
                print_command(nested);
            }
        }
    }
    fputs(closing, stdout);
}
