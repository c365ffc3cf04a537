#!/usr/bin/env bash
# Records a night, gates it against a baseline that stays, draws the history and exports.
# See README.md.
set -euo pipefail
shopt -s nullglob

usage() {
  echo "Usage: $0 [--launches=N | --budget=TIME] DIR COMMAND...    such as: $0 nightly rankbench-run"
  echo "       $0 --accept DIR    makes the latest night the baseline"
  exit 2
} >&2

# The baseline changes whole or not at all, and the one before it is kept.
add_to_baseline() { # NIGHT [FILE TO KEEP...]
  local night=$1 new=$dir/.baseline launch
  shift
  rm -rf "$new" && mkdir "$new"
  if (($# > 0)); then cp -- "$@" "$new"; fi
  for launch in "$night"/launch_*.json; do cp -- "$launch" "$new/${night##*/}-${launch##*/}"; done
  if [[ -d $dir/baseline ]] && ! rmdir "$dir/baseline" 2>/dev/null; then
    mkdir -p "$dir/earlier_baselines"
    mv "$dir/baseline" "$dir/earlier_baselines/until-$stamp"
  fi
  mv "$new" "$dir/baseline"
}

accept() {
  local nights=("$dir"/runs/*/launch_logs) launches=() night
  if ((${#nights[@]} > 0)); then
    night=${nights[-1]%/*}
    launches=("$night"/launch_*.json)
  fi
  if ((${#launches[@]} == 0)); then echo "The latest night in $dir/runs has no whole launch." >&2 && exit 2; fi
  add_to_baseline "$night"
  echo "The baseline is now $night."
}

fewest=5 # Launches that show the noise.
stamp=$(date -u +%Y-%m-%d-%H%M%S.%N)
options=()
while [[ ${1-} == --launches=* || ${1-} == --budget=* ]]; do options+=("$1") && shift; done
if [[ $# == 2 && $1 == --accept ]]; then
  dir=$(realpath -m -- "$2")
  accept
  exit
fi
if (($# < 2)) || [[ $1 == -* ]]; then usage; fi
dir=$1 && shift

# cron sets hardly any PATH, so the installation that holds this script comes first.
here=$(dirname "$(readlink -f "$0")")
if [[ -x $here/../../../bin/rankbench-run ]]; then
  PATH=$here/../../../bin:$PATH
elif ! command -v rankbench-run >/dev/null; then
  PATH=${RANKBENCH_BUILD:-$here/../../build}/bin:$PATH
  if [[ $1 == *tools/run ]]; then "$@" --version; fi # Builds rankbench-compare too.
fi

night=$dir/runs/$stamp
baseline=("$dir"/baseline/*.json)
rm -f "$dir/gate.html"

status=0
rankbench-compare ab "${options[@]}" --out="$night" --separator="$stamp" -- "$@" || status=$?
# What a crash left still goes into the history and the exports.
for crash in "$night"/launch_logs/*.crashed.json; do
  if [[ -s $crash ]]; then cp -- "$crash" "$night-${crash##*/}"; fi
done
results=("$night"/launch_*.json "$night"-*.json)
if ((${#results[@]} == 0)); then echo "The command left no result in $night" >&2 && exit 2; fi

verdict=3
sound=$((status == 0))
if ((${#baseline[@]} == 0 || ${#baseline[@]} + ${#results[@]} <= fewest)); then
  echo "Not gated: the baseline had ${#baseline[@]} of the $fewest launches that show the noise."
else
  gate=("$dir/baseline" "$night")
  if [[ -f $dir/gate.rules ]]; then gate+=(--rules="$dir/gate.rules"); fi
  # A baseline of single runs from many nights may span a harmless upgrade. But --force would also
  # let another backend or layout through, so it is only for what can be compared without it.
  if [[ ${baseline[0]##*/} != *launch_* ]] && { rankbench-compare "${gate[@]}" &>/dev/null || (($? != 2)); }; then
    gate+=(--force)
  fi
  rankbench-compare "${gate[@]}" --output="$dir/gate.html" && verdict=0 || verdict=$?
  if ((verdict != 0)); then
    sound=0
    printf 'To make this night the baseline: %q --accept %q\n' "$0" "$dir"
  fi
fi
if ((sound && ${#baseline[@]} < fewest)); then
  add_to_baseline "$night" "${baseline[@]}"
  echo "Tonight's launches have joined the baseline."
fi
if ((status == 0 || verdict == 1 || verdict == 2)); then status=$verdict; fi

# A page that cannot be written must not hide a regression.
rankbench-compare export "$dir/runs" --output="$dir/runs.csv" --output="$dir/rankbench.prom" ||
  ((status == 1)) || status=2
rankbench-compare history "$dir/runs" --output="$dir/history.html" || ((status == 1)) || status=2
exit "$status"
