#!/usr/bin/env bats
# Logins, scenarios, recorded traffic, protocols, and a team's own load generator.
# shellcheck disable=SC2016

load helpers

FAULTY=${PERFGATE%/*}/fixtures/faulty/faulty

setup() {
    enter_sandbox
    new_repository
    export SEEN=$BATS_TEST_TMPDIR/seen
    cp "$PROJECT/fixtures/flows/server.js" .
    serve='node server.js {port}'
}

# shop LOAD_LINE...: with no latency gated, a busy machine has no say in the verdict.
shop() {
    write perfgate.yml 'max_rounds: 8' 'explain: false' 'benchmarks:' '  shop:' "    serve: $serve" \
        '    metrics: {p50: {gate: false}, p95: {gate: false}, startup: {gate: false}, memory: {gate: false}}' \
        '    load:' '      rate: 200/s' '      duration: 30ms' '      warmup: 0'
    printf '      %s\n' "$@" >>perfgate.yml
    commit base
    candidate change "$RANDOM$RANDOM"
}

# orders CAPTURE PATH
orders() {
    write items.csv 'Items for sale' 'SKU;Item' '1;plain' '2;"a ""quoted"" one"'
    shop 'data: items.csv' 'login: [{path: /login, method: POST, capture: {token: $.token}}]' \
        'headers: {Authorization: "Bearer {var:token}"}' 'scenarios:' '  - steps:' \
        "    - {name: create, method: POST, path: /orders, body: '{\"item\": \"{data:item}\"}', capture: {id: '$1'}}" \
        "    - {name: read, path: '$2', expect_body: '\"ok\"'}"
}

verdict() {
    gate run --base HEAD^ --all --json --out "$BATS_TEST_TMPDIR/run"
}

# bats test_tags=slow
@test "a scenario has its arm's login, its own captures and cookies, and a row of data" {
    orders header:location '{var:id}'
    verdict
    expect_status 0
    expect_json '[.benchmarks[].name] == ["shop", "shop/create", "shop/read"]'
    expect_json '.benchmarks[0].load | contains("the scenario from /orders")'
    expect_json 'all(.benchmarks[].metrics[] | select(.name == "errors"); .candidate == 0)'
    [[ $(grep -c plain "$SEEN") == "$(grep -cF '{"item": "a \"quoted\" one"}' "$SEEN")" ]]
    [[ $(grep -c '^POST /orders' "$SEEN") == "$(grep -c '^GET /orders/' "$SEEN")" ]]
}

@test "a step that fails is named, and nothing captured is shown" {
    orders '$.id' '/orders/{var:id}'
    candidate broken ''
    verdict
    expect_status 1
    expect_json '.benchmarks[0] | .status == "failed" and (.reason | contains("status 500 for the step `read`"))'
    expect_json '.benchmarks[0].log | contains("cannot read *** for ***")'
    run -1 grep -rE '[0-9a-f]{8}-[0-9a-f]{4}-4' "$BATS_TEST_TMPDIR/run"
}

@test "a login that fails shows neither its passwords nor the token that it got" {
    write users.csv 'user,password' 'ann,Quince-4471x'
    write chatty
    shop 'data: users.csv' 'requests: [{path: /}]' 'login:' \
        "  - {path: /login, method: POST, body: '{\"p\": \"{data:password}\", \"secret\": \"Medlar-9920z\"}'," \
        '     capture: {user: $.user, token: $.token}}'
    verdict
    expect_status 2
    expect_output 'gave *** for'
    run -1 grep -rE 'Quince|Medlar|tok[0-9a-f]{8}' "$BATS_TEST_TMPDIR/run"
}

@test "a token stays hidden though its capture looks in the wrong place" {
    write chatty
    for place in '$.access_token' header:X-Token; do
        shop 'requests: [{path: /}]' "login: [{path: /login, capture: {token: '$place'}}]"
        verdict
        expect_status 2
        expect_output 'gave *** for'
        run -1 grep -rE 'tok[0-9a-f]{8}' "$BATS_TEST_TMPDIR/run"
    done
}

@test "a bad capture, a failed login and a missing column give no verdict" {
    orders '$.order.id' '/orders/{var:id}'
    verdict
    expect_status 2
    expect_output 'nothing at $.order.id to capture as `id` in the answer to the step `create`'
    serve="$FAULTY --port {port}"
    shop 'login: [{path: /status/403}]' 'requests: [{path: /}]'
    verdict
    expect_status 2
    expect_output 'failed at step 1 of the login: status 403 for GET /status/403'
    shop 'data: items.csv' 'requests: [{path: "/{data:items}"}]'
    verdict
    expect_status 2
    expect_json '.error | (.message | contains("no column \"items\"")) and (.hint | contains("Item"))'
}

@test "a body that is not the expected one fails, however rare its request" {
    serve="$FAULTY --port {port}"
    shop 'requests: [{path: /, weight: 3}, {path: /bytes/0, expect_body: x}]'
    verdict
    expect_status 2
    expect_output 'no x in the answer to GET /bytes/0'
}

@test "recorded requests go to the arm's own server as they were, and their credentials stay hidden" {
    serve="$FAULTY --port {port} --record $SEEN"
    write visit.har '{"log": {"entries": [{"request": {"method": "GET",
        "url": "http://127.0.0.1:1/status/200?q={arm}&token=swordfish-1234",
        "headers": [{"name": "Host", "value": "shop.test"}]}}]}}'
    shop 'from: visit.har'
    verdict
    expect_status 0
    grep -qF 'GET /status/200?q={arm}&token=swordfish-1234' "$SEEN"
    run -1 grep shop.test "$SEEN"
    sed -i s/200/500/ visit.har
    commit
    verdict
    expect_status 2
    expect_output 'status 500 for GET /status/500'
    expect_no_output swordfish
}

# log PATH...
log() {
    printf '::1 - - [01/Jan/2026:00:00:00 +0000] "GET %s HTTP/1.1" 200 2\n' "$@" >access.log
}

@test "a route that the change takes out of its file is still sent, and one that a round misses is named" {
    serve="$FAULTY --port {port} --record $SEEN"
    log /a/1 /dropped/7
    shop 'from: access.log'
    log /a/2
    commit
    verdict
    expect_json 'any(.benchmarks[0].warnings[]; .message | contains("access.log no longer has GET /dropped/*"))'
    (($(grep -c 'GET /dropped/7' "$SEEN") >= 3 * 8))
    git commit -q --amend -m 'Drop it' -m 'Perf-Accept: shop 0% the route is gone'
    verdict
    expect_no_output policy_loosened
    log /{a..z}{a,b}
    commit
    verdict
    expect_json 'any(.benchmarks[0].warnings[]; .kind == "routes_not_sent")'
}

@test "a server that speaks another protocol is told apart" {
    serve="$FAULTY --port {port}"
    shop 'protocol: https' 'timeout: 200ms' 'requests: [{path: /}]'
    verdict
    expect_status 2
    expect_output 'load.protocol'
}

@test "check points out a placeholder that is none, and refuses a variable that nothing captures" {
    shop 'login: [{path: /login, capture: {token: $.token}}]' \
        'requests: [{path: "/{n%5}/{arm}", body: "{\"a\": {n}}", headers: {A: "Bearer {token}"}}]'
    gate check
    expect_status 0
    expect_output 'shop: {token} is not a placeholder, and stays as it is typed; did you mean {var:token}?'
    gate check --json
    expect_json '.warnings | length == 1'
    sed -i 's/{token}"/{var:tokn}"/' perfgate.yml
    gate check
    expect_status 2
    expect_stderr 'Did you mean `token`?'
}

@test "a team's own generator runs against each arm's server, and its values are gated" {
    write load.bash 'for path in / /metrics; do exec 3<>"/dev/tcp/127.0.0.1/$1"' \
        'printf "GET $path HTTP/1.1\r\n\r\n" >&3; read -r -t 20 <&3; done' \
        'echo "queries $(timeout 20 grep -m1 ^queries_total <&3 | cut -d" " -f2) calls" >"$2"'
    write perfgate.yml 'max_rounds: 8' 'explain: false' 'benchmarks:' '  own:' \
        "    serve: $FAULTY --port {port} --switches faults" '    harness: plain' '    better: lower' \
        '    load: {command: "bash load.bash {port} {results}"}'
    write faults '--queries 2'
    commit base
    candidate faults '--queries 3'
    verdict
    expect_status 1
    expect_json '.benchmarks[0].metrics | .[0].base == 2 and .[0].candidate == 3 and any(.name == "startup")'
    candidate faults '--queries 3 --crash-after 0.5'
    verdict
    expect_status 1
    expect_json '.benchmarks[0].reason | contains("exited with status 70 under load")'
}
