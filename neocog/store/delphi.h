/* The Delphi repository: a folder of Pascal typed files. docs/formats.md gives the layout. */
#ifndef NCG_STORE_DELPHI_H
#define NCG_STORE_DELPHI_H

#include "base/file.h"
#include "neocog/model/model.h"

enum {
    NCG_DELPHI_PLANES,
    NCG_DELPHI_WEIGHTS,
    NCG_DELPHI_CLAYERS = NCG_DELPHI_WEIGHTS + NCG_CHAPTER_STAGES,
    NCG_DELPHI_PEOPLE =
        NCG_DELPHI_CLAYERS + NCG_CHAPTER_STAGES, /* this and the next are optional */
    NCG_DELPHI_SETTINGS,
    NCG_DELPHI_FILES
};

/* A subfolder that holds the whole repository while the files beside it are being replaced. */
#define NCG_DELPHI_PENDING ".neocog-pending"

extern const char *const ncg_delphi_names[NCG_DELPHI_FILES];
/* How neocog.txt spells each neocog_face_mode. */
extern const char *const ncg_delphi_face_modes[NEOCOG_FACES_DETECT + 1];

typedef struct {
    const char *path;
    const uint8_t *bytes; /* NULL if the file is absent */
    size_t size;
} ncg_delphi_file;

/* The path of the folder's file of that name in any letter case, or else of the name as given. */
neocog_status ncg_delphi_locate(const char *folder, const char *name, char path[PATH_MAX],
                                ncg_error *error);

/* Writes the files into the folder, all of them or none. */
neocog_status ncg_delphi_replace(neocog_context *context, const char *folder,
                                 const ncg_buffer files[NCG_DELPHI_FILES]);

/* Fills one stage's a and b. */
neocog_status ncg_delphi_parse_weights(const ncg_delphi_file *file, ncg_network *network, int stage,
                                       ncg_error *error);

/* Each of these fills a new model, which the caller then finishes. */
neocog_status ncg_delphi_parse(const ncg_delphi_file files[NCG_DELPHI_FILES], neocog_model *model,
                               ncg_error *error);
neocog_status ncg_delphi_read(neocog_context *context, const char *folder, neocog_model *model);
neocog_status ncg_delphi_builtin(neocog_context *context, neocog_model *model);

#endif
