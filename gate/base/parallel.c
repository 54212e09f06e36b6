#include "base/parallel.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

// More only queue for the file system's locks.
#define THREAD_LIMIT 4

typedef struct {
    size_t count, batch;
    ParallelTask *task;
    const void *context;
    Error *error;
    atomic_size_t next;
    atomic_bool failed;
} Work;

static void *take_batches(void *shared) {
    Work *work = shared;
    Error error;
    for (size_t first; (first = atomic_fetch_add(&work->next, work->batch)) < work->count;) {
        for (size_t i = first; i < first + work->batch && i < work->count; i++) {
            if (work->failed)
                return NULL;
            if (!work->task(work->context, i, &error) && !atomic_exchange(&work->failed, true))
                *work->error = error;
        }
    }
    return NULL;
}

bool parallel_each(size_t count, size_t batch, ParallelTask *task, const void *context,
                   Error *error) {
    Work work = {count, batch, task, context, error};
    pthread_t helpers[THREAD_LIMIT - 1];
    size_t started = 0;
    if (count > batch && sysconf(_SC_NPROCESSORS_ONLN) > 1) {
        sigset_t all, before;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before);
        // The share of a thread that cannot start falls to the others.
        while (started + 1 < THREAD_LIMIT && (started + 1) * batch < count &&
               pthread_create(&helpers[started], NULL, take_batches, &work) == 0)
            started++;
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    take_batches(&work);
    while (started)
        pthread_join(helpers[--started], NULL);
    return !work.failed;
}
