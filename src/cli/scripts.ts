// The completion scripts. Each only asks `kubefetch __complete` and shows its answer: one choice a
// line, with a description after a tab, and last a line that is ":0" where files would fit.

const BASH = `_kubefetch() {
  local line="\${COMP_LINE:0:COMP_POINT}" words choice
  read -ra words <<< "$line"
  [[ $line == *[[:space:]] ]] && words+=("")
  # bash replaces only what follows the last "=" or ":" of the word.
  local word="\${words[\${#words[@]}-1]}"
  local kept="\${word%"$2"}"
  COMPREPLY=()
  while IFS=$'\\t' read -r choice _; do
    case $choice in
      :0) compopt -o default 2>/dev/null ;;
      :*) ;;
      *) COMPREPLY+=("\${choice#"$kept"}") ;;
    esac
  done < <("$1" __complete "\${words[@]:1}" 2>/dev/null)
}
complete -F _kubefetch kubefetch`;

const ZSH = `#compdef kubefetch
_kubefetch() {
  local -a lines choices
  local line
  lines=("\${(@f)$("\${words[1]}" __complete "\${(@Q)words[2,CURRENT]}" 2>/dev/null)}")
  if [[ \${lines[-1]} == :0 ]]; then
    compset -P '--*='
    _files
    return
  fi
  for line in "\${(@)lines[1,-2]}"; do
    line=\${line//:/\\\\:}
    choices+=("\${line/$'\\t'/:}")
  done
  _describe kubefetch choices
}
if [[ \${funcstack[1]} == _kubefetch ]]; then _kubefetch; else compdef _kubefetch kubefetch; fi`;

const FISH = `function __kubefetch_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l program $words[1]
    set -e words[1]
    set -l lines ($program __complete $words "$word" 2>/dev/null)
    if test "$lines[-1]" = :0
        __fish_complete_path "$word"
    else
        string match -v ':*' -- $lines
    end
end
complete -c kubefetch -f -a '(__kubefetch_complete)'`;

const SCRIPTS = { bash: BASH, zsh: ZSH, fish: FISH };

export type Shell = keyof typeof SCRIPTS;

/** The shells that have a script. */
export const SHELLS: string[] = Object.keys(SCRIPTS);

/** Whether there is a script for this shell. */
export function isShell(name: string): name is Shell {
  return SHELLS.includes(name);
}

/** The script that teaches a shell to complete the command. */
export function scriptLines(shell: Shell): string[] {
  return SCRIPTS[shell].split("\n");
}
