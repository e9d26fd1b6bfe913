/* Plain loops over the rules that all back ends share, laid out so that the compiler makes vector
 * code of them. */
#include "kernels/classic/cpu/spiking_loops.h"
#include "kernels/classic/cpu/vector/target.h"

#define FLATTENED KERNEL __attribute__((flatten))
#if defined(__clang__)
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)") for
#else
#define INDEPENDENT _Pragma("GCC ivdep") for
#endif

FLATTENED uint32_t integrate(const ncg_spiking_net *net, int32_t step, uint32_t first, uint32_t end,
                             uint32_t *peaking)
{
    enum { DRAWS = NCG_NEURON_GROUP / 4 };
    size_t count = net->count;
    uint64_t seed = net->seed;
    const float *neurons = net->neurons;
    float *v = net->neurons + NCG_V * count;
    float *u = net->neurons + NCG_U * count;
    int32_t *input = net->input + (size_t)step % net->slots * count;
    uint32_t found = 0;
    for (size_t group = first; group < end; group += NCG_NEURON_GROUP) {
        uint32_t bits[NCG_NEURON_GROUP];
        ROLLED (uint32_t lane = 0; lane < DRAWS; lane++) {
            ncg_noise noise = ncg_neuron_noise(seed, step, (uint32_t)group + lane);
            UNROLLED (int word = 0; word < 4; word++) {
                bits[word * DRAWS + lane] = noise.bits[word];
            }
        }
        int peaks = 0;
        INDEPENDENT (size_t k = 0; k < NCG_NEURON_GROUP; k++) {
            float own_v = v[group + k];
            float own_u = u[group + k];
            ncg_integrate(neurons, count, group + k, input[group + k], bits[k], &own_v, &own_u);
            v[group + k] = own_v;
            u[group + k] = own_u;
            input[group + k] = 0;
            peaks += own_v >= NCG_PEAK_MILLIVOLTS;
        }
        for (size_t i = group; peaks > 0; i++) {
            if (v[i] >= NCG_PEAK_MILLIVOLTS) {
                peaking[found++] = (uint32_t)i;
                peaks--;
            }
        }
    }
    return found;
}

/* Each loop is written twice, so that the count of planes is a constant in it. */
FLATTENED void smooth(ncg_cell_grid grid, const float *levels, float reach, int first,
                      float *smoother)
{
    if (grid.planes == 1) {
        INDEPENDENT (int cell = first; cell < first + grid.width; cell++) {
            ncg_smooth_cell(grid, 1, levels, reach, cell, smoother);
        }
        return;
    }
    INDEPENDENT (int cell = first; cell < first + grid.width; cell++) {
        ncg_smooth_cell(grid, 3, levels, reach, cell, smoother);
    }
}

FLATTENED void couple(ncg_cell_grid grid, const float *levels, float reach, int first,
                      uint64_t *weights)
{
    if (grid.planes == 1) {
        INDEPENDENT (int cell = first; cell < first + grid.width; cell++) {
            weights[cell] = ncg_cell_weights(grid, 1, levels, reach, cell);
        }
        return;
    }
    INDEPENDENT (int cell = first; cell < first + grid.width; cell++) {
        weights[cell] = ncg_cell_weights(grid, 3, levels, reach, cell);
    }
}

const ncg_spiking_loops FOR_ISA(ncg_spiking_loops) = {integrate, smooth, couple};
