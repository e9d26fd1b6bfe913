/* Making a spiking network: Izhikevich's random cortex, or what tables describe. */
#ifndef NCG_CLASSIC_WIRING_H
#define NCG_CLASSIC_WIRING_H

#include "kernels/classic/spikes.h"
#include "neocog/table/table.h"

/* The arrays lie in the arena. `*neurons` is their number without the padding. */
neocog_status ncg_wire_network(neocog_context *context, const neocog_spikes_options *options,
                               ncg_arena *arena, ncg_spiking_net *net, uint32_t *neurons);

#endif
