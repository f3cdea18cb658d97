#!/usr/bin/env bash
# Alternates jobs of the `native` engine with runs of llama-bench from the same build, on the same
# workload, and prints `compare` for the two. Run it on an idle computer, after deploy/build.sh.
set -euo pipefail

# shellcheck source=deploy/setup/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../deploy/setup/common.sh"

USAGE="usage: tests/bench/llama-bench.sh [--backend cpu|gpu] [--model FILE] [--threads N]
  [--rounds N] [--runs N] [--prompt-tokens N] [--tokens N] [--cooldown SECONDS]"

declare -A option=([backend]=cpu [model]='' [threads]=1 [rounds]=12 [runs]=4 [prompt-tokens]=512
  [tokens]=128 [cooldown]=2)
while (($#)); do
  [[ $1 != -h && $1 != --help ]] || { echo "$USAGE" && exit; }
  [[ $1 == --?* && -v option[${1#--}] ]] || usage_error "unknown argument $1" "$USAGE"
  [[ -n ${2:-} ]] || usage_error "$1 needs a value" "$USAGE"
  [[ $1 == --backend || $1 == --model || $2 =~ ^(0|[1-9][0-9]*)$ ]] ||
    usage_error "$1 needs a whole number" "$USAGE"
  option[${1#--}]=$2
  shift 2
done
case ${option[backend]} in
  cpu) backend=cpu bench_options=(--device none --threads "${option[threads]}") ;;
  gpu) backend=webgpu bench_options=(--split-mode none --threads 1) ;;
  *) usage_error "--backend is cpu or gpu" "$USAGE" ;;
esac

llama_bench=$PADDOCK_ROOT/build/libexec/paddock/engines/native/llama-bench
[[ -x $llama_bench ]] || "$PADDOCK_ROOT/wasm/native/build.sh" --llama-bench
model=${option[model]:-$("$PADDOCK_ROOT/tests/fixtures/trained-model.sh")/SmolLM2-135M-Instruct-Q4_0.gguf}
[[ -f $model ]] || die "there is no file $model"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
paddock() { "$PADDOCK_ROOT/build/bin/paddock" --data "$scratch/lab" "$@"; }
ln -s "$(realpath "$model")" "$scratch/model.gguf"
# The first token comes from prefill, so one more makes llama-bench's number of decoding steps.
cat >"$scratch/job.toml" <<TOML
rounds = 1
runs = ${option[runs]}
cooldown = "0s"
workload = { prompt_tokens = ${option[prompt-tokens]}, max_tokens = $((option[tokens] + 1)) }
matrix = { model = "model.gguf", engine = "native", backend = "$backend", threads = ${option[threads]} }
TOML

# numbers KEY: prints each number that the JSON on stdin has under KEY, alone or in a list.
numbers() { grep -oE "\"$1\": ?(\[[^]]*|[^,}]*)" | sed 's/^[^:]*:[[ ]*//' | tr -s ', ' '\n'; }

# Each of these prints "PREFILL DECODE" for every warm run.
measure_native() {
  local warm
  paddock run "$scratch/job.toml" >"$scratch/log" 2>&1 || die "$(<"$scratch/log")"
  warm=$(paddock runs job --format jsonl | grep -E '"regime": ?"warm"' | grep -E '"counted": ?true') ||
    die "$(<"$scratch/log")"
  paste <(numbers prefill_tok_s <<<"$warm") <(numbers decode_tok_s <<<"$warm")
}

measure_llama-bench() {
  local tests
  tests=$("$llama_bench" --model "$model" --n-prompt "${option[prompt-tokens]}" \
    --n-gen "${option[tokens]}" --repetitions $((option[runs] - 1)) --output jsonl "${bench_options[@]}" \
    2>"$scratch/log") || die "$(<"$scratch/log")"
  paste <(head -n 1 <<<"$tests" | numbers samples_ts) <(tail -n 1 <<<"$tests" | numbers samples_ts)
}

# llama-bench repeats one prompt, and so reuses its graph, which no real prefill can. Only this arm's
# prefill means anything: its decoding builds a graph for each token.
measure_llama-bench-new-graph() { LLAMA_GRAPH_REUSE_DISABLE=1 measure_llama-bench; }

arms=(native llama-bench)
# On the CPU, building a graph is a tiny part of a prompt's time.
[[ $backend == cpu ]] || arms+=(llama-bench-new-graph)
# The first process of each compiles shaders, some of them inside its timed part.
for arm in "${arms[@]:1}"; do "measure_$arm" >/dev/null; done
position=0
for ((round = 1; round <= option[rounds]; round++)); do
  say "Round $round of ${option[rounds]}"
  for turn in "${!arms[@]}"; do
    arm=${arms[(round + turn) % ${#arms[@]}]}
    sleep "${option[cooldown]}"
    rates=$("measure_$arm")
    position=$((position + 1))
    run=1
    while read -r prefill decode; do
      printf '{"campaign":"versus","device":"this","device_class":"%s","arm":"%s","workload":"%s",' \
        "${option[backend]}" "$arm" "pp${option[prompt-tokens]}-tg${option[tokens]}"
      printf '"status":"ok","regime":"warm","round":%d,"position":%d,"run":%d,' \
        "$round" "$position" $((++run))
      printf '"prefill_tok_s":%s,"decode_tok_s":%s}\n' "$prefill" "$decode"
    done <<<"$rates" >>"$scratch/records.jsonl"
  done
done

paddock import "$scratch/records.jsonl"
paddock results versus
for baseline in "${arms[@]:1}"; do paddock compare versus --baseline "$baseline"; done
