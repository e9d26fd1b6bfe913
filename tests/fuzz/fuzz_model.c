/* A model file's body, behind the header and its checksum. */
#include "neocog/store/model_file.h"
#include "tests/fuzz/models.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    neocog_model *model;
    ncg_error error;
    error.text[0] = '\0';
    REQUIRE(ncg_model_new(&model, &error) == NEOCOG_OK);
    fuzz_model(model, ncg_model_parse(bytes, size, "file", model, &error), &error);
    return 0;
}
