/* YuNet takes planes of blue, green and red from 0 to 255. It answers on three grids, of stride s =
 * 8, 16 and 32. The cell in row r and column c gives
 *
 *     the score    √(cls · obj)
 *     the box      centre (c + bbox₀, r + bbox₁) · s and size (exp bbox₂, exp bbox₃) · s
 *     point k      (c + kps₂ₖ, r + kps₂ₖ₊₁) · s */
#include "neocog/face/yunet_graph.h"

#include <math.h>
#include <stdlib.h>

#include "neocog/face/cropping.h"
#include "neocog/graph/crew.h"

enum { CLS, OBJ, BBOX, KPS, HEADS };
enum { GRIDS = 3, FINEST_STRIDE = 8, OUTPUTS = GRIDS * HEADS };
static const char *const NAMES[OUTPUTS] = {"cls_8",  "obj_8",  "bbox_8",  "kps_8",
                                           "cls_16", "obj_16", "bbox_16", "kps_16",
                                           "cls_32", "obj_32", "bbox_32", "kps_32"};
static const int HEAD_FLOATS[HEADS] = {1, 1, 4, 2 * NCG_POINTS};

/* Of shared area to joint area. */
static const float MOST_OVERLAP = 0.3F;

static bool find_outputs(const neocog_graph *graph, int outputs[OUTPUTS])
{
    const ncg_graph *inner = &graph->onnx.graph;
    for (int k = 0; k < OUTPUTS; k++) {
        int i = 0;
        while (i < inner->output_count &&
               strcmp(inner->values[inner->outputs[i]].name, NAMES[k]) != 0) {
            i++;
        }
        if (i == inner->output_count) {
            return false;
        }
        outputs[k] = inner->outputs[i];
    }
    return true;
}

bool ncg_is_yunet(const neocog_graph *graph)
{
    int outputs[OUTPUTS];
    return graph->onnx.graph.input_count == 1 && find_outputs(graph, outputs);
}

static size_t output_floats(ncg_size size, int output)
{
    int stride = FINEST_STRIDE << output / HEADS;
    return (size_t)(size.width / stride) * (size.height / stride) * HEAD_FLOATS[output % HEADS];
}

static ncg_picture_network describe(const ncg_yunet *yunet, ncg_size size)
{
    ncg_picture_network network = {
        .graph = yunet->graph,
        .request = {.shapes = {{4, {1, 3, size.height, size.width}}}, .output_count = OUTPUTS},
        .form = {.planes = 3,
                 .width = size.width,
                 .height = size.height,
                 .std = {1, 1, 1},
                 .bgr = true}};
    find_outputs(yunet->graph, network.request.outputs);
    for (int i = 0; i < OUTPUTS; i++) {
        network.output_floats[i] = output_floats(size, i);
    }
    return network;
}

static inline void fill_row(const uint8_t *restrict from, int channels, int width, size_t plane,
                            float *restrict to)
{
    for (int x = 0; x < width; x++, from += channels) {
        to[x] = from[channels - 1];
        to[plane + x] = from[channels > 1];
        to[2 * plane + x] = from[0];
    }
}

NCG_WIDE_VECTORS
static void fill_input(const ncg_picture *picture, ncg_size size, float *input)
{
    size_t plane = (size_t)size.width * size.height;
    if (picture->width < size.width || picture->height < size.height) {
        memset(input, 0, 3 * plane * sizeof *input);
    }
    for (int y = 0; y < picture->height; y++, input += size.width) {
        if (picture->channels == 1) {
            fill_row(ncg_picture_at(picture, 0, y), 1, picture->width, plane, input);
        } else {
            fill_row(ncg_picture_at(picture, 0, y), 3, picture->width, plane, input);
        }
    }
}

static void read_grid(float *const heads[HEADS], ncg_size size, int whole_stride, float least,
                      ncg_buffer *hits)
{
    int columns = size.width / whole_stride;
    int rows = size.height / whole_stride;
    float stride = (float)whole_stride;
    for (int cell = 0; cell < rows * columns; cell++) {
        float squared_score = heads[CLS][cell] * heads[OBJ][cell];
        if (!(squared_score > least * least)) {
            continue;
        }
        const float *box = heads[BBOX] + (size_t)cell * HEAD_FLOATS[BBOX];
        const float *points = heads[KPS] + (size_t)cell * HEAD_FLOATS[KPS];
        int place[2] = {cell % columns, cell / columns};
        ncg_hit hit = {.width = expf(box[2]) * stride,
                       .height = expf(box[3]) * stride,
                       .score = sqrtf(fminf(squared_score, 1))};
        hit.x = ((float)place[0] + box[0]) * stride - hit.width / 2;
        hit.y = ((float)place[1] + box[1]) * stride - hit.height / 2;
        /* A damaged file may give any numbers. */
        bool near = fabsf(box[0]) + fabsf(box[1]) + fabsf(box[2]) + fabsf(box[3]) < 50;
        for (int i = 0; i < HEAD_FLOATS[KPS]; i++) {
            hit.points[i / 2][i % 2] = ((float)place[i % 2] + points[i]) * stride;
            near &= fabsf(points[i]) < 100;
        }
        if (near) {
            ncg_buffer_add(hits, &hit, sizeof hit);
        }
    }
}

static int by_falling_score(const void *first, const void *second)
{
    float more = ((const ncg_hit *)second)->score - ((const ncg_hit *)first)->score;
    return (more > 0) - (more < 0);
}

static neocog_status run_on_host(ncg_yunet *yunet, const ncg_picture_network *network,
                                 const ncg_view *view, float *input, float *const *outputs)
{
    ncg_error *error = &yunet->context->error;
    ncg_prepared *prepared;
    NCG_TRY(ncg_prepare(yunet->context, yunet->graph, &network->request, &prepared));
    for (int i = 0; i < OUTPUTS; i++) {
        if ((size_t)ncg_tensor_size(prepared->schedule->outputs[i]) != network->output_floats[i]) {
            return ncg_fail(error, NEOCOG_ERROR_FORMAT,
                            "%s: its output %s is not of YuNet's size; use --detector yunet",
                            yunet->graph->name, NAMES[i]);
        }
    }
    ncg_picture *drawn = &yunet->drawn;
    if (!ncg_picture_shape(drawn, view->size.width, view->size.height, view->source->channels) ||
        !ncg_draw_view(&yunet->warper, view, drawn)) {
        return ncg_fail_memory(error);
    }
    fill_input(drawn, (ncg_size){network->form.width, network->form.height}, input);
    const float *inputs[] = {input};
    return ncg_prepared_run(yunet->context, prepared,
                            &(ncg_graph_job){.count = 1, .inputs = inputs, .outputs = outputs});
}

neocog_status ncg_yunet_run(ncg_yunet *yunet, const ncg_view *view, ncg_size size, float least,
                            ncg_buffer *hits, ncg_error *error)
{
    ncg_picture_network network = describe(yunet, size);
    bool on_gpu = yunet->context->gpu_photo != NULL;
    size_t starts[OUTPUTS + 1] = {on_gpu ? 0 : ncg_form_floats(&network.form)};
    for (int i = 0; i < OUTPUTS; i++) {
        starts[i + 1] = starts[i] + network.output_floats[i];
    }
    yunet->floats.failed = hits->failed = false;
    hits->size = 0;
    float *input = (float *)ncg_buffer_reserve(&yunet->floats, starts[OUTPUTS] * sizeof(float));
    if (!input) {
        return ncg_fail_memory(error);
    }
    float *outputs[OUTPUTS];
    for (int i = 0; i < OUTPUTS; i++) {
        outputs[i] = input + starts[i];
    }
    neocog_status status = on_gpu ? ncg_crew_run_view(yunet->context, &network, view, outputs)
                                  : run_on_host(yunet, &network, view, input, outputs);
    if (status != NEOCOG_OK) {
        return ncg_fail(error, status, "%s", yunet->context->error.text);
    }
    for (size_t grid = 0; grid < GRIDS; grid++) {
        read_grid(outputs + grid * HEADS, size, FINEST_STRIDE << grid, least, hits);
    }
    if (hits->size > 0) {
        qsort(hits->data, hits->size / sizeof(ncg_hit), sizeof(ncg_hit), by_falling_score);
    }
    return hits->failed ? ncg_fail_memory(error) : NEOCOG_OK;
}

void ncg_yunet_release(ncg_yunet *yunet)
{
    ncg_buffer_release(&yunet->floats);
    ncg_picture_release(&yunet->drawn);
    ncg_warper_release(&yunet->warper);
}

bool ncg_hits_overlap(const ncg_hit *first, const ncg_hit *second)
{
    float across =
        fminf(first->x + first->width, second->x + second->width) - fmaxf(first->x, second->x);
    float down =
        fminf(first->y + first->height, second->y + second->height) - fmaxf(first->y, second->y);
    float shared = fmaxf(across, 0) * fmaxf(down, 0);
    return shared >
           MOST_OVERLAP * (first->width * first->height + second->width * second->height - shared);
}
