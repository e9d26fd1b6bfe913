/* Choosing among the three forms that each classic network has. */
#ifndef NCG_CONTEXT_FORM_H
#define NCG_CONTEXT_FORM_H

#include "neocog/context/context.h"

typedef enum { NCG_FORM_REFERENCE, NCG_FORM_CPU, NCG_FORM_CUDA, NCG_FORMS } ncg_classic_form;

/* The form that the setting `backend` names. For `auto`, it is the one that would end soonest,
 * given the seconds that the work takes on one core and on a GPU. The form can run here: for CUDA,
 * the GPU has been started. */
neocog_status ncg_choose_classic_form(neocog_context *context, double core_seconds,
                                      double gpu_seconds, ncg_classic_form *form);

#endif
