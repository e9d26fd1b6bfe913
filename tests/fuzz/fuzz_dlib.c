/* A network of dlib's, read and compiled. fuzz_onnx.c tries the back ends on what compiles. */
#include <string.h>

#include "kernels/graph/compile.h"
#include "neocog/network/dlib/dlib.h"
#include "tests/fuzz/fuzz.h"

/* Constants either lie wholly in the file, or are the reader's own. */
static void check_constants(const ncg_graph *graph, const uint8_t *bytes, size_t size)
{
    for (int i = 0; i < graph->value_count; i++) {
        const ncg_value *value = &graph->values[i];
        size_t offset = (uintptr_t)value->values - (uintptr_t)bytes;
        REQUIRE(value->name);
        REQUIRE(!value->values || offset >= size ||
                ncg_shape_size(&value->shape) * sizeof(float) <= size - offset);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    ncg_graph graph = {0};
    ncg_error error;
    if (ncg_is_dlib(bytes, size) && ncg_dlib_parse(bytes, size, &graph, &error) == NEOCOG_OK) {
        check_constants(&graph, bytes, size);
        ncg_shape shape = graph.values[graph.inputs[0]].shape;
        shape.dims[0] = 1;
        ncg_schedule schedule;
        if (ncg_compile(&graph, &(ncg_compile_options){.shapes = &shape}, &schedule, &error) ==
            NEOCOG_OK) {
            ncg_schedule_release(&schedule);
        } else {
            REQUIRE(strstr(error.text, "node \""));
        }
    }
    ncg_graph_release(&graph);
    return 0;
}
