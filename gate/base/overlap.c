#include "base/overlap.h"

#include "base/arena.h"

#include <pthread.h>

typedef struct {
    OverlapTask *task;
    void *context;
    size_t index;
    pthread_t thread;
    bool has_thread, ok;
    Error error;
} Worker;

static pthread_mutex_t running = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool is_task;
static _Thread_local int waits;

void overlap_begin_wait(void) {
    if (is_task && waits++ == 0)
        pthread_mutex_unlock(&running);
}

void overlap_end_wait(void) {
    if (is_task && --waits == 0)
        pthread_mutex_lock(&running);
}

static void *work(void *context) {
    Worker *worker = context;
    pthread_mutex_lock(&running);
    is_task = true;
    worker->ok = worker->task(worker->context, worker->index, &worker->error);
    is_task = false;
    pthread_mutex_unlock(&running);
    return NULL;
}

bool overlap_each(size_t count, OverlapTask *task, void *context, Error *error) {
    SCOPED Arena arena = {0};
    Worker *workers = ARENA_ARRAY(&arena, Worker, count);
    for (size_t i = 0; i < count; i++) {
        Worker *worker = &workers[i];
        *worker = (Worker){task, context, i};
        worker->has_thread =
            i + 1 < count && pthread_create(&worker->thread, NULL, work, worker) == 0;
        if (!worker->has_thread)
            work(worker);
    }
    bool ok = true;
    for (Worker *worker = workers; worker < workers + count; worker++) {
        if (worker->has_thread)
            pthread_join(worker->thread, NULL);
        if (ok && !worker->ok)
            *error = worker->error;
        ok &= worker->ok;
    }
    return ok;
}
