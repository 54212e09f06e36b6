// The tap's watcher. A socket is known by its inode, so it may be copied, inherited or passed on.
// Bytes are read from the server's memory: those that it sends when the call begins, since another
// thread may get the reply before the call is seen to end, and those that it receives at the end.
#include "footprint/backends/tap.h"

#include "base/clock.h"
#include "base/files.h"
#include "footprint/tracee.h"
#include "footprint/watcher.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#define NOT_STARTED 126
#define NAME_SERVICE_PORT 53
// Beyond this, the socket that has been silent for longest is forgotten.
#define SOCKET_LIMIT 4096

typedef enum { ACT_CONNECT, ACT_BIND, ACT_ACCEPT, ACT_SEND, ACT_RECEIVE } Act;
typedef enum { IN_BUFFER, IN_VECTORS, IN_MESSAGE, IN_FILE } Layout;

typedef struct {
    unsigned number;
    Act act;
    Layout layout;
    int flags; // the argument that may hold MSG_PEEK, or 0
} SocketCall;

static const SocketCall socket_calls[] = {
    {SYS_read, ACT_RECEIVE, IN_BUFFER},
    {SYS_recvfrom, ACT_RECEIVE, IN_BUFFER, 3},
    {SYS_readv, ACT_RECEIVE, IN_VECTORS},
    {SYS_recvmsg, ACT_RECEIVE, IN_MESSAGE, 2},
    {SYS_write, ACT_SEND, IN_BUFFER},
    {SYS_sendto, ACT_SEND, IN_BUFFER},
    {SYS_writev, ACT_SEND, IN_VECTORS},
    {SYS_sendmsg, ACT_SEND, IN_MESSAGE},
    {SYS_sendfile, ACT_SEND, IN_FILE},
    {SYS_connect, ACT_CONNECT},
    {SYS_bind, ACT_BIND},
    {SYS_accept, ACT_ACCEPT},
    {SYS_accept4, ACT_ACCEPT},
};

typedef struct {
    ino_t inode;
    bool is_outbound;
    uint64_t ahead; // bytes that were read from memory, and that a short write left to send again
    Conversation conversation;
} Socket;

// A system call whose end is awaited.
typedef struct {
    pid_t thread;
    const SocketCall *call;
    uint64_t arguments[6];
    ino_t inode;
    uint64_t fed; // of the bytes that it sends
} Awaited;

typedef struct {
    Arena arena;
    int log;
    Statements statements;
    size_t statements_logged, calls_logged;
    Socket *sockets;
    size_t socket_count;
    VEC(Awaited) awaited;
} Tap;

// The server dies with its watcher, and so is not taken to have been watched.
static void log_bytes(const Tap *tap, const void *bytes, size_t size) {
    if (!fd_write_all(tap->log, bytes, size))
        _exit(1);
}

static void log_record(Tap *tap, TapRecord record) {
    if (tap->calls_logged == TAP_CALL_LIMIT)
        record.kind = TAP_OVERFLOW;
    if (tap->calls_logged++ <= TAP_CALL_LIMIT)
        log_bytes(tap, &record, sizeof record);
}

static void log_call(Conversation *conversation, const Call *call) {
    Tap *tap = conversation->context;
    for (; tap->statements_logged <= call->statement; tap->statements_logged++) {
        const Statement *statement = &tap->statements.list.items[tap->statements_logged];
        TapRecord record = {TAP_STATEMENT, (int)statement->backend, strlen(statement->text)};
        log_bytes(tap, &record, sizeof record);
        log_bytes(tap, statement->text, record.index);
    }
    log_record(tap, (TapRecord){TAP_CALL, 0, call->statement, call->sent, call->seconds});
}

static void log_answer(Conversation *conversation, const Call *call) {
    log_record(conversation->context,
               (TapRecord){TAP_ANSWER, conversation->port, 0, call->sent, call->seconds});
}

typedef struct {
    char text[64];
} FdPath;

static FdPath fd_path(pid_t thread, uint64_t fd) {
    FdPath path;
    snprintf(path.text, sizeof path.text, "/proc/%d/fd/%d", thread, (int)fd);
    return path;
}

// 0 for what is no socket.
static ino_t socket_inode(pid_t thread, uint64_t fd) {
    struct stat status;
    FdPath path = fd_path(thread, fd);
    return stat(path.text, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

static Socket *find_socket(const Tap *tap, ino_t inode) {
    for (size_t i = tap->socket_count; inode && i--;)
        if (tap->sockets[i].inode == inode)
            return &tap->sockets[i];
    return NULL;
}

static void add_socket(Tap *tap, ino_t inode, bool is_outbound, int port) {
    Socket *slot = find_socket(tap, inode);
    if (!slot && tap->socket_count < SOCKET_LIMIT)
        slot = &tap->sockets[tap->socket_count++];
    if (!slot) {
        slot = tap->sockets;
        for (Socket *other = slot; other < tap->sockets + SOCKET_LIMIT; other++)
            slot = other->conversation.now < slot->conversation.now ? other : slot;
    }
    arena_free(&slot->conversation.arena);
    *slot = (Socket){inode, is_outbound, 0,
                     (Conversation){&tap->statements, is_outbound ? log_call : log_answer, tap,
                                    port, .now = clock_now()}};
}

// Datagrams, and the system's name and log services, are no back ends.
static void note_address(Tap *tap, const Awaited *seen) {
    union {
        struct sockaddr_un local;
        struct sockaddr_in internet; // the port is in the same place for IPv6
        char with_end[sizeof(struct sockaddr_un) + 1];
    } address;
    memset(&address, 0, sizeof address);
    char protocol[32] = {0};
    size_t size = (socklen_t)seen->arguments[2];
    FdPath path = fd_path(seen->thread, seen->arguments[0]);
    if (!tracee_read(seen->thread, seen->arguments[1], &address,
                     size < sizeof address.local ? size : sizeof address.local) ||
        (getxattr(path.text, "system.sockprotoname", protocol, sizeof protocol - 1) > 0 &&
         text_starts_with(protocol, "UDP")))
        return;
    int family = address.local.sun_family;
    int port = family == AF_INET || family == AF_INET6 ? ntohs(address.internet.sin_port) : 0;
    bool is_outbound = seen->call->act == ACT_CONNECT;
    if (family == AF_UNIX ? !socket_is_the_systems(address.local.sun_path)
                          : port && port != NAME_SERVICE_PORT)
        add_socket(tap, seen->inode, is_outbound, port);
}

// The start of the kernel's msghdr. The C libraries differ on the type of its count.
typedef struct {
    uint64_t name, name_size, vectors, count;
} MessageHead;

// Returns how many vectors the call's bytes lie in.
static size_t find_vectors(const Awaited *seen, struct iovec vectors[IOV_MAX]) {
    const uint64_t *arguments = seen->arguments;
    if (seen->call->layout == IN_BUFFER) {
        vectors[0] = (struct iovec){(void *)(uintptr_t)arguments[1], arguments[2]};
        return 1;
    }
    MessageHead message = {.vectors = arguments[1], .count = arguments[2]};
    bool ok = (seen->call->layout == IN_VECTORS ||
               tracee_read(seen->thread, arguments[1], &message, sizeof message)) &&
              message.count <= IOV_MAX &&
              tracee_read(seen->thread, message.vectors, vectors, message.count * sizeof *vectors);
    return ok ? message.count : 0;
}

// Feeds the call's bytes from the offset `from` up to `to`, and returns the offset reached.
static uint64_t feed(Socket *socket, const Awaited *seen, uint64_t from, uint64_t to) {
    static char piece[MESSAGE_HEAD_LIMIT];
    struct iovec vectors[IOV_MAX] = {{NULL, (size_t)to}};
    bool in_file = seen->call->layout == IN_FILE; // a body, of which only the size matters
    size_t count = in_file ? 1 : find_vectors(seen, vectors);
    Speaker speaker =
        (seen->call->act == ACT_SEND) == socket->is_outbound ? FROM_CLIENT : FROM_SERVER;
    double now = clock_now();
    uint64_t start = 0;
    for (size_t i = 0; i < count; start += vectors[i++].iov_len) {
        uint64_t end = to - start < vectors[i].iov_len ? to : start + vectors[i].iov_len;
        while (from < end) {
            size_t size = end - from < sizeof piece ? (size_t)(end - from) : sizeof piece;
            if (in_file)
                memset(piece, 0, size);
            else if (!tracee_read(seen->thread, (uintptr_t)vectors[i].iov_base + from - start,
                                  piece, size))
                return from;
            conversation_feed(&socket->conversation, speaker, (Bytes){piece, size}, now);
            from += size;
        }
        if (end == to)
            break;
    }
    return from;
}

static bool read_call(pid_t thread, struct __ptrace_syscall_info *info) {
    return ptrace(PTRACE_GET_SYSCALL_INFO, thread, (void *)sizeof *info, info) > 0;
}

// Returns whether the call's end is of interest.
static bool begin_call(Tap *tap, pid_t thread) {
    struct __ptrace_syscall_info info = {0};
    if (!read_call(thread, &info))
        return false;
    Awaited seen = {thread, socket_calls, .inode = socket_inode(thread, info.seccomp.args[0])};
    while (seen.call < socket_calls + COUNT_OF(socket_calls) &&
           seen.call->number != info.seccomp.nr)
        seen.call++;
    if (!seen.inode || seen.call == socket_calls + COUNT_OF(socket_calls))
        return false;
    memcpy(seen.arguments, info.seccomp.args, sizeof seen.arguments);
    Socket *socket = find_socket(tap, seen.inode);
    Act act = seen.call->act;
    if (act == ACT_CONNECT || act == ACT_BIND) {
        note_address(tap, &seen);
        return false;
    }
    if ((!socket && act != ACT_ACCEPT) ||
        (seen.call->flags && seen.arguments[seen.call->flags] & MSG_PEEK))
        return false;
    if (socket && act == ACT_SEND && seen.call->layout != IN_FILE) {
        seen.fed = feed(socket, &seen, socket->ahead, UINT64_MAX);
        socket->ahead = 0;
    }
    VEC_PUSH(&tap->arena, &tap->awaited, seen);
    return true;
}

static void end_call(Tap *tap, const Awaited *seen) {
    struct __ptrace_syscall_info info = {0};
    if (!read_call(seen->thread, &info) || info.op != PTRACE_SYSCALL_INFO_EXIT)
        return;
    uint64_t result = info.exit.is_error ? 0 : (uint64_t)info.exit.rval;
    Socket *socket = find_socket(tap, seen->inode);
    if (seen->call->act == ACT_ACCEPT) {
        if (socket)
            socket->conversation.now = clock_now();
        if (!info.exit.is_error)
            add_socket(tap, socket_inode(seen->thread, result), false,
                       socket ? socket->conversation.port : 0);
    } else if (socket && (seen->call->act == ACT_RECEIVE || seen->call->layout == IN_FILE)) {
        feed(socket, seen, 0, result);
    } else if (socket && result < seen->fed) {
        socket->ahead = seen->fed - result;
    }
}

// Whatever a thread reports next, the call that was awaited is over.
static void take_report(Tap *tap, pid_t thread, int status) {
    int event = status >> 16, signal = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
    VEC_EACH (seen, &tap->awaited) {
        if (seen->thread != thread)
            continue;
        if (signal == SYSTEM_CALL_TRAP)
            end_call(tap, seen);
        *seen = tap->awaited.items[--tap->awaited.count];
        break;
    }
    if (!signal)
        return;
    if (event == PTRACE_EVENT_STOP && signal != SIGTRAP)
        ptrace(PTRACE_LISTEN, thread, NULL, NULL); // stopped by job control, and stays so
    else if (event == PTRACE_EVENT_SECCOMP && begin_call(tap, thread))
        ptrace(PTRACE_SYSCALL, thread, NULL, NULL);
    else
        ptrace(PTRACE_CONT, thread, NULL,
               (void *)(intptr_t)(event || signal == SYSTEM_CALL_TRAP ? 0 : signal));
}

static void follow(void *context) {
    Tap *tap = context;
    tap->statements.arena = &tap->arena;
    tap->sockets = ARENA_ARRAY(&tap->arena, Socket, SOCKET_LIMIT);
    for (;;) {
        int status;
        pid_t thread = waitpid(-1, &status, __WALL);
        if (thread > 0)
            take_report(tap, thread, status);
        else if (errno != EINTR)
            return;
    }
}

int tap_wrapper_main(int count, char **arguments) {
    if (count < 2)
        return NOT_STARTED;
    Tap tap = {.log = open(arguments[0], O_WRONLY | O_APPEND | O_CLOEXEC)};
    unsigned numbers[COUNT_OF(socket_calls)];
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        numbers[i] = socket_calls[i].number;
    if (watcher_start(follow, &tap) && system_calls_stop_at(numbers, COUNT_OF(numbers)))
        execvp(arguments[1], arguments + 1);
    else
        log_record(&tap, (TapRecord){TAP_REFUSED, errno});
    // A leak checker could not run here: it needs ptrace for itself.
    _exit(NOT_STARTED);
}
