/* The fused route for a contrast layer and one wide subtractive stage, in the shape of `robust`.
 *
 *   features.cu   pixels → contrast, V, S, C, mix: one kernel, and only its end leaves the chip
 *                 (its steps are in contrast.cuh, row_pass.cuh and mix.cuh)
 *   project.cu    the features times the read-out's rows
 *
 * A row of S-cells is cut into a left and a right half of 32, and a half reaches 8 columns of
 * C-cells: 0 to 7, or 2 to 9. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CUDA_FUSED_SUBTRACTIVE_CUH
#define NCG_KERNELS_NEOCOGNITRON_CUDA_FUSED_SUBTRACTIVE_CUH

#include "kernels/device/tensor.cuh"
#include "kernels/neocognitron/cuda/route.cuh"

namespace ncg::subtractive
{

constexpr int WINDOW = 7;
constexpr int TILES = 6, PLANES = 16 * TILES;
constexpr int HALF = 32, ROW_SLOTS = 2 * HALF;
constexpr int BANDS = ROW_SLOTS / 16;
constexpr int C_SIDE = 10, C_AREA = C_SIDE * C_SIDE;
constexpr int RIGHT_SHIFT = C_SIDE - 8;
constexpr int OPEN_ROWS = 5; /* of C-cells, that one row of S-cells may reach */

/* p and the pool's weights are multiplied by these, to keep them clear of fp16's subnormals. */
constexpr float TONE_SCALE = 128;
constexpr float POOL_HEADROOM = 16384;

/* A half's column c is column c / 4 of the B operand for tile c % 4. So lane t's sums are columns
 * 8t to 8t + 7, and this is the one that it holds as element `which` of a tile. */
__host__ __device__ constexpr int half_column(int t, int tile, int which)
{
    return 8 * t + 4 * which + tile;
}

constexpr int BLUR_WORDS = BANDS * BANDS * WARP;

/* The weights are scaled into fp16's range, and Output::gain undoes all of that. */
struct Stage {
    const float *tones;                      /* [256]: p of each grey level */
    const uint4 *surround, *spread, *window; /* as Blur takes them: one array, in this order */
    float floor;

    const uint4 *a; /* [tile][pair of window columns]; k is 8·column + row */
    float inhibition, softness;

    const uint4 *across; /* [half][lane]: the pool's B operand, a register for each tile */
    const float *down;   /* [C_SIDE + OPEN_ROWS][ROW_SLOTS] */
    uint8_t first_row[C_SIDE], end_row[C_SIDE];
};

/* The last layer, as a mix. That of a pool is the identity. */
struct Output {
    const uint4 *mix; /* [tile of 16 planes][step] */
    int planes;
    float gain;
};

/* Either `cells` is set, or the others are. */
struct Arrays {
    float *cells;
    __half *features; /* u − mean, as [face][pitch] */
    float *products;
};

/* Notes a failure in the constants, and says whether the code is Hopper's own. */
bool set_up_features(Constants &constants);
void set_up_projection(Constants &constants);

/* What takes a face: a block, or else for each row of C-cells a block or a cluster of TILES blocks.
 * Each of those rows then sets a part of |f|². */
enum class Sharing { WHOLE, SPREAD, CLUSTERED };

void launch_features(const Stage &stage, const Output &output, const Readout &readout,
                     const Arrays &arrays, const Batch &batch, Sharing sharing);
void launch_projection(const Readout &readout, const Arrays &arrays, const Batch &batch,
                       bool early);

} // namespace ncg::subtractive
#endif
