#include <stdlib.h>

#include "programs/cli/output.h"
#include "programs/cli/pick.h"

static int compare(cli_session *session, cli_picked *first, cli_picked *second)
{
    if (!cli_pick_from(session, session->operands[1], first) ||
        !cli_pick_from(session, session->operands[2], second)) {
        return CLI_FAILED;
    }
    neocog_match_options match = cli_match_options(session);
    neocog_verdict verdict;
    neocog_status status =
        first->vector ? neocog_verify_vectors(session->context, session->model, first->vector,
                                              second->vector, &match, &verdict)
                      : neocog_verify(session->context, session->model, first->crop, second->crop,
                                      &match, &verdict);
    if (!cli_ok(session, status)) {
        return CLI_FAILED;
    }
    CLI_PUT_FIELDS({"same", cli_truth(verdict.same)}, {"score", cli_real(verdict.score, 3)},
                   {"threshold", cli_real(verdict.threshold, 3)});
    return CLI_DONE;
}

static int run(cli_session *session)
{
    if (!cli_load_model(session, session->operands[0])) {
        return CLI_FAILED;
    }
    cli_picked first = {0};
    cli_picked second = {0};
    if (neocog_model_weights(session->model)) {
        size_t length = neocog_model_features(session->model);
        first.vector = calloc(2 * length, sizeof(float));
        if (!first.vector) {
            return cli_out_of_memory();
        }
        second.vector = first.vector + length;
    }
    int code = compare(session, &first, &second);
    free(first.vector);
    return code;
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
