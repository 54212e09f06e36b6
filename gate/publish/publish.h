// Sends a saved run to where people will see it. Nothing here changes the run or its verdict.
#pragma once

#include "model/event.h"
#include "model/result.h"

// What is NULL, empty or zero here is taken from the CI system.
typedef struct {
    Strings targets; // "github", "gitlab", "webhook"
    int pull_request;
    const char *commit;
    const char *repository;
    const char *api_url;
    const char *report_url; // where the status and the messages link to
    const char *name;       // of the status and the comment, to tell several gates apart
    bool silent_when_green;
    double max_wait; // seconds that retries may take, in all
} PublishOptions;

#define PUBLISH_DEFAULT_NAME "perfgate"
#define PUBLISH_DEFAULT_MAX_WAIT 120.0

typedef enum { DELIVERY_SENT, DELIVERY_UPDATED, DELIVERY_SKIPPED, DELIVERY_FAILED } DeliveryOutcome;
extern const char *const delivery_outcome_names[];

typedef struct {
    const char *target;
    const char *what; // "status", "comment", "summary", "annotations" or "message"
    DeliveryOutcome outcome;
    const char *detail; // where it went, or why it did not
    const char *hint;   // may be NULL
} Delivery;

typedef struct {
    VEC(Delivery) deliveries;
    const char *workflow_commands; // lines to print for GitHub Actions; NULL for none
} Publication;

// Fails on bad options, before anything is sent. A delivery that fails does not hold up the rest.
MUST_CHECK bool publish_run(Arena *arena, const Result *result, const PublishOptions *options,
                            const EventSink *events, Publication *publication, Error *error);
