#include <string.h>

#include "programs/cli/describe.h"
#include "programs/cli/output.h"

static void put_usable(void *user, const neocog_part *part)
{
    (void)user;
    if (part->available) {
        cli_json_put(NULL, cli_string(part->name));
    }
}

static void put_part(void *user, const neocog_part *part)
{
    (void)user;
    CLI_PUT_ROW({"kind", cli_string(part->kind)}, {"name", cli_string(part->name)},
                {"available", cli_truth(part->available)}, {"detail", cli_string(part->detail)});
}

static int describe_build(void)
{
    static const char *const lists[][2] = {
        {"backends", "backend"}, {"devices", "device"}, {"formats", "format"}};
    cli_say("neocog %s", neocog_version());
    cli_gap();
    cli_json_put("version", cli_string(neocog_version()));
    for (size_t i = 0; cli_format() == CLI_JSON && i < CLI_COUNT(lists); i++) {
        cli_json_open(lists[i][0], '[');
        neocog_list_parts(lists[i][1], put_usable, NULL);
        cli_json_close();
    }
    cli_begin_table("parts");
    neocog_list_parts(NULL, put_part, NULL);
    cli_end_table();
    return CLI_DONE;
}

static void put_layers(const neocog_model *model)
{
    cli_gap();
    cli_begin_table("layers");
    const neocog_layer *layer;
    for (int i = 0; (layer = neocog_model_layer(model, i)); i++) {
        CLI_PUT_ROW({"layer", cli_string(layer->name)}, {"kind", cli_string(layer->kind)},
                    {"stage", cli_count((size_t)layer->stage)},
                    {"planes", cli_count((size_t)layer->planes)},
                    {"side", cli_count((size_t)layer->side)},
                    {"window", layer->window > 0 ? cli_count((size_t)layer->window) : cli_null()},
                    {"scales", cli_count((size_t)layer->scales)});
    }
    cli_end_table();
}

static void put_pictures(const neocog_model *model, bool strangers)
{
    const neocog_faces *faces = (strangers ? neocog_model_strangers : neocog_model_pictures)(model);
    if (strangers && neocog_faces_count(faces) > 0) {
        cli_gap();
        cli_say("Kept as strangers, to set the threshold by:");
    }
    cli_begin_table(strangers ? "background" : "enrolled");
    for (size_t i = 0; i < neocog_faces_count(faces); i++) {
        uint32_t id = (strangers ? neocog_model_stranger_id : neocog_model_picture_id)(model, i);
        CLI_PUT_ROW({"person", cli_string(neocog_faces_name(faces, neocog_faces_person(faces, i)))},
                    {"id", cli_count(id)}, {"source", cli_string(neocog_faces_source(faces, i))});
    }
    cli_end_table();
}

/* A back end chooses its kernels when it first runs. A graph is not run, so that a model can
 * be described where its weights are missing. */
static bool try_backend(const cli_session *session)
{
    static const uint8_t blank[NEOCOG_CROP_BYTES];
    int32_t person;
    neocog_crops crops = {.pixels = blank, .count = 1};
    return neocog_model_people(session->model) == 0 || !neocog_model_takes_crops(session->model) ||
           cli_ok(session,
                  neocog_recognize(session->context, session->model, crops, NULL, &person, NULL));
}

static int describe_model(cli_session *session, const char *path)
{
    if (!cli_load_model(session, path) || !try_backend(session)) {
        return CLI_FAILED;
    }
    const char *backend = neocog_backend_used(session->context);
    const char *kernels = neocog_kernels_used(session->context);
    cli_put_model(session->model, path);
    cli_json_put("backend", cli_string(*backend ? backend : NULL));
    cli_json_put("kernels", cli_string(*backend ? kernels : NULL));
    if (*backend) {
        cli_say("kernels    %s: %s", backend, kernels);
    }
    if (cli_format() != CLI_CSV) {
        put_layers(session->model);
    }
    cli_gap();
    if (cli_has(session, "strangers")) {
        put_pictures(session->model, true);
        return CLI_DONE;
    }
    if (cli_has(session, "pictures")) {
        put_pictures(session->model, false);
        /* CSV has room for one table. */
        if (cli_format() != CLI_CSV) {
            put_pictures(session->model, true);
        }
        return CLI_DONE;
    }
    return cli_put_counts(neocog_model_pictures(session->model)) ? CLI_DONE : CLI_FAILED;
}

static int run(cli_session *session)
{
    if (session->operand_count > 0) {
        return describe_model(session, session->operands[0]);
    }
    if (cli_has(session, "pictures") || cli_has(session, "strangers")) {
        return cli_misuse(session, "--%s needs a MODEL",
                          cli_has(session, "pictures") ? "pictures" : "strangers");
    }
    return describe_build();
}

static const cli_option options[] = {
    {"pictures", CLI_FLAG, NULL, .help = "list the model's pictures with their IDs, for remove"},
    {"strangers", CLI_FLAG, NULL, .help = "list only those that train's --strangers gave"},
    {0}};

const cli_command cli_info = {
    .name = "info",
    .operands = "[MODEL]",
    .most_operands = 1,
    .summary = "Describe this build and machine, or a model",
    .details =
        "Without a MODEL: the back ends, devices, formats and detectors, with the reason for "
        "each that is missing. With one: its layers and people, how its threshold was set, "
        "and the kernels that would run it on the back end that you name.",
    .example = "neocog info family.ncg --pictures",
    .options = {options, cli_backend_options},
    .run = run,
};
