/* Names the faces in pixels that the caller holds: here one raw RGB frame from standard input.
 *
 *   cc frame.c $(pkg-config --cflags --libs neocog) -o frame
 *   ffmpeg -i party.jpg -s 640x480 -pix_fmt rgb24 -f rawvideo - | ./frame family.ncg 640 480 */
#include <stdio.h>
#include <stdlib.h>

#include <neocog.h>

static int print_faces(void *user, const neocog_result *result)
{
    const neocog_model *model = (const neocog_model *)user;
    if (result->error) {
        fprintf(stderr, "%s\n", result->error);
    }
    for (size_t i = 0; i < result->face_count; i++) {
        const neocog_face *face = result->faces[i];
        const char *name = neocog_model_name(model, face->person);
        printf("%s at %d, %d\n", name ? name : "unknown", face->box.x, face->box.y);
    }
    return result->error != NULL;
}

int main(int argc, char **argv)
{
    neocog_image image = NEOCOG_INIT(neocog_image);
    if (argc != 4 || (image.width = atoi(argv[2])) < 1 || (image.height = atoi(argv[3])) < 1) {
        fprintf(stderr, "usage: %s MODEL WIDTH HEIGHT < FRAME\n", argv[0]);
        return EXIT_FAILURE;
    }
    size_t bytes = (size_t)image.width * (size_t)image.height * 3;
    uint8_t *pixels = (uint8_t *)malloc(bytes);
    image.pixels = pixels;
    image.format = NEOCOG_RGB;

    neocog_context *context = neocog_context_new();
    neocog_model *model = NULL;
    int status = EXIT_FAILURE;
    if (!context || !pixels || fread(pixels, 1, bytes, stdin) != bytes) {
        fprintf(stderr, "cannot read a frame of %zu bytes\n", bytes);
    } else if (neocog_model_load(context, argv[1], &model) ||
               neocog_scan_images(context, model, &image, 1, NULL, print_faces, model)) {
        fprintf(stderr, "%s\n", neocog_error(context));
    } else {
        status = EXIT_SUCCESS;
    }
    neocog_model_free(model);
    neocog_context_free(context);
    free(pixels);
    return status;
}
