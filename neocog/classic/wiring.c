#include "neocog/classic/wiring.h"

enum { MOST_NEURONS = 10000000, MOST_SYNAPSES = 1000000000, USUAL_NEURONS = 1000 };
enum { USUAL_SYNAPSES = 100, NEURON_STREAM = 0x4e45, SYNAPSE_STREAM = 0x5359 };
/* In millivolts. The second keeps a neuron's input within 32 bits. */
enum { MOST_WEIGHT = 1000, MOST_INPUT = 32000 };

typedef struct {
    neocog_context *context;
    const neocog_spikes_options *options;
    ncg_arena *arena;
    ncg_spiking_net *net;
    uint32_t neurons;
    uint32_t *first;
    uint32_t each; /* synapses from a neuron of the cortex */
} wiring;

static ncg_synapse synapse_of(uint32_t target, uint32_t delay, double weight)
{
    return (ncg_synapse){delay << NCG_TARGET_BITS | target,
                         (int32_t)lrint(weight * NCG_WEIGHT_UNIT)};
}

static neocog_status take_arrays(wiring *self, size_t synapses)
{
    ncg_spiking_net *net = self->net;
    size_t count = net->count = (uint32_t)ncg_round_up((int)self->neurons, NCG_NEURON_GROUP);
    net->neurons = NCG_TAKE(self->arena, float, count *NCG_NEURON_ROWS);
    net->first = self->first = NCG_TAKE(self->arena, uint32_t, count + 2);
    net->synapses = NCG_TAKE(self->arena, ncg_synapse, synapses);
    net->input = NCG_TAKE(self->arena, int32_t, count * net->slots);
    net->fired_at = NCG_TAKE(self->arena, int32_t, count);
    net->spikes = NCG_TAKE(self->arena, uint32_t, count);
    return self->arena->failed ? ncg_fail_memory(&self->context->error) : NEOCOG_OK;
}

static bool is_in_first_four_fifths(const wiring *self, uint32_t neuron)
{
    return 5 * (uint64_t)neuron < 4 * (uint64_t)self->neurons;
}

/* The neurons are cut into as many runs as there are synapses, and one target is drawn from each.
 * So no two are the same, and with a synapse for each neuron it is all to all. */
static void wire_neuron(void *shared, size_t neuron, int worker)
{
    (void)worker;
    const wiring *self = shared;
    bool excites = is_in_first_four_fifths(self, (uint32_t)neuron);
    for (uint64_t k = 0, start = 0; k < self->each; k++) {
        ncg_noise noise = ncg_noise_at(self->net->seed, SYNAPSE_STREAM, neuron, (uint32_t)k);
        uint64_t end = (k + 1) * self->neurons / self->each;
        uint32_t delay = excites ? ncg_noise_below(noise.bits[2], self->net->slots - 1) : 0;
        double unit = ncg_noise_unit(noise.bits[1]);
        self->net->synapses[neuron * self->each + k] =
            synapse_of((uint32_t)start + ncg_noise_below(noise.bits[0], (uint32_t)(end - start)),
                       1 + delay, excites ? unit / 2 : fmin(-unit, -1.0 / NCG_WEIGHT_UNIT));
        start = end;
    }
}

static neocog_status wire_cortex(wiring *self)
{
    const neocog_spikes_options *options = self->options;
    self->neurons = self->neurons ? self->neurons : USUAL_NEURONS;
    size_t each = options->synapses < 0           ? 0
                  : options->synapses             ? (size_t)options->synapses
                  : self->neurons > USUAL_NEURONS ? USUAL_SYNAPSES
                                                  : self->neurons;
    if (each > self->neurons || each * self->neurons > MOST_SYNAPSES) {
        return ncg_fail(&self->context->error, NEOCOG_ERROR_LIMIT,
                        "%zu synapses from each of %u neurons are too many; give at most one for "
                        "each neuron, and %d million in all",
                        each, self->neurons, MOST_SYNAPSES / 1000000);
    }
    self->each = (uint32_t)each;
    self->net->slots = 1 + (uint32_t)NCG_MAX(options->delays, 1);
    NCG_TRY(take_arrays(self, each * self->neurons));
    for (uint32_t i = 0; i <= self->net->count; i++) {
        self->first[i] = NCG_MIN(i, self->neurons) * self->each;
    }
    ncg_parallel(self->context->settings.threads, self->neurons, wire_neuron, self);
    return NEOCOG_OK;
}

enum { FROM, TO, WEIGHT, DELAY, SYNAPSE_COLUMNS };

/* Such a column may be one that is wanted, as "delay (ms)" is. */
static void warn_of_unused(neocog_context *context, const neocog_table *table, const int *columns,
                           int count, const char *headings)
{
    for (int i = 0; i < table->columns; i++) {
        bool used = false;
        for (int k = 0; k < count; k++) {
            used |= columns[k] == i;
        }
        if (!used && table->column[i].heading[0] && table->column[i].numbers > 0) {
            ncg_warn(context, "%s: column %d (%s) is left out; to use it, head it as one of: %s",
                     table->name, i + 1, table->column[i].heading, headings);
        }
    }
}

/* By their headings, or without any by their places. The first `needed` must be there, and the
 * others are −1 if they are not. */
static neocog_status find_columns(const neocog_table *table, const char *const *headings, int count,
                                  int needed, int *columns, ncg_error *error)
{
    int found = 0;
    for (int k = 0; k < count; k++) {
        columns[k] = table->has_header    ? ncg_table_find(table, headings[k])
                     : k < table->columns ? k
                                          : -1;
        found += columns[k] >= 0;
        if (columns[k] < 0 && (k < needed || (k == count - 1 && found == 0))) {
            return ncg_fail(error, NEOCOG_ERROR_DATA,
                            "%s: it needs one column `%s`; add it, or mend the header", table->name,
                            headings[k < needed ? k : 0]);
        }
    }
    return NEOCOG_OK;
}

static neocog_status read_synapse(const wiring *self, size_t row, const int *columns, double *cells)
{
    const neocog_table *table = self->options->synapse_table;
    ncg_error *error = &self->context->error;
    double last = (self->neurons ? self->neurons : MOST_NEURONS) - 1.0;
    const double least[] = {0, 0, -MOST_WEIGHT, 1};
    const double most[] = {last, last, MOST_WEIGHT, NCG_MOST_DELAY};
    cells[DELAY] = 1;
    for (int k = 0; k < SYNAPSE_COLUMNS && columns[k] >= 0; k++) {
        NCG_TRY(ncg_table_get(table, row, columns[k], &cells[k], error));
        if (cells[k] < least[k] || cells[k] > most[k] || (k != WEIGHT && fmod(cells[k], 1) != 0)) {
            return ncg_fail_cell(error, table, row, columns[k],
                                 "%g is not %s; give a %snumber from %.0f to %.0f", cells[k],
                                 k == WEIGHT  ? "a weight"
                                 : k == DELAY ? "a delay"
                                              : "a neuron",
                                 k == WEIGHT ? "" : "whole ", least[k], most[k]);
        }
    }
    return NEOCOG_OK;
}

/* A counting sort by source, which keeps the rows' order within each. */
static neocog_status wire_table(wiring *self)
{
    static const char *const headings[] = {"from", "to", "weight", "delay"};
    const neocog_table *table = self->options->synapse_table;
    ncg_error *error = &self->context->error;
    int columns[SYNAPSE_COLUMNS];
    NCG_TRY(find_columns(table, headings, SYNAPSE_COLUMNS, DELAY, columns, error));
    warn_of_unused(self->context, table, columns, SYNAPSE_COLUMNS, "from, to, weight, delay");
    ncg_synapse *synapses = NCG_TAKE(self->arena, ncg_synapse, table->rows);
    uint32_t *sources = NCG_TAKE(self->arena, uint32_t, table->rows);
    if (self->arena->failed) {
        return ncg_fail_memory(error);
    }
    uint32_t named = 1;
    self->net->slots = 2;
    for (size_t row = 0; row < table->rows; row++) {
        double cells[SYNAPSE_COLUMNS] = {0};
        NCG_TRY(read_synapse(self, row, columns, cells));
        sources[row] = (uint32_t)cells[FROM];
        synapses[row] = synapse_of((uint32_t)cells[TO], (uint32_t)cells[DELAY], cells[WEIGHT]);
        named = NCG_MAX(named, (uint32_t)fmax(cells[FROM], cells[TO]) + 1);
        self->net->slots = NCG_MAX(self->net->slots, (uint32_t)cells[DELAY] + 1);
    }
    self->neurons = NCG_MAX(self->neurons, named);
    NCG_TRY(take_arrays(self, table->rows));
    for (size_t row = 0; row < table->rows; row++) {
        self->first[sources[row] + 2]++;
    }
    for (uint32_t i = 1; i <= self->net->count + 1; i++) {
        self->first[i] += self->first[i - 1];
    }
    for (size_t row = 0; row < table->rows; row++) {
        self->net->synapses[self->first[sources[row] + 1]++] = synapses[row];
    }
    return NEOCOG_OK;
}

/* One that has synapses goes by their sum. */
static bool is_excitatory(const wiring *self, uint32_t neuron)
{
    int64_t sum = 0;
    for (uint32_t k = self->first[neuron]; !self->each && k < self->first[neuron + 1]; k++) {
        sum += self->net->synapses[k].weight;
    }
    return self->options->synapse_table ? sum >= 0 : is_in_first_four_fifths(self, neuron);
}

/* From regular spiking to chattering, and from fast spiking to low-threshold spiking. The padding
 * is regular, and has no input. */
static neocog_status make_neurons(const wiring *self)
{
    static const char *const headings[] = {"a", "b", "c", "d", "current", "noise"};
    const neocog_table *table = self->options->neuron_table;
    ncg_error *error = &self->context->error;
    ncg_spiking_net *net = self->net;
    int columns[NCG_V] = {0};
    if (table) {
        NCG_TRY(find_columns(table, headings, NCG_V, 0, columns, error));
        warn_of_unused(self->context, table, columns, NCG_V, "a, b, c, d, current, noise");
    }
    for (uint32_t i = 0; i < net->count; i++) {
        bool real = i < self->neurons;
        double r = real ? ncg_noise_unit(ncg_noise_at(net->seed, NEURON_STREAM, 0, i).bits[0]) : 0;
        double excitatory[NCG_NEURON_ROWS] = {0.02,          0.2, -65 + 15 * r * r,
                                              8 - 6 * r * r, 0,   5 * real};
        double inhibitory[NCG_NEURON_ROWS] = {0.02 + 0.08 * r, 0.25 - 0.05 * r, -65, 2, 0, 2};
        double *own = !real || is_excitatory(self, i) ? excitatory : inhibitory;
        for (int k = 0; table && real && k < NCG_V; k++) {
            NCG_TRY(columns[k] < 0 ? NEOCOG_OK
                                   : ncg_table_get(table, i, columns[k], &own[k], error));
        }
        own[NCG_V] = -65;
        own[NCG_U] = own[NCG_B] * own[NCG_V];
        for (size_t k = 0; k < NCG_NEURON_ROWS; k++) {
            net->neurons[k * net->count + i] = (float)fmax(fmin(own[k], 1e38), -1e38);
        }
        net->fired_at[i] = NCG_NEVER_FIRED;
    }
    return NEOCOG_OK;
}

/* A weight may grow to twice the greatest at the start, by 1% of that for each pair of spikes at
 * the most. It shrinks a fifth faster, and both fade with the lag over 20 ms (Song and others,
 * 2000). */
static neocog_status make_plastic(const wiring *self)
{
    ncg_spiking_net *net = self->net;
    uint32_t *first = NCG_TAKE(self->arena, uint32_t, net->count + 2);
    int32_t *change = NCG_TAKE(self->arena, int32_t, 2 * NCG_MOST_LAG);
    ncg_incoming *incoming = NCG_TAKE(self->arena, ncg_incoming, net->first[net->count]);
    if (self->arena->failed) {
        return ncg_fail_memory(&self->context->error);
    }
    int32_t most = 0;
    for (uint32_t k = 0; k < net->first[net->count]; k++) {
        first[ncg_target_of(net->synapses[k]) + 2] += net->synapses[k].weight >= 0;
        most = NCG_MAX(most, NCG_MIN(2 * net->synapses[k].weight, MOST_WEIGHT * NCG_WEIGHT_UNIT));
    }
    for (uint32_t i = 1; i <= net->count + 1; i++) {
        first[i] += first[i - 1];
    }
    for (uint32_t i = 0; i < net->count; i++) {
        for (uint32_t k = net->first[i]; k < net->first[i + 1]; k++) {
            if (net->synapses[k].weight >= 0) {
                incoming[first[ncg_target_of(net->synapses[k]) + 1]++] = (ncg_incoming){k, i};
            }
        }
    }
    for (int lag = -NCG_MOST_LAG; lag < NCG_MOST_LAG; lag++) {
        change[NCG_MOST_LAG + lag] =
            (int32_t)lrint(most * (lag < 0 ? -0.012 : 0.01) * exp(-fabs((double)lag) / 20));
    }
    net->plasticity = (ncg_plasticity){first, incoming, change, most};
    return NEOCOG_OK;
}

/* The cortex's limit on synapses keeps it within this. */
static neocog_status check_inputs(const wiring *self)
{
    const ncg_spiking_net *net = self->net;
    double *inputs = NCG_TAKE(self->arena, double, net->count);
    for (uint32_t k = 0; inputs && k < net->first[net->count]; k++) {
        ncg_synapse synapse = net->synapses[k];
        double *input = &inputs[ncg_target_of(synapse)];
        *input += synapse.weight < 0 ? -synapse.weight
                                     : NCG_MAX(synapse.weight, net->plasticity.most_weight);
        if (*input > (double)MOST_INPUT * NCG_WEIGHT_UNIT) {
            return ncg_fail(&self->context->error, NEOCOG_ERROR_LIMIT,
                            "%s: the weights into neuron %u may add up to more than %d mV; make "
                            "them smaller",
                            self->options->synapse_table->name, ncg_target_of(synapse), MOST_INPUT);
        }
    }
    return inputs ? NEOCOG_OK : ncg_fail_memory(&self->context->error);
}

neocog_status ncg_wire_network(neocog_context *context, const neocog_spikes_options *options,
                               ncg_arena *arena, ncg_spiking_net *net, uint32_t *neurons)
{
    const neocog_table *described = options->neuron_table;
    size_t count = described ? described->rows : (size_t)options->neurons;
    if (count > MOST_NEURONS || (described && count == 0) || options->delays < 0 ||
        options->delays > NCG_MOST_DELAY) {
        return ncg_fail(&context->error, NEOCOG_ERROR_LIMIT,
                        "a network has from 1 to %d million neurons, and delays of up to %d ms",
                        MOST_NEURONS / 1000000, NCG_MOST_DELAY);
    }
    if ((described && options->neurons && (size_t)options->neurons != count) ||
        (options->synapse_table && (options->synapses || options->delays))) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "a table of neurons decides their number, and one of synapses their number "
                        "and delays; leave out the option that differs");
    }
    *net = (ncg_spiking_net){.seed = options->seed};
    wiring self = {context, options, arena, net, .neurons = (uint32_t)count};
    NCG_TRY(options->synapse_table ? wire_table(&self) : wire_cortex(&self));
    NCG_TRY(make_neurons(&self));
    NCG_TRY(options->stdp ? make_plastic(&self) : NEOCOG_OK);
    *neurons = self.neurons;
    return options->synapse_table ? check_inputs(&self) : NEOCOG_OK;
}
