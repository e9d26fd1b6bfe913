/* Real48    byte 0 is the exponent e, and 0 means zero; then 39 bits of fraction f and the sign:
 *           ±1.f × 2^(e − 129)
 * Extended  64 bits of mantissa m with its leading bit, 15 of exponent e and the sign:
 *           ±m × 2^(e − 16383 − 63); e = 32767 is an infinity or a NaN */
#include "neocog/store/real.h"

#include <math.h>
#include <string.h>

enum { REAL48_BIAS = 129, REAL48_BITS = 39, EXTENDED_BIAS = 16383, EXTENDED_BITS = 63 };

double ncg_real_decode(neocog_real real, const uint8_t *bytes)
{
    uint64_t mantissa = 0;
    switch (real) {
    case NEOCOG_SINGLE: {
        float value;
        memcpy(&value, bytes, sizeof value);
        return value;
    }
    case NEOCOG_DOUBLE: {
        double value;
        memcpy(&value, bytes, sizeof value);
        return value;
    }
    case NEOCOG_REAL48: {
        memcpy(&mantissa, bytes + 1, 5);
        mantissa |= UINT64_C(1) << REAL48_BITS;
        double size = bytes[0] ? ldexp((double)mantissa, bytes[0] - REAL48_BIAS - REAL48_BITS) : 0;
        return bytes[5] & 0x80 ? -size : size;
    }
    case NEOCOG_EXTENDED: {
        memcpy(&mantissa, bytes, 8);
        int exponent = bytes[8] | (bytes[9] & 0x7f) << 8;
        double size = ldexp((double)mantissa, exponent - EXTENDED_BIAS - EXTENDED_BITS);
        if (exponent == 0x7fff) {
            return NAN;
        }
        return bytes[9] & 0x80 ? -size : size;
    }
    }
    return NAN;
}

void ncg_real_encode(neocog_real real, float value, uint8_t *bytes)
{
    int exponent;
    double fraction = frexp(fabs((double)value), &exponent); /* from ½ to 1 */
    uint8_t sign = value < 0 ? 0x80 : 0;
    memset(bytes, 0, real);
    if (real == NEOCOG_SINGLE) {
        memcpy(bytes, &value, sizeof value);
    } else if (real == NEOCOG_DOUBLE) {
        memcpy(bytes, &(double){value}, sizeof(double));
    } else if (real == NEOCOG_REAL48 && value != 0 && exponent - 1 + REAL48_BIAS > 0) {
        memcpy(bytes + 1, &(uint64_t){(uint64_t)ldexp(fraction, REAL48_BITS + 1)}, 5);
        bytes[0] = (uint8_t)(exponent - 1 + REAL48_BIAS);
        bytes[5] = (uint8_t)((bytes[5] & 0x7f) | sign);
    } else if (real == NEOCOG_EXTENDED && value != 0) {
        memcpy(bytes, &(uint64_t){(uint64_t)ldexp(fraction, EXTENDED_BITS + 1)}, 8);
        int biased = exponent - 1 + EXTENDED_BIAS;
        bytes[8] = (uint8_t)biased;
        bytes[9] = (uint8_t)(biased >> 8 | sign);
    }
}
