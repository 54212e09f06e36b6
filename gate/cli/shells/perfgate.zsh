#compdef perfgate
# Completion for perfgate, which works out the offers itself.
_perfgate() {
    local -a before offers
    before=("${(@Q)words[2,CURRENT-1]}")
    [[ $PREFIX == --*=* ]] && before+=("${PREFIX%%=*}") && compset -P 1 '*='
    offers=(${(f)"$(${~words[1]} completion --offers -- "${before[@]}" "$PREFIX" 2>/dev/null)"})
    case $offers[1] in
    :files) _files ;;
    :folders) _files -/ ;;
    :revisions) compadd -- ${(f)"$(git for-each-ref --format='%(refname:short)' 2>/dev/null)"} ;;
    *)
        offers=("${(@)${(@)offers//:/\\:}/$'\t'/:}")
        _describe perfgate offers
        ;;
    esac
}

# Loaded from fpath, this file is the function's body; sourced, it only registers it.
if [[ $funcstack[1] == _perfgate ]]; then _perfgate "$@"; else compdef _perfgate perfgate; fi
