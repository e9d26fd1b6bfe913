/* Pools, which run row by row (bands.c). The largest of a window is taken with −∞ as padding. A
 * mean is a depthwise convolution whose weights are all one over the window's size; at the edges,
 * where fewer cells count, it is then divided by their share of the window. */
#include "kernels/graph/cpu/window.h"

/* NULL if some window meets only padding, or if there is no memory. */
static float *list_shares(const ncg_window *window, int count, int length, bool count_padding,
                          ncg_arena *arena)
{
    float *shares = NCG_TAKE(arena, float, count);
    for (int i = 0; shares && i < count; i++) {
        int inside = 0;
        int padded = 0;
        for (int k = 0; k < window->size; k++) {
            int cell = i * window->stride - window->before + k * window->dilation;
            inside += cell >= 0 && cell < length;
            padded += cell < length + window->after;
        }
        if (inside == 0) {
            return NULL;
        }
        shares[i] = (float)(count_padding ? padded : inside) / (float)window->size;
    }
    return shares;
}

bool ncg_prepare_pool(ncg_cpu_layer *layer, const ncg_layer_setup *setup)
{
    const ncg_pooling *pool = &layer->step->pool;
    ncg_arena *arena = setup->arena;
    layer->planewise = true;
    if (!ncg_set_windows(layer, pool->rows, pool->columns)) {
        return false;
    }
    layer->depth = pool->rows.size * pool->columns.size;
    layer->sink.pitch = layer->out.planes;
    layer->fill = pool->mean ? 0 : -INFINITY;
    layer->row_shares =
        list_shares(&pool->rows, layer->out.rows, layer->in.rows, pool->count_padding, arena);
    layer->column_shares = list_shares(&pool->columns, layer->out.columns, layer->in.columns,
                                       pool->count_padding, arena);
    if (pool->mean) {
        int planes = ncg_round_up(layer->in.planes, NCG_MAX_LANES);
        layer->weights = NCG_TAKE(arena, float, planes);
        for (int p = 0; layer->weights && p < planes; p++) {
            layer->weights[p] = 1 / (float)layer->depth;
        }
    }
    return layer->row_shares && layer->column_shares;
}
