/* The repository in weights/, compiled in, with the first ORL picture of each of its people. */
#include "base/embed.h"
#include "neocog/context/context.h"
#include "neocog/face/cropper.h"
#include "neocog/store/delphi.h"

#define FOLDER "weights/orl-six/"

NCG_EMBED(builtin_planes, FOLDER "planes.dat");
NCG_EMBED(builtin_weights1, FOLDER "weights1.dat");
NCG_EMBED(builtin_weights2, FOLDER "weights2.dat");
NCG_EMBED(builtin_weights3, FOLDER "weights3.dat");
NCG_EMBED(builtin_clayer1, FOLDER "clayer1.dat");
NCG_EMBED(builtin_clayer2, FOLDER "clayer2.dat");
NCG_EMBED(builtin_clayer3, FOLDER "clayer3.dat");
NCG_EMBED(builtin_people, FOLDER "people.txt");
NCG_EMBED(builtin_settings, FOLDER "neocog.txt");
NCG_EMBED(builtin_face1, "datasets/orl/s1/1.png");
NCG_EMBED(builtin_face2, "datasets/orl/s2/1.png");
NCG_EMBED(builtin_face3, "datasets/orl/s3/1.png");
NCG_EMBED(builtin_face4, "datasets/orl/s4/1.png");
NCG_EMBED(builtin_face5, "datasets/orl/s5/1.png");
NCG_EMBED(builtin_face6, "datasets/orl/s6/1.png");

static ncg_delphi_file embedded(const char *first, const char *end)
{
    return (ncg_delphi_file){FOLDER, (const uint8_t *)first, (uintptr_t)end - (uintptr_t)first};
}

#define EMBEDDED(name) embedded(name, name##_end)

static neocog_status add_faces(neocog_model *model, ncg_error *error)
{
    const ncg_delphi_file pictures[] = {EMBEDDED(builtin_face1), EMBEDDED(builtin_face2),
                                        EMBEDDED(builtin_face3), EMBEDDED(builtin_face4),
                                        EMBEDDED(builtin_face5), EMBEDDED(builtin_face6)};
    ncg_crop_rule rule = NCG_CROP_RULE_INIT;
    rule.cropping.mode = NEOCOG_FACES_WHOLE;
    ncg_cropper cropper = NCG_CROPPER_INIT(&rule, NULL);
    ncg_cuttings cuttings = {0};
    neocog_status status = NEOCOG_OK;
    for (size_t i = 0; status == NEOCOG_OK && i < NCG_COUNT(pictures); i++) {
        ncg_source source = {.bytes = pictures[i].bytes, .size = pictures[i].size};
        status = ncg_crop(&cropper, &source, &cuttings, error);
        if (status == NEOCOG_OK) {
            status = ncg_faces_append(model->pictures, cuttings.crops.data + i * NEOCOG_CROP_BYTES,
                                      (int32_t)i, "1.png", error);
        }
    }
    ncg_buffer_release(&cuttings.faces);
    ncg_buffer_release(&cuttings.crops);
    ncg_cropper_release(&cropper);
    return status;
}

neocog_status ncg_delphi_builtin(neocog_context *context, neocog_model *model)
{
    const ncg_delphi_file files[NCG_DELPHI_FILES] = {
        EMBEDDED(builtin_planes),   EMBEDDED(builtin_weights1), EMBEDDED(builtin_weights2),
        EMBEDDED(builtin_weights3), EMBEDDED(builtin_clayer1),  EMBEDDED(builtin_clayer2),
        EMBEDDED(builtin_clayer3),  EMBEDDED(builtin_people),   EMBEDDED(builtin_settings)};
    NCG_TRY(ncg_delphi_parse(files, model, &context->error));
    return add_faces(model, &context->error);
}
