# Completion for perfgate, which works out the offers itself.
function __perfgate_offers
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l option (string match -r -- '^--[^=]+=' "$typed")
    if test -n "$option"
        set -a words (string trim -r -c = -- $option)
        set typed (string replace -- $option '' "$typed")
    end
    set -l offers ($words[1] completion --offers -- $words[2..] "$typed" 2>/dev/null)
    switch "$offers[1]"
        case :files
            set offers (__fish_complete_path "$typed")
        case :folders
            set offers (__fish_complete_directories "$typed")
        case :revisions
            set offers (git for-each-ref --format='%(refname:short)' 2>/dev/null)
    end
    string join \n -- "$option"$offers
end
complete -c perfgate -f -a '(__perfgate_offers)'
