#include "kernels/neocognitron/reference/layers.h"

#include <math.h>

#include "base/half.h"

enum { SIDE = NCG_MAX_SIDE, AREA = SIDE * SIDE };

/* One cell's window on the layer that it reads. */
typedef struct {
    const float *x;
    int side;
    int top, left, size;
} window;

static double phi(double z)
{
    return z > 0 ? z : 0;
}

static double x_at(const window *area, int plane, int i, int j)
{
    int row = area->top + i;
    int column = area->left + j;
    if (row < 0 || row >= area->side || column < 0 || column >= area->side) {
        return 0;
    }
    return area->x[(plane * area->side + row) * area->side + column];
}

static double cell_v(const ncg_inhibition *inhibition, const window *area, int planes)
{
    const float *c = inhibition->c;
    double sum = 0;
    for (int plane = 0; plane < planes; plane++) {
        for (int i = 0; i < area->size; i++) {
            for (int j = 0; j < area->size; j++) {
                double x = x_at(area, plane, i, j);
                sum += c[i * area->size + j] * x * x;
            }
        }
    }
    return sqrt(sum);
}

/* Σ a·x, with `a` the weights of one plane of a filter. */
static double excitation(const float *a, const window *area, int planes)
{
    double sum = 0;
    for (int plane = 0; plane < planes; plane++) {
        for (int i = 0; i < area->size; i++) {
            for (int j = 0; j < area->size; j++) {
                sum += *a++ * x_at(area, plane, i, j);
            }
        }
    }
    return sum;
}

static double cell_s(const ncg_filter *filter, int plane, double sum, double v)
{
    if (filter->output == NCG_FILTER_SUBTRACTIVE) {
        return phi(sum - filter->inhibition * v) / (v + filter->softness);
    }
    double theta = filter->theta[plane];
    double b = filter->b[plane];
    return theta / (1 - theta) * phi((1 + sum) / (1 + theta * b * v) - 1);
}

static double cell_c(const ncg_pool *pool, const window *area, int plane, int row, int column)
{
    int size = area->size;
    double z = 0;
    for (int i = 0; i < size; i++) {
        for (int j = 0; j < size; j++) {
            double d = pool->d ? pool->d[i * size + j]
                               : (double)pool->axis[row * size + i] * pool->axis[column * size + j];
            double s = x_at(area, plane, i, j);
            z += d * (pool->output == NCG_POOL_RMS ? s * s : s);
        }
    }
    return pool->output == NCG_POOL_RMS ? sqrt(z) : phi(z) / (1 + phi(z));
}

static double cell(const ncg_plan *plan, const ncg_layer *layer, float *const *cells, int plane,
                   int row, int column)
{
    const ncg_layer *input = &plan->layers[layer->input];
    window area = {cells[layer->input], input->side, layer->start[row], layer->start[column],
                   layer->window};
    size_t first_weight = (size_t)plane * ncg_plan_connections(plan, layer);
    switch (layer->kind) {
    case NCG_LAYER_INHIBITION:
        return cell_v(&layer->inhibition, &area, input->planes);
    case NCG_LAYER_FILTER: {
        double sum = excitation(layer->filter.a + first_weight, &area, input->planes);
        if (ncg_layer_is_linear(layer)) {
            return sum;
        }
        return cell_s(&layer->filter, plane, sum,
                      cells[layer->filter.inhibitor][row * layer->side + column]);
    }
    default:
        return cell_c(&layer->pool, &area, plane, row, column);
    }
}

/* Blurs the rows and transposes, so that doing it twice blurs both ways. */
static void blur_and_turn(const ncg_blur *blur, const double *from, double *to)
{
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            double sum = 0;
            for (int i = -blur->radius; i <= blur->radius; i++) {
                int at = column + i < 0 ? 0 : column + i >= SIDE ? SIDE - 1 : column + i;
                sum += blur->taps[blur->radius + i] * from[row * SIDE + at];
            }
            to[column * SIDE + row] = sum;
        }
    }
}

static void blur_in_place(const ncg_blur *blur, double *plane)
{
    double turned[AREA];
    blur_and_turn(blur, plane, turned);
    blur_and_turn(blur, turned, plane);
}

static void contrast(const ncg_contrast *layer, const float *x, float *out)
{
    double e[AREA];
    double r[AREA];
    for (int i = 0; i < AREA; i++) {
        e[i] = r[i] = pow((double)x[i], layer->gamma) - pow((double)x[0], layer->gamma);
    }
    blur_in_place(&layer->surround, r);
    for (int i = 0; i < AREA; i++) {
        e[i] -= r[i];
        r[i] = e[i] * e[i];
    }
    blur_in_place(&layer->spread, r);
    double mean = 0;
    for (int i = 0; i < AREA; i++) {
        r[i] = sqrt(r[i]);
        mean += r[i] / AREA;
    }
    for (int i = 0; i < AREA; i++) {
        out[i] = (float)(e[i] / (r[i] + layer->floor * mean + NCG_CONTRAST_EPSILON));
    }
}

void ncg_reference_layer(const ncg_plan *plan, int index, const uint8_t *crop, float *const *cells)
{
    const ncg_layer *layer = &plan->layers[index];
    float *out = cells[index];
    if (layer->kind == NCG_LAYER_INPUT) {
        for (int i = 0; i < AREA; i++) {
            out[i] = (float)crop[i] / 255;
        }
        return;
    }
    if (layer->kind == NCG_LAYER_CONTRAST) {
        contrast(&layer->contrast, cells[layer->input], out);
        return;
    }
    for (int plane = 0; plane < layer->planes; plane++) {
        for (int row = 0; row < layer->side; row++) {
            for (int column = 0; column < layer->side; column++) {
                *out++ = (float)cell(plan, layer, cells, plane, row, column);
            }
        }
    }
}

/* row · (u − mean) */
static double projection(const uint16_t *row, const float *u, const float *mean, size_t features)
{
    double sum = 0;
    for (size_t i = 0; i < features; i++) {
        sum += ncg_half_to_float(row[i]) * ((double)u[i] - mean[i]);
    }
    return sum;
}

void ncg_reference_answers(const ncg_plan *plan, const float *u, float *answers)
{
    const ncg_readout *readout = &plan->readout;
    size_t features = ncg_layer_cells(ncg_plan_last(plan));
    if (readout->kind == NCG_READOUT_STRONGEST) {
        memcpy(answers, u, features * sizeof *u);
        return;
    }
    double plain = 0;
    for (size_t i = 0; i < features; i++) {
        double f = (double)u[i] - readout->mean[i];
        plain += f * f;
    }
    double whitened = plain;
    for (size_t k = 0; k < (size_t)readout->rank; k++) {
        double along = projection(readout->basis + k * features, u, readout->mean, features);
        whitened -= along * along;
    }
    double length = sqrt(fmax(fmax(whitened, NCG_LENGTH_FLOOR * plain), 1e-20));
    for (size_t i = 0; i < (size_t)readout->answers; i++) {
        const uint16_t *template = readout->templates + i * features;
        answers[i] = (float)(projection(template, u, readout->mean, features) / length);
    }
}
