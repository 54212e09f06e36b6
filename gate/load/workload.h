// The policy's requests, made ready for one arm.
#pragma once

#include "load/mix.h"
#include "net/message.h"

#define BODY_FILE_LIMIT ((size_t)64 << 20)

typedef struct {
    const Mix *mix;
    struct PreparedRequest *requests;
} Workload;

// `folder` is where a `body_file` is looked for; one that cannot be read is an ERROR_INPUT.
MUST_CHECK bool workload_prepare(Arena *arena, const Mix *mix, const Placeholders *placeholders,
                                 const char *folder, Workload *workload, Error *error);

// The request with that number. It lasts until the next call.
const LocalRequest *workload_request(Workload *workload, uint64_t number);

// A GET for a path that the policy names, such as `ready`.
MUST_CHECK bool workload_plain_get(Arena *arena, const char *path, const Placeholders *placeholders,
                                   LocalRequest *request, Error *error);
