#include <math.h>
#include <stdlib.h>

#include "programs/cli/classic/classic.h"
#include "programs/cli/files.h"

/* Whole numbers, such as a category's, are written in full. */
static bool is_whole(const neocog_table *answers, int column)
{
    bool whole = true;
    for (size_t row = 0; whole && row < neocog_table_rows(answers); row++) {
        double number = neocog_table_number(answers, row, column);
        whole = number >= 0 && number < 0x1p53 && number == floor(number);
    }
    return whole;
}

static int put_answers(const neocog_classic *network, const neocog_table *answers)
{
    int columns = neocog_table_columns(answers);
    cli_field *fields = calloc((size_t)columns + 1, sizeof *fields);
    bool *whole = calloc((size_t)columns, sizeof *whole);
    if (!fields || !whole) {
        free(fields);
        free(whole);
        return cli_out_of_memory();
    }
    for (int i = 0; i < columns; i++) {
        fields[i + 1].key = neocog_table_heading(answers, i);
        whole[i] = is_whole(answers, i);
    }
    cli_json_put("kind", cli_string(neocog_classic_kind(network)));
    cli_begin_table("rows");
    for (size_t row = 0; row < neocog_table_rows(answers); row++) {
        fields[0] = (cli_field){"row", cli_count(row + 1)};
        for (int i = 0; i < columns; i++) {
            const char *text = neocog_table_text(answers, row, i);
            double number = neocog_table_number(answers, row, i);
            fields[i + 1].value = text       ? cli_string(text)
                                  : whole[i] ? cli_count((size_t)number)
                                             : cli_precise(number, 6);
        }
        cli_put_row(fields, (size_t)columns + 1);
    }
    cli_end_table();
    free(fields);
    free(whole);
    return CLI_DONE;
}

/* Hopfield's network of pictures also takes a picture. */
static neocog_table *read_rows(const cli_session *session, const neocog_classic *network,
                               const char *path)
{
    if (!neocog_classic_array(network, "width", NULL, NULL) ||
        cli_has_extension(path, "npy|csv|tsv|txt")) {
        return cli_classic_read_table(session, path);
    }
    neocog_table *table;
    cli_ok(session, neocog_hopfield_read_picture(session->context, network, path, &table));
    return table;
}

static int run(cli_session *session)
{
    neocog_classic *network = NULL;
    neocog_table *table = NULL;
    neocog_table *answers = NULL;
    int code = CLI_FAILED;
    if (cli_classic_check_outputs(session) &&
        cli_ok(session, neocog_classic_load(session->context, session->operands[0], &network))) {
        table = read_rows(session, network, session->operands[1]);
    }
    if (table &&
        cli_ok(session, neocog_classic_apply(session->context, network, table, &answers)) &&
        cli_classic_write_outputs(session, network)) {
        code = put_answers(network, answers);
    }
    neocog_table_free(answers);
    neocog_table_free(table);
    neocog_classic_free(network);
    return code;
}

static const cli_option options[] = {{"plot", CLI_TEXT, "PNG", .help = "draw the network"}, {0}};

const cli_command cli_classic_apply = {
    .name = "classic apply",
    .operands = "FILE TABLE",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "Apply a saved network to new rows",
    .details = "FILE is what --save wrote. The columns that the network learned from are found by "
               "their headings, or without those by their places. Each row gets one row of "
               "answers. For a Hopfield network of pictures, TABLE may be a picture.",
    .example = "neocog classic apply digits.net new.csv --format csv",
    .options = {options, cli_classic_table_options, cli_classic_backend_options},
    .run = run,
};
