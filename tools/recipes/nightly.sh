#!/usr/bin/env bash
# Records a run, gates it against the last nights, draws the history and exports. See README.md.
# Usage: tools/recipes/nightly.sh DIR COMMAND...
set -euo pipefail
shopt -s nullglob

if (($# < 2)); then echo "Usage: $0 DIR COMMAND..., such as: $0 nightly tools/run" >&2 && exit 2; fi
dir=$1 && shift
PATH=${RANKBENCH_BUILD:-$(dirname "$(readlink -f "$0")")/../../build}/bin:$PATH
mkdir -p "$dir/runs" "$dir/baseline"
run=$dir/runs/$(date -u +%Y-%m-%d-%H%M%S)-$$.json
baseline=("$dir"/baseline/*.json)
rm -f "$dir/gate.html"

# A run that fails still goes into the history and the exports.
status=0
"$@" --benchmark_out="$run" || status=$?
if [[ ! -s $run ]]; then echo "The command left no result in $run" >&2 && exit 2; fi

verdict=3
if ((${#baseline[@]} < 5)); then
  echo "Not gated: the baseline has ${#baseline[@]} of the 5 runs that show the noise."
else
  # --force lets the baseline hold the nights before and after a harmless upgrade.
  gate=(--force --output="$dir/gate.html")
  if [[ -f $dir/gate.rules ]]; then gate+=(--rules="$dir/gate.rules"); fi
  rankbench-compare "$dir/baseline" "$run" "${gate[@]}" && verdict=0 || verdict=$?
fi

# The baseline is the last ten runs that passed, so a regression fails every night until it is gone.
if ((status == 0 && (verdict == 0 || ${#baseline[@]} < 5))); then
  cp "$run" "$dir/.copy" # A full disk must not leave half a run in the baseline.
  mv "$dir/.copy" "$dir/baseline/${run##*/}"
  if ((${#baseline[@]} >= 10)); then rm "${baseline[0]}"; fi
fi

rankbench-compare export "$dir/runs" --output="$dir/runs.csv" --output="$dir/rankbench.prom"
rankbench-compare history "$dir/runs" --output="$dir/history.html"
if ((status == 0 || verdict == 1 || verdict == 2)); then status=$verdict; fi
exit "$status"
