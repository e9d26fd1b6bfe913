/* What may be shared among threads and across fork(). CI also runs this under ThreadSanitizer. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/threads.h"
#include "tests/support/harness.h"
#include "tests/support/orl.h"

enum { FACES = 12, SHARERS = 4, MOST_PEOPLE = 6 };

typedef struct {
    int visits[500];
    atomic_int busy[5];
    atomic_bool clashed;
} tally;

static void visit(void *shared, size_t index, int worker)
{
    tally *counts = shared;
    if (atomic_fetch_add(&counts->busy[worker], 1) != 0) {
        counts->clashed = true;
    }
    counts->visits[index]++;
    atomic_fetch_sub(&counts->busy[worker], 1);
}

START_TEST(a_pool_runs_each_task_once)
{
    static tally counts;
    ncg_threads *threads = ncg_threads_new(NCG_COUNT(counts.busy));
    for (size_t round = 0; round <= NCG_COUNT(counts.visits); round++) {
        ncg_parallel(threads, round, visit, &counts);
        if (round % 100 == 0) {
            usleep(2000); /* long enough for the workers to fall asleep */
        }
    }
    ncg_threads_free(threads);
    for (size_t i = 0; i < NCG_COUNT(counts.visits); i++) {
        ck_assert_int_eq(counts.visits[i], (int)(NCG_COUNT(counts.visits) - i));
    }
    ck_assert(!counts.clashed);
}
END_TEST

typedef struct {
    const neocog_model *model;
    neocog_crops crops;
    float scores[FACES * MOST_PEOPLE];
    size_t results;
    bool done;
} sharer;

static int count_result(void *user, const neocog_result *result)
{
    ((sharer *)user)->results += result->face_count;
    return 0;
}

static void *use_model(void *argument)
{
    sharer *self = argument;
    neocog_context *context = neocog_context_new();
    self->done = neocog_set(context, "backend", "cpu") == NEOCOG_OK &&
                 neocog_set(context, "threads", "2") == NEOCOG_OK &&
                 neocog_scores(context, self->model, self->crops, self->scores) == NEOCOG_OK &&
                 neocog_scan_files(context, self->model, (const char *[]){"datasets/orl/s1"}, 1,
                                   NULL, count_result, self) == NEOCOG_OK;
    neocog_context_free(context);
    return NULL;
}

static bool agree(const sharer *one, const sharer *other)
{
    bool same = one->done && other->done && one->results == 10 && other->results == 10;
    for (size_t i = 0; i < NCG_COUNT(one->scores); i++) {
        same &= one->scores[i] == other->scores[i];
    }
    return same;
}

START_TEST(threads_share_a_model)
{
    neocog_context *context = neocog_context_new();
    neocog_faces *faces = orl_faces(context, 1, 3, 1, FACES / 3);
    neocog_model *model = NULL;
    if (_i == 0) {
        assert_ok(context, neocog_model_load(context, NULL, &model));
    } else {
        model = trained(context, faces, _i == 1 ? "robust" : small_robust());
    }
    static sharer sharers[SHARERS];
    pthread_t threads[SHARERS];
    for (int i = 0; i < SHARERS; i++) {
        sharers[i] = (sharer){.model = model, .crops = neocog_faces_crops(faces)};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, use_model, &sharers[i]), 0);
    }
    for (int i = 0; i < SHARERS; i++) {
        pthread_join(threads[i], NULL);
        ck_assert(agree(&sharers[i], &sharers[0]));
    }
    neocog_model_free(model);
    neocog_faces_free(faces);
    neocog_context_free(context);
}
END_TEST

#ifndef __SANITIZE_THREAD__
START_TEST(a_child_works_with_a_new_context)
{
    neocog_context *context = neocog_context_new();
    assert_ok(context, neocog_set(context, "threads", "3"));
    neocog_faces *faces = orl_faces(context, 1, 3, 1, FACES / 3);
    neocog_model *model = trained(context, faces, small_robust());
    static sharer parent;
    parent = (sharer){.model = model, .crops = neocog_faces_crops(faces)};
    use_model(&parent);
    pid_t child = fork();
    if (child == 0) {
        sharer own = {.model = model, .crops = parent.crops};
        use_model(&own);
        neocog_context_free(context);
        _exit(agree(&own, &parent) ? 0 : 1);
    }
    int ending = -1;
    waitpid(child, &ending, 0);
    ck_assert_int_eq(ending, 0);
    neocog_model_free(model);
    neocog_faces_free(faces);
    neocog_context_free(context);
}
END_TEST
#endif

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_pool_runs_each_task_once);
    tcase_add_loop_test(tests, threads_share_a_model, 0, 3);
#ifdef __SANITIZE_THREAD__
    skip_tests("fork after use", "ThreadSanitizer cannot follow a child that starts threads");
#else
    tcase_add_test(tests, a_child_works_with_a_new_context);
#endif
}
