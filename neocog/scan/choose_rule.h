/* Deciding, once for a call, how its pictures are cropped. */
#ifndef NCG_SCAN_CHOOSE_RULE_H
#define NCG_SCAN_CHOOSE_RULE_H

#include "neocog/face/cropper.h"
#include "neocog/scan/feed.h"

/* Goes by the options, then by their model or else by `wanted` (see pipeline.h), then by a few of
 * the previewed pictures. The rule may point into the preview's arena. `remembered`, unless NULL,
 * receives what a model should keep. */
neocog_status ncg_choose_rule(neocog_context *context, const neocog_read_options *options,
                              const ncg_cropping *wanted, ncg_preview *preview, ncg_crop_rule *rule,
                              ncg_cropping *remembered);

#endif
