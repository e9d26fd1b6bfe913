/* Draws views: a box of a picture is averaged down to a smaller one, and that is sampled bilinearly
 * along a turned grid (see neocog/picture/view.h).
 *
 * One thread makes one pixel of one view. The smaller picture is never stored: a thread averages
 * the four pixels of it that it needs, or just one where the grid falls on whole pixels. */
#include "kernels/picture/queue.cuh"

namespace ncg::picture
{
namespace
{

constexpr int BLOCK_WIDTH = 32, BLOCK_HEIGHT = 4;

struct Views {
    ncg_gpu_view each[NCG_MOST_VIEWS];
};

/* Adds pixel (x, y) of the smaller picture: the mean of the box over the area that it covers. */
__device__ void add_shrunk(const ncg_gpu_view &view, int x, int y, float weight, float colour[3])
{
    float wide = (float)view.box[0] / view.shrunk[0], tall = (float)view.box[1] / view.shrunk[1];
    float left = x * wide, right = fminf(left + wide, view.box[0]);
    float top = y * tall, bottom = fminf(top + tall, view.box[1]);
    int next = view.channels / 3;
    weight /= (right - left) * (bottom - top);
    for (int row = top; row < bottom; row++) {
        float row_weight = weight * (fminf(row + 1, bottom) - fmaxf(row, top));
        const uint8_t *pixel = view.pixels + (size_t)row * view.stride + (int)left * view.channels;
        for (int column = left; column < right; column++, pixel += view.channels) {
            float share = row_weight * (fminf(column + 1, right) - fmaxf(column, left));
            for (int k = 0; k < 3; k++) {
                colour[k] += share * pixel[k * next];
            }
        }
    }
}

/* Red, green and blue, as whole levels. With one channel the first is their grey. */
__device__ void sample(const ncg_gpu_view &view, int x, int y, int channels, float colour[3])
{
    int whole[2];
    float part[2];
    for (int k = 0; k < 2; k++) {
        float place = view.first[k] + x * view.across[k] + y * view.down[k];
        if (!(place >= -0.5F && place <= view.shrunk[k] - 0.5F)) {
            colour[0] = colour[1] = colour[2] = NCG_VIEW_OUTSIDE;
            return;
        }
        place = fminf(fmaxf(place, 0), view.shrunk[k] - 1);
        whole[k] = place;
        part[k] = place - whole[k];
    }
    colour[0] = colour[1] = colour[2] = 0;
#pragma unroll 1
    for (int corner = 0; corner < 4; corner++) {
        int right = corner % 2, lower = corner / 2;
        float weight = (right ? part[0] : 1 - part[0]) * (lower ? part[1] : 1 - part[1]);
        if (weight > 0) {
            add_shrunk(view, whole[0] + right, whole[1] + lower, weight, colour);
        }
    }
    if (channels == 1) {
        colour[0] = 0.299F * colour[0] + 0.587F * colour[1] + 0.114F * colour[2];
    }
    for (int k = 0; k < 3; k++) {
        colour[k] = fminf(floorf(colour[k] + 0.5F), 255);
    }
}

__global__ void draw_bytes(const __grid_constant__ ncg_gpu_view view, int channels, uint8_t *pixels)
{
    int x = blockIdx.x * BLOCK_WIDTH + threadIdx.x, y = blockIdx.y * BLOCK_HEIGHT + threadIdx.y;
    if (x >= view.size[0] || y >= view.size[1]) {
        return;
    }
    float colour[3];
    sample(view, x, y, channels, colour);
    pixels += ((size_t)y * view.size[0] + x) * channels;
    for (int k = 0; k < 3 && k < channels; k++) {
        pixels[k] = colour[k];
    }
}

__global__ void draw_inputs(const __grid_constant__ Views views,
                            const __grid_constant__ ncg_gpu_form form, float *inputs)
{
    int x = blockIdx.x * BLOCK_WIDTH + threadIdx.x, y = blockIdx.y * BLOCK_HEIGHT + threadIdx.y;
    if (x >= form.width || y >= form.height) {
        return;
    }
    const ncg_gpu_view view = views.each[blockIdx.z];
    float colour[3] = {};
    if (x < view.size[0] && y < view.size[1]) {
        sample(view, x, y, form.planes, colour);
    }
    size_t area = (size_t)form.width * form.height, place = (size_t)y * form.width + x;
    inputs += blockIdx.z * area * form.planes;
    for (int k = 0; k < 3 && k < form.planes; k++) {
        int plane = form.bgr ? form.planes - 1 - k : k;
        inputs[form.planes_last ? place * form.planes + plane : plane * area + place] =
            (colour[k] - form.mean[plane]) / form.spread[plane];
    }
}

Launch launch_over(const ncg_gpu_queue *queue, int width, int height, int count)
{
    return {dim3(divide_up(width, BLOCK_WIDTH), divide_up(height, BLOCK_HEIGHT), count),
            dim3(BLOCK_WIDTH, BLOCK_HEIGHT), 0, stream_of(queue)};
}

} // namespace
} // namespace ncg::picture

using namespace ncg;
using namespace ncg::picture;

neocog_status ncg_gpu_draw(ncg_gpu_queue *queue, const ncg_gpu_view *view, int channels,
                           uint8_t *pixels, ncg_error *error)
{
    DeviceScope scope;
    NCG_TRY(enter(queue, scope, error));
    launch_over(queue, view->size[0], view->size[1], 1)(draw_bytes, *view, channels, pixels);
    return check(cudaGetLastError(), "draw a picture", error);
}

neocog_status ncg_gpu_draw_inputs(ncg_gpu_queue *queue, const ncg_gpu_view views[NCG_MOST_VIEWS],
                                  int count, const ncg_gpu_form *form, float *inputs,
                                  ncg_error *error)
{
    DeviceScope scope;
    NCG_TRY(enter(queue, scope, error));
    launch_over(queue, form->width, form->height,
                count)(draw_inputs, *reinterpret_cast<const Views *>(views), *form, inputs);
    return check(cudaGetLastError(), "draw a network's inputs", error);
}
