/* The similarity transform (a move, a turn and a change of size) that maps `model` points onto
 * `found` ones with the least squared error. With points as complex numbers from their means,
 *
 *     z = Σ conj(model)·found / Σ |model|²,
 *
 * whose length is the change of size and whose argument is the angle. */
#include "neocog/face/points.h"

#include <complex.h>
#include <math.h>

static const ncg_points USUAL = {
    {{-0.167, -0.118}, {0.167, -0.118}, {0, 0.073}, {-0.139, 0.269}, {0.139, 0.269}}};

static double complex point_at(const ncg_points *points, int i)
{
    return points->at[i][0] + points->at[i][1] * I;
}

/* Where the square of side 1 around the model's origin goes. */
static ncg_region fit(const ncg_points *model, const ncg_points *found)
{
    double complex model_mean = 0;
    double complex found_mean = 0;
    for (int i = 0; i < NCG_POINTS; i++) {
        model_mean += point_at(model, i) / NCG_POINTS;
        found_mean += point_at(found, i) / NCG_POINTS;
    }
    double complex product = 0;
    double spread = 0;
    for (int i = 0; i < NCG_POINTS; i++) {
        product += conj(point_at(model, i) - model_mean) * (point_at(found, i) - found_mean);
        spread += pow(cabs(point_at(model, i) - model_mean), 2);
    }
    double complex z = spread > 0 ? product / spread : 0;
    double complex centre = found_mean - z * model_mean;
    return (ncg_region){creal(centre), cimag(centre), cabs(z), cabs(z), carg(z)};
}

ncg_points ncg_usual_points(ncg_region face)
{
    return ncg_points_from(face, &USUAL);
}

ncg_region ncg_square_of(const ncg_points *points)
{
    return fit(&USUAL, points);
}

double ncg_yaw_of(const ncg_points *points)
{
    ncg_points own = ncg_points_within(ncg_square_of(points), points);
    return fabs(own.at[2][0] - (own.at[0][0] + own.at[1][0] + own.at[3][0] + own.at[4][0]) / 4);
}

ncg_region ncg_frame_region(const ncg_frame *frame, const ncg_points *points)
{
    ncg_points model;
    for (int i = 0; i < NCG_POINTS; i++) {
        model.at[i][0] = (frame->points[i][0] - (frame->width - 1) / 2.0) / frame->width;
        model.at[i][1] = (frame->points[i][1] - (frame->height - 1) / 2.0) / frame->width;
    }
    /* Face networks are trained with the error measured in the frame, not in the picture. For a
     * turned head that gives a wider region, so this fits the other way round, and inverts. */
    ncg_region region = ncg_region_within(fit(points, &model), (ncg_region){0, 0, 1, 1, 0});
    region.height *= (double)frame->height / frame->width;
    return region;
}

static ncg_points move_points(ncg_region (*move)(ncg_region, ncg_region), ncg_region outer,
                              ncg_points points)
{
    for (int i = 0; i < NCG_POINTS; i++) {
        ncg_region moved = move(outer, (ncg_region){points.at[i][0], .y = points.at[i][1]});
        points.at[i][0] = moved.x;
        points.at[i][1] = moved.y;
    }
    return points;
}

ncg_points ncg_points_from(ncg_region outer, const ncg_points *inner)
{
    return move_points(ncg_region_from, outer, *inner);
}

ncg_points ncg_points_within(ncg_region outer, const ncg_points *points)
{
    return move_points(ncg_region_within, outer, *points);
}
