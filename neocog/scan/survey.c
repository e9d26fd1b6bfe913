#include "neocog/scan/survey.h"

#include "neocog/context.h"

neocog_status ncg_choose_rule(neocog_context *context, const neocog_read_options *options,
                              ncg_preview *preview, ncg_crop_rule *rule, ncg_cropping *remembered)
{
    (void)preview;
    if (options->faces == NEOCOG_FACES_DETECT || options->detector) {
        return ncg_fail(&context->error, NEOCOG_ERROR_UNSUPPORTED,
                        "this build has no face detector; give crops");
    }
    rule->cropping.mode = NEOCOG_FACES_WHOLE;
    if (remembered) {
        *remembered = rule->cropping;
    }
    return NEOCOG_OK;
}
