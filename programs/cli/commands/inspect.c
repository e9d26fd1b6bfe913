#include <stdlib.h>

#include "programs/cli/files.h"
#include "programs/cli/output.h"
#include "programs/cli/pick.h"

static bool draw(cli_session *session, const neocog_picture *picture, const char *path)
{
    cli_hold_signals();
    neocog_status status = neocog_inspect_picture(session->context, session->model, picture, path);
    cli_release_signals();
    return cli_ok(session, status);
}

static int run(cli_session *session)
{
    const char *path = cli_text(session, "output");
    bool has_picture = session->operand_count > 1;
    neocog_picture picture = {0};
    cli_picked picked = {.aligned = &picture};
    bool done = cli_check_output(session, path, "png|jpg|jpeg") &&
                cli_load_model(session, session->operands[0]) &&
                (!has_picture || cli_pick_from(session, session->operands[1], &picked)) &&
                draw(session, has_picture ? &picture : NULL, path);
    free((void *)picture.pixels);
    if (!done) {
        return CLI_FAILED;
    }
    CLI_PUT_FIELDS({"output", cli_string(path)},
                   {"shows", cli_string(has_picture ? "activity" : "features")});
    return CLI_DONE;
}

static const cli_option options[] = {
    {"output", CLI_TEXT, "PNG", "the sheet to write", .letter = 'o', .required = true}, {0}};

const cli_command cli_inspect = {
    .name = "inspect",
    .operands = "MODEL [PICTURE]",
    .least_operands = 1,
    .most_operands = 2,
    .summary = "Draw what a model learned, or how it sees a picture",
    .details = "Without a PICTURE, the sheet shows what each plane prefers: its weights projected "
               "back to the input, and the windows of the training pictures that excite it most. "
               "With one, it shows every layer's answer to it. For hmax, both also show where each "
               "class's strongest patches match.",
    .example = "neocog inspect family.ncg ana.jpg -o layers.png",
    .options = {options, cli_pick_options, cli_face_options, cli_backend_options},
    .run = run,
};
