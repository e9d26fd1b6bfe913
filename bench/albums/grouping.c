/* Times grouping on arrays, with no album and so no SQLite. bench/album.py makes its input.
 *
 *     bench-grouping BACKEND COUNT FILE
 *
 * FILE holds COUNT vectors of 128 halves, then their photos (uint32), then their qualities (float).
 * Their groups (uint32) are added to it. The cuts are resnet29's. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "neocog/grouping/grouping.h"

enum { FEATURES = 128 };

static double began;

static int print_step(void *user, const char *task, size_t done, size_t total)
{
    (void)user;
    if (done == total) {
        printf("%s: %zu searched at %.2f s\n", task, total, ncg_seconds() - began);
    }
    return 0;
}

static bool read_pile(FILE *file, ncg_pile *pile, ncg_arena *arena)
{
    uint16_t *vectors = NCG_TAKE(arena, uint16_t, pile->count * FEATURES);
    pile->vectors = vectors;
    pile->faces = NCG_TAKE(arena, ncg_pile_face, pile->count);
    bool read = !arena->failed &&
                fread(vectors, FEATURES * sizeof *vectors, pile->count, file) == pile->count;
    for (size_t i = 0; i < pile->count && read; i++) {
        read = fread(&pile->faces[i].photo, sizeof(uint32_t), 1, file) == 1;
    }
    for (size_t i = 0; i < pile->count && read; i++) {
        read = fread(&pile->faces[i].quality, sizeof(float), 1, file) == 1;
        pile->faces[i].fresh = true;
    }
    return read;
}

static bool write_groups(FILE *file, const ncg_pile *pile)
{
    bool written = fseek(file, 0, SEEK_END) == 0;
    for (size_t i = 0; i < pile->count && written; i++) {
        written = fwrite(&pile->faces[i].group, sizeof(uint32_t), 1, file) == 1;
    }
    return written;
}

static bool group(const char *backend, ncg_pile *pile)
{
    neocog_context *context = neocog_context_new();
    if (!context) {
        return false;
    }
    neocog_on_progress(context, print_step, NULL);
    began = ncg_seconds();
    bool done = neocog_set(context, "backend", backend) == NEOCOG_OK &&
                ncg_group(context, pile) == NEOCOG_OK;
    if (done) {
        printf("grouped at %.2f s\n", ncg_seconds() - began);
    } else {
        fprintf(stderr, "%s\n", neocog_error(context));
    }
    neocog_context_free(context);
    return done;
}

int main(int count, char **arguments)
{
    FILE *file = count == 4 ? fopen(arguments[3], "r+b") : NULL;
    if (!file) {
        fprintf(stderr, "usage: bench-grouping BACKEND COUNT FILE\n");
        return 2;
    }
    ncg_arena arena = {0};
    ncg_pile pile = {.count = strtoul(arguments[2], NULL, 10),
                     .features = FEATURES,
                     .threshold = 0.918F,
                     .deviation = 0.022F,
                     .next_group = 1};
    bool done =
        read_pile(file, &pile, &arena) && group(arguments[1], &pile) && write_groups(file, &pile);
    ncg_arena_release(&arena);
    return fclose(file) == 0 && done ? 0 : 1;
}
