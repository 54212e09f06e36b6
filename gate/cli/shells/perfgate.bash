# shellcheck shell=bash
# Completion for perfgate, which works out the offers itself.
_perfgate() {
    local word words=() offers
    # bash splits --name=value into three words.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do
        [[ $word == = ]] || words+=("$word")
    done
    [[ ${COMP_WORDS[COMP_CWORD]} == = ]] && words+=("")
    word=${words[-1]}
    offers=$("${1/#\~/$HOME}" completion --offers -- "${words[@]}" 2>/dev/null)
    case $offers in
    :files) offers=$(compgen -f -- "$word") ;;
    :folders) offers=$(compgen -d -- "$word") ;;
    :revisions) offers=$(git for-each-ref --format='%(refname:short)' 2>/dev/null) ;;
    esac
    # Has bash quote the offers, and mark folders.
    compopt -o filenames 2>/dev/null
    COMPREPLY=()
    local offer
    while IFS=$'\t' read -r offer _; do
        [[ -n $offer && $offer == "$word"* ]] && COMPREPLY+=("$offer")
    done <<<"$offers"
    return 0
}
complete -F _perfgate perfgate
