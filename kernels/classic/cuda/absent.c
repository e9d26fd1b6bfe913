/* Stands in for this folder in a build without nvcc. ncg_choose_classic_form() never picks these.
 */
#include "kernels/classic/art.h"
#include "kernels/classic/hopfield.h"
#include "kernels/classic/mlp.h"
#include "kernels/classic/segment.h"
#include "kernels/classic/som.h"
#include "kernels/classic/spikes.h"

const ncg_mlp_backend ncg_mlp_cuda = {0};
const ncg_spiking_backend ncg_spikes_cuda = {0};
ncg_segmenter *const ncg_segment_cuda = NULL;
const ncg_som_backend ncg_som_cuda = {0};
const ncg_art_backend ncg_art_cuda = {0};
const ncg_hopfield_backend ncg_hopfield_cuda = {0};
