// Intended regressions, from the policy and from commit trailers.
#include "policy/acceptances.h"

#include <string.h>

#define TRAILER "Perf-Accept"

bool policy_has_acceptance(const Policy *policy, const Acceptance *acceptance) {
    for (size_t i = 0; policy && i < policy->accept.count; i++) {
        const Acceptance *other = &policy->accept.items[i];
        if (text_equal(other->benchmark, acceptance->benchmark) &&
            other->up_to == acceptance->up_to && text_equal(other->reason, acceptance->reason) &&
            text_equal(other->until, acceptance->until))
            return true;
    }
    return false;
}

Acceptances policy_live_acceptances(Arena *arena, const Policy *base, const Policy *candidate,
                                    const char *today, Warnings *warnings) {
    Acceptances live = {0};
    VEC_EACH (entry, &candidate->accept) {
        if (entry->until && strcmp(entry->until, today) < 0)
            warnings_add(arena, warnings,
                         (Warning){"accept_expired",
                                   text_format(arena, "the accept entry for %s expired after %s",
                                               entry->benchmark, entry->until),
                                   "Remove the entry, or give it a later `until`."});
        else if (policy_has_acceptance(base, entry))
            warnings_add(arena, warnings,
                         (Warning){"accept_spent",
                                   text_format(arena,
                                               "the accept entry for %s is spent: the base's "
                                               "policy already has it",
                                               entry->benchmark),
                                   "Remove the entry. A further regression needs a new one."});
        else
            VEC_PUSH(arena, &live, *entry);
    }
    return live;
}

// What follows "Perf-Accept:", which git matches in any letter case; NULL for any other line.
static char *trailer_value(char *line) {
    if (strncasecmp(line, TRAILER, strlen(TRAILER)) != 0)
        return NULL;
    char *colon = line + strlen(TRAILER) + strspn(line + strlen(TRAILER), " \t");
    return *colon == ':' ? text_trim(colon + 1) : NULL;
}

// The name runs up to the first word that is a percentage, so it may hold spaces. In quotes it
// may hold anything.
static bool parse_trailer(Arena *arena, const char *value, Acceptance *acceptance) {
    const char *closing = *value && strchr("\"'`", *value) ? strchr(value + 1, *value) : NULL;
    const char *word = closing ? closing + 1 : value + strcspn(value, " \t");
    while (*(word += strspn(word, " \t"))) {
        size_t length = strcspn(word, " \t");
        size_t number = length - (strchr(",:;", word[length - 1]) != NULL);
        if (percent_parse(text_slice(arena, word, number), &acceptance->up_to)) {
            const char *reason = text_trim(text_copy(arena, word + length));
            acceptance->reason = *reason ? reason : NO_REASON;
            acceptance->benchmark =
                closing ? text_slice(arena, value + 1, (size_t)(closing - value - 1))
                        : text_trim(text_slice(arena, value, (size_t)(word - value)));
            return acceptance->up_to >= 0 && *acceptance->benchmark;
        }
        word += length;
    }
    return false;
}

// A line that starts with white space continues the trailer above it.
static char *unfold(Arena *arena, const char *message) {
    char *result = text_copy(arena, message), *end = result;
    for (const char *at = message; *at; at++) {
        size_t indent = *at == '\n' ? strspn(at + 1, " \t") : 0;
        bool continued =
            indent > 0 && end > result && end[-1] != '\n' && !strchr("\r\n", at[1 + indent]);
        if (*at != '\r')
            *end++ = (char)(continued ? ' ' : *at);
        at += indent * continued;
    }
    *end = '\0';
    return result;
}

// Any paragraph counts, since squashing a branch leaves its trailers in the middle of a message.
void policy_read_trailers(Arena *arena, const char *commit, const char *message,
                          Acceptances *acceptances, Warnings *warnings) {
    if (!strcasestr(message, TRAILER))
        return;
    char *cursor = unfold(arena, message);
    for (char *line; (line = text_next_line(&cursor));) {
        const char *value = trailer_value(line);
        if (!value)
            continue;
        Acceptance acceptance = {.origin = text_copy(arena, commit)};
        if (parse_trailer(arena, value, &acceptance))
            VEC_PUSH(arena, acceptances, acceptance);
        else
            warnings_add(arena, warnings,
                         (Warning){"accept_malformed",
                                   text_format(arena,
                                               "the trailer `" TRAILER ": %.200s` of commit %.12s "
                                               "is malformed and accepts nothing",
                                               value, commit),
                                   "Write it as `" TRAILER ": NAME 15% reason`."});
    }
}
