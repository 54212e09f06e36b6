#include "footprint/watcher.h"

#include "base/clock.h"
#include "base/files.h"
#include "footprint/tracee.h"
#include "proc/virtual_clock.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

// A file that is opened more often is not merely being loaded.
#define COUNTED_READS 1000
#define LINK_LIMIT 40
#define AWAKE_SECONDS 100e-6
#define MOST_SKIPS 63

typedef struct {
    unsigned skips, skips_left;
} Vigil;

void watcher_note(Watcher *watcher, Record record) {
    bool counted = record.kind == RECORD_READ || record.kind == RECORD_LOAD;
    bool own = record.path && is_own_path(&watcher->recording, record.path);
    bool plain = !watcher->recording.agents;
    size_t limit = counted && own && !plain ? COUNTED_READS : 1, count = 0;
    if (plain && !record.thread)
        record.thread = watcher->program;
    if (plain && record.kind == RECORD_READ &&
        map_find(&watcher->noted, text_format(watcher->scratch, "git %zu", watcher->program), NULL))
        record.digest = RECORD_BY_GIT;
    const char *key =
        text_format(watcher->scratch, "%d %d %d %s\t%s", (int)record.kind,
                    plain && record.digest == RECORD_BY_GIT,
                    plain && (own || record.kind == RECORD_BIND) ? (int)record.thread : 0,
                    record.name ? record.name : "", record.path ? record.path : "");
    if (map_find(&watcher->noted, key, &count) && count >= limit)
        return;
    map_put(watcher->arena, &watcher->noted, text_copy(watcher->arena, key), count + 1);
    if (limit > 1 && count + 1 == limit)
        record.kind = RECORD_KEEP;
    // The command dies with its watcher, and so is not taken to have been traced.
    if (!journal_write(watcher->journal, record))
        _exit(1);
}

void watcher_doubt(Watcher *watcher, const char *reason) {
    watcher_note(watcher, (Record){.kind = RECORD_DOUBT, .name = reason});
}

static const char *link_target(Arena *arena, pid_t thread, const char *path) {
    if (text_equal(path, "/proc/self") || text_equal(path, "/proc/thread-self"))
        return text_format(arena, "%d", thread);
    char target[PATH_MAX];
    ssize_t length = readlink(path, target, sizeof target);
    return length > 0 ? text_slice(arena, target, (size_t)length) : NULL;
}

static void note_on_the_way(Watcher *watcher, const char *path) {
    if (is_own_path(&watcher->recording, path))
        watcher_note(watcher, (Record){.kind = RECORD_PROBE, .path = path});
    else if (!watcher->recording.agents)
        watcher_note(watcher, (Record){.kind = RECORD_LINK, .path = path});
}

// Unlike realpath, this goes on past what does not exist, and sees /proc as the thread does.
static const char *resolve(Watcher *watcher, pid_t thread, const char *rest) {
    Arena *arena = watcher->scratch;
    char *resolved = text_copy(arena, "");
    for (int links = 0; *(rest += strspn(rest, "/"));) {
        size_t length = strcspn(rest, "/");
        const char *name = text_slice(arena, rest, length);
        rest += length;
        if (text_equal(name, "..") && *resolved) {
            note_on_the_way(watcher, resolved);
            *strrchr(resolved, '/') = '\0';
        }
        if (text_equal(name, ".") || text_equal(name, ".."))
            continue;
        char *next = text_format(arena, "%s/%s", resolved, name);
        const char *target = links < LINK_LIMIT ? link_target(arena, thread, next) : NULL;
        if (!target) {
            resolved = next;
            continue;
        }
        links++;
        note_on_the_way(watcher, next);
        rest = text_format(arena, "%s/%s", target, rest);
        if (*target == '/')
            *resolved = '\0';
    }
    return *resolved ? resolved : "/";
}

const char *watcher_note_path(Watcher *watcher, pid_t thread, const char *path, RecordKind kind) {
    if (kind == RECORD_MEASURE && watcher->recording.probes)
        kind = RECORD_PROBE;
    if (kind == RECORD_MEASURE && !watcher->recording.agents)
        return path;
    Record record = {.kind = kind, .path = resolve(watcher, thread, path)};
    bool own = is_own_path(&watcher->recording, record.path);
    if (own && kind == RECORD_READ && watcher->recording.agents) {
        const char *program = tracee_link(watcher->scratch, thread, "exe");
        const Tracer *tracer = program ? tracer_for_program(program) : NULL;
        record.tracer = tracer ? tracer->name : NULL;
    }
    if (own || watcher->recording.probes || (kind != RECORD_PROBE && kind != RECORD_MEASURE))
        watcher_note(watcher, record);
    return record.path;
}

static void begin_program(Watcher *watcher, pid_t process) {
    Arena *arena = watcher->scratch;
    const char *program = tracee_link(arena, process, "exe");
    if (!program) {
        watcher_doubt(watcher, "it runs a program that may not be inspected");
        return;
    }
    if (text_equal(path_base_name(program), "git"))
        map_put(watcher->arena, &watcher->noted,
                text_format(watcher->arena, "git %zu", watcher->program), 0);
    watcher_note_path(watcher, process, program, RECORD_RUN);
    if (!watcher->recording.agents)
        return;
    // Only the command itself, which the watcher has its environment from.
    const char *rate = getenv(CLOCK_RATE_VARIABLE);
    if (rate)
        virtual_clock_hasten(process, (int)strtol(rate, NULL, 10));
    unsetenv(CLOCK_RATE_VARIABLE);
    breakpoints_set(watcher, process, 0);
    const Tracer *tracer = tracer_for_program(program);
    if (!tracer)
        return;
    const char *name = text_format(arena, "%s %d", tracer->name, process);
    watcher_note(watcher, (Record){RECORD_START, tracer->name, (uint64_t)process, 0, name, NULL});
    Strings environment = {0};
    if (tracee_get_environment(arena, process, &environment)) {
        tracer_set(arena, &environment, "PERFGATE_JOURNAL",
                   journal_path(arena, &watcher->recording));
        tracer->inject(arena, &watcher->recording, &environment);
        if (tracee_set_environment(arena, process, &environment))
            return;
    }
    watcher_note(watcher, (Record){.kind = RECORD_UNSURE,
                                   .tracer = tracer->name,
                                   .name = text_format(arena, "%s cannot be traced on this machine",
                                                       tracer->title)});
}

static void begin_thread(Watcher *watcher, pid_t parent) {
    const char *program = tracee_link(watcher->scratch, parent, "exe");
    const Tracer *tracer = program ? tracer_for_program(program) : NULL;
    unsigned long thread;
    if (tracer && ptrace(PTRACE_GETEVENTMSG, parent, NULL, &thread) == 0)
        watcher_note(watcher, (Record){RECORD_THREAD, tracer->name, thread, 0,
                                       text_format(watcher->scratch, "%lu", thread), NULL});
}

// An exec begins a program, which its threads and forks then belong to.
static void find_program(Watcher *watcher, pid_t thread, int event) {
    watcher->program = 0;
    map_find(&watcher->programs, text_format(watcher->scratch, "%d", thread), &watcher->program);
    unsigned long child;
    if (event == PTRACE_EVENT_EXEC) {
        watcher->program = ++watcher->program_count;
        map_put(watcher->arena, &watcher->programs, text_format(watcher->arena, "%d", thread),
                watcher->program);
    } else if ((event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_CLONE) &&
               ptrace(PTRACE_GETEVENTMSG, thread, NULL, &child) == 0) {
        const char *id = text_format(watcher->arena, "%lu", child);
        if (!map_find(&watcher->programs, id, NULL))
            map_put(watcher->arena, &watcher->programs, id, watcher->program);
    }
}

static void resume(Watcher *watcher, pid_t thread, int status) {
    int event = status >> 16, signal = WSTOPSIG(status);
    if (!watcher->recording.agents)
        find_program(watcher, thread, event);
    if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
        ptrace(PTRACE_LISTEN, thread, NULL, NULL); // stopped by job control, and stays so
        return;
    }
    if (event == PTRACE_EVENT_SECCOMP && system_call_begin(watcher, thread)) {
        ptrace(PTRACE_SYSCALL, thread, NULL, NULL);
        return;
    }
    if (event == PTRACE_EVENT_EXEC)
        begin_program(watcher, thread);
    if (event == PTRACE_EVENT_CLONE && watcher->recording.agents)
        begin_thread(watcher, thread);
    if (signal == SYSTEM_CALL_TRAP)
        system_call_end(watcher, thread);
    if (event || signal == SYSTEM_CALL_TRAP ||
        (signal == SIGTRAP && breakpoints_take(watcher, thread)))
        signal = 0;
    ptrace(PTRACE_CONT, thread, NULL, (void *)(intptr_t)signal);
}

// Stops come in bursts, and to wake a virtual processor costs more than the work of a stop. So the
// watcher stays awake for a moment. Each time that no stop comes in it, as where the traced program
// needs this processor, it sleeps through twice as many stops before it tries again.
static pid_t next_stop(Vigil *vigil, int *status) {
    if (vigil->skips_left) {
        vigil->skips_left--;
        return waitpid(-1, status, __WALL);
    }
    pid_t thread = waitpid(-1, status, __WALL | WNOHANG);
    if (thread)
        return thread;
    for (double until = clock_now() + AWAKE_SECONDS; clock_now() < until;) {
        thread = waitpid(-1, status, __WALL | WNOHANG);
        if (thread) {
            vigil->skips /= 2;
            return thread;
        }
    }
    vigil->skips_left = vigil->skips;
    vigil->skips = vigil->skips < MOST_SKIPS ? 2 * vigil->skips + 1 : vigil->skips;
    return waitpid(-1, status, __WALL);
}

void watcher_follow(Watcher *watcher) {
    for (Vigil vigil = {0};;) {
        int status;
        pid_t thread = next_stop(&vigil, &status);
        if (thread < 0 && errno != EINTR)
            return;
        if (thread > 0 && WIFSTOPPED(status))
            resume(watcher, thread, status);
        arena_free(watcher->scratch);
    }
}
