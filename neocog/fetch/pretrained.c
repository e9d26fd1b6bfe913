#include "neocog/fetch/pretrained.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

/* OpenCV's zoo keeps its files in Git LFS. The commit is tried first, since main may move on. */
#define ZOO "https://media.githubusercontent.com/media/opencv/opencv_zoo/"
#define IN_ZOO(commit, path)                                                                       \
    {                                                                                              \
        ZOO commit "/models/" path, ZOO "main/models/" path                                        \
    }

#define YUNET "face_detection_yunet_2026may.onnx"
#define RESNET29 "dlib_face_recognition_resnet_model_v1.dat"
#define SFACE "face_recognition_sface_2021dec.onnx"

static const ncg_pretrained models[] = {
    {.name = "yunet",
     .purpose = "finds faces",
     .file = YUNET,
     .bytes = 229738,
     .sha256 = "ebafce4e3c118d6554634be5c27ab333b4c047a9a8c3faf1d7cf93101c22f0f0",
     .licence = "MIT",
     .addresses =
         IN_ZOO("26cc381e4d2594bb9f47a26eb8fd96c94a13660d", "face_detection_yunet/" YUNET)},
    {.name = "resnet29",
     .purpose = "tells faces apart",
     .file = RESNET29,
     .bytes = 22466066,
     .sha256 = "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
     .licence = "public domain, Davis King",
     .addresses = {"https://github.com/davisking/dlib-models/raw/master/" RESNET29 ".bz2"}},
    {.name = "sface",
     .purpose = "tells faces apart",
     .file = SFACE,
     .bytes = 38696353,
     .sha256 = "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
     .licence = "Apache 2.0",
     .addresses =
         IN_ZOO("ba91a3b91d00d76e86540d4013f944bd6b514e39", "face_recognition_sface/" SFACE)},
};

const ncg_pretrained *ncg_pretrained_at(size_t index)
{
    return index < NCG_COUNT(models) ? &models[index] : NULL;
}

const ncg_pretrained *ncg_pretrained_named(const char *key)
{
    for (const ncg_pretrained *model = models; model < models + NCG_COUNT(models); model++) {
        if (strcmp(key, model->name) == 0 || strcmp(key, model->file) == 0 ||
            strcmp(key, model->sha256) == 0) {
            return model;
        }
    }
    return NULL;
}

neocog_status ncg_models_folder(char folder[PATH_MAX], ncg_error *error)
{
    const char *chosen = getenv("NEOCOG_MODELS");
    if (chosen && chosen[0]) {
        return ncg_join_path(folder, "", chosen, error);
    }
    if (ncg_cache_folder("neocog", folder)) {
        return NEOCOG_OK;
    }
    return ncg_fail(error, NEOCOG_ERROR_IO,
                    "there is no folder for pretrained models, since HOME names none; set "
                    "NEOCOG_MODELS to one");
}

neocog_status ncg_pretrained_path(const ncg_pretrained *model, char path[PATH_MAX],
                                  ncg_error *error)
{
    char folder[PATH_MAX];
    NCG_TRY(ncg_models_folder(folder, error));
    return ncg_join_path(path, folder, model->file, error);
}

static void advise_fetching(const ncg_pretrained *model, const char *path, const char *fault,
                            ncg_error *error)
{
    bool small = model->bytes < 1000000;
    size_t unit = small ? 1000 : 1000000;
    ncg_set_error(error,
                  "%s: the pretrained model %s %s; download it with `neocog fetch %s` (%zu %s, "
                  "licence: %s)",
                  path, model->name, fault, model->name, (model->bytes + unit / 2) / unit,
                  small ? "kB" : "MB", model->licence);
}

neocog_status ncg_pretrained_find(const ncg_pretrained *model, char path[PATH_MAX],
                                  ncg_error *error)
{
    NCG_TRY(ncg_pretrained_path(model, path, error));
    if (access(path, F_OK) != 0 && errno == ENOENT) {
        advise_fetching(model, path, "is missing", error);
        return NEOCOG_ERROR_IO;
    }
    ncg_hash hash;
    NCG_TRY(ncg_hash_file(path, &hash, error));
    if (strcmp(hash.text, model->sha256) != 0) {
        advise_fetching(model, path, "is damaged, or another file: its SHA-256 is wrong", error);
        return NEOCOG_ERROR_FORMAT;
    }
    return NEOCOG_OK;
}
