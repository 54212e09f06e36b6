#!/usr/bin/env bats
# A slowdown of changed code that comes from its address. Each program works out the time that it
# reports from where it was loaded.

load helpers

setup() {
    enter_sandbox
    new_repository
}

# It takes 140 ns where its code starts 16 bytes into a cache line, and else 100, plus `extra`.
# It also throws an exception, and has thread-local and relocated data, which all must survive.
placed_project() {
    [[ $(uname -m) == x86_64 ]] || skip "only programs for x86-64 are shifted"
    write bench.cc <<'EOF'
#include <cstdio>
#include <stdexcept>
asm(".text; .p2align 6");
asm(".fill 0; .globl hot; hot: ret");
extern "C" char hot[];
thread_local long usual = 100;
const char *names[] = {"BenchmarkPlace"};
long extra() { return 0; }
int main() {
    try {
        throw std::runtime_error(names[0]);
    } catch (const std::exception &name) {
        long time = usual + ((long)hot % 64 == 16 ? 40 : 0) + extra();
        std::printf("%s 1 %ld ns/op\n", name.what(), time);
    }
}
EOF
    write perfgate.yml "build: c++ $* -o bench bench.cc" 'explain: 0s' 'benchmarks:' \
        '  placed: {run: ./bench, harness: go}'
    commit
    sed -i 's/.fill 0/.fill 16/; s/return 0/return 1/' bench.cc
    write tool.go 'package main'
}

@test "changed code that is slower at one offset, as the base is at another, is green" {
    placed_project -fPIE -pie
    for select in paths trace; do
        sed -i "/^select/d; 1i select: $select" perfgate.yml
        git commit -qm "$select" perfgate.yml
        gate run --json --worktree --base HEAD
        expect_status 0
        expect_json '.benchmarks[0].reason == "code only moved: time reads +41.0%, but +0.9% on average over 4 layouts"'
    done
}

@test "a slowdown that remains on average is red, also where most layouts hide it" {
    placed_project -fPIE -pie
    sed -i 's/return 1/return 8/' bench.cc
    gate run --worktree --base HEAD
    expect_status 1
    sed -i 's/return 8/return (long)hot % 64 == 16 ? 60 : 0/' bench.cc
    gate run --worktree --base HEAD
    expect_status 1
}

@test "a change of alignment is the change's own, whatever it runs" {
    placed_project -fPIE -pie
    git checkout -q bench.cc
    sed -i 's/.p2align 6/&; .fill 16/' bench.cc
    gate run --worktree --base HEAD
    expect_status 1
}

@test "a program that cannot be shifted is judged as it was built" {
    placed_project -fno-PIE -no-pie
    gate run --worktree --base HEAD
    expect_status 1
}

# bats test_tags=slow
@test "a row that an excused red cut short gets its rounds" {
    placed_project -fPIE -pie
    git checkout -q bench.cc
    sed -i 's|^    try {|    FILE *runs = std::fopen("runs", "a");\n    std::fputc(0, runs);\n    std::printf("BenchmarkStall 1 %ld ns/op\\n", 100 + (std::ftell(runs) % 4 ? 0 : 40 * extra()));\n&|' bench.cc
    commit
    sed -i 's/.fill 0/.fill 16/; s/return 0/return 1/' bench.cc
    gate run --json --worktree --base HEAD
    expect_status 1
    expect_json '[.benchmarks[] | .name + " " + .status] | sort == ["placed/BenchmarkPlace ok", "placed/BenchmarkStall regressed"]'
}

@test "an excused red does not spare a change of the command from running as before" {
    placed_project -fPIE -pie
    sed -i 's/int main()/int main(int count, char **)/; s/+ extra();/+ (count > 1 ? 1 : 300);/' bench.cc
    sed -i 's|./bench,|./bench light,|' perfgate.yml
    gate run --json --worktree --base HEAD
    expect_status 1
    expect_json '[.benchmarks[] | select(.verdict == "red").name] == ["placed/as-before/BenchmarkPlace"]'
}

@test "Rust, which has a linker of its own, is shifted too" {
    [[ $(uname -m) == x86_64 ]] || skip "only programs for x86-64 are shifted"
    need_rust
    write bench.rs 'std::arch::global_asm!(".text; .p2align 6",' '".fill 0; .globl hot; hot: ret");' \
        'extern "C" { fn hot(); }' 'fn main() {' \
        '    let time = if hot as *const () as usize % 64 == 16 { 140 } else { 100 };' \
        '    println!("BenchmarkPlace 1 {} ns/op", time + 0);' '}'
    write perfgate.yml 'build: rustc -O bench.rs' 'explain: 0s' 'benchmarks:' '  placed: {run: ./bench, harness: go}'
    commit
    sed -i 's/.fill 0/.fill 16/; s/time + 0/time + 1/' bench.rs
    gate run --json --worktree --base HEAD
    expect_json '.verdict == "green" and (.benchmarks[0].reason | endswith("over 4 layouts"))'
}

# bats test_tags=slow
@test "Go is linked again in other orders, where its linker can" {
    write go.mod 'module example.test/placed' 'go 1.18'
    write placed_test.go <<'EOF'
package placed

import (
	"reflect"
	"testing"
)

const inOrder, always = 0, 0

func a() {}
func b() {}
func c() {}
func d() {}
func e() {}
func f() {}
func g() {}

func BenchmarkPlace(bench *testing.B) {
	time, last := 100.0+inOrder+always, uintptr(0)
	for _, function := range []func(){a, b, c, d, e, f, g} {
		if at := reflect.ValueOf(function).Pointer(); at > last {
			last = at
		} else {
			time = 100 + always
		}
	}
	bench.ReportMetric(time, "ns/op")
}
EOF
    write perfgate.yml 'explain: 0s' 'benchmarks:' '  placed: {run: go test -bench . -benchtime 1x, harness: go}'
    commit
    sed -i 's/= 0, 0/= 12, 0/' placed_test.go
    gate run --json --worktree --base HEAD
    if [[ $(go tool link -help 2>&1) != *-randlayout* ]]; then
        expect_status 1
        return
    fi
    expect_json '.verdict == "green" and (.benchmarks[0].reason | endswith("over 6 layouts"))'
    sed -i 's/= 12, 0/= 0, 12/' placed_test.go
    gate run --worktree --base HEAD
    expect_status 1
}
