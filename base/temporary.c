/* A name is .neocog-PID-SERIAL-MACHINE.part. Earlier versions wrote it without the machine. */
#include "base/temporary.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/file.h"

#define PREFIX ".neocog-"

/* Whether a process on another machine lives cannot be asked, but none takes this long. */
enum { ABANDONED_SECONDS = 3600 };

/* Differs wherever process numbers do: between hosts, and between containers. */
static uint32_t this_machine(void)
{
    struct utsname host = {0};
    struct stat numbering = {0};
    uname(&host);
    stat("/proc/self/ns/pid", &numbering);
    return ncg_crc32((uint32_t)numbering.st_ino, host.nodename, strlen(host.nodename));
}

void ncg_temporary_name(const char *folder, char path[PATH_MAX])
{
    static atomic_uint serial;
    snprintf(path, PATH_MAX, "%.*s" PREFIX "%ld-%u-%08x.part", PATH_MAX - 64, folder,
             (long)getpid(), atomic_fetch_add(&serial, 1), this_machine());
}

void ncg_temporary_remove(const char *path)
{
    if (unlink(path) == 0) {
        return;
    }
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = folder >= 0 ? fdopendir(folder) : NULL;
    if (listing) {
        for (struct dirent *entry; (entry = readdir(listing));) {
            unlinkat(folder, entry->d_name, 0);
        }
        closedir(listing);
    } else if (folder >= 0) {
        close(folder);
    }
    rmdir(path);
}

/* A killed process keeps its number until its parent asks how it ended. */
static bool has_died(long process)
{
    if (kill((pid_t)process, 0) != 0 && errno == ESRCH) {
        return true;
    }
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/status", process);
    ncg_buffer status = {0};
    ncg_error unread;
    bool zombie = ncg_read_file(path, 1 << 16, &status, &unread) == NEOCOG_OK &&
                  strstr((const char *)status.data, "\nState:\tZ");
    ncg_buffer_release(&status);
    return zombie;
}

static bool is_abandoned(const char *path, const char *name)
{
    char *rest;
    long maker = strtol(name + strlen(PREFIX), &rest, 10);
    const char *machine = strrchr(name, '-');
    bool made_here = machine == rest || strtoul(machine + 1, NULL, 16) == this_machine();
    if (made_here && has_died(maker)) {
        return true;
    }
    struct stat about;
    return lstat(path, &about) == 0 && time(NULL) - about.st_ctime > ABANDONED_SECONDS;
}

void ncg_remove_abandoned(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing) {
        return;
    }
    for (struct dirent *entry; (entry = readdir(listing));) {
        char path[PATH_MAX];
        ncg_error too_long;
        if (fnmatch(PREFIX "[1-9]*-[0-9]*.part", entry->d_name, 0) == 0 &&
            ncg_join_path(path, folder, entry->d_name, &too_long) == NEOCOG_OK &&
            is_abandoned(path, entry->d_name)) {
            ncg_temporary_remove(path);
        }
    }
    closedir(listing);
}

void ncg_remove_abandoned_once(const char *folder)
{
    static atomic_uint cleaned[1024]; /* checksums of the folders' paths */
    uint32_t checksum = ncg_crc32((uint32_t)getpid(), folder, strlen(folder));
    if (atomic_exchange(&cleaned[checksum % NCG_COUNT(cleaned)], checksum) != checksum) {
        ncg_remove_abandoned(folder);
    }
}
