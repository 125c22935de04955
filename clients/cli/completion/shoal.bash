# shellcheck shell=bash
# Completion for bash. The program knows its own words; where it has none, bash offers files.
_shoal() {
  local words=("${COMP_WORDS[@]:1:COMP_CWORD}")
  [[ ${words[-1]} != = ]] || words+=("")
  mapfile -t COMPREPLY < <("${1/#\~\//$HOME/}" complete -- "${words[@]}" 2>/dev/null)
  COMPREPLY=("${COMPREPLY[@]%%$'\t'*}")
}
complete -o default -F _shoal shoal
