/* How the pictures of one call are cropped, which all its threads share. */
#ifndef NCG_FACE_RULE_H
#define NCG_FACE_RULE_H

#include "neocog/face/faces.h"
#include "neocog/face/search.h"
#include "neocog/picture/budget.h"

/* By its longer side: where crops are expected, a small picture is one, and a middling picture of
 * about their shape is one if it shows no face, since detectors miss faces that are cut close. */
enum { NCG_SMALL_SIDE = 128, NCG_MIDDLING_SIDE = 512 };

/* The default `min_face` of a picture that is neither very small nor large. */
enum { NCG_USUAL_MIN_FACE = 40 };

typedef struct {
    /* In mode AUTO the pictures are expected to be crops, and only the others are searched. */
    ncg_cropping cropping;
    neocog_crops examples; /* if there are any, a face that is found is framed as these are */
    bool alternatives;     /* and then in a few other ways, for the network to choose from */
    ncg_budget budget;

    pthread_mutex_t mutex;
    bool yunet_sought;
    neocog_graph *yunet; /* NULL if the detector is OpenCV's */
    ncg_region framing;  /* of no width until it is known */
} ncg_crop_rule;

#define NCG_CROP_RULE_INIT                                                                         \
    ((ncg_crop_rule){.budget = NCG_BUDGET_INIT, .mutex = PTHREAD_MUTEX_INITIALIZER})

void ncg_rule_release(ncg_crop_rule *rule);

/* Does nothing if it is open. `context` is that of the detector's thread. */
neocog_status ncg_rule_open_detector(ncg_crop_rule *rule, neocog_context *context,
                                     ncg_detector *detector, ncg_error *error);

/* These are about an upright picture of the given size. */
bool ncg_rule_takes_whole(const ncg_crop_rule *rule, int width, int height);
/* If so, it is taken whole when it shows no face. */
bool ncg_rule_shaped_as_crop(const ncg_crop_rule *rule, int width, int height);
double ncg_rule_min_face(const ncg_crop_rule *rule, int width, int height);
/* How many times smaller it may be made, if its smallest face is to keep `pixels`. */
int ncg_rule_reduction(const ncg_crop_rule *rule, int width, int height, int pixels);

/* The region of a crop within its face's square. It may use the detector, which is open. */
neocog_status ncg_rule_framing(ncg_crop_rule *rule, ncg_detector *detector, ncg_region *framing,
                               ncg_error *error);

#endif
