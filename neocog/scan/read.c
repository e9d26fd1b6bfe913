/* Sets of faces from labelled pictures. */
#include <math.h>

#include "neocog/context/context.h"
#include "neocog/gallery/nearest_mean.h"
#include "neocog/model/embed.h"
#include "neocog/scan/pipeline.h"

typedef struct {
    neocog_context *context;
    neocog_faces *faces;
    neocog_faces *failed;  /* no crops: only the people of whom a picture gave none */
    ncg_buffer contenders; /* for a face network: an ncg_contender for each face */
} collector;

static double overlap(int32_t start, int32_t length, int32_t other_start, int32_t other_length)
{
    double end = fmin((double)start + length, (double)other_start + other_length);
    return fmax(end - fmax(start, other_start), 0);
}

/* The index in the chunk of the picture's largest face, or of the one that shares most with the box
 * that its list gives. SIZE_MAX if none fills half of the smaller of the two. */
static size_t choose_face(const ncg_chunk *chunk, const ncg_item *item)
{
    neocog_box listed = item->input.entry.box;
    if (listed.width <= 0 || listed.height <= 0) {
        return item->face_count > 0 ? item->first_face : SIZE_MAX;
    }
    size_t chosen = SIZE_MAX;
    double best = 0;
    for (size_t i = item->first_face; i < item->first_face + item->face_count; i++) {
        neocog_box box = ncg_chunk_face(chunk, i)->box;
        double shared = overlap(box.x, box.width, listed.x, listed.width) *
                        overlap(box.y, box.height, listed.y, listed.height);
        double smaller = fmin((double)box.width * box.height, (double)listed.width * listed.height);
        if (shared > best && 2 * shared >= smaller) {
            best = shared;
            chosen = i;
        }
    }
    return chosen;
}

static void count_failure(collector *self, const char *label)
{
    int32_t person;
    ncg_error unused;
    self->faces->failures++;
    if (label && ncg_faces_find(self->failed, label) == NEOCOG_NOBODY) {
        ncg_faces_enter(self->failed, label, &person, &unused);
    }
}

static void warn_of_lost_people(const collector *self)
{
    for (int32_t person = 0; person < self->failed->people; person++) {
        const char *name = neocog_faces_name(self->failed, person);
        if (ncg_faces_find(self->faces, name) == NEOCOG_NOBODY) {
            ncg_warn(self->context,
                     "\"%s\" is left out, because none of their pictures could be used; mend "
                     "those, or add others",
                     name);
        }
    }
}

static neocog_status add_crop(collector *self, const ncg_chunk *chunk, const ncg_item *item,
                              size_t face, const char *name)
{
    const ncg_entry *entry = &item->input.entry;
    if (item->face_count > 1 && entry->box.width <= 0) {
        ncg_warn(self->context,
                 "%s: %zu faces, of which the largest is taken; crop the picture if that is not %s",
                 name, item->face_count, entry->label);
    }
    neocog_picture picture = ncg_frame_picture(&self->faces->cropping.frame, chunk->crops, face);
    ncg_sample sample = {picture.pixels, .width = picture.width};
    return ncg_faces_add_sample(self->context, self->faces, &sample, entry->label, name);
}

/* Unless the list says which, every face is added: one is chosen once all the photos are read. */
static neocog_status add_contenders(collector *self, const ncg_chunk *chunk, const ncg_item *item,
                                    size_t first, const char *name)
{
    const ncg_entry *entry = &item->input.entry;
    size_t count = entry->box.width > 0 && entry->box.height > 0 ? 1 : item->face_count;
    for (size_t face = first; face < first + count; face++) {
        const ncg_found *found = ncg_chunk_face(chunk, face);
        ncg_contender contender = {(uint32_t)(face - first),
                                   (float)found->box.width * (float)found->box.height,
                                   found->confidence};
        ncg_buffer_add(&self->contenders, &contender, sizeof contender);
        NCG_TRY(ncg_faces_add_aligned(
            self->context, self->faces, ncg_aligned_at(self->faces->network, chunk->crops, face),
            ncg_chunk_vector(chunk, face), found->quality, entry->label, name));
    }
    return self->contenders.failed ? ncg_fail_memory(&self->context->error) : NEOCOG_OK;
}

static neocog_status collect_item(collector *self, const ncg_chunk *chunk, const ncg_item *item)
{
    neocog_context *context = self->context;
    const ncg_entry *entry = &item->input.entry;
    char room[NCG_INPUT_NAME_BYTES];
    const char *name = ncg_input_name(&item->input, room);
    if (entry->whole_input || entry->status == NEOCOG_ERROR_ARGUMENT) {
        return ncg_fail(&context->error, entry->status, "%s", entry->error);
    }
    size_t face = choose_face(chunk, item);
    if (entry->status != NEOCOG_OK) {
        ncg_warn(context, "%s", entry->error);
    } else if (!entry->label) {
        ncg_warn(context, "%s: no person; give it one in the list, or check --label", name);
    } else if (item->face_count == 0) {
        ncg_warn(context,
                 "%s: no face found; try a smaller --min-face or another --detector, or "
                 "--faces whole if it is a crop",
                 name);
    } else if (face == SIZE_MAX) {
        ncg_warn(context,
                 "%s: no face found in the box that the list gives for %s; use the --faces, "
                 "--detector and --min-face with which the list was made",
                 name, entry->label);
    } else {
        neocog_status status =
            (self->faces->network ? add_contenders : add_crop)(self, chunk, item, face, name);
        return status == NEOCOG_OK
                   ? status
                   : ncg_fail(&context->error, status, "%s: %s", name, context->error.text);
    }
    count_failure(self, entry->label);
    return NEOCOG_OK;
}

static neocog_status collect(void *user, const ncg_chunk *chunks, size_t count, size_t remaining)
{
    (void)remaining;
    for (const ncg_chunk *chunk = chunks; chunk < chunks + count; chunk++) {
        for (size_t i = 0; i < chunk->count; i++) {
            NCG_TRY(collect_item(user, chunk, &chunk->items[i]));
        }
    }
    return NEOCOG_OK;
}

static neocog_status embed_both_ways(neocog_context *context, const void *network,
                                     const uint8_t *pictures, size_t count, float *vectors)
{
    NCG_TRY(ncg_embed(context, network, pictures, count, vectors));
    return ncg_add_mirrored(context, network, pictures, count, vectors);
}

static neocog_status collect_all(collector *self, ncg_feed *feed,
                                 const neocog_read_options *options)
{
    neocog_context *context = self->context;
    neocog_faces *faces = self->faces;
    ncg_pipeline_job job = {.feed = feed,
                            .task = "reading",
                            .consume = collect,
                            .user = self,
                            .cropping = &faces->cropping};
    ncg_read_options(&job.read, sizeof job.read, options);
    ncg_cropping wanted;
    NCG_TRY(ncg_face_network_for(context, &job.read, &faces->network, &wanted));
    job.wanted = &wanted;
    if (!faces->network) {
        return ncg_run_pipeline(context, &job);
    }
    NCG_TRY(ncg_face_network_load(context, faces->network));
    job.embedder = (ncg_embedder){embed_both_ways, faces->network, faces->network->features};
    NCG_TRY(ncg_run_pipeline(context, &job));
    return ncg_choose_faces(context, faces, (const ncg_contender *)self->contenders.data);
}

static neocog_status read_feed(neocog_context *context, ncg_feed *feed,
                               const neocog_read_options *options, neocog_faces **faces)
{
    collector self = {context, .faces = neocog_faces_new(), .failed = neocog_faces_new()};
    neocog_status status = self.faces && self.failed ? collect_all(&self, feed, options)
                                                     : ncg_fail_memory(&context->error);
    ncg_buffer_release(&self.contenders);
    if (status == NEOCOG_OK) {
        warn_of_lost_people(&self);
        *faces = self.faces;
    } else {
        neocog_faces_free(self.faces);
    }
    neocog_faces_free(self.failed);
    return status;
}

static neocog_status check_call(neocog_context *context, bool complete, neocog_faces **faces)
{
    if (faces) {
        *faces = NULL;
    }
    if (!faces || !complete) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "a path, a person or the place for the faces is NULL; give each");
    }
    return NEOCOG_OK;
}

neocog_status neocog_faces_read(neocog_context *context, const char *data,
                                const neocog_read_options *options, neocog_faces **faces)
{
    NCG_TRY(check_call(context, data != NULL, faces));
    neocog_read_options read;
    ncg_read_options(&read, sizeof read, options);
    ncg_walk *walk;
    NCG_TRY(ncg_walk_new(&data, 1, &read, NCG_WALK_FOR_SET, &walk, &context->error));
    ncg_walk_feed files = ncg_feed_walk(walk);
    neocog_status status = read_feed(context, &files.feed, &read, faces);
    ncg_walk_notify(walk, context);
    ncg_walk_free(walk);
    return status;
}

neocog_status neocog_faces_from_files(neocog_context *context, const char *const *paths,
                                      const char *const *people, size_t count,
                                      const neocog_read_options *options, neocog_faces **faces)
{
    NCG_TRY(
        check_call(context, ncg_all_given(paths, count) && ncg_all_given(people, count), faces));
    ncg_array_feed files = ncg_feed_array(paths, NULL, people, count);
    return read_feed(context, &files.feed, options, faces);
}

neocog_status neocog_faces_from_images(neocog_context *context, const neocog_image *images,
                                       const char *const *people, size_t count,
                                       const neocog_read_options *options, neocog_faces **faces)
{
    NCG_TRY(check_call(context, ncg_all_given(people, count), faces));
    NCG_TRY(ncg_check_images(images, count, &context->error));
    ncg_array_feed pictures = ncg_feed_array(NULL, images, people, count);
    return read_feed(context, &pictures.feed, options, faces);
}
