#!/usr/bin/env bash
# Runs the end-to-end tests, two files at a time. tests/run.sh prepares what they need.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

# These judge speeds or the computer's load, so each has it to itself.
alone=({disturbance,engines,wllama}.test.ts)
# These mostly compute, and the rest mostly wait.
computing=({campaign-files,commits,consistency,demo,guests,hub,litert-lm,native,profile,quality,trained-model,transformers,tuned,webgpu}.test.ts)
waiting=()
for file in *.test.ts; do
  [[ " ${alone[*]} ${computing[*]} " == *" $file "* ]] || waiting+=("$file")
done

node_test=(node --test --test-reporter=spec --test-concurrency=1)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
status=0

# Side by side, each half would find the computer busy, and repeat rounds at random. So both see
# counters that stand still.
still=(bwrap --die-with-parent --dev-bind / /)
for file in /proc/stat /proc/pressure/memory; do
  if cat "$file" >"$scratch/${file##*/}" 2>/dev/null; then
    still+=(--ro-bind "$scratch/${file##*/}" "$file")
  fi
done
# A test's container may mount a /proc of its own only while one is in view with nothing hidden.
mkdir "$scratch/proc"
still+=(--bind /proc "$scratch/proc")

"${node_test[@]}" "${alone[@]}" || status=1
# Agents on one computer take turns, by a lock in /run/lock, so one half gets a folder of its own.
# In a pipeline, unlike with `&`, Ctrl-C reaches both.
{ "${still[@]}" --perms 1777 --tmpfs /run/lock \
  "${node_test[@]}" "${computing[@]}" >"$scratch/log" 2>&1; } |
  "${still[@]}" "${node_test[@]}" "${waiting[@]}" || status=1
cat "$scratch/log"
exit $status
