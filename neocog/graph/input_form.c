#include "neocog/graph/input_form.h"

void ncg_form_normalise(const ncg_input_form *form, const uint8_t *pixels, float *values)
{
    size_t area = (size_t)form->width * form->height;
    size_t planes = (size_t)form->planes;
    size_t step = form->planes_last ? planes : 1;
    for (size_t plane = 0; plane < planes; plane++) {
        float levels[UINT8_MAX + 1];
        for (int level = 0; level <= UINT8_MAX; level++) {
            levels[level] = ((float)level - form->mean[plane]) / form->std[plane];
        }
        const uint8_t *from = pixels + (form->bgr ? planes - 1 - plane : plane);
        float *to = values + (form->planes_last ? plane : plane * area);
        for (size_t i = 0; i < area; i++) {
            to[i * step] = levels[from[i * planes]];
        }
    }
}
