/* The first process sends each other one an order, which lists every n-th file. They answer with an
 * outcome for each, and a last one to say that they are done. The first takes those in between its
 * own files. */
#include "neocog/album/decode.h"

#include <string.h>

typedef enum { DECODE, STOP, DISMISS } order_kind;

/* In an order to decode, the settings follow, then `count` of ordered_file, and then their paths.
 */
typedef struct {
    order_kind kind;
    size_t count;
} order;

typedef struct {
    size_t index;
    ncg_file_state state;
} ordered_file;

static void write_order(ncg_buffer *message, const ncg_decoding *decoding,
                        const ncg_inventory *inventory, const size_t *indices, size_t count,
                        size_t rank, size_t ranks)
{
    order head = {DECODE, (count + ranks - 1 - rank) / ranks};
    message->size = 0;
    ncg_buffer_add(message, &head, sizeof head);
    ncg_buffer_add(message, decoding->settings, sizeof *decoding->settings);
    for (size_t i = rank; i < count; i += ranks) {
        ordered_file file = {indices[i], inventory->files[indices[i]].state};
        ncg_buffer_add(message, &file, sizeof file);
    }
    for (size_t i = rank; i < count; i += ranks) {
        ncg_add_text(message, inventory->files[indices[i]].path);
    }
}

static const ncg_album_settings *settings_in(const order *job)
{
    return (const ncg_album_settings *)(job + 1);
}

typedef struct {
    const ncg_decoding *decoding;
    const ordered_file *files;
    const char **paths;
    size_t count;
    neocog_status status;
    ncg_error error; /* a stopped scan writes over the context's */
} share;

static int take_result(void *user, const neocog_result *result)
{
    share *self = user;
    const ncg_decoding *decoding = self->decoding;
    size_t at = result->index;
    /* A file that is replaced by a folder or a list meanwhile would put the rest out of step. */
    if (at >= self->count || !result->file || strcmp(result->file, self->paths[at]) != 0) {
        self->status = ncg_fail(&self->error, NEOCOG_ERROR_IO,
                                "%s: it is not a photo or a video; check the path, and scan again",
                                self->paths[NCG_MIN(at, self->count - 1)]);
        return 1;
    }
    ncg_album_file file = {.path = result->file, .state = self->files[at].state};
    ncg_add_decoded(decoding->context, decoding->outcomes, self->files[at].index, &file, result);
    self->status = decoding->outcomes->failed ? ncg_fail_memory(&decoding->context->error)
                                              : decoding->take(decoding->user);
    if (self->status != NEOCOG_OK) {
        self->error = decoding->context->error;
    }
    return self->status != NEOCOG_OK;
}

static neocog_status decode_share(const ncg_decoding *decoding, const order *job)
{
    neocog_context *context = decoding->context;
    ncg_arena arena = {0};
    share self = {decoding, (const ordered_file *)(settings_in(job) + 1),
                  NCG_TAKE(&arena, const char *, job->count + 1), .count = job->count};
    neocog_status status = self.paths ? NEOCOG_OK : ncg_fail_memory(&context->error);
    const char *path = (const char *)(self.files + job->count);
    for (size_t i = 0; self.paths && i < job->count; i++, path += strlen(path) + 1) {
        self.paths[i] = path;
    }
    if (status == NEOCOG_OK && job->count > 0) {
        status = neocog_scan_files(context, NULL, self.paths, job->count,
                                   &decoding->network->options, take_result, &self);
    }
    ncg_arena_release(&arena);
    if (self.status != NEOCOG_OK) {
        context->error = self.error;
        return self.status;
    }
    return status;
}

static neocog_status lose_team(neocog_context *context)
{
    return ncg_fail(&context->error, NEOCOG_ERROR_IO,
                    "the processes that share the scan have lost touch; scan again");
}

/* ---- The first process */

typedef struct {
    const ncg_decoding *decoding;
    int working; /* other processes */
} leader;

static void tell_all(const neocog_album_team *team, order_kind kind)
{
    order message = {kind, 0};
    for (int rank = 1; team && rank < team->ranks; rank++) {
        team->send(team->user, rank, &message, sizeof message);
    }
}

void ncg_dismiss_team(const neocog_album_team *team)
{
    tell_all(team, DISMISS);
}

/* NULL if none has come; or after a failure, which leaves nobody working. */
static const ncg_outcome *receive_outcome(leader *self, bool wait, bool *lost)
{
    const neocog_album_team *team = self->decoding->team;
    const void *bytes = NULL;
    size_t count = 0;
    *lost = self->working > 0 && team->receive(team->user, wait, &bytes, &count) != 0;
    const ncg_outcome *outcome = *lost ? NULL : bytes;
    self->working = *lost ? 0 : self->working - (outcome && outcome->kind == NCG_SHARE_DONE);
    return outcome;
}

static neocog_status gather(leader *self, bool wait)
{
    const ncg_decoding *decoding = self->decoding;
    ncg_error *error = &decoding->context->error;
    bool lost;
    for (const ncg_outcome *outcome; (outcome = receive_outcome(self, wait, &lost));) {
        if (outcome->kind != NCG_SHARE_DONE) {
            ncg_buffer_add(decoding->outcomes, outcome, outcome->bytes);
            NCG_TRY(decoding->outcomes->failed ? ncg_fail_memory(error)
                                               : decoding->take(decoding->user));
        } else if (outcome->status != NEOCOG_OK) {
            return ncg_fail(error, outcome->status, "%s",
                            (const char *)ncg_part_of(outcome, outcome->error_at));
        }
    }
    return lost ? lose_team(decoding->context) : NEOCOG_OK;
}

static neocog_status take_and_gather(void *user)
{
    leader *self = user;
    NCG_TRY(self->decoding->take(self->decoding->user));
    return gather(self, false);
}

neocog_status ncg_decode_files(const ncg_decoding *decoding, const ncg_inventory *inventory,
                               const size_t *indices, size_t count)
{
    const neocog_album_team *team = decoding->team;
    size_t ranks = NCG_MAX(NCG_MIN(team ? (size_t)team->ranks : 1, count), 1);
    leader self = {decoding, 0};
    ncg_decoding own = *decoding;
    own.take = take_and_gather;
    own.user = &self;
    ncg_buffer message = {0};
    neocog_status status = NEOCOG_OK;
    for (size_t rank = ranks; status == NEOCOG_OK && rank-- > 0;) {
        write_order(&message, decoding, inventory, indices, count, rank, ranks);
        if (message.failed) {
            status = ncg_fail_memory(&decoding->context->error);
        } else if (rank == 0) {
            status = decode_share(&own, (const order *)message.data);
        } else if (team->send(team->user, (int)rank, message.data, message.size) != 0) {
            status = lose_team(decoding->context);
        } else {
            self.working++;
        }
    }
    ncg_buffer_release(&message);
    status = status == NEOCOG_OK ? gather(&self, true) : status;
    if (self.working > 0) {
        tell_all(team, STOP);
        for (bool lost; receive_outcome(&self, true, &lost);) {
        }
    }
    return status;
}

/* ---- The others */

typedef struct {
    neocog_context *context;
    neocog_album_team team;
    ncg_album_settings settings;
    ncg_album_network network;
    ncg_buffer job, outcomes;
} assistant;

static neocog_status send_outcome(assistant *self)
{
    size_t size = self->outcomes.size;
    self->outcomes.size = 0;
    return self->team.send(self->team.user, 0, self->outcomes.data, size) == 0
               ? NEOCOG_OK
               : lose_team(self->context);
}

/* All that can come during a share is the order to stop. */
static neocog_status send_and_listen(void *user)
{
    assistant *self = user;
    const void *bytes = NULL;
    size_t count;
    NCG_TRY(send_outcome(self));
    if (self->team.receive(self->team.user, 0, &bytes, &count) != 0) {
        return lose_team(self->context);
    }
    return bytes ? ncg_fail(&self->context->error, NEOCOG_CANCELLED, "stopped by the first process")
                 : NEOCOG_OK;
}

/* A failure of the share is the first process's to report. */
static neocog_status obey(assistant *self, const order *job, size_t size)
{
    neocog_context *context = self->context;
    ncg_decoding decoding = {context,
                             &self->settings,
                             &self->network,
                             .outcomes = &self->outcomes,
                             .take = send_and_listen,
                             .user = self};
    self->settings = *settings_in(job);
    self->job.size = 0;
    ncg_buffer_add(&self->job, job, size);
    neocog_status status = self->job.failed
                               ? ncg_fail_memory(&context->error)
                               : ncg_open_network(context, &self->settings, &self->network);
    if (status == NEOCOG_OK) {
        status = decode_share(&decoding, (const order *)self->job.data);
    }
    ncg_buffer_release(&self->outcomes);
    ncg_add_ending(&self->outcomes, NCG_SHARE_DONE, 0, status, context->error.text);
    return self->outcomes.failed ? ncg_fail_memory(&context->error) : send_outcome(self);
}

neocog_status neocog_album_assist(neocog_context *context, const neocog_album_team *team)
{
    assistant self = {.context = context};
    ncg_read_options(&self.team, sizeof self.team, team);
    if (!self.team.send || !self.team.receive || self.team.rank < 1) {
        return ncg_fail(&context->error, NEOCOG_ERROR_ARGUMENT,
                        "neocog_album_assist needs a team with both functions, and a rank from 1");
    }
    neocog_status status = NEOCOG_OK;
    for (bool dismissed = false; status == NEOCOG_OK && !dismissed;) {
        const void *bytes = NULL;
        size_t size = 0;
        bool heard = self.team.receive(self.team.user, 1, &bytes, &size) == 0 && bytes;
        const order *next = bytes;
        dismissed = heard && next->kind == DISMISS;
        status = !heard                 ? lose_team(context)
                 : next->kind == DECODE ? obey(&self, next, size)
                                        : NEOCOG_OK;
    }
    ncg_close_network(&self.network);
    ncg_buffer_release(&self.job);
    ncg_buffer_release(&self.outcomes);
    return status;
}
