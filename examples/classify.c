/* Says what pictures show, with a network exported as ONNX.
 *
 *   cc classify.c $(pkg-config --cflags --libs neocog) -o classify
 *   ./classify resnet18.onnx cat.jpg holiday/ */
#include <stdio.h>
#include <stdlib.h>

#include <neocog_graph.h>

static int print_best(void *user, const neocog_classification *result)
{
    (void)user;
    if (result->error) {
        fprintf(stderr, "%s\n", result->error);
        return 0;
    }
    const neocog_class *best = result->candidates;
    printf("%s: class %d, %s (%.0f%%)\n", result->file, (int)best->index,
           best->label ? best->label : "unlabelled", 100.0 * best->score);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fprintf(stderr, "usage: %s NETWORK.onnx INPUT...\n", argv[0]);
        return EXIT_FAILURE;
    }
    neocog_classify_options options = NEOCOG_INIT(neocog_classify_options);
    options.top = 1;

    neocog_context *context = neocog_context_new();
    neocog_graph *graph = NULL;
    int status = EXIT_SUCCESS;
    if (!context || neocog_graph_load(context, argv[1], &graph) ||
        neocog_classify_files(context, graph, (const char *const *)argv + 2, (size_t)argc - 2,
                              &options, print_best, NULL)) {
        fprintf(stderr, "%s\n", context ? neocog_error(context) : "out of memory");
        status = EXIT_FAILURE;
    }
    neocog_graph_free(graph);
    neocog_context_free(context);
    return status;
}
