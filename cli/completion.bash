# Completion for shmsim in bash. The program itself says what may follow.

_shmsim() {
  local line=${COMP_LINE:0:COMP_POINT} words
  read -ra words <<<"$line"
  [[ $line == *[[:space:]] ]] && words+=("")
  mapfile -t COMPREPLY < <("${1/#\~/$HOME}" --complete "${words[@]:1}" 2>/dev/null)
  [[ ${COMPREPLY[0]-} == *[=:] ]] && compopt -o nospace 2>/dev/null

  # Bash replaces only what follows the last = or : of a word, which it passes as $2.
  local kept=${words[-1]%"$2"}
  COMPREPLY=("${COMPREPLY[@]#"$kept"}")
}

complete -o default -F _shmsim shmsim
