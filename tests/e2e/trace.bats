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
    edit library.c 's/puts("last");/static int n; printf("a longer text and %f\\n", n++ * 0.75);/'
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

@test "native: a program's first static variable selects only what uses it" {
    write main.c 'int spare(void) { return 1; }' 'int main(void) { return 0; }'
    policy 'build: cc -o main main.c' <<<'  main: {run: ./main}'
    commit
    edit main.c 's/return 1/static long calls; return ++calls/'
    expect_selected ''
}

@test "native: a new variable that overrides a library's selects" {
    write library.c '__attribute__((weak)) int passes = 1;' 'int work(void) { return passes < 0; }'
    write main.c 'int work(void);' 'int main(void) { return work(); }'
    policy 'build: cc -shared -fPIC -o library.so library.c && cc -o main main.c ./library.so' \
        <<<'  main: {run: ./main}'
    commit
    echo 'int passes = 9;' >>main.c
    expect_selected main
    expect_output 'the export of passes'
}

@test "native: a new C++ override selects, and the reason names it as the source does" {
    write main.cpp 'struct Shape { virtual int area() { return 0; } };' 'struct Tile : Shape {};' \
        'int main() { Tile tile; Shape *shape = &tile; return shape->area(); }'
    policy 'build: g++ -o main main.cpp' <<<'  main: {run: ./main}'
    commit
    edit main.cpp 's/Shape {};/Shape { int area() override { return 0; } };/'
    expect_selected main
    expect_output 'it now runs Tile::area in main'
}

@test "native: without symbols the file is compared whole, and it says so" {
    project c 'cc -s -o work work.c library.c' ./work sum
    edit library.c 's/"first"/"First"/'
    expect_selected sum
    expect_output 'the file is compared whole, as it has no symbols'
}

@test "native: a compiler flag selects, and so does a variable that loses its cache line" {
    cp "$PROJECT"/fixtures/tracing/c/* .
    write flags -O1
    echo '_Alignas(64) long counter = 1;' >>library.c
    policy 'build: cc @flags -o work work.c library.c' <<<'  sum: {run: ./work sum}'
    commit
    write flags -O0
    expect_selected sum
    edit library.c 's/_Alignas(64)//'
    expect_selected sum
    expect_output 'the linkage or alignment changed'
}

use_go() {
    command -v go >/dev/null || skip "go is not on PATH"
    export GOCACHE=$BATS_TEST_TMPDIR/cache GOPROXY=off
}

# bats test_tags=slow
@test "Go: by function, with the strings, tables and types that each can reach" {
    use_go
    project go 'go build -o work .' ./work inlined text table tag marker thread
    edit work.go '1i // A line that moves all others.'
    edit work.go 's/n \* 2/n * 3/; s/the race/the pace/; s/column:/heading:/'
    edit work.go 's/"unused": func() int { return 0/&+ len(strings.Fields(os.Getenv("new text")))/'
    expect_selected 'inlined text tag'
    expect_output 'traced: nothing that it runs in work changed'
    edit work.go 's/5, 7/5, 11/; s/<- 41/<- 42/'
    echo 'func (quiet) Loud() {}' >>work.go
    expect_selected 'table marker thread'
}

@test "Go: a harness is selected row by row, though the change shows only after many iterations" {
    use_go
    write go.mod 'module example.invalid/rows'
    write rows_test.go 'package rows' 'import "testing"' 'var sink int' \
        '//go:noinline' 'func flush() { sink += 1 }' \
        'func BenchmarkLate(b *testing.B) { for i := 0; i < b.N; i++ { if i == 50 { flush() } } }' \
        'func BenchmarkOther(b *testing.B) { for i := 0; i < b.N; i++ { sink += i } }'
    echo '  rows: {run: go test -vet=off -bench ., harness: go}' | policy
    commit
    edit rows_test.go 's/sink += 1/sink += 2/'
    expect_selected 'rows rows/example.invalid/rows.BenchmarkLate'
    expect_output 'BenchmarkOther'
}

# bats test_tags=slow
@test "a row that stands by is selected only for changed code that no other row runs" {
    use_go
    write go.mod 'module m'
    write rows_test.go 'package m' 'import "testing"' 'var sink int' \
        '//go:noinline' 'func shared() { sink += 11 }' \
        'func BenchmarkUsual(b *testing.B) { for i := 0; i < b.N; i++ { shared() } }' \
        'func BenchmarkSpare(b *testing.B) { for i := 0; i < b.N; i++ { shared(); sink += 22 } }' \
        'func BenchmarkOff(b *testing.B) { for i := 0; i < b.N; i++ { sink += 22 } }'
    policy <<'END'
  rows:
    run: go test -vet=off -bench .
    harness: go
    rows: {"*Spare": {enabled: false, standby: true}, "*Off": {enabled: false}}
END
    commit
    edit rows_test.go 's/22/33/'
    expect_selected 'rows rows/m.BenchmarkSpare'
    edit rows_test.go 's/11/44/'
    expect_selected 'rows rows/m.BenchmarkUsual'
    edit rows_test.go 's/11/44/; s/22/33/'
    expect_selected 'rows rows/m.BenchmarkUsual rows/m.BenchmarkSpare'
    edit rows_test.go 's/22/33/'
    echo '# An edited policy selects every enabled row.' >>perfgate.yml
    expect_selected 'rows rows/m.BenchmarkUsual rows/m.BenchmarkSpare'
}

@test "native: what the loader does for every start or thread selects, though no function uses it" {
    write main.c 'int main(void) { return 0; }'
    write other.c 'int other;'
    policy 'build: cc -fPIE -pie -o tool main.c other.c' <<<'  tool: {run: ./tool}'
    commit
    echo '__thread char few[8]; const char *name = "a";' >>other.c
    expect_selected ''
    echo '__thread char scratch[1 << 20];' >>other.c
    expect_selected tool
    echo 'const char *names[9000] = {[0 ... 8999] = "a"};' >>other.c
    expect_selected tool
}

@test "Rust: the line of a panic selects nothing, but a number beside a file's name does" {
    need_rust
    write main.rs 'use std::hint::black_box;' 'fn main() {' '    let list = black_box(vec![1, 2]);' \
        '    let limits = black_box(&("main.rs", 3u32, 4u32));' \
        '    println!("{} {}", list[black_box(1)], limits.1);' '}'
    policy 'build: rustc -O main.rs' <<<'  tool: {run: ./main}'
    commit
    edit main.rs '5i // A comment.'
    expect_selected ''
    edit main.rs 's/3u32/4u32/'
    expect_selected tool
}

# Its time is the address of its code, and it reports what `extra` adds to that.
placed_project() {
    write bench.c '#include <stdio.h>' 'extern char __executable_start;' \
        'void spare(void) { }' 'int extra(void) { return 0; }' 'int main(void) {' \
        '    long place = (char *)main - &__executable_start + extra();' \
        '    printf("BenchmarkPlace 1 %ld ns/op %ld B/op\n", place, BYTES);' '}'
    write perfgate.yml "build: cc -D 'BYTES=$1' -o bench bench.c" 'explain: 0s' 'benchmarks:' \
        '  placed: {run: ./bench, harness: go, metrics: {bytes: {gate: true}}}'
    commit
    edit bench.c 's/spare(void) { /&__asm__(".fill 3000"); /'
}

@test "a red whose code only moved is green, unless it runs a change or more than its speed differs" {
    placed_project 8L
    gate run --json --worktree --base HEAD
    expect_status 0
    expect_json '.benchmarks[0] | .status == "ok" and .metrics[0].change > 0.3 and (.reason | startswith("code only moved"))'
    edit bench.c 's/return 0/return 1/'
    gate run --worktree --base HEAD
    expect_status 1
    git checkout -q bench.c
    edit bench.c 's/spare(void) { /&__asm__(".fill 30000"); /'
    gate run --worktree --base HEAD
    expect_status 1
    git checkout -q bench.c
    placed_project place
    gate run --worktree --base HEAD
    expect_status 1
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

@test "Python: a function that runs only in a hook or in a native thread selects" {
    write hooked.py 'import sys' 'def hook(*_): return "old"' 'sys.setprofile(hook)' 'id(1)'
    write native.py 'import ctypes' 'def work(_): str("old")' \
        'start, thread = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(work), ctypes.c_void_p()' \
        'libc = ctypes.CDLL(None)' 'libc.pthread_create(ctypes.byref(thread), None, start, None)' \
        'libc.pthread_join(thread, None)'
    policy <<'END'
  hooked: {run: /usr/bin/python3 hooked.py}
  native: {run: /usr/bin/python3 native.py}
END
    commit
    edit hooked.py 's/return "old"/return "a" * 9/'
    edit native.py s/old/new/
    expect_selected 'hooked native'
}

@test "Node: what V8 does not count as a call selects" {
    write field.js 'class A { n = 1; static s = 1; idle() {} }' 'new A();'
    write quoted.js 'function text() { return 1; }' 'eval("(" + text + ")()");'
    write asm.js 'function M() { "use asm"; function f() { return 1; } return {f: f}; }' 'M().f();'
    write taken.js 'function work() { return 1; }' 'work();' \
        'const session = new (require("inspector").Session)();' 'session.connect();' \
        'session.post("Profiler.takePreciseCoverage");'
    for name in field quoted asm taken; do
        echo "  $name: {run: node $name.js}"
    done | policy
    commit
    sed -i 's/ 1;/ 2;/' ./*.js
    expect_selected 'field quoted asm taken'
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

# bats test_tags=slow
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

# bats test_tags=slow
@test "JVM: a jar from which nothing is loaded counts only when it is not on the class path" {
    write Idle.java 'class Idle { int value = 1; }'
    write Main.java 'class Main { public static void main(String[] given) throws Exception {' \
        '  ClassLoader.getSystemResource("absent"); new java.io.FileInputStream(given[0]).read(); } }'
    policy 'build: javac -J-XX:TieredStopAtLevel=1 *.java && /usr/bin/python3 -m zipfile -c idle.jar Idle.class' <<'END'
  beside: {run: "java -cp .:idle.jar Main Main.java"}
  reads: {run: java -cp . Main idle.jar}
END
    commit
    edit Idle.java 's/= 1/= 2/'
    expect_selected reads
}

# bats test_tags=slow
@test "JVM: a class that is read from a jar as a resource selects" {
    write Main.java 'class Main { public static void main(String[] names) throws Exception {' \
        '  Main.class.getResourceAsStream(names[0]).read(); } }' \
        'class Read { int n() { return 1; } }' 'class Other {}'
    policy 'build: javac -J-XX:TieredStopAtLevel=1 -g:none Main.java && /usr/bin/python3 -m zipfile -c m.jar *.class' <<'END'
  reads: {run: java -cp m.jar Main Read.class}
  other: {run: java -cp m.jar Main Other.class}
END
    commit
    edit Main.java 's/return 1/return 2/'
    expect_selected reads
    expect_output 'it uses m.jar, where Read.class changed'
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
    # Two traced runs in each of two arms come first, then one of the base for its provenance.
    [[ $(tail -n +6 "$BATS_TEST_TMPDIR/log" | sort -u) == $'TracerPid:\t0' ]]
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

# bats test_tags=slow
@test "pytest: test by test, when a test or what it calls is edited" {
    write library.py 'def double(n): return 2 * n' 'def halve(n): return n / 2'
    write test_all.py 'import library' 'def test_double(): assert library.double(2) == 4' \
        'def test_halve(): assert library.halve(2) == 1' 'def test_nothing(): id(1)'
    policy <<'END'
  unit:
    tests: {runner: pytest, command: /usr/bin/python3}
    env: {PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1"}
END
    commit
    edit library.py 's|n / 2|n // 2|'
    edit test_all.py 's/id(1)/id(2)/'
    expect_selected 'unit unit/test_all.py::test_halve unit/test_all.py::test_nothing'
    expect_output 'it runs halve in library.py, which changed'
}

@test "pytest: a test that stands by is measured for changed code that no other test runs" {
    write library.py 'def audit(): pass' 'def shared(big=False): return sum(range(300))' 'def rare(): return sum(range(400))'
    write test_all.py 'from library import *' 'def test_usual(): shared()' \
        'def test_spare(): shared(True), rare()' 'def test_idle(): shared()'
    policy 'explain: 0s' <<'END'
  unit:
    tests: {runner: pytest, command: /usr/bin/python3}
    env: {PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1"}
    rows: {"*spare": {enabled: false, standby: true}, "*idle": {enabled: false, standby: true}}
END
    commit
    edit library.py 's/300/301/'
    expect_selected 'unit unit/test_all.py::test_usual'
    edit library.py 's/300/301/; s/400/401/'
    expect_selected 'unit unit/test_all.py::test_usual unit/test_all.py::test_spare'
    edit library.py 's/return sum(range(300))/return big and audit()/'
    expect_selected 'unit unit/test_all.py::test_usual unit/test_all.py::test_spare'
    edit library.py 's/400/2000/'
    gate run --json --worktree --base HEAD
    expect_status 1
    expect_json '[.benchmarks[] | select(.status != "skipped").name] == ["unit/test_all.py::test_spare"]'
}

# bats test_tags=slow
@test "JUnit: test by test" {
    write ATest.java 'public class ATest { static int one() { return 1; }' \
        '  @org.junit.Test public void calls() { one(); }' '  @org.junit.Test public void idles() {} }'
    policy 'build: javac -J-XX:TieredStopAtLevel=1 -cp /usr/share/java/junit4.jar -d out ATest.java' <<'END'
  unit:
    tests: {runner: junit4, command: java -XX:TieredStopAtLevel=1, classpath: [out, /usr/share/java/junit4.jar]}
END
    commit
    edit ATest.java 's/return 1/return 2/'
    expect_selected 'unit unit/ATest.calls'
}

# script NAME LINE: an executable test.
script() {
    write "$1" '#!/bin/sh' "$2" && chmod +x "$1"
}

@test "run measures only the tests that are reached, new ones too, and reports the rest" {
    script test_far : && script test_near 'cat data' && touch data
    policy 'rounds: 2' 'max_rounds: 2' 'confidence: 50%' 'warmup: 1' <<'END'
  unit: {floor: 10s, tests: {runner: exec, match: ["test_*"], iterations: 1, repetitions: 1}}
END
    commit
    echo more >data && script test_new :
    gate run --json --worktree --base HEAD --out "$BATS_TEST_TMPDIR/out"
    expect_status 0
    expect_json '[.benchmarks[] | [.name, .status == "skipped"]] | sort ==
        [["unit/test_far", true], ["unit/test_near", false], ["unit/test_new", false]]'
    expect_json 'any(.benchmarks[]; .selected_because == "it reads data, which changed")'
}

@test "tests that reach a change only together are all selected" {
    script test_a 'touch prepared' && script test_b 'test ! -e prepared || cat data'
    script test_c 'cat data' && script test_d : && touch data
    policy <<<'  unit: {tests: {runner: exec, match: ["test_*"]}}'
    commit
    echo more >data
    expect_selected 'unit unit/test_a unit/test_b unit/test_c'
}

@test "a traced run that is stopped leaves no test out" {
    script test_far : && script test_near 'cat data' && touch data
    policy <<<'  unit: {tests: {runner: exec, match: ["test_*"]}, stop_at: {output: 1KiB}}'
    commit
    echo more >data && script test_new yes
    expect_selected unit
    expect_json '.benchmarks | length == 1'
}
