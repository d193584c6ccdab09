# shellcheck shell=bash disable=SC2154 # completion.py puts the tables before this.

# Offers the words of $1, among which @files stands for the names of files.
_bareperf_offer() {
    local current=${COMP_WORDS[COMP_CWORD]}
    [[ $current == = ]] && current=
    mapfile -t COMPREPLY < <(compgen -W "${1//@files/}" -- "$current")
    if [[ $1 == *@files* ]]; then
        compopt -o filenames 2>/dev/null
        mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -f -- "$current")
    fi
}

_bareperf() {
    local command=bareperf values=none word
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ $word == = ]]; then
            continue
        elif [[ $values != none ]]; then
            values=none
        elif [[ $word == -* ]]; then
            values=${_bareperf_values["$command $word"]-${_bareperf_values["bareperf $word"]-none}}
        elif [[ $word == '\;' || $word == "';'" ]]; then
            command=bareperf
        elif [[ $command == bareperf && $word && ${_bareperf_operands[$word]+known} ]]; then
            command=$word
        fi
    done
    if [[ $values != none ]]; then
        _bareperf_offer "$values"
    elif [[ ${COMP_WORDS[COMP_CWORD]} != -* ]]; then
        _bareperf_offer "${_bareperf_operands[$command]}"
    elif [[ $command == bareperf ]]; then
        _bareperf_offer "${_bareperf_options[bareperf]}"
    else
        _bareperf_offer "${_bareperf_options[$command]-} ${_bareperf_options[bareperf]}"
    fi
}

complete -F _bareperf bareperf
