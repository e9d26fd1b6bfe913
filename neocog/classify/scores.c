#include "neocog/classify/scores.h"

#include <math.h>

#include "kernels/graph/operators.h"

static bool keeps_numbers(const char *name)
{
    static const char *const names[] = {"Identity", "Dropout", "Cast",      "Flatten",
                                        "Reshape",  "Squeeze", "Unsqueeze", "Transpose"};
    bool found = false;
    for (size_t i = 0; i < NCG_COUNT(names); i++) {
        found |= strcmp(name, names[i]) == 0;
    }
    return found;
}

bool ncg_ends_in_softmax(const ncg_graph *graph)
{
    int value = graph->outputs[0];
    for (int i = graph->node_count - 1; i >= 0; i--) {
        const ncg_node *node = &graph->nodes[i];
        if (node->output == value) {
            if (!keeps_numbers(node->op->name)) {
                return strcmp(node->op->name, "Softmax") == 0;
            }
            value = node->inputs[0];
        }
    }
    return false;
}

void ncg_apply_softmax(float *scores, int count)
{
    float largest = -INFINITY;
    for (int i = 0; i < count; i++) {
        largest = NCG_MAX(largest, scores[i]);
    }
    double total = 0;
    for (int i = 0; i < count; i++) {
        scores[i] = expf(scores[i] - largest);
        total += scores[i];
    }
    for (int i = 0; i < count; i++) {
        scores[i] = (float)(scores[i] / total);
    }
}

void ncg_best_classes(const float *scores, int count, int top, neocog_class *best)
{
    for (int index = 0; index < count; index++) {
        int place = NCG_MIN(index, top);
        for (; place > 0 && scores[index] > best[place - 1].score; place--) {
            if (place < top) {
                best[place] = best[place - 1];
            }
        }
        if (place < top) {
            best[place] = (neocog_class){.index = index, .score = scores[index]};
        }
    }
}
