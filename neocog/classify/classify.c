/* Classifying pictures, a batch at a time: all threads read it, the graph runs it, and the calling
 * thread reports it. */
#include <math.h>
#include <string.h>

#include "neocog/classify/input.h"
#include "neocog/classify/labels.h"
#include "neocog/classify/scores.h"
#include "neocog/graph/prepared.h"
#include "neocog/scan/feed.h"

enum { DEFAULT_TOP = 5, MAX_CLASSES = 1 << 20 };
/* A batch has room for about four pictures of 224 by 224 for each processor, within limits. */
enum { PROCESSOR_BYTES = 2500000, MAX_BATCH_BYTES = 40000000, MAX_BATCH = 256 };

typedef struct {
    ncg_input input; /* its entry takes the picture's own failure too */
    ncg_error error;
    char damage[NCG_DAMAGE_BYTES]; /* empty unless the picture deserves a warning */
} picture;

typedef struct {
    neocog_context *context;
    const neocog_graph *graph;
    neocog_classify_options options;
    neocog_classification_fn callback;
    void *user;

    ncg_input_form form;
    ncg_request request;
    int classes;
    const char **labels; /* or NULL */
    bool gives_probabilities;
    neocog_class *best;
    ncg_budget budget;
    ncg_input_reader *readers; /* one for each thread */
    ncg_arena arena;

    /* The batch at hand. Its size follows from the network and the machine, so that the number of
     * threads never changes a score. */
    size_t batch, count, reported;
    picture *pictures;
    float *values, *scores;
    ncg_arena texts;
} classifier;

/* The output is [pictures, classes], with any axes of 1 among them. */
static neocog_status count_classes(classifier *self)
{
    self->request.shapes[0] = self->form.shape;
    self->request.outputs[0] = self->graph->onnx.graph.outputs[0];
    self->request.output_count = 1;
    ncg_prepared *prepared;
    NCG_TRY(ncg_prepare(self->context, self->graph, &self->request, &prepared));
    const ncg_shape *shape = &prepared->schedule->outputs[0]->shape;
    int images = self->form.images;
    self->classes = ncg_shape_size(shape) / images;
    bool listed = false;
    for (int axis = 0; axis < shape->rank; axis++) {
        listed |= shape->dims[axis] == self->classes;
    }
    if (!listed || (images > 1 && shape->dims[0] != images) || self->classes < 1 ||
        self->classes > MAX_CLASSES) {
        return ncg_fail(&self->context->error, NEOCOG_ERROR_UNSUPPORTED,
                        "%s: its output %s is not a score for each class, so it is no classifier; "
                        "run it on arrays from C or Python",
                        self->graph->name, ncg_shape_spell(shape).text);
    }
    if (neocog_graph_output(self->graph, 1)) {
        ncg_warn(self->context,
                 "%s: it has several outputs, and the first, \"%s\", is taken for its classes; "
                 "check that it is a classifier",
                 self->graph->name, neocog_graph_output(self->graph, 0)->name);
    }
    return NEOCOG_OK;
}

/* `expected` pictures, if that is known, keep a small job from taking a whole batch's memory. */
static neocog_status make_room(classifier *self, size_t expected)
{
    size_t floats = ncg_form_floats(&self->form);
    size_t images = (size_t)self->form.images;
    size_t bytes = NCG_MIN((size_t)self->context->processors * PROCESSOR_BYTES, MAX_BATCH_BYTES);
    size_t wanted = bytes / ((floats + (size_t)self->classes) * sizeof(float));
    wanted = self->options.layers ? 1 : NCG_MIN(NCG_MIN(wanted, expected), MAX_BATCH);
    self->batch = (NCG_MAX(wanted, 1) + images - 1) / images * images;
    int threads = ncg_threads_count(self->context->settings.threads);
    ncg_arena *arena = &self->arena;
    self->best = NCG_TAKE(arena, neocog_class, self->options.top);
    self->pictures = NCG_TAKE(arena, picture, self->batch);
    self->values = NCG_TAKE(arena, float, floats * self->batch);
    self->scores = NCG_TAKE(arena, float, self->batch * self->classes);
    self->readers = NCG_TAKE(arena, ncg_input_reader, threads);
    for (int i = 0; self->readers && i < threads; i++) {
        self->readers[i].loader.claim.budget = &self->budget;
    }
    return arena->failed ? ncg_fail_memory(&self->context->error) : NEOCOG_OK;
}

static neocog_status start(classifier *self, size_t expected)
{
    neocog_context *context = self->context;
    neocog_classify_options *options = &self->options;
    if (!self->graph || !self->callback || options->top < 0) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "classifying needs a graph, a callback, and `top` from 0 up");
    }
    NCG_TRY(ncg_choose_form(context, self->graph, options, &self->form));
    NCG_TRY(count_classes(self));
    NCG_TRY(ncg_read_labels(context, self->graph, options->labels, self->classes, &self->arena,
                            &self->labels));
    options->top = NCG_MIN(options->top ? options->top : DEFAULT_TOP, self->classes);
    self->gives_probabilities = ncg_ends_in_softmax(&self->graph->onnx.graph);
    return make_room(self, expected);
}

/* Takes the next batch from the feed; a short one is the last. */
static neocog_status take_batch(classifier *self, ncg_feed *feed)
{
    ncg_arena_release(&self->texts);
    for (self->count = 0; self->count < self->batch; self->count++) {
        ncg_input *input = &self->pictures[self->count].input;
        if (feed->next(feed, input) != NCG_FED) {
            break;
        }
        ncg_entry *entry = &input->entry;
        entry->path = entry->path ? ncg_arena_string(&self->texts, entry->path) : NULL;
        entry->error = entry->error ? ncg_arena_string(&self->texts, entry->error) : NULL;
    }
    return self->texts.failed ? ncg_fail_memory(&self->context->error) : NEOCOG_OK;
}

static void fail_picture(picture *self, neocog_status status, const char *cause)
{
    char name[NCG_INPUT_NAME_BYTES];
    ncg_set_error(&self->error, "%s: %s", ncg_input_name(&self->input, name), cause);
    self->input.entry.status = status;
    self->input.entry.error = self->error.text;
}

static void read_picture(void *shared, size_t index, int worker)
{
    classifier *self = shared;
    picture *one = &self->pictures[index];
    if (one->input.entry.status != NEOCOG_OK) {
        return;
    }
    neocog_image image;
    ncg_source source = ncg_source_of(&one->input, self->context->settings.device, &image);
    neocog_status status =
        ncg_read_input(&self->readers[worker], &self->form, &source,
                       self->values + index * ncg_form_floats(&self->form), &one->error);
    if (status != NEOCOG_OK) {
        fail_picture(one, status, one->error.text);
    }
    memcpy(one->damage, self->readers[worker].loader.sink.damage, sizeof one->damage);
}

/* A picture that failed keeps its place, with whatever numbers were there before. */
static neocog_status run_batch(classifier *self)
{
    size_t end = self->count;
    while (end > 0 && self->pictures[end - 1].input.entry.status != NEOCOG_OK) {
        end--;
    }
    size_t images = (size_t)self->form.images;
    const float *values = self->values;
    ncg_graph_job job = {
        .count = (end + images - 1) / images, .inputs = &values, .outputs = &self->scores};
    ncg_prepared *prepared;
    NCG_TRY(ncg_prepare(self->context, self->graph, &self->request, &prepared));
    if (!self->options.layers) {
        return ncg_prepared_run(self->context, prepared, &job);
    }
    /* A first run also pays for starting threads and touching memory. The plain loops are too slow
     * for that to show. */
    if (!prepared->engine && self->context->backend != &ncg_backend_reference) {
        NCG_TRY(ncg_prepared_run(self->context, prepared, &job));
    }
    return ncg_prepared_profile(self->context, prepared, job);
}

/* Turns a picture's outputs into probabilities and candidates. */
static void rank_classes(classifier *self, picture *one, float *scores)
{
    for (int i = 0; i < self->classes; i++) {
        if (!isfinite(scores[i])) {
            fail_picture(one, NEOCOG_ERROR_DATA,
                         "the network's answer is not finite; check --mean and --std, or try "
                         "--precision fp32");
            return;
        }
    }
    /* Ranked first, since the softmax may round small scores to the same zero. */
    ncg_best_classes(scores, self->classes, self->options.top, self->best);
    if (!self->gives_probabilities) {
        ncg_apply_softmax(scores, self->classes);
    }
    for (neocog_class *best = self->best; best < self->best + self->options.top; best++) {
        best->score = scores[best->index];
        best->label = self->labels ? self->labels[best->index] : NULL;
    }
}

static neocog_status report(classifier *self, size_t index)
{
    picture *one = &self->pictures[index];
    const ncg_entry *entry = &one->input.entry;
    float *scores = self->scores + index * (size_t)self->classes;
    if (entry->status == NEOCOG_OK) {
        if (one->damage[0]) {
            char name[NCG_INPUT_NAME_BYTES];
            ncg_warn(self->context, NCG_DAMAGE_WARNING, ncg_input_name(&one->input, name),
                     one->damage);
        }
        rank_classes(self, one, scores);
    }
    bool good = entry->status == NEOCOG_OK;
    neocog_classification result = {.index = one->input.index,
                                    .file = entry->path,
                                    .status = entry->status,
                                    .error = entry->error,
                                    .candidate_count = good ? self->options.top : 0,
                                    .candidates = self->best,
                                    .class_count = good ? self->classes : 0,
                                    .scores = scores};
    self->reported++;
    if (self->callback(self->user, &result) != 0) {
        return ncg_fail(&self->context->error, NEOCOG_CANCELLED, "stopped by the caller");
    }
    return NEOCOG_OK;
}

static neocog_status classify_batches(classifier *self, ncg_feed *feed)
{
    neocog_context *context = self->context;
    do {
        NCG_TRY(take_batch(self, feed));
        ncg_parallel(context->settings.threads, self->count, read_picture, self);
        size_t total = NCG_MAX(feed->total, self->reported + self->count);
        neocog_expect(context, (total - self->reported) / (size_t)self->form.images);
        NCG_TRY(self->count > 0 ? run_batch(self) : NEOCOG_OK);
        for (size_t i = 0; i < self->count; i++) {
            NCG_TRY(report(self, i));
        }
        NCG_TRY(ncg_progress(context, "classifying", self->reported, total));
    } while (self->count == self->batch);
    return NEOCOG_OK;
}

static neocog_status classify_feed(classifier *self, const neocog_classify_options *options,
                                   ncg_feed *feed)
{
    ncg_read_options(&self->options, sizeof self->options, options);
    self->budget = NCG_BUDGET_INIT;
    int threads = ncg_threads_count(self->context->settings.threads);
    ncg_preview preview;
    neocog_status status = ncg_preview_feed(&preview, feed, &self->context->error);
    if (status == NEOCOG_OK) {
        status = start(self, preview.rest ? SIZE_MAX : preview.count);
    }
    if (status == NEOCOG_OK) {
        status = classify_batches(self, &preview.feed);
    }
    for (int i = 0; self->readers && i < threads; i++) {
        ncg_input_reader_release(&self->readers[i]);
    }
    ncg_arena_release(&preview.arena);
    ncg_arena_release(&self->texts);
    ncg_arena_release(&self->arena);
    return status;
}

neocog_status neocog_classify_files(neocog_context *context, const neocog_graph *graph,
                                    const char *const *inputs, size_t count,
                                    const neocog_classify_options *options,
                                    neocog_classification_fn callback, void *user)
{
    if (!ncg_all_given(inputs, count)) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "an input is NULL; name a picture, a folder or a list");
    }
    ncg_walk *walk;
    const neocog_read_options defaults = {.size = sizeof defaults};
    NCG_TRY(ncg_walk_new(inputs, count, &defaults, NCG_WALK_FOR_SCAN, &walk, &context->error));
    ncg_walk_feed files = ncg_feed_walk(walk);
    classifier self = {.context = context, .graph = graph, .callback = callback, .user = user};
    neocog_status status = classify_feed(&self, options, &files.feed);
    ncg_walk_free(walk);
    return status;
}

neocog_status neocog_classify_images(neocog_context *context, const neocog_graph *graph,
                                     const neocog_image *images, size_t count,
                                     const neocog_classify_options *options,
                                     neocog_classification_fn callback, void *user)
{
    NCG_TRY(ncg_check_images(images, count, &context->error));
    ncg_array_feed pictures = ncg_feed_array(NULL, images, NULL, count);
    classifier self = {.context = context, .graph = graph, .callback = callback, .user = user};
    return classify_feed(&self, options, &pictures.feed);
}
