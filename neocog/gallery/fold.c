/* The whitening, fitted without one fold of people. The hold-out and the final fit both use it. */
#include <string.h>

#include "neocog/gallery/readout.h"

/* However many pictures one person has, they must not become the mean face. */
enum { MOST_WEIGHT = 5 };

static bool is_held_out(const ncg_subject *subject, int fold)
{
    return fold != NCG_NO_FOLD && subject->fold == fold;
}

static void fill_mean(const ncg_statistics *statistics, int fold, float *mean)
{
    float total = 0;
    for (size_t person = 0; person < statistics->everyone; person++) {
        const ncg_subject *subject = &statistics->subjects[person];
        if (!is_held_out(subject, fold)) {
            float weight = (float)NCG_MIN(subject->pictures, MOST_WEIGHT);
            ncg_add_scaled(mean, weight, ncg_row(statistics->means, person),
                           statistics->means.columns);
            total += weight;
        }
    }
    ncg_scale(mean, 1 / total, statistics->means.columns);
}

neocog_status ncg_fit_without(ncg_whitening *whitening, const ncg_algebra *algebra,
                              const neocog_model *model, const ncg_statistics *statistics, int fold)
{
    *whitening = (ncg_whitening){0};
    ncg_arena scratch = {0};
    bool *unused = NCG_TAKE(&scratch, bool, statistics->residuals.rows);
    if (!unused) {
        return ncg_fail_memory(algebra->error);
    }
    for (size_t row = 0; row < statistics->residuals.rows; row++) {
        unused[row] = is_held_out(
            &statistics->subjects[statistics->portraits[row / statistics->views].person], fold);
    }
    size_t freedom = 0;
    size_t people = 0;
    for (size_t person = 0; person < statistics->everyone; person++) {
        const ncg_subject *subject = &statistics->subjects[person];
        if (!is_held_out(subject, fold)) {
            freedom += subject->sampled > 0 ? subject->sampled * statistics->views - 1 : 0;
            people++;
        }
    }
    const ncg_enrolment *enrolment = &model->network.hierarchy.enrolment;
    neocog_status status = ncg_whitening_fit(whitening, algebra, enrolment, statistics->residuals,
                                             unused, freedom, &(ncg_random){model->seed});
    ncg_arena_release(&scratch);
    NCG_TRY(status);
    fill_mean(statistics, fold, whitening->mean);
    NCG_TRY(ncg_rivals_begin(whitening, people));
    for (size_t person = 0, rival = 0; rival < whitening->rivals.rows; person++) {
        if (!is_held_out(&statistics->subjects[person], fold)) {
            memcpy(ncg_row(whitening->rivals, rival++), ncg_row(statistics->means, person),
                   statistics->means.columns * sizeof(float));
        }
    }
    return ncg_rivals_settle(whitening, enrolment->ridge);
}
