#!/usr/bin/env bats
# Installing, the manual page, and completion in the real shells.

load helpers

setup() {
    enter_sandbox
    PATH=${PERFGATE%/*}:$PATH
    new_repository
    write perfgate.yml "benchmarks:" "  parse: {run: 'true'}" "  print: {run: 'true'}" "profiles:" "  release: {select: all}"
    write saved/notes.txt "words"
    commit
    git tag v1.0
}

# Installs the executable under test, with no rebuild.
make_in_project() {
    env -u MAKEFLAGS -u MAKELEVEL make -s -C "$PROJECT" -o "$PERFGATE" BUILD="${PERFGATE%/*}" "$@"
}

bash_offers() {
    # shellcheck disable=SC2016 # the inner shell expands it
    bash -c 'source <(perfgate completion bash); read -ra COMP_WORDS <<<"${1/=/ = }"
        [[ $1 == *" " ]] && COMP_WORDS+=(""); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _perfgate perfgate; printf "%s\n" "${COMPREPLY[@]}"' _ "$1"
}

fish_offers() {
    # shellcheck disable=SC2016 # fish expands it
    fish --no-config -c 'perfgate completion fish | source; complete -C $argv[1]' "$1" | cut -f1
}

# zsh completes only at a terminal: this types the line and a tab, and prints what the line became.
zsh_offers() {
    mkdir -p "$HOME/functions"
    perfgate completion zsh >"$HOME/functions/_perfgate"
    # shellcheck disable=SC2016 # zsh expands it
    write "$HOME/.zshrc" 'fpath=(~/functions $fpath); autoload compinit; compinit -u' \
        'show() { print -r -- $BUFFER >~/line; exit }; zle -N show; bindkey -e "^T" show; PS1=ready'
    # shellcheck disable=SC2016
    timeout 30 zsh -fc 'zmodload zsh/zpty; zpty shell zsh -di; zpty -r shell seen "*ready*"
        zpty -wn shell "$1"$'"'\t\024'"'; while zpty -r shell seen; do :; done' _ "$1"
    awk '{print $NF}' "$HOME/line"
}

completes_everything() {
    local line expected
    while IFS='>' read -r line expected; do
        run "$1" "perfgate $line" </dev/null
        [[ ${output%/} =~ ^(--[a-z]+=)?$expected$ ]] || complain "'$line' should give $expected"
    done <<'END'
sel>select
run --work>--worktree
run --base v>v1.0
run --profile r>release
run --only pa>parse
report --format ju>junit
report --format=ju>junit
report sa>saved
read saved/n>saved/notes.txt
read --harness google>google-benchmark
history ch>changes
history add sa>saved
END
}

@test "bash completes commands, options, choices, revisions, paths and names in the policy" {
    completes_everything bash_offers
}

@test "zsh completes the same" {
    completes_everything zsh_offers
}

@test "fish completes the same" {
    completes_everything fish_offers
}

@test "completion offers nothing, quietly, from a broken policy or an unknown command" {
    write perfgate.yml "benchmarks: ["
    gate completion --offers -- run --profile ""
    [[ $status == 0 && -z $output$stderr ]]
    gate completion --offers -- nonsense ""
    [[ $status == 0 && -z $output$stderr ]]
    gate completion csh
    expect_status 2
    expect_stderr "bash, zsh or fish"
}

@test "the manual page has every command and option, and groff finds no fault" {
    perfgate manual >perfgate.1
    run --separate-stderr env LC_ALL=C.UTF-8 MANWIDTH=200 groff -man -Tutf8 -ww -P-cbou perfgate.1
    [[ $status == 0 && -z $stderr ]] || complain "groff complained"
    local command option
    for command in $(perfgate completion --offers -- "" | cut -f1 | grep -v '^-'); do
        expect_output "perfgate $command"
        for option in $(perfgate completion --offers -- "$command" -- | cut -f1); do
            expect_output "$option"
        done
    done
}

@test "install honours PREFIX and DESTDIR, and uninstall leaves no file" {
    local stage="$BATS_TEST_TMPDIR/a stage"
    make_in_project install PREFIX=/opt/gate DESTDIR="$stage"
    "$stage/opt/gate/bin/perfgate" check
    (cd "$stage/opt/gate/share" && ls man/man1/perfgate.1 bash-completion/completions/perfgate \
        zsh/site-functions/_perfgate fish/vendor_completions.d/perfgate.fish doc/perfgate/gate/docs/policy.md)
    make_in_project uninstall PREFIX=/opt/gate DESTDIR="$stage"
    [[ -z $(find "$stage" -type f) ]]
}
