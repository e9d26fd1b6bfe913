/* The paper's networks. */
#include <math.h>

#include "programs/cli/bench/cnns.h"

/* ---- Layers ---- */

/* Weights of He's scale, which keeps the signal's size from layer to layer, and biases. */
static void weights(cli_writer *self, neocog_shape shape, int connections)
{
    self->planes = shape.dims[0];
    cli_put_constant(self, shape, 0, sqrtf(6.0F / (float)connections));
    cli_put_constant(self, (neocog_shape){1, {self->planes}}, 0, 0.1F);
}

static void convolve(cli_writer *self, int planes, int window, int stride, int pad)
{
    weights(self, (neocog_shape){4, {planes, self->planes, window, window}},
            self->planes * window * window);
    cli_put_windowed(self, "Conv", 2, window, stride, pad);
    cli_put_node(self, "Relu", 0);
}

static void pool(cli_writer *self, int window)
{
    cli_put_windowed(self, "MaxPool", 0, window, 2, 0);
}

static void normalise(cli_writer *self)
{
    static const float centres[] = {1, 0, 0, 1}; /* scale, bias, mean and variance */
    for (size_t i = 0; i < CLI_COUNT(centres); i++) {
        cli_put_constant(self, (neocog_shape){1, {self->planes}}, centres[i], 0.2F);
    }
    cli_put_node(self, "BatchNormalization", CLI_COUNT(centres));
}

static void dense(cli_writer *self, int width, const char *activation)
{
    if (self->side) {
        cli_put_node(self, "Flatten", 0);
        self->planes *= self->side * self->side;
        self->side = 0;
    }
    weights(self, (neocog_shape){2, {width, self->planes}}, self->planes);
    size_t node = cli_open_node(self, "Gemm", 2);
    cli_put_attribute(self, "transB", 1, 1);
    cli_close_field(self, node);
    cli_put_node(self, activation, 0);
}

static void hidden_and_classes(cli_writer *self, int first, int second, int classes)
{
    dense(self, first, "Relu");
    dense(self, second, "Relu");
    dense(self, classes, "Softmax");
    cli_put_output(self);
}

/* ---- Networks ---- */

static void vgg16(cli_writer *self, int side)
{
    static const int stages[][2] = {{64, 2}, {128, 2}, {256, 3}, {512, 3}, {512, 3}};
    cli_put_input(self, 3, side);
    for (size_t stage = 0; stage < CLI_COUNT(stages); stage++) {
        for (int i = 0; i < stages[stage][1]; i++) {
            convolve(self, stages[stage][0], 3, 1, 1);
        }
        pool(self, 2);
    }
    hidden_and_classes(self, 4096, 4096, 1000);
}

static void lenet(cli_writer *self, int side)
{
    cli_put_input(self, 1, side);
    convolve(self, 6, 5, 1, 2);
    pool(self, 2);
    convolve(self, 16, 5, 1, 0);
    pool(self, 2);
    hidden_and_classes(self, 120, 84, 10);
}

static void alexnet(cli_writer *self, int side)
{
    static const struct {
        int planes, window, stride, pad;
        bool pooled;
    } stages[] = {{96, 11, 4, 0, true},
                  {256, 5, 1, 2, true},
                  {384, 3, 1, 1, false},
                  {384, 3, 1, 1, false},
                  {256, 3, 1, 1, true}};
    cli_put_input(self, 3, side);
    for (size_t i = 0; i < CLI_COUNT(stages); i++) {
        convolve(self, stages[i].planes, stages[i].window, stages[i].stride, stages[i].pad);
        normalise(self);
        if (stages[i].pooled) {
            pool(self, 3);
        }
    }
    hidden_and_classes(self, 4096, 4096, 10);
}

static void dense_layers(cli_writer *self, int width)
{
    cli_put_input(self, width, 0);
    for (int i = 0; i < CLI_DENSE_LAYERS; i++) {
        dense(self, width, "Relu");
    }
    cli_put_output(self);
}

cli_network *const cli_cnns[] = {
    [CLI_VGG16] = vgg16, [CLI_LENET] = lenet, [CLI_ALEXNET] = alexnet, [CLI_DENSE] = dense_layers};
