#!/usr/bin/env bash
# Runs the end-to-end tests, two files at a time. tests/run.sh prepares what they need.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

# It judges speeds, so it has the computer to itself.
alone=(engines.test.ts)
# These mostly compute, and the rest mostly wait.
computing=({campaign-files,consistency,demo,hub,native,trained-model,webgpu,wllama}.test.ts)
waiting=()
for file in *.test.ts; do
  [[ " ${alone[*]} ${computing[*]} " == *" $file "* ]] || waiting+=("$file")
done

node_test=(node --test --test-reporter=spec --test-concurrency=1)
log=$(mktemp)
trap 'rm -f "$log"' EXIT
status=0

"${node_test[@]}" "${alone[@]}" || status=1
# Agents on one computer take turns, by a lock in /run/lock, so one half gets a folder of its own.
# In a pipeline, unlike with `&`, Ctrl-C reaches both.
{ bwrap --die-with-parent --dev-bind / / --perms 1777 --tmpfs /run/lock \
  "${node_test[@]}" "${computing[@]}" >"$log" 2>&1; } | "${node_test[@]}" "${waiting[@]}" || status=1
cat "$log"
exit $status
