/* From a Delphi repository's bytes to a model. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "neocog/store/delphi.h"
#include "neocog/store/real.h"

const char *const ncg_delphi_names[NCG_DELPHI_FILES] = {
    "planes.dat",  "weights1.dat", "weights2.dat", "weights3.dat", "clayer1.dat",
    "clayer2.dat", "clayer3.dat",  "people.txt",   "neocog.txt"};
const char *const ncg_delphi_face_modes[NEOCOG_FACES_DETECT + 1] = {"auto", "whole", "detect"};

/* The real type for which `count` records, each a real and `extra` bytes, fill the file. */
static neocog_status find_real(const ncg_delphi_file *file, int planes, size_t count, size_t extra,
                               neocog_real *real, ncg_error *error)
{
    static const neocog_real reals[] = {NEOCOG_SINGLE, NEOCOG_REAL48, NEOCOG_DOUBLE,
                                        NEOCOG_EXTENDED};
    size_t sizes[NCG_COUNT(reals)];
    for (size_t i = 0; i < NCG_COUNT(reals); i++) {
        *real = reals[i];
        sizes[i] = count * (reals[i] + extra);
        if (file->size == sizes[i]) {
            return NEOCOG_OK;
        }
    }
    return ncg_fail(
        error, NEOCOG_ERROR_FORMAT,
        "%s: has %zu bytes, and %d planes need %zu (Single), %zu (Real48), %zu (Double) "
        "or %zu (Extended); check that the file is whole and the plane counts right",
        file->path, file->size, planes, sizes[0], sizes[1], sizes[2], sizes[3]);
}

static float next_real(neocog_real real, const uint8_t **cursor)
{
    double value = ncg_real_decode(real, *cursor);
    *cursor += real;
    return fabs(value) <= FLT_MAX ? (float)value : NAN;
}

neocog_status ncg_delphi_parse_weights(const ncg_delphi_file *file, ncg_network *network, int stage,
                                       ncg_error *error)
{
    const ncg_layer *filter = ncg_stage_filter(network, stage);
    size_t connections = ncg_plan_connections(&network->plan, filter);
    neocog_real real;
    NCG_TRY(find_real(file, filter->planes, (size_t)filter->planes * (connections + 1), 0, &real,
                      error));
    const uint8_t *cursor = file->bytes;
    float *a = network->stages[stage].a;
    for (int plane = 0; plane < filter->planes; plane++) {
        for (size_t i = 0; i < connections; i++) {
            *a++ = next_real(real, &cursor);
        }
        network->stages[stage].b[plane] = next_real(real, &cursor);
    }
    return ncg_stage_check(network, stage, file->path, error);
}

/* Leaves each plane's Person field in `numbers`. */
static neocog_status parse_clayer(const ncg_delphi_file *file, ncg_network *network, int stage,
                                  int32_t *numbers, ncg_error *error)
{
    int planes = ncg_stage_filter(network, stage)->planes;
    neocog_real real;
    NCG_TRY(find_real(file, planes, (size_t)planes, sizeof *numbers, &real, error));
    const uint8_t *cursor = file->bytes;
    for (int plane = 0; plane < planes; plane++, cursor += sizeof *numbers) {
        network->stages[stage].theta[plane] = next_real(real, &cursor);
        memcpy(&numbers[plane], cursor, sizeof *numbers);
    }
    return ncg_stage_check(network, stage, file->path, error);
}

static neocog_status parse_planes(const ncg_delphi_file *file, ncg_network *network,
                                  ncg_error *error)
{
    int32_t planes[NCG_CHAPTER_STAGES];
    if (file->size != sizeof planes) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                        "%s: has %zu bytes, not the %zu of one LongInt for each of three stages; "
                        "restore a copy, or give the counts to `import --planes`",
                        file->path, file->size, sizeof planes);
    }
    memcpy(planes, file->bytes, sizeof planes);
    return ncg_network_chapter(network, planes, file->path, error);
}

/* The file's text as UTF-8, without line ends at its end. */
static neocog_status decode_text(const ncg_delphi_file *file, ncg_buffer *text, ncg_error *error)
{
    text->size = 0;
    ncg_add_as_utf8(text, file->bytes, file->size);
    if (text->failed) {
        return ncg_fail_memory(error);
    }
    while (text->size > 0 && strchr("\r\n\x1a", text->data[text->size - 1])) {
        text->size--;
    }
    text->data[text->size] = 0;
    if (strlen((const char *)text->data) != text->size) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT, "%s: not text; save it as UTF-8", file->path);
    }
    return NEOCOG_OK;
}

/* Enters a person for each line of `names`, or without it for each number up to `count`, and turns
 * the planes' numbers into people. */
static neocog_status enter_people(char *names, int32_t count, neocog_model *model,
                                  const int32_t *numbers, int32_t *owners, ncg_error *error)
{
    int planes = (int)neocog_model_features(model);
    const char *name = "";
    int32_t number = 1;
    for (; names ? (name = ncg_next_line(&names)) != NULL : number <= count; number++) {
        char digits[16];
        snprintf(digits, sizeof digits, "%d", number);
        int32_t person;
        NCG_TRY(ncg_faces_enter(model->pictures, name[0] ? name : digits, &person, error));
        for (int plane = 0; number <= count && plane < planes; plane++) {
            owners[plane] = numbers[plane] == number ? person : owners[plane];
        }
    }
    if (number <= count) {
        return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                        "has %d names, and a plane stands for person %d; add the missing lines",
                        number - 1, count);
    }
    return NEOCOG_OK;
}

static neocog_status parse_people(const ncg_delphi_file files[], const int32_t *numbers,
                                  neocog_model *model, ncg_buffer *text, ncg_error *error)
{
    size_t planes = neocog_model_features(model);
    int32_t owners[NCG_MAX_PLANES];
    int32_t count = 0;
    for (size_t plane = 0; plane < planes; plane++) {
        if (numbers[plane] < 0 || numbers[plane] > NCG_MAX_PEOPLE) {
            return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                            "%s: plane %zu stands for person %d, and the limits are 0 and %d; "
                            "restore a copy",
                            files[NCG_DELPHI_PEOPLE - 1].path, plane + 1, numbers[plane],
                            NCG_MAX_PEOPLE);
        }
        count = NCG_MAX(count, numbers[plane]);
        owners[plane] = NEOCOG_NOBODY;
    }
    const ncg_delphi_file *file = &files[NCG_DELPHI_PEOPLE];
    if (file->bytes) {
        NCG_TRY(decode_text(file, text, error));
    }
    neocog_status status =
        enter_people(file->bytes ? (char *)text->data : NULL, count, model, numbers, owners, error);
    if (status != NEOCOG_OK) {
        return ncg_fail(error, status, "%s: %s", file->path, error->text);
    }
    NCG_TRY(ncg_model_allocate_gallery(model, 0, error));
    memcpy(model->gallery.owner, owners, planes * sizeof *owners);
    return NEOCOG_OK;
}

/* False if the value does not suit the key. Keys from a later neocog are passed over. */
static bool parse_setting(const char *key, const char *value, neocog_model *model)
{
    ncg_cropping *cropping = &model->pictures->cropping;
    double number = 0;
    const char *end = value;
    bool numeric = ncg_parse_number(&end, &number) && *end == '\0' && fabs(number) <= 1e9;
    if (strcasecmp(key, "threshold") == 0) {
        model->thresholds.naming = numeric ? (float)number : 0;
        snprintf(model->thresholds.method, NCG_METHOD_BYTES, "read from the repository");
        return numeric;
    }
    if (strcasecmp(key, "detector") == 0) {
        return snprintf(cropping->detector, sizeof cropping->detector, "%s", value) <
               (int)sizeof cropping->detector;
    }
    if (strcasecmp(key, "search") == 0) {
        bool known = numeric && number >= 0 && number <= NCG_SEARCH_LATEST;
        cropping->search = known ? (int)number : NCG_SEARCH_PLAIN;
        return known;
    }
    if (strcasecmp(key, "faces") == 0) {
        for (size_t mode = 0; mode < NCG_COUNT(ncg_delphi_face_modes); mode++) {
            if (strcasecmp(value, ncg_delphi_face_modes[mode]) == 0) {
                cropping->mode = (neocog_face_mode)mode;
                return true;
            }
        }
        return false;
    }
    const struct {
        const char *key;
        int *pixels;
    } sizes[] = {{"min-face", &cropping->min_face},
                 {"width", &cropping->width},
                 {"height", &cropping->height}};
    for (size_t i = 0; i < NCG_COUNT(sizes); i++) {
        if (strcasecmp(key, sizes[i].key) == 0) {
            *sizes[i].pixels = numeric ? (int)number : 0;
            return numeric && number >= 0;
        }
    }
    return true;
}

static neocog_status parse_settings(const ncg_delphi_file *file, neocog_model *model,
                                    ncg_buffer *text, ncg_error *error)
{
    snprintf(model->thresholds.method, NCG_METHOD_BYTES,
             "none was given, so every face that a plane answers gets a name");
    if (!file->bytes) {
        return NEOCOG_OK;
    }
    NCG_TRY(decode_text(file, text, error));
    char *cursor = (char *)text->data;
    char *line;
    for (int number = 1; (line = ncg_next_line(&cursor)); number++) {
        line = ncg_trim(line);
        char *equals = strchr(line, '=');
        if (line[0] == '\0' || line[0] == '#') {
            continue;
        }
        if (equals) {
            *equals = '\0';
        }
        if (!equals || !parse_setting(ncg_trim(line), ncg_trim(equals + 1), model)) {
            return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                            "%s:%d: not a setting like `threshold = 0.5` or `faces = whole`; "
                            "correct the line, or remove it",
                            file->path, number);
        }
    }
    return NEOCOG_OK;
}

neocog_status ncg_delphi_parse(const ncg_delphi_file files[NCG_DELPHI_FILES], neocog_model *model,
                               ncg_error *error)
{
    int32_t numbers[NCG_MAX_PLANES] = {0};
    NCG_TRY(parse_planes(&files[NCG_DELPHI_PLANES], &model->network, error));
    for (int stage = 0; stage < NCG_CHAPTER_STAGES; stage++) {
        NCG_TRY(ncg_delphi_parse_weights(&files[NCG_DELPHI_WEIGHTS + stage], &model->network, stage,
                                         error));
        NCG_TRY(parse_clayer(&files[NCG_DELPHI_CLAYERS + stage], &model->network, stage, numbers,
                             error));
    }
    ncg_buffer text = {0};
    neocog_status status = parse_people(files, numbers, model, &text, error);
    if (status == NEOCOG_OK) {
        status = parse_settings(&files[NCG_DELPHI_SETTINGS], model, &text, error);
    }
    ncg_buffer_release(&text);
    return status;
}
