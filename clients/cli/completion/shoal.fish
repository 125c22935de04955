# Completion for fish. The program knows its own words; where it has none, fish offers files.
function __shoal_offers
    set -l words (commandline --tokenize --cut-at-cursor --current-process)
    set -l last (commandline --cut-at-cursor --current-token)
    set -l program (string replace --regex '^~/' $HOME/ -- $words[1])
    $program complete -- $words[2..] "$last" 2>/dev/null
end

complete --command shoal --condition '__shoal_offers | string length --quiet' --no-files --arguments '(__shoal_offers)'
