// What a workload makes of a response: whether it is the one expected, and what it hands on.
#include "base/encoding.h"
#include "base/secrets.h"
#include "base/secrets_parts.h"
#include "kinds/service/capture.h"
#include "kinds/service/prepared.h"
#include "kinds/service/recorded.h"

#include <stdio.h>
#include <string.h>

// Storing responses takes time and memory, so only this many are, after one with a wrong status.
#define RESPONSES_STORED 16
#define SHORTEST_TOKEN 12

static void note_wrong_status(const Workload *workload, PreparedRequest *prepared,
                              const LocalResponse *response) {
    if (!prepared->wrong_status) {
        prepared->wrong_status = response->status;
        prepared->responses_to_store = RESPONSES_STORED;
    }
    // A step that went well after all may answer with a token that nobody has captured.
    if (*prepared->complaint || !response->body.size ||
        response->status != prepared->wrong_status || (prepared->is_step && response->status < 400))
        return;
    // Secrets are hidden before it is cut, as half of one would not be recognised.
    Arena scratch = {0};
    const char *text = secrets_redact(&scratch, response->body.data);
    text = text_trim(text_copy(&scratch, captured_hide(&scratch, &workload->captured, text)));
    snprintf(prepared->complaint, sizeof prepared->complaint, "%.*s%s", COMPLAINT_LENGTH, text,
             strlen(text) > COMPLAINT_LENGTH ? "..." : "");
    prepared->responses_to_store = 0;
    arena_free(&scratch);
}

// What the login gets is hidden everywhere. The rest is too much for that.
static void keep_secret(Workload *workload, const Visit *visit, const char *value) {
    if (visit == &workload->login)
        secrets_remember(value);
    else
        captured_add(&workload->captured, value);
}

static Fault take_captures(Workload *workload, Visit *visit, const LocalResponse *response) {
    PreparedRequest *prepared = &workload->requests[visit->request];
    const Strings *names = &workload->mix->variables;
    VEC_EACH (capture, &prepared->settings->capture) {
        const char *value = capture_find(visit->arena, capture->value, response);
        if (!value) {
            prepared->missing = prepared->missing ? prepared->missing : capture;
            return FAULT_CAPTURE;
        }
        keep_secret(workload, visit, value);
        const char **variables = ARENA_ARRAY(visit->arena, const char *, names->count);
        for (size_t i = 0; i < names->count; i++)
            variables[i] = text_equal(names->items[i], capture->name) ? value
                           : visit->variables                         ? visit->variables[i]
                                                                      : NULL;
        visit->variables = variables;
    }
    return FAULT_NONE;
}

// A response that fails may still hold a token, which the server's log then shows.
static void hide_captures(Workload *workload, const Visit *visit, const LocalResponse *response) {
    VEC_EACH (capture, &workload->requests[visit->request].settings->capture) {
        const char *value = capture_find(visit->arena, capture->value, response);
        if (value)
            keep_secret(workload, visit, value);
    }
}

static bool could_be_token(const char *value) {
    size_t shortest = strpbrk(value, "0123456789") ? SHORTEST_TOKEN : 2 * SHORTEST_TOKEN;
    return strlen(value) >= shortest && !strchr(value, ' ');
}

// A login hands out more than is captured. After a capture that failed, the token may be anywhere.
static void hide_uncaptured(Workload *workload, const Visit *visit, const char *text,
                            bool is_lost) {
    SCOPED Arena scratch = {0};
    SecretParts parts = secrets_parts(&scratch, text);
    if (!parts.count)
        VEC_PUSH(&scratch, &parts, (SecretPart){"", text_trim(text_copy(&scratch, text))});
    VEC_EACH (part, &parts) {
        bool is_named = !part->name || names_credential(part->name);
        if (could_be_token(part->value) ? is_named || is_lost : is_named && is_lost)
            keep_secret(workload, visit, part->value);
    }
}

static Fault find_fault(Workload *workload, Visit *visit, const LocalResponse *response) {
    const RequestSettings *settings = workload->requests[visit->request].settings;
    const char *wanted = settings->expect_body;
    if (!request_expects(settings, response->status))
        return FAULT_RESPONSE;
    if (wanted && !memmem(response->body.data, response->body.size, wanted, strlen(wanted)))
        return FAULT_BODY;
    return take_captures(workload, visit, response);
}

static Fault check(Workload *workload, Visit *visit, const LocalResponse *response) {
    PreparedRequest *prepared = &workload->requests[visit->request];
    if (response->end != RESPONSE_WHOLE)
        return FAULT_RESPONSE;
    const Pair *before = visit->cookies.items;
    cookies_update(visit->arena, &visit->cookies, response);
    for (size_t i = 0; visit->cookies.items != before && i < visit->cookies.count; i++)
        keep_secret(workload, visit, visit->cookies.items[i].value);
    Fault fault = find_fault(workload, visit, response);
    if (fault)
        hide_captures(workload, visit, response);
    bool is_lost = fault == FAULT_CAPTURE;
    if (is_lost || visit == &workload->login) {
        hide_uncaptured(workload, visit, text_or_empty(response->headers), is_lost);
        hide_uncaptured(workload, visit, text_or_empty(response->body.data), is_lost);
    }
    if (fault == FAULT_RESPONSE)
        note_wrong_status(workload, prepared, response);
    return fault;
}

Observation workload_receive(Workload *workload, Visit *visit, const LocalResponse *response) {
    return (Observation){.number = visit->number,
                         .request = visit->request,
                         .end = response->end,
                         .status = response->status,
                         .failed = check(workload, visit, response),
                         .size = response->size};
}

const char *workload_describe_error(Arena *arena, const Workload *workload,
                                    const Observation *error) {
    const PreparedRequest *prepared = &workload->requests[error->request];
    RequestSettings sent = *prepared->settings;
    Template path;
    if (template_compile(arena, sent.path, (TemplateScope){.verbatim = sent.recorded}, TEXT_RAW,
                         &path, &(Error){0}))
        sent.path = template_fill(&path, (TemplateValues){error->number}).data;
    const char *label = request_label(arena, &sent);
    if (prepared->is_step && sent.name)
        label = text_format(arena, "the step `%s`, %s", sent.name, label);
    if (error->failed == FAULT_BODY)
        return text_format(arena, "no %s in the answer to %s",
                           encoding_safe_line(arena, sent.expect_body), label);
    if (error->failed == FAULT_CAPTURE)
        return text_format(arena, "nothing at %s to capture as `%s` in the answer to %s",
                           prepared->missing->value, prepared->missing->name, label);
    const char *what =
        text_format(arena, "%s for %s", response_describe(arena, error->end, error->status), label);
    if (!*prepared->complaint || error->status != prepared->wrong_status)
        return what;
    return text_format(arena, "%s (one such answer: %s)", what,
                       encoding_safe_line(arena, prepared->complaint));
}
