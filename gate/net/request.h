// One blocking HTTP request. TLS is always verified, and a redirect is returned, never followed.
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef struct {
    const char *method, *url;
    Strings headers;     // "Name: value"
    const char *body;    // NULL for none
    const char *ca_file; // the certificates to trust; NULL for the system's
    double timeout;
} NetRequest;

typedef struct {
    int status;
    Strings headers; // "Name: value"
    Bytes body;
    bool may_pass; // after a failure: it is of a kind that another try may not meet
} NetResponse;

// Any status is a success. The error names the host but not the path, which may be a secret.
MUST_CHECK bool net_request(Arena *arena, const NetRequest *request, NetResponse *response,
                            Error *error);

// NULL when there is none. Letter case does not matter.
const char *net_response_header(const NetResponse *response, const char *name);
// A header that holds an HTTP date, as Unix time; NaN when it does not.
double net_response_date(const NetResponse *response, const char *name);

// "https://host:443"; NULL unless `url` is a valid http or https URL.
const char *net_url_origin(Arena *arena, const char *url);
// Where `reference` leads from `url`; NULL when either is not valid.
const char *net_url_resolve(Arena *arena, const char *url, const char *reference);
// `text` as one segment of a path.
NEVER_NULL const char *net_url_segment(Arena *arena, const char *text);
