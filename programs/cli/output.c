#include "programs/cli/output.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "programs/cli/text.h"

enum { MAX_DEPTH = 8, MAX_COLUMNS = 24, MAX_KEY_BYTES = 64, MAX_PADDED_WIDTH = 48 };

static struct {
    cli_format_kind format;
    bool started, out_of_memory;

    /* JSON: the brackets to close, and whether the innermost holds anything yet. */
    char closers[MAX_DEPTH];
    int depth;
    bool filled;

    /* The table. For people its cells wait, each ending in a NUL, until the widths are known. */
    size_t rows, columns;
    FILE *waiting;
    char *cells;
    size_t cell_bytes;
    int widths[MAX_COLUMNS];
    bool numeric[MAX_COLUMNS];
} output;

cli_format_kind cli_format(void)
{
    return output.format;
}

void cli_set_format(const char *name)
{
    if (name && strcmp(name, "table") != 0) {
        output.format = strcmp(name, "csv") == 0 ? CLI_CSV : CLI_JSON;
    }
}

cli_value cli_null(void)
{
    return (cli_value){.kind = CLI_IS_NULL};
}

cli_value cli_string(const char *text)
{
    return (cli_value){.kind = text ? CLI_IS_TEXT : CLI_IS_NULL, .text = text};
}

cli_value cli_count(size_t count)
{
    return (cli_value){.kind = CLI_IS_COUNT, .number = (double)count};
}

cli_value cli_real(double number, int decimals)
{
    return (cli_value){.kind = isfinite(number) ? CLI_IS_REAL : CLI_IS_NULL,
                       .number = number,
                       .decimals = decimals};
}

cli_value cli_precise(double number, int decimals)
{
    cli_value value = cli_real(number, decimals);
    value.is_precise = true;
    return value;
}

cli_value cli_share(double share)
{
    return (cli_value){.kind = isfinite(share) ? CLI_IS_SHARE : CLI_IS_NULL, .number = share};
}

cli_value cli_ratio(size_t part, size_t whole)
{
    return whole > 0 ? cli_share((double)part / (double)whole) : cli_null();
}

cli_value cli_truth(bool truth)
{
    return (cli_value){.kind = CLI_IS_TRUTH, .number = truth};
}

cli_value cli_path(const char *path)
{
    return (cli_value){.kind = path ? CLI_IS_TEXT : CLI_IS_NULL, .text = path, .is_path = true};
}

cli_value cli_box(const neocog_box *box)
{
    return (cli_value){.kind = box->width > 0 ? CLI_IS_BOX : CLI_IS_NULL, .box = *box};
}

/* Returns the columns taken. */
static int write_for_people(FILE *file, cli_value value)
{
    switch (value.kind) {
    case CLI_IS_TEXT:
        return cli_write_plain(file, value.text);
    case CLI_IS_COUNT:
    case CLI_IS_REAL:
        return fprintf(file, "%.*f", value.decimals, value.number);
    case CLI_IS_SHARE:
        return fprintf(file, "%.1f%%", 100 * value.number);
    case CLI_IS_TRUTH:
        return fprintf(file, value.number != 0 ? "yes" : "no");
    case CLI_IS_BOX:
        return fprintf(file, "%d,%d,%d,%d", value.box.x, value.box.y, value.box.width,
                       value.box.height);
    default:
        return fprintf(file, "-");
    }
}

/* A real keeps its point, so that a field has one type in readers that tell 1 from 1.0. */
static void write_number(cli_value value)
{
    char text[32];
    strfromd(text, sizeof text,
             value.kind != CLI_IS_REAL ? "%.16g"
             : value.is_precise        ? "%.12g"
                                       : "%.7g",
             value.number);
    fputs_unlocked(text, stdout);
    fputs_unlocked(value.kind == CLI_IS_COUNT || strpbrk(text, ".e") ? "" : ".0", stdout);
}

void cli_put_value(cli_value value)
{
    if (output.format == CLI_TABLE) {
        write_for_people(stdout, value);
    } else if (value.kind == CLI_IS_TEXT && output.format == CLI_JSON) {
        cli_write_json(stdout, value.text);
    } else if (value.kind == CLI_IS_TEXT) {
        cli_write_csv(stdout, value.text, cli_output_is_terminal());
    } else if (value.kind == CLI_IS_TRUTH) {
        fputs(value.number != 0 ? "true" : "false", stdout);
    } else if (value.kind == CLI_IS_BOX) {
        printf(output.format == CLI_JSON ? "[%d, %d, %d, %d]" : "\"%d,%d,%d,%d\"", value.box.x,
               value.box.y, value.box.width, value.box.height);
    } else if (value.kind != CLI_IS_NULL) {
        write_number(value);
    } else if (output.format == CLI_JSON) {
        fputs("null", stdout);
    }
}

static void open_bracket(char bracket)
{
    putchar(bracket);
    output.closers[output.depth++] = bracket == '[' ? ']' : '}';
    output.filled = false;
}

static void begin_member(const char *key)
{
    if (output.depth == 0) {
        open_bracket('{');
    }
    fputs(output.filled ? ", " : "", stdout);
    output.filled = true;
    if (key) {
        cli_write_json(stdout, key);
        fputs(": ", stdout);
    }
}

void cli_json_open(const char *key, char bracket)
{
    if (output.format == CLI_JSON) {
        begin_member(key);
        open_bracket(bracket);
    }
}

void cli_json_put(const char *key, cli_value value)
{
    if (output.format != CLI_JSON) {
        return;
    }
    begin_member(key);
    if (value.is_path && value.text) {
        cli_write_json_path(stdout, key, value.text);
    } else {
        cli_put_value(value);
    }
}

void cli_json_close(void)
{
    if (output.format == CLI_JSON) {
        putchar(output.closers[--output.depth]);
        output.filled = true;
    }
}

static cli_value heading(const char *key, char words[MAX_KEY_BYTES])
{
    snprintf(words, MAX_KEY_BYTES, "%s", key);
    for (char *at = words; output.format == CLI_TABLE && (at = strchr(at, '_'));) {
        *at = ' ';
    }
    return cli_string(words);
}

static void put_cell(size_t column, cli_value value)
{
    if (output.format == CLI_CSV) {
        cli_put_value(value);
        putchar(column + 1 < output.columns ? ',' : '\n');
    } else if (output.waiting && column < MAX_COLUMNS) {
        int width = write_for_people(output.waiting, value);
        fputc('\0', output.waiting);
        if (width > output.widths[column]) {
            output.widths[column] = width < MAX_PADDED_WIDTH ? width : MAX_PADDED_WIDTH;
        }
        output.numeric[column] |=
            value.kind != CLI_IS_TEXT && value.kind != CLI_IS_BOX && value.kind != CLI_IS_NULL;
    }
}

void cli_begin_table(const char *key)
{
    output.rows = 0;
    cli_json_open(key, '[');
    if (output.format == CLI_TABLE) {
        memset(output.widths, 0, sizeof output.widths);
        memset(output.numeric, 0, sizeof output.numeric);
        output.waiting = open_memstream(&output.cells, &output.cell_bytes);
        output.out_of_memory |= !output.waiting;
    }
}

static void put_members(const cli_field *fields, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        cli_json_put(fields[i].key, fields[i].value);
    }
}

void cli_put_row(const cli_field *fields, size_t count)
{
    if (output.format == CLI_JSON) {
        cli_json_open(NULL, '{');
        put_members(fields, count);
        cli_json_close();
        return;
    }
    output.columns = count;
    for (size_t i = 0; output.rows == 0 && i < count; i++) {
        char words[MAX_KEY_BYTES];
        put_cell(i, heading(fields[i].key, words));
    }
    for (size_t i = 0; i < count; i++) {
        put_cell(i, fields[i].value);
    }
    output.rows++;
}

static void print_cells(void)
{
    size_t columns = output.columns < MAX_COLUMNS ? output.columns : MAX_COLUMNS;
    const char *cell = output.cells;
    for (size_t row = 0; output.rows > 0 && row <= output.rows; row++) {
        bool bold = row == 0 && cli_output_has_colour();
        fputs(bold ? "\x1b[1m" : "", stdout);
        for (size_t i = 0; i < columns; i++, cell += strlen(cell) + 1) {
            int spare = output.widths[i] - cli_write_plain(NULL, cell);
            spare = spare > 0 ? spare : 0;
            int before = output.numeric[i] ? spare : 0;
            printf("%*s%s%*s", before, "", cell, i + 1 < columns ? spare - before + 2 : 0, "");
        }
        puts(bold ? "\x1b[0m" : "");
        output.started = true;
    }
}

void cli_end_table(void)
{
    cli_json_close();
    if (output.waiting) {
        bool whole = !ferror(output.waiting);
        if (fclose(output.waiting) == 0 && whole && output.cells) {
            print_cells();
        } else {
            output.out_of_memory = true;
        }
        free(output.cells);
        output.waiting = NULL;
    }
}

void cli_begin_records(void)
{
    if (output.format != CLI_JSON) {
        cli_begin_table(NULL);
    }
}

bool cli_put_record(const cli_field *fields, size_t count)
{
    if (output.format == CLI_JSON) {
        put_members(fields, count);
        cli_json_close();
        putchar('\n');
    } else {
        cli_put_row(fields, count);
    }
    return cli_end_record();
}

void cli_end_records(void)
{
    if (output.format != CLI_JSON) {
        cli_end_table();
    }
}

void cli_put_fields(const cli_field *fields, size_t count)
{
    if (output.format == CLI_JSON) {
        put_members(fields, count);
        return;
    }
    if (output.format == CLI_CSV) {
        output.rows = 0;
        cli_put_row(fields, count);
        return;
    }
    int widest = 0;
    for (size_t i = 0; i < count; i++) {
        int width = (int)strlen(fields[i].key);
        widest = width > widest ? width : widest;
    }
    for (size_t i = 0; i < count; i++) {
        char words[MAX_KEY_BYTES];
        printf("%-*s  ", widest, heading(fields[i].key, words).text);
        write_for_people(stdout, fields[i].value);
        putchar('\n');
    }
    output.started = true;
}

void cli_say(const char *format, ...)
{
    if (output.format != CLI_TABLE) {
        return;
    }
    char text[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    cli_write_plain(stdout, text);
    putchar('\n');
    output.started = true;
}

void cli_gap(void)
{
    if (output.format == CLI_TABLE && output.started) {
        putchar('\n');
    }
    output.started = false;
}

const char *cli_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

bool cli_end_output(void)
{
    if (output.depth > 0) {
        while (output.depth > 0) {
            cli_json_close();
        }
        putchar('\n');
    }
    if (output.out_of_memory) {
        cli_error("out of memory: the table has too many rows to align; use --format csv");
    }
    return !output.out_of_memory;
}
