#include "neocog/scan/choose_rule.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "neocog/context/context.h"
#include "neocog/model/model.h"

enum { SAMPLES = 9 };

typedef struct {
    ncg_cropper tools;
    bool judging;
    int crops, photos, unseen; /* the votes; `unseen` are those that had no detector */
    size_t count;              /* of the examples, which are the samples that may be crops */
    uint8_t *examples;
    ncg_size sizes[SAMPLES];
} sampling;

static int reduce_for_sample(const void *user, int width, int height)
{
    (void)user;
    return NCG_MIN(width, height) / NCG_SMALL_SIDE;
}

static void judge(sampling *self)
{
    ncg_cropper *tools = &self->tools;
    const ncg_picture *picture = &tools->loader.picture;
    int side = NCG_MAX(tools->loader.width, tools->loader.height);
    double shape = (double)picture->width / picture->height;
    bool head_shaped = shape > 0.6 && shape < 1.2;
    if (side <= NCG_SMALL_SIDE || (side > NCG_MIDDLING_SIDE && !head_shaped)) {
        ++*(side <= NCG_SMALL_SIDE ? &self->crops : &self->photos);
        return;
    }
    ncg_error unused;
    if (ncg_rule_open_detector(tools->rule, tools->context, &tools->detector, &unused) !=
            NEOCOG_OK ||
        ncg_find_faces(&tools->detector, picture, picture->width / 8.0, NCG_SEARCH_PLAIN,
                       &unused) != NEOCOG_OK) {
        ++*(head_shaped && side <= 2 * NCG_MIDDLING_SIDE ? &self->unseen : &self->photos);
        return;
    }
    size_t count;
    const ncg_sighting *faces = ncg_sightings(&tools->detector, &count);
    bool crop = count > 0 ? faces[0].region.width > 0.7 * picture->width
                          : head_shaped && side <= NCG_MIDDLING_SIDE;
    ++*(crop ? &self->crops : &self->photos);
}

/* A pipe can be read only once, and a caller's boxes leave nothing to decide. */
static bool can_sample(const ncg_input *input, const ncg_source *source)
{
    struct stat about;
    if (input->entry.status != NEOCOG_OK) {
        return false;
    }
    return source->image ? !source->image->boxes
                         : stat(source->path, &about) == 0 && S_ISREG(about.st_mode);
}

/* False if the picture fails, which is reported when its turn comes. */
static bool take_sample(sampling *self, const ncg_input *input, int device)
{
    ncg_loader *loader = &self->tools.loader;
    neocog_image image;
    ncg_source source = ncg_source_of(input, device, &image);
    ncg_error unused;
    if (!can_sample(input, &source) || ncg_load(loader, &source, &unused) != NEOCOG_OK) {
        return false;
    }
    int photos = self->photos;
    if (self->judging) {
        judge(self);
    }
    ncg_picture example = {self->examples + self->count * NEOCOG_CROP_BYTES, NEOCOG_SIDE,
                           NEOCOG_SIDE, .channels = 1};
    neocog_box all = {0, 0, loader->picture.width, loader->picture.height};
    if (self->photos == photos && ncg_resize(&loader->resizer, &loader->picture, all, &example)) {
        self->sizes[self->count++] = (ncg_size){loader->width, loader->height};
    }
    return true;
}

static int by_width(const void *first, const void *second)
{
    return ((const ncg_size *)first)->width - ((const ncg_size *)second)->width;
}

/* One sample from each of a few stretches of the preview: its first picture that can be read. */
static void take_samples(sampling *self, const ncg_preview *preview, int device)
{
    for (size_t i = 0; i < SAMPLES && self->photos <= SAMPLES / 2; i++) {
        size_t end = (i + 1) * preview->count / SAMPLES;
        for (size_t next = i * preview->count / SAMPLES;
             next < end && !take_sample(self, &preview->inputs[next], device); next++) {
        }
    }
    ncg_cropper_release(&self->tools);
    qsort(self->sizes, self->count, sizeof *self->sizes, by_width);
}

static neocog_status sample_pictures(neocog_context *context, ncg_preview *preview,
                                     ncg_crop_rule *rule)
{
    ncg_cropping *cropping = &rule->cropping;
    sampling self = {.tools = NCG_CROPPER_INIT(rule, context),
                     .judging = cropping->mode == NEOCOG_FACES_AUTO,
                     .examples = ncg_arena_take(&preview->arena, SAMPLES, NEOCOG_CROP_BYTES)};
    if (!self.examples) {
        return ncg_fail_memory(&context->error);
    }
    self.tools.loader.reduction = reduce_for_sample;
    take_samples(&self, preview, context->settings.device);
    if (self.photos > 0 && self.photos >= self.crops + self.unseen) {
        cropping->mode = NEOCOG_FACES_DETECT;
        ncg_note(context, "the pictures look like photos, so they are searched for faces "
                          "(--faces whole would take each as a crop)");
    } else if (self.count > 0) {
        rule->examples = (neocog_crops){.pixels = self.examples, .count = self.count};
        cropping->width = self.sizes[self.count / 2].width;
        cropping->height = self.sizes[self.count / 2].height;
        if (self.unseen > self.crops) {
            ncg_warn(context, "there is no detector to tell whether these pictures are crops, so "
                              "each is taken whole; `neocog info` says what is missing");
        } else if (self.judging) {
            ncg_note(context, "the pictures look like crops, so each is taken whole "
                              "(--faces detect would search them for faces)");
        }
    }
    return NEOCOG_OK;
}

static void follow_model(const neocog_model *model, ncg_crop_rule *rule)
{
    rule->cropping = *ncg_model_cropping(model);
    if (rule->cropping.mode != NEOCOG_FACES_DETECT) {
        rule->cropping.mode = NEOCOG_FACES_AUTO;
    }
    if (rule->cropping.mode == NEOCOG_FACES_AUTO && !ncg_frame_has_points(&rule->cropping.frame)) {
        rule->examples = neocog_faces_crops(neocog_model_pictures(model));
    }
}

static void follow_network(const ncg_cropping *wanted, ncg_cropping *cropping)
{
    if (wanted) {
        cropping->frame = wanted->frame;
        memcpy(cropping->detector, wanted->detector, sizeof cropping->detector);
    }
    if (ncg_frame_has_points(&cropping->frame) && !cropping->detector[0]) {
        strcpy(cropping->detector, NCG_YUNET);
    }
    cropping->search = NCG_SEARCH_LATEST;
}

static neocog_status take_detector(neocog_context *context, const char *path, ncg_crop_rule *rule)
{
    ncg_cropping *cropping = &rule->cropping;
    _Static_assert(sizeof cropping->detector >= PATH_MAX, "realpath() needs this much");
    if (strcmp(path, NCG_YUNET) == 0) {
        strcpy(cropping->detector, NCG_YUNET);
    } else if (!realpath(path, cropping->detector)) {
        return ncg_fail_system(&context->error, path, "read the detector", errno);
    }
    ncg_detector trial = {0};
    neocog_status status = ncg_rule_open_detector(rule, context, &trial, &context->error);
    ncg_detector_release(&trial);
    return status;
}

static neocog_status follow_options(neocog_context *context, const neocog_read_options *options,
                                    ncg_crop_rule *rule)
{
    ncg_cropping *cropping = &rule->cropping;
    ncg_error *error = &context->error;
    if ((unsigned)options->faces > NEOCOG_FACES_DETECT || options->min_face < 0) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "`faces` is not a mode, or `min_face` is below 0; zero gives the default");
    }
    cropping->mode = options->faces != NEOCOG_FACES_AUTO ? options->faces : cropping->mode;
    cropping->min_face = options->min_face > 0 ? options->min_face : cropping->min_face;
    if (cropping->mode == NEOCOG_FACES_WHOLE && !ncg_frame_has_points(&cropping->frame)) {
        return NEOCOG_OK;
    }
    if (options->detector && options->detector[0]) {
        return take_detector(context, options->detector, rule);
    }
    if (cropping->detector[0] && strcmp(cropping->detector, NCG_YUNET) != 0 &&
        access(cropping->detector, R_OK) != 0) {
        return ncg_fail(error, NEOCOG_ERROR_IO,
                        "%s: the model's detector is missing; put it back, or say where it is now "
                        "with --detector",
                        cropping->detector);
    }
    return NEOCOG_OK;
}

static neocog_status take_whole(neocog_context *context, const neocog_read_options *options,
                                const ncg_cropping *wanted, ncg_cropping *cropping,
                                ncg_cropping *remembered)
{
    *cropping = (ncg_cropping){NEOCOG_FACES_WHOLE, .frame = wanted->frame};
    if (remembered) {
        *remembered = *cropping;
    }
    if (options->faces == NEOCOG_FACES_DETECT || (options->detector && options->detector[0])) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "a network with an [input] takes each picture whole; leave out --faces "
                        "detect and --detector, or cut the faces out first with `crop`");
    }
    return NEOCOG_OK;
}

neocog_status ncg_choose_rule(neocog_context *context, const neocog_read_options *options,
                              const ncg_cropping *wanted, ncg_preview *preview, ncg_crop_rule *rule,
                              ncg_cropping *remembered)
{
    ncg_cropping *cropping = &rule->cropping;
    if (wanted && wanted->frame.whole) {
        return take_whole(context, options, wanted, cropping, remembered);
    }
    if (options->like) {
        follow_model(options->like, rule);
    } else {
        follow_network(wanted, cropping);
    }
    NCG_TRY(follow_options(context, options, rule));
    if (!options->like && !ncg_frame_has_points(&cropping->frame) &&
        (cropping->mode == NEOCOG_FACES_AUTO ||
         (cropping->mode == NEOCOG_FACES_WHOLE && remembered))) {
        NCG_TRY(sample_pictures(context, preview, rule));
    }
    if (remembered) {
        *remembered = *cropping;
        /* Faces that were framed as the examples are count as crops, however they were found. */
        remembered->mode = rule->examples.count > 0 ? NEOCOG_FACES_WHOLE : cropping->mode;
    }
    return NEOCOG_OK;
}
