/* Pictures on the GPU, against the same on the CPU: views, and decoding by nvJPEG. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

#include "neocog/face/region.h"
#include "neocog/picture/load.h"
#include "tests/support/harness.h"

enum { WIDTH = 1502, HEIGHT = 1102, LOADERS = 7 };

/* Waves, which show a pixel that is out of place, and grain, which makes a JPEG large. */
static ncg_picture waves(int channels, int grain, double light)
{
    ncg_picture picture = {0};
    ck_assert(ncg_picture_shape(&picture, WIDTH, HEIGHT, channels));
    uint32_t random = 1;
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            random = random * 1664525 + 1013904223;
            double level = 110 + 50 * sin(x * 0.11) + 40 * sin(y * 0.07) + (random >> 24) % grain;
            for (int k = 0; k < channels; k++) {
                ncg_picture_at(&picture, x, y)[k] = (uint8_t)(light * (level + k * x / 150.0));
            }
        }
    }
    return picture;
}

static void assert_alike(const ncg_picture *one, const ncg_picture *other, int most, double mean)
{
    ck_assert(one->width == other->width && one->height == other->height);
    size_t bytes = ncg_picture_bytes(one);
    double total = 0;
    size_t far = 0;
    for (size_t i = 0; i < bytes; i++) {
        total += abs(one->pixels[i] - other->pixels[i]);
        far += abs(one->pixels[i] - other->pixels[i]) > most;
    }
    ck_assert_double_le(total / (double)bytes, mean);
    /* Those that fall just on the source's edge may be inside for one and outside for the other. */
    ck_assert_uint_le(far, bytes / 1000);
}

START_TEST(the_gpu_draws_views_as_the_cpu_does)
{
    ncg_picture source = waves(_i % 2 ? 3 : 1, 20, 1);
    ncg_gpu_photo photo = {0};
    ncg_warper warper = {0};
    ncg_picture expected = {0};
    ncg_picture drawn = {0};
    ncg_error error;
    const uint8_t *there;
    ncg_gpu_photo_reset(&photo, &source);
    ck_assert_int_eq(ncg_gpu_photo_send(&photo, &source, &there, &error), NEOCOG_OK);
    photo.on_host = false;
    for (int k = 0; k < 24; k++) {
        double side = 20 * pow(1.4, k % 16);
        ncg_view view = k < 16 ? ncg_view_of_region(&source,
                                                    (ncg_region){k * 99.3, 700 - k * 41.7, side,
                                                                 side * 75 / 61, k * 0.5},
                                                    (ncg_size){61, 75})
                               : ncg_view_of_box(&source, (neocog_box){k, 3, WIDTH - k, 20 * k},
                                                 (ncg_size){13 * k, 401 - k}, k - 15);
        int channels = k < 16 && _i >= 2 ? 4 - source.channels : source.channels;
        ck_assert(ncg_picture_shape(&expected, view.size.width, view.size.height, channels) &&
                  ncg_picture_shape(&drawn, view.size.width, view.size.height, channels) &&
                  ncg_draw_view(&warper, &view, &expected));
        ck_assert_int_eq(ncg_gpu_photo_draw(&photo, NULL, &view, &drawn, &error), NEOCOG_OK);
        assert_alike(&drawn, &expected, 3, 0.6);
    }
    ncg_picture_release(&drawn);
    ncg_picture_release(&expected);
    ncg_picture_release(&source);
    ncg_warper_release(&warper);
    ncg_gpu_photo_release(&photo);
}
END_TEST

typedef enum { WHOLE, PROGRESSIVE, STORED_AS_RGB, CUT_SHORT, STRAY_MARKER } flaw;

typedef struct {
    int channels, across, down; /* the last two are luma's samples to one of chroma */
    int orientation, restart_rows;
    bool dark;
    flaw flaw;
} jpeg_kind;

static const jpeg_kind KINDS[] = {
    {3, 2, 2, .orientation = 1},
    {3, 2, 1, .orientation = 6, .restart_rows = 1},
    {3, 1, 1, .orientation = 3},
    {3, 1, 2, .orientation = 7},
    {1, 1, 1, .orientation = 8},
    {3, 2, 2, .orientation = 5, .dark = true},
    {3, 4, 1, .orientation = 1},
    {3, 2, 2, .orientation = 6, .flaw = PROGRESSIVE},
    {3, 1, 1, .orientation = 1, .flaw = STORED_AS_RGB},
    {3, 2, 2, .orientation = 1, .flaw = CUT_SHORT},
    {3, 2, 2, .orientation = 1, .flaw = STRAY_MARKER},
};

static bool is_plain(const jpeg_kind *kind)
{
    return kind->flaw == WHOLE && kind->across <= 2;
}

/* The caller frees its bytes. */
static ncg_source make_jpeg(const jpeg_kind *kind)
{
    ncg_picture picture = waves(kind->channels, 40, kind->dark ? 0.4 : 1);
    struct jpeg_compress_struct jpeg;
    struct jpeg_error_mgr errors;
    uint8_t *bytes = NULL;
    unsigned long size = 0;
    jpeg.err = jpeg_std_error(&errors);
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &bytes, &size);
    jpeg.image_width = WIDTH;
    jpeg.image_height = HEIGHT;
    jpeg.input_components = kind->channels;
    jpeg.in_color_space = kind->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, 95, TRUE);
    if (kind->flaw == PROGRESSIVE) {
        jpeg_simple_progression(&jpeg);
    } else if (kind->flaw == STORED_AS_RGB) {
        jpeg_set_colorspace(&jpeg, JCS_RGB);
    }
    jpeg.comp_info[0].h_samp_factor = kind->across;
    jpeg.comp_info[0].v_samp_factor = kind->down;
    jpeg.restart_in_rows = kind->restart_rows;
    jpeg_start_compress(&jpeg, TRUE);
    uint8_t exif[] = "Exif\0\0MM\0*\0\0\0\10\0\1\1\22\0\3\0\0\0\1\0?\0\0\0\0\0";
    *(uint8_t *)memchr(exif, '?', sizeof exif) = (uint8_t)kind->orientation;
    jpeg_write_marker(&jpeg, JPEG_APP0 + 1, exif, sizeof exif);
    for (int y = 0; y < HEIGHT; y++) {
        jpeg_write_scanlines(&jpeg, &(JSAMPROW){ncg_picture_at(&picture, 0, y)}, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    ncg_picture_release(&picture);
    if (kind->flaw == STRAY_MARKER) {
        bytes[size / 2] = 0xff;
        bytes[size / 2 + 1] = JPEG_RST0 + 3;
    }
    return (ncg_source){.bytes = bytes, .size = kind->flaw == CUT_SHORT ? size - size / 8 : size};
}

static neocog_status accept_header(ncg_sink *sink, ncg_header header)
{
    (void)sink;
    return header.width == WIDTH && header.height == HEIGHT ? NEOCOG_OK : NEOCOG_ERROR_FORMAT;
}

START_TEST(only_plain_files_are_offered_to_the_gpu)
{
    ncg_source source = make_jpeg(&KINDS[_i]);
    ncg_error error;
    ncg_sink sink = {.error = &error, .start = accept_header};
    ck_assert_int_eq(ncg_start_plain_jpeg(source.bytes, source.size, &sink), is_plain(&KINDS[_i]));
    ck_assert_int_eq(sink.orientation, KINDS[_i].orientation);
    free((void *)source.bytes);
}
END_TEST

static int halve(const void *user, int width, int height)
{
    (void)user, (void)width, (void)height;
    return 2;
}

typedef struct {
    ncg_loader loader;
    ncg_gpu_photo photo;
    const ncg_source *source;
    neocog_status status;
    bool decoded_there;
} loading;

static void *load_brightly(void *argument)
{
    loading *self = argument;
    ncg_loader *loader = &self->loader;
    ncg_error error;
    self->status = ncg_load(loader, self->source, &error);
    self->decoded_there = loader->gpu && !loader->gpu->on_host;
    if (self->status == NEOCOG_OK &&
        (ncg_gpu_photo_brighten(loader->gpu, &loader->picture, &error) != NEOCOG_OK ||
         ncg_gpu_photo_fetch(loader->gpu, NULL, &error) != NEOCOG_OK)) {
        self->status = NEOCOG_ERROR_BACKEND;
    }
    return NULL;
}

/* Several threads at once, so that there are batches. */
static void assert_decodes_alike(ncg_jpeg_pool *pool, const jpeg_kind *kind, bool colour)
{
    ncg_source source = make_jpeg(kind);
    loading each[LOADERS + 1];
    pthread_t threads[LOADERS];
    for (int i = 0; i <= LOADERS; i++) {
        each[i] = (loading){{colour, .reduction = halve}, .source = &source};
    }
    loading *cpu = &each[LOADERS];
    load_brightly(cpu);
    for (int i = 0; i < LOADERS; i++) {
        each[i].loader.gpu = &each[i].photo;
        each[i].loader.decoders = pool;
        ck_assert(ncg_thread_start(&threads[i], load_brightly, &each[i]));
    }
    for (int i = 0; i < LOADERS; i++) {
        pthread_join(threads[i], NULL);
        ck_assert_int_eq(each[i].status, cpu->status);
        ck_assert_msg(each[i].decoded_there == is_plain(kind), "kind %td", kind - KINDS);
        if (cpu->status == NEOCOG_OK) {
            ck_assert_int_eq(each[i].loader.width, cpu->loader.width);
            assert_alike(&each[i].loader.picture, &cpu->loader.picture, is_plain(kind) ? 12 : 0,
                         is_plain(kind) ? 2 : 0);
        }
        ncg_loader_release(&each[i].loader);
        ncg_gpu_photo_release(&each[i].photo);
    }
    ncg_loader_release(&cpu->loader);
    free((void *)source.bytes);
}

START_TEST(nvjpeg_decodes_as_the_cpu_does_or_leaves_the_file_to_it)
{
    ncg_jpeg_pool *pool = ncg_jpeg_pool_new(0, 1, _i < 2);
    for (size_t i = 0; i < NCG_COUNT(KINDS); i++) {
        assert_decodes_alike(pool, &KINDS[i], _i % 2);
    }
    ncg_jpeg_pool_free(pool);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, only_plain_files_are_offered_to_the_gpu, 0, NCG_COUNT(KINDS));
    if (!backend_runs_here("pictures on the GPU", &ncg_backend_cuda, &(ncg_settings){0})) {
        return;
    }
    tcase_add_loop_test(tests, the_gpu_draws_views_as_the_cpu_does, 0, 4);
    const ncg_nvjpeg *nvjpeg;
    ncg_error error;
    if (ncg_nvjpeg_load(&nvjpeg, &error) != NEOCOG_OK) {
        skip_tests("nvJPEG", error.text);
        return;
    }
    tcase_add_loop_test(tests, nvjpeg_decodes_as_the_cpu_does_or_leaves_the_file_to_it, 0, 4);
}
