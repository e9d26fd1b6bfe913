/* What lies among people's folders and pictures without being either. */
#ifndef NCG_DATASET_CLUTTER_H
#define NCG_DATASET_CLUTTER_H

#include <stdbool.h>

/* Hidden files, and the bins, snapshots and thumbnails of desktops and file servers. */
bool ncg_is_clutter(const char *name);
/* Is any name in a relative path clutter? */
bool ncg_leads_through_clutter(const char *path);

#endif
