// Reading a policy. Errors are ERROR_POLICY, with file, line, column and a hint.
#pragma once

#include "model/finding.h"
#include "model/settings.h"

#define POLICY_FILE_NAME "perfgate.yml"
#define POLICY_SIZE_LIMIT ((size_t)4 << 20)
// The reason of an acceptance that states none.
#define NO_REASON "no reason given"

// `raw` is the file's bytes in any usual encoding, `name` is for messages, and `profile` may be
// NULL. Every profile is validated, chosen or not.
MUST_CHECK bool policy_parse(Arena *arena, const char *name, Bytes raw, const char *profile,
                             Policy *policy, Error *error);

// Adds a warning for each way in which the candidate's policy is looser than the base's.
void policy_note_loosening(Arena *arena, const Policy *base, const Policy *candidate,
                           Warnings *warnings);

// The acceptances in force on `today` (YYYY-MM-DD): the candidate's entries, less those that have
// expired and those that the base's policy already has. `base` may be NULL.
Acceptances policy_live_acceptances(Arena *arena, const Policy *base, const Policy *candidate,
                                    const char *today, Warnings *warnings);

// Adds the Perf-Accept trailers of one commit message. A malformed one gives a warning.
void policy_read_trailers(Arena *arena, const char *commit, const char *message,
                          Acceptances *acceptances, Warnings *warnings);
