#include "programs/cli/output.h"
#include "programs/cli/pick.h"

static int run(cli_session *session)
{
    uint8_t first[NEOCOG_CROP_BYTES];
    uint8_t second[NEOCOG_CROP_BYTES];
    if (!cli_load_model(session, session->operands[0]) ||
        !cli_pick_crop(session, session->operands[1], first) ||
        !cli_pick_crop(session, session->operands[2], second)) {
        return CLI_FAILED;
    }
    neocog_match_options match = cli_match_options(session);
    neocog_verdict verdict;
    if (!cli_ok(session,
                neocog_verify(session->context, session->model, first, second, &match, &verdict))) {
        return CLI_FAILED;
    }
    CLI_PUT_FIELDS({"same", cli_truth(verdict.same)}, {"score", cli_real(verdict.score, 3)},
                   {"threshold", cli_real(verdict.threshold, 3)});
    return CLI_DONE;
}

const cli_command cli_verify = {
    .name = "verify",
    .operands = "MODEL PICTURE PICTURE",
    .least_operands = 3,
    .most_operands = 3,
    .summary = "Say whether two pictures show the same person",
    .details = "Neither person need be enrolled. The threshold is one that was fitted to pairs. "
               "Either answer is a result, with exit code 0.",
    .example = "neocog verify family.ncg passport.jpg today.jpg",
    .options = {cli_threshold_options, cli_pick_options, cli_face_options, cli_backend_options},
    .run = run,
};
