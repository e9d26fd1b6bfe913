/* The repository in weights/, compiled in. */
#include "neocog/base/embed.h"
#include "neocog/context.h"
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

#define FILE_OF(name)                                                                              \
    {                                                                                              \
        FOLDER, (const uint8_t *)(name), (size_t)((uintptr_t)name##_end - (uintptr_t)(name))       \
    }

neocog_status ncg_delphi_builtin(neocog_context *context, neocog_model *model)
{
    const ncg_delphi_file files[NCG_DELPHI_FILES] = {
        FILE_OF(builtin_planes),   FILE_OF(builtin_weights1), FILE_OF(builtin_weights2),
        FILE_OF(builtin_weights3), FILE_OF(builtin_clayer1),  FILE_OF(builtin_clayer2),
        FILE_OF(builtin_clayer3),  FILE_OF(builtin_people),   FILE_OF(builtin_settings)};
    return ncg_delphi_parse(files, model, &context->error);
}
