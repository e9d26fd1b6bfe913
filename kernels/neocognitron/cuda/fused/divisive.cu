/* Recognises the divisive route's shape and lays out its weights. */
#include "kernels/neocognitron/cuda/fused/divisive.cuh"

#include "kernels/neocognitron/cuda/fused/packing.cuh"

namespace ncg::divisive
{

enum { V1 = 1, S1, C1, V2, S2, C2, V3, S3, C3, LAYERS };

static bool is_stage(const ncg_layer *v, int most_planes, int side, int window)
{
    const ncg_layer &filter = v[1];
    const ncg_layer &pool = v[2];
    return has_shape(filter, most_planes, side, window) && filter.start[0] >= 0 &&
           filter.filter.output == NCG_FILTER_DIVISIVE && pool.pool.output == NCG_POOL_SATURATING &&
           pool.pool.d && scale_of(pool.pool.d, pool.window * pool.window) < 100 &&
           scale_of(pool.pool.d, pool.window * pool.window) > 0.01F;
}

static bool fits(const ncg_plan *plan)
{
    constexpr auto V = NCG_LAYER_INHIBITION, S = NCG_LAYER_FILTER, C = NCG_LAYER_POOL;
    const ncg_layer *layers = plan->layers;
    return plan->layer_count == LAYERS && plan->readout.kind == NCG_READOUT_STRONGEST &&
           begins_with(plan, {NCG_LAYER_INPUT, V, S, C, V, S, C, V, S, C}) &&

           is_stage(&layers[V1], PLANES_1, S1_SIDE, WINDOW) &&
           layers[S1].start[S1_SIDE - 1] + WINDOW <= NEOCOG_SIDE &&
           has_shape(layers[C1], PLANES_1, S1_SIDE, POOL_WINDOW) &&
           steps_from(layers[C1], 1, C1_SIDE, -1) &&

           is_stage(&layers[V2], PLANES_2, 14, WINDOW) && steps_from(layers[S2], 1, 6, 1) &&
           steps_from(layers[S2], 7, 6, 1 + s2_start(6)) &&
           has_shape(layers[C2], PLANES_2, 14, POOL_WINDOW) &&
           steps_from(layers[C2], 3, C2_SIDE, 1) &&

           is_stage(&layers[V3], PLANES_3, 7, LAST_WINDOW) && layers[S3].start[2] == 3 &&
           layers[S3].start[4] + LAST_WINDOW == 3 + C2_SIDE &&
           has_shape(layers[C3], PLANES_3, 1, S3_SIDE) && layers[C3].start[0] == 2;
}

/* A filter whose planes are each divided by their largest weight and rounded to fp16. */
class ScaledFilter
{
  public:
    ScaledFilter(const Setting &setting, int index)
        : layer(setting.plan->layers[index]), constants(*setting.constants),
          input_planes(setting.plan->layers[layer.input].planes),
          connections(ncg_plan_connections(setting.plan, &layer)),
          rounded(static_cast<float *>(malloc(layer.planes * connections * sizeof(float))))
    {
        constants.account = cost_index(layer);
        constants.note(rounded ? cudaSuccess : cudaErrorMemoryAllocation);
        for (int plane = 0; rounded && plane < layer.planes; plane++) {
            round_plane(plane);
        }
    }

    ScaledFilter(const ScaledFilter &) = delete;

    ~ScaledFilter()
    {
        free(rounded);
    }

    /* Zero for what is only padding. */
    float a(int plane, int input, int row, int column) const
    {
        int size = layer.window;
        bool real = plane < layer.planes && input < input_planes && row < size && column < size;
        return real && rounded ? rounded[plane * connections + (input * size + row) * size + column]
                               : 0;
    }

    /* For inputs that are `unit` times their true value. */
    Gain gain(int plane, double unit = 1) const
    {
        if (plane >= layer.planes) {
            return {0, 1, 0};
        }
        double theta = layer.filter.theta[plane];
        double divisor = scale(plane);
        double inhibition = theta * layer.filter.b[plane] / divisor;
        double weakening = (1 - theta) / theta;
        double offset = fmin(fmax(unit * weakening / divisor, 1e-25), 1e25);
        return {(float)inhibition, (float)offset, (float)(inhibition * weakening)};
    }

  private:
    const ncg_layer &layer;
    Constants &constants;
    int input_planes;
    size_t connections;
    float *rounded;

    float scale(int plane) const
    {
        return fmaxf(scale_of(layer.filter.a + plane * connections, connections),
                     1e-6F * layer.filter.b[plane]);
    }

    /* Each rounding error is carried to the next weight. Neighbouring inputs are alike, so the
     * errors cancel, which matters once θ/(1−θ) has magnified them. */
    void round_plane(int plane)
    {
        float divisor = scale(plane);
        float carried = 0;
        for (size_t i = plane * connections; i < (plane + 1) * connections; i++) {
            float exact = layer.filter.a[i] / divisor;
            float owed = fabsf(carried) < 0x1p-8F * fabsf(exact) ? carried : 0;
            rounded[i] = ncg_half_to_float(ncg_half_from_float(exact + owed));
            carried += exact - rounded[i];
        }
    }
};

static const uint4 *upload_pool(const ncg_layer &pool, Constants &constants)
{
    return upload_operands(constants, 4, [&](int block, int cell, int k) {
        unsigned row = block / 2 * 4 + k / 4 - cell / 4;
        unsigned column = block % 2 * 4 + k % 4 - cell % 4;
        return row < POOL_WINDOW && column < POOL_WINDOW ? pool.pool.d[row * POOL_WINDOW + column]
                                                         : 0;
    });
}

static First upload_first(const Setting &setting)
{
    const ncg_layer *layers = setting.plan->layers;
    Constants &constants = *setting.constants;
    ScaledFilter filter(setting, S1);
    First stage = {};
    stage.a = upload_operands(constants, CHUNKS * 4, [&](int matrix, int row, int k) {
        return filter.a(matrix / 4 * 16 + chunk_plane(row), 0, matrix % 4 * 2 + k / 8, k % 8);
    });
    stage.gains = constants.tabulate(
        PLANES_1, [&](int i) { return filter.gain(i / 16 * 16 + chunk_plane(i % 16), 255); });
    stage.pool = upload_pool(layers[C1], constants);
    memcpy(stage.c, layers[V1].inhibition.c, sizeof stage.c);
    for (int i = 0; i < S1_SIDE; i++) {
        stage.start[i] = (uint8_t)layers[S1].start[i];
    }
    return stage;
}

static Second upload_second(const Setting &setting)
{
    Constants &constants = *setting.constants;
    ScaledFilter filter(setting, S2);
    Second stage = {};
    stage.a = constants.tabulate(CHUNKS * WINDOW * WINDOW * TAP_WORDS, [&](int word) {
        int tap = word / TAP_WORDS;
        int plane = word % TAP_WORDS / 16 * 8 + word % 8;
        int input = tap / (WINDOW * WINDOW) * 16 + word % 16 / 8 * 8;
        auto pair = [&](int k) {
            return pack_on_host(
                filter.a(plane, input + k, tap % WINDOW, tap / WINDOW % WINDOW),
                filter.a(plane, input + k + 1, tap % WINDOW, tap / WINDOW % WINDOW));
        };
        return make_uint4(pair(0), pair(2), pair(4), pair(6));
    });
    stage.gains = constants.tabulate(PLANES_2, [&](int plane) { return filter.gain(plane); });
    memcpy(stage.c, setting.plan->layers[V2].inhibition.c, sizeof stage.c);
    return stage;
}

static Third upload_third(const Setting &setting)
{
    const ncg_layer *layers = setting.plan->layers;
    Constants &constants = *setting.constants;
    ScaledFilter filter(setting, S3);
    Third stage = {};
    stage.pool = upload_pool(layers[C2], constants);
    stage.a = upload_operands(constants, LAST_WINDOW * LAST_TILES * LAST_STEPS,
                              [&](int matrix, int row, int k) {
                                  int place = matrix % LAST_STEPS * 16 + step_place(k);
                                  int warp = matrix / LAST_STEPS;
                                  return filter.a(warp % LAST_TILES * 16 + row, place % PLANES_2,
                                                  warp / LAST_TILES, place / PLANES_2);
                              });
    stage.gains = constants.tabulate(PLANES_3, [&](int plane) { return filter.gain(plane); });
    memcpy(stage.c, layers[V3].inhibition.c, sizeof stage.c);
    memcpy(stage.d, layers[C3].pool.d, sizeof stage.d);
    for (int i = 0; i < S3_SIDE; i++) {
        stage.start[i] = layers[S3].start[2 + i] - layers[S3].start[2];
    }
    stage.ownership = setting.readout.ownership;
    return stage;
}

class DivisiveRoute : public Route
{
  public:
    explicit DivisiveRoute(const Setting &setting)
        : first(upload_first(setting)), second(upload_second(setting)),
          third(upload_third(setting)), multiprocessors(setting.multiprocessors),
          hopper(set_up_second(*setting.constants))
    {
        set_up_third(*setting.constants);
    }

    const char *name() const override
    {
        return hopper ? "fused fp16 kernels, wgmma and mma.sync" : "fused fp16 kernels, mma.sync";
    }

    bool reaches(int layer) const override
    {
        return layer == NCG_TO_SCORES;
    }

    int best_batch() const override
    {
        return 8 * multiprocessors;
    }

    const float *lay_out_memory(Arena &scratch, int count, int) override
    {
        c1 = scratch.take<uint4>((size_t)count * C1_WORDS, 0);
        s2 = scratch.take<uint4>((size_t)count * S2_WORDS, 1);
        return nullptr;
    }

    void enqueue(const Batch &batch) const override
    {
        Run run = {batch,  c1,
                   s2,     multiprocessors,
                   hopper, !batch.batch_invariant && 4 * batch.count <= multiprocessors};
        launch_first(first, run);
        batch.mark(0);
        (run.few ? launch_second_spread : launch_second)(second, run);
        batch.mark(1);
        launch_third(third, run);
        batch.mark(2);
        batch.mark(3);
    }

  private:
    First first;
    Second second;
    Third third;
    int multiprocessors;
    bool hopper;
    uint4 *c1 = nullptr, *s2 = nullptr;
};

} // namespace ncg::divisive

ncg::Route *ncg::new_divisive_route(const Setting &setting)
{
    return divisive::fits(setting.plan) ? new_route<divisive::DivisiveRoute>(setting) : nullptr;
}
