#include "programs/cli/console.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "programs/cli/command.h"
#include "programs/cli/text.h"

#define ERASE_LINE "\r\x1b[K"

enum { FLUSH_BYTES = 1 << 15, BAR_CELLS = 24 };

static const double REFRESH_SECONDS = 0.1;
static const double BAR_DELAY_SECONDS = 0.25;

static struct {
    bool output_is_terminal, output_is_file, has_bar, colour_allowed;
    int output_failure; /* errno of the first write that failed */
    double flushed_at, bar_due_at;
    FILE *messages;
} console;

/* Shared with the signal handler. */
static atomic_bool bar_shown;
static atomic_bool holding;
static atomic_int held_signal;

double cli_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_nsec / 1e9 + (double)time.tv_sec;
}

static void erase_bar(void)
{
    if (atomic_exchange(&bar_shown, false) &&
        write(STDERR_FILENO, ERASE_LINE, sizeof ERASE_LINE - 1) < 0) {
        console.has_bar = false;
    }
}

/* Dying of the signal, rather than exiting, lets a shell's loop stop too. */
static void die_of(int number)
{
    erase_bar();
    signal(number, SIG_DFL);
    raise(number);
}

static void on_signal(int number)
{
    bool repeated = atomic_exchange(&held_signal, number) == SIGINT && number == SIGINT;
    if (repeated || !holding) {
        die_of(number);
    }
}

void cli_hold_signals(void)
{
    holding = true;
    /* Another thread may be dying of a signal that came just now. */
    if (held_signal) {
        die_of(held_signal);
    }
}

void cli_release_signals(void)
{
    holding = false;
    if (held_signal) {
        die_of(held_signal);
    }
}

static void catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < CLI_COUNT(numbers); i++) {
        struct sigaction before;
        /* What nohup or a shell's & has us ignore stays ignored. */
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN) {
            sigaction(numbers[i], &action, NULL);
        }
    }
    /* These come back from write() as errors. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void cli_console_start(void)
{
    static char output_buffer[8 * FLUSH_BYTES];
    static char message_buffer[BUFSIZ];
    /* A closed stream's number would go to the next file opened, and messages into that file. */
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) {
            exit(CLI_FAILED);
        }
    }
    setvbuf(stdout, output_buffer, _IOFBF, sizeof output_buffer);
    setvbuf(stderr, message_buffer, _IOLBF, sizeof message_buffer);
    const char *terminal = getenv("TERM");
    const char *no_colour = getenv("NO_COLOR");
    bool capable = !terminal || strcmp(terminal, "dumb") != 0;
    struct stat about;
    console.output_is_terminal = isatty(STDOUT_FILENO);
    console.output_is_file = fstat(STDOUT_FILENO, &about) == 0 && S_ISREG(about.st_mode);
    console.has_bar = capable && isatty(STDERR_FILENO);
    console.colour_allowed = capable && (!no_colour || !*no_colour);
    console.bar_due_at = cli_seconds() + BAR_DELAY_SECONDS;
    console.messages = stderr;
    catch_signals();
}

void cli_assume_no_terminal(void)
{
    console.output_is_terminal = false;
    console.has_bar = false;
}

bool cli_output_is_terminal(void)
{
    return console.output_is_terminal;
}

bool cli_output_has_colour(void)
{
    return console.output_is_terminal && console.colour_allowed;
}

bool cli_flush(void)
{
    if (__fpending(stdout) > 0 && !console.output_is_file) {
        erase_bar();
    }
    /* Only a file is sure to take what it is given without a long wait. */
    bool was_holding = atomic_exchange(&holding, holding || console.output_is_file);
    if ((fflush(stdout) != 0 || ferror(stdout)) && console.output_failure == 0) {
        console.output_failure = errno ? errno : EIO;
    }
    if (!was_holding) {
        cli_release_signals();
    }
    console.flushed_at = cli_seconds();
    return console.output_failure == 0;
}

bool cli_end_record(void)
{
    if (console.output_is_terminal || __fpending(stdout) >= FLUSH_BYTES ||
        cli_seconds() - console.flushed_at > REFRESH_SECONDS) {
        return cli_flush();
    }
    return console.output_failure == 0;
}

bool cli_console_finish(void)
{
    erase_bar();
    /* A file server may say only at a close that it had no room. */
    int copy = cli_flush() && console.output_is_file ? dup(STDOUT_FILENO) : -1;
    if (copy >= 0 && close(copy) != 0) {
        console.output_failure = errno;
    }
    if (console.output_failure == 0 || console.output_failure == EPIPE) {
        return true;
    }
    cli_error("standard output: cannot write the results: %s; make room, or send them elsewhere",
              strerror(console.output_failure));
    return false;
}

FILE *cli_messages(void)
{
    return console.messages;
}

void cli_redirect_messages(FILE *file)
{
    console.messages = file;
}

static void print_message(const char *kind, int colour, const char *format, va_list arguments)
{
    char text[8192];
    vsnprintf(text, sizeof text, format, arguments);
    erase_bar();
    if (console.has_bar && console.colour_allowed) {
        fprintf(console.messages, "neocog: \x1b[1;%dm%s:\x1b[0m ", colour, kind);
    } else {
        fprintf(console.messages, "neocog: %s: ", kind);
    }
    cli_write_plain(console.messages, text);
    fputc('\n', console.messages);
}

int cli_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message("error", 31, format, arguments);
    va_end(arguments);
    return CLI_FAILED;
}

int cli_out_of_memory(void)
{
    return cli_error("out of memory; free some");
}

void cli_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message("warning", 33, format, arguments);
    va_end(arguments);
}

void cli_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message("note", 36, format, arguments);
    va_end(arguments);
}

void cli_on_notice(void *user, neocog_notice_kind kind, const char *text)
{
    (void)user;
    (kind == NEOCOG_WARNING ? cli_warning : cli_note)("%s", text);
}

static void draw_bar(const char *task, size_t done, size_t total)
{
    char line[160];
    if (total == 0) {
        snprintf(line, sizeof line, "%.60s: %zu", task, done);
    } else {
        double share = done < total ? (double)done / (double)total : 1;
        char cells[BAR_CELLS + 1] = "";
        memset(cells, '.', BAR_CELLS);
        memset(cells, '#', (size_t)(share * BAR_CELLS));
        snprintf(line, sizeof line, "[%s] %3d%% %.60s: %zu of %zu", cells, (int)(share * 100), task,
                 done, total);
    }
    /* A line that wrapped could not be erased. */
    struct winsize size;
    int width = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : 80;
    fprintf(stderr, "\r%.*s\x1b[K", width - 1, line);
    fflush(stderr);
    bar_shown = true;
}

int cli_on_progress(void *user, const char *task, size_t done, size_t total)
{
    (void)user;
    if (console.has_bar && cli_seconds() >= console.bar_due_at) {
        console.bar_due_at = cli_seconds() + REFRESH_SECONDS;
        draw_bar(task, done, total);
    }
    return 0;
}
