#include "programs/mpi/launcher.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "programs/cli/console.h"
#include "programs/cli/files.h"

static bool is_full(const char *path)
{
    struct stat about;
    struct statvfs disk;
    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode)) {
        return cli_same_file(path, "/dev/full");
    }
    /* Root may use the blocks that a file system keeps back. */
    return statvfs(path, &disk) == 0 && disk.f_blocks > 0 &&
           (geteuid() == 0 ? disk.f_bfree : disk.f_bavail) == 0;
}

bool cli_check_launchers_output(void)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/fd/%d", (long)getppid(), STDOUT_FILENO);
    /* Open MPI sets this in what it launches, and MPI_Init() does not. */
    if (!getenv("OMPI_COMM_WORLD_LOCAL_RANK") || !is_full(path)) {
        return true;
    }
    cli_error("mpirun's standard output has no space left, so results may be lost; make room, or "
              "send them elsewhere");
    return false;
}
