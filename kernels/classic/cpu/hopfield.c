#include "kernels/classic/hopfield.h"

#include "kernels/classic/cpu/loops.h"

NCG_DECLARE_LOOPS(ncg_hopfield_backend, ncg_hopfield);

static neocog_status invert(const ncg_hopfield_net *net, const ncg_settings *settings,
                            float *mixing, ncg_error *error)
{
    return NCG_LOOPS_FOR(ncg_hopfield, settings->isa)->invert(net, settings, mixing, error);
}

static neocog_status recall(const ncg_hopfield_job *job, const ncg_settings *settings,
                            ncg_error *error)
{
    return NCG_LOOPS_FOR(ncg_hopfield, settings->isa)->recall(job, settings, error);
}

const ncg_hopfield_backend ncg_hopfield_cpu = {invert, recall};
