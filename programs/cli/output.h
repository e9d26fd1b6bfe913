/* A command's results on standard output, in the format that the user chose.
 *
 *              table              csv                     json
 *   fields     a line for each    a header and one row    members of the one object
 *   table      aligned columns    a header and rows       a member: an array of objects
 *   records    aligned columns    a header and rows       an object on each line
 *   say        a line of prose    nothing                 nothing
 *
 * A CSV file has one header, so for CSV a command writes one set of fields or one table. The JSON
 * object opens with its first member and closes when the command returns. Keys are spelled
 * like_this; people see spaces. */
#ifndef NCG_CLI_OUTPUT_H
#define NCG_CLI_OUTPUT_H

#include "programs/cli/command.h"
#include "programs/cli/console.h"

typedef enum { CLI_TABLE, CLI_CSV, CLI_JSON } cli_format_kind;

cli_format_kind cli_format(void);
void cli_set_format(const char *name); /* NULL for the default */
/* Closes what is open. False, with a message, if memory ran out on the way. */
bool cli_end_output(void);

typedef struct {
    enum {
        CLI_IS_NULL,
        CLI_IS_TEXT,
        CLI_IS_COUNT,
        CLI_IS_REAL,
        CLI_IS_SHARE,
        CLI_IS_TRUTH,
        CLI_IS_BOX
    } kind;
    const char *text;
    double number;
    int decimals;
    bool is_precise;
    bool is_path;
    neocog_box box;
} cli_value;

/* NULL, and a number that is not finite, are null: empty in CSV and a dash for people. */
cli_value cli_null(void);
cli_value cli_string(const char *text);
cli_value cli_count(size_t count);
cli_value cli_real(double number, int decimals);    /* people see that many; programs, 7 digits */
cli_value cli_precise(double number, int decimals); /* the same, with 12 digits */
cli_value cli_share(double share);                  /* from 0 to 1; people see a percentage */
cli_value cli_ratio(size_t part, size_t whole);     /* a share; null of nothing */
cli_value cli_truth(bool truth);
/* If its bytes are not UTF-8, JSON has them in a further member, KEY_hex. */
cli_value cli_path(const char *path);
cli_value cli_box(const neocog_box *box); /* X,Y,W,H, in JSON an array; null if it is empty */

/* One value, by itself. */
void cli_put_value(cli_value value);

typedef struct {
    const char *key;
    cli_value value;
} cli_field;

void cli_put_fields(const cli_field *fields, size_t count);

/* Every row has the same keys. A table without rows is an empty array in JSON, and else nothing. */
void cli_begin_table(const char *key);
void cli_put_row(const cli_field *fields, size_t count);
void cli_end_table(void);

/* For a listing of any length. A record returns false once nothing more can be written. */
void cli_begin_records(void);
bool cli_put_record(const cli_field *fields, size_t count);
void cli_end_records(void);

/* These take the fields as arguments: CLI_PUT_ROW({"person", cli_string(name)}, ...). */
#define CLI_FIELDS(...) (const cli_field[]){__VA_ARGS__}, CLI_COUNT(((cli_field[]){__VA_ARGS__}))
#define CLI_PUT_FIELDS(...) cli_put_fields(CLI_FIELDS(__VA_ARGS__))
#define CLI_PUT_ROW(...) cli_put_row(CLI_FIELDS(__VA_ARGS__))

void cli_say(const char *format, ...) CLI_PRINTF(1);
/* A blank line between parts, for people; nothing at the very start. */
void cli_gap(void);
/* "" for one, else "s". */
const char *cli_plural(size_t count);

/* For JSON's other shapes; in the other formats these do nothing. `bracket` is '[' or '{'. In an
 * array, keys are NULL. */
void cli_json_open(const char *key, char bracket);
void cli_json_put(const char *key, cli_value value);
void cli_json_close(void);

#endif
