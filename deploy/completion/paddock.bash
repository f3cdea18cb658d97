# shellcheck shell=bash
# Completes paddock and paddock-agent in bash, by asking the program what can come next.

_paddock() {
  local words=() word kind joins=false
  # Bash also ends a word at these characters.
  for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do
    if ((${#words[@]} > 0)) && { $joins || [[ $word == [=:@] ]]; }; then
      words[${#words[@]} - 1]+=$word
    else
      words+=("$word")
    fi
    if [[ $word == [=:@] ]]; then joins=true; else joins=false; fi
  done

  COMPREPLY=()
  {
    read -r kind
    while IFS=$'\t' read -r word _; do COMPREPLY+=("$word"); done
  } < <("${1/#\~/$HOME}" __complete "${words[@]}" 2>/dev/null)
  case $kind in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
  esac
}

complete -F _paddock paddock paddock-agent
