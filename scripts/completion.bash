# shellcheck shell=bash
# Bash completion for shaderstat. Commands and options come from --help, and runs from `list`.

_shaderstat_runs() {
    local at database=shaderstat.db
    for ((at = 2; at < COMP_CWORD; at++)); do
        [[ ${COMP_WORDS[at]} == --db ]] || continue
        database=${COMP_WORDS[at + 1]}
        [[ $database != = ]] || database=${COMP_WORDS[at + 2]}
    done
    "$1" list --db "${database/#\~/$HOME}" | sed -E '1d; s/ +[0-9]{4}-[0-9-]{5} [0-9:]{8} .*//' |
        sed -E 'p; s/@[^@]*$//' | awk '!seen[$0]++'
}

# The word is the list so far, as in navi21,t.
_shaderstat_gpus() {
    "$1" gpus | awk -v earlier="${2%"${2##*,}"}" 'NR > 1 && /^[a-z]/ { print earlier $1 }'
}

_shaderstat_candidates() {
    local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]}
    if ((COMP_CWORD == 1)); then
        "$program" --help | sed -nE 's/^  ([a-z]+)  .*/\1/p'
        printf '%s\n' --help --version
        return
    fi
    if [[ $word == -* ]]; then
        "$program" "$command" --help | grep '^  -' | grep -oE -e ' --[a-z-]+' | tr -d ' '
        return
    fi
    # Bash splits gpu=LIST at the equals sign.
    if [[ ${COMP_WORDS[*]:COMP_CWORD-2:2} == "gpu =" || ${COMP_WORDS[*]:COMP_CWORD-1:2} == "gpu =" ]]; then
        _shaderstat_gpus "$program" "$word"
        return
    fi
    case $command:$previous in
    *:--driver) echo mesa ;;
    *:--format)
        "$program" "$command" --help | sed -nE 's/^  --format [{]([^}]*)[}].*/\1/p' | tr , '\n'
        ;;
    *:--db | *:-o | *:--output) ;;
    *:--against | bisect:*) git for-each-ref --format='%(refname:short)' && echo HEAD ;;
    *:--only-changed | compare:* | series:* | history:* | show:* | diff:* | explain:* | rules:* | export:* | remove:*)
        _shaderstat_runs "$program"
        ;;
    esac
}

# Not `compgen -W`, which would expand a run's name as shell text.
_shaderstat() {
    local candidate
    COMPREPLY=()
    while IFS= read -r candidate; do
        [[ $candidate != "$2"* ]] || {
            printf -v candidate %q "$candidate"
            COMPREPLY+=("${candidate//\\,/,}")
        }
    done < <(_shaderstat_candidates "${1/#\~/$HOME}" "$2" "$3" 2>/dev/null)
}

complete -o default -F _shaderstat shaderstat
