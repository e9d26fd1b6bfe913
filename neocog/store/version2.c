/* The body of a model file of version 2: sections, each a tag, a length and that many bytes. */
#include <string.h>

#include "neocog/algebra/algebra.h"
#include "neocog/store/reader.h"

/* Gives each known section a reader. As in PNG, a tag that begins with a small letter marks a
 * section that may be passed over, and any other must be understood. */
static neocog_status find_sections(ncg_reader body, ncg_reader sections[NCG_SECTIONS],
                                   const char *path, ncg_error *error)
{
    while (body.left > 0 && !body.fault) {
        const uint8_t *tag = ncg_get_bytes(&body, NCG_TAG_BYTES, 1);
        uint64_t size = 0;
        ncg_get(&body, &size, 1, sizeof size);
        const uint8_t *bytes = ncg_get_bytes(&body, size, 1);
        if (!tag || !bytes || (tag[0] >= 'a' && tag[0] <= 'z')) {
            continue;
        }
        int section = 0;
        while (section < NCG_SECTIONS && memcmp(tag, ncg_tag(section), NCG_TAG_BYTES) != 0) {
            section++;
        }
        if (section == NCG_SECTIONS) {
            return ncg_fail(error, NEOCOG_ERROR_UNSUPPORTED,
                            "%s: the model has a section that this neocog does not know; use a "
                            "later neocog",
                            path);
        }
        ncg_require(&body, !sections[section].next, "a section is there twice");
        sections[section] = (ncg_reader){.next = bytes, .left = size};
    }
    for (int section = 0; section < NCG_SECTIONS; section++) {
        ncg_require(&body, sections[section].next != NULL, "a section is missing");
    }
    return ncg_finish_reading(&body, path, error);
}

static neocog_status get_weights(ncg_reader *self, ncg_face_network *network, ncg_error *error)
{
    enum { DIGITS = sizeof network->hash.text - 1 };
    const char *hash = ncg_get_text(self, sizeof network->hash.text);
    ncg_require(self, strspn(hash, "0123456789abcdef") == DIGITS, "its weights have no SHA-256");
    memcpy(network->hash.text, hash, strlen(hash));
    network->path = ncg_arena_string(&network->arena, ncg_get_text(self, PATH_MAX));
    network->features = ncg_get_count(self, NCG_MAX_VECTOR, "its vectors are past the limit");
    ncg_require(self, network->features > 0, "its vectors are empty");
    return network->path ? NEOCOG_OK : ncg_fail_memory(error);
}

static neocog_status get_hierarchy(ncg_reader *weights, const char *text, const char *path,
                                   neocog_model *model, ncg_error *error)
{
    neocog_status status = ncg_network_compile(&model->network, text, "its network", error);
    if (status != NEOCOG_OK) {
        return ncg_fail(error, status, "%s: %s", path, error->text);
    }
    ncg_require(weights, ncg_model_is_graph(model), "its network is one for version 1");
    ncg_get_levels(weights, &model->network.hierarchy);
    model->pictures->cropping.frame = model->background->cropping.frame =
        ncg_hierarchy_frame(&model->network.hierarchy);
    return ncg_finish_reading(weights, path, error);
}

static neocog_status get_network(ncg_reader sections[NCG_SECTIONS], const char *path,
                                 neocog_model *model, ncg_error *error)
{
    const char *text = ncg_get_description(&sections[NCG_NETWORK_SECTION]);
    NCG_TRY(ncg_finish_reading(&sections[NCG_NETWORK_SECTION], path, error));
    if (!ncg_describes_face_network(text)) {
        return get_hierarchy(&sections[NCG_WEIGHTS_SECTION], text, path, model, error);
    }
    ncg_face_network *network;
    neocog_status status = ncg_face_network_compile(text, "its network", &network, error);
    if (status != NEOCOG_OK) {
        return ncg_fail(error, status, "%s: %s", path, error->text);
    }
    status = get_weights(&sections[NCG_WEIGHTS_SECTION], network, error);
    ncg_model_use_face_network(model, network);
    model->pictures->cropping.frame = network->frame;
    ncg_face_network_free(network);
    NCG_TRY(status);
    return ncg_finish_reading(&sections[NCG_WEIGHTS_SECTION], path, error);
}

static neocog_status get_settings(ncg_reader *self, const char *path, neocog_model *model,
                                  ncg_error *error)
{
    ncg_get_settings(self, model);
    uint32_t search = ncg_get_count(self, UINT32_MAX, "");
    NCG_TRY(ncg_finish_reading(self, path, error));
    return ncg_set_search(model, search, path, error);
}

static neocog_status get_set(ncg_reader *self, const char *path, neocog_faces *faces,
                             ncg_error *error)
{
    neocog_picture shape = ncg_faces_shape(faces);
    uint32_t wanted[] = {(uint32_t)shape.width, (uint32_t)shape.height, (uint32_t)shape.channels,
                         faces->network ? (uint32_t)faces->network->features : 0};
    uint32_t stored[NCG_COUNT(wanted)] = {0};
    ncg_get(self, stored, NCG_COUNT(stored), sizeof *stored);
    ncg_require(self, memcmp(stored, wanted, sizeof wanted) == 0,
                "its pictures or vectors are not of its network's size");
    NCG_TRY(ncg_get_faces(self, faces, true, error));
    return ncg_finish_reading(self, path, error);
}

static neocog_status get_templates(ncg_reader *self, const char *path, neocog_model *model,
                                   ncg_error *error)
{
    size_t features = neocog_model_features(model);
    /* What is allocated below has at least so many bytes in the file. */
    const ncg_enrolment *enrolment = &model->network.hierarchy.enrolment;
    size_t each = enrolment->kind == NCG_BY_STRONGEST_PLANE ? 0
                  : enrolment->kind == NCG_BY_BOOSTING      ? (size_t)enrolment->rounds
                                                            : features;
    if (each * (size_t)model->pictures->people > self->left) {
        ncg_require(self, false, "it ends before its contents do");
        return ncg_finish_reading(self, path, error);
    }
    NCG_TRY(ncg_model_allocate_gallery(model, 0, error));
    if (ncg_model_is_graph(model)) {
        ncg_get_classifier(self, &model->classifier);
        return ncg_finish_reading(self, path, error);
    }
    for (size_t person = 0; person < (size_t)model->pictures->people; person++) {
        float *template = model->gallery.directions + person * features;
        ncg_get_floats(self, template, features);
        ncg_require(self, ncg_dot(template, template, features) < NCG_LONGEST_SQUARED,
                    "a template is too long");
    }
    return ncg_finish_reading(self, path, error);
}

neocog_status ncg_model_parse_sections(const uint8_t *body, size_t size, const char *path,
                                       neocog_model *model, ncg_error *error)
{
    ncg_reader sections[NCG_SECTIONS] = {0};
    NCG_TRY(find_sections((ncg_reader){.next = body, .left = size}, sections, path, error));
    NCG_TRY(get_network(sections, path, model, error));
    NCG_TRY(get_settings(&sections[NCG_SETTINGS_SECTION], path, model, error));
    NCG_TRY(get_set(&sections[NCG_PEOPLE_SECTION], path, model->pictures, error));
    NCG_TRY(get_set(&sections[NCG_BACKGROUND_SECTION], path, model->background, error));
    return get_templates(&sections[NCG_READOUT_SECTION], path, model, error);
}
