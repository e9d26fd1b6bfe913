/* Downloading a pretrained model into the models' folder. */
#ifndef NCG_FETCH_FETCH_H
#define NCG_FETCH_FETCH_H

#include "neocog/context/context.h"
#include "neocog/fetch/modules/download.h"
#include "neocog/fetch/pretrained.h"

neocog_status ncg_load_downloader(const ncg_downloader **downloader, ncg_error *error);

/* Tries the model's addresses in order, or else only the mirror, until one gives the right bytes.
 * Only then does `path` change. */
neocog_status ncg_download_model(neocog_context *context, const ncg_downloader *downloader,
                                 const ncg_pretrained *model, const char *mirror, const char *path);

#endif
