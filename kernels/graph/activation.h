/* Functions of one or two numbers, for the processor and the GPU alike. */
#ifndef NCG_KERNELS_GRAPH_ACTIVATION_H
#define NCG_KERNELS_GRAPH_ACTIVATION_H

#include <math.h>

#include "kernels/anywhere.h"

typedef enum {
    NCG_IDENTITY,
    NCG_CLIP,  /* x, kept between alpha and beta; Relu has 0 and infinity */
    NCG_LEAKY, /* alpha·x below zero */
    NCG_SIGMOID,
    NCG_TANH,
    NCG_HARD_SIGMOID, /* alpha·x + beta, kept between 0 and 1 */
    NCG_HARD_SWISH,   /* x times that */
    NCG_ABS,
    NCG_SQRT,
    NCG_EXP,
    NCG_POWER, /* to the power of alpha */
    NCG_ROUND  /* to alpha significant bits, as a cast to a narrower type does */
} ncg_function;

typedef struct {
    ncg_function function;
    float alpha, beta;
} ncg_activation;

NCG_ANYWHERE float ncg_clip(float x, float least, float most)
{
    x = x < least ? least : x;
    return x > most ? most : x;
}

NCG_ANYWHERE float ncg_round_to_bits(float x, int bits)
{
    int exponent;
    float fraction = frexpf(x, &exponent);
    return ldexpf(rintf(ldexpf(fraction, bits)), exponent - bits);
}

NCG_ANYWHERE float ncg_activate(ncg_activation f, float x)
{
    switch (f.function) {
    case NCG_CLIP:
        return ncg_clip(x, f.alpha, f.beta);
    case NCG_LEAKY:
        return x < 0 ? f.alpha * x : x;
    case NCG_SIGMOID:
        return 1 / (1 + expf(-x));
    case NCG_TANH:
        return tanhf(x);
    case NCG_HARD_SIGMOID:
        return ncg_clip(f.alpha * x + f.beta, 0, 1);
    case NCG_HARD_SWISH:
        return x * ncg_clip(f.alpha * x + f.beta, 0, 1);
    case NCG_ABS:
        return fabsf(x);
    case NCG_SQRT:
        return sqrtf(x);
    case NCG_EXP:
        return expf(x);
    case NCG_POWER:
        return powf(x, f.alpha);
    case NCG_ROUND:
        return ncg_round_to_bits(x, (int)f.alpha);
    default:
        return x;
    }
}

typedef enum {
    NCG_ADD,
    NCG_SUBTRACT,
    NCG_MULTIPLY,
    NCG_DIVIDE,
    NCG_LARGER,
    NCG_PRELU /* a·b where a is below zero, else a */
} ncg_arithmetic;

/* A macro, because shapes are computed in double and tensors in float. */
#define NCG_COMBINE(arithmetic, a, b)                                                              \
    ((arithmetic) == NCG_ADD        ? (a) + (b)                                                    \
     : (arithmetic) == NCG_SUBTRACT ? (a) - (b)                                                    \
     : (arithmetic) == NCG_MULTIPLY ? (a) * (b)                                                    \
     : (arithmetic) == NCG_DIVIDE   ? (a) / (b)                                                    \
     : (arithmetic) == NCG_LARGER   ? ((a) > (b) ? (a) : (b))                                      \
                                    : ((a) < 0 ? (a) * (b) : (a)))

#endif
