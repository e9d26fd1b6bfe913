#include "programs/cli/files.h"
#include "programs/cli/output.h"
#include "programs/cli/pick.h"

static int run(cli_session *session)
{
    const char *path = cli_text(session, "output");
    bool has_face = session->operand_count > 1;
    cli_picked face = {0};
    if (!cli_check_output(session, path, "png|jpg|jpeg") ||
        !cli_load_model(session, session->operands[0]) ||
        (has_face && !cli_pick_from(session, session->operands[1], &face))) {
        return CLI_FAILED;
    }
    cli_hold_signals();
    neocog_status status =
        neocog_inspect(session->context, session->model, has_face ? face.crop : NULL, path);
    cli_release_signals();
    if (!cli_ok(session, status)) {
        return CLI_FAILED;
    }
    CLI_PUT_FIELDS({"output", cli_string(path)},
                   {"shows", cli_string(has_face ? "activity" : "features")});
    return CLI_DONE;
}

static const cli_option options[] = {
    {"output", CLI_TEXT, "PNG", "the sheet to write", .letter = 'o', .required = true}, {0}};

const cli_command cli_inspect = {
    .name = "inspect",
    .operands = "MODEL [PICTURE]",
    .least_operands = 1,
    .most_operands = 2,
    .summary = "Draw what a model learned, or how it sees a face",
    .details = "Without a PICTURE, the sheet shows the learned features. With one, it shows every "
               "layer's answer to that face.",
    .example = "neocog inspect family.ncg ana.jpg -o layers.png",
    .options = {options, cli_pick_options, cli_face_options, cli_backend_options},
    .run = run,
};
