/* The two ends of the fp32 routes. The input layer turns crops of [face][row][column] bytes into
 * floats, with a block for each face. The cosine read-out subtracts the mean from the last
 * layer, again with a block for each face, and then takes products[face][row] with the basis and
 * the templates by product.cuh. */
#include <cuda_fp16.h>

#include "kernels/neocognitron/cuda/crop.cuh"
#include "kernels/neocognitron/cuda/product.cuh"

namespace ncg
{

constexpr int THREADS = 256;

static ncg_layer upload_layer(const ncg_plan *plan, ncg_layer layer, Constants &constants)
{
    auto upload = [&](const float *&array, size_t count) { array = constants.copy(array, count); };
    constants.account = cost_index(layer);
    switch (layer.kind) {
    case NCG_LAYER_INPUT:
        break;
    case NCG_LAYER_CONTRAST:
        upload(layer.contrast.surround.taps, 2 * layer.contrast.surround.radius + 1);
        upload(layer.contrast.spread.taps, 2 * layer.contrast.spread.radius + 1);
        break;
    case NCG_LAYER_INHIBITION:
        upload(layer.inhibition.c, layer.window * layer.window);
        break;
    case NCG_LAYER_FILTER:
        upload(layer.filter.a, layer.planes * ncg_plan_connections(plan, &layer));
        if (layer.filter.output == NCG_FILTER_DIVISIVE) {
            upload(layer.filter.b, layer.planes);
            upload(layer.filter.theta, layer.planes);
        }
        break;
    case NCG_LAYER_POOL:
        upload(layer.pool.d, layer.window * layer.window);
        upload(layer.pool.axis, layer.side * layer.window);
        break;
    }
    return layer;
}

LayeredRoute::LayeredRoute(const Setting &given) : setting(given)
{
    for (int i = 0; i < setting.plan->layer_count; i++) {
        layers[i] = upload_layer(setting.plan, setting.plan->layers[i], *setting.constants);
    }
}

bool LayeredRoute::reaches(int) const
{
    return true;
}

int LayeredRoute::best_batch() const
{
    return 8 * setting.multiprocessors;
}

int LayeredRoute::last_layer(int target) const
{
    return target == NCG_TO_SCORES ? setting.plan->layer_count - 1 : target;
}

const float *LayeredRoute::lay_out_memory(Arena &scratch, int count, int layer)
{
    int last = last_layer(layer);
    for (int i = 0; i <= last; i++) {
        cells[i] = scratch.take<float>(count * ncg_layer_cells(&layers[i]), cost_index(layers[i]));
    }
    if (layer == NCG_TO_SCORES && setting.readout.kind == NCG_READOUT_COSINE) {
        products = scratch.take<float>((size_t)count * products_pitch(setting.readout),
                                       layers[last].stage);
    }
    return cells[last];
}

/* A block for each face. */
__global__ static void input_layer(const uint8_t *crops, float *cells, uint8_t *flags)
{
    __shared__ Crop crop;
    size_t face = blockIdx.x;
    const uint8_t *pixels = crop.load(crops + face * AREA);
    for (int i = threadIdx.x; i < AREA; i += THREADS) {
        cells[face * AREA + i] = pixels[i] / 255.0F;
    }
    if (flags) {
        flag_featureless(pixels, flags + face);
    }
}

void LayeredRoute::launch_input(const Batch &batch) const
{
    Launch{batch.count, THREADS, 0, batch.stream}(input_layer, batch.pixels, cells[0],
                                                  batch.delivery.flags);
}

/* A block for each face: f = u − mean in place, and |f|². */
__global__ static void centre_features(const Readout readout, float *cells, float *products)
{
    size_t face = blockIdx.x;
    float *f = cells + face * readout.features;
    float squares = 0;
    for (int i = threadIdx.x; i < readout.features; i += THREADS) {
        f[i] -= readout.mean[i];
        squares += f[i] * f[i];
    }
    squares = sum_block(squares);
    if (threadIdx.x == 0) {
        products[face * products_pitch(readout) + readout.rows] = squares;
    }
}

/* The read-out's rows times the faces. */
struct Projection {
    int rows, columns, depth;
    Readout readout;
    const float *features;
    float *products;

    using Column = size_t;

    __device__ Column column(int face) const
    {
        return face;
    }
    __device__ float left(int row, int k) const
    {
        return __half2float(__ushort_as_half(readout.matrix[(size_t)row * readout.pitch + k]));
    }
    __device__ float right(Column face, int k) const
    {
        return features[face * depth + k];
    }
    __device__ void store(Column face, int row, float sum) const
    {
        products[face * products_pitch(readout) + row] = sum;
    }
};

void LayeredRoute::launch_readout(const Batch &batch) const
{
    const Readout &readout = setting.readout;
    int last = last_layer(NCG_TO_SCORES);
    if (readout.kind == NCG_READOUT_COSINE) {
        Launch{batch.count, THREADS, 0, batch.stream}(centre_features, readout, cells[last],
                                                      products);
        launch_product(
            Projection{readout.rows, batch.count, readout.features, readout, cells[last], products},
            batch.stream);
    }
    launch_verdict(readout, readout.kind == NCG_READOUT_COSINE ? products : cells[last], 1, batch);
    batch.mark(layers[last].stage);
}

} // namespace ncg
