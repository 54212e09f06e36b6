#include "proc/machine.h"

#include "proc/procfs.h"

#include <netinet/in.h>
#include <sched.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <unistd.h>

int machine_cores(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

double machine_memory(void) {
    return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

const char *machine_cpu_model(Arena *arena) {
    char text[1024];
    procfs_read(text, sizeof text, "/proc/cpuinfo");
    const char *line = strstr(text, "model name");
    const char *colon = line ? strchr(line, ':') : NULL;
    return colon ? text_trim(text_slice(arena, colon + 1, strcspn(colon + 1, "\n")))
                 : machine_architecture(arena);
}

const char *machine_kernel(Arena *arena) {
    struct utsname names;
    return uname(&names) == 0 ? text_format(arena, "%s %s", names.sysname, names.release)
                              : "unknown";
}

const char *machine_architecture(Arena *arena) {
    struct utsname names;
    return uname(&names) == 0 ? text_copy(arena, names.machine) : "unknown";
}

static bool ask_for_port(int *port, Error *error) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool ok = (probe >= 0 && bind(probe, (struct sockaddr *)&address, size) == 0 &&
               getsockname(probe, (struct sockaddr *)&address, &size) == 0) ||
              FAIL_ERRNO(error, "cannot find a free loopback port");
    if (probe >= 0)
        close(probe);
    *port = ntohs(address.sin_port);
    return ok;
}

bool machine_free_port(int *port, Error *error) {
    // Nothing holds a port until its program binds it, so the kernel could offer it twice.
    static int recent[64];
    static size_t given;
    for (size_t attempt = 0; attempt < 100; attempt++) {
        if (!ask_for_port(port, error))
            return false;
        bool repeated = false;
        for (size_t i = 0; i < COUNT_OF(recent); i++)
            repeated = repeated || recent[i] == *port;
        if (!repeated)
            break;
    }
    recent[given++ % COUNT_OF(recent)] = *port;
    return true;
}
