#include "programs/cli/files.h"
#include "programs/cli/output.h"
#include "programs/cli/pick.h"
#include "programs/cli/scan.h"

typedef struct {
    const cli_session *session;
    cli_scan *scan;
    neocog_feature_file *file;
    size_t rows;
} writing;

/* People get a summary, and programs each row's picture. */
static bool add_row(void *user, const neocog_result *result)
{
    writing *work = user;
    const neocog_face *face = result->error ? NULL : cli_pick_face(work->session, result);
    work->scan->failures += !face && !result->error;
    if (!face) {
        return true;
    }
    work->scan->broken =
        !cli_ok(work->session, neocog_feature_file_add(work->session->context, work->file, face,
                                                       result->file, result->label));
    if (!work->scan->broken && cli_format() != CLI_TABLE) {
        CLI_PUT_ROW({"row", cli_count(work->rows)}, {"file", cli_string(result->file)},
                    {"person", cli_string(result->label)});
    }
    work->rows++;
    return true;
}

static void put_maps(const neocog_model *model, int layer, int width)
{
    neocog_map maps[NEOCOG_MAX_MAPS];
    int count = neocog_layer_maps(model, layer, width, maps, NEOCOG_MAX_MAPS);
    cli_gap();
    cli_say("A row holds these maps of %s, one after another:",
            neocog_model_layer(model, layer)->name);
    cli_begin_table("maps");
    for (int i = 0; i < count; i++) {
        CLI_PUT_ROW({"planes", cli_count((size_t)maps[i].planes)},
                    {"height", cli_count((size_t)maps[i].height)},
                    {"width", cli_count((size_t)maps[i].width)});
    }
    cli_end_table();
}

static int write_rows(cli_session *session, writing *work, int layer)
{
    size_t columns;
    int widest;
    if (cli_format() != CLI_TABLE) {
        cli_begin_table("pictures");
    }
    bool whole = cli_scan_run(session, work->scan);
    if (cli_format() != CLI_TABLE) {
        cli_end_table();
    }
    if (!whole || !cli_ok(session, neocog_feature_file_finish(session->context, work->file,
                                                              &columns, &widest))) {
        return CLI_FAILED;
    }
    if (cli_format() != CLI_CSV) {
        CLI_PUT_FIELDS({"output", cli_string(cli_text(session, "output"))},
                       {"rows", cli_count(work->rows)}, {"columns", cli_count(columns)},
                       {"failures", cli_count(work->scan->failures)});
    }
    if (cli_format() != CLI_CSV && layer != NEOCOG_VECTORS) {
        put_maps(session->model, layer, widest);
    }
    return cli_scan_code(work->scan);
}

static int refuse_layer(const cli_session *session, const char *name)
{
    char names[512] = "";
    const neocog_layer *layer;
    for (int i = 0, used = 0; (layer = neocog_model_layer(session->model, i)); i++) {
        used += snprintf(names + used, sizeof names - (size_t)used, "%s%s", i > 0 ? ", " : "",
                         layer->name);
    }
    return names[0]
               ? cli_misuse(session, "--layer %s: the model has no such layer; choose from: %s",
                            name, names)
               : cli_misuse(session, "a pretrained face network gives only its vectors; leave "
                                     "out --layer");
}

static int run(cli_session *session)
{
    const char *path = cli_text(session, "output");
    const char *name = cli_text(session, "layer");
    if (!cli_check_output(session, path, "npy|csv") ||
        !cli_load_model(session, session->operands[0])) {
        return CLI_FAILED;
    }
    int layer = name ? neocog_model_find_layer(session->model, name) : NEOCOG_VECTORS;
    if (name && layer < 0) {
        return refuse_layer(session, name);
    }
    neocog_read_options read = cli_read_options(session);
    cli_scan scan = {.inputs = session->operands + 1,
                     .input_count = (size_t)session->operand_count - 1,
                     .model = name ? NULL : session->model,
                     .options = {.size = sizeof scan.options, .read = &read, .vectors = !name},
                     .report = add_row};
    writing work = {session, .scan = &scan};
    scan.user = &work;
    int code = cli_ok(session, neocog_feature_file_new(session->context, session->model, layer,
                                                       path, &work.file))
                   ? write_rows(session, &work, layer)
                   : CLI_FAILED;
    neocog_feature_file_free(work.file);
    return code;
}

static const cli_option options[] = {
    {"output", CLI_TEXT, "FILE", "the file to write, which ends in .npy or .csv", .letter = 'o',
     .required = true},
    {"layer", CLI_TEXT, "NAME",
     .help = "write that layer's cells, as 'neocog info MODEL' names it"},
    {0}};

const cli_command cli_features = {
    .name = "features",
    .operands = "MODEL INPUT...",
    .least_operands = 2,
    .most_operands = CLI_MANY,
    .summary = "Write each picture's features, for other classifiers",
    .details =
        "An INPUT is as for recognize. Each picture gives one row, in input order: its largest "
        "face's, unless the network takes pictures whole. A CSV file's rows begin with the picture "
        "and its person. A .npy file holds only the numbers, and --format csv prints whose each "
        "row is.",
    .example = "neocog features objects.ncg test.csv -o test.npy",
    .options = {options, cli_pick_options, cli_label_options, cli_column_options, cli_face_options,
                cli_backend_options},
    .run = run,
};
