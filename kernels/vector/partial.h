/* Loads and stores for the end of a row. Include this after an instruction set's header. */
#ifndef NCG_KERNELS_VECTOR_PARTIAL_H
#define NCG_KERNELS_VECTOR_PARTIAL_H

/* `count` lanes, or all of them if it is more. */
INLINE vector load_some(const float *from, int count)
{
    return count >= LANES ? load(from) : load_first(from, count);
}

INLINE void store_some(float *to, vector value, int count)
{
    if (count >= LANES) {
        store(to, value);
    } else {
        store_first(to, value, count);
    }
}

#endif
