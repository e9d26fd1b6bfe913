#include "programs/cli/describe.h"

#include <stdlib.h>
#include <string.h>

#include "programs/cli/output.h"

bool cli_put_counts(const neocog_faces *faces)
{
    int32_t people = neocog_faces_people(faces);
    size_t *counts = calloc((size_t)people + 1, sizeof *counts);
    if (!counts) {
        cli_out_of_memory();
        return false;
    }
    for (size_t i = 0; i < neocog_faces_count(faces); i++) {
        counts[neocog_faces_person(faces, i)]++;
    }
    cli_begin_table("counts");
    for (int32_t person = 0; person < people; person++) {
        CLI_PUT_ROW({"person", cli_string(neocog_faces_name(faces, person))},
                    {"pictures", cli_count(counts[person])});
    }
    cli_end_table();
    free(counts);
    return true;
}

/* As JSON's array, and as text in `listed`. */
static void put_planes(const neocog_model *model, char *listed, size_t size)
{
    cli_json_open("planes", '[');
    const neocog_layer *layer;
    for (int i = 0; (layer = neocog_model_layer(model, i)); i++) {
        if (strcmp(layer->kind, "filter") == 0) {
            size_t used = strlen(listed);
            snprintf(listed + used, size - used, "%s%d", used > 0 ? ", " : "", layer->planes);
            cli_json_put(NULL, cli_count((size_t)layer->planes));
        }
    }
    cli_json_close();
}

static const char *face_mode_name(neocog_face_mode mode)
{
    if (mode == NEOCOG_FACES_AUTO) {
        return "auto";
    }
    return mode == NEOCOG_FACES_WHOLE ? "whole" : "detect";
}

static void put_names(const char *key, const neocog_faces *faces)
{
    cli_json_open(key, '[');
    for (int32_t person = 0; person < neocog_faces_people(faces); person++) {
        cli_json_put(NULL, cli_string(neocog_faces_name(faces, person)));
    }
    cli_json_close();
}

static void put_network(const neocog_model *model, const char *planes)
{
    const char *name = neocog_model_network(model);
    const char *weights = neocog_model_weights(model);
    neocog_picture input = neocog_model_input(model);
    cli_json_put("weights", cli_string(weights));
    cli_json_put("features", cli_count(neocog_model_features(model)));
    cli_json_put("readout", cli_string(neocog_model_readout(model)));
    if (weights) {
        cli_say("network    %s, pretrained: from %dx%d %s pixels to %zu numbers", name, input.width,
                input.height, input.channels == 3 ? "colour" : "grey",
                neocog_model_features(model));
        cli_say("weights    SHA-256 %s", weights);
    } else if (!neocog_model_takes_crops(model)) {
        cli_say("network    %s, with %s planes: %zu features, read out by %s", name, planes,
                neocog_model_features(model), neocog_model_readout(model));
    } else {
        cli_say("network    %s, with %s planes", name, planes);
    }
}

void cli_put_model(const neocog_model *model, const char *path)
{
    const char *detector = neocog_model_detector(model);
    const char *method = neocog_model_threshold_method(model);
    neocog_face_mode mode = neocog_model_face_mode(model);
    size_t pictures = neocog_faces_count(neocog_model_pictures(model));
    int32_t people = neocog_model_people(model);
    const neocog_faces *strangers = neocog_model_strangers(model);
    size_t kept = neocog_faces_count(strangers);

    cli_json_put("model", cli_string(path));
    cli_json_put("network", cli_string(neocog_model_network(model)));
    char planes[256] = "";
    put_planes(model, planes, sizeof planes);
    put_names("people", neocog_model_pictures(model));
    cli_json_put("pictures", cli_count(pictures));
    cli_json_put("threshold", cli_real(neocog_model_threshold(model), 3));
    cli_json_put("threshold_method", cli_string(method));
    cli_json_put("faces", cli_string(face_mode_name(mode)));
    cli_json_put("detector", cli_string(*detector ? detector : NULL));
    put_names("strangers", strangers);
    cli_json_put("stranger_pictures", cli_count(kept));

    cli_gap();
    cli_say("model      %s", path);
    put_network(model, planes);
    cli_say("people     %d, with %zu picture%s", people, pictures, cli_plural(pictures));
    if (kept > 0) {
        cli_say("strangers  %d, with %zu picture%s: 'neocog info --strangers' lists them",
                neocog_faces_people(strangers), kept, cli_plural(kept));
    }
    cli_say("threshold  %.3g: %s", (double)neocog_model_threshold(model), method);
    neocog_picture input = neocog_model_input(model);
    if (neocog_model_takes_whole(model)) {
        char width[32] = "any width";
        if (input.width > 0) {
            snprintf(width, sizeof width, "%d wide", input.width);
        }
        cli_say("pictures   taken whole, in %s, %d pixels high and %s",
                input.channels == 3 ? "colour" : "grey", input.height, width);
    } else if (mode == NEOCOG_FACES_DETECT || neocog_model_weights(model)) {
        cli_say("faces      %s: found by %s", face_mode_name(mode),
                *detector ? detector : "the default cascade");
    } else {
        cli_say("faces      %s: the pictures were crops already", face_mode_name(mode));
    }
}
