/* Trains a described network, and writes one layer's cells for its training pictures.
 *
 *   cc features.c $(pkg-config --cflags --libs neocog) -o features
 *   ./features objects/ hmax C1 cells.npy */
#include <stdio.h>

#include <neocog.h>

typedef struct {
    neocog_context *context;
    neocog_feature_file *file;
} writer;

static int add_row(void *user, const neocog_result *result)
{
    const writer *self = (const writer *)user;
    return result->face_count > 0 &&
           neocog_feature_file_add(self->context, self->file, result->faces[0], result->file,
                                   result->label) != NEOCOG_OK;
}

int main(int argc, char **argv)
{
    neocog_context *context = argc == 5 ? neocog_context_new() : NULL;
    if (!context) {
        fprintf(stderr, "usage: features DATA NETWORK LAYER FILE.npy\n");
        return 2;
    }
    const char *data = argv[1];
    neocog_read_options read = NEOCOG_INIT(neocog_read_options);
    neocog_train_options training = NEOCOG_INIT(neocog_train_options);
    neocog_scan_options scan = NEOCOG_INIT(neocog_scan_options);
    read.network = training.network = argv[2];
    scan.read = &read;

    neocog_faces *pictures = NULL;
    neocog_model *model = NULL;
    writer out = {context, NULL};
    int failed = neocog_faces_read(context, data, &read, &pictures) ||
                 neocog_train(context, pictures, &training, &model);
    int layer = failed ? 0 : neocog_model_find_layer(model, argv[3]);
    read.like = model;
    failed = failed || layer < 0 ||
             neocog_feature_file_new(context, model, layer, argv[4], &out.file) ||
             neocog_scan_files(context, NULL, &data, 1, &scan, add_row, &out) ||
             neocog_feature_file_finish(context, out.file, NULL, NULL);
    if (failed) {
        fprintf(stderr, "%s\n", layer < 0 ? "there is no such layer" : neocog_error(context));
    }
    neocog_feature_file_free(out.file);
    neocog_model_free(model);
    neocog_faces_free(pictures);
    neocog_context_free(context);
    return failed;
}
