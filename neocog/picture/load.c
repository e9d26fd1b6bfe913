#include "neocog/picture/load.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "neocog/context/memory.h"
#include "neocog/picture/formats.h"

/* Of a longer file, this much is read and judged before the rest. */
enum { HEAD_BYTES = 1 << 20, MAX_FILE_BYTES = INT32_MAX };
/* The memory for an ordinary photo is kept for the next: fresh pages cost a twentieth of its time.
 */
enum { KEPT_BYTES = 32 << 20 };

static neocog_status check_size(ncg_sink *sink, int64_t width, int64_t height)
{
    if (width < 1 || height < 1) {
        return ncg_fail_damaged(sink, "its size is %lld by %lld", (long long)width,
                                (long long)height);
    }
    if (NCG_MAX(width, height) > NCG_MAX_PICTURE_SIDE || width * height > NCG_MAX_PIXELS) {
        return ncg_fail(sink->error, NEOCOG_ERROR_LIMIT,
                        "%lld by %lld pixels is past the limit of %d megapixels and %d a side; "
                        "make the picture smaller",
                        (long long)width, (long long)height, NCG_MAX_PIXELS / 1000000,
                        NCG_MAX_PICTURE_SIDE);
    }
    return NEOCOG_OK;
}

static ncg_loader *loader_of(ncg_sink *sink)
{
    return (ncg_loader *)((char *)sink - offsetof(ncg_loader, sink));
}

static int divide_up(int count, int divisor)
{
    return (count + divisor - 1) / divisor;
}

static neocog_status start_picture(ncg_sink *sink, ncg_header header)
{
    ncg_loader *loader = loader_of(sink);
    NCG_TRY(check_size(sink, header.width, header.height));
    loader->width = (int)header.width;
    loader->height = (int)header.height;
    loader->can_shrink = header.can_shrink;
    int reduction =
        loader->reduction ? loader->reduction(loader->user, loader->width, loader->height) : 1;
    sink->shrink = 1;
    while (header.can_shrink && sink->shrink < 8 && 2 * sink->shrink <= reduction) {
        sink->shrink *= 2;
    }
    reduction = NCG_MAX(reduction / sink->shrink, 1);
    loader->wanted_width = divide_up(divide_up(loader->width, sink->shrink), reduction);
    loader->wanted_height = divide_up(divide_up(loader->height, sink->shrink), reduction);
    /* Twice the picture: for turning it upright, or for searching it. */
    size_t bytes =
        (size_t)(header.width * header.height * header.working_bytes) +
        (size_t)2 * loader->wanted_width * loader->wanted_height * (loader->colour ? 3 : 1);
    if (bytes > loader->claimed) {
        ncg_claim_more(&loader->claim, bytes - loader->claimed);
        loader->claimed = bytes;
    }
    return NEOCOG_OK;
}

static neocog_status shape_picture(ncg_sink *sink, int64_t width, int64_t height)
{
    ncg_loader *loader = loader_of(sink);
    NCG_TRY(check_size(sink, width, height));
    if (!ncg_picture_shape(&loader->picture, (int)NCG_MIN(loader->wanted_width, width),
                           (int)NCG_MIN(loader->wanted_height, height), loader->colour ? 3 : 1) ||
        !ncg_resizer_start(&loader->resizer, (int)width, (int)height, &loader->picture)) {
        return ncg_fail_memory(sink->error);
    }
    return NEOCOG_OK;
}

static void add_row(ncg_sink *sink, const uint8_t *pixels, neocog_pixel_format format)
{
    ncg_resizer *resizer = &loader_of(sink)->resizer;
    if (resizer->rows_in < resizer->height) {
        ncg_resizer_add(resizer, pixels, format);
    }
}

static neocog_status decode_on_cpu(ncg_loader *loader, const uint8_t *bytes, size_t size)
{
    ncg_jpeg_pool_count(loader->decoders, 1);
    neocog_status status = ncg_decode(bytes, size, &loader->sink);
    ncg_jpeg_pool_count(loader->decoders, -1);
    NCG_TRY(status);
    if (loader->resizer.rows_in < loader->resizer.height) {
        return ncg_fail_damaged(&loader->sink, "it has too few rows; copy or save it again");
    }
    return ncg_turn_upright(&loader->picture, loader->sink.orientation)
               ? NEOCOG_OK
               : ncg_fail_memory(loader->sink.error);
}

/* The picture gets the same shape as on the CPU. */
static bool decode_on_gpu(ncg_loader *loader, const uint8_t *bytes, size_t size)
{
    if (!ncg_jpeg_pool_wants(loader->decoders, size) ||
        !ncg_start_plain_jpeg(bytes, size, &loader->sink)) {
        return false;
    }
    int orientation = loader->sink.orientation;
    ncg_size reduced = {loader->wanted_width, loader->wanted_height};
    ncg_size upright = ncg_view_of_box(NULL, (neocog_box){0}, reduced, orientation).size;
    return ncg_picture_shape(&loader->picture, upright.width, upright.height,
                             loader->colour ? 3 : 1) &&
           ncg_jpeg_pool_decode(loader->decoders, bytes, size,
                                (ncg_size){loader->width, loader->height}, reduced, orientation,
                                loader->gpu);
}

static neocog_status load_bytes(ncg_loader *loader, const uint8_t *bytes, size_t size)
{
    if (!decode_on_gpu(loader, bytes, size)) {
        NCG_TRY(decode_on_cpu(loader, bytes, size));
    }
    if (loader->sink.orientation >= 5) {
        int stored_width = loader->width;
        loader->width = loader->height;
        loader->height = stored_width;
    }
    return NEOCOG_OK;
}

static neocog_status stop_at_header(ncg_sink *sink, ncg_header header)
{
    NCG_TRY(check_size(sink, header.width, header.height));
    return NEOCOG_CANCELLED;
}

/* Damage does not count here: the header may go on past the head. */
static neocog_status judge_head(const ncg_buffer *head, ncg_error *error)
{
    ncg_sink sink = {.error = error, .start = stop_at_header};
    neocog_status status = ncg_decode(head->data, head->size, &sink);
    return status == NEOCOG_ERROR_LIMIT || !ncg_find_format(head->data, head->size) ? status
                                                                                    : NEOCOG_OK;
}

static neocog_status fail_system(ncg_error *error, const char *action, int code)
{
    ncg_set_system_error(error, "", action, code);
    return ncg_fail(error, NEOCOG_ERROR_IO, "%s", error->text + strlen(": "));
}

/* Reads until the buffer holds `size` bytes or the file ends. */
static neocog_status read_up_to(int descriptor, size_t size, ncg_buffer *file, ncg_error *error)
{
    if (!ncg_buffer_reserve(file, size - file->size)) {
        return ncg_fail_memory(error);
    }
    while (file->size < size) {
        ssize_t count = read(descriptor, file->data + file->size, size - file->size);
        if (count == 0) {
            break;
        }
        if (count < 0 && errno != EINTR) {
            return fail_system(error, "read it", errno);
        }
        file->size += count > 0 ? (size_t)count : 0;
    }
    return NEOCOG_OK;
}

static neocog_status read_picture_file(ncg_loader *loader, int descriptor, ncg_error *error)
{
    ncg_buffer *file = &loader->file;
    struct stat about;
    bool sized = fstat(descriptor, &about) == 0 && S_ISREG(about.st_mode) && about.st_size > 0;
    size_t size = sized ? (size_t)about.st_size : SIZE_MAX;
    size_t wanted = NCG_MIN(size, HEAD_BYTES);
    NCG_TRY(read_up_to(descriptor, wanted, file, error));
    if (file->size == HEAD_BYTES) {
        NCG_TRY(judge_head(file, error));
    }
    while (file->size == wanted && wanted < size) {
        if ((sized ? size : wanted) > MAX_FILE_BYTES) {
            return ncg_fail(error, NEOCOG_ERROR_LIMIT,
                            "the file is past the limit of 2 GB; make the picture smaller");
        }
        wanted = sized ? size : 2 * wanted;
        ncg_claim_more(&loader->claim, wanted - file->size);
        NCG_TRY(read_up_to(descriptor, wanted, file, error));
    }
    return NEOCOG_OK;
}

static neocog_status load_file(ncg_loader *loader, const ncg_source *source, ncg_error *error)
{
    int descriptor = source->listed ? ncg_open_regular(source->path)
                                    : open(source->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0) {
        return fail_system(error, "open it", errno);
    }
    loader->file.size = 0;
    loader->file.failed = false;
    neocog_status status = read_picture_file(loader, descriptor, error);
    close(descriptor);
    NCG_TRY(status);
    return load_bytes(loader, loader->file.data, loader->file.size);
}

static neocog_status load_image(ncg_loader *loader, const neocog_image *image, int device,
                                ncg_error *error)
{
    if (!image->pixels || image->width < 1 || image->height < 1 ||
        (unsigned)image->format > NEOCOG_BGRA || (unsigned)image->memory > NEOCOG_MEMORY_DEVICE) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "it needs pixels, a width, a height, and a known format and memory; start "
                        "from NEOCOG_INIT(neocog_image)");
    }
    ptrdiff_t row_bytes = (ptrdiff_t)image->width * ncg_format_bytes(image->format);
    ptrdiff_t stride = image->stride ? image->stride : row_bytes;
    if (stride < row_bytes && stride > -row_bytes) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "a stride of %td is shorter than a row of %td bytes; give it in bytes",
                        stride, row_bytes);
    }
    bool on_device = image->memory == NEOCOG_MEMORY_DEVICE;
    NCG_TRY(ncg_start_rows(&loader->sink,
                           (ncg_header){image->width, image->height, on_device ? 4 : 0, false}));
    const uint8_t *top = image->pixels;
    if (on_device) {
        loader->file.size = 0;
        loader->file.failed = false;
        uint8_t *copy = ncg_buffer_reserve(&loader->file, (size_t)row_bytes * image->height);
        if (!copy) {
            return ncg_fail_memory(error);
        }
        /* Rows that run backwards are copied from the last. */
        ptrdiff_t first = stride < 0 ? image->height - 1 : 0;
        NCG_TRY(ncg_download_rows(device, copy, top + first * stride, (size_t)labs(stride),
                                  (size_t)row_bytes, (size_t)image->height, error));
        top = copy + first * row_bytes;
        stride = stride < 0 ? -row_bytes : row_bytes;
    }
    for (int y = 0; y < image->height; y++) {
        ncg_resizer_add(&loader->resizer, top + y * stride, image->format);
    }
    return NEOCOG_OK;
}

static neocog_status load_source(ncg_loader *loader, const ncg_source *source, ncg_error *error)
{
    loader->sink = (ncg_sink){.error = error,
                              .colour = loader->colour,
                              .unbounded = loader->unbounded,
                              .start = start_picture,
                              .shape = shape_picture,
                              .row = add_row};
    loader->width = loader->height = 0;
    ncg_gpu_photo_reset(loader->gpu, &loader->picture);
    bool has_pixels = source->image && !source->image->file;
    neocog_status status = has_pixels     ? load_image(loader, source->image, source->device, error)
                           : source->path ? load_file(loader, source, error)
                                          : load_bytes(loader, source->bytes, source->size);
    return loader->width > 0 ? ncg_memory_was_for(error, status, "a picture of %d by %d pixels",
                                                  loader->width, loader->height)
                             : status;
}

neocog_status ncg_load(ncg_loader *loader, const ncg_source *source, ncg_error *error)
{
    loader->claimed = 0;
    return load_source(loader, source, error);
}

neocog_status ncg_load_again(ncg_loader *loader, const ncg_source *source, ncg_error *error)
{
    ncg_source read = {.bytes = loader->file.data, .size = loader->file.size};
    return load_source(loader, source->path && !source->image ? &read : source, error);
}

void ncg_loader_rest(ncg_loader *loader)
{
    if (loader->claim.held > KEPT_BYTES) {
        ncg_loader_release(loader);
    }
    ncg_claim_end(&loader->claim);
}

void ncg_loader_release(ncg_loader *loader)
{
    ncg_picture_release(&loader->picture);
    ncg_resizer_release(&loader->resizer);
    ncg_buffer_release(&loader->file);
    ncg_claim_end(&loader->claim);
}
