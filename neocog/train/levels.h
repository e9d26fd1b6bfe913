/* The learning rules of a hierarchy that runs on the graph. */
#ifndef NCG_TRAIN_LEVELS_H
#define NCG_TRAIN_LEVELS_H

#include "base/random.h"
#include "neocog/context/context.h"
#include "neocog/face/faces.h"
#include "neocog/network/hierarchy.h"

/* Gives a filter its weights by the rule that it names. The levels below it have learned. */
neocog_status ncg_learn_level(neocog_context *context, ncg_hierarchy *hierarchy, int level,
                              const neocog_faces *pictures, ncg_random *random);

neocog_status ncg_imprint(neocog_context *context, ncg_hierarchy *hierarchy, int level,
                          const neocog_faces *pictures, ncg_random *random);

#endif
