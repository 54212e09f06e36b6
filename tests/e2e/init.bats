#!/usr/bin/env bats
# `init`: a policy for each kind of project, and the pipeline step.
# shellcheck disable=SC2016 # the dollars are for make and CMake

load helpers

setup() {
    enter_sandbox
    new_repository
}

# expect_policy PART...: init writes a valid policy that holds each part.
expect_policy() {
    rm -f perfgate.yml
    gate init --no-trial
    expect_status 0
    gate check
    expect_status 0
    run cat perfgate.yml
    for part; do expect_output "$part"; done
}

@test "the policy for a Makefile's benchmark catches a slowdown" {
    write Makefile 'CFLAGS := -O1' 'all:' $'\t@true' 'work: work.c' $'\t$(CC) $(CFLAGS) -o $@ work.c' \
        '.PHONY: bench' 'bench: work' $'\t@./work --quick'
    write work.c '#include <unistd.h>' 'int main(void) { return usleep(1000); }'
    commit base
    expect_policy "run: ./work --quick"
    sed -i s/1000/60000/ work.c
    sed -i 's/^version: 1/&\npairing: solo\nwarmup: 0\nmax_rounds: 8\ninconclusive: red/' perfgate.yml
    gate run --all --worktree --base HEAD --json
    expect_status 1
    expect_json '.benchmarks[0].metrics[0] | .candidate > 0.06 and .candidate > .base'
}

@test "make: a benchmark program, else the tests, else the build" {
    write Makefile 'app: app.c' $'\tcc -o app app.c'
    touch app.c
    expect_policy "run: make -s -B" "not of the program"
    printf 'check: app\r\n\t./app --self-test\r\n' >>Makefile
    expect_policy "run: make -s check"
    printf 'speed: speed.o \\\n  app.o\n\t$(CXX) $^ -o $@ -lbenchmark\n' >>Makefile
    write speed.cc '#include <benchmark/benchmark.h>'
    expect_policy "run: ./speed --benchmark_" "harness: google-benchmark"
    [[ $output =~ --benchmark_min_time=[0-9.]+\  ]]
    write speed.cc '#include <catch2/catch_all.hpp>' 'BENCHMARK("sort") {};'
    expect_policy 'run: ./speed --reporter' "harness: catch2"
    echo 'TEST_CASE("a", "[!benchmark]")' >>speed.cc
    expect_policy 'run: ./speed "[!benchmark]" --' "harness: catch2"
    write speed.cc '#include <nanobench.h>'
    expect_policy $'run: ./speed\n' "harness: nanobench"
}

@test "make: a benchmark in a folder with its own Makefile, but a tool for tests only switched off" {
    write Makefile 'all:' $'\t@true' 'test:' $'\t@true'
    write tests/Makefile 'fullbench: fullbench.c' $'\t$(CC) $^ -o $@$(EXT)'
    write tests/fullbench.c 'int main(void) { return 1; }'
    expect_policy "enabled: false" "run: ./fullbench" "run: make -s test"
    write bench/Makefile 'squeeze: squeeze.c' $'\t$(CC) $^ -o $@'
    write bench/squeeze.c 'int main(void) { return 0; }'
    expect_policy "dir: bench" "run: ./squeeze"
    expect_no_output "make -s test"
    commit base
    sed -i 's/^version: 1/&\nwarmup: 0\nfloor: 1s/' perfgate.yml
    gate run --all --worktree --base HEAD --json
    expect_status 0
    expect_json '[.benchmarks[] | select(.rounds > 0).name] == ["squeeze"]'
}

@test "CMake: a benchmark that is built only with the tests gets their option, and no other" {
    write CMakeLists.txt 'project(zip)' 'option(ZIP_TESTS "Build them" OFF)' 'option(ZIP_TOOLS "" OFF)' \
        'option(ZIP_ASAN "" OFF)' 'if(ZIP_ASAN)' 'endif()' 'if (ZIP_TESTS AND NOT ZIP_ASAN)' '  add_subdirectory(tests)' 'endif()'
    write tests/CMakeLists.txt 'if(ZIP_ASAN)' 'else()' 'if(ZIP_TOOLS)' 'add_executable(perf perf.c)' 'endif()' 'endif()'
    touch tests/perf.c
    expect_policy "-DZIP_TOOLS=ON -DZIP_TESTS=ON && " "--target perf"
    expect_no_output ZIP_ASAN
}

@test "CMake and Meson: the program, and the option that builds it" {
    write meson.build "project('zip', 'c')" "subdir('bench')"
    write meson_options.txt "option('benchmarks', type: 'feature', value: 'disabled')"
    write bench/meson.build "executable('squeeze', 'main.cc', dependencies: dependency('benchmark'))"
    write bench/main.cc '#include <benchmark/benchmark.h>'
    expect_policy "-Dbenchmarks=enabled" "run: perfgate-build/bench/squeeze --benchmark_"
    write CMakeLists.txt 'project(zip)' 'option(ZIP_BENCHMARKS "Build them" OFF)' 'add_subdirectory(bench)' \
        '# add_executable(old_bench old.c)' 'add_executable(zip zip.c)'
    write bench/CMakeLists.txt 'ADD_EXECUTABLE (${PROJECT_NAME}_speed' '    main.cc)'
    expect_policy "-DZIP_BENCHMARKS=ON" "run: perfgate-build/bin/zip_speed --benchmark_"
    expect_no_output old_bench
    write bench/CMakeLists.txt 'add_executable(speed EXCLUDE_FROM_ALL "")' 'target_sources(speed PRIVATE main.cc)'
    expect_policy "--target speed" "harness: google-benchmark"
    write bench/CMakeLists.txt 'function (zip_program name)' 'add_executable(${name} ${name}.cc)' 'endfunction()' \
        'zip_program(main)' 'zip_program(optional_bench)'
    expect_policy "run: perfgate-build/bin/main --benchmark_"
    expect_no_output optional_bench
}

@test "Go: the packages with benchmarks, module by module, and nothing vendored" {
    write go.mod "module example.invalid/app"
    write codec/codec_test.go "package codec" "func TestRoundTrip(t *testing.T) {}"
    expect_policy "build: (cd codec && go test -c -o perfgate.test)" "run: ./perfgate.test -test.count 1"
    write "tools/a: #b/go.mod" "module example.invalid/tools"
    for file in codec/speed_test.go "tools/a: #b/main_test.go" vendor/x/x_test.go; do
        write "$file" "package x" "func BenchmarkX(b *testing.B) {}"
    done
    expect_policy " -test.bench . " "dir: codec" 'dir: "tools/a: #b"' "harness: go"
    expect_no_output vendor
    write "tools/a: #b/go.mod" "module example.invalid/tools" "require example.invalid/app v0.0.0" \
        "replace example.invalid/app => ../.."
    expect_policy
    expect_no_output "enabled: false"
    printf 'require (\n\texample.invalid/rival v1.2.0\n)\n' >>"tools/a: #b/go.mod"
    expect_policy "enabled: false # it downloads"
    expect_no_output $'\nbuild:'
    write "tools/a: #b/main.go" "package x"
    expect_policy
    expect_no_output "enabled: false"
    for package in {1..8}; do write "p$package/p_test.go" "package p" "func BenchmarkX(b *testing.B) {}"; done
    expect_policy " -bench . " " ./..."$'\n'
}

@test "Rust: each bench target" {
    write Cargo.toml '[package]'
    write src/lib.rs '#[test]'
    expect_policy "cargo test --release"
    write benches/parse.rs 'criterion_main!(benches);'
    write benches/common/mod.rs 'pub fn input() {}'
    expect_policy "run: cargo bench --bench parse -- --" "harness: criterion"
    write Cargo.toml '[[bench]]' 'name = "other"' 'required-features = ["x"]' \
        '[[bench]]' 'name = "parse"' 'required-features = ["serde", "std"]'
    write benches/parse.rs 'fn main() { Criterion::default().configure_from_args(); }'
    expect_policy "run: cargo bench --bench parse --features serde,std -- --" "harness: criterion"
    expect_no_output "-time 0." # which Criterion 0.3 refuses
    write Cargo.toml '[[bench]]' 'name = "renamed"' 'path = "benches/parse.rs"'
    write benches/parse.rs 'fn main() { divan::main(); }'
    expect_policy $'run: cargo bench --bench renamed\n' "harness: divan"
    write benches/parse.rs 'use iai_callgrind::main;'
    expect_policy "harness: gungraun"
    rm -r benches
    write Cargo.toml '[features]' 'nightly = []'
    write src/lib.rs '#[bench]'
    expect_policy "run: cargo bench --lib --features nightly" "harness: libtest" RUSTC_BOOTSTRAP
}

@test "Python: each arm imports its own sources" {
    write src/app/__init__.py ""
    write tests/test_app.py "def test_parse(): pass"
    expect_policy "runner: pytest" 'match: ["tests/test_app.py"]' '{tree}/src'
    write tests/test_speed.py "def test_speed(benchmark):" "    benchmark(parse)"
    write venv/pyvenv.cfg ""
    cp tests/test_speed.py venv/test_installed.py
    expect_policy "pytest tests/test_speed.py -" "harness: pytest-benchmark" '{tree}/src'
    expect_no_output test_installed
    write requirements-dev.txt pytest-codspeed
    expect_policy " --codspeed " "harness: pytest-codspeed"
    write benchmarks/asv.conf.json '{}'
    write src/app/speed.py "import pyperf" "pyperf.Runner().bench_func('a', a)"
    expect_policy "dir: benchmarks" "harness: asv" "run: python3 src/app/speed.py -" "harness: pyperf"
}

@test "Python: so it does from lib/, and from projects below the root" {
    write lib/app/__init__.py ""
    write python/__init__.py "" && write python/part/__init__.py ""
    write packages/core/pyproject.toml "" && write packages/core/src/core/__init__.py ""
    write tests/test_app.py "def test_parse(): pass"
    expect_policy '"{tree}/lib:{tree}:{tree}/packages/core/src:{tree}/packages/core"'
}

@test "Python: a script that also times rivals is switched off, and the tests stand in" {
    write tests/test_app.py "def test_parse(): pass"
    write benchmark/run.py "import app" "import rival_two"
    write benchmark/requirements.txt "# rivals" "rival"
    expect_policy "run: python3 benchmark/run.py"
    expect_no_output "runner: pytest"
    echo "Rival-Two>=2" >>benchmark/requirements.txt
    expect_policy "enabled: false # it needs Rival_Two" "runner: pytest"
}

@test "Python: the version module is written, extensions are built, and pytest's settings countered" {
    write tests/test_speed.py "def test_speed(benchmark):" "    benchmark(parse)"
    write pyproject.toml 'version-file = "tests/_version.py"' 'addopts = [' '  "--benchmark-disable",' ']' \
        'lint = "--cov"'
    expect_policy " --benchmark-enable"
    expect_no_output --no-cov
    sh -c "$(/usr/bin/python3 -c 'import yaml; print(yaml.safe_load(open("perfgate.yml"))["build"])')"
    /usr/bin/python3 -c 'from tests._version import __version__'
    write setup.py 'setup(ext_modules=[speedups])'
    write pytest.ini '[pytest]' 'addopts = -p no:benchmark -n auto'
    sed -i /disable/d pyproject.toml
    expect_policy "build_ext --inplace" " -o addopts="
    echo '[tool.setuptools_scm]' >>pyproject.toml
    expect_policy "SETUPTOOLS_SCM_PRETEND_VERSION=0.0.0 python3 setup.py"
}

@test "what runs for a set time is never timed whole, and what git ignores is not looked at" {
    write bench.py "timeit.Timer(work).autorange()"
    write load/locustfile.py "from locust import HttpUser"
    write .gitignore "out/" "kept/"
    write out/test_copy.py "def test_a(): pass"
    write kept/test_own.py "def test_a(): pass"
    git add -f kept
    gate init --no-trial
    expect_output "bench.py was left out"
    expect_output 'load/locustfile.py. Add a benchmark with `harness: locust`'
    expect_policy 'match: ["kept/test_own.py"]'
}

@test "the release profile finds the last release, however its tags are spelled" {
    write bench.sh true
    for tag in 1.4.0 lz4-1.10.2 v2.0; do
        commit && git tag "$tag" && commit
        expect_policy
        gate select --profile release --worktree
        expect_status 0
        expect_stderr "$(git rev-parse --short=10 "$tag")"
    done
}

@test "JVM: JUnit's tests, or JMH" {
    touch pom.xml
    write core/pom.xml ""
    write core/src/test/java/ParserTest.java "import org.junit.jupiter.api.Test;"
    cp core/src/test/java/{Parser,Lexer}Test.java
    write app/src/test/java/JarTest.java "import org.junit.Test;"
    expect_policy "dir: core" "runner: junit5" "build: mvn " " -pl core -am"
    expect_no_output junit4
    rm pom.xml core/pom.xml
    touch settings.gradle.kts gradlew
    expect_policy ":core:test"
    write core/src/jmh/java/Speed.java "import org.openjdk.jmh.annotations.Benchmark;"
    expect_policy "./gradlew" "jmh.jar -f 1 " "harness: jmh"
}

@test "JVM: a JMH project beside the library is built with it, and runs its classes" {
    write pom.xml '<project></project>'
    write benchmark/pom.xml '<project></project>'
    write benchmark/src/main/java/Speed.java "import org.openjdk.jmh.annotations.Benchmark;"
    expect_policy "<module>pom.xml</module><module>benchmark</module>" "mvn -f perfgate-pom.xml " \
        "-cp {tree}/target/classes:'target/classes"
    write pom.xml '<project><modules><module>benchmark</module></modules></project>'
    expect_policy " -pl benchmark -am" "-cp 'target/classes"
}

@test "a benchmark's source that nothing builds is named" {
    write Makefile 'test:' '	true'
    touch bench.c
    gate init --no-trial
    expect_output "bench.c may belong to a benchmark"
}

@test "Node: the test script, the bench script, or Vitest" {
    write package.json '{"scripts": {"test": "node --test"}}'
    expect_policy "run: node --test"
    write bench/package.json '{"devDependencies": {"benchmark": "2"}}'
    write bench/index.js "new (require('benchmark').Suite)().on('cycle', print).run()"
    expect_policy "build: (cd bench && npm install " "run: node bench/index.js" "harness: benchmarkjs"
    write package.json '{"scripts": {"bench": "node b.js"}, "devDependencies": {"benchmark": "2", "vitest": "3"}}'
    touch package-lock.json
    rm -r bench
    expect_policy "build: npm ci" "run: node b.js" "harness: benchmarkjs"
    write sort.bench.ts "import { bench } from 'vitest'"
    expect_policy "vitest bench --run" " --outputJson {results}" "harness: vitest"
    sed -i 's/"3"/"^5.1.0"/' package.json
    expect_policy " --reporter=json --outputFile={results}"
    expect_no_output outputJson
}

@test "Node: each file that runs a suite, with the package's own command for it" {
    write package.json '{"scripts": {"test": "true", "bench:node": "node --expose-gc test/bench.mjs"}}'
    write test/bench.mjs 'import { bench, run } from "mitata"'
    write benchmarks/suite.js "const { Bench } = require('tinybench')" "module.exports = run"
    write benchmarks/small.js "require('./suite')(1)"
    expect_policy $'run: node --expose-gc test/bench.mjs\n    harness: mitata' \
        $'run: node benchmarks/small.js\n    harness: tinybench'
    expect_no_output suite.js
}

@test "services: the start command of each kind, before the tests" {
    write tests/test_app.py "def test_parse(): pass"
    write cmd/api/main.go 'func main() { mux.HandleFunc("GET /users/{id}", user); http.ListenAndServe(at, mux) }'
    expect_policy "go build -o perfgate-server ./cmd/api" 'path: "/users/1"'
    expect_no_output "runner: pytest"
    write main.py "import fastapi" "app = FastAPI()" '@app.get("/healthz")' '@app.get("/admin/reset")'
    expect_policy "serve: python3 -m uvicorn main:app --port {port}" "ready: /healthz"
    expect_no_output reset
    write Procfile "release: migrate" "web: gunicorn main:app"
    expect_policy "serve: gunicorn main:app" 'PORT: "{port}"' "soak: 5m, load: {capacity: true}"
}

@test "documents and workflows select nothing, unless the code reads them" {
    write bench.sh true
    write CHANGELOG.rst "" && write .github/workflows/lint.yml "" && write docs/a.txt "" && write a.md ""
    expect_policy "select: trace"
    commit base
    for file in CHANGELOG.rst .github/workflows/lint.yml docs/a.txt a.md; do echo more >>"$file"; done
    gate select --worktree --base HEAD --json
    expect_json '.benchmarks | all(.selected | not)'
    write docs/docs.go "package docs" "//go:embed help.md"
    expect_policy "/CHANGELOG*"
    expect_no_output '*.md'
    expect_no_output /docs/
}

@test "with nothing to measure it says so, and the policy cannot pass" {
    write README.md hello
    commit base
    gate init
    expect_status 0
    expect_output "No benchmark, test or build was found"
    gate run --all --worktree --base HEAD
    ((status == 1 || status == 2))
    expect_output "put a command to measure"
}

@test "it writes at the root, and never over a file or through a link" {
    write deep/bench.sh true
    write bench.sh true
    cd deep
    gate init --json --no-trial
    expect_json '.written == ["perfgate.yml"] and (.found[0] | contains("bench.sh"))'
    write ../perfgate.yml mine
    gate init
    expect_status 2
    expect_stderr "perfgate.yml already exists"
    [[ $(<../perfgate.yml) == mine ]]
    ln -sf elsewhere ../perfgate.yml
    gate init
    expect_status 2
    [[ ! -e ../elsewhere ]]
}

@test "--ci github writes the workflow beside a policy that is there" {
    write perfgate.yml mine
    gate init --ci github --source tools/perfgate@v1
    expect_status 0
    expect_output "Kept the existing perfgate.yml"
    grep -q 'uses: tools/perfgate/ci/recipes/github/action@v1' .github/workflows/perfgate.yml
    gate init --ci github
    expect_status 2
}

@test "--ci gitlab leaves a pipeline that is there alone" {
    gate init --ci gitlab --source 'not a URL'
    expect_status 2
    [[ ! -e perfgate.yml ]]
    gate init --ci gitlab
    expect_output "replace https://YOUR-HOST"
    /usr/bin/python3 -c 'import yaml; assert list(yaml.safe_load(open(".gitlab-ci.yml"))) == [".perfgate", "workflow", "perfgate"]'
    gate init --ci gitlab
    expect_status 2
    write .gitlab-ci.yml "mine: {script: make}"
    gate init --ci gitlab --json
    expect_json '.written == [".gitlab/perfgate.yml"] and (.next_steps[0] | contains("include"))'
    [[ $(<.gitlab-ci.yml) == "mine: {script: make}" ]]
}
