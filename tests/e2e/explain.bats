#!/usr/bin/env bats
# The planted slowdowns are several times the whole run, far beyond any noise.
# shellcheck disable=SC2016 # the dollars are for the build

load helpers
load ../../fixtures/explain/stages

setup() {
    enter_sandbox
    new_repository
}

# slowed RUNTIME COUNT [C_FLAGS]: two commits, of which the second has a slow `smooth`.
slowed() {
    stages_project "$@"
    commit
    stages_set_passes smooth 200
    commit
}

expect_smooth_first() {
    expect_status 0
    expect_json '.causes[0] | .function == "smooth" and .source_changed and .share > 0.5'
}

@test "an inlined native function is named, with file and line, behind a shell" {
    slowed c 30000
    sed -i 's/run: .*/& | cat/' perfgate.yml && git commit -qa --amend --no-edit
    gate explain stages --json --out "$BATS_TEST_TMPDIR/out"
    expect_smooth_first
    expect_json '.causes[0] | .file == "stages.c" and .line == 21 and (.waiting | not)'
    expect_json '[.tree | .. | objects | select(.function == "analyse")][0] | .slower and (.source_changed | not)'
    grep -qE '^\[stages\];main;analyse;smooth [0-9]+ [0-9]+$' "$BATS_TEST_TMPDIR/out/difference.folded"
    [[ -z $(git status --porcelain --ignored) && -z $(ls "$TMPDIR") ]]
}

@test "a program from a compiler's cache, which names another run's folder, is matched to its source" {
    slowed c 30000 '-O2 -g -fdebug-prefix-map=$PWD=/tmp/perfgate-{arm}/ctrl/tree'
    gate explain stages --json
    expect_smooth_first
    expect_json '.causes[0].file == "stages.c" and .causes[0].line == 21'
    expect_no_output /ctrl/tree
}

@test "a red run explains itself, as an ordinary user and without debug information" {
    slowed c 15000 '-O1 -fno-inline'
    as_user=()
    if ((EUID == 0)); then
        as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
        chmod a+x "$BATS_RUN_TMPDIR" "$BATS_TEST_TMPDIR/.."
        cp "$PERFGATE" "$HOME/perfgate" && PERFGATE=$HOME/perfgate
        chown -R 65534 "$BATS_TEST_TMPDIR"
    fi
    run --separate-stderr "${as_user[@]}" "$PERFGATE" run --out out
    expect_status 1
    expect_output 'stages: cause: smooth (stages.c:21) takes'
    jq -e '.benchmarks[0].explanation | .causes[0].function == "smooth" and .tree.slower' out/result.json
}

@test "without debug information, a function gets its own file and not its namesake's" {
    for name in aside used; do
        write "$name.c" 'static volatile long sink;' \
            'static void spin(void) { for (long i = 0; i < 1000000; i++) sink += i; }' \
            "void $name(void) { spin(); }"
    done
    write main.c 'void used(void);' 'int main(void) { used(); }'
    write perfgate.yml 'build: cc -o spin aside.c main.c used.c' 'benchmarks: {spin: {run: ./spin}}'
    commit
    sed -i 's/1000000/30000000/' used.c && echo 'int spare;' >>aside.c && commit
    gate explain spin --json
    expect_json '.causes[0] | .function == "spin" and .file == "used.c" and .source_changed'
    sed -i 's/cc -o/cc -s -o/' perfgate.yml && git commit -qa --amend --no-edit
    gate explain spin --json
    expect_json '.causes[0].source_unknown and (.summary | endswith("its source was not found."))'
}

@test "a failure to profile is said, and leaves the verdict red" {
    write perfgate.yml 'benchmarks:' "  nap: {run: 'test -z \"\$PERFGATE_PROFILE_OUTPUT\" && sleep \$(cat time)', pairing: solo}"
    write time 0.001 && commit
    write time 0.08 && commit
    gate run --json
    expect_status 1
    expect_json '.benchmarks[0] | .explanation == null and any(.warnings[]; .kind == "not_explained")'
}

@test "waiting is told from CPU, and a sample does not break the wait" {
    [[ $(uname -m) == x86_64 ]] || skip "only on x86-64 can a broken wait be started again"
    write perfgate.yml 'build: cc -g -o poll poll.c' 'benchmarks: {poll: {run: ./poll}}'
    write poll.c <<'END'
#include <sys/epoll.h>
#define PATIENCE 20
static int listen_once(void) {
    struct epoll_event event;
    return epoll_wait(epoll_create1(0), &event, 1, PATIENCE);
}
int main(void) { return listen_once(); }
END
    commit
    sed -i 's/PATIENCE 20/PATIENCE 200/' poll.c && commit
    gate explain poll
    expect_status 0
    expect_output 'listen_once (poll.c:3) waits'
    expect_output 'calls to epoll_wait; the extra time is waiting, not CPU; it uses PATIENCE, which changed'
}

@test "Python is profiled even when the command shuts the agent out" {
    slowed python 600
    sed -i 's|run: /usr/bin/python3|run: PYTHONPATH=. /usr/bin/python3 -I|' perfgate.yml
    gate explain stages --json
    expect_smooth_first
    expect_json '.causes[0] | .file == "stages.py" and .line == 22'
}

# bats test_tags=slow
@test "the exact modes count calls, and time no more than they need" {
    slowed c 20000 '-O2 -g -finstrument-functions'
    timed='[.tree | .. | .function? // empty]'
    gate explain stages --mode complete --json
    expect_smooth_first
    expect_json ".overhead >= 0 and .causes[0].candidate_calls == 4 and ($timed | index(\"scramble\"))"
    gate explain stages --mode levelwise --json
    expect_smooth_first
    expect_stderr 'step 1: timing'
    gate explain stages --mode until-source-change --json
    expect_smooth_first
    expect_json "$timed == [\"(all)\", \"main\", \"analyse\", \"smooth\"]"
}

@test "what cannot be explained is refused with the remedy" {
    slowed c 10
    gate explain stages --mode complete
    expect_status 2
    expect_stderr '-finstrument-functions'
    gate explain stages --mode exact
    expect_status 2
    expect_stderr 'until-source-change'
    gate explain stage
    expect_status 2
    expect_stderr 'did you mean stages?'
    sed -i 's/run: .*/run: ls missing/' perfgate.yml
    gate explain stages --json
    expect_status 2
    expect_json '.error.message | contains("the base exited with status 2")'
}

# bats test_tags=slow
@test "Go: a sub-benchmark's function is named, and not the linker" {
    command -v go >/dev/null || skip "go is not on PATH"
    export GOCACHE=$BATS_TEST_TMPDIR/cache GOPROXY=off
    write go.mod 'module example.invalid/mix'
    write mix_test.go <<'END'
package mix

import "testing"

var sink uint64

//go:noinline
func stir() {
	for i := 0; i < 100; i++ {
		sink = sink*31 + 7
	}
}

func BenchmarkMix(b *testing.B) {
	b.Run("small", func(b *testing.B) {
		for i := 0; i < b.N; i++ {
			stir()
		}
	})
}
END
    write perfgate.yml 'benchmarks:' '  mix: {run: go test -vet=off -bench . -benchtime 30ms, harness: go}'
    commit
    sed -i 's/i < 100/i < 900/' mix_test.go && commit
    gate explain mix --json
    expect_status 0
    expect_json '.causes[0] | (.function | endswith("stir")) and .source_changed and .file == "mix_test.go"'
    expect_no_output '[link]'
}
