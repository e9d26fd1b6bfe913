/* mpirun passes the first rank's output on, and says nothing if it cannot write it. */
#ifndef NCG_MPI_LAUNCHER_H
#define NCG_MPI_LAUNCHER_H

#include <stdbool.h>

/* False, with a message, if the launcher's standard output is seen to have no room left. That can
 * be seen only where the launcher is this process's parent. */
bool cli_check_launchers_output(void);

#endif
