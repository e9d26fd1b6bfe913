/* How a filter learns: the keys of each rule. The rules are in neocog/train/. */
#ifndef NCG_NETWORK_LEARNING_H
#define NCG_NETWORK_LEARNING_H

#include "neocog/network/description.h"

typedef enum {
    NCG_LEARN_NOTHING, /* the weights are random, or fixed */
    NCG_LEARN_SEED_CELLS,
    NCG_LEARN_WHITENED_WINDOWS,
    NCG_LEARN_COMPETITION,
    NCG_LEARN_IMPRINT
} ncg_rule_kind;

/* The chapter's rule, for divisive S-cells. */
typedef struct {
    float rate;       /* q */
    bool centre_only; /* learn from the centre column alone */
    float active; /* the share of cells that the recognition θ leaves answering; 0 if θ is fixed */
} ncg_seed_cells;

/* Competition among windows drawn at random, and `whitened-windows`, which is one form of it. With
 * no samples, the planes learn nothing and keep random weights. */
typedef struct {
    int samples, rounds;
    float ridge; /* of the whitening; 0 for none */
    bool labels; /* each plane belongs to a class */
} ncg_competition;

typedef struct {
    ncg_rule_kind kind;
    bool grows;  /* `planes` is the most that it may make */
    float theta; /* while it learns, if it grows; else 0 */
    union {
        ncg_seed_cells seed_cells;
        ncg_competition competition;
        int scale; /* for imprinting: where patches are cut, from 1; 0 for every scale */
    };
} ncg_learning;

/* What the filter's section has said so far. */
typedef struct {
    const char *output; /* as it is spelled */
    size_t connections; /* of a cell */
    int scales;         /* of the level below */
    int groups;         /* sizes of window */
    bool has_theta;     /* `theta` fixes the θ for recognising */
    bool planned;
} ncg_learner;

/* Whether a key, or its value, is one that the plan's rules do not know. */
bool ncg_learning_needs_graph(const ncg_description_entry *entry);

/* Reads `learning`, and that rule's keys. */
void ncg_read_learning(ncg_description *description, ncg_learner learner, ncg_learning *learning);

#endif
