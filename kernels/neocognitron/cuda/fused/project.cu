/* The cosine read-out's dot products: each face's features with each row of the basis and of the
 * templates. It reads features[face][pitch] and matrix[row][pitch] in fp16, and writes
 * products[face][row] in fp32.
 *
 * For many faces this is a tiled product on tensor cores. A block takes 128 faces by 64 rows,
 * and copies the next steps of both into shared memory while it multiplies the present one. For
 * a few faces, a block takes one row and multiplies it with each face in turn. */
#include "kernels/neocognitron/cuda/fused/subtractive.cuh"

namespace ncg::subtractive
{

constexpr int THREADS = 128;
constexpr int TILE_FACES = 128, TILE_ROWS = 64;
constexpr int STEP_WORDS = FEATURE_ALIGNMENT / 8; /* of eight halves */
constexpr int DEPTH = 3;                          /* steps in flight */

/* A step of the faces and then of the rows. A line's words are permuted, for the banks' sake. */
struct SharedTile {
    uint4 words[TILE_FACES + TILE_ROWS][STEP_WORDS];

    __device__ uint4 *at(int line, int word)
    {
        return &words[line][word ^ line % STEP_WORDS];
    }
};

struct Operands {
    const uint4 *features, *matrix;
    int faces, rows, words;

    __device__ void fetch(SharedTile &staged, int step) const
    {
        int word = threadIdx.x % STEP_WORDS;
#pragma unroll
        for (int first = 0; first < TILE_FACES + TILE_ROWS; first += THREADS / STEP_WORDS) {
            int line = first + threadIdx.x / STEP_WORDS;
            size_t index = first < TILE_FACES
                               ? min(blockIdx.x * TILE_FACES + line, faces - 1)
                               : min(blockIdx.y * TILE_ROWS + line - TILE_FACES, rows - 1);
            const uint4 *from = (first < TILE_FACES ? features : matrix) + index * words;
            if (step * STEP_WORDS < words) {
                start_copy(staged.at(line, word), from + step * STEP_WORDS + word);
            }
        }
        end_copy_group();
    }
};

/* A warp takes 32 faces by all of the tile's rows. */
using TileSums = float4[2][TILE_ROWS / 8];

__device__ static void multiply(SharedTile &staged, TilePosition position, TileSums &sums)
{
#pragma unroll
    for (int word = 0; word < STEP_WORDS; word += 2) {
        int face = 32 * position.warp + position.lane % 16;
        const uint4 faces[] = {load_pieces(staged.at(face, word + position.lane / 16)),
                               load_pieces(staged.at(face + 16, word + position.lane / 16))};
#pragma unroll
        for (int tile = 0; tile < TILE_ROWS / 8; tile += 2) {
            int line = TILE_FACES + 8 * (tile + position.lane / 16) + position.lane % 8;
            uint4 rows = load_pieces(staged.at(line, word + position.lane / 8 % 2));
#pragma unroll
            for (int i = 0; i < 2; i++) {
                sums[i][tile] = mma(faces[i], {rows.x, rows.y}, sums[i][tile]);
                sums[i][tile + 1] = mma(faces[i], {rows.z, rows.w}, sums[i][tile + 1]);
            }
        }
    }
}

__global__ static void __launch_bounds__(THREADS, 3)
    project_tiles(const Operands operands, float *products, int pitch)
{
    auto &tiles = shared_as<SharedTile[DEPTH]>();
    TilePosition position;
    TileSums sums = {};
#pragma unroll 1
    for (int step = 1 - DEPTH; step * STEP_WORDS < operands.words; step++) {
        await_copies<DEPTH - 2>();
        __syncthreads();
        operands.fetch(tiles[(step + DEPTH - 1) % DEPTH], step + DEPTH - 1);
        if (step >= 0) {
            multiply(tiles[step % DEPTH], position, sums);
        }
    }
#pragma unroll
    for (int i = 0; i < 2 * TILE_ROWS / 8; i++) {
        float4 four = sums[i % 2][i / 2];
        const float values[] = {four.x, four.y, four.z, four.w};
#pragma unroll
        for (int k = 0; k < 4; k++) {
            int face =
                blockIdx.x * TILE_FACES + 32 * position.warp + i % 2 * 16 + k / 2 * 8 + position.g;
            int row = blockIdx.y * TILE_ROWS + i / 2 * 8 + 2 * position.t + k % 2;
            if (face < operands.faces && row < operands.rows) {
                products[(size_t)face * pitch + row] = values[k];
            }
        }
    }
}

/* For few faces: a block for each row, which it fetches while it waits for the features. */
__global__ static void __launch_bounds__(THREADS)
    project_rows(const Operands operands, float *products, int pitch)
{
    constexpr int ROUNDS = divide_up(PLANES * C_AREA / 8, THREADS);
    admit_next_kernel();
    auto load = [&](const uint4 *lines, size_t line, int round) {
        int word = round * THREADS + threadIdx.x;
        return word < operands.words ? lines[line * operands.words + word] : uint4{};
    };
    uint4 row[ROUNDS];
#pragma unroll
    for (int round = 0; round < ROUNDS; round++) {
        row[round] = load(operands.matrix, blockIdx.x, round);
    }
    await_previous_kernel();
    for (int face = 0; face < operands.faces; face++) {
        uint4 f[ROUNDS];
#pragma unroll
        for (int round = 0; round < ROUNDS; round++) {
            f[round] = load(operands.features, face, round);
        }
        float sum = 0;
#pragma unroll
        for (int round = 0; round < ROUNDS && round * THREADS < operands.words; round++) {
            sum += add_products(row[round], f[round], 0);
        }
        sum = sum_block(sum);
        if (threadIdx.x == 0) {
            products[(size_t)face * pitch + blockIdx.x] = sum;
        }
    }
}

void set_up_projection(Constants &constants)
{
    constants.note(allow_shared(project_tiles, DEPTH * sizeof(SharedTile)));
}

void launch_projection(const Readout &readout, const Arrays &arrays, const Batch &batch, bool early)
{
    Operands operands = {reinterpret_cast<const uint4 *>(arrays.features),
                         reinterpret_cast<const uint4 *>(readout.matrix), batch.count, readout.rows,
                         readout.pitch / 8};
    if (readout.rows == 0) {
        return;
    }
    bool few = batch.count == 1 || (batch.count <= 24 && batch.count * readout.rows <= 16384);
    if (few && !batch.batch_invariant) {
        Launch{readout.rows, THREADS, 0, batch.stream,
               early}(project_rows, operands, arrays.products, products_pitch(readout));
    } else {
        dim3 grid(divide_up(batch.count, TILE_FACES), divide_up(readout.rows, TILE_ROWS));
        Launch{grid, THREADS, DEPTH * sizeof(SharedTile),
               batch.stream}(project_tiles, operands, arrays.products, products_pitch(readout));
    }
}

} // namespace ncg::subtractive
