/* The input is a repository's files in turn, each after two bytes of length. Those that it does not
 * reach are empty, or absent if they are optional. */
#include <string.h>

#include "neocog/store/delphi.h"
#include "tests/fuzz/models.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    ncg_delphi_file files[NCG_DELPHI_FILES];
    uint8_t *copies[NCG_DELPHI_FILES];
    for (int i = 0; i < NCG_DELPHI_FILES; i++) {
        size_t header = NCG_MIN(size, 2);
        size_t length = header == 2 ? NCG_MIN((size_t)(bytes[0] | bytes[1] << 8), size - 2) : 0;
        /* A block each, so that a sanitizer sees any reading past one. */
        copies[i] = malloc(NCG_MAX(length, 1));
        REQUIRE(copies[i]);
        memcpy(copies[i], bytes + header, length);
        bool absent = header < 2 && i >= NCG_DELPHI_PEOPLE;
        files[i] = (ncg_delphi_file){ncg_delphi_names[i], absent ? NULL : copies[i], length};
        bytes += header + length;
        size -= header + length;
    }
    neocog_model *model;
    ncg_error error;
    error.text[0] = '\0';
    REQUIRE(ncg_model_new(&model, &error) == NEOCOG_OK);
    fuzz_model(model, ncg_delphi_parse(files, model, &error), &error);
    for (int i = 0; i < NCG_DELPHI_FILES; i++) {
        free(copies[i]);
    }
    return 0;
}
