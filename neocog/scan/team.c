#include "neocog/scan/team.h"

#include <sys/resource.h>
#include <sys/stat.h>

/* A photo's search is a chain of small jobs, so only many photos at once fill the GPU's batches. */
enum { WORKERS_PER_THREAD = 6, MOST_GPU_WORKERS = 128 };

/* malloc reserves 64 MB of addresses for each thread, so under a cap many would leave no room. */
static size_t useful_threads(size_t threads, const ncg_preview *preview)
{
    struct rlimit cap;
    if (getrlimit(RLIMIT_AS, &cap) == 0) {
        threads = NCG_MIN(threads, cap.rlim_cur / (320 << 20));
    }
    threads = preview->rest ? threads : NCG_MIN(threads, preview->count);
    return NCG_MAX(threads, 1);
}

/* A released model's search stays as it was, on pixels that the CPU decodes. */
static bool searches_with_graphs(const ncg_cropping *cropping)
{
    return cropping->search != NCG_SEARCH_PLAIN &&
           (ncg_frame_has_points(&cropping->frame) || strcmp(cropping->detector, NCG_YUNET) == 0);
}

/* What a photo like the first counts for against the GPU's start, as a network's operations. A
 * large one takes the CPU far longer than this says, but then nvJPEG must start too, in about two
 * seconds. */
static double photo_operations(const ncg_preview *preview)
{
    struct stat about;
    const char *path = preview->count > 0 ? preview->inputs[0].entry.path : NULL;
    double bytes = path && stat(path, &about) == 0 ? (double)about.st_size : 0;
    return 1e9 + 600 * NCG_MIN(bytes, 5e6);
}

neocog_status ncg_team_form(ncg_team *team, neocog_context *context, const ncg_crop_rule *rule,
                            const ncg_preview *preview, size_t shares)
{
    size_t threads = (size_t)ncg_threads_count(context->settings.threads);
    *team = (ncg_team){.threads = useful_threads(threads, preview)};
    team->workers = team->threads;
    /* A single picture has the caller's context, with all its threads and what it keeps prepared.
     */
    if (!preview->rest && preview->count == 1 && context->backend != &ncg_backend_cuda_chapter) {
        return NEOCOG_OK;
    }
    bool photos = searches_with_graphs(&rule->cropping) && preview->feed.per_thread == 0;
    double count = (double)preview->feed.total / (double)NCG_MAX(shares, 1);
    team->on_gpu =
        context->backend == &ncg_backend_cuda ||
        (photos && ncg_gpu_is_worth_starting(context, count * photo_operations(preview)));
    if (team->on_gpu && photos) {
        size_t wanted = NCG_MIN(threads * WORKERS_PER_THREAD, MOST_GPU_WORKERS);
        team->workers = useful_threads(NCG_MAX(wanted, threads), preview);
        team->decoders = ncg_jpeg_pool_new(context->settings.device, (int)threads, true);
    }
    team->crew = ncg_crew_new(context, team->on_gpu);
    return team->crew ? NEOCOG_OK : ncg_fail_memory(&context->error);
}

void ncg_team_release(ncg_team *team)
{
    ncg_jpeg_pool_free(team->decoders);
    ncg_crew_free(team->crew);
}
