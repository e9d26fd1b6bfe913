#include "neocog/dataset/clutter.h"

#include <string.h>
#include <strings.h>

#include "base/memory.h"

/* clang-format off */
static const char *const names[] = {
    /* Windows */
    "$RECYCLE.BIN", "RECYCLER", "RECYCLED", "System Volume Information", "FOUND.000", "Thumbs.db",
    /* macOS */
    "__MACOSX", "Network Trash Folder", "Temporary Items", "TheVolumeSettingsFolder",
    /* Linux and Android */
    "lost+found", "LOST.DIR", "__pycache__",
    /* file servers */
    "#recycle", "#snapshot", "~snapshot", "@eaDir", "@tmp", "@sharebin", "@SynoResource",
    "@Recycle", "@Recently-Snapshot", "@__thumb", "@Transcode", "Recycle Bin", "Network Recycle Bin",
    "trashbox"};
/* clang-format on */

static bool is_clutter(const char *name, size_t length)
{
    for (size_t i = 0; i < NCG_COUNT(names); i++) {
        if (strlen(names[i]) == length && strncasecmp(name, names[i], length) == 0) {
            return true;
        }
    }
    return name[0] == '.';
}

bool ncg_is_clutter(const char *name)
{
    return is_clutter(name, strlen(name));
}

bool ncg_leads_through_clutter(const char *path)
{
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if (is_clutter(path, length)) {
            return true;
        }
    }
    return false;
}
