# shellcheck shell=bash
# What tools/run and an installation's rankbench-run share: their options, defaults and advice.
#
# Each sets `name` and `about` for the help, and calls parse_arguments and find_gpus. It then sets
# `script` to its own path, `mpiexec`, and the folders `bin` and `saved`, and calls run_rankbench.

flags=() command=() ranks='' hosts='' result=''

usage() {
  cat <<END
Usage: $name [-n RANKS] [--hosts=HOST[:RANKS],...] [--launcher=COMMAND] [FLAG...]

$about

  -n RANKS            ranks in all; by default each host gets one per GPU, or two without a GPU
  --hosts=a,b         spreads the ranks over machines that see this folder at the same path
  --launcher=COMMAND  replaces mpiexec, as in --launcher='srun --ntasks-per-node=8'

Without a preset, or a filter that selects, it runs --preset=quick. The FLAGs are those of
rankbench --help. Examples:

  $name --preset=health
  $name --benchmark_filter='^all_reduce/.*/pipelined' -b 8 -e 128M -f 2
  $name -n 1 --benchmark_filter=h2d_copy --sizes=1MiB,64MiB
END
}

# Takes this script's options out of the arguments, and leaves the others in `flags`.
parse_arguments() {
  local option value host='[A-Za-z0-9_][A-Za-z0-9_.@-]*(:[1-9][0-9]{0,5})?'
  while (($#)); do
    case $1 in
      -h | --help) usage && exit ;;
      -n | --hosts | --launcher) option=$1 value=${2-} && shift $(($# > 1)) ;;
      -n[0-9]*) option=-n value=${1#-n} ;;
      --hosts=* | --launcher=*) option=${1%%=*} value=${1#*=} ;;
      -np | --np | --np=* | --ranks | --ranks=*) die "there is no flag ${1%%=*}. Did you mean -n?" ;;
      -H | -host | -hosts | --host | --host=*) die "there is no flag ${1%%=*}. Did you mean --hosts?" ;;
      *) option= && flags+=("$1") ;;
    esac
    shift
    case $option in
      -n)
        [[ $value =~ ^[1-9][0-9]{0,5}$ ]] || die "-n takes a number of ranks, not '$value'"
        ranks=$value
        ;;
      --hosts)
        [[ $value =~ ^$host(,$host)*$ ]] || die "--hosts takes a list such as a,b or a:8,b:4, not '$value'"
        hosts=$value
        ;;
      --launcher)
        split_words command "$value"
        have "${command[0]-}" || die "--launcher names no command that can be found: '$value'"
        ;;
    esac
  done
  [[ -z $hosts || ${#command[@]} == 0 ]] || die "--hosts is for mpiexec. Give the hosts to your --launcher."
  [[ -z ${TORCHELASTIC_RUN_ID-} || ${WORLD_SIZE:-1} == 1 ]] ||
    die "each of torchrun's processes would start a job of its own. Run $name once, without torchrun."
}

# setting NAME: prints the value that rankbench will see for --NAME, and fails if there is none.
setting() {
  local index name variable=${1^^}
  for ((index = ${#flags[@]} - 1; index >= 0; index--)); do
    name=${flags[index]%%=*}
    [[ $name == --* && ${name//-/_} == "__$1" ]] || continue
    if [[ ${flags[index]} == *=* ]]; then
      printf '%s\n' "${flags[index]#*=}"
    else
      printf '%s\n' "${flags[index + 1]-}"
    fi
    return
  done
  [[ $1 == benchmark_* && ${!variable-} ]] && printf '%s\n' "${!variable}"
}

is_given() { setting "$1" >/dev/null; }

only_asks() {
  local list
  is_given version || { list=$(setting benchmark_list_tests) && [[ ! ${list,,} =~ ^(0|f|false|n|no|off)$ ]]; }
}

add_default_flags() {
  if ! is_given preset && [[ $(setting benchmark_filter || echo -) == -* ]]; then flags+=(--preset=quick); fi
  # Behind a launcher, rankbench cannot see the terminal.
  if [[ -t 2 ]] && ! is_given progress; then flags+=(--progress=always); fi
  if ! result=$(setting benchmark_out); then
    mkdir -p "$saved" || die "the results need a folder that can be written. Give --benchmark_out."
    result=$saved/$(date +%Y-%m-%d-%H%M%S)-$$.$(setting benchmark_out_format || echo json)
    flags+=("--benchmark_out=$result")
  fi
}

choose_command() {
  local per_host placement=
  if ((${#command[@]})); then
    if [[ $ranks ]]; then command+=(-n "$ranks"); fi
    return
  fi
  per_host=$(visible_gpus)
  if [[ $per_host == 0 || $(setting backend) == host ]]; then per_host=2; fi
  if [[ $hosts ]]; then spread_ranks "$hosts" "$ranks" "$per_host"; fi
  ranks=${ranks:-$per_host}
  mpiexec_command
}

# A path as the user can paste it.
shown() { printf %q "$(realpath --no-symlinks --canonicalize-missing --relative-base=. -- "$1")"; }

last_written() { stat --format=%y -- "$result" 2>/dev/null || true; }

# A program as the user can paste it: by its name if PATH has it.
shown_program() {
  local path
  path=$(shown "$1")
  if [[ $(command -v "${1##*/}") -ef $1 ]]; then
    path=${1##*/}
  elif [[ $path != */* ]]; then
    path=./$path
  fi
  printf %s "$path"
}

# typed_again ARGUMENT...: this command as the user can paste it, without the result file.
typed_again() {
  shown_program "$script"
  while (($#)); do
    case $1 in
      --benchmark[_-]out) shift $(($# > 1)) ;;
      --benchmark[_-]out=*) ;;
      *) printf ' %q' "$1" ;;
    esac
    shift
  done
}

# Two single runs differ by chance, so what it suggests is ab, which repeats them.
print_next_step() {
  local again compare=$bin/rankbench-compare
  say "" "Saved $(shown "$result")"
  [[ $status == 0 && -f $compare && $(setting benchmark_out_format || echo json) == json ]] || return 0
  [[ $(setting preset) != health ]] || return 0 # Its verdict needs no other run.
  compare=$(shown_program "$compare") again=$(typed_again "$@")
  say "To see whether a setting, a library or a driver changes the speed:" \
    "  $compare ab -- $again -- env NAME=VALUE $again" \
    "To record a baseline for later, such as before an upgrade:" \
    "  $compare ab --out=before -- $again"
}

# run_rankbench ARGUMENT...: does not return.
run_rankbench() {
  local before
  choose_command
  only_asks || add_default_flags
  quieten_launchers
  before=$(last_written)
  launch "${command[@]}" "$bin/rankbench" "${flags[@]}"
  if [[ -f $result && $result != /dev/@(std*|fd/*) && $(last_written) != "$before" ]]; then print_next_step "$@"; fi
  exit "$status"
}
