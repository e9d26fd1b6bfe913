/* The windows of convolutions and pools. Along each axis there are
 *
 *   ⌊(length + padding − reach) / stride⌋ + 1
 *
 * of them, where a window reaches over (size − 1)·dilation + 1 cells. */
#include "kernels/graph/reference/rules.h"

enum { EXPLICIT, VALID, SAME_UPPER, SAME_LOWER };
enum { LONGEST_STEP = 1 << 14 };

neocog_status ncg_need_picture(ncg_call *call)
{
    const ncg_shape *shape = &call->inputs[0]->shape;
    if (shape->rank != 4) {
        return ncg_unsupported(call,
                               "its input has the shape %s, and only [images, planes, rows, "
                               "columns] is supported",
                               ncg_shape_spell(shape).text);
    }
    return NEOCOG_OK;
}

/* An attribute of `count` numbers, which are all `least` if the node has none. */
static neocog_status read_lengths(ncg_call *call, const char *name, int count, int least,
                                  int *lengths)
{
    ncg_numbers given;
    NCG_TRY(ncg_numbers_of(call, name, NCG_ABSENT, &given));
    for (int i = 0; i < count; i++) {
        double length = given.count == 0 ? least : given.at[i];
        if ((given.count != 0 && given.count != count) || length < least || length > LONGEST_STEP) {
            return ncg_refuse(call, "its %s must be %d numbers from %d to %d", name, count, least,
                              LONGEST_STEP);
        }
        lengths[i] = (int)length;
    }
    return NEOCOG_OK;
}

static neocog_status place_windows(ncg_call *call, int padding, ncg_window *window, int *length)
{
    double reach = (window->size - 1.0) * window->dilation + 1;
    if (window->size < 1 || reach > NCG_MAX_ELEMENTS / 2.0) {
        return ncg_refuse(call, "its window cannot have a side of %d", window->size);
    }
    if (padding != EXPLICIT) {
        double count = ceil((double)*length / window->stride);
        int total =
            padding == VALID ? 0 : (int)fmax(0, (count - 1) * window->stride + reach - *length);
        window->before = (total + (padding == SAME_LOWER)) / 2;
        window->after = total - window->before;
    }
    double steps = ((double)*length + window->before + window->after - reach) / window->stride;
    if (padding == EXPLICIT && ncg_number_of(call, "ceil_mode", 0) != 0) {
        /* The last window may overhang, but must start before the input ends. */
        steps = ceil(steps) - (ceil(steps) * window->stride >= *length + window->before);
    }
    if (steps < 0) {
        return ncg_refuse(call, "its window, %.0f cells across, does not fit an input of shape %s",
                          reach, ncg_shape_spell(&call->inputs[0]->shape).text);
    }
    *length = ncg_dim(floor(steps) + 1);
    return NEOCOG_OK;
}

neocog_status ncg_read_windows(ncg_call *call, ncg_window *rows, ncg_window *columns,
                               ncg_shape *shape)
{
    static const char *const PADDINGS[] = {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", NULL};
    int padding;
    int strides[2];
    int dilations[2];
    int pads[4];
    NCG_TRY(ncg_choice_of(call, "auto_pad", PADDINGS, &padding));
    NCG_TRY(read_lengths(call, "strides", 2, 1, strides));
    NCG_TRY(read_lengths(call, "dilations", 2, 1, dilations));
    NCG_TRY(read_lengths(call, "pads", 4, 0, pads));
    *rows = (ncg_window){rows->size, strides[0], dilations[0], pads[0], pads[2]};
    *columns = (ncg_window){columns->size, strides[1], dilations[1], pads[1], pads[3]};
    *shape = call->inputs[0]->shape;
    NCG_TRY(place_windows(call, padding, rows, &shape->dims[NCG_ROWS]));
    return place_windows(call, padding, columns, &shape->dims[NCG_COLUMNS]);
}
