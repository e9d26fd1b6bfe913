/* Quality is a product of four factors, each 1 for a good face and falling towards 0: for its size,
 * its sharpness, its pose and the detector's confidence. Each follows the share of such faces
 * that resnet29 names, on the first split of `news` and on blurred and shrunken copies of it. */
#include "neocog/face/quality.h"

#include <math.h>

/* Nearly 0 at `worst`, so that the other factors still order such faces, and 1 from `good` on. */
static double ramp(double value, double worst, double good)
{
    return fmax(fmin((value - worst) / (good - worst), 1), 0.05);
}

static int level_at(const ncg_picture *picture, int x, int y)
{
    return ncg_picture_at(picture, NCG_MIN(NCG_MAX(x, 0), picture->width - 1),
                          NCG_MIN(NCG_MAX(y, 0), picture->height - 1))[picture->channels / 2];
}

/* Differences over a short step, as a share of those over a step four times as long, in the middle
 * of the face. Blur brings that down to a quarter, whatever the light. */
static double sharpness_of(const ncg_picture *picture, ncg_region square)
{
    enum { GRID = 16, STEPS_A_SIDE = 40 };
    int step = (int)fmax(round(square.width / STEPS_A_SIDE), 1);
    double spacing = 0.6 * square.width / GRID;
    int64_t fine = 0;
    int64_t coarse = 0;
    for (int row = -GRID / 2; row < GRID / 2; row++) {
        for (int column = -GRID / 2; column < GRID / 2; column++) {
            int x = (int)(square.x + column * spacing);
            int y = (int)(square.y + row * spacing);
            int here = level_at(picture, x, y);
            int differences[] = {level_at(picture, x + step, y) - here,
                                 level_at(picture, x, y + step) - here,
                                 level_at(picture, x + 4 * step, y) - here,
                                 level_at(picture, x, y + 4 * step) - here};
            fine += differences[0] * differences[0] + differences[1] * differences[1];
            coarse += differences[2] * differences[2] + differences[3] * differences[3];
        }
    }
    return coarse > 0 ? sqrt((double)fine / (double)coarse) : 0;
}

neocog_box ncg_quality_box(const ncg_picture *picture, const ncg_points *points)
{
    ncg_region square = ncg_square_of(points);
    return ncg_bounds_of((ncg_region){square.x, square.y, 0, 0, 0}, 0.4 * square.width + 6,
                         picture);
}

double ncg_quality(const ncg_picture *picture, const ncg_points *points, double confidence)
{
    ncg_region square = ncg_square_of(points);
    return ramp(square.width, 16, 40) * ramp(sharpness_of(picture, square), 0.27, 0.4) *
           ramp(ncg_yaw_of(points), 0.3, 0.06) * ramp(confidence, 0.74, 0.92);
}
