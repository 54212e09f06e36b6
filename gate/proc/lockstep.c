#include "proc/lockstep.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/overlap.h"
#include "proc/turn_time.h"

#include <math.h>
#include <signal.h>

#define OBSERVE_EVERY 0.001
#define HOLD_STEP 0.0005
// A stop can wait behind another program's time slice, or behind a vfork that never comes.
#define STOP_PATIENCE 0.02

typedef struct {
    Runner *runner;
    pid_t pid;
    bool ended;
    double last_turn, last_waited; // of the turn in which it ended; the first is its start
    double stopped;
    TurnClock clock;
} Player;

static ThreadSample look_at(const Runner *runner, pid_t group) {
    Arena arena = {0};
    Descendants tree = procfs_descendants(&arena, supervisor_pid(runner->supervisor));
    ThreadSample look = activity_sample(&tree, group);
    arena_free(&arena);
    return look;
}

bool observe_run(Arena *arena, Runner *runner, Error *error) {
    pid_t pid;
    if (!supervisor_start(runner->supervisor, &runner->spec, &pid, error))
        return false;
    double began = clock_now(), last = began;
    runner->behaviour = (Behaviour){0};
    while (!supervisor_wait(runner->supervisor, fmax(OBSERVE_EVERY, (last - began) / 200)) &&
           !interrupt_signal()) {
        double now = clock_now();
        behaviour_add_sample(&runner->behaviour, look_at(runner, pid),
                             (size_t)fmax(1, round((last - began) / 200 / OBSERVE_EVERY)));
        last = now;
    }
    return supervisor_finish(runner->supervisor, arena, &runner->outcome, error);
}

// Pinned programs are judged on CPU time, so nothing need be read or waited for.
static LockstepEnd stop_player(Player *player, bool pinned, double began) {
    const Supervisor *supervisor = player->runner->supervisor;
    double stopped = clock_now();
    kill(-player->pid, SIGSTOP);
    if (pinned)
        return LOCKSTEP_DONE;
    Arena arena = {0};
    Descendants tree;
    ThreadSample look;
    for (double pause = 20e-6;; pause *= 1.5) {
        tree = procfs_descendants(&arena, supervisor_pid(supervisor));
        look = activity_sample(&tree, player->pid);
        if (!look.runnable || look.escaped || clock_now() > stopped + STOP_PATIENCE)
            break;
        clock_sleep(pause);
    }
    player->stopped = clock_now();
    if (look.live)
        turn_clock_add(&player->clock, &tree, stopped - began);
    else
        player->ended = true;
    arena_free(&arena);
    return look.escaped ? LOCKSTEP_ESCAPED : LOCKSTEP_DONE;
}

static LockstepEnd take_turn(Player *player, const Lockstep *lockstep) {
    Runner *runner = player->runner;
    double began = player->last_turn = clock_now();
    player->last_waited = 0;
    if (runner->clock && !lockstep->pinned && player->stopped > 0)
        virtual_clock_resume(runner->clock, player->stopped);
    kill(-player->pid, SIGCONT);
    for (double pause = lockstep->slice;;) {
        if ((player->ended = supervisor_wait(runner->supervisor, pause)) || interrupt_signal())
            return LOCKSTEP_DONE;
        ThreadSample look = look_at(runner, player->pid);
        behaviour_add_sample(&runner->behaviour, look, (size_t)fmax(1, round(pause / HOLD_STEP)));
        if (look.escaped)
            return LOCKSTEP_ESCAPED;
        if (look.runnable)
            return stop_player(player, lockstep->pinned, began);
        player->last_waited = look.live ? clock_now() - began : player->last_waited;
        if (player->last_waited > lockstep->patience)
            return LOCKSTEP_BLOCKED;
        pause = fmax(HOLD_STEP, player->last_waited / 20);
    }
}

static LockstepEnd play(Player *players, size_t count, const Lockstep *lockstep) {
    for (bool playing = true; playing && !interrupt_signal();) {
        playing = false;
        for (size_t i = 0; i < count; i++) {
            LockstepEnd end = players[i].ended ? LOCKSTEP_DONE : take_turn(&players[i], lockstep);
            if (end != LOCKSTEP_DONE)
                return end;
            playing |= !players[i].ended;
        }
    }
    return LOCKSTEP_DONE;
}

static bool start_player(Player *player, const Lockstep *lockstep, size_t count, Error *error) {
    ProcessSpec spec = player->runner->spec;
    spec.start_stopped = true;
    spec.pinned = lockstep->pinned && lockstep->cpu >= 0;
    spec.cpu = lockstep->cpu;
    spec.limits.wall *= (double)count; // its clock runs through the others' turns too
    player->runner->behaviour = (Behaviour){0};
    if (!supervisor_start(player->runner->supervisor, &spec, &player->pid, error))
        return false;
    player->ended = !player->pid;
    return true;
}

static bool finish_player(Arena *arena, Player *player, Error *error) {
    Runner *runner = player->runner;
    if (!player->ended)
        supervisor_terminate(runner->supervisor, 0);
    else if (player->pid)
        kill(-player->pid, SIGCONT);
    if (!supervisor_finish(runner->supervisor, arena, &runner->outcome, error))
        return false;
    turn_clock_end(&player->clock, &runner->outcome,
                   fmax(0, runner->outcome.ended - player->last_turn), player->last_waited);
    runner->turn_time = player->clock.total;
    return true;
}

bool lockstep_run(Arena *arena, const Lockstep *lockstep, Runner *const *runners, size_t count,
                  LockstepEnd *end, Error *error) {
    Player *players = ARENA_ARRAY(arena, Player, count);
    size_t started = 0;
    for (; started < count; started++) {
        players[started] = (Player){.runner = runners[started], .clock = {.arena = arena}};
        if (!start_player(&players[started], lockstep, count, error))
            break;
    }
    bool ok = started == count;
    overlap_begin_wait();
    *end = ok ? play(players, count, lockstep) : LOCKSTEP_DONE;
    overlap_end_wait();
    for (size_t i = 0; i < started; i++) {
        Error later;
        ok = finish_player(arena, &players[i], ok ? error : &later) && ok;
    }
    return ok;
}
