#include "kinds/tests/conversation.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "base/overlap.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Teardown and shutdown hooks get this long.
#define SECONDS_TO_QUIT 20.0

static bool is_exec(const Conversation *conversation) {
    return !conversation->agent->spec;
}

// Open at both ends, a pipe neither blocks here nor ends before the agent has opened it.
static int open_pipe(Arena *arena, const char *folder, const char *name) {
    const char *path = path_join(arena, folder, name);
    unlink(path);
    return mkfifo(path, 0600) == 0 ? open(path, O_RDWR | O_CLOEXEC) : -1;
}

static bool open_pipes(Conversation *conversation, Error *error) {
    const char *folder =
        test_agent_folder(conversation->arena, conversation->session, conversation->arm);
    conversation->has_pipes = true;
    conversation->requests = open_pipe(conversation->arena, folder, "requests");
    conversation->replies = open_pipe(conversation->arena, folder, "replies");
    return (conversation->requests >= 0 && conversation->replies >= 0) ||
           FAIL_ERRNO(error, "cannot make a pipe in %s", folder);
}

static bool prepare(Conversation *conversation, Error *error) {
    if (!session_prepare(conversation->session, conversation->arena, conversation->arm,
                         conversation->supervisor, &conversation->end, error))
        return false;
    conversation->gone = conversation->end.end != SAMPLE_MEASURED;
    return true;
}

bool conversation_start(Arena *arena, Session *session, const TestAgent *agent, Arm arm,
                        const char *key, Conversation *conversation, Error *error) {
    *conversation = (Conversation){
        .arena = arena, .session = session, .agent = agent, .arm = arm, .inbox = {.arena = arena}};
    if (!supervisor_open(&conversation->supervisor, error))
        return false;
    if (is_exec(conversation))
        return true;
    if (!prepare(conversation, error))
        return false;
    if (conversation->gone)
        return true;
    if (!agent->spec(arena, session, agent, arm, key, &conversation->spec, error))
        return false;
    // What a test prints is multiplied by its repetitions, and only the end of it is kept.
    conversation->spec.limits.output = 0;
    return open_pipes(conversation, error) &&
           supervisor_start(conversation->supervisor, &conversation->spec, NULL, error);
}

static bool note_end(Conversation *conversation, Error *error) {
    ProcessOutcome *outcome = &conversation->outcome;
    if (!supervisor_finish(conversation->supervisor, conversation->arena, outcome, error))
        return false;
    conversation->gone = true;
    sample_set_end(conversation->arena, conversation->session->benchmark, &conversation->spec,
                   outcome, &conversation->end);
    if (conversation->end.end == SAMPLE_MEASURED)
        conversation->end =
            (Sample){.end = SAMPLE_FAILED, .reason = "exited too early", .log = outcome->tail};
    return true;
}

static bool receive(Conversation *conversation, Error *error) {
    struct pollfd waits[] = {{.fd = conversation->replies, .events = POLLIN},
                             {.fd = supervisor_fd(conversation->supervisor), .events = POLLIN},
                             {.fd = interrupt_fd(), .events = POLLIN}};
    overlap_begin_wait();
    int ready = poll(waits, COUNT_OF(waits), -1);
    overlap_end_wait();
    if (ready < 0 && errno != EINTR)
        return FAIL_ERRNO(error, "cannot wait for the test driver");
    if (!interrupt_check(error))
        return false;
    if (!waits[0].revents)
        return !waits[1].revents || note_end(conversation, error);
    char chunk[4096];
    ssize_t size = read(conversation->replies, chunk, sizeof chunk);
    if (size < 0 && errno != EINTR)
        return FAIL_ERRNO(error, "cannot hear the test driver");
    buffer_add_bytes(&conversation->inbox, chunk, size < 0 ? 0 : (size_t)size);
    return true;
}

// *line is valid until the next one is taken, and NULL once the agent is gone.
static bool next_line(Conversation *conversation, char **line, Error *error) {
    if (conversation->taken == conversation->inbox.size)
        conversation->taken = conversation->inbox.size = 0;
    for (;;) {
        char *start = buffer_text(&conversation->inbox) + conversation->taken;
        char *end = memchr(start, '\n', conversation->inbox.size - conversation->taken);
        *line = end ? start : NULL;
        if (end) {
            *end = '\0';
            conversation->taken += (size_t)(end - start) + 1;
        }
        if (end || conversation->gone)
            return true;
        if (!receive(conversation, error))
            return false;
    }
}

static bool send_line(Conversation *conversation, const char *request, const char *argument,
                      Error *error) {
    const char *line = text_format(conversation->arena, "%s%s\n", request, argument);
    return fd_write_all(conversation->requests, line, strlen(line)) ||
           FAIL_ERRNO(error, "cannot reach the test driver");
}

static Reply parse_reply(Conversation *conversation, char *line, int repetitions) {
    if (!line)
        return (Reply){.kind = REPLY_GONE};
    if (text_starts_with(line, "failed "))
        return (Reply){.kind = REPLY_FAILED,
                       .why = text_format(conversation->arena, "%.500s", line + strlen("failed "))};
    if (!text_starts_with(line, "took "))
        return (Reply){.kind = text_equal(line, "ready")  ? REPLY_GOES_ON
                               : text_equal(line, "done") ? REPLY_DONE
                                                          : REPLY_SKIPPED};
    char *rest, *end;
    double body = strtod(line + strlen("took "), &rest), clock = strtod(rest, &rest);
    double whole = strtod(rest, &rest), queued = strtod(rest, &end);
    // A test that does nothing reads as the cost of the clock, since a difference of two such
    // costs is only noise.
    return (Reply){.body = fmax(fmax(body - clock, clock), 1) * 1e-9 / repetitions,
                   .whole = fmax(whole, 1) * 1e-9 / repetitions,
                   .queued = end == rest ? (double)NAN : queued * 1e-9 / repetitions};
}

static bool ask(Conversation *conversation, const char *request, const char *argument,
                int repetitions, Reply *reply, Error *error) {
    char *line;
    if (!send_line(conversation, request, argument, error) ||
        !next_line(conversation, &line, error))
        return false;
    *reply = parse_reply(conversation, line, repetitions);
    return true;
}

bool conversation_await(Conversation *conversation, Error *error) {
    char *line;
    return is_exec(conversation) || conversation->agent->reach == REACH_IN_ORDER ||
           next_line(conversation, &line, error);
}

// Twice a mark is none, in a suite of a usual size: a harness that scales its figures is found out.
int conversation_mark(size_t place) {
    return 1001 + 2 * (int)place;
}

// Passes tests until the agent is at `key`, or gone. Those that it passes are added to `passed`.
static bool seek(Conversation *conversation, const char *key, TestEntries *passed, Error *error) {
    Arena *arena = conversation->arena;
    for (char *line;;) {
        if (!next_line(conversation, &line, error))
            return false;
        if (!line)
            return true;
        const char *at = line + strcspn(line, " ") + (strchr(line, ' ') != NULL);
        int mark = conversation_mark(conversation->met++);
        if (key && text_equal(at, key))
            return true;
        VEC_PUSH(arena, passed, (TestEntry){.key = text_copy(arena, at)});
        if (!send_line(conversation, "pass ", text_format(arena, "%d", mark), error))
            return false;
    }
}

static bool open_in_order(Conversation *conversation, const char *key, Reply *reply, Error *error) {
    Conversation before = *conversation;
    TestEntries passed = {0};
    const char *tab = strrchr(key, '\t'), *own = tab ? tab + 1 : key;
    if (!seek(conversation, own, &passed, error))
        return false;
    if (conversation->gone && before.met) {
        conversation_stop(conversation);
        if (!conversation_start(before.arena, before.session, before.agent, before.arm, key,
                                conversation, error) ||
            !seek(conversation, own, &passed, error))
            return false;
    }
    *reply = (Reply){.kind = REPLY_GONE};
    return conversation->gone || ask(conversation, "open", "", 1, reply, error);
}

// Without `command`, the entries of `match` are globs of executables. With it, each file that they
// match is its argument, and so is an entry that is no path, such as the name of a test case.
static void list_executables(Conversation *conversation, TestEntries *tests) {
    Arena *arena = conversation->arena;
    const TestSettings *settings = &conversation->session->benchmark->tests;
    const char *folder = test_working_folder(arena, conversation->session, conversation->arm);
    bool has_command = command_is_set(&settings->command);
    if (has_command && !settings->match.count)
        VEC_PUSH(arena, tests,
                 (TestEntry){.name = command_describe(arena, &settings->command), .key = ""});
    VEC_EACH (entry, &settings->match) {
        Strings paths =
            test_paths_matching(arena, conversation->session, conversation->arm, *entry);
        if (has_command && !paths.count && (**entry == '-' || !strpbrk(*entry, "/*?")))
            VEC_PUSH(arena, tests, (TestEntry){.name = *entry, .key = *entry});
        VEC_EACH (path, &paths) {
            const char *whole = path_join(arena, folder, *path);
            const char *name = text_starts_with(*path, "./") ? *path + 2 : *path;
            const char *key =
                has_command || strchr(*path, '/') ? *path : text_format(arena, "./%s", *path);
            bool named_outright = text_equal(*path, *entry);
            if (!path_is_folder(whole) &&
                (has_command || named_outright || access(whole, X_OK) == 0))
                VEC_PUSH(arena, tests, (TestEntry){.name = name, .key = key});
        }
    }
}

bool conversation_list(Conversation *conversation, TestEntries *tests, Error *error) {
    if (is_exec(conversation)) {
        list_executables(conversation, tests);
        return true;
    }
    if (conversation->agent->reach == REACH_IN_ORDER)
        return seek(conversation, NULL, tests, error);
    if (!send_line(conversation, "list",
                   conversation->session->benchmark->tests.match.count ? " archives" : "", error))
        return false;
    for (char *line, *tab;;) {
        if (!next_line(conversation, &line, error))
            return false;
        if (!line || !(tab = strchr(line, '\t')))
            return true;
        *tab = '\0';
        const char *name = text_copy(conversation->arena, line + strcspn(line, " ") + 1);
        const char *rest = text_copy(conversation->arena, tab + 1);
        bool broken = text_starts_with(line, "broken ");
        Figure figure = text_starts_with(line, "rate ")   ? FIGURE_RATE
                        : text_starts_with(line, "mean ") ? FIGURE_MEAN
                                                          : FIGURE_MEDIAN;
        VEC_PUSH(conversation->arena, tests,
                 (TestEntry){name, broken ? NULL : rest, broken ? rest : NULL, figure});
    }
}

bool conversation_open(Conversation *conversation, const char *key, Reply *reply, Error *error) {
    if (conversation->agent->reach == REACH_IN_ORDER)
        return open_in_order(conversation, key, reply, error);
    if (!is_exec(conversation))
        return ask(conversation, "open ", key, 1, reply, error);
    *reply = (Reply){0};
    return test_command_spec(conversation->arena, conversation->session, conversation->arm,
                             &conversation->session->benchmark->tests.command,
                             *key ? &WORDS(key) : &(Strings){0}, &conversation->spec, error);
}

// Automake, Meson and CTest setups agree that this status means a skipped test.
#define SKIPPED_STATUS 77

static bool run_executable(Conversation *conversation, Reply *reply, Error *error) {
    ProcessOutcome outcome;
    if (!prepare(conversation, error))
        return false;
    if (conversation->gone) {
        reply->kind = REPLY_GONE;
        return true;
    }
    if (!supervisor_run(conversation->supervisor, conversation->arena, &conversation->spec,
                        &outcome, error))
        return false;
    Sample end = {0};
    sample_set_end(conversation->arena, conversation->session->benchmark, &conversation->spec,
                   &outcome, &end);
    reply->body += outcome.ended - outcome.started;
    reply->queued += process_had_one_thread(&outcome) ? outcome.first_thread_queued : (double)NAN;
    if (end.end == SAMPLE_STOPPED) {
        conversation->end = end;
        conversation->gone = true;
        reply->kind = REPLY_GONE;
    } else if (end.end == SAMPLE_FAILED) {
        const char *last =
            text_trim(text_copy(conversation->arena, text_last_lines(outcome.tail, 1)));
        bool skipped = outcome.end == PROCESS_EXITED && outcome.code == SKIPPED_STATUS;
        reply->kind = skipped ? REPLY_SKIPPED : REPLY_FAILED;
        reply->why =
            text_format(conversation->arena, "it %s%s%.300s", end.reason, *last ? ": " : "", last);
    }
    return true;
}

bool conversation_run(Conversation *conversation, int repetitions, Reply *reply, Error *error) {
    if (!is_exec(conversation))
        return ask(conversation, "run ", text_format(conversation->arena, "%d", repetitions),
                   repetitions, reply, error);
    *reply = (Reply){0};
    for (int i = 0; i < repetitions && reply->kind == REPLY_GOES_ON; i++)
        if (!run_executable(conversation, reply, error))
            return false;
    reply->whole = reply->body /= repetitions;
    reply->queued /= repetitions;
    return true;
}

bool conversation_close(Conversation *conversation, Reply *reply, Error *error) {
    *reply = (Reply){.kind = REPLY_DONE};
    return is_exec(conversation) || ask(conversation, "close", "", 1, reply, error);
}

void conversation_quit(Conversation *conversation) {
    Error ignored;
    if (conversation->has_pipes && !conversation->gone &&
        !send_line(conversation, "quit", "", &ignored))
        conversation->gone = true;
}

void conversation_stop(Conversation *conversation) {
    if (conversation->has_pipes && !conversation->gone && !interrupt_signal())
        supervisor_wait(conversation->supervisor, SECONDS_TO_QUIT);
    supervisor_close(conversation->supervisor);
    if (conversation->has_pipes) {
        close(conversation->requests);
        close(conversation->replies);
    }
    *conversation = (Conversation){0};
}
