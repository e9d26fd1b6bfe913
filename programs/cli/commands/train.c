#include "programs/cli/describe.h"
#include "programs/cli/files.h"
#include "programs/cli/output.h"
#include "programs/cli/training.h"

/* Under the lock, so that an `enroll` in progress does not put the old model back. */
static bool save(const cli_session *session, const neocog_model *model, const char *path)
{
    neocog_lock *lock = NULL;
    neocog_lock_new(session->context, path, &lock);
    bool saved = cli_save_model(session, model, path);
    neocog_lock_free(lock);
    return saved;
}

static int train(cli_session *session, const cli_training *training, const char *path)
{
    /* People see whom it found while it trains; programs get a result only if there is a model. */
    bool for_people = cli_format() == CLI_TABLE;
    if (for_people && !cli_put_counts(training->faces)) {
        return CLI_FAILED;
    }
    cli_flush();
    double start = cli_seconds();
    neocog_model *model = NULL;
    bool done = cli_ok(session,
                       neocog_train(session->context, training->faces, &training->options, &model));
    double seconds = cli_seconds() - start;
    done = done && save(session, model, path);
    if (done) {
        size_t failures = neocog_faces_failures(training->faces);
        cli_put_model(model, path);
        cli_json_put("failures", cli_count(failures));
        done = for_people || cli_put_counts(training->faces);
        if (failures > 0) {
            cli_say("left out   %zu picture%s", failures, cli_plural(failures));
        }
        cli_say("trained    in %.1f s", seconds);
    }
    neocog_model_free(model);
    return done ? cli_training_code(training) : CLI_FAILED;
}

static int run(cli_session *session)
{
    const char *path = cli_text(session, "output");
    if (!cli_check_model_output(session, path)) {
        return CLI_FAILED;
    }
    cli_training training;
    int code = cli_training_read(session, session->operands[0], &training)
                   ? train(session, &training, path)
                   : CLI_FAILED;
    cli_training_release(&training);
    return code;
}

static const cli_option options[] = {
    {"output", CLI_TEXT, "MODEL", "the model file to write", .letter = 'o', .required = true}, {0}};

const cli_command cli_train = {
    .name = "train",
    .operands = "DATA",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Learn the features from pictures, and enrol their people",
    .details =
        "DATA is a folder with a folder for each person; a list of path;person lines; or a "
        "flat folder, where the person is the file's name less a trailing number "
        "(ana.jpg, ana_2.jpg). The model file holds the enrolled faces. For everyday photos, "
        "--network resnet29 names far more people: 'neocog fetch yunet resnet29' gets its files.",
    .example = "neocog train photos/ -o family.ncg",
    .options = {options, cli_training_options, cli_label_options, cli_column_options,
                cli_face_options, cli_backend_options},
    .run = run,
};
