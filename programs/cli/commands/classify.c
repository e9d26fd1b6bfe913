#include <limits.h>
#include <string.h>

#include "neocog/neocog_graph.h"
#include "programs/cli/output.h"
#include "programs/cli/records.h"
#include "programs/cli/scan.h"
#include "programs/cli/text.h"

enum { SHAPE_BYTES = 12 * NEOCOG_MAX_RANK + 1 };

typedef struct {
    const neocog_context *context;
    bool layers;
    cli_scan tally; /* only its outcome is used */
} classification;

/* NULL past the last, and where none were asked for or the picture failed. */
static const neocog_graph_layer *layer_at(const classification *work,
                                          const neocog_classification *result, int index)
{
    return work->layers && !result->error ? neocog_graph_timed_layer(work->context, index) : NULL;
}

static cli_value spell_shape(const neocog_shape *shape, char text[SHAPE_BYTES])
{
    int used = 0;
    text[0] = '\0';
    for (int axis = 0; axis < shape->rank; axis++) {
        used += snprintf(text + used, (size_t)(SHAPE_BYTES - used), "%s%d", axis ? "x" : "",
                         shape->dims[axis]);
    }
    return cli_string(text);
}

static void put_after(const char *text, cli_value value)
{
    fputs(text, stdout);
    cli_put_value(value);
}

static void put_json_layer(const neocog_graph_layer *layer)
{
    put_after("{\"name\": ", cli_string(layer->name));
    put_after(", \"operator\": ", cli_string(layer->operators));
    fputs(", \"shape\": [", stdout);
    for (int axis = 0; axis < layer->shape.rank; axis++) {
        printf("%s%d", axis ? ", " : "", layer->shape.dims[axis]);
    }
    put_after("], \"seconds\": ", cli_real(layer->seconds, 0));
    put_after(", \"operations\": ", cli_count((size_t)layer->operations));
    put_after(", \"operations_per_second\": ", cli_real(layer->operations / layer->seconds, 0));
    put_after(", \"kernel\": ", cli_string(layer->kernel));
    putchar('}');
}

static void put_json(const classification *work, const neocog_classification *result)
{
    cli_put_json_file(result->file);
    if (result->error) {
        put_after(", \"error\": ", cli_string(result->error));
        puts("}");
        return;
    }
    fputs(", \"candidates\": [", stdout);
    for (int rank = 0; rank < result->candidate_count; rank++) {
        const neocog_class *candidate = &result->candidates[rank];
        printf("%s{\"index\": %d", rank ? ", " : "", candidate->index);
        put_after(", \"label\": ", cli_string(candidate->label));
        put_after(", \"score\": ", cli_real(candidate->score, 0));
        putchar('}');
    }
    fputs(work->layers ? "], \"layers\": [" : "", stdout);
    const neocog_graph_layer *layer;
    for (int i = 0; (layer = layer_at(work, result, i)); i++) {
        fputs(i ? ", " : "", stdout);
        put_json_layer(layer);
    }
    puts("]}");
}

/* A row is a candidate's or a layer's, or for a picture that failed neither's. */
static void put_csv_row(const classification *work, const neocog_classification *result, int rank,
                        const neocog_graph_layer *layer)
{
    cli_put_value(cli_string(result->file));
    if (rank < result->candidate_count) {
        printf(",%d,%d", rank + 1, result->candidates[rank].index);
        put_after(",", cli_string(result->candidates[rank].label));
        put_after(",", cli_real(result->candidates[rank].score, 0));
    } else {
        fputs(",,,,", stdout);
    }
    put_after(",", cli_string(result->error));
    if (layer) {
        char shape[SHAPE_BYTES];
        put_after(",", cli_string(layer->name));
        put_after(",", cli_string(layer->operators));
        put_after(",", spell_shape(&layer->shape, shape));
        put_after(",", cli_real(layer->seconds, 0));
        put_after(",", cli_real(layer->operations / layer->seconds, 0));
    }
    puts(work->layers && !layer ? ",,,,," : "");
}

static void put_csv(const classification *work, const neocog_classification *result)
{
    if (result->index == 0) {
        printf("file,rank,index,label,score,error%s\n",
               work->layers ? ",layer,operator,shape,seconds,operations_per_second" : "");
    }
    for (int rank = 0; rank == 0 || rank < result->candidate_count; rank++) {
        put_csv_row(work, result, rank, NULL);
    }
    const neocog_graph_layer *layer;
    for (int i = 0; (layer = layer_at(work, result, i)); i++) {
        put_csv_row(work, result, INT_MAX, layer);
    }
}

/* The name comes last, since those of fused layers are long. */
static void put_layer_row(const neocog_graph_layer *layer, double whole)
{
    char shape[SHAPE_BYTES];
    CLI_PUT_ROW(
        {"operator", cli_string(layer->operators)}, {"shape", spell_shape(&layer->shape, shape)},
        {"ms", cli_real(layer->seconds * 1e3, 3)}, {"share", cli_share(layer->seconds / whole)},
        {"Gop/s", cli_real(layer->operations / layer->seconds / 1e9, 1)},
        {"kernel", cli_string(layer->kernel)}, {"layer", cli_string(layer->name)});
}

static void put_layer_table(const classification *work, const neocog_classification *result)
{
    neocog_graph_layer all = {.name = "", .operators = "all", .kernel = ""};
    const neocog_graph_layer *layer;
    for (int i = 0; (layer = layer_at(work, result, i)); i++) {
        all.seconds += layer->seconds;
        all.operations += layer->operations;
    }
    putchar('\n');
    cli_begin_table("layers");
    for (int i = 0; (layer = layer_at(work, result, i)); i++) {
        put_layer_row(layer, all.seconds);
    }
    put_layer_row(&all, all.seconds);
    cli_end_table();
    putchar('\n');
}

static void put_text(const classification *work, const neocog_classification *result)
{
    cli_write_plain(stdout, result->file);
    puts(result->error ? "\n  (failed)" : "");
    for (int rank = 0; rank < result->candidate_count; rank++) {
        const neocog_class *candidate = &result->candidates[rank];
        printf("  %6.2f%%  %4d%s", 100.0 * candidate->score, candidate->index,
               candidate->label ? "  " : "");
        cli_write_plain(stdout, candidate->label ? candidate->label : "");
        putchar('\n');
    }
    if (layer_at(work, result, 0)) {
        put_layer_table(work, result);
    }
}

static int report(void *user, const neocog_classification *result)
{
    classification *work = user;
    work->tally.pictures++;
    if (result->error) {
        work->tally.failures++;
        cli_error("%s", result->error);
    }
    cli_format_kind format = cli_format();
    (format == CLI_JSON ? put_json : format == CLI_CSV ? put_csv : put_text)(work, result);
    return !cli_end_record();
}

static neocog_classify_options read_options(const cli_session *session)
{
    return (neocog_classify_options){.size = sizeof(neocog_classify_options),
                                     .top = (int)cli_integer(session, "top", 0),
                                     .layers = cli_has(session, "layers"),
                                     .labels = cli_text(session, "labels"),
                                     .inputs = cli_text(session, "inputs"),
                                     .mean = cli_text(session, "mean"),
                                     .std = cli_text(session, "std"),
                                     .channels = cli_text(session, "channels"),
                                     .fit = cli_text(session, "fit"),
                                     .crop = cli_text(session, "crop"),
                                     .filter = cli_text(session, "filter"),
                                     .sides = cli_text(session, "sides")};
}

static int run(cli_session *session)
{
    neocog_context *context = session->context;
    neocog_graph *graph;
    if (!cli_ok(session, neocog_graph_load(context, session->operands[0], &graph))) {
        return CLI_FAILED;
    }
    neocog_classify_options options = read_options(session);
    classification work = {.context = context, .layers = options.layers};
    double start = cli_seconds();
    neocog_status status =
        neocog_classify_files(context, graph, session->operands + 1,
                              (size_t)session->operand_count - 1, &options, report, &work);
    work.tally.seconds = cli_seconds() - start;
    neocog_graph_free(graph);
    if (status != NEOCOG_CANCELLED && !cli_ok(session, status)) {
        return CLI_FAILED;
    }
    if (work.tally.failures < work.tally.pictures && cli_flush()) {
        snprintf(work.tally.backend, sizeof work.tally.backend, "%s", neocog_backend_used(context));
        cli_print_speed(stderr, &work.tally);
    }
    return cli_scan_code(&work.tally);
}

static const cli_option options[] = {
    {"labels", CLI_TEXT, "FILE", .help = "the classes' names: one a line, or JSON"},
    {"top", CLI_INTEGER, "K", "list each picture's K likeliest classes (default: 5)", .least = 1,
     .most = INT_MAX},
    {"layers", CLI_FLAG, NULL, .help = "also list each layer's operator, shape, time and speed"},
    {"inputs", CLI_CHOICE, "imagenet|caffe|unit", .help = "the usual settings of the next four"},
    {"mean", CLI_TEXT, "M[,M,M]",
     .help = "the network gets (pixel - mean) / std, of pixels to 255"},
    {"std", CLI_TEXT, "S[,S,S]", .help = "see --mean; both are in the order of the planes"},
    {"channels", CLI_CHOICE, "rgb|bgr", .help = "the order of the network's planes"},
    {"fit", CLI_CHOICE, "stretch|crop", .help = "how a picture is brought to the input's size"},
    {"crop", CLI_TEXT, "SHARE", .help = "with --fit crop, keep only this share, such as 0.875"},
    {"filter", CLI_CHOICE, "bilinear|bicubic", .help = "how pictures are resized"},
    {"sides", CLI_TEXT, "W[xH]", .help = "the input's size, where the network leaves it open"},
    {0}};

const cli_command cli_classify = {
    .name = "classify",
    .operands = "NETWORK.onnx INPUT...",
    .least_operands = 2,
    .most_operands = CLI_MANY,
    .summary = "Say what pictures show, with a network exported as ONNX",
    .details = "An INPUT is a picture, a folder or a list of paths. A score is a probability: "
               "softmax is applied unless the network ends in one. Labels and input settings that "
               "you do not give come from the file's metadata, and else the settings are "
               "imagenet's. scripts/export-network writes such files.",
    .example = "neocog classify resnet18.onnx cat.jpg --top 3",
    .options = {options, cli_backend_options},
    .run = run,
};
