# Completes paddock and paddock-agent in fish, by asking the program what can come next.

function __paddock_complete
    set -l words (commandline --tokenize --current-process --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex '^~' $HOME -- $words[1])
    set -l answer ($program __complete $words[2..] "$typed" 2>/dev/null)
    set -l option (string match --regex -- '^--[^=]+=' "$typed")
    set -l value (string replace --regex -- '^--[^=]+=' '' "$typed")
    set -l offers $answer[2..]
    switch "$answer[1]"
        case files
            set offers (__fish_complete_path "$value")
        case folders
            set offers (__fish_complete_directories "$value")
    end
    string join \n -- "$option"$offers
end

for program in paddock paddock-agent
    complete --command $program --erase
    complete --command $program --no-files --arguments '(__paddock_complete)'
end
