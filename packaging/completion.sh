# shellcheck shell=bash
# Completion for lastprof, which it asks for the commands, options and values.

# Offers those of the words $2 that begin as $1 does, or as its last item after a comma.
_lastprof_offer() {
  local last=${1##*,} word words
  read -rd '' -a words <<<"$2"
  for word in "${words[@]}"; do
    [[ $word != "$last"* ]] || COMPREPLY+=("${1%"$last"}$word")
  done
}

# Leaves it to readline, which knows how to quote them.
_lastprof_paths() {
  compopt -o "$1" 2>/dev/null
}

_lastprof_value() {
  local program=$1 current=$2 kind=$3 choices=$4
  case $kind in
    *EVENT*)
      choices=$("$program" events --format csv 2>/dev/null |
        sed -nE 's/^([^,]+),(portable|preset|native),yes,.*/\1/p') ;;
    PID*) choices=$(cd /proc && echo [0-9]*) ;;
    DIR | OUT) _lastprof_paths dirnames ;;
    *FILE) _lastprof_paths default ;;
  esac
  _lastprof_offer "$current" "$choices"
}

# The profiled program, whose name is word $1, and its arguments.
_lastprof_program() {
  if declare -F _command_offset >/dev/null; then
    _command_offset "$1"
  else
    (($1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$2")
    _lastprof_paths default
  fi
}

_lastprof() {
  local program=${1/#\~\//$HOME/} current=$2 command=${COMP_WORDS[1]}
  COMPREPLY=()
  if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
    local more=
    ((COMP_CWORD > 1)) || more="help --help --version"
    _lastprof_offer "$current" "$("$program" --help=words 2>/dev/null) $more"
    return
  fi

  local -A kinds=() choices=()
  local names kind values name
  while IFS='|' read -r names kind values; do
    for name in $names; do kinds[$name]=$kind choices[$name]=$values; done
  done < <("$program" "$command" --help=words 2>/dev/null)

  # Bash splits words at '=', ':' and '@'. `option` is the one whose value is being typed.
  local at word option='' starts_program=${kinds[--launcher]-}
  for ((at = 2; at <= COMP_CWORD; at++)); do
    word=${COMP_WORDS[at]}
    if [[ $word == [=:@] || ${COMP_WORDS[at - 1]} == [=:@] || ${COMP_WORDS[at - 1]} == "$option" ]]
    then
      continue
    fi
    option=
    if [[ $starts_program && $word == -- ]] && ((at < COMP_CWORD)); then
      _lastprof_program $((at + 1)) "$current"
      return
    elif [[ $starts_program && $word != -* ]]; then
      _lastprof_program "$at" "$current"
      return
    elif [[ $word == -* && ${kinds[$word]-} ]] && ((at < COMP_CWORD)); then
      option=$word
    fi
  done

  if [[ $option ]]; then
    _lastprof_value "$program" "$current" "${kinds[$option]}" "${choices[$option]}"
  elif [[ $current == -* ]]; then
    [[ $current != - ]] || current=--
    _lastprof_offer "$current" "${!kinds[*]}"
  else
    _lastprof_paths default
  fi
}

complete -F _lastprof lastprof
