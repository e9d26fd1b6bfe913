/* Running a spiking network, and what is kept of the run. */
#include <stdio.h>

#include "base/clock.h"
#include "neocog/classic/network.h"
#include "neocog/classic/wiring.h"
#include "neocog/context/form.h"
#include "neocog/draw/plot.h"

/* Steps are kept as floats, which are whole up to 16 million. */
enum { MOST_SECONDS = 16000, MOST_KEPT_SPIKES = 100000000, MOST_KEPT_SYNAPSES = 100000000 };
/* The run is cut into pieces of so many neurons' steps, between which it can be stopped. */
enum { PIECE = 100000000 };

/* Seconds for a neuron's step and for a synapse in a step, on one core; and for a GPU's step. */
static const double CORE_NEURON = 3e-9, CORE_SYNAPSE = 1.5e-11, GPU_STEP = 4e-6;

typedef struct {
    neocog_context *context;
    neocog_classic *network;
    ncg_arena arena;
    ncg_spiking_net net;
    uint32_t neurons;
    int32_t steps;
    ncg_buffer spikes; /* floats: a time and a neuron for each */
} simulation;

static neocog_status keep_spikes(simulation *self, const ncg_spiking_steps *piece)
{
    size_t row = self->net.count / 32;
    for (size_t word = 0; piece->fired && word < piece->count * row; word++) {
        for (uint32_t bits = piece->fired[word]; bits; bits &= bits - 1) {
            size_t step = piece->first + word / row;
            float spike[] = {(float)(step + 1), (float)(word % row * 32 + __builtin_ctz(bits))};
            ncg_buffer_add(&self->spikes, spike, sizeof spike);
        }
        piece->fired[word] = 0;
    }
    if (self->spikes.size > MOST_KEPT_SPIKES * sizeof(float[2])) {
        return ncg_fail(&self->context->error, NEOCOG_ERROR_LIMIT,
                        "no more than %d million spikes can be kept; run for a shorter time, or "
                        "only count them",
                        MOST_KEPT_SPIKES / 1000000);
    }
    return self->spikes.failed ? ncg_fail_memory(&self->context->error) : NEOCOG_OK;
}

static neocog_status run_pieces(simulation *self, const ncg_spiking_backend *backend,
                                ncg_spiking_engine *engine, ncg_spiking_steps piece)
{
    ncg_error *error = &self->context->error;
    for (; piece.first < self->steps; piece.first += piece.count, piece.voltage += piece.count) {
        piece.count = NCG_MIN(piece.count, self->steps - piece.first);
        NCG_TRY(backend->run(engine, &piece, error));
        NCG_TRY(keep_spikes(self, &piece));
        NCG_TRY(ncg_progress(self->context, "simulating", (size_t)piece.first + piece.count,
                             (size_t)self->steps));
    }
    size_t bytes = 0;
    NCG_TRY(backend->finish ? backend->finish(engine, &bytes, error) : NEOCOG_OK);
    ncg_classic_add_figure(self->network, "gpu_bytes", (double)bytes);
    return NEOCOG_OK;
}

static neocog_status run(simulation *self, bool records)
{
    static const ncg_spiking_backend *const backends[NCG_FORMS] = {
        &ncg_spikes_reference, &ncg_spikes_cpu, &ncg_spikes_cuda};
    neocog_context *context = self->context;
    const ncg_spiking_net *net = &self->net;
    double step = net->count * CORE_NEURON + net->first[net->count] * CORE_SYNAPSE;
    ncg_classic_form form;
    NCG_TRY(ncg_choose_classic_form(context, self->steps * step,
                                    self->steps * (GPU_STEP + step / 300), &form));
    ncg_spiking_steps piece = {.count = NCG_MIN(self->steps, (int32_t)(PIECE / net->count))};
    piece.voltage =
        ncg_classic_add(self->network, "voltage", (size_t)self->steps, 1, NCG_NOT_SAVED);
    piece.fired =
        records ? NCG_TAKE(&self->arena, uint32_t, (size_t)piece.count * net->count / 32) : NULL;
    if (!piece.voltage || self->arena.failed) {
        return ncg_fail_memory(&context->error);
    }
    ncg_spiking_engine *engine = NULL;
    neocog_status status =
        backends[form]->open(net, &piece, &context->settings, &engine, &context->error);
    double start = ncg_seconds();
    if (status == NEOCOG_OK) {
        status = run_pieces(self, backends[form], engine, piece);
    }
    ncg_classic_add_figure(self->network, "seconds", ncg_seconds() - start);
    backends[form]->close(engine);
    return status;
}

static void keep_synapses(const simulation *self)
{
    const ncg_spiking_net *net = &self->net;
    float *row =
        ncg_classic_add(self->network, "synapses", net->first[net->count], 4, NCG_NOT_SAVED);
    for (uint32_t i = 0; row && i < self->neurons; i++) {
        for (uint32_t k = net->first[i]; k < net->first[i + 1]; k++) {
            *row++ = (float)i;
            *row++ = (float)ncg_target_of(net->synapses[k]);
            *row++ = (float)net->synapses[k].weight / NCG_WEIGHT_UNIT;
            *row++ = (float)ncg_delay_of(net->synapses[k]);
        }
    }
}

static neocog_status sum_up(const simulation *self)
{
    const ncg_spiking_net *net = &self->net;
    float *rates = ncg_classic_add(self->network, "rates", self->neurons, 1, NCG_NOT_SAVED);
    double spikes = 0;
    for (uint32_t i = 0; rates && i < self->neurons; i++) {
        if (!isfinite(net->neurons[(size_t)NCG_U * net->count + i])) {
            return ncg_fail(&self->context->error, NEOCOG_ERROR_DATA,
                            "neuron %u diverged, as steps of 1 ms do under inputs of hundreds of "
                            "millivolts; make the weights or the current smaller",
                            i);
        }
        spikes += net->spikes[i];
        rates[i] = (float)(net->spikes[i] * 1e3 / self->steps);
    }
    ncg_classic_add_figure(self->network, "spikes", spikes);
    ncg_classic_add_figure(self->network, "rate_hz", spikes * 1e3 / self->steps / self->neurons);
    ncg_classic_add_figure(self->network, "neurons", self->neurons);
    ncg_classic_add_figure(self->network, "synapses", net->first[net->count]);
    ncg_classic_add_figure(self->network, "simulated_seconds", self->steps / 1e3);
    return NEOCOG_OK;
}

static neocog_status simulate(simulation *self, const neocog_spikes_options *options)
{
    ncg_error *error = &self->context->error;
    double seconds = options->seconds == 0 ? 1 : options->seconds;
    if (!(seconds >= 0.001 && seconds <= MOST_SECONDS)) {
        return ncg_fail(error, NEOCOG_ERROR_LIMIT, "a run lasts from 0.001 to %d seconds, not %g",
                        MOST_SECONDS, seconds);
    }
    self->steps = (int32_t)lrint(seconds * 1000);
    NCG_TRY(ncg_wire_network(self->context, options, &self->arena, &self->net, &self->neurons));
    if (options->keep_synapses && self->net.first[self->net.count] > MOST_KEPT_SYNAPSES) {
        return ncg_fail(error, NEOCOG_ERROR_LIMIT,
                        "no more than %d million synapses can be kept; make the network smaller",
                        MOST_KEPT_SYNAPSES / 1000000);
    }
    NCG_TRY(run(self, options->keep_spikes != 0));
    NCG_TRY(sum_up(self));
    if (options->keep_spikes) {
        ncg_classic_add_copy(self->network, "spikes", (const float *)self->spikes.data,
                             self->spikes.size / sizeof(float[2]), 2, NCG_NOT_SAVED);
    }
    if (options->keep_synapses) {
        keep_synapses(self);
    }
    return NEOCOG_OK;
}

neocog_status neocog_spikes_run(neocog_context *context, const neocog_spikes_options *options,
                                neocog_classic **network)
{
    neocog_spikes_options own;
    ncg_read_options(&own, sizeof own, options);
    NCG_TRY(ncg_classic_begin(context, &ncg_spikes_kind, network));
    simulation self = {context, .network = *network};
    neocog_status status = simulate(&self, &own);
    ncg_buffer_release(&self.spikes);
    ncg_arena_release(&self.arena);
    return ncg_classic_end(context, status, network);
}

neocog_status neocog_spikes_write(neocog_context *context, const neocog_classic *network,
                                  const char *array, const char *path)
{
    size_t rows, columns;
    const float *values = neocog_classic_array(network, array, &rows, &columns);
    if (!values || network->kind != &ncg_spikes_kind || columns < 2) {
        return ncg_fail(
            &context->error, NEOCOG_ERROR_ARGUMENT,
            "%s: there is no `%s` to write; ask a spiking run to keep its spikes or its "
            "synapses",
            path, array);
    }
    ncg_output output;
    NCG_TRY(ncg_output_open(&output, path, &context->error));
    ncg_buffer text = {0};
    ncg_buffer_printf(&text, columns == 2 ? "ms,neuron\n" : "from,to,weight,delay\n");
    for (const float *row = values; row < values + rows * columns; row += columns) {
        ncg_buffer_printf(&text, "%d,%d", (int)row[0], (int)row[1]);
        if (columns > 2) {
            /* In millionths, so that the caller's locale has no say in the point. */
            long weight = lrint(fabs(row[2] * 1e6));
            ncg_buffer_printf(&text, ",%s%ld.%06ld,%d", row[2] < 0 ? "-" : "", weight / 1000000,
                              weight % 1000000, (int)row[3]);
        }
        ncg_buffer_add(&text, "\n", 1);
        if (text.size > 1 << 16) {
            ncg_output_write(&output, text.data, text.size);
            text.size = 0;
        }
    }
    ncg_output_write(&output, text.data, text.size);
    bool complete = !text.failed;
    ncg_buffer_release(&text);
    if (!complete) {
        ncg_output_discard(&output);
        return ncg_fail_memory(&context->error);
    }
    return ncg_finish_output(context, &output);
}

/* The run's end: a raster of some of the neurons, the rate of all, and the first one's voltage. */
static neocog_status plot(neocog_context *context, const neocog_classic *network, const char *path)
{
    enum { SHOWN_STEPS = 1000, SHOWN_NEURONS = 1000 };
    size_t count, steps;
    const float *spikes = neocog_classic_array(network, "spikes", &count, NULL);
    const float *voltage = neocog_classic_array(network, "voltage", &steps, NULL);
    if (!spikes) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "%s: a raster needs the spikes; ask the run to keep them", path);
    }
    double neurons = neocog_classic_figure(network, "neurons");
    size_t shown = NCG_MIN(steps, SHOWN_STEPS);
    int every = (int)ceil(neurons / SHOWN_NEURONS);
    char heading[100];
    snprintf(heading, sizeof heading, "%.0f Izhikevich neuron%s: %.1f spikes a second", neurons,
             neurons > 1 ? "s" : "", neocog_classic_figure(network, "rate_hz"));
    ncg_plot page;
    NCG_TRY(ncg_plot_begin(context, &page, heading, 2, 2));
    ncg_interval time = {(double)(steps - shown), (double)steps};
    ncg_plot_panel(&page, (ncg_axes){every > 1 ? "Spikes of 1,000 of the neurons" : "Spikes",
                                     "ms",
                                     "neuron",
                                     time,
                                     {-0.5, neurons - 0.5},
                                     .columns = 2,
                                     .whole_y = true});
    float rates[SHOWN_STEPS] = {0};
    for (const float *spike = spikes + 2 * count; spike > spikes && spike[-2] > time.least;
         spike -= 2) {
        rates[(size_t)(spike[-2] - time.least) - 1] += (float)(1000 / neurons);
        if ((int)spike[-1] % every == 0) {
            ncg_plot_dot(&page, spike[-2], spike[-1], neurons > 100 ? 1.5 : 4,
                         ncg_ink_colour(NCG_INK));
        }
    }
    const float *lines[] = {rates, voltage + steps - shown};
    for (int k = 0; k < 2; k++) {
        ncg_interval range = ncg_interval_of(lines[k], shown);
        ncg_plot_panel(&page, (ncg_axes){k ? "Neuron 0" : "Mean rate", "ms", k ? "mV" : "Hz", time,
                                         .y = ncg_interval_around(range, range)});
        ncg_plot_line(&page, NULL, lines[k], shown, ncg_ink_colour(NCG_BLUE));
    }
    return ncg_plot_finish(&page, path);
}

const ncg_classic_kind ncg_spikes_kind = {"spikes", .plot = plot};
