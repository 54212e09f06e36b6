#!/usr/bin/env bats
# What a service sends to a real PostgreSQL and Redis. A larger response makes the rows red, so that
# no verdict hangs on timing.
# shellcheck disable=SC2016 # $1 is SQL

load helpers

setup_file() {
    "$PROJECT/fixtures/databases/run" start "$BATS_FILE_TMPDIR"
}

teardown_file() {
    "$PROJECT/fixtures/databases/run" stop "$BATS_FILE_TMPDIR"
}

setup() {
    enter_sandbox
    new_repository
    # shellcheck disable=SC1091
    . "$BATS_FILE_TMPDIR/env"
    write schema.sql 'CREATE TEMPORARY TABLE items (id int PRIMARY KEY, owner text);'
    write settings.json '{}'
}

# shop LOAD [METRICS]
shop() {
    write perfgate.yml 'confidence: 80%' 'rounds: 3' 'max_rounds: 4' 'explain: false' 'benchmarks:' '  shop:' \
        "    serve: /usr/bin/python3 $PROJECT/fixtures/backends/server.py {port}" '    pairing: lockstep' \
        "    load: {$1}" "    metrics: {${2:-$UNTIMED}}"
    commit base
}
UNTIMED='p50: {gate: false}, p95: {gate: false}, startup: {gate: false}'
BRIEF='rate: 100/s, duration: 250ms, warmup: 0'

verdict() {
    gate run --base HEAD^ --all --out "$BATS_TEST_TMPDIR/out"
}

# expect_row NAME FILTER: of the saved result's row, in which `calls` is its `backend_calls`.
expect_row() {
    jq_holds "def calls: .metrics[] | select(.name == \"backend_calls\");
        .benchmarks[] | select(.name == \"$1\") | $2" "$BATS_TEST_TMPDIR/out/result.json" ||
        complain "expected of $1: $2"
}

@test "each back end's N+1 is named for its own row, and no literal or password is kept" {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=vault \
        -keyout "$BATS_TEST_TMPDIR/tls.pem" -out "$BATS_TEST_TMPDIR/tls.pem" 2>/dev/null
    local name requests='' tls="\"certificate\": \"$BATS_TEST_TMPDIR/tls.pem\""
    for name in prepared simple cached priced encrypted; do requests+="{name: $name, path: /$name}, "; done
    write settings.json "{$tls}"
    shop "$BRIEF, requests: [$requests]"
    candidate settings.json "{$tls, \"size\": 900, \"/prepared\": 20, \"/simple\": 3, \"/cached\": 5, \"/priced\": 2, \"/encrypted\": 4}"
    verdict
    expect_status 1
    local select='SELECT owner FROM items WHERE id = $1 AND owner <> $2'
    expect_output "shop/prepared: cause: \`$select\`: 1 → 20 calls a request"
    expect_output 'shop/simple: cause: `SELECT id FROM items WHERE owner = $1`: 1 → 3 calls a request'
    expect_output 'shop/cached: cause: `GET`: 1 → 5 calls a request'
    expect_output 'shop/priced: cause: `GET /prices/*`: 1 → 2 calls a request'
    expect_output 'shop/encrypted: cause: `round trip over TLS`: 1 → 4 calls a request'
    expect_row shop 'calls | .base == 1 and .candidate > 4 and (.gated | not)'
    expect_row shop/prepared 'calls | .base == 1 and .candidate == 20'
    expect_row shop/cached '.explanation.statements | length == 1 and (.[0] | .backend == "redis" and .candidate_calls > .base_calls)'
    grep -q 'SELECT owner FROM items WHERE id = .*: 1 → 20 calls a request' "$BATS_TEST_TMPDIR/out/report.md"
    # The service's total does not repeat what a row of it says.
    expect_row shop '.status == "regressed" and (.explanation.statements | length > 0)'
    [[ -z $(grep -o 'cause: `[^`]*`' <<<"$output" | sort | uniq -d) ]]
    [[ -z $(grep -o 'Cause:\*\* `[^`]*`' "$BATS_TEST_TMPDIR/out/report.md" | sort | uniq -d) ]]
    grep -q 'backend.\?_calls' "$BATS_TEST_TMPDIR/out/report.md"
    grep -qF 'owner &lt;&gt; $2' "$BATS_TEST_TMPDIR/out/report.html"
    run ! grep -r -e private -e "$PGPASSWORD" "$BATS_TEST_TMPDIR/out"
}

@test "a statement that got slower is named with the migration" {
    # The view waits in place of a scan, which would need many rows to be beyond a busy machine's noise.
    write schema.sql "CREATE TEMPORARY VIEW items AS SELECT 1 AS id, ''::text AS owner;"
    write other.sql 'CREATE TABLE users ();'
    shop 'rate: 10/s, duration: 200ms, warmup: 0, requests: [{path: /simple}]'
    write settings.json '{"size": 900}'
    write other.sql 'CREATE TABLE people ();'
    candidate schema.sql "CREATE TEMPORARY VIEW items AS SELECT 1 AS id, pg_sleep(0.08)::text AS owner;"
    verdict
    expect_status 1
    expect_output '`SELECT id FROM items WHERE owner = $1`: same statement, '
    expect_output ' ms; `schema.sql` changed'
    expect_row shop '.explanation.statements[0] | .grew == "time" and .candidate_seconds >= 0.08'
    expect_row shop 'calls | .status == "ok"'
}

@test "backend_calls is gated when it is named, also under a load command" {
    shop 'command: "curl -sf --noproxy 127.0.0.1 http://127.0.0.1:{port}/cached?[1-6] >/dev/null && echo latency 1 ms"' \
        'backend_calls: {threshold: 1%}, startup: {gate: false}'
    echo '    harness: plain' >>perfgate.yml
    commit base
    candidate settings.json '{"/cached": 2}'
    verdict
    expect_status 1
    expect_row shop 'calls | .gated and .status == "regressed" and .base == 1 and .candidate == 2'
    expect_output 'shop: cause: `GET`: 1 → 2 calls a request'
}

@test "explain names statements too" {
    shop 'rate: 100/s, duration: 50ms, warmup: 0, requests: [{path: /cached}]'
    # No function changes, so this mode is brief.
    write main.py 'import runpy' "runpy.run_path('$PROJECT/fixtures/backends/server.py')"
    sed -i "s|$PROJECT/fixtures/backends/server.py|main.py|" perfgate.yml
    commit base
    candidate settings.json '{"/cached": 3}'
    gate explain shop --base HEAD^ --mode until-source-change
    expect_status 0
    expect_output '`GET`: 1 → 3 calls a request'
}

@test "a gated count that cannot be taken gives no verdict" {
    write perfgate.yml 'benchmarks:' '  shop:' "    serve: ${PERFGATE%/*}/fixtures/faulty/faulty --port {port}" \
        '    load: {rate: 100/s, duration: 50ms, warmup: 0, requests: [{path: /}]}' \
        '    metrics: {backend_calls: {threshold: 1%}}'
    commit base
    commit candidate
    # A process has one tracer at most.
    ASAN_OPTIONS=detect_leaks=0 run --separate-stderr strace -f -qq -e trace=none -o /dev/null \
        "$PERFGATE" run --base HEAD^ --all
    expect_status 2
    expect_stderr '`backend_calls` cannot be counted: in the base, ptrace or seccomp is forbidden'
}

@test "profiles that show no loss make no flame graph" {
    scripted <<<'sleep 0.05'
    candidate bench.sh 'sleep 0.05' 'echo latency 200 ms'
    verdict
    expect_status 1
    expect_row bench '.explanation | .pairs > 0 and (.causes != [] or .tree.children == [])'
    expect_row bench '.explanation.tree | .children == [] or .candidate > .base'
}
