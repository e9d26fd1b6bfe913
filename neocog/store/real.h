/* Pascal's four real types, little-endian, to and from bytes. */
#ifndef NCG_STORE_REAL_H
#define NCG_STORE_REAL_H

#include "neocog/neocog.h"

double ncg_real_decode(neocog_real real, const uint8_t *bytes);
/* Of a finite value. It is exact, except that Real48 has no subnormals and ends below 2¹²⁷. */
void ncg_real_encode(neocog_real real, float value, uint8_t *bytes);

#endif
