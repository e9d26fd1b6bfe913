/* Reading a topology's lines. */
#include "neocog/classic/topology.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/text.h"

enum { MAX_WORDS = 6, UNNAMED = -1, SMALLEST_RECTIFIED = 32 };

static const char *const FUNCTIONS[] = {"linear", "relu", "tanh", "sigmoid"};

const char *ncg_mlp_function_name(ncg_mlp_function function)
{
    return FUNCTIONS[function];
}

typedef struct {
    ncg_topology *topology;
    ncg_topology_lines lines;
    int functions[NCG_MLP_MAX_LAYERS]; /* or UNNAMED */
    int softmax_layer;
    int line;
    ncg_buffer bundles;
    ncg_error *error;
} parser;

static NCG_PRINTF(2, 3) void complain(const parser *self, const char *format, ...)
{
    char fault[NCG_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    ncg_set_error(self->error, "%s: line %d: %s", self->topology->source, self->line, fault);
}

#define REFUSE(self, ...) (complain((self), __VA_ARGS__), NEOCOG_ERROR_FORMAT)

static neocog_status read_count(const parser *self, const char *word, const char *what, int least,
                                int most, int *count)
{
    char *end;
    long number = strtol(word, &end, 10);
    if (end == word || *end || number < least || number > most) {
        return REFUSE(self, "%s cannot be \"%.40s\"; give a whole number from %d to %d", what, word,
                      least, most);
    }
    *count = (int)number;
    return NEOCOG_OK;
}

static int find_function(const char *name)
{
    for (size_t i = 0; i < NCG_COUNT(FUNCTIONS); i++) {
        if (strcasecmp(name, FUNCTIONS[i]) == 0) {
            return (int)i;
        }
    }
    return UNNAMED;
}

static int find_layer(const ncg_topology *topology, const char *name)
{
    int layer = topology->net.layer_count - 1;
    while (layer >= 0 && strcmp(topology->names[layer], name) != 0) {
        layer--;
    }
    return layer;
}

/* `function` may be NULL. */
static neocog_status add_layer(parser *self, const char *name, const char *size,
                               const char *function)
{
    ncg_mlp_net *net = &self->topology->net;
    int layer = net->layer_count;
    if (layer == NCG_MLP_MAX_LAYERS) {
        return REFUSE(self, "there may be at most %d layers", NCG_MLP_MAX_LAYERS);
    }
    if (strlen(name) >= NCG_MAX_LAYER_NAME_BYTES || strpbrk(name, "[]")) {
        return REFUSE(self, "a layer's name has at most %d bytes, and no brackets",
                      NCG_MAX_LAYER_NAME_BYTES - 1);
    }
    if (find_layer(self->topology, name) >= 0) {
        return REFUSE(self, "there is a layer \"%s\" already; give this one another name", name);
    }
    NCG_TRY(read_count(self, size, "a layer's size", 1, NCG_MAX_NEURONS, &net->layers[layer].size));
    self->functions[layer] = function ? find_function(function) : UNNAMED;
    if (function && strcasecmp(function, "softmax") == 0) {
        self->softmax_layer = NCG_MIN(self->softmax_layer, layer);
    } else if (function && self->functions[layer] == UNNAMED) {
        return REFUSE(self, "there is no activation \"%.40s\"; use relu, tanh, sigmoid or linear",
                      function);
    }
    if (layer == 0 && self->functions[0] > NCG_MLP_LINEAR) {
        return REFUSE(self, "the first layer is the input; give it no activation");
    }
    snprintf(self->topology->names[layer], NCG_MAX_LAYER_NAME_BYTES, "%s", name);
    self->lines.layers[net->layer_count++] = self->line;
    return NEOCOG_OK;
}

/* NAME, NAME[3] or NAME[3-7]. */
static neocog_status read_neurons(const parser *self, char *word, ncg_neurons *neurons)
{
    char *range = word;
    int layer = find_layer(self->topology, strsep(&range, "["));
    if (layer < 0) {
        return REFUSE(self, "there is no layer \"%.40s\"; declare it above, as in: layer %.40s 10",
                      word, word);
    }
    int size = self->topology->net.layers[layer].size;
    *neurons = (ncg_neurons){layer, 1, size};
    if (range) {
        self->topology->sparse = true;
        char *after = range;
        strsep(&after, "]");
        if (!after || *after) {
            return REFUSE(self, "write neurons as %.40s[3] or %.40s[1-4]", word, word);
        }
        const char *first = strsep(&range, "-");
        NCG_TRY(read_count(self, first, "a neuron", 1, size, &neurons->first));
        NCG_TRY(read_count(self, range ? range : first, "a neuron", neurons->first, size,
                           &neurons->end));
    }
    neurons->first--;
    return NEOCOG_OK;
}

static neocog_status add_link(parser *self, ncg_neurons from, ncg_neurons to, int delay)
{
    ncg_mlp_net *net = &self->topology->net;
    if (to.layer == 0) {
        return REFUSE(self, "\"%s\" is the input, so no link may lead to it",
                      self->topology->names[0]);
    }
    int link = 0;
    while (link < net->link_count &&
           !(net->links[link].from == from.layer && net->links[link].to == to.layer &&
             net->links[link].delay == delay)) {
        link++;
    }
    if (link == NCG_MLP_MAX_LINKS) {
        return REFUSE(self, "at most %d links may differ in their layers or delay", link);
    }
    if (link == net->link_count) {
        net->links[link] = (ncg_mlp_link){.from = from.layer, .to = to.layer, .delay = delay};
        net->memory = NCG_MAX(net->memory, delay);
        self->lines.links[net->link_count++] = self->line;
    }
    ncg_buffer_add(&self->bundles, &(ncg_bundle){from, to, link}, sizeof(ncg_bundle));
    return NEOCOG_OK;
}

static neocog_status read_link(parser *self, char **words, int count)
{
    ncg_neurons from;
    ncg_neurons to;
    int delay = 0;
    if (count != 3 && (count != 5 || strcasecmp(words[3], "delay") != 0)) {
        return REFUSE(self, "write a link as: link FROM TO, or: link FROM TO delay STEPS");
    }
    NCG_TRY(read_neurons(self, words[1], &from));
    NCG_TRY(read_neurons(self, words[2], &to));
    NCG_TRY(read_count(self, count == 5 ? words[4] : "0", "a delay", 0, NCG_MAX_DELAY, &delay));
    return add_link(self, from, to, delay);
}

static bool is_sizes(const char *word)
{
    return *word && word[strspn(word, "0123456789-")] == '\0';
}

static neocog_status read_sizes(parser *self, char *sizes)
{
    const ncg_mlp_layer *layers = self->topology->net.layers;
    for (int i = 0; sizes; i++) {
        const char *size = strsep(&sizes, "-");
        char hidden[NCG_MAX_LAYER_NAME_BYTES];
        snprintf(hidden, sizeof hidden, "hidden%d", i);
        NCG_TRY(add_layer(self, i == 0 ? "input" : sizes ? hidden : "output", size, NULL));
        if (i > 0) {
            NCG_TRY(add_link(self, (ncg_neurons){i - 1, 0, layers[i - 1].size},
                             (ncg_neurons){i, 0, layers[i].size}, 0));
        }
    }
    return NEOCOG_OK;
}

static neocog_status read_line(parser *self, char *line)
{
    char *words[MAX_WORDS] = {NULL};
    int count = 0;
    line[strcspn(line, "#")] = '\0';
    for (char *word; count < MAX_WORDS && (word = strsep(&line, " \t"));) {
        words[count] = *word && strcmp(word, "->") != 0 ? word : NULL;
        count += words[count] != NULL;
    }
    if (count == 0) {
        return NEOCOG_OK;
    }
    if (strcasecmp(words[0], "layer") == 0) {
        return count == 3 || count == 4
                   ? add_layer(self, words[1], words[2], words[3])
                   : REFUSE(self, "write a layer as: layer NAME SIZE, and then any activation");
    }
    if (strcasecmp(words[0], "link") == 0) {
        return read_link(self, words, count);
    }
    if (count == 1 && is_sizes(words[0]) && self->topology->net.layer_count == 0) {
        return read_sizes(self, words[0]);
    }
    return REFUSE(self, "\"%.40s\" means nothing here; begin a line with layer or link", words[0]);
}

/* A few rectified neurons may all fall silent for good, and in a loop they have no bound. */
static void choose_functions(parser *self, int asked)
{
    ncg_mlp_net *net = &self->topology->net;
    for (int i = 0; i < net->layer_count; i++) {
        bool rectified = net->memory == 0 && net->layers[i].size >= SMALLEST_RECTIFIED;
        int usual = asked != UNNAMED ? asked : rectified ? NCG_MLP_RELU : NCG_MLP_TANH;
        usual = i == 0 || i == net->layer_count - 1 ? NCG_MLP_LINEAR : usual;
        net->layers[i].function = self->functions[i] != UNNAMED ? self->functions[i] : usual;
    }
}

static neocog_status read_lines(parser *self, char *text)
{
    for (char *line; (line = ncg_next_line(&text));) {
        self->line++;
        NCG_TRY(read_line(self, line));
    }
    int layers = self->topology->net.layer_count;
    if (layers < 2) {
        self->line = NCG_MAX(self->line, 1);
        return REFUSE(self, "a topology needs an input and an output layer, as in 8-3-1");
    }
    if (self->softmax_layer < layers - 1) {
        self->line = self->lines.layers[self->softmax_layer];
        return REFUSE(self, "only the output, which is the last layer, can be a softmax");
    }
    return NEOCOG_OK;
}

neocog_status ncg_topology_parse(const char *source, const char *text, const char *activation,
                                 ncg_arena *arena, ncg_topology **topology, ncg_error *error)
{
    int asked = activation ? find_function(activation) : UNNAMED;
    if (activation && asked == UNNAMED) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "there is no activation \"%.40s\"; use relu, tanh, sigmoid or linear",
                        activation);
    }
    char *copy = ncg_arena_string(arena, text);
    *topology = NCG_TAKE(arena, ncg_topology, 1);
    if (!copy || !*topology) {
        return ncg_fail_memory(error);
    }
    (*topology)->source = source;
    (*topology)->text = text;
    parser self = {.topology = *topology, .softmax_layer = NCG_MLP_MAX_LAYERS, .error = error};
    neocog_status status = read_lines(&self, copy);
    (*topology)->bundles = ncg_arena_copy(arena, self.bundles.data, self.bundles.size, 1);
    (*topology)->bundle_count = self.bundles.size / sizeof(ncg_bundle);
    if (status == NEOCOG_OK && (self.bundles.failed || arena->failed)) {
        status = ncg_fail_memory(error);
    }
    ncg_buffer_release(&self.bundles);
    NCG_TRY(status);
    choose_functions(&self, asked);
    return ncg_topology_order(*topology, &self.lines, error);
}

neocog_status ncg_topology_read(const char *given, const char *activation, ncg_arena *arena,
                                ncg_topology **topology, ncg_error *error)
{
    if (!given || !*given) {
        return ncg_fail(error, NEOCOG_ERROR_ARGUMENT,
                        "a perceptron needs a topology: sizes such as 64-100-10, or a file");
    }
    if (is_sizes(given)) {
        return ncg_topology_parse(given, given, activation, arena, topology, error);
    }
    ncg_buffer file = {0};
    ncg_buffer text = {0};
    neocog_status status = ncg_read_file(given, NCG_MAX_TOPOLOGY_BYTES, &file, error);
    if (status == NEOCOG_OK && file.size > 0) {
        ncg_add_as_utf8(&text, file.data, file.size);
    }
    const char *kept = ncg_arena_string(arena, text.data ? (const char *)text.data : "");
    if (status == NEOCOG_OK && (!kept || text.failed)) {
        status = ncg_fail_memory(error);
    } else if (status == NEOCOG_OK && strlen(kept) < text.size) {
        status = ncg_fail(error, NEOCOG_ERROR_FORMAT, "%s: not text, so not a topology", given);
    }
    ncg_buffer_release(&file);
    ncg_buffer_release(&text);
    NCG_TRY(status);
    return ncg_topology_parse(given, kept, activation, arena, topology, error);
}
