/* Stands in for this folder in a build without nvcc. ncg_choose_classic_form() never picks these.
 */
#include "kernels/classic/mlp.h"

const ncg_mlp_backend ncg_mlp_cuda = {0};
