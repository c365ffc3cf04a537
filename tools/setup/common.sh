# shellcheck shell=bash
# Helpers of all the scripts. Standard output belongs to the results, so they never use it.

say() { printf '%s\n' "$@" >&2; }

die() {
  say "rankbench: $1" "${@:2}"
  exit 2
}

have() { command -v "$1" >/dev/null; }

# contains WORD LIST...
contains() { [[ " ${*:2} " == *" $1 "* ]]; }

# at_least VERSION LOWEST
at_least() { [[ $(printf '%s\n' "$1" "$2" | sort -V | head -n 1) == "$2" ]]; }

# split_words ARRAY TEXT: honours quotes as a shell does, and expands nothing.
split_words() {
  xargs -r true <<<"$2" 2>/dev/null || die "a quote is not closed in: $2"
  mapfile -d '' "$1" < <(xargs -r printf '%s\0' <<<"$2")
}

# packages_for FILE PART...: of the lines "package  # part...", those that name one of the parts
# or none at all.
packages_for() {
  local package parts part
  while read -r package parts; do
    for part in ${parts#\#}; do
      if contains "$part" "${@:2}"; then parts=; fi
    done
    if [[ -z $parts && $package != \#* ]]; then echo "$package"; fi
  done <"$1"
}
