#include "programs/cli/destination.h"
#include "programs/cli/output.h"
#include "programs/cli/pick.h"

typedef struct {
    const cli_session *session;
    cli_destination destination;
    size_t only; /* the face that --face names, from 1; or 0 for all */
    neocog_picture face;
    size_t crops, faceless;
} cropping;

static bool is_wanted(const cropping *work, size_t face)
{
    return work->only == 0 || work->only == face + 1;
}

static neocog_status save(const void *user, const char *path)
{
    const cropping *work = user;
    return neocog_picture_save(work->session->context, work->face, path);
}

static bool act(void *user, const neocog_result *result)
{
    cropping *work = user;
    for (size_t i = 0; i < result->face_count; i++) {
        char ending[32] = ".png";
        if (i > 0) {
            snprintf(ending, sizeof ending, "-face%zu.png", i + 1);
        }
        work->face = result->faces[i]->aligned;
        if (is_wanted(work, i) &&
            !cli_destination_write(&work->destination, work->session, result, ending, save, work)) {
            return false;
        }
    }
    return true;
}

static bool report(void *user, const neocog_result *result)
{
    cropping *work = user;
    for (size_t i = 0; i < result->face_count; i++) {
        work->crops += is_wanted(work, i);
    }
    if (!result->error && result->face_count == 0) {
        work->faceless++;
        cli_warning("%s: no face was found", result->file ? result->file : "-");
    }
    return true;
}

static bool passes_over(void *user, const char *file)
{
    const cropping *work = user;
    return cli_destination_holds(&work->destination, file);
}

static int crop_all(cli_session *session, cli_scan *scan, cropping *work)
{
    const char *folder = cli_text(session, "output");
    if (!cli_destination_open(&work->destination, folder, session, scan) ||
        !cli_scan_run(session, scan)) {
        return CLI_FAILED;
    }
    size_t crops = work->crops > scan->unfinished ? work->crops - scan->unfinished : 0;
    int code =
        crops == 0 && scan->unfinished > 0 && cli_leads(session) ? CLI_FAILED : cli_scan_code(scan);
    if (code != CLI_FAILED) {
        CLI_PUT_FIELDS({"output", cli_string(folder)}, {"pictures", cli_count(scan->pictures)},
                       {"crops", cli_count(crops)}, {"no_face", cli_count(work->faceless)},
                       {"failures", cli_count(scan->failures + scan->unfinished)});
    }
    return code;
}

static int run(cli_session *session)
{
    const char *model = cli_text(session, "model");
    if (model && !cli_load_model(session, model)) {
        return CLI_FAILED;
    }
    neocog_read_options read = cli_read_options(session);
    cropping work = {.session = session, .only = cli_integer(session, "face", 0)};
    cli_scan scan = {.inputs = session->operands,
                     .input_count = (size_t)session->operand_count,
                     .options = {.size = sizeof scan.options, .read = &read},
                     .act = act,
                     .report = report,
                     .passes_over = passes_over,
                     .user = &work};
    int code = crop_all(session, &scan, &work);
    cli_destination_close(&work.destination);
    return code;
}

static const cli_option options[] = {
    {"output", CLI_TEXT, "DIR", "the folder to write in", .letter = 'o', .required = true},
    {"model", CLI_TEXT, "MODEL", .help = "crop as that model's faces were"},
    {0}};

const cli_command cli_crop = {
    .name = "crop",
    .operands = "INPUT...",
    .least_operands = 1,
    .most_operands = CLI_MANY,
    .summary = "Write the faces as the network would see them",
    .details =
        "An INPUT is as for recognize. Faces are 57x57 and grey, or with a face network's --model, "
        "aligned as it takes them. The people's folders are kept. A picture's largest "
        "face takes its name, and further ones end in -face2, -face3 and so on; --face 1 "
        "leaves those out, as train does.",
    .example = "neocog crop photos/ -o crops/",
    .options = {options, cli_pick_options, cli_label_options, cli_column_options, cli_face_options,
                cli_backend_options},
    .run = run,
    .shared = true,
};
