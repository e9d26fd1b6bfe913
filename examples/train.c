/* Learns the people in a folder or list, and saves the model.
 *
 *   cc train.c $(pkg-config --cflags --libs neocog) -o train
 *   ./train photos/ family.ncg */
#include <stdio.h>
#include <stdlib.h>

#include <neocog.h>

static void print_notice(void *user, neocog_notice_kind kind, const char *text)
{
    (void)user;
    fprintf(stderr, "%s%s\n", kind == NEOCOG_WARNING ? "warning: " : "", text);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s DATA MODEL\n", argv[0]);
        return EXIT_FAILURE;
    }
    neocog_context *context = neocog_context_new();
    if (!context) {
        return EXIT_FAILURE;
    }
    neocog_on_notice(context, print_notice, NULL);

    neocog_train_options options = NEOCOG_INIT(neocog_train_options);
    options.false_accept = 0.005;

    neocog_faces *faces = NULL;
    neocog_model *model = NULL;
    int failed = neocog_faces_read(context, argv[1], NULL, &faces) ||
                 neocog_train(context, faces, &options, &model) ||
                 neocog_model_save(context, model, argv[2]);
    if (failed) {
        fprintf(stderr, "%s\n", neocog_error(context));
    } else {
        printf("%d people from %zu faces\n", neocog_model_people(model), neocog_faces_count(faces));
    }
    neocog_model_free(model);
    neocog_faces_free(faces);
    neocog_context_free(context);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
