/* A perceptron of any topology, and backpropagation through time. For each layer L,
 *
 *   y_L(t) = f_L( Σ over the links into L of  W · y_from(t − delay) )
 *
 * A layer's state is followed by a constant 1, and the first link into a layer has the biases as
 * its weights from that 1. Before a pass's first step, every state is zero.
 *
 * A batch is `width` sequences side by side, of `steps` rows each. The next batch goes on from the
 * states that this one left, but its gradient stops at its own first step. Without delays, `steps`
 * is 1. A slot is one row's place in a pass: [batch][step][sequence]. */
#ifndef NCG_KERNELS_CLASSIC_MLP_H
#define NCG_KERNELS_CLASSIC_MLP_H

#include <math.h>

#include "base/memory.h"
#include "kernels/anywhere.h"
#include "kernels/settings.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { NCG_MLP_MAX_LAYERS = 64, NCG_MLP_MAX_LINKS = 256 };

typedef enum { NCG_MLP_LINEAR, NCG_MLP_RELU, NCG_MLP_TANH, NCG_MLP_SIGMOID } ncg_mlp_function;

typedef struct {
    int size;
    int pitch; /* the floats in a state: its neurons, the 1, and zeros up to a multiple of 4 */
    ncg_mlp_function function;
} ncg_mlp_layer;

typedef struct {
    int from, to, delay;
    bool biased;
    size_t at; /* where its weights begin; they lie [to's size][from's pitch] */
} ncg_mlp_link;

/* Layer 0 is the input, and a link without a delay leads to a later layer. */
typedef struct {
    int layer_count, link_count, output;
    int memory; /* the longest delay */
    size_t weight_count;
    ncg_mlp_layer layers[NCG_MLP_MAX_LAYERS];
    ncg_mlp_link links[NCG_MLP_MAX_LINKS];
} ncg_mlp_net;

typedef struct {
    const ncg_mlp_net *net;
    const float *weights; /* to begin with */
    const float *mask;    /* NULL, or for each weight 1 if it exists and else 0 */
    int width, steps;
    size_t most_slots; /* in any pass */

    size_t rows;
    const float *inputs;        /* [rows][the input's size] */
    const float *shift, *scale; /* the input layer holds (input − shift) · scale */
    const float *targets;       /* NULL; [rows][the output's size]; or with classes, [rows] */
    int classes;                /* 0 to regress */

    bool sgd; /* with momentum; else Adam */
    float rate, decay;
} ncg_mlp_job;

typedef struct {
    const int32_t *order; /* the row in each slot, or −1 for none */
    size_t batches;
    bool learn;     /* update the weights after each batch, by the mean gradient of its slots */
    float *losses;  /* [slots], if the job has targets */
    float *outputs; /* NULL, or [slots][the output's size] */
} ncg_mlp_pass;

/* The job must outlive the engine. Close it also after a failure to open it. */
typedef struct {
    neocog_status (*open)(const ncg_mlp_job *job, const ncg_settings *settings, void **engine,
                          ncg_error *error);
    neocog_status (*pass)(void *engine, const ncg_mlp_pass *pass, ncg_error *error);
    neocog_status (*fetch)(void *engine, float *weights, ncg_error *error);
    void (*close)(void *engine);
} ncg_mlp_backend;

extern const ncg_mlp_backend ncg_mlp_reference, ncg_mlp_cpu, ncg_mlp_cuda;

/* ---- The formulas that the back ends share ---- */

NCG_ANYWHERE float ncg_mlp_activate(ncg_mlp_function function, float z)
{
    switch (function) {
    case NCG_MLP_RELU:
        return z < 0 ? 0 : z;
    case NCG_MLP_TANH:
        return tanhf(z);
    case NCG_MLP_SIGMOID:
        return 1 / (1 + expf(-z));
    default:
        return z;
    }
}

/* f′(z), from y = f(z). */
NCG_ANYWHERE float ncg_mlp_slope(ncg_mlp_function function, float y)
{
    switch (function) {
    case NCG_MLP_RELU:
        return y > 0 ? 1 : 0;
    case NCG_MLP_TANH:
        return 1 - y * y;
    case NCG_MLP_SIGMOID:
        return y * (1 - y);
    default:
        return 1;
    }
}

/* A class's score among the outputs. A lone output is the second class's, against a score of 0. */
NCG_ANYWHERE float ncg_mlp_score(const float *y, int outputs, int which)
{
    return outputs > 1 ? y[which] : which == 1 ? y[0] : 0;
}

/* ln Σ exp(score). A class's probability is exp(its score − this). */
NCG_ANYWHERE float ncg_mlp_log_sum(const float *y, int outputs, int classes)
{
    float most = ncg_mlp_score(y, outputs, 0);
    for (int i = 1; i < classes; i++) {
        most = NCG_MAX(most, ncg_mlp_score(y, outputs, i));
    }
    float sum = 0;
    for (int i = 0; i < classes; i++) {
        sum += expf(ncg_mlp_score(y, outputs, i) - most);
    }
    return most + logf(sum);
}

/* Returns a row's loss, and writes its gradient by y, times `share`. With classes it is the cross
 * entropy of their softmax, and else half the mean squared error. */
NCG_ANYWHERE float ncg_mlp_loss(const float *y, int outputs, const float *targets, int classes,
                                int32_t row, float share, float *gradient)
{
    float loss = 0;
    float log_sum = classes > 0 ? ncg_mlp_log_sum(y, outputs, classes) : 0;
    for (int i = 0; i < outputs; i++) {
        float miss = 0;
        if (row >= 0 && classes == 0) {
            miss = (y[i] - targets[(size_t)row * outputs + i]) / (float)outputs;
            loss += miss * miss * (float)outputs / 2;
        } else if (row >= 0 && i < classes) {
            /* Subnormal numbers would slow every product that they reach. */
            miss = y[i] - log_sum < -40 ? 0 : expf(y[i] - log_sum);
            miss -= (int)targets[row] == (outputs > 1 ? i : 1) ? 1.0F : 0.0F;
        }
        gradient[i] = miss * share;
    }
    return row >= 0 && classes > 0 ? log_sum - ncg_mlp_score(y, outputs, (int)targets[row]) : loss;
}

#define NCG_MLP_MOMENTUM 0.9F
#define NCG_MLP_SQUARES_KEPT 0.999F
#define NCG_MLP_EPSILON 1e-8F

/* The step of an update, counted from 1. Adam's makes up for means that start from zero. */
static inline float ncg_mlp_step(const ncg_mlp_job *job, size_t update)
{
    double correction = sqrt(1 - pow(NCG_MLP_SQUARES_KEPT, (double)update)) /
                        (1 - pow(NCG_MLP_MOMENTUM, (double)update));
    return job->sgd ? job->rate : (float)(job->rate * correction);
}

/* `mean` and `square` are running means of the gradient g and of g². */
NCG_ANYWHERE void ncg_mlp_update(bool sgd, float step, float g, float *weight, float *mean,
                                 float *square)
{
    if (sgd) {
        *mean = NCG_MLP_MOMENTUM * *mean + g;
        *weight -= step * *mean;
    } else {
        *mean += (1 - NCG_MLP_MOMENTUM) * (g - *mean);
        *square += (1 - NCG_MLP_SQUARES_KEPT) * (g * g - *square);
        *weight -= step * *mean / (sqrtf(*square) + NCG_MLP_EPSILON);
    }
}

#ifdef __cplusplus
}
#endif
#endif
