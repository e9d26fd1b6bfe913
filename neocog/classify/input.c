/* From a picture to the numbers that a network takes. */
#include "neocog/classify/input.h"

#include <math.h>

/* Decoding a large picture at a lower resolution is much faster. While it stays this many times the
 * final size, the filter hides the difference. */
enum { OVERSAMPLING = 3 };

static int reduction(const void *user, int width, int height)
{
    const ncg_input_form *form = user;
    double needed = OVERSAMPLING * NCG_MAX(form->width, form->height) / form->kept_share;
    return NCG_MAX((int)(NCG_MIN(width, height) / needed), 1);
}

/* Cropping resizes the picture until it just covers the input and its margin. The sides are rounded
 * down and the corner to even, as torchvision does. */
static ncg_resizing fit(const ncg_input_form *form, double width, double height)
{
    ncg_resizing resizing = {form->filter, form->width, form->height, 0, 0};
    if (form->crop) {
        double least_width = floor(form->width / form->kept_share);
        double least_height = floor(form->height / form->kept_share);
        resizing.width = fmax(least_width, floor(least_height * width / height));
        resizing.height = fmax(least_height, floor(least_width * height / width));
        resizing.left = nearbyint((resizing.width - form->width) / 2);
        resizing.top = nearbyint((resizing.height - form->height) / 2);
    }
    return resizing;
}

static neocog_status convert(ncg_input_reader *reader, const ncg_input_form *form, float *values,
                             ncg_error *error)
{
    const ncg_loader *loader = &reader->loader;
    const ncg_picture *picture = &loader->picture;
    if (picture->width != form->width || picture->height != form->height) {
        if (!ncg_picture_shape(&reader->fitted, form->width, form->height, form->planes) ||
            !ncg_resample(picture, fit(form, loader->width, loader->height), &reader->fitted)) {
            return ncg_fail_memory(error);
        }
        picture = &reader->fitted;
    }
    ncg_form_normalise(form, picture->pixels, values);
    return NEOCOG_OK;
}

neocog_status ncg_read_input(ncg_input_reader *reader, const ncg_input_form *form,
                             const ncg_source *source, float *values, ncg_error *error)
{
    reader->loader.colour = form->planes == 3;
    reader->loader.reduction = reduction;
    reader->loader.user = form;
    neocog_status status = ncg_load(&reader->loader, source, error);
    if (status == NEOCOG_OK) {
        status = convert(reader, form, values, error);
    }
    ncg_loader_rest(&reader->loader);
    return status;
}

void ncg_input_reader_release(ncg_input_reader *reader)
{
    ncg_loader_release(&reader->loader);
    ncg_picture_release(&reader->fitted);
}
