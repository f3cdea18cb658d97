# shellcheck shell=bash
# Builds take turns with this computer's jobs, as a Chore does (proto/machine/chore.h), and by the
# same lock (proto/machine/machine_lock.cc). common.sh sources this.

# The longest that a build keeps a job waiting.
BUILD_TURN_SECONDS=120

machine_lock_folder() {
  if on_mac; then
    echo /var/tmp
  elif [[ -n $(find /run/lock/ -maxdepth 0 -perm -o=w 2>/dev/null) ]]; then
    echo /run/lock
  else
    echo /tmp
  fi
}

# processes_below PID EXCEPT: prints the id and state of each, but not of EXCEPT and its own. Ninja
# gives each compiler a process group of its own, so no group has them all.
processes_below() {
  ps -A -o pid= -o ppid= -o stat= | awk -v root="$1" -v except="$2" '
    { parent[$1] = $2; state[$1] = $3 }
    END {
      for (pid in parent) {
        for (up = pid; up in parent && up > 1 && up != root && up != except; ) up = parent[up]
        if (up == root && pid != root) print pid, state[pid]
      }
    }'
}

# Stops all that the script has started, and adds it to `paused`. The script itself goes on waiting
# for them, so that its own shell sees no stopped job.
pause_build() {
  local tries pid state found running
  for ((tries = 0; tries < 50; tries++)); do
    found=false running=()
    while read -r pid state; do
      [[ $state == Z* ]] || found=true
      [[ $state == [TZ]* ]] || running+=("$pid")
    done < <(processes_below $$ "$keeper")
    if $found && ((${#running[@]} == 0)); then return 0; fi
    paused+=("${running[@]}")
    kill -STOP "${running[@]}" 2>/dev/null || true
  done
}

resume_build() {
  kill -CONT "${paused[@]}" 2>/dev/null || true
  paused=()
}

# A caller that reads all of the script's output before it waits leaves a zombie meanwhile.
script_lives() { [[ $(ps -o stat= -p $$) =~ ^\ *[^Z\ ] ]]; }

script_is_stopped() { [[ $(ps -o stat= -p $$) == *T* ]]; }

# interruptibly COMMAND...: a trap runs at once, where it would wait for a command in the foreground.
interruptibly() {
  "$@" &
  local status=0
  helper=$!
  wait "$helper" || status=$?
  if ((status > 128)); then
    kill "$helper" 2>/dev/null || true
    wait "$helper" || true
  fi
  helper=
  return $status
}

# await_lock FD: gives up if the script has ended meanwhile.
await_lock() {
  local seconds=1
  until interruptibly flock -s -w $seconds "$1"; do
    script_lives || exit
    $told || say "Waiting for the job that is measuring this computer, so as not to disturb it"
    told=true seconds=10
  done
}

await_turn() {
  local told=false
  await_lock "$line"
  await_lock "$held"
  flock -u "$line"
  SECONDS=0
}

job_is_waiting() { ! { flock -s -n "$line" && flock -u "$line"; }; }

# Pauses the build until its next turn, for which a script that is stopped doesn't line up.
give_way() {
  # `fg` wakes all of the script's process group.
  trap pause_build CONT
  pause_build
  while :; do
    flock -u "$held"
    while script_is_stopped; do interruptibly sleep 5 || true; done
    await_turn
    script_is_stopped || break
  done
  trap - CONT
  resume_build
}

# keep_turns LINE_FILE HELD_FILE: prints a line at the first turn, and lives as long as the script.
keep_turns() {
  keeper=$BASHPID paused=() helper=
  exec {line}<"$1" {held}<"$2"
  # Stopped by Ctrl-Z, it would keep the lock.
  trap '' TSTP TTIN TTOU
  trap 'resume_build; kill $helper 2>/dev/null' EXIT
  trap exit INT TERM HUP
  await_turn
  echo
  while script_lives; do
    sleep 0.25
    if script_is_stopped || { ((SECONDS >= BUILD_TURN_SECONDS)) && job_is_waiting; }; then
      give_way
    fi
  done
}

# Waits until this computer is not measured. From then on the script, with all that it starts, is
# paused for each job that has waited long enough.
take_turns() {
  [[ -z ${PADDOCK_TAKES_TURNS:-} ]] || return 0
  export PADDOCK_TAKES_TURNS=1
  need flock ps
  local folder file files
  folder=$(machine_lock_folder)
  files=("$folder"/paddock-{next,measuring}.lock)
  for file in "${files[@]}"; do
    [[ -e $file ]] || (umask 022 && set -o noclobber && : >"$file") 2>/dev/null || true
    # A read-only folder, in which no agent has made the lock.
    [[ -r $file ]] || return 0
  done
  # Not with `&`, which would keep Ctrl-C from it.
  read -r < <(keep_turns "${files[@]}")
}
