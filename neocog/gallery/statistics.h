/* The features that a cosine read-out is fitted to: everyone's mean, and the views of a sample. */
#ifndef NCG_GALLERY_STATISTICS_H
#define NCG_GALLERY_STATISTICS_H

#include "neocog/algebra/algebra.h"
#include "neocog/model/extractor.h"
#include "neocog/model/model.h"

enum {
    NCG_FOLDS = 5,
    NCG_NO_FOLD = -1,
    NCG_FEW_PEOPLE = 16, /* fewer than this are joined by decoys */
    NCG_DECOYS = 10,
    NCG_PAIR_DISTORTIONS = 8,
};

typedef struct {
    const uint8_t *crop;
    int32_t person;
    uint32_t picture; /* among the model's pictures and then its background; 0 for a decoy's */
} ncg_portrait;

typedef struct {
    int fold;        /* in which they are held out */
    size_t pictures; /* all that they have */
    size_t sampled;
    bool doubtful; /* all their pictures are: they count neither as a stranger nor as a candidate */
} ncg_subject;

/* People are numbered: the enrolled, then the background, then the decoys. After any failure too,
 * release `arena`. */
typedef struct {
    ncg_arena arena;
    size_t enrolled, real, everyone;
    ncg_subject *subjects; /* [everyone] */
    ncg_matrix means;      /* [everyone][features] */
    size_t views;          /* of each picture */
    size_t sampled;
    ncg_portrait *portraits; /* the sample first, one person after another */
    ncg_matrix residuals;    /* [sampled × views][features]: each view less its person's mean */
    size_t paired;           /* the first so many portraits also have a row below */
    ncg_matrix distorted;    /* the mean features of each under NCG_PAIR_DISTORTIONS distortions */
} ncg_statistics;

/* Of the model's people and background, through its network. Pictures marked in `doubtful`, which
 * may be NULL, are left out, unless their person has no other. */
neocog_status ncg_gather_statistics(neocog_context *context, const neocog_model *model,
                                    const bool *doubtful, ncg_statistics *statistics);

/* The mean features of the views of one of the model's people. */
neocog_status ncg_measure_person(neocog_context *context, const neocog_model *model,
                                 ncg_extractor *extractor, int32_t person, float *mean);

#endif
