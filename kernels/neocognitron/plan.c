/* Questions about a plan's geometry. */
#include "kernels/neocognitron/plan.h"

static ncg_span span_union(ncg_span one, ncg_span other)
{
    if (one.count == 0) {
        return other;
    }
    int first = one.first < other.first ? one.first : other.first;
    int one_end = one.first + one.count;
    int other_end = other.first + other.count;
    return (ncg_span){first, (one_end > other_end ? one_end : other_end) - first};
}

/* The part of the input that the cells in `cells` read. */
static ncg_span span_read(const ncg_layer *layer, ncg_span cells, int input_side)
{
    if (layer->kind == NCG_LAYER_CONTRAST) {
        return (ncg_span){0, input_side};
    }
    int first = layer->start[cells.first];
    int end = layer->start[cells.first + cells.count - 1] + layer->window;
    first = first < 0 ? 0 : first;
    end = end > input_side ? input_side : end;
    return (ncg_span){first, end - first};
}

void ncg_plan_needed(const ncg_plan *plan, int target, ncg_span needed[NCG_MAX_LAYERS])
{
    for (int i = 0; i < NCG_MAX_LAYERS; i++) {
        needed[i] = (ncg_span){0, 0};
    }
    needed[target].count = plan->layers[target].side;
    for (int i = target; i > 0; i--) {
        const ncg_layer *layer = &plan->layers[i];
        if (needed[i].count == 0) {
            continue;
        }
        ncg_span read = span_read(layer, needed[i], plan->layers[layer->input].side);
        needed[layer->input] = span_union(needed[layer->input], read);
        if (ncg_layer_has_s_cells(layer)) {
            needed[layer->filter.inhibitor] = needed[i];
        }
    }
}

static double layer_products(const ncg_plan *plan, const ncg_layer *layer)
{
    double cells = (double)layer->planes * layer->needed.count * layer->needed.count;
    switch (layer->kind) {
    case NCG_LAYER_INPUT:
        break;
    case NCG_LAYER_CONTRAST:
        return cells * 4 * (layer->contrast.surround.radius + layer->contrast.spread.radius + 1);
    case NCG_LAYER_INHIBITION: {
        /* Squares are summed over the planes once, not once for each window. */
        const ncg_layer *input = &plan->layers[layer->input];
        return (double)input->planes * input->needed.count * input->needed.count +
               cells * layer->window * layer->window;
    }
    case NCG_LAYER_FILTER:
        return cells * (double)ncg_plan_connections(plan, layer);
    case NCG_LAYER_POOL:
        if (layer->pool.axis) {
            double rows = plan->layers[layer->input].needed.count;
            return (cells + (double)layer->planes * rows * layer->needed.count) * layer->window;
        }
        return cells * layer->window * layer->window;
    }
    return 0;
}

double ncg_plan_operations(const ncg_plan *plan, int stage)
{
    double products = 0;
    for (int i = 0; i < plan->layer_count; i++) {
        if (plan->layers[i].stage == stage) {
            products += layer_products(plan, &plan->layers[i]);
        }
    }
    const ncg_layer *last = ncg_plan_last(plan);
    if (stage == last->stage + 1 && plan->readout.kind == NCG_READOUT_COSINE) {
        products = (double)ncg_layer_cells(last) * (plan->readout.rank + plan->readout.answers);
    }
    return 2 * products;
}

double ncg_plan_total_operations(const ncg_plan *plan)
{
    double total = 0;
    for (int stage = 0; stage <= ncg_plan_last(plan)->stage + 1; stage++) {
        total += ncg_plan_operations(plan, stage);
    }
    return total;
}
