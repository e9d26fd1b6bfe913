/* The folders that an album remembers, and how their files differ from those that it has. */
#ifndef NCG_ALBUM_FOLDERS_H
#define NCG_ALBUM_FOLDERS_H

#include "neocog/album/inventory.h"

/* These need a transaction that writes. */

/* Remembers more folders, and gives the inventory all of them as its roots. */
void ncg_remember_folders(neocog_album *album, const char *const *folders, size_t count,
                          ncg_inventory *inventory);

/* Marks the inventory's files that are unchanged, and takes those that have gone out of the album.
 * Their photos stay, to be found again by their content. */
void ncg_compare_files(neocog_album *album, ncg_inventory *inventory, bool retry,
                       neocog_album_scan_report *report);

/* Drops the photos that have been gone for long, unless there is an answer about them. */
void ncg_drop_gone_photos(neocog_album *album);

/* One scan at a time holds this; the lock of a program that was killed counts for nothing. */
typedef struct {
    int descriptor;
    char path[PATH_MAX + sizeof "-scan"];
} ncg_scan_lock;

/* Outside a transaction. It waits for the scan before it. Unless it fails, unlock it. */
neocog_status ncg_lock_scan(neocog_context *context, const neocog_album *album,
                            ncg_scan_lock *lock);
void ncg_unlock_scan(const ncg_scan_lock *lock);

#endif
