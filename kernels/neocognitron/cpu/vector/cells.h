/* What is done to each cell by itself. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CPU_VECTOR_CELLS_H
#define NCG_KERNELS_NEOCOGNITRON_CPU_VECTOR_CELLS_H

KERNEL void respond(const ncg_response *response, float *sums, const float *v, int cells)
{
    const ncg_response r = *response;
    for (int plane = 0; plane < r.pitch; plane += LANES) {
        vector gain = load(r.gain + plane);
        vector threshold = -load(r.threshold + plane);
        vector slope = load(r.slope + plane);
        float *cell = sums + plane;
        for (int i = 0; i < cells; i++, cell += r.pitch) {
            vector excess = rectify(multiply_add(threshold, splat(v[i]), load(cell)));
            vector s = gain * excess / multiply_add(slope, splat(v[i]), splat(r.base));
            store(cell, r.squared ? s * s : s);
        }
    }
}

KERNEL void energy(const float *x, int cells, int pitch, float *energies)
{
    if (pitch == 1) {
        for (int i = 0; i < cells; i++) {
            energies[i] = x[i] * x[i];
        }
        return;
    }
    for (int i = 0; i < cells; i++, x += pitch) {
        vector sum = splat(0);
        for (int plane = 0; plane < pitch; plane += LANES) {
            sum = multiply_add(load(x + plane), load(x + plane), sum);
        }
        energies[i] = sum_lanes(sum);
    }
}

KERNEL void butterfly(float *p, float *q, int width)
{
    for (int i = 0; i < width; i += LANES) {
        vector difference = load(p + i) - load(q + i);
        store(p + i, load(p + i) + load(q + i));
        store(q + i, difference);
    }
}

KERNEL void add(float *sum, const float *p, float sign, const float *q, int width)
{
    for (int i = 0; i < width; i += LANES) {
        store(sum + i, multiply_add(splat(sign), load(q + i), load(p + i)));
    }
}

KERNEL void saturate(float *z, int width)
{
    for (int i = 0; i < width; i += LANES) {
        store(z + i, load(z + i) / (load(z + i) + 1));
    }
}

KERNEL void root(float *z, int width)
{
    for (int i = 0; i < width; i += LANES) {
        store(z + i, square_root(load(z + i)));
    }
}

#endif
