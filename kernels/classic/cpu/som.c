#include "kernels/classic/som.h"

#include "kernels/classic/cpu/loops.h"

NCG_DECLARE_LOOPS(ncg_som_backend, ncg_som);

static neocog_status run(const ncg_som_job *job, const ncg_settings *settings, ncg_error *error)
{
    return NCG_LOOPS_FOR(ncg_som, settings->isa)->run(job, settings, error);
}

const ncg_som_backend ncg_som_cpu = {run};
