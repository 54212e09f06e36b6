#include "publish/target.h"

#include "base/interrupt.h"
#include "base/secrets.h"
#include "net/request.h"

#include <string.h>

#define LONGEST_NAME 100
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 ._-/:(),"

const char *const delivery_outcome_names[] = {"sent", "updated", "skipped", "failed", NULL};

static const Target *const targets[] = {&github_target, &gitlab_target, &webhook_target};

void publisher_note(Publisher *publisher, const char *what, DeliveryOutcome outcome,
                    const char *detail, const char *hint) {
    Arena *arena = publisher->arena;
    VEC_PUSH(arena, &publisher->publication->deliveries,
             (Delivery){publisher->target, what, outcome,
                        text_copy(arena, secrets_redact(arena, detail)),
                        hint && *hint ? text_copy(arena, hint) : NULL});
}

void publisher_note_failure(Publisher *publisher, const char *what, const Error *error) {
    publisher_note(publisher, what, DELIVERY_FAILED, error->message, error->hint);
}

const char *publisher_variable(const Publisher *publisher, const char *names) {
    char *rest = text_copy(publisher->arena, names);
    for (const char *name; (name = strsep(&rest, " "));) {
        const char *value = secret_getenv(name);
        value = value ? text_trim(text_copy(publisher->arena, value)) : "";
        if (*value)
            return value;
    }
    return NULL;
}

bool publisher_has_no_news(const Publisher *publisher) {
    return publisher->overview.verdict == VERDICT_GREEN &&
           result_compares_commit_with_itself(publisher->overview.result);
}

bool publisher_is_silent(const Publisher *publisher) {
    return publisher->options->silent_when_green && publisher->overview.verdict == VERDICT_GREEN;
}

static bool choose_named(const char *name, bool chosen[], Error *error) {
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        const char *alias = targets[i]->alias;
        if (strcasecmp(name, targets[i]->name) == 0 || (alias && strcasecmp(name, alias) == 0)) {
            chosen[i] = true;
            return true;
        }
    }
    error_set(error, ERROR_USAGE, "cannot publish to \"%s\"", name);
    return HINT(error, "--to takes github, gitlab or webhook");
}

static bool choose_targets(const Publisher *publisher, bool chosen[], Error *error) {
    const Strings *names = &publisher->options->targets;
    VEC_EACH (name, names)
        if (!choose_named(*name, chosen, error))
            return false;
    bool any = names->count > 0;
    for (size_t i = 0; names->count == 0 && i < COUNT_OF(targets); i++) {
        chosen[i] = targets[i]->is_detected(publisher);
        any = any || chosen[i];
    }
    if (any)
        return true;
    error_set(error, ERROR_USAGE, "the environment does not say where to publish");
    return HINT(error, "add --to github or --to gitlab, or set PERFGATE_WEBHOOK_URL");
}

static bool check_options(const Publisher *publisher, Error *error) {
    const PublishOptions *options = publisher->options;
    size_t length = strspn(options->name, NAME_CHARACTERS);
    if (length == 0 || length > LONGEST_NAME || options->name[length] ||
        strstr(options->name, "--")) {
        error_set(error, ERROR_USAGE, "\"%s\" cannot name a status", options->name);
        return HINT(error, "use up to %d letters, digits, spaces and single . _ - / : ( ) ,",
                    LONGEST_NAME);
    }
    if (options->report_url && !net_url_origin(publisher->arena, options->report_url))
        return FAIL(error, ERROR_USAGE, "--report-url takes an http:// or https:// URL");
    // One shard's green, shown as the gate's, would hide another shard's red.
    if (publisher->overview.scope) {
        const Shard *shard = publisher->overview.result->shard;
        error_set(error, ERROR_USAGE, "this is only shard %d/%d of a run", shard->index,
                  shard->count);
        return HINT(error, "join the shards with `perfgate merge`, and publish that");
    }
    return true;
}

// With nothing in it that could end a link in Markdown or in a chat message.
static const char *link_of(const Publisher *publisher) {
    Arena *arena = publisher->arena;
    const char *url =
        publisher->options->report_url ? publisher->options->report_url : publisher->ci.job_url;
    if (!url || !net_url_origin(arena, url))
        return NULL;
    for (const char *unsafe = "<>()|\\`\""; *unsafe; unsafe++) {
        const char *character = text_slice(arena, unsafe, 1);
        url = text_replace(arena, url, character, net_url_segment(arena, character));
    }
    return url;
}

bool publish_run(Arena *arena, const Result *result, const PublishOptions *options,
                 const EventSink *events, Publication *publication, Error *error) {
    *publication = (Publication){0};
    Publisher publisher = {.arena = arena,
                           .options = options,
                           .events = events,
                           .ci = cienv_detect(arena),
                           .overview = overview_of(arena, result),
                           .wait_left = options->max_wait,
                           .publication = publication};
    publisher.link = link_of(&publisher);
    bool chosen[COUNT_OF(targets)] = {0};
    if (!check_options(&publisher, error) || !choose_targets(&publisher, chosen, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (chosen[i] && !targets[i]->check(&publisher, error))
            return false;
    for (size_t i = 0; i < COUNT_OF(targets) && !interrupt_signal(); i++) {
        publisher.target = targets[i]->name;
        if (chosen[i])
            targets[i]->send(&publisher);
    }
    return true;
}
