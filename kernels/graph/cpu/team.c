/* A gathered team shares a board. The leader posts a list of tasks there, with a serial number;
 * each thread claims places on the list by writing that number, and writes it again when they are
 * done. Nobody waits for a thread that has claimed nothing, so one that the system holds up delays
 * no other. */
#include "kernels/graph/cpu/team.h"

#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <time.h>

#include "base/memory.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

enum { LINE = 64, MOST_PLACES = 256 };

/* A notice is its serial number times NOTICE_STEP, plus its number of places. */
enum { NOTICE_STEP = 2 * MOST_PLACES };
static const uint64_t DISMISSED = UINT64_MAX;

typedef struct {
    int count;
    ncg_team_task *task;
    const void *shared;
} task_list;

/* A place stands for one task, or for a run of them if they are many. */
typedef struct {
    alignas(LINE) _Atomic uint64_t claimed, done;
} board_place;

struct ncg_board {
    alignas(LINE) _Atomic uint64_t notice;
    task_list list; /* to be read only by a thread that has claimed a place */
    board_place places[MOST_PLACES];
};

static void run_tasks(const task_list *list, ncg_share tasks, void *scratch)
{
#if defined(__x86_64__)
    enum { FLUSH_TO_ZERO = 0x8000, DENORMALS_ARE_ZERO = 0x40 };
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | FLUSH_TO_ZERO | DENORMALS_ARE_ZERO);
#endif
    for (int i = (int)tasks.first; i < tasks.end; i++) {
        list->task(list->shared, i, scratch);
    }
#if defined(__x86_64__)
    _mm_setcsr(mode);
#endif
}

/* Spins at first, then lets other threads run, and in the end naps. */
static void wait_a_moment(unsigned *waits)
{
    enum { SPINS = 1000, YIELDS = 5000, NAP_NANOSECONDS = 50000 };
    if (++*waits > SPINS + YIELDS) {
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    } else if (*waits > SPINS) {
        sched_yield();
    }
#if defined(__x86_64__)
    _mm_pause();
#endif
}

/* Each thread starts on its own run of the places, and only then helps with the others. So it tends
 * to get the rows that it made in the last layer, and the weights that it had for the last picture.
 */
static void take_places(const ncg_team *team, uint64_t notice, int worker)
{
    struct ncg_board *board = team->board;
    int count = (int)(notice % NOTICE_STEP);
    int threads = ncg_threads_count(team->threads);
    int first = count < threads ? worker : (int)ncg_share_of(count, threads, worker).first;
    for (int i = first; first < count && i < first + count; i++) {
        board_place *place = &board->places[i % count];
        uint64_t last = atomic_load(&place->claimed);
        if (last < notice && atomic_compare_exchange_strong(&place->claimed, &last, notice)) {
            run_tasks(&board->list, ncg_share_of(board->list.count, count, i % count),
                      team->scratch + worker * team->scratch_bytes);
            atomic_store(&place->done, notice);
        }
    }
}

static void post(const ncg_team *team, const void *list)
{
    struct ncg_board *board = team->board;
    board->list = *(const task_list *)list;
    int count = NCG_MIN(board->list.count, MOST_PLACES);
    uint64_t notice = (atomic_load(&board->notice) / NOTICE_STEP + 1) * NOTICE_STEP + count;
    atomic_store(&board->notice, notice);
    take_places(team, notice, 0);
    unsigned waits = 0;
    for (int i = 0; i < count; i++) {
        while (atomic_load(&board->places[i].done) != notice) {
            wait_a_moment(&waits);
        }
    }
}

static void stand_by(const ncg_team *team, int worker)
{
    unsigned waits = 0;
    uint64_t notice;
    for (uint64_t seen = 0; (notice = atomic_load(&team->board->notice)) != DISMISSED;
         seen = notice) {
        if (notice == seen) {
            wait_a_moment(&waits);
        } else {
            take_places(team, notice, worker);
            waits = 0;
        }
    }
}

typedef struct {
    ncg_team team;
    void (*lead)(const ncg_team *gathered, const void *shared);
    const void *shared;
} gathering;

/* There is a turn for every thread, and the others keep theirs to the end, so the caller gets one.
 */
static void join(void *shared, size_t turn, int worker)
{
    (void)turn;
    const gathering *g = shared;
    if (worker > 0) {
        stand_by(&g->team, worker);
    } else if (atomic_load(&g->team.board->notice) != DISMISSED) {
        g->lead(&g->team, g->shared);
        atomic_store(&g->team.board->notice, DISMISSED);
    }
}

static void gather(gathering g)
{
    struct ncg_board board = {0};
    g.team.board = &board;
    ncg_parallel(g.team.threads, (size_t)ncg_threads_count(g.team.threads), join, &g);
}

void ncg_team_gather(const ncg_team *team,
                     void (*lead)(const ncg_team *gathered, const void *shared), const void *shared)
{
    if (ncg_threads_count(team->threads) == 1) {
        lead(team, shared);
    } else {
        gather((gathering){*team, lead, shared});
    }
}

void ncg_team_run(const ncg_team *team, int count, ncg_team_task *task, const void *shared)
{
    task_list list = {count, task, shared};
    if (count < 2 || ncg_threads_count(team->threads) == 1) {
        run_tasks(&list, (ncg_share){0, count}, team->scratch);
    } else if (team->board) {
        post(team, &list);
    } else {
        gather((gathering){*team, post, &list});
    }
}
