#include "programs/cli/training.h"

#include <string.h>
#include <unistd.h>

#include "programs/cli/console.h"
#include "programs/cli/options.h"

const cli_option cli_training_options[] = {
    {"network", CLI_TEXT, "NAME|FILE",
     "robust (the default), chapter, chapter-wide, hmax, digits, digits-narrow, resnet29, sface, "
     "or a description's file",
     .words = "robust|chapter|chapter-wide|hmax|digits|digits-narrow|resnet29|sface"},
    {"from", CLI_TEXT, "MODEL", .help = "keep that model's stages and redo the rest"},
    {"seed", CLI_INTEGER, "N", "the same seed gives the same model (default: 0)",
     .most = (double)UINT64_MAX},
    {"false-accept", CLI_NUMBER, "RATE",
     "the share of strangers that may get a name (default: 0.01)", .least = 1e-9, .most = 0.999},
    {"strangers", CLI_TEXT, "DATA",
     .help = "pictures of other people, to set the threshold by; they are not enrolled"},
    {0}};

/* Reading the pictures may take minutes, so a slip in the name should not wait for that. */
static bool check_network(const cli_session *session, const char *network)
{
    static const char *const built_in[] = {"robust", "chapter",       "chapter-wide", "hmax",
                                           "digits", "digits-narrow", "resnet29",     "sface"};
    if (!network || access(network, F_OK) == 0) {
        return true;
    }
    cli_suggestion suggestion = {.typed = network};
    for (size_t i = 0; i < CLI_COUNT(built_in); i++) {
        if (strcmp(network, built_in[i]) == 0) {
            return true;
        }
        cli_consider(&suggestion, built_in[i]);
    }
    cli_misuse(session, "%s: no such network or file; %s%s%s", network,
               suggestion.nearest
                   ? "did you mean "
                   : "give robust, chapter, chapter-wide, hmax, digits, digits-narrow, resnet29, "
                     "sface or a description's path",
               suggestion.nearest ? suggestion.nearest : "", suggestion.nearest ? "?" : "");
    return false;
}

bool cli_training_read(cli_session *session, const char *data, cli_training *training)
{
    *training = (cli_training){.options = NEOCOG_INIT(neocog_train_options)};
    neocog_train_options *options = &training->options;
    options->network = cli_text(session, "network");
    options->seed = cli_integer(session, "seed", 0);
    options->false_accept = cli_number(session, "false-accept", 0);
    const char *from = cli_text(session, "from");
    if (!check_network(session, options->network) || (from && !cli_load_model(session, from))) {
        return false;
    }
    options->from = session->model;
    if (from && options->network) {
        const char *kept = neocog_model_network(options->from);
        if (strcmp(options->network, kept) != 0) {
            cli_misuse(session, "--from keeps the network of %s, which is %s; leave out --network",
                       from, kept);
            return false;
        }
        options->network = NULL;
    }

    const char *strangers = cli_text(session, "strangers");
    neocog_read_options read = cli_read_options(session);
    read.network = options->network;
    read.like =
        from && (neocog_model_weights(options->from) || neocog_model_takes_whole(options->from))
            ? options->from
            : NULL;
    neocog_read_options unnamed = read;
    unnamed.labels = NEOCOG_LABELS_OPTIONAL;
    if ((strangers && !cli_ok(session, neocog_faces_read(session->context, strangers, &unnamed,
                                                         &training->strangers))) ||
        !cli_ok(session, neocog_faces_read(session->context, data, &read, &training->faces))) {
        return false;
    }
    if (neocog_faces_count(training->faces) == 0) {
        cli_error("%s: none of its pictures could be used; the warnings above say why", data);
        return false;
    }
    options->strangers = training->strangers;
    return true;
}

void cli_training_release(cli_training *training)
{
    neocog_faces_free(training->faces);
    neocog_faces_free(training->strangers);
}

int cli_training_code(const cli_training *training)
{
    size_t failures = neocog_faces_failures(training->faces) +
                      (training->strangers ? neocog_faces_failures(training->strangers) : 0);
    return failures > 0 ? CLI_PARTLY_DONE : CLI_DONE;
}
