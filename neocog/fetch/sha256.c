/* It is written out here because every run that uses a pretrained model needs it, and libcrypto
 * would then be a library that every build needs. */
#include "neocog/fetch/sha256.h"

#include <stdio.h>
#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>
#endif

enum { BLOCK = 64, ROUNDS = 64 };

/* The first 32 bits of the fractions of the cube roots of the first 64 primes. */
static const uint32_t K[ROUNDS] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

static uint32_t rotate(uint32_t x, int bits)
{
    return x >> bits | x << (32 - bits);
}

static void add_block(uint32_t state[8], const uint8_t *block)
{
    uint32_t w[ROUNDS];
    for (int t = 0; t < 16; t++, block += 4) {
        w[t] = (uint32_t)block[0] << 24 | block[1] << 16 | block[2] << 8 | block[3];
    }
    for (int t = 16; t < ROUNDS; t++) {
        w[t] = w[t - 16] + (rotate(w[t - 15], 7) ^ rotate(w[t - 15], 18) ^ w[t - 15] >> 3) +
               w[t - 7] + (rotate(w[t - 2], 17) ^ rotate(w[t - 2], 19) ^ w[t - 2] >> 10);
    }
    uint32_t v[8]; /* the standard's a to h */
    memcpy(v, state, sizeof v);
#pragma GCC unroll 8
    for (int t = 0; t < ROUNDS; t++) {
        uint32_t t1 = v[7] + (rotate(v[4], 6) ^ rotate(v[4], 11) ^ rotate(v[4], 25)) +
                      ((v[4] & v[5]) ^ (~v[4] & v[6])) + K[t] + w[t];
        uint32_t t2 = (rotate(v[0], 2) ^ rotate(v[0], 13) ^ rotate(v[0], 22)) +
                      ((v[0] & v[1]) ^ (v[0] & v[2]) ^ (v[1] & v[2]));
        const uint32_t next[8] = {t1 + t2, v[0], v[1], v[2], v[3] + t1, v[4], v[5], v[6]};
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++) {
            v[i] = next[i];
        }
    }
    for (int i = 0; i < 8; i++) {
        state[i] += v[i];
    }
}

#ifdef __x86_64__
static bool has_sha_instructions(void)
{
    unsigned eax;
    unsigned ebx;
    unsigned ecx;
    unsigned edx;
    return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (ebx & bit_SHA);
}

/* The same, four rounds at a time. The instructions keep the state as (a, b, e, f) and
 * (c, d, g, h), from the highest lane down. */
__attribute__((target("sha,ssse3"))) static void add_block_x86(uint32_t state[8],
                                                               const uint8_t *block)
{
    const __m128i big_endian = _mm_set_epi64x(0x0c0d0e0f08090a0b, 0x0405060700010203);
    __m128i abef = _mm_set_epi32((int)state[0], (int)state[1], (int)state[4], (int)state[5]);
    __m128i cdgh = _mm_set_epi32((int)state[2], (int)state[3], (int)state[6], (int)state[7]);
    __m128i w[ROUNDS / 4];
#pragma GCC unroll 16
    for (int t = 0; t < ROUNDS / 4; t++) {
        if (t < 4) {
            w[t] = _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)block + t), big_endian);
        } else {
            __m128i partial = _mm_add_epi32(_mm_sha256msg1_epu32(w[t - 4], w[t - 3]),
                                            _mm_alignr_epi8(w[t - 1], w[t - 2], 4));
            w[t] = _mm_sha256msg2_epu32(partial, w[t - 1]);
        }
        __m128i sums = _mm_add_epi32(w[t], _mm_loadu_si128((const __m128i *)K + t));
        cdgh = _mm_sha256rnds2_epu32(cdgh, abef, sums);
        abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_srli_si128(sums, 8));
    }
    uint32_t lanes[8];
    _mm_storeu_si128((__m128i *)lanes, abef);
    _mm_storeu_si128((__m128i *)lanes + 1, cdgh);
    static const int lane_of[8] = {3, 2, 7, 6, 1, 0, 5, 4};
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++) {
        state[i] += lanes[lane_of[i]];
    }
}
#else
#define has_sha_instructions() false
#define add_block_x86 add_block
#endif

ncg_sha256 ncg_sha256_start(void)
{
    /* Likewise from the square roots of the first 8 primes. */
    return (ncg_sha256){.state = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f,
                                  0x9b05688c, 0x1f83d9ab, 0x5be0cd19},
                        .plain = !has_sha_instructions()};
}

void ncg_sha256_add(ncg_sha256 *sum, const void *bytes, size_t count)
{
    void (*add)(uint32_t *, const uint8_t *) = add_block_x86;
    if (sum->plain) {
        add = add_block;
    }
    const uint8_t *next = bytes;
    while (count > 0) {
        size_t waiting = sum->count % BLOCK;
        size_t taken = count < BLOCK - waiting ? count : BLOCK - waiting;
        if (taken == BLOCK) {
            add(sum->state, next);
        } else {
            memcpy(sum->waiting + waiting, next, taken);
            if (waiting + taken == BLOCK) {
                add(sum->state, sum->waiting);
            }
        }
        sum->count += taken;
        next += taken;
        count -= taken;
    }
}

ncg_hash ncg_sha256_finish(ncg_sha256 *sum)
{
    /* A one bit, zeros, and the length in bits, to end with a block. */
    uint8_t tail[BLOCK + 8] = {0x80};
    size_t padding = BLOCK - (sum->count + 8) % BLOCK;
    for (size_t i = 0; i < 8; i++) {
        tail[padding + i] = (uint8_t)(sum->count * 8 >> (56 - 8 * i));
    }
    ncg_sha256_add(sum, tail, padding + 8);
    ncg_hash hash;
    for (size_t i = 0; i < 8; i++) {
        snprintf(hash.text + 8 * i, 9, "%08x", sum->state[i]);
    }
    return hash;
}
