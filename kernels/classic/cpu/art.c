#include "kernels/classic/art.h"

#include "kernels/classic/cpu/loops.h"

NCG_DECLARE_LOOPS(ncg_art_backend, ncg_art);

static neocog_status run(const ncg_art_job *job, const ncg_settings *settings, ncg_error *error)
{
    return NCG_LOOPS_FOR(ncg_art, settings->isa)->run(job, settings, error);
}

const ncg_art_backend ncg_art_cpu = {run};
