#include <string.h>
#include <unistd.h>

#include "programs/cli/change.h"
#include "programs/cli/console.h"
#include "programs/cli/files.h"
#include "programs/cli/pick.h"
#include "programs/cli/scan.h"

typedef struct {
    const cli_session *session;
    cli_scan *scan;
    neocog_faces *faces;
} enrolment;

static bool collect(void *user, const neocog_result *result)
{
    enrolment *work = user;
    if (result->error) {
        return true;
    }
    const cli_session *session = work->session;
    const neocog_face *face = cli_pick_face(session, result);
    if (!face) {
        work->scan->failures++;
        return true;
    }
    const char *other = neocog_model_name(session->model, face->person);
    /* A model without a threshold names every picture, so its name for one means nothing. */
    if (other && neocog_model_threshold(session->model) > 0 &&
        face->person != neocog_model_find(session->model, session->operands[1])) {
        cli_warning("%s: this face is recognised as %s; one person under two names raises the "
                    "threshold for everyone, so remove one if that is who it is",
                    result->file ? result->file : "-", other);
    }
    work->scan->broken =
        !cli_ok(session, neocog_faces_add_face(session->context, work->faces, session->model, face,
                                               session->operands[1], result->file));
    return true;
}

static int enroll(cli_session *session, neocog_model **changed)
{
    neocog_read_options read = cli_read_options(session);
    enrolment work = {.session = session, .faces = neocog_faces_new()};
    if (!work.faces) {
        return cli_out_of_memory();
    }
    cli_scan scan = {.inputs = session->operands + 2,
                     .input_count = (size_t)session->operand_count - 2,
                     .options = {.size = sizeof scan.options, .read = &read},
                     .report = collect,
                     .user = &work};
    work.scan = &scan;
    scan.model = neocog_model_people(session->model) > 0 ? session->model : NULL;
    int code = cli_scan_run(session, &scan) ? cli_scan_code(&scan) : CLI_FAILED;
    if (code != CLI_FAILED &&
        !cli_ok(session, neocog_enroll(session->context, session->model, work.faces, changed))) {
        code = CLI_FAILED;
    }
    neocog_faces_free(work.faces);
    return code;
}

static int run(cli_session *session)
{
    const char *person = session->operands[1];
    if (strchr(person, '.') && access(person, F_OK) == 0 && !cli_is_folder(person)) {
        return cli_misuse(session, "%s is a file; give the person's name before the pictures",
                          person);
    }
    return cli_change_model(session, enroll);
}

const cli_command cli_enroll = {
    .name = "enroll",
    .operands = "MODEL PERSON PICTURE...",
    .least_operands = 3,
    .most_operands = CLI_MANY,
    .summary = "Add a person to a model, or more pictures of one",
    .details = "The model changes in place, and its earlier pictures are not needed. A PICTURE may "
               "also be a folder or a list. Pictures that the person already has are skipped.",
    .example = "neocog enroll family.ncg Ana ana1.jpg ana2.jpg",
    .options = {cli_pick_options, cli_face_options, cli_backend_options},
    .run = run,
};
