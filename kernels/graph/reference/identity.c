/* Identity, and Dropout, which does nothing once training is over. */
#include "kernels/graph/reference/rules.h"

neocog_status ncg_identity_rule(ncg_call *call)
{
    call->result = call->inputs[0];
    return NEOCOG_OK;
}

neocog_status ncg_dropout_rule(ncg_call *call)
{
    ncg_numbers training;
    NCG_TRY(ncg_numbers_of(call, "training_mode", 2, &training));
    if (training.at[0] != 0) {
        return ncg_unsupported(call, "it is set for training, not for inference");
    }
    return ncg_identity_rule(call);
}
