/* What a command is, and what it is given. A new command is one file that defines a cli_command,
 * its declaration below, and its line in jobs.c or in its parent's `subcommands`. */
#ifndef NCG_CLI_COMMAND_H
#define NCG_CLI_COMMAND_H

#include <stdbool.h>

#include "neocog/neocog.h"

#define CLI_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Exit codes. */
enum { CLI_DONE = 0, CLI_PARTLY_DONE = 1, CLI_FAILED = 2 };

enum { CLI_MANY = 1 << 30, CLI_MAX_GROUPS = 6 };

typedef enum {
    CLI_FLAG,
    CLI_TEXT,
    CLI_CHOICE,  /* `value` lists them, as "a|b|c" */
    CLI_INTEGER, /* from `least`, which is not negative, to `most` */
    CLI_NUMBER   /* the same; "5%" is 0.05 */
} cli_option_kind;

/* A group of options is an array that ends with {0}. */
typedef struct {
    const char *name; /* without the dashes */
    cli_option_kind kind;
    const char *value; /* what stands for the value in the help */
    const char *help;
    double least, most;
    int letter; /* for a short form, as in -o */
    bool required;
    bool repeats;      /* it may be given again; whole numbers may also follow one another */
    const char *bare;  /* NULL, or a whole number's value when none follows the option */
    const char *words; /* NULL, or values for a shell to offer that `value` omits, as "a|b" */
} cli_option;

typedef struct cli_session cli_session;

typedef struct cli_command {
    const char *name;     /* all its words, as in "album scan" */
    const char *operands; /* as the usage line shows them */
    const char *words;    /* as an option's */
    int least_operands, most_operands;
    const char *summary; /* one line */
    const char *details;
    const char *example;
    const cli_option *options[CLI_MAX_GROUPS]; /* besides --format and --help */
    int (*run)(cli_session *session);          /* returns the exit code */
    bool shared;                               /* its scan can be shared among processes */
    /* Ends with NULL. A command that has these has no operands, options or `run` of its own. */
    const struct cli_command *const *subcommands;
} cli_command;

struct cli_session {
    const cli_command *command;
    const char *const *operands;
    int operand_count;
    struct {
        const cli_option *option;
        const char *text;
    } * given; /* in the order of the command line */
    int given_count;

    neocog_context *context;     /* with the options of cli_backend_options set */
    neocog_model *model;         /* from cli_load_model(); freed when the command returns */
    const struct cli_team *team; /* NULL for a process that works alone */
};

/* Options' values, which have been checked against their kind and range. */
bool cli_has(const cli_session *session, const char *name);
const char *cli_text(const cli_session *session, const char *name); /* NULL if not given */
/* Each value of an option that repeats, then NULL. Start with `at` 0. */
const char *cli_next_text(const cli_session *session, const char *name, int *at);
uint64_t cli_integer(const cli_session *session, const char *name, uint64_t otherwise);
double cli_number(const cli_session *session, const char *name, double otherwise);

/* Options that several commands share. */
extern const cli_option cli_backend_options[]; /* the frame passes these to neocog_set() */
extern const cli_option cli_face_options[];
extern const cli_option cli_label_options[];
extern const cli_option cli_column_options[];
extern const cli_option cli_threshold_options[];
extern const cli_option cli_training_options[];

neocog_read_options cli_read_options(const cli_session *session); /* `like` is session->model */
neocog_match_options cli_match_options(const cli_session *session);

/* True for NEOCOG_OK; otherwise it prints the context's message. */
bool cli_ok(const cli_session *session, neocog_status status);
/* Into session->model, printing any failure. */
bool cli_load_model(cli_session *session, const char *path);
/* Prints a mistake in the command line with where to find help, and returns CLI_FAILED. */
int cli_misuse(const cli_session *session, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

extern const cli_command cli_album;
extern const cli_command cli_train;
extern const cli_command cli_recognize;
extern const cli_command cli_evaluate;
extern const cli_command cli_validate;
extern const cli_command cli_enroll;
extern const cli_command cli_remove;
extern const cli_command cli_verify;
extern const cli_command cli_crop;
extern const cli_command cli_features;
extern const cli_command cli_inspect;
extern const cli_command cli_info;
extern const cli_command cli_export;
extern const cli_command cli_import;
extern const cli_command cli_classify;
extern const cli_command cli_classic;
extern const cli_command cli_fetch;
extern const cli_command cli_bench;

#endif
