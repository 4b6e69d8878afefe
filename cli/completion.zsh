#compdef shmsim
# Completion for shmsim in zsh. The program itself says what may follow.

local -a offers
offers=(${(f)"$(${~words[1]} --complete "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
if (( $#offers )); then
  compadd -S '' -- ${(M)offers:#*[=:]}
  compadd -- ${offers:#*[=:]}
else
  _files
fi
