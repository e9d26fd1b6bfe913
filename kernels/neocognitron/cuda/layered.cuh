/* What the two fp32 routes share: every layer has its own array, as [face][plane][row][column]. */
#ifndef NCG_KERNELS_NEOCOGNITRON_CUDA_LAYERED_CUH
#define NCG_KERNELS_NEOCOGNITRON_CUDA_LAYERED_CUH

#include "kernels/neocognitron/cuda/route.cuh"

namespace ncg
{

/* An S-cell from its Σ a·x and its V-cell. */
__device__ inline float cell_s(const ncg_filter &filter, int plane, float sum, float v)
{
    if (filter.output == NCG_FILTER_SUBTRACTIVE) {
        return fmaxf(sum - filter.inhibition * v, 0) / (v + filter.softness);
    }
    float theta = filter.theta[plane];
    float inhibition = theta * filter.b[plane] * v;
    return theta / (1 - theta) * (fmaxf(sum - inhibition, 0) / (1 + inhibition));
}

/* What connection (i, j) adds to the C-cell at (row, column). */
__device__ inline float pool_term(const ncg_layer &layer, int row, int column, int i, int j,
                                  float s)
{
    const ncg_pool &pool = layer.pool;
    int size = layer.window;
    float d =
        pool.d ? pool.d[i * size + j] : pool.axis[row * size + i] * pool.axis[column * size + j];
    return pool.output == NCG_POOL_RMS ? d * s * s : d * s;
}

__device__ inline float cell_c(const ncg_pool &pool, float sum)
{
    float z = fmaxf(sum, 0);
    return pool.output == NCG_POOL_RMS ? sqrtf(z) : z / (1 + z);
}

__device__ inline bool inside(int row, int column, int side)
{
    return (unsigned)row < (unsigned)side && (unsigned)column < (unsigned)side;
}

/* Kahan's summation. A divisive S-cell magnifies the error of its sums by θ/(1−θ). */
struct CompensatedSum {
    float total = 0, lost = 0;

    __device__ void add(float term)
    {
        float corrected = term - lost;
        float next = total + corrected;
        lost = (next - total) - corrected;
        total = next;
    }
};

class LayeredRoute : public Route
{
  public:
    explicit LayeredRoute(const Setting &setting);
    bool reaches(int layer) const override;
    int best_batch() const override;
    const float *lay_out_memory(Arena &scratch, int count, int layer) override;

  protected:
    Setting setting;
    ncg_layer layers[NCG_MAX_LAYERS]; /* the plan's, pointing to arrays on the GPU */
    float *cells[NCG_MAX_LAYERS] = {};

    int last_layer(int target) const;
    void launch_input(const Batch &batch) const;
    void launch_readout(const Batch &batch) const;

  private:
    float *products = nullptr;
};

} // namespace ncg
#endif
