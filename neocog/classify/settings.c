/* Choosing the input's form. Each setting comes from the first of these that has it: the caller,
 * the caller's preset, the file's metadata, and the preset "imagenet". */
#include <math.h>
#include <strings.h>

#include "base/text.h"
#include "neocog/classify/input.h"
#include "neocog/context/context.h"

enum { MEAN, STD, CHANNELS, FIT, CROP, FILTER, SIDES, SETTINGS };
enum { MAX_SIDE = 8192 };

static const struct {
    const char *key, *option, *takes;
} names[SETTINGS] = {
    [MEAN] = {"input_mean", "mean", "one number for each plane or one for all, as in 124,116,104"},
    [STD] = {"input_std", "std", "one positive number for each plane or one for all"},
    [CHANNELS] = {"input_channels", "channels", "rgb or bgr"},
    [FIT] = {"input_fit", "fit", "stretch or crop"},
    [CROP] = {"input_crop", "crop", "a share from 0.1 to 1"},
    [FILTER] = {"input_filter", "filter", "bilinear or bicubic"},
    [SIDES] = {"input_sides", "sides", "a side from 1 to 8192, or a width and height as 320x240"}};

typedef struct {
    const char *name;
    const char *texts[SETTINGS]; /* the means and deviations are red, green, blue */
} preset;

static const preset presets[] = {
    {"imagenet", {"123.675,116.28,103.53", "58.395,57.12,57.375", "rgb", "crop", "1", "bilinear"}},
    {"caffe", {"123.68,116.779,103.939", "1", "bgr", "stretch", "1", "bilinear"}},
    {"unit", {"0", "255", "rgb", "stretch", "1", "bilinear"}}};

typedef enum { FROM_CALLER, FROM_PRESET, FROM_METADATA, FROM_DEFAULT } origin;

typedef struct {
    neocog_context *context;
    const neocog_graph *graph;
    const char *texts[SETTINGS];
    origin origins[SETTINGS];
} chooser;

static neocog_status gather(chooser *self, const neocog_classify_options *options)
{
    const preset *chosen = NULL;
    for (size_t i = 0; options->inputs && i < NCG_COUNT(presets); i++) {
        chosen = strcmp(options->inputs, presets[i].name) == 0 ? &presets[i] : chosen;
    }
    if (options->inputs && !chosen) {
        return ncg_fail(&self->context->error, NEOCOG_ERROR_ARGUMENT,
                        "inputs cannot be \"%.60s\"; choose from: imagenet, caffe, unit",
                        options->inputs);
    }
    const char *given[SETTINGS] = {options->mean, options->std,    options->channels, options->fit,
                                   options->crop, options->filter, options->sides};
    for (int setting = 0; setting < SETTINGS; setting++) {
        const char *offers[] = {given[setting], chosen ? chosen->texts[setting] : NULL,
                                neocog_graph_metadata(self->graph, names[setting].key),
                                setting == SIDES ? "224" : presets[0].texts[setting]};
        origin from = FROM_CALLER;
        while (from < FROM_DEFAULT && !offers[from]) {
            from++;
        }
        self->texts[setting] = offers[from];
        self->origins[setting] = from;
    }
    return NEOCOG_OK;
}

static neocog_status refuse(const chooser *self, int setting)
{
    if (self->origins[setting] == FROM_METADATA) {
        return ncg_fail(&self->context->error, NEOCOG_ERROR_FORMAT,
                        "%s: its metadata's %s is \"%.60s\"; give --%s with %s", self->graph->name,
                        names[setting].key, self->texts[setting], names[setting].option,
                        names[setting].takes);
    }
    return ncg_fail(&self->context->error, NEOCOG_ERROR_ARGUMENT,
                    "--%s cannot be \"%.60s\" for %s; give %s", names[setting].option,
                    self->texts[setting], self->graph->name, names[setting].takes);
}

/* How many numbers the text holds, up to three; 0 if it holds more, or anything else. */
static int parse_numbers(const char *text, double numbers[3])
{
    static const char between[] = ", x[]()";
    int count = 0;
    for (text += strspn(text, between); *text; text += strspn(text, between)) {
        if (count == 3 || !ncg_parse_number(&text, &numbers[count++])) {
            return 0;
        }
    }
    return count;
}

static neocog_status choose_word(const chooser *self, int setting, const char *if_false,
                                 const char *if_true, bool *truth)
{
    *truth = strcasecmp(self->texts[setting], if_true) == 0;
    return *truth || strcasecmp(self->texts[setting], if_false) == 0 ? NEOCOG_OK
                                                                     : refuse(self, setting);
}

/* A preset's numbers follow their colours, and are averaged for a grey network. */
static neocog_status choose_levels(const chooser *self, int setting, const ncg_input_form *form,
                                   float levels[3])
{
    double numbers[3];
    int count = parse_numbers(self->texts[setting], numbers);
    bool by_colour =
        self->origins[setting] == FROM_PRESET || self->origins[setting] == FROM_DEFAULT;
    if (count == 3 && form->planes == 1 &&
        (by_colour || (numbers[0] == numbers[1] && numbers[0] == numbers[2]))) {
        numbers[0] = (numbers[0] + numbers[1] + numbers[2]) / 3;
        count = 1;
    }
    if (count != 1 && (count != 3 || form->planes != 3)) {
        return refuse(self, setting);
    }
    for (int plane = 0; plane < form->planes; plane++) {
        levels[plane] = (float)numbers[count == 1 ? 0 : by_colour && form->bgr ? 2 - plane : plane];
        if (!isfinite(levels[plane]) || (setting == STD && levels[plane] <= 0)) {
            return refuse(self, setting);
        }
    }
    return NEOCOG_OK;
}

/* Sets the sides that the file leaves open. */
static neocog_status choose_sides(const chooser *self, int *width, int *height)
{
    bool open = *width == NCG_OPEN || *height == NCG_OPEN;
    if (!open && self->origins[SIDES] != FROM_CALLER) {
        return NEOCOG_OK;
    }
    double sides[3] = {0};
    int count = parse_numbers(self->texts[SIDES], sides);
    sides[1] = count == 1 ? sides[0] : sides[1];
    for (int i = 0; i < 2; i++) {
        if (count > 2 || sides[i] < 1 || sides[i] > MAX_SIDE || sides[i] != floor(sides[i])) {
            return refuse(self, SIDES);
        }
    }
    if (!open && (*width != sides[0] || *height != sides[1])) {
        return ncg_fail(&self->context->error, NEOCOG_ERROR_ARGUMENT,
                        "%s: it takes only pictures of %dx%d; leave out --sides", self->graph->name,
                        *width, *height);
    }
    *width = *width == NCG_OPEN ? (int)sides[0] : *width;
    *height = *height == NCG_OPEN ? (int)sides[1] : *height;
    if (self->origins[SIDES] == FROM_DEFAULT) {
        ncg_note(self->context, "%s takes pictures of any size: using %dx%d; --sides sets another",
                 self->graph->name, *width, *height);
    }
    return NEOCOG_OK;
}

static bool counts_planes(int dimension)
{
    return dimension == 1 || dimension == 3;
}

/* Knows [n, planes, h, w], [n, h, w, planes], and for grey [n, h, w] and a square as [n, h·w]. */
static neocog_status read_layout(const chooser *self, ncg_input_form *form)
{
    const ncg_shape *declared = ncg_declared_shape(self->graph, 0);
    form->shape =
        declared->rank == NCG_OPEN ? (ncg_shape){4, {1, 3, NCG_OPEN, NCG_OPEN}} : *declared;
    int rank = form->shape.rank;
    int *dims = form->shape.dims;
    form->images = dims[0] = dims[0] == NCG_OPEN ? 1 : dims[0];
    form->planes_last = rank == 4 && !counts_planes(dims[1]) && counts_planes(dims[3]);
    int *planes = &dims[form->planes_last ? 3 : 1];
    *planes = rank == 4 && *planes == NCG_OPEN ? 3 : *planes;
    form->planes = rank == 4 ? *planes : 1;
    int *height = &dims[rank == 4 && !form->planes_last ? 2 : 1];
    if (rank == 3 || (rank == 4 && counts_planes(form->planes))) {
        NCG_TRY(choose_sides(self, height + 1, height));
        form->height = height[0];
        form->width = height[1];
    } else if (rank == 2 && dims[1] > 0 && sqrt(dims[1]) == floor(sqrt(dims[1]))) {
        form->height = form->width = (int)sqrt(dims[1]);
    }
    if (form->images < 1 || form->width < 1 || form->height < 1 || !ncg_shape_fits(&form->shape)) {
        return ncg_fail(&self->context->error, NEOCOG_ERROR_UNSUPPORTED,
                        "%s: its input %s is not pictures of one or three planes; run it on arrays "
                        "from C or Python",
                        self->graph->name, ncg_shape_spell(declared).text);
    }
    return NEOCOG_OK;
}

static void add_levels(ncg_buffer *text, const char *before, const float *levels, int planes)
{
    for (int plane = 0; plane < planes; plane++) {
        ncg_buffer_printf(text, "%s%g", plane ? "," : before, (double)levels[plane]);
    }
}

/* Wrong levels give wrong answers and no error, so say where they came from. */
static void note_levels(const chooser *self, const ncg_input_form *form)
{
    origin from = NCG_MAX(self->origins[MEAN], self->origins[STD]);
    if (from < FROM_METADATA) {
        return;
    }
    ncg_buffer text = {0};
    add_levels(&text, "--mean ", form->mean, form->planes);
    add_levels(&text, " --std ", form->std, form->planes);
    if (form->planes == 3) {
        ncg_buffer_printf(&text, " --channels %s", form->bgr ? "bgr" : "rgb");
    }
    ncg_note(self->context, "%s %s: %s --fit %s", self->graph->name,
             from == FROM_METADATA ? "gives its input settings in its metadata"
                                   : "gives no input settings, so what is missing is imagenet's",
             text.failed ? "" : (const char *)text.data, form->crop ? "crop" : "stretch");
    ncg_buffer_release(&text);
}

neocog_status ncg_choose_form(neocog_context *context, const neocog_graph *graph,
                              const neocog_classify_options *options, ncg_input_form *form)
{
    if (graph->onnx.graph.input_count != 1) {
        return ncg_fail(&context->error, NEOCOG_ERROR_UNSUPPORTED,
                        "%s: it has %d inputs, and a classifier has one; run it on arrays from C "
                        "or Python",
                        graph->name, graph->onnx.graph.input_count);
    }
    chooser self = {.context = context, .graph = graph};
    *form = (ncg_input_form){0};
    bool bicubic;
    double share[3];
    NCG_TRY(gather(&self, options));
    NCG_TRY(read_layout(&self, form));
    NCG_TRY(choose_word(&self, CHANNELS, "rgb", "bgr", &form->bgr));
    NCG_TRY(choose_word(&self, FIT, "stretch", "crop", &form->crop));
    NCG_TRY(choose_word(&self, FILTER, "bilinear", "bicubic", &bicubic));
    NCG_TRY(choose_levels(&self, MEAN, form, form->mean));
    NCG_TRY(choose_levels(&self, STD, form, form->std));
    if (parse_numbers(self.texts[CROP], share) != 1 || share[0] < 0.1 || share[0] > 1) {
        return refuse(&self, CROP);
    }
    form->filter = bicubic ? NCG_BICUBIC : NCG_BILINEAR;
    form->kept_share = share[0];
    note_levels(&self, form);
    return NEOCOG_OK;
}
