#!/usr/bin/env bats
# `select: trace`: an edit selects the benchmarks that run it, and no others.

load helpers

setup() {
    enter_sandbox
    new_repository
}

# policy [LINE...]: the policy starts so, and goes on with standard input.
policy() {
    { printf '%s\n' 'version: 1' 'select: trace' "$@" 'benchmarks:' && cat; } >perfgate.yml
}

# project FIXTURE BUILD COMMAND [WORKLOAD...]: commits a fixture, with a benchmark a workload.
project() {
    local build=$2 command=$3 name names=("${@:4}")
    ((${#names[@]})) || names=(sum words shapes)
    cp "$PROJECT/fixtures/tracing/$1"/* .
    for name in "${names[@]}"; do
        echo "  $name: {run: '$command $name'}"
    done | policy "build: '$build'"
    commit
}

# edit FILE SED-SCRIPT, which must change it.
edit() {
    cp "$1" "$BATS_TEST_TMPDIR/before"
    sed -i "$2" "$1"
    run ! cmp -s "$1" "$BATS_TEST_TMPDIR/before"
}

# expect_selected NAMES [OPTION...]: of the uncommitted edits, which are then undone.
expect_selected() {
    gate select --json --worktree --base HEAD "${@:2}"
    expect_status 0
    expect_json "[.benchmarks[] | select(.selected).name] | join(\" \") == \"$1\""
    git checkout -q . && git clean -qfd
}

@test "native: comments and other workloads' functions select nothing, whatever they move" {
    project c 'cc -O2 -g -o work work.c library.c' ./work
    edit library.c '1i // A line that moves the assertion.'
    edit library.c 's/puts("last");/printf("a longer text and %f\\n", i * 0.75);/'
    expect_selected words
    expect_output 'it runs print_words in work, which changed'
    expect_output 'traced: nothing that it runs in work changed'
}

@test "native: macros, inlined code, constants and tables select" {
    project c 'cc -O2 -o work work.c library.c' ./work
    edit library.c 's/STRIDE 3/STRIDE 4/; s/"first"/"First"/'
    expect_selected 'sum words'
    edit library.c 's/4L/5L/; s/3.14159/3.14158/'
    expect_selected 'sum shapes'
    expect_output 'circle (library.c)'
    edit library.c 's/17, 19/17, 23/'
    expect_selected 'sum words shapes'
    expect_output 'weights (library.c) changed'
}

@test "native: a shared library is followed, its new constructor too" {
    project c 'cc -shared -fPIC -o library.so library.c && cc -o work work.c ./library.so' ./work
    edit library.c 's/side \* side/side * side * side/'
    expect_selected shapes
    echo '__attribute__((constructor)) static void warm(void) {}' >>library.c
    expect_selected 'sum words shapes'
    expect_output 'it now runs warm (library.c) in library.so'
}

@test "native: without symbols the file is compared whole, and it says so" {
    project c 'cc -s -o work work.c library.c' ./work sum
    edit library.c 's/"first"/"First"/'
    expect_selected sum
    expect_output 'the file is compared whole, as it has no symbols'
}

@test "Python: by function, in any thread, though the command sets its own PYTHONPATH" {
    project python true 'PYTHONPATH=. /usr/bin/python3 work.py'
    edit library.py '1i # A comment.'
    edit library.py 's/size \* size/size ** 2/'
    write unrelated.py 'pass'
    expect_selected shapes
    expect_output 'it runs Shape.area in library.py, which changed'
    edit library.py 's/STRIDE = 3/STRIDE = 4/'
    expect_selected sum --only sum
    expect_output 'the module-level code'
}

@test "Python: an interpreter that shuts out the agent, or source read as data, falls back to files" {
    cp "$PROJECT"/fixtures/tracing/python/* .
    policy <<'END'
  deaf: {run: /usr/bin/python3 -E work.py sum}
  reader: {run: /usr/bin/python3 -c "import library; open(library.__file__).read()"}
END
    commit
    edit library.py '1i # A comment.'
    expect_selected 'deaf reader'
    expect_output 'compared whole, as Python did not report its calls'
    expect_output 'compared whole, as it is also used as data'
}

@test "Node: by function, and top-level code selects" {
    project javascript true 'node work.js' sum shapes
    edit library.js '1i /* A comment. */'
    edit library.js 's/size \* size/size ** 2/'
    expect_selected shapes
    expect_output 'it runs area in library.js, which changed'
    edit library.js 's/STRIDE = 3/STRIDE = 4/'
    expect_selected sum --only sum
}

@test "JVM: a changed constant and a new override select, in folders and in jars" {
    cp "$PROJECT"/fixtures/tracing/java/* .
    policy 'build: javac -J-XX:TieredStopAtLevel=1 -d out Work.java && /usr/bin/python3 -m zipfile -c w.jar out/*' <<'END'
  sum: {run: java -cp out Work sum}
  words: {run: java -cp out Work words}
  packed-words: {run: java -cp w.jar Work words}
  packed-shapes: {run: java -cp w.jar Work shapes}
END
    commit
    edit Work.java 's/100003L/100019L/'
    edit Work.java 's/String label() {/double area(double size) { return 1; }\n&/'
    expect_selected 'sum packed-shapes'
    expect_output 'it runs Work.weightedSum(I)J in out/Work.class, which changed'
    # shellcheck disable=SC2016 # the name of a nested class
    expect_output 'it now runs Work$Tile.area(D)D in w.jar'
}

@test "any language: files read, probed, listed, linked to, or used by setup" {
    mkdir cases && touch cases/a one two seed input
    echo other >two && ln -s one link
    write script '#!/bin/sh' 'exit 0' && chmod +x script
    policy <<'END'
  reads: {run: cat one}
  probes: {run: test ! -e flag, exit_codes: [0, 1]}
  lists: {run: ls cases}
  follows: {run: cat link}
  executes: {run: ./script}
  derives: {setup: cp seed made, run: cat made}
  piped: {run: cat, stdin: input}
  idle: {run: "true"}
END
    commit
    touch flag cases/b && ln -sfn two link && echo : >>script
    expect_selected 'probes lists follows executes'
    expect_output 'it looks for flag, which only the candidate has'
    echo more | tee one seed >input
    expect_selected 'reads follows derives piped'
}

@test "what only a second run uses is in the footprint" {
    touch warm
    policy <<<'  cached: {run: "if test -e cache; then cat warm; else touch cache; fi"}'
    commit
    echo more >warm
    expect_selected cached
}

@test "a trace outranks paths, but not a changed policy, always or --all" {
    touch one two Makefile
    policy 'always: [Makefile]' <<'END'
  first: {run: cat two, paths: [one]}
  second: {run: cat one, paths: [two]}
END
    commit
    echo more >two
    expect_selected first
    edit perfgate.yml 's/cat one/cat one one/'
    expect_selected 'first second'
    echo more >Makefile
    expect_selected 'first second'
    echo more >two
    expect_selected 'first second' --all
}

@test "a run that fails under tracing is selected" {
    touch other
    policy <<<'  broken: {run: "false"}'
    commit
    echo more >other
    expect_selected broken
    expect_output 'its trace is incomplete: in the candidate, it exited with status 1'
}

@test "where ptrace is forbidden, paths decide and it says so" {
    touch one two
    policy <<'END'
  first: {run: "true", paths: [one]}
  second: {run: "true", paths: [two]}
END
    commit
    echo more >one
    # A process that is traced already cannot be attached to. LeakSanitizer needs that too.
    ASAN_OPTIONS=detect_leaks=0 run --separate-stderr \
        strace -f -qq -e trace=none -o /dev/null "$PERFGATE" select --json --worktree --base HEAD
    expect_json '[.benchmarks[].selected] == [true, false]'
    expect_output 'not by a trace, as ptrace is forbidden'
    expect_json '.warnings[0].kind == "not_traced"'
}

@test "a benchmark that talks to a server that perfgate did not start goes by paths" {
    touch other
    # It listens, and runs perfgate as its child, so that nothing is left behind.
    local server='import socket, subprocess, sys
server = socket.socket(socket.AF_UNIX); server.bind("../server"); server.listen()
sys.exit(subprocess.call(sys.argv[1:]))'
    write client.py 'import os, socket, sys' 'os.chdir(sys.argv[1] + "/..")' \
        'socket.socket(socket.AF_UNIX).connect("server")'
    policy <<<'  client: {run: "/usr/bin/python3 client.py {root}"}'
    commit
    echo more >other
    run --separate-stderr /usr/bin/python3 -c "$server" "$PERFGATE" select --worktree --base HEAD
    expect_output 'run   client'
    expect_output 'whose server is not traced'
}

@test "run measures what the trace selects, untraced and in arms that it left as they were" {
    write kept original && touch reached other doomed
    # shellcheck disable=SC2016 # for the scripts to expand
    write bench.sh 'cat reached && grep TracerPid /proc/$$/status >>"$1"' \
        'echo latency 1 ms'
    # shellcheck disable=SC2016
    write setup.sh 'set -e' 'mkdir made && rm doomed' 'test "$(cat kept)" = original' 'echo x >kept'
    policy 'rounds: 8' <<END
  near: {setup: sh setup.sh, run: sh bench.sh $BATS_TEST_TMPDIR/log, harness: plain}
  far: {run: cat other}
END
    commit
    echo >reached
    gate run --json --worktree --base HEAD --out "$BATS_TEST_TMPDIR/out"
    expect_status 0
    expect_json '[.benchmarks[].status] == ["ok", "skipped"]'
    expect_json '.benchmarks[0].selected_because == "it reads reached, which changed"'
    # Two traced runs in each of two arms come first.
    [[ $(tail -n +5 "$BATS_TEST_TMPDIR/log" | sort -u) == $'TracerPid:\t0' ]]
}

@test "it works for an ordinary user" {
    ((EUID == 0)) || skip "every other test has shown that"
    project c 'cc -o work work.c library.c' ./work sum words
    edit library.c 's/"first"/"First"/'
    local home
    home=$(mktemp -d /tmp/perfgate-user.XXXXXX)
    cp -R . "$PERFGATE" "$home" && chown -R 65534:65534 "$home" && cd "$home"
    echo perfgate >.git/info/exclude
    HOME=$home TMPDIR=/tmp run --separate-stderr setpriv --reuid 65534 --regid 65534 --clear-groups \
        ./perfgate select --json --worktree --base HEAD
    rm -rf "$home"
    expect_json '[.benchmarks[].selected] == [false, true]'
    expect_output 'it runs print_words'
}

@test "a service is traced under its load, though a signal ends it" {
    write server.js "const pages = {'/a': () => 'first', '/b': () => 'second'};" \
        "require('http').createServer((request, response) => response.end(pages[request.url]()))" \
        "  .listen(process.argv[2], '127.0.0.1');"
    write body one
    policy <<'END'
  a:
    serve: node server.js {port}
    load: {rate: 50/s, duration: 100ms, requests: [{path: /a}]}
  b:
    serve: node server.js {port}
    load: {rate: 50/s, duration: 100ms, requests: [{path: /b, method: POST, body_file: body}]}
END
    commit
    edit server.js s/first/1st/
    expect_selected a
    expect_output 'it runs /a in server.js'
    write body two
    expect_selected b --only b
    expect_output 'it reads body, which changed'
}
