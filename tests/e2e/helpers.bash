# Loaded by every end-to-end test: a private folder, a repository in it, and assertions.
# shellcheck disable=SC2154 # bats's `run` sets status, output and stderr

bats_require_minimum_version 1.5.0

PROJECT=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)
PERFGATE=${PERFGATE:-$PROJECT/build/perfgate}
export PROJECT PERFGATE

# Call from setup. Shuts out the user's git settings and the CI system that runs the tests.
enter_sandbox() {
    local name
    for name in $(compgen -e); do
        case $name in
        CI | CI_* | GITHUB_* | GITLAB_* | GIT_* | JENKINS_* | CHANGE_* | BUILDKITE* | CIRCLE* | \
            TF_BUILD | SYSTEM_* | BUILD_* | NO_COLOR | COLUMNS | XDG_CACHE_HOME | PERFGATE_CACHE* | CCACHE_*) unset "$name" ;;
        esac
    done
    export HOME=$BATS_TEST_TMPDIR/home TMPDIR=$BATS_TEST_TMPDIR/tmp GIT_CONFIG_NOSYSTEM=1
    export GIT_AUTHOR_NAME=test GIT_AUTHOR_EMAIL=test@example.invalid
    export GIT_COMMITTER_NAME=test GIT_COMMITTER_EMAIL=test@example.invalid
    mkdir -p "$HOME" "$TMPDIR" "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
}

# rustup keeps its toolchains in the user's real home.
need_rust() {
    local home
    home=$(getent passwd "$UID" | cut -d: -f6)
    export RUSTUP_HOME=${RUSTUP_HOME:-$home/.rustup}
    cargo --version || skip 'needs Rust'
}

new_repository() {
    git init -q -b main .
}

# write FILE [LINE...]: with no lines, the content comes from standard input.
write() {
    local file=$1
    shift
    mkdir -p "$(dirname "$file")"
    if (($#)); then printf '%s\n' "$@" >"$file"; else cat >"$file"; fi
}

commit() {
    git add -A && git commit -q --allow-empty -m "${1:-change}"
}

# gate ARGUMENT...: runs perfgate and sets status, output and stderr.
gate() {
    run --separate-stderr "$PERFGATE" "$@"
}

complain() {
    printf '%s\n--- status %s, output:\n%s\n--- stderr:\n%s\n' "$1" "$status" "$output" "${stderr:-}" >&2
    return 1
}

expect_status() {
    [[ $status == "$1" ]] || complain "expected status $1"
}

expect_output() {
    [[ $output == *"$1"* ]] || complain "expected in the output: $1"
}

expect_no_output() {
    [[ $output$stderr != *"$1"* ]] || complain "did not expect: $1"
}

expect_stderr() {
    [[ $stderr == *"$1"* ]] || complain "expected on standard error: $1"
}

# jq_holds FILTER [JQ_ARGUMENT...]: the filter gives at least one value, and none is false or null.
# Here `all` is false of nothing, so that no assertion passes on an empty selection.
jq_holds() {
    jq -ne "def all(items; test): [items | test] | . != [] and map(select(not)) == [];
        def all(test): all(.[]; test);
        def all: all(.);
        all(inputs; $1)" "${@:2}" >/dev/null
}

# expect_json FILTER: the jq filter holds of the output.
expect_json() {
    jq_holds "$1" <<<"$output" || complain "expected of the JSON: $1"
}

# replayed POLICY_LINE...: a repository whose benchmark `bench` prints figures.txt, which holds
# "latency 100 ms". The lines are added to the benchmark.
replayed() {
    new_repository
    write perfgate.yml "benchmarks:" "  bench:" "    run: cat figures.txt" "    harness: plain" "${@/#/    }"
    write figures.txt "latency 100 ms"
    commit base
}

# scripted POLICY_LINE...: a repository whose benchmark `bench` runs bench.sh, which is standard
# input and, so that no verdict hangs on timing, ends by printing a fixed figure.
scripted() {
    new_repository
    write perfgate.yml "benchmarks:" "  bench:" "    run: sh bench.sh" "    harness: plain" "${@/#/    }"
    { cat; echo "echo latency 100 ms"; } >bench.sh
    commit base
}

# candidate FILE LINE...: commits a new version of a file.
candidate() {
    write "$@"
    commit candidate
}

# expect_benchmark EXIT_STATUS STATUS [PART_OF_REASON]: gates the last commit.
expect_benchmark() {
    gate run --json
    expect_status "$1"
    expect_json ".benchmarks[0].status == \"$2\""
    expect_json ".benchmarks[0].reason | contains(\"${3:-}\")"
}
