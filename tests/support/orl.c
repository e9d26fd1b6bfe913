#include "tests/support/orl.h"

#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "neocog/face/faces.h"
#include "tests/support/harness.h"

neocog_faces *orl_faces(neocog_context *context, int from, int to, int first, int last)
{
    ncg_arena arena = {0};
    const char *paths[400];
    const char *people[400];
    size_t count = 0;
    for (int person = from; person <= to; person++) {
        for (int picture = first; picture <= last; picture++, count++) {
            char text[64];
            snprintf(text, sizeof text, "datasets/orl/s%d/%d.png", person, picture);
            paths[count] = ncg_arena_string(&arena, text);
            snprintf(text, sizeof text, "person %d", person);
            people[count] = ncg_arena_string(&arena, text);
        }
    }
    neocog_read_options whole = {.size = sizeof whole, .faces = NEOCOG_FACES_WHOLE};
    neocog_faces *faces;
    assert_ok(context, neocog_faces_from_files(context, paths, people, count, &whole, &faces));
    ck_assert_uint_eq(neocog_faces_count(faces), count);
    ncg_arena_release(&arena);
    return faces;
}

const char *edited_network(const char *name, const char *const *edits)
{
    char path[64];
    snprintf(path, sizeof path, "weights/%s.txt", name);
    ncg_buffer text = {0};
    ncg_error error;
    ck_assert_msg(ncg_read_file(path, SIZE_MAX, &text, &error) == NEOCOG_OK, "%s", error.text);
    for (; *edits; edits += 2) {
        const char *old = (const char *)text.data;
        const char *at = strstr(old, edits[0]);
        ck_assert_msg(at != NULL, "%s lacks \"%s\"", path, edits[0]);
        ncg_buffer edited = {0};
        ncg_buffer_printf(&edited, "%.*s%s%s", (int)(at - old), old, edits[1],
                          at + strlen(edits[0]));
        ncg_buffer_release(&text);
        text = edited;
    }
    const char *copy = scratch_file("network.txt", text.data, text.size);
    ncg_buffer_release(&text);
    return copy;
}

const char *small_robust(void)
{
    return EDITED_NETWORK("robust", "planes = 96", "planes = 16", "side = 57", "side = 29",
                          "samples = 40000", "samples = 2000", "side = 10\nwindow = 21",
                          "side = 7\nwindow = 13", "planes = 48", "planes = 10", "rank = 256",
                          "rank = 32");
}

neocog_model *trained(neocog_context *context, const neocog_faces *faces, const char *network)
{
    neocog_train_options options = {.size = sizeof options, .network = network};
    neocog_model *model;
    assert_ok(context, neocog_train(context, faces, &options, &model));
    return model;
}

naming name_faces(neocog_context *context, const neocog_model *model, const neocog_faces *faces,
                  bool first)
{
    int32_t people[400];
    ck_assert_uint_le(faces->count, NCG_COUNT(people));
    neocog_match_options match = {.size = sizeof match, .has_threshold = first};
    assert_ok(context,
              neocog_recognize(context, model, neocog_faces_crops(faces), &match, people, NULL));
    naming counts = {0};
    for (size_t i = 0; i < faces->count; i++) {
        const char *name = neocog_model_name(model, people[i]);
        if (name) {
            bool right = strcmp(name, neocog_faces_name(faces, neocog_faces_person(faces, i))) == 0;
            counts.right += right;
            counts.wrong += !right;
        }
    }
    return counts;
}

ncg_buffer saved_bytes(neocog_context *context, const neocog_model *model)
{
    const char *path = scratch_path("saved.ncg");
    assert_ok(context, neocog_model_save(context, model, path));
    ncg_buffer bytes = {0};
    ncg_error error;
    ck_assert_msg(ncg_read_file(path, SIZE_MAX, &bytes, &error) == NEOCOG_OK, "%s", error.text);
    return bytes;
}

bool same_bytes(ncg_buffer one, ncg_buffer other)
{
    return one.size == other.size && memcmp(one.data, other.data, one.size) == 0;
}

static void keep_notice(void *user, neocog_notice_kind kind, const char *text)
{
    (void)kind;
    ncg_buffer_printf(user, "%s\n", text);
}

void keep_notices(neocog_context *context, ncg_buffer *notices)
{
    ncg_buffer_reserve(notices, 0);
    neocog_on_notice(context, keep_notice, notices);
}
