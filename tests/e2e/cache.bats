#!/usr/bin/env bats
# Builds that are kept, and every way in which one could be stale.
# shellcheck disable=SC2016,SC2154 # policies' commands are expanded where they run; bats sets stderr

load helpers

setup() {
    enter_sandbox
    new_repository
    export OUTSIDE=$BATS_TEST_TMPDIR/outside
    CACHE=$HOME/.cache/perfgate
    mkdir "$OUTSIDE"
}

# project BUILD [RUN]: two commits that differ in the file `side`. RUN prints a number, by default
# the file `built`.
project() {
    write perfgate.yml "build: |" "  $1" 'explain: false' 'benchmarks:' '  bench:' '    harness: plain' \
        '    rounds: 4' '    run: |' "      echo latency \$(${2:-cat built}) ms"
    write side base
    commit base
    candidate side candidate
}

# expect_run CACHED NUMBER [ARGUMENT...]: both commits came from the cache, or neither, and print it.
expect_run() {
    gate run --json "${@:3}"
    expect_status 0
    expect_json "[.builds[] | select(.arm != \"control\") | .cached] == [$1, $1]"
    expect_json ".benchmarks[0].metrics[0] | [.base, .candidate] | map(. * 1000 | round) == [$2, $2]"
}

expect_kept() {
    expect_run false "$1"
    expect_run true "$1"
}

expect_never_kept() {
    expect_run false "$1"
    expect_stderr "$2"
    [[ -z $(find "$CACHE" -name 'build-*') ]]
}

# Compilations that really happened.
compiled() {
    ccache -d "$CACHE"/*/ccache-* --print-stats | awk '$1 == "cache_miss" { print $2 }'
}

@test "a pair is built once, wherever the cache is, and not kept with --no-cache" {
    project 'echo 5 >built'
    expect_run false 5 --no-cache
    [[ ! -e $CACHE ]]
    PERFGATE_CACHE=$OUTSIDE expect_run false 5
    expect_run true 5 --cache "$OUTSIDE"
    expect_run false 5 --cache "$OUTSIDE" --no-cache
    write "$OUTSIDE/mine" text
    gate cache list --json --cache "$OUTSIDE"
    expect_json "[.entries[].commit] | sort == ([\"$(git rev-parse HEAD)\", \"$(git rev-parse HEAD~)\"] | sort)"
    gate cache clear --cache "$OUTSIDE"
    [[ $(ls "$OUTSIDE") == mine ]]
    gate run --cache "$OUTSIDE/mine"
    expect_status 2
    expect_stderr 'is not a folder'
}

@test "another push compiles one file, and a header that the Makefile does not list counts" {
    command -v ccache || skip 'needs ccache'
    write Makefile 'program: a.o b.o main.o; cc -o $@ $^'
    write value.h '#define VALUE 5'
    write a.c '#include "value.h"' 'int a(void) { return VALUE; }'
    write b.c 'int b(void) { return 0; }'
    write main.c 'int a(void), b(void);' 'int main(void) { return a() + b(); }'
    project 'make CFLAGS=-g' './program; echo $?'
    expect_kept 5
    [[ $(compiled) == 3 ]]
    candidate value.h '#define VALUE 9'
    gate run --json --base HEAD~2
    expect_status 1
    expect_json '[.builds[] | select(.cached | not).arm] == ["candidate"]'
    [[ $(compiled) == 4 ]]
}

@test "a file that the assembler includes counts, though ccache cannot see it" {
    command -v ccache || skip 'needs ccache'
    write value.inc 'value: .long 5'
    write main.c '__asm__(".data\n.include \"value.inc\"\n.text");' 'extern int value;' 'int main(void) { return value; }'
    project 'cc -c main.c && cc main.o' './a.out; echo $?'
    candidate value.inc 'value: .long 9'
    gate run --json --base HEAD~
    expect_status 1
}

@test "ccache is left out of a project with C++ modules, whose imports it cannot see" {
    command -v ccache || skip 'needs ccache'
    project 'case $(readlink "$(command -v cc)") in *ccache*) echo 5 ;; *) echo 6 ;; esac >built'
    expect_run false 5
    candidate value.cppm 'export module value;'
    candidate side later
    expect_run false 6
}

# bats test_tags=slow
@test "CMake's arms share every compiled file but one that asks for its own path" {
    command -v ccache && command -v cmake || skip 'needs ccache and CMake'
    write CMakeLists.txt 'cmake_minimum_required(VERSION 3.10)' 'set(CMAKE_C_ABI_COMPILED 1)' \
        'set(CMAKE_C_COMPILER_WORKS 1)' 'project(p C)' 'add_executable(p main.c five.c)'
    write five.c 'int five(void) { return 5; }'
    write main.c '#include <stdio.h>' 'int main(void) { puts(__FILE__); }'
    project 'cmake -B out && cmake --build out && [ "$(out/p)" = "$PWD/main.c" ] && echo 5 >built'
    expect_run false 5
    before=$(compiled)
    candidate five.c 'int five(void) { return 2 + 3; }'
    gate run --json --base HEAD~
    expect_status 0
    (($(compiled) == before + 1))
}

# bats test_tags=slow
@test "ccache is given no line marker for a system header, nor one for each use of its macros" {
    command -v ccache || skip 'needs ccache'
    write table.c '#include <stdint.h>' "int table[] = {$(printf 'UINT16_MAX, %.0s' {1..300})};"
    project '$CCACHE_PREFIX_CPP cc -E table.c >text; grep -q stdint.h text && ! grep "^# [0-9]* ./usr/" text &&
        echo $(($(grep -c "^# .*table.c" text) < 50 ? 5 : 6)) >built'
    expect_run false 5
}

@test "a system header, one that hides it, and a library each count" {
    write "$OUTSIDE/late/value.h" '#define VALUE 5'
    library() { echo "int more = $1;" | cc -xc -c -o "$OUTSIDE/more.o" -; }
    library 0
    write main.c '#include <value.h>' 'extern int more;' 'int main(void) { return VALUE + more; }'
    project 'cc -I$OUTSIDE/early -I$OUTSIDE/late -c main.c && cc main.o $OUTSIDE/more.o' './a.out; echo $?'
    expect_kept 5
    cp -p "$OUTSIDE/late/value.h" "$OUTSIDE/was"
    write "$OUTSIDE/late/value.h" '#define VALUE 6'
    touch -r "$OUTSIDE/was" "$OUTSIDE/late/value.h"
    expect_run false 6
    write "$OUTSIDE/early/value.h" '#define VALUE 7'
    expect_run false 7
    library 1
    expect_run false 8
}

@test "another compiler counts, in the same place or earlier in PATH" {
    compiler() { write "$OUTSIDE/$1/compile" '#!/bin/sh' "echo $2" && chmod +x "$OUTSIDE/$1/compile"; }
    export PATH=$OUTSIDE/early:$OUTSIDE/late:$PATH
    compiler late 5
    project 'compile >built'
    expect_kept 5
    compiler late 6
    expect_run false 6
    compiler early 7
    expect_run false 7
}

# bats test_tags=slow
@test "a flag and a variable count, and a job's own variable only if the build names it" {
    write build.sh 'echo $((FLAG + $1 + ${CI_NODE_INDEX:-0})) >built'
    project 'sh build.sh 1'
    FLAG=4 CI_JOB_ID=1 expect_run false 5
    FLAG=4 CI_JOB_ID=2 expect_run true 5
    FLAG=4 CI_NODE_INDEX=2 expect_run false 7
    FLAG=5 expect_run false 6
    sed -i 's/build.sh 1/build.sh 3/' perfgate.yml
    commit
    candidate side again
    FLAG=5 expect_run false 8
}

@test "a build that asks git is made again when a tag moves" {
    project 'git describe --tags --abbrev=0 >built'
    git tag 5 HEAD~
    expect_kept 5
    git tag -d 5
    git tag 6 HEAD~
    expect_run false 6
}

@test "a killed build leaves nothing that is used" {
    project 'echo 1 >built; until [ -e $OUTSIDE/go ]; do : >waiting; sleep 0.05; done; echo 5 >built'
    "$PERFGATE" run >/dev/null 2>&1 3>&- &
    until [[ $(find "$TMPDIR" -name waiting) ]]; do kill -0 $! && sleep 0.02; done
    kill -9 $!
    wait $! || true
    touch "$OUTSIDE/go"
    expect_run false 5
}

@test "what a benchmark writes into its tree is not kept" {
    project 'echo 5 >built; echo 1 >fresh'
    write perfgate.yml "$(cat perfgate.yml)" '    setup: test -e fresh || echo 9 >built; rm -f fresh'
    commit
    candidate side again
    expect_kept 5
}

@test "a build with effects outside its folders, or that uses the clock, is not kept" {
    project 'echo 5 >built; eval "$MORE"'
    MORE='echo >$OUTSIDE/file' expect_never_kept 5 "it writes $OUTSIDE/file"
    MORE='ln -s a $OUTSIDE/$$' expect_never_kept 5 "it writes $OUTSIDE/"
    MORE='date >stamp' expect_never_kept 5 'it runs `date`'
    write stamp.c 'char *stamp = __DATE__;'
    commit
    candidate side again
    MORE='cat stamp.c' expect_never_kept 5 'stamp.c uses the time'
}

@test "a build that uses the network is not kept" {
    write fetch.py 'import socket' 'server = socket.create_server(("127.0.0.1", 0))' \
        'socket.create_connection(server.getsockname())' 'print(5)'
    project 'python3 -S fetch.py >built'
    expect_never_kept 5 'it connects to port'
}

@test "a build that fails only when it is traced still works" {
    write main.c 'int main(void) { return 0; }'
    cc -fsanitize=leak -o "$OUTSIDE/checked" main.c && "$OUTSIDE/checked" || skip 'needs LeakSanitizer'
    project 'env -u LSAN_OPTIONS $OUTSIDE/checked && echo 5 >built'
    expect_run false 5
    expect_stderr 'starting again'
}

@test "absolute paths in a kept build lead to its own files, also in runs side by side" {
    project 'wc -c <side >size; ln -s "$PWD/size" built'
    for _ in 1 2; do
        pids=()
        for run in 1 2 3; do
            "$PERFGATE" run --json --out "$OUTSIDE/$run" >"$OUTSIDE/$run.json" 2>/dev/null 3>&- &
            pids+=($!)
        done
        for pid in "${pids[@]}"; do wait "$pid" || [[ $? == 1 ]]; done
        jq -se 'map(.benchmarks[0].metrics[0] | [.base, .candidate] | map(. * 1000 | round))
            == [[5, 10], [5, 10], [5, 10]]' "$OUTSIDE"/*.json
    done
    gate run --json
    expect_status 1
    expect_json '[.builds[].cached] == [true, true, true]'
}

# bats test_tags=slow
@test "two builds run side by side once one like them was kept, and again in turn if either strays" {
    project 'sleep 1; echo 5 >built; if grep -q strays side; then touch "$OUTSIDE/file"; fi'
    expect_run false 5
    [[ $stderr =~ building.*built.*building.*built ]]
    candidate side second
    candidate side third
    expect_run false 5
    [[ $stderr =~ building.*building.*built.*built ]]
    expect_run true 5
    candidate side fourth
    candidate side strays
    gate run --json
    expect_status 0
    expect_stderr 'hindered each other'
    expect_json '[.builds[] | select(.arm == "candidate") | .cached] == [false]'
}

@test "a damaged entry is built again" {
    project 'echo 5 >built'
    expect_run false 5
    find "$CACHE" -name built -exec sed -i s/5/1/ {} +
    expect_kept 5
    find "$CACHE" -name manifest.json -exec sed -i 's/"inputs":.*/"inputs":[]}/' {} +
    expect_run false 5
}

# bats test_tags=slow
@test "the least recently used go at the size limit" {
    project 'echo $N >built; head -c 1000000 /dev/zero >large'
    export PERFGATE_CACHE_SIZE=4.8MB
    N=1 expect_run false 1
    N=2 expect_run false 2
    N=1 expect_run true 1
    N=3 expect_run false 3
    N=1 expect_run true 1
    N=2 expect_run false 2
    gate cache list --json
    expect_json '.bytes > 4e6 and .bytes <= 4.8e6'
}

@test "no secret is kept" {
    export API_KEY=Zq81-hunter-77Xy
    write build.sh 'echo 5 >built' 'echo "char *key = \"$EMBED$API_KEY\";" >key.c' 'cc -c key.c' \
        '[ "$EMBED" ] || rm key.[co]'
    project 'echo 5 >built; [ -z "$EMBED" ] || sh build.sh'
    EMBED=yes expect_never_kept 5 'its files hold a secret'
    [[ -z $(find "$CACHE" -name 'ccache-*') ]]
    expect_kept 5
    run ! grep -r "$API_KEY" "$CACHE"
}

@test "an example of a password in an installed package is no secret, but one beside it is" {
    write build.sh 'mkdir -p node_modules/url' 'echo "http://user:Zq81hunter77@host" >"node_modules/$NOTE"' 'echo 5 >built'
    project 'sh build.sh'
    NOTE=.package-lock.json expect_never_kept 5 'its files hold a secret'
    NOTE=url/README.md expect_kept 5
}

# bats test_tags=slow
@test "Cargo compiles a dependency once, and each arm's own package for itself" {
    need_rust
    export CARGO_HOME=$OUTSIDE/cargo
    (
        cd "$OUTSIDE" && git init -q -b main dep && cd dep
        write Cargo.toml '[package]' 'name = "dep"' 'version = "0.1.0"'
        write src/lib.rs 'pub fn five() -> u8 { 5 }'
        write build.rs 'fn main() {}'
        commit
    )
    write Cargo.toml '[package]' 'name = "p"' 'version = "0.1.0"' '[dependencies]' \
        "dep = { git = \"file://$OUTSIDE/dep\" }"
    write build.rs 'fn main() {}'
    write src/main.rs 'fn main() { println!("{}", dep::five()) }'
    cargo fetch
    project 'cargo build --offline' target/debug/p
    candidate src/main.rs 'fn main() { println!("{}", dep::five() * 2) }'
    gate run --out "$OUTSIDE/out"
    expect_status 1
    expect_no_output 'build of its own'
    [[ $(cat "$OUTSIDE"/out/build-*.log | grep -c 'Compiling dep') == 1 ]]
    [[ $(cat "$OUTSIDE"/out/build-*.log | grep -c 'Compiling p ') == 2 ]]
    candidate src/main.rs 'fn main() { println!("{}", dep::five() * 3) }'
    candidate src/main.rs 'fn main() { println!("{}", dep::five() * 4) }'
    gate run --json --out "$OUTSIDE/out"
    expect_json '.benchmarks[0].metrics[0] | [.base, .candidate] | map(. * 1000 | round) == [15, 20]'
    run ! grep 'Compiling dep' "$OUTSIDE"/out/build-*.log
}
