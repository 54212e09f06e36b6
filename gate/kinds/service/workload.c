#include "base/files.h"
#include "base/secrets.h"
#include "kinds/service/prepared.h"
#include "kinds/service/recorded.h"

#include <string.h>
#include <strings.h>

static bool compile_target(Arena *arena, const char *path, TemplateScope scope, Template *target,
                           Error *error) {
    if (!template_compile(arena, path, scope, TEXT_TARGET, target, error))
        return false;
    if (template_fill(target, (TemplateValues){0}).data[0] == '/')
        return true;
    error_set(error, ERROR_POLICY, "the path \"%s\" does not start with /", path);
    return HINT(error, "give the path alone: requests go only to the server that `serve` starts");
}

static const char *find_header(const Pairs *headers, const char *name) {
    VEC_EACH (header, headers)
        if (strcasecmp(header->name, name) == 0)
            return header->value;
    return NULL;
}

// Leaves out those that `over` has too.
static bool add_headers(Arena *arena, const Pairs *headers, const Pairs *over, TemplateScope scope,
                        PreparedRequest *prepared, Error *error) {
    VEC_EACH (header, headers) {
        if (find_header(over, header->name))
            continue;
        if (!http_is_token(header->name))
            return FAIL(error, ERROR_POLICY, "\"%s\" cannot be the name of a header", header->name);
        bool cookies = strcasecmp(header->name, "Cookie") == 0 && !prepared->cookies.pieces.count;
        Template *line =
            cookies ? &prepared->cookies : VEC_PUSH(arena, &prepared->headers, (Template){0});
        const char *text =
            cookies ? header->value : http_header_line(arena, header->name, header->value);
        if (!template_compile(arena, text, scope, TEXT_HEADER, line, error))
            return false;
        if (http_is_header_text(template_fill(line, (TemplateValues){0}).data))
            continue;
        error_set(error, ERROR_POLICY, "the header %s holds a line break or a control character",
                  header->name);
        return HINT(error, "a header's value is one line, also after placeholders are filled in");
    }
    return true;
}

static bool opens_like_json(const char *body) {
    const char *start = body ? body + strspn(body, " \t\r\n") : "";
    return *start == '{' || *start == '[';
}

// With no type, a body that does not open like JSON goes as a form, as curl sends it.
static TextKind kind_of_body(const char *type, const char *body) {
    if (!type)
        return opens_like_json(body) ? TEXT_JSON : strchr(body, '=') ? TEXT_FORM : TEXT_RAW;
    return strcasestr(type, "json")         ? TEXT_JSON
           : strcasestr(type, "urlencoded") ? TEXT_FORM
           : strcasestr(type, "xml")        ? TEXT_XML
                                            : TEXT_RAW;
}

static bool prepare_body(Arena *arena, TemplateScope scope, const char *folder, const char *type,
                         PreparedRequest *prepared, Error *error) {
    const RequestSettings *settings = prepared->settings;
    LocalRequest *request = &prepared->request;
    request->body_is_kept = true;
    if (settings->body_file) {
        const char *name = settings->body_file;
        return (!scope.placeholders ||
                placeholders_expand(arena, name, scope.placeholders, &name, error)) &&
               file_read(arena, path_join(arena, folder, name), BODY_FILE_LIMIT, &request->body,
                         error);
    }
    // Servers refuse these methods without a Content-Length.
    const char *method = settings->method;
    bool needs_body =
        text_equal(method, "POST") || text_equal(method, "PUT") || text_equal(method, "PATCH");
    if (!settings->body && !needs_body)
        return true;
    const char *text = settings->body ? settings->body : "";
    if (!template_compile(arena, text, scope, kind_of_body(type, text), &prepared->body, error))
        return false;
    request->body = template_fill(&prepared->body, (TemplateValues){0});
    request->body_is_kept = prepared->body.pieces.count == 1;
    return true;
}

// The load's headers replace those that were recorded, and give way to those that the policy
// writes.
static bool prepare(Arena *arena, TemplateScope scope, const char *folder, const Pairs *shared,
                    PreparedRequest *prepared, Error *error) {
    static const Pairs none;
    const RequestSettings *settings = prepared->settings;
    const Pairs *headers = &settings->headers;
    TemplateScope own = settings->recorded ? (TemplateScope){.verbatim = true} : scope;
    if (!http_is_token(settings->method))
        return FAIL(error, ERROR_POLICY, "\"%s\" is not an HTTP method", settings->method);
    prepared->request.method = settings->method;
    const char *type = find_header(headers, "Content-Type");
    type = type ? type : find_header(shared, "Content-Type");
    if (!compile_target(arena, settings->path, own, &prepared->target, error) ||
        !prepare_body(arena, own, folder, type, prepared, error) ||
        !add_headers(arena, headers, settings->recorded ? shared : &none, own, prepared, error) ||
        !add_headers(arena, shared, settings->recorded ? &none : headers, scope, prepared, error))
        return false;
    prepared->reads_body = settings->expect_body || settings->capture.count;
    prepared->takes_row = prepared->is_step || template_has(&prepared->target, SLOT_DATA) ||
                          template_has(&prepared->body, SLOT_DATA) ||
                          template_has(&prepared->cookies, SLOT_DATA);
    VEC_EACH (header, &prepared->headers)
        prepared->takes_row |= template_has(header, SLOT_DATA);
    Pairs json = {&(Pair){"Content-Type", "application/json"}, 1};
    return type ||
           !opens_like_json(settings->body ? settings->body : prepared->request.body.data) ||
           add_headers(arena, &json, &none, own, prepared, error);
}

// A server may quote what it was sent. What the login sends is hidden everywhere.
static void hide_credentials(Workload *workload) {
    const Mix *mix = workload->mix;
    for (size_t column = 0; column < mix->columns.count; column++) {
        if (!workload->cells->count || !names_credential(mix->columns.items[column]))
            continue;
        secrets_remember(workload->cells->items[column]);
        for (size_t i = column; i < workload->cells->count; i += mix->columns.count)
            captured_add(&workload->captured, workload->cells->items[i]);
    }
    TemplateValues values = {.cells = workload->login.cells};
    for (size_t i = 0; i < mix->load->login.count; i++) {
        PreparedRequest *step = &workload->requests[mix->count + i];
        remember_credentials(&(RequestSettings){
            .path = template_fill(&step->target, values).data,
            .body = step->request.body_is_kept ? step->request.body.data
                                               : template_fill(&step->body, values).data});
    }
}

bool workload_prepare(Arena *arena, const Mix *mix, Arm arm, const Placeholders *placeholders,
                      const char *folder, Workload *workload, Error *error) {
    const Requests *login = &mix->load->login;
    *workload =
        (Workload){.mix = mix,
                   .arena = arena,
                   .requests = ARENA_ARRAY(arena, PreparedRequest, mix->count + login->count),
                   .cells = &mix->cells[arm],
                   .login = {.request = mix->count, .cells = mix->cells[arm].items, .arena = arena},
                   .captured = {arena},
                   .cookie_line = {arena}};
    TemplateScope scope = {placeholders, &mix->variables, &mix->columns};
    for (size_t i = 0; i < mix->count + login->count; i++) {
        PreparedRequest *prepared = &workload->requests[i];
        prepared->settings = i < mix->count ? &mix->requests[i] : &login->items[i - mix->count];
        prepared->is_step = i >= mix->first_step;
        if (!prepare(arena, scope, folder, i < mix->count ? &mix->load->headers : &(Pairs){0},
                     prepared, error))
            return false;
    }
    hide_credentials(workload);
    return true;
}

Visit workload_visit(Workload *workload, Arena *arena, uint64_t number) {
    Visit visit = workload->login;
    visit.number = number;
    visit.request = mix_pick(workload->mix, number);
    visit.arena = arena;
    if (workload->cells->count && workload->requests[visit.request].takes_row)
        visit.cells +=
            workload->rows_taken++ * workload->mix->columns.count % workload->cells->count;
    return visit;
}

// Cookies that the server has set replace those that were recorded, which are of an old session.
static void add_cookies(Workload *workload, PreparedRequest *prepared, const Pairs *jar,
                        TemplateValues values) {
    Buffer *line = &workload->cookie_line;
    line->size = 0;
    if (prepared->cookies.pieces.count && !(prepared->settings->recorded && jar->count))
        buffer_format(line, "Cookie: %s", template_fill(&prepared->cookies, values).data);
    VEC_EACH (cookie, jar)
        buffer_format(line, "%s%s=%s", line->size ? "; " : "Cookie: ", cookie->name, cookie->value);
    if (line->size)
        VEC_PUSH(workload->arena, &workload->header_lines, buffer_text(line));
}

const LocalRequest *workload_request(Workload *workload, const Visit *visit) {
    PreparedRequest *prepared = &workload->requests[visit->request];
    LocalRequest *request = &prepared->request;
    TemplateValues values = {visit->number, visit->variables, visit->cells};
    request->target = template_fill(&prepared->target, values).data;
    workload->header_lines.count = 0;
    VEC_EACH (header, &prepared->headers)
        VEC_PUSH(workload->arena, &workload->header_lines, template_fill(header, values).data);
    add_cookies(workload, prepared, &visit->cookies, values);
    request->headers = workload->header_lines;
    if (!request->body_is_kept)
        request->body = template_fill(&prepared->body, values);
    request->keep_headers = prepared->is_step;
    bool keeps = prepared->reads_body || prepared->responses_to_store || visit == &workload->login;
    request->keep_response = keeps ? RESPONSE_SIZE_LIMIT : 0;
    prepared->responses_to_store -= prepared->responses_to_store > 0;
    return request;
}

bool workload_plain_get(Arena *arena, const char *path, const Placeholders *placeholders,
                        LocalRequest *request, Error *error) {
    Template target;
    if (!compile_target(arena, path, (TemplateScope){placeholders}, &target, error))
        return false;
    *request = (LocalRequest){.method = "GET", .target = buffer_text(&target.filled)};
    return true;
}
