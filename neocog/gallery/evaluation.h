/* An evaluation, as its report sees it. */
#ifndef NCG_GALLERY_EVALUATION_H
#define NCG_GALLERY_EVALUATION_H

#include "base/memory.h"
#include "neocog/neocog.h"

/* Best scores from -1 to 1 are counted in bins of a thousandth; others, in the outermost. */
enum { NCG_BINS_PER_UNIT = 1000, NCG_BINS = 2 * NCG_BINS_PER_UNIT, NCG_MAX_MISTAKES = 5000 };

typedef enum { NCG_RIGHT_FIRST, NCG_WRONG_FIRST, NCG_STRANGER, NCG_OUTCOMES } ncg_outcome;

/* A known person whose best candidate was another, or a stranger who got a name. */
typedef struct {
    const uint8_t *crop;
    const char *file, *label;
    int32_t taken_for;
    float score;
    bool named, stranger;
} ncg_mistake;

struct neocog_evaluation {
    const neocog_model *model;
    neocog_match_options match;
    bool keep_mistakes;

    neocog_tally total;
    neocog_tally *people;
    size_t scores[NCG_OUTCOMES][NCG_BINS];

    void *confusion_tree;  /* for tsearch(): each neocog_confusion, by its two people */
    ncg_buffer confusions; /* pointers to the same */
    ncg_buffer mistakes;   /* ncg_mistake */
    size_t mistake_count;  /* kept or not */
    ncg_arena arena;
};

/* NULL if `person` was never taken for the other. */
const neocog_confusion *ncg_find_confusion(const neocog_evaluation *evaluation, int32_t person,
                                           int32_t taken_for);

#endif
