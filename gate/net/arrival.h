// When the bytes that wait in a socket came in, by the kernel's stamp. The time until this process
// wakes and reads them is not the server's. Private to net/.
#pragma once

#include <stddef.h>

typedef struct {
    size_t size; // of all that is waiting; 0 when the time is not known
    double time; // of the last of it, as clock_now gives it
} Arrival;

// Asks for stamps on a new socket. A kernel that gives none leaves every arrival unknown.
void arrival_enable(int socket);

// Leaves the bytes where they are.
Arrival arrival_peek(int socket);
