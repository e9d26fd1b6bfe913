#include "tests/support/random_network.h"

#include "base/random.h"

/* Bounds on one layer: its multiplications, and the cells of its output. */
enum { MOST_PRODUCTS = 300000, MOST_CELLS = 8000 };

/* The network so far ends in a picture of this shape. */
typedef struct {
    ncg_random random;
    ncg_buffer text, outputs;
    int planes, sides[2];
    int names;
} network;

#define ADD(net, ...) ncg_buffer_printf(&(net)->text, __VA_ARGS__)

static int between(network *net, int least, int most)
{
    return least + (int)ncg_random_below(&net->random, (size_t)most - (size_t)least + 1);
}

static bool one_in(network *net, int cases)
{
    return between(net, 1, cases) == 1;
}

static int cells(const network *net)
{
    return net->sides[0] * net->sides[1];
}

/* Gives the last value a name, v and the number returned. */
static int name_last(network *net)
{
    ADD(net, "; v%d = Identity .", net->names);
    return net->names++;
}

static void add_output(network *net)
{
    ncg_buffer_printf(&net->outputs, " v%d", name_last(net));
}

/* Half are multiples of 8, as in real networks. */
static int some_planes(network *net, int most)
{
    most = NCG_MAX(1, NCG_MIN(most, MOST_CELLS / cells(net)));
    int usual = one_in(net, 3) ? 300 : 40;
    most = NCG_MIN(most, usual);
    return most >= 8 && one_in(net, 2) ? 8 * between(net, 1, most / 8) : between(net, 1, most);
}

static void scaling(network *net)
{
    int p = net->planes;
    switch (between(net, 0, 4)) {
    case 0:
        ADD(net, "; Sub . ~%dx1x1; Mul . +1x%dx1x1; Add . ~%dx1x1", p, p, p);
        break;
    case 1:
        ADD(net, "; Div . 1.5; Mul +%dx1x1 .", p);
        break;
    case 2:
        ADD(net, "; Sub 0.25 .");
        ADD(net, "; Mul +%dx1x1 -0.9; Mul v%d .", p, name_last(net));
        break;
    default:
        ADD(net, "; BatchNormalization . +%d ~%d ~%d +%d", p, p, p, p);
    }
}

static void activation(network *net)
{
    static const char *const plain[] = {"Relu .", "Relu .",      "LeakyRelu . alpha=0.2",
                                        "Tanh .", "Sigmoid .",   "Clip . -0.5 1.5",
                                        "Abs .",  "HardSwish .", "HardSigmoid ."};
    if (one_in(net, 5)) {
        ADD(net, "; PRelu . ~%dx1x1", one_in(net, 4) ? 1 : net->planes);
    } else {
        ADD(net, "; %s", plain[between(net, 0, NCG_COUNT(plain) - 1)]);
    }
}

/* Adds a window's attributes, and shrinks the picture. `sizes` may shrink, to fit it. */
static void choose_window(network *net, int *sizes, bool may_dilate, ncg_buffer *attributes)
{
    int stride = one_in(net, 4) ? between(net, 2, 3) : 1;
    int dilation = may_dilate && one_in(net, 6) ? 2 : 1;
    bool even = !one_in(net, 3);
    int pads[4];
    for (int axis = 0; axis < 2; axis++) {
        for (int end = axis; end < 4; end += 2) {
            pads[end] = even ? sizes[axis] / 2 : between(net, 0, sizes[axis] - 1);
        }
        int padded = net->sides[axis] + pads[axis] + pads[axis + 2];
        if ((sizes[axis] - 1) * dilation >= padded) {
            sizes[axis] = 1;
            pads[axis] = pads[axis + 2] = 0;
            padded = net->sides[axis];
        }
        net->sides[axis] = (padded - (sizes[axis] - 1) * dilation - 1) / stride + 1;
    }
    ncg_buffer_printf(attributes, " kernel_shape=[%d,%d] pads=[%d,%d,%d,%d] strides=[%d,%d]",
                      sizes[0], sizes[1], pads[0], pads[1], pads[2], pads[3], stride, stride);
    if (dilation > 1) {
        ncg_buffer_printf(attributes, " dilations=[2,2]");
    }
}

static void convolution(network *net)
{
    static const int usual[] = {1, 1, 3, 3, 3, 3, 2, 5, 7};
    int sizes[2];
    sizes[0] = usual[between(net, 0, NCG_COUNT(usual) - 1)];
    sizes[1] = one_in(net, 6) ? between(net, 1, 4) : sizes[0];
    int groups = one_in(net, 5) ? net->planes : one_in(net, 4) ? between(net, 2, 4) : 1;
    groups = net->planes % groups == 0 ? groups : 1;
    ncg_buffer window = {0};
    choose_window(net, sizes, true, &window);
    int inputs = net->planes / groups;
    int affordable = MOST_PRODUCTS / (cells(net) * inputs * sizes[0] * sizes[1]);
    bool depthwise = groups > 1 && inputs == 1 && !one_in(net, 5);
    int each = depthwise ? 1 : some_planes(net, affordable) / groups;
    net->planes = groups * NCG_MAX(1, each);
    ADD(net, "; Conv . ~%dx%dx%dx%d", net->planes, inputs, sizes[0], sizes[1]);
    if (!one_in(net, 3)) {
        ADD(net, " ~%d", net->planes);
    }
    ADD(net, " group=%d%s", groups, (const char *)window.data);
    ncg_buffer_release(&window);
}

/* Keeps the picture's sides. */
static void same_convolution(network *net, int outputs, int size, int groups)
{
    ADD(net, "; Conv . ~%dx%dx%dx%d ~%d group=%d auto_pad=SAME_UPPER", outputs,
        net->planes / groups, size, size, outputs, groups);
    net->planes = outputs;
}

static void sometimes(network *net, void (*add)(network *))
{
    if (one_in(net, 2)) {
        add(net);
    }
}

static void layer(network *net)
{
    sometimes(net, scaling);
    convolution(net);
    sometimes(net, scaling);
    sometimes(net, activation);
    sometimes(net, scaling);
}

static void padded_layer(network *net)
{
    static const char *const fills[] = {"", "", "", " 0.5", " mode=edge"};
    int pads[4];
    for (int i = 0; i < 4; i++) {
        pads[i] = between(net, 0, 2);
        net->sides[i % 2] += pads[i];
    }
    ADD(net, "; Pad . [0,0,%d,%d,0,0,%d,%d]%s", pads[0], pads[1], pads[2], pads[3],
        fills[between(net, 0, NCG_COUNT(fills) - 1)]);
    convolution(net);
}

/* Keras keeps planes last between layers. */
static void keras_layer(network *net)
{
    convolution(net);
    int p = net->planes;
    ADD(net, "; Transpose . perm=[0,2,3,1]; Add . ~%d; Cast . to=1", p);
    if (one_in(net, 2)) {
        ADD(net, "; Relu .; Sub . ~%d; Mul . +%d", p, p);
    }
    if (one_in(net, 4)) {
        add_output(net);
    }
    ADD(net, "; Transpose . perm=[0,3,1,2]");
}

static void pool(network *net)
{
    int size = between(net, 2, 3);
    bool mean = one_in(net, 2);
    ADD(net, mean ? "; AveragePool . count_include_pad=%d" : "; MaxPool .", between(net, 0, 1));
    choose_window(net, (int[]){size, size}, false, &net->text);
}

static void residual(network *net)
{
    int planes = net->planes;
    int shortcut = name_last(net);
    int size = planes * planes * cells(net) * 9 < 2 * MOST_PRODUCTS ? 3 : 1;
    same_convolution(net, some_planes(net, MOST_PRODUCTS / (cells(net) * planes * size * size)),
                     size, 1);
    activation(net);
    same_convolution(net, planes, size, 1);
    sometimes(net, scaling);
    ADD(net, one_in(net, 2) ? "; Add . v%d" : "; Sum v%d .", shortcut);
    sometimes(net, scaling);
    sometimes(net, activation);
}

static void separable(network *net)
{
    same_convolution(net, some_planes(net, MOST_PRODUCTS / (cells(net) * net->planes)), 1, 1);
    sometimes(net, activation);
    same_convolution(net, net->planes, 3, net->planes);
    sometimes(net, activation);
    if (net->sides[0] > 1 && net->sides[1] > 1 && one_in(net, 2)) {
        ADD(net, "; MaxPool . kernel_shape=[2,2] strides=[2,2]");
        net->sides[0] /= 2;
        net->sides[1] /= 2;
    }
}

static void branches(network *net)
{
    int trunk = name_last(net);
    int planes = net->planes;
    same_convolution(net, between(net, 1, 12), 1, 1);
    sometimes(net, activation);
    ADD(net, "; Concat . v%d axis=1", trunk);
    net->planes += planes;
}

static void heads(network *net)
{
    int trunk = name_last(net);
    int planes = net->planes;
    bool depthwise = one_in(net, 2);
    for (int count = between(net, 2, 4); count > 0; count--) {
        same_convolution(net, between(net, 1, 10), 1, 1);
        if (depthwise) {
            same_convolution(net, net->planes, 3, net->planes);
        }
        if (one_in(net, 2)) {
            ADD(net, "; Transpose . perm=[0,2,3,1]; Reshape . [0,-1,%d]; Sigmoid .", net->planes);
        }
        add_output(net);
        ADD(net, "; Identity v%d", trunk);
        net->planes = planes;
    }
}

/* The steps that no pass takes away. */
static void other_step(network *net)
{
    int last = name_last(net);
    int choice = between(net, 0, 5);
    if (choice == 0) {
        ADD(net, "; LRN . size=%d alpha=0.5", 2 * between(net, 0, 2) + 1);
    } else if (choice == 1 && cells(net) * net->planes < MOST_CELLS / 2) {
        ADD(net, "; Resize . _ [1.0,1,2,2] mode=%s", one_in(net, 2) ? "nearest" : "linear");
        net->sides[0] *= 2;
        net->sides[1] *= 2;
    } else if (choice == 2) {
        ADD(net, "; Slice . [-1,0] [-999,999] [2,1] [-1,2]");
        net->planes = (net->planes + 1) / 2;
    } else if (choice == 3) {
        ADD(net, "; Transpose . perm=[0,1,3,2]");
        int rows = net->sides[0];
        net->sides[0] = net->sides[1];
        net->sides[1] = rows;
    } else {
        ADD(net, "; ReduceMean . axes=%s; Sigmoid .; Mul . v%d", choice == 4 ? "[2,3]" : "[1]",
            last);
    }
}

static void dense_layers(network *net)
{
    int width = net->planes * cells(net);
    if (one_in(net, 3)) {
        ADD(net, "; GlobalAveragePool .");
        width = net->planes;
    } else if (one_in(net, 2)) {
        ADD(net, "; Transpose . perm=[0,2,3,1]");
    }
    ADD(net, "; Shape .; Gather . [0]; Concat . [-1] axis=0; Reshape v%d .", name_last(net));
    for (int count = between(net, 1, 2); count > 0; count--) {
        int outputs = between(net, 1, NCG_MAX(1, NCG_MIN(300, MOST_PRODUCTS / width)));
        if (one_in(net, 2)) {
            ADD(net, "; Gemm . ~%dx%d ~%d transB=1 alpha=1.5", outputs, width, outputs);
        } else {
            ADD(net, "; MatMul . ~%dx%d; Add . ~%d; Mul . +%d", width, outputs, outputs, outputs);
        }
        ADD(net, "; %s", count > 1 ? "Relu ." : one_in(net, 2) ? "Softmax ." : "Dropout .");
        width = outputs;
    }
}

ncg_buffer random_network(uint64_t seed)
{
    static void (*const blocks[])(network *) = {layer, layer,     padded_layer, keras_layer,
                                                pool,  residual,  separable,    branches,
                                                heads, other_step};
    network net = {.random = {seed}};
    int longest = one_in(&net, 2) ? 24 : 9;
    net.sides[0] = between(&net, 1, longest);
    net.sides[1] = between(&net, 1, longest);
    net.planes = one_in(&net, 2) ? some_planes(&net, 300) : one_in(&net, 2) ? 1 : 3;
    int images = one_in(&net, 10) ? 2 : 1;
    if (one_in(&net, 4)) {
        ADD(&net, "input x %dx%dx%dx%d; Transpose . perm=[0,3,1,2]", images, net.sides[0],
            net.sides[1], net.planes);
    } else {
        ADD(&net, "input x %dx%dx%dx%d", images, net.planes, net.sides[0], net.sides[1]);
    }
    for (int count = between(&net, 1, 5); count > 0; count--) {
        blocks[between(&net, 0, NCG_COUNT(blocks) - 1)](&net);
    }
    sometimes(&net, dense_layers);
    add_output(&net);
    ADD(&net, "; output%s", (const char *)net.outputs.data);
    ncg_buffer_release(&net.outputs);
    return net.text;
}
