/* The ranks as the team of an album's scan. */
#ifndef NCG_MPI_ALBUM_TEAM_H
#define NCG_MPI_ALBUM_TEAM_H

#include "neocog/neocog_album.h"

const neocog_album_team *cli_album_team(int rank, int ranks);
/* Waits until all that was sent has gone. It does nothing if there was no team. */
void cli_end_album_team(void);

#endif
