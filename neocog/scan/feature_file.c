/* Faces' vectors, or a layer's cells, as the rows of a NumPy file or of a CSV file. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/text.h"
#include "neocog/context/context.h"
#include "neocog/model/cells.h"

enum { NPY_HEADER_BYTES = 128, FLUSH_BYTES = 1 << 20 };

struct neocog_feature_file {
    neocog_model *model; /* held */
    int layer;
    bool csv, open;
    ncg_output output;
    ncg_buffer bytes; /* on their way to it */
    size_t rows, columns;

    /* A layer's cells are made at the end, when the widest picture is known. */
    ncg_buffer waiting; /* waiting_row */
    ncg_arena arena;    /* what those point to */
    int narrowest, widest;
};

typedef struct {
    const char *file, *person;
    neocog_picture picture;
} waiting_row;

static bool ends_with(const char *path, const char *ending)
{
    size_t length = strlen(path);
    return length >= strlen(ending) && strcasecmp(path + length - strlen(ending), ending) == 0;
}

/* Version 1.0: a magic string, the length of the rest, and a dictionary padded with spaces. */
static void make_npy_header(const neocog_feature_file *self, char header[NPY_HEADER_BYTES])
{
    static const char start[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, NPY_HEADER_BYTES - 10, 0};
    char shape[NPY_HEADER_BYTES];
    int length = snprintf(shape, sizeof shape,
                          "{'descr': '<f4', 'fortran_order': False, 'shape': (%zu, %zu)}",
                          self->rows, self->columns);
    memset(header, ' ', NPY_HEADER_BYTES);
    memcpy(header, start, sizeof start);
    memcpy(header + sizeof start, shape, (size_t)length);
    header[NPY_HEADER_BYTES - 1] = '\n';
}

static void put_header(neocog_feature_file *self)
{
    if (!self->csv) {
        char header[NPY_HEADER_BYTES];
        make_npy_header(self, header);
        ncg_buffer_add(&self->bytes, header, sizeof header);
        return;
    }
    ncg_buffer_printf(&self->bytes, "file,person");
    for (size_t i = 0; i < self->columns; i++) {
        ncg_buffer_printf(&self->bytes, ",x%zu", i);
    }
    ncg_buffer_printf(&self->bytes, "\n");
}

/* In quotes, and after an apostrophe if a spreadsheet would take it for a formula. */
static void put_text(ncg_buffer *bytes, const char *text)
{
    text = text ? text : "";
    bool utf8 = ncg_is_utf8((const uint8_t *)text, strlen(text));
    ncg_buffer_printf(bytes, "\"%s", *text && strchr("=+-@\t\r", *text) ? "'" : "");
    for (; *text; text++) {
        uint8_t byte = (uint8_t)*text;
        ncg_buffer_printf(bytes,
                          byte == '"'           ? "%c\""
                          : byte < 0x80 || utf8 ? "%c"
                                                : "\\x%02x",
                          byte);
    }
    ncg_buffer_add(bytes, "\"", 1);
}

static neocog_status flush(neocog_context *context, neocog_feature_file *self)
{
    if (self->bytes.failed) {
        return ncg_fail_memory(&context->error);
    }
    ncg_output_write(&self->output, self->bytes.data, self->bytes.size);
    self->bytes.size = 0;
    return self->output.failure == 0 ? NEOCOG_OK
                                     : ncg_fail_system(&context->error, self->output.path,
                                                       "write it", self->output.failure);
}

static neocog_status put_row(neocog_context *context, neocog_feature_file *self, const char *file,
                             const char *person, const float *values)
{
    if (self->rows++ == 0) {
        put_header(self);
    }
    if (self->csv) {
        put_text(&self->bytes, file);
        ncg_buffer_add(&self->bytes, ",", 1);
        put_text(&self->bytes, person);
        for (size_t i = 0; i < self->columns; i++) {
            ncg_buffer_add(&self->bytes, ",", 1);
            ncg_add_number(&self->bytes, values[i]);
        }
        ncg_buffer_add(&self->bytes, "\n", 1);
    } else {
        ncg_buffer_add(&self->bytes, values, self->columns * sizeof *values);
    }
    return self->bytes.failed || self->bytes.size >= FLUSH_BYTES ? flush(context, self) : NEOCOG_OK;
}

neocog_status neocog_feature_file_new(neocog_context *context, const neocog_model *model, int layer,
                                      const char *path, neocog_feature_file **file)
{
    if (file) {
        *file = NULL;
    }
    if (!model || !path || !file) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "the model, the path or the place for the file is NULL; give each");
    }
    if (!ends_with(path, ".npy") && !ends_with(path, ".csv")) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "%s: the name says which format to write; end it in .npy or .csv", path);
    }
    if (layer != NEOCOG_VECTORS) {
        NCG_TRY(ncg_check_layer(model, layer, &context->error));
    }
    neocog_feature_file *self = malloc(sizeof *self);
    if (!self) {
        return ncg_fail_memory(&context->error);
    }
    *self = (neocog_feature_file){ncg_model_hold(model), layer, .csv = ends_with(path, ".csv"),
                                  .columns = neocog_model_features(model), .narrowest = INT_MAX};
    neocog_status status = ncg_output_open(&self->output, path, &context->error);
    self->open = status == NEOCOG_OK;
    if (self->open) {
        *file = self;
    } else {
        neocog_feature_file_free(self);
    }
    return status;
}

neocog_status neocog_feature_file_add(neocog_context *context, neocog_feature_file *file,
                                      const neocog_face *face, const char *source,
                                      const char *person)
{
    if (!file || !file->open || !face ||
        (file->layer == NEOCOG_VECTORS ? !face->vector || face->vector_length != file->columns
                                       : !face->aligned.pixels)) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "this takes an unfinished file, and a face from a scan with its model and "
                        "with `vectors`");
    }
    if (file->layer == NEOCOG_VECTORS) {
        return put_row(context, file, source, person, face->vector);
    }
    NCG_TRY(ncg_check_picture(file->model, face->aligned, &context->error));
    waiting_row row = {ncg_arena_string(&file->arena, source ? source : ""),
                       ncg_arena_string(&file->arena, person ? person : ""), face->aligned};
    row.picture.pixels =
        ncg_arena_copy(&file->arena, row.picture.pixels, ncg_pixel_bytes(row.picture), 1);
    ncg_buffer_add(&file->waiting, &row, sizeof row);
    file->narrowest = NCG_MIN(file->narrowest, row.picture.width);
    file->widest = NCG_MAX(file->widest, row.picture.width);
    return file->arena.failed || file->waiting.failed ? ncg_fail_memory(&context->error)
                                                      : NEOCOG_OK;
}

static size_t count_cells(const neocog_feature_file *self, int width)
{
    neocog_map maps[NEOCOG_MAX_MAPS];
    size_t cells = 0;
    for (int i = neocog_layer_maps(self->model, self->layer, width, maps, NEOCOG_MAX_MAPS);
         i-- > 0;) {
        cells += (size_t)maps[i].planes * (size_t)maps[i].height * (size_t)maps[i].width;
    }
    return cells;
}

/* Lays a picture's maps out as the widest picture's, with zeros to their right. */
static void widen(const neocog_feature_file *self, int width, const float *cells, float *row)
{
    neocog_map own[NEOCOG_MAX_MAPS];
    neocog_map wide[NEOCOG_MAX_MAPS];
    neocog_layer_maps(self->model, self->layer, width, own, NEOCOG_MAX_MAPS);
    int count = neocog_layer_maps(self->model, self->layer, self->widest, wide, NEOCOG_MAX_MAPS);
    memset(row, 0, self->columns * sizeof *row);
    for (int i = 0; i < count; i++) {
        for (int line = 0; line < wide[i].planes * wide[i].height; line++) {
            memcpy(row, cells, (size_t)own[i].width * sizeof *row);
            row += wide[i].width;
            cells += own[i].width;
        }
    }
}

static neocog_status put_waiting(neocog_context *context, neocog_feature_file *self)
{
    const waiting_row *rows = (const waiting_row *)self->waiting.data;
    size_t count = self->waiting.size / sizeof *rows;
    self->columns = count_cells(self, self->widest);
    float *cells = NCG_TAKE(&self->arena, float, self->columns);
    float *row = NCG_TAKE(&self->arena, float, self->columns);
    if (self->arena.failed) {
        return ncg_fail_memory(&context->error);
    }
    if (count_cells(self, self->narrowest) != self->columns) {
        ncg_note(context,
                 "the pictures are from %d to %d wide, so narrower ones' planes end in zeros; an "
                 "[input] with a `width` would make them all alike",
                 self->narrowest, self->widest);
    }
    neocog_expect(context, count);
    for (size_t i = 0; i < count; i++) {
        NCG_TRY(
            neocog_picture_activity(context, self->model, &rows[i].picture, 1, self->layer, cells));
        widen(self, rows[i].picture.width, cells, row);
        NCG_TRY(put_row(context, self, rows[i].file, rows[i].person, row));
        NCG_TRY(ncg_progress(context, "writing", i + 1, count));
    }
    return NEOCOG_OK;
}

static neocog_status complete(neocog_context *context, neocog_feature_file *self)
{
    if (self->waiting.size > 0) {
        NCG_TRY(put_waiting(context, self));
    }
    if (self->rows == 0) {
        return ncg_fail(&context->error, NEOCOG_ERROR_DATA,
                        "%s: no picture gave a row, so it was not written", self->output.path);
    }
    NCG_TRY(flush(context, self));
    char header[NPY_HEADER_BYTES];
    make_npy_header(self, header);
    if (!self->csv && pwrite(self->output.descriptor, header, sizeof header, 0) != sizeof header) {
        return ncg_fail_system(&context->error, self->output.path, "write it", errno);
    }
    return NEOCOG_OK;
}

neocog_status neocog_feature_file_finish(neocog_context *context, neocog_feature_file *file,
                                         size_t *columns, int *widest)
{
    if (!file || !file->open) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "the file of features is NULL, or finished already");
    }
    neocog_status status = complete(context, file);
    file->open = false;
    if (status != NEOCOG_OK) {
        ncg_output_discard(&file->output);
        return status;
    }
    if (columns) {
        *columns = file->columns;
    }
    if (widest) {
        *widest = file->widest;
    }
    return ncg_finish_output(context, &file->output);
}

void neocog_feature_file_free(neocog_feature_file *file)
{
    if (file) {
        if (file->open) {
            ncg_output_discard(&file->output);
        }
        ncg_buffer_release(&file->bytes);
        ncg_buffer_release(&file->waiting);
        ncg_arena_release(&file->arena);
        neocog_model_free(file->model);
        free(file);
    }
}
