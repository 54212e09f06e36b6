#include "measure/service_ready.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "proc/listeners.h"

#include <math.h>

// A server that took the connection before it could answer gets another try after this long.
#define LONGEST_PROBE 5.0
#define SHORTEST_PROBE 0.5

typedef struct {
    Server *server;
    LocalRequest request; // its target is NULL when an open port is enough
    double deadline;
    LocalAnswer last;
} Probe;

static bool try_port(Probe *probe, Arena *arena, int port, Error *error) {
    Server *server = probe->server;
    const LoadSettings *load = &server->bench->benchmark->load;
    if (!loopback_port_is_open(port))
        return true;
    PeerSettings peer = {port, load->connections, load->keep_alive, server->reuse_seen};
    if (!loopback_set_peer(server->loopback, server->arm, peer, error))
        return false;
    double patience = fmax(fmin(probe->deadline - clock_now(), fmax(LONGEST_PROBE, load->timeout)),
                           SHORTEST_PROBE);
    if (probe->request.target && !loopback_ask(server->loopback, arena, server->arm,
                                               &probe->request, patience, &probe->last, error))
        return false;
    server->is_ready =
        !probe->request.target ||
        (probe->last.end == ANSWER_WHOLE && probe->last.status >= 200 && probe->last.status < 400);
    if (server->is_ready)
        server->port = port;
    return true;
}

static bool try_once(Probe *probe, Error *error) {
    Server *server = probe->server;
    Arena arena = {0};
    bool ok = true;
    if (server->port) {
        ok = try_port(probe, &arena, server->port, error);
    } else {
        Listeners own = listeners_of_descendants(&arena, keeper_pid(server->keeper));
        VEC_EACH (listener, &own)
            if (ok && !server->is_ready && listener->on_loopback)
                ok = try_port(probe, &arena, listener->port, error);
    }
    arena_free(&arena);
    return ok;
}

static const char *describe_wait(const Probe *probe) {
    const Server *server = probe->server;
    Arena *arena = server->arena;
    if (probe->last.end != ANSWER_REFUSED)
        return text_format(arena, "GET %s gave %s", server->bench->benchmark->ready,
                           answer_describe(arena, probe->last.end, probe->last.status));
    Listeners own = listeners_of_descendants(arena, keeper_pid(server->keeper));
    if (own.count == 0)
        return server->port ? text_format(arena, "nothing listens on port %d", server->port)
                            : "it listens on no port";
    VEC_EACH (listener, &own)
        if (!server->port || listener->port == server->port)
            return text_format(arena, "it listens on port %d, but not at 127.0.0.1",
                               listener->port);
    return text_format(arena, "it listens on port %d, not on the {port} that it was given, %d",
                       own.items[0].port, server->port);
}

bool server_await_ready(Server *server, Error *error) {
    const Benchmark *benchmark = server->bench->benchmark;
    Probe probe = {.server = server,
                   .deadline = server->started + benchmark->ready_timeout,
                   .last = {.end = ANSWER_REFUSED}};
    Placeholders placeholders = site_placeholders(&server->bench->sites[server->arm]);
    if (benchmark->ready &&
        !workload_plain_get(server->arena, benchmark->ready, &placeholders, &probe.request, error))
        return false;
    for (double pause = 0.002; !keeper_wait(server->keeper, 0); pause = fmin(pause * 1.3, 0.1)) {
        if (!interrupt_check(error) || !try_once(&probe, error))
            return false;
        if (server->is_ready)
            return true;
        if (clock_now() >= probe.deadline) {
            const char *limit =
                quantity_format(server->arena, benchmark->ready_timeout, UNIT_SECONDS);
            server_fail(server, text_format(server->arena, "was not ready within %s: %s", limit,
                                            describe_wait(&probe)));
            break;
        }
        keeper_wait(server->keeper, pause);
    }
    return server_finish(server, error);
}
