/* Recognises the subtractive route's shape and lays out its weights. */
#include "kernels/neocognitron/cuda/fused/subtractive.cuh"

#include "kernels/neocognitron/cuda/fused/packing.cuh"

namespace ncg::subtractive
{

enum { CONTRAST = 1, V, S, C, MIX };

static bool filter_fits(const ncg_layer *layers)
{
    const ncg_filter &filter = layers[S].filter;
    bool fits = has_shape(layers[S], PLANES, NEOCOG_SIDE, WINDOW) &&
                steps_from(layers[S], 0, NEOCOG_SIDE, -WINDOW / 2) &&
                filter.output == NCG_FILTER_SUBTRACTIVE && filter.inhibition >= 0 &&
                filter.softness >= 0.01F && filter.softness <= 10;
    for (int i = 0; fits && i < WINDOW * WINDOW; i++) {
        fits = layers[V].inhibition.c[i] == 1;
    }
    return fits;
}

static bool pool_fits(const ncg_layer &pool)
{
    const int *start = pool.start;
    bool fits = pool.side == C_SIDE && pool.pool.output == NCG_POOL_RMS && pool.pool.axis &&
                start[RIGHT_SHIFT - 1] + pool.window <= HALF && start[8] >= HALF;
    for (int i = 0; fits && i + OPEN_ROWS < C_SIDE; i++) {
        fits = start[i] + pool.window <= start[i + OPEN_ROWS];
    }
    return fits;
}

static bool fits(const ncg_plan *plan)
{
    const ncg_layer *layers = plan->layers;
    return begins_with(plan, {NCG_LAYER_INPUT, NCG_LAYER_CONTRAST, NCG_LAYER_INHIBITION,
                              NCG_LAYER_FILTER, NCG_LAYER_POOL}) &&
           ncg_plan_last(plan)->stage == 1 && ncg_plan_last(plan)->planes <= PLANES &&
           layers[CONTRAST].contrast.surround.radius <= 16 &&
           layers[CONTRAST].contrast.gamma >= 0.25F && layers[CONTRAST].contrast.gamma <= 1 &&
           filter_fits(layers) && pool_fits(layers[C]);
}

/* The length of the longest plane's weights. */
static float filter_scale(const ncg_layer &filter)
{
    float lengths[PLANES] = {};
    for (int i = 0; i < filter.planes * WINDOW * WINDOW; i++) {
        lengths[i / (WINDOW * WINDOW)] = hypotf(lengths[i / (WINDOW * WINDOW)], filter.filter.a[i]);
    }
    return scale_of(lengths, PLANES);
}

static float pool_scale(const ncg_layer &pool)
{
    return scale_of(pool.pool.axis, C_SIDE * pool.window);
}

/* What cell `from` of a line adds to cell `to`, with the edge repeated. */
static float blur_weight(const ncg_blur &blur, int to, int from)
{
    float weight = 0;
    for (int k = -blur.radius; k <= blur.radius; k++) {
        weight += min(max(to + k, 0), NEOCOG_SIDE - 1) == from ? blur.taps[blur.radius + k] : 0;
    }
    return weight;
}

static void upload_contrast(const ncg_contrast &contrast, Constants &constants, Stage &stage)
{
    enum { SURROUND, SURROUND_REST, SPREAD, SQUARES, MATRICES };
    stage.tones = constants.tabulate(
        256, [&](int pixel) { return TONE_SCALE * powf(pixel / 255.0F, contrast.gamma); });
    stage.surround =
        upload_operands(constants, MATRICES * BANDS * BANDS, [&](int operand, int row, int k) {
            int matrix = operand / (BANDS * BANDS);
            int to = operand / BANDS % BANDS * 16 + row;
            int from = operand % BANDS * 16 + k;
            if (to >= NEOCOG_SIDE || from >= NEOCOG_SIDE) {
                return 0.0F;
            }
            if (matrix == SQUARES) {
                return (float)(abs(to - from) <= WINDOW / 2);
            }
            float weight =
                blur_weight(matrix == SPREAD ? contrast.spread : contrast.surround, to, from);
            return matrix == SURROUND_REST ? weight - ncg_half_to_float(ncg_half_from_float(weight))
                                           : weight;
        });
    stage.spread = stage.surround + SPREAD * BLUR_WORDS;
    stage.window = stage.surround + SQUARES * BLUR_WORDS;
    stage.floor = contrast.floor;
}

static void upload_filter(const ncg_layer &filter, Constants &constants, Stage &stage)
{
    float scale = filter_scale(filter);
    stage.a = upload_operands(constants, TILES * 4, [&](int matrix, int row, int k) {
        int plane = matrix / 4 * 16 + row;
        int column = matrix % 4 * 2 + k / 8;
        bool real = plane < filter.planes && column < WINDOW && k % 8 < WINDOW;
        return real ? filter.filter.a[(plane * WINDOW + k % 8) * WINDOW + column] / scale : 0;
    });
    stage.inhibition = filter.filter.inhibition / scale;
    stage.softness = filter.filter.softness;
}

static void upload_pool(const ncg_layer &pool, Constants &constants, Stage &stage)
{
    float scale = pool_scale(pool);
    auto tap = [&](int cell, int place) {
        int i = cell < C_SIDE && place < NEOCOG_SIDE ? place - pool.start[cell] : -1;
        return i >= 0 && i < pool.window ? pool.pool.axis[cell * pool.window + i] / scale : 0;
    };
    stage.across = constants.tabulate(2 * WARP, [&](int index) {
        int half = index / WARP;
        int cell = half * RIGHT_SHIFT + index % WARP / 4;
        auto pair = [&](int tile) {
            return pack_on_host(tap(cell, half * HALF + half_column(index % 4, tile, 0)),
                                tap(cell, half * HALF + half_column(index % 4, tile, 1)));
        };
        return make_uint4(pair(0), pair(1), pair(2), pair(3));
    });
    stage.down = constants.tabulate((C_SIDE + OPEN_ROWS) * ROW_SLOTS,
                                    [&](int i) { return tap(i / ROW_SLOTS, i % ROW_SLOTS); });
    for (int i = 0; i < C_SIDE; i++) {
        stage.first_row[i] = (uint8_t)max(pool.start[i], 0);
        stage.end_row[i] = (uint8_t)min(max(pool.start[i] + pool.window, 0), NEOCOG_SIDE);
    }
}

static Output upload_output(const Setting &setting, int index)
{
    const ncg_layer *layers = setting.plan->layers;
    int planes = layers[index].planes;
    int inputs = layers[C].planes;
    const float *m = index == MIX ? layers[MIX].filter.a : nullptr;
    float scale = m ? scale_of(m, planes * inputs) : 1;
    auto element = [&](int matrix, int row, int k) {
        int plane = matrix / TILES * 16 + row;
        int input = matrix % TILES * 16 + k;
        if (plane >= planes || input >= inputs) {
            return 0.0F;
        }
        return m ? m[plane * inputs + input] / scale : (float)(plane == input);
    };
    return {upload_operands(*setting.constants, divide_up(planes, 16) * TILES, element), planes,
            scale * filter_scale(layers[S]) * pool_scale(layers[C])};
}

class SubtractiveRoute : public Route
{
  public:
    explicit SubtractiveRoute(const Setting &given) : setting(given)
    {
        const ncg_layer *layers = setting.plan->layers;
        Constants &constants = *setting.constants;
        constants.account = 0;
        upload_contrast(layers[CONTRAST].contrast, constants, stage);
        upload_filter(layers[S], constants, stage);
        upload_pool(layers[C], constants, stage);
        for (int i = C; i < setting.plan->layer_count; i++) {
            outputs[i - C] = upload_output(setting, i);
        }
        hopper = set_up_features(constants);
        set_up_projection(constants);
    }

    const char *name() const override
    {
        return "fused fp16 kernels, mma.sync";
    }

    bool reaches(int layer) const override
    {
        return layer == NCG_TO_SCORES ? setting.readout.kind == NCG_READOUT_COSINE : layer >= C;
    }

    int best_batch() const override
    {
        return 12 * setting.multiprocessors;
    }

    const float *lay_out_memory(Arena &scratch, int count, int layer) override
    {
        arrays = {};
        if (layer == NCG_TO_SCORES) {
            arrays.features = scratch.take<__half>((size_t)count * setting.readout.pitch, 0);
            arrays.products =
                scratch.take<float>((size_t)count * products_pitch(setting.readout), 1);
        } else {
            arrays.cells =
                scratch.take<float>(count * ncg_layer_cells(&setting.plan->layers[layer]));
        }
        return arrays.cells;
    }

    void enqueue(const Batch &batch) const override
    {
        bool scoring = batch.layer == NCG_TO_SCORES;
        int last = scoring ? setting.plan->layer_count - 1 : batch.layer;
        Sharing sharing = choose_sharing(batch);
        bool few = sharing != Sharing::WHOLE;
        launch_features(stage, outputs[last - C], setting.readout, arrays, batch, sharing);
        batch.mark(0);
        if (scoring) {
            launch_projection(setting.readout, arrays, batch, few && hopper);
            launch_verdict(setting.readout, arrays.products, few ? C_SIDE : 1, batch,
                           few && hopper);
            batch.mark(1);
        }
    }

  private:
    Setting setting;
    Stage stage = {};
    Output outputs[2] = {};
    bool hopper;
    Arrays arrays = {};

    Sharing choose_sharing(const Batch &batch) const
    {
        int parts = batch.count * (C_SIDE + 1);
        if (batch.batch_invariant || parts > 2 * setting.multiprocessors) {
            return Sharing::WHOLE;
        }
        return hopper && batch.count == 1 && parts * TILES <= setting.multiprocessors
                   ? Sharing::CLUSTERED
                   : Sharing::SPREAD;
    }
};

static_assert(C_SIDE <= LENGTH_PARTS);

} // namespace ncg::subtractive

ncg::Route *ncg::new_subtractive_route(const Setting &setting)
{
    return subtractive::fits(setting.plan) ? new_route<subtractive::SubtractiveRoute>(setting)
                                           : nullptr;
}
