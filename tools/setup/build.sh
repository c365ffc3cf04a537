# shellcheck shell=bash
# Sets up and builds. CMake alone looks for libraries: a first configuration says what is missing,
# a route (conda.sh or apt.sh) installs that, and a second configuration uses it.

setup=$root/tools/setup
build=${RANKBENCH_BUILD:-$root/build}
environments=${RANKBENCH_ENVIRONMENTS:-$root/.env}
torch=ON # OFF for a run that needs no LibTorch, which is gigabytes to install.
installing=false # True for tools/install, whose environments are part of what it installs.

source "$setup/common.sh"
source "$setup/gpus.sh"
source "$setup/conda.sh"
source "$setup/apt.sh"

# cached NAME: the value of a CMake variable of the build.
cached() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt" 2>/dev/null || true; }

needs_torch() { contains LibTorch "$@" || contains LibTorch-CUDA "$@"; }
needs_cuda_packages() { contains CUDA "$@" || contains NCCL "$@" || contains LibTorch-CUDA "$@"; }

stop_with_missing() {
  say "rankbench: $1. Missing:"
  sed 's/^/  /' "$build/missing.txt" >&2
  if grep -qE '^(LibTorch|CUDA|NCCL)' "$build/missing.txt"; then
    say "To do without one, put -DRANKBENCH_TORCH=OFF or -DRANKBENCH_CUDA=OFF into RANKBENCH_CMAKE_FLAGS."
  fi
  exit 2
}

# All that decides which libraries a configuration finds. When it changes, set-up starts over.
circumstances() {
  local name
  for name in RANKBENCH_{SETUP,INSTALL,CMAKE_FLAGS,ENVIRONMENTS} CXX CMAKE_PREFIX_PATH \
    {MPI,CUDA,NCCL}_HOME {LibTorch,NCCL,CUDAToolkit}_ROOT; do
    echo "$name=${!name-}"
  done
  command -v mpicxx nvcc python3 || true
  echo "gpu=$((gpu_count > 0))"
  if [[ $torch == OFF ]]; then echo "without LibTorch"; fi
  cat "$setup"/*.yml "$setup"/*.txt | cksum
}

has_toolchain() {
  have "$cmake" && at_least "$("$cmake" --version | sed -n 's/^cmake.* version //p')" 3.22 &&
    { have ninja || have make; } && have "${CXX:-c++}"
}

# Configures from nothing. If that fails, missing.txt says for want of what.
configure() {
  local flags=("-DRANKBENCH_TORCH=$torch") user_flags
  if $installing; then flags+=(-DRANKBENCH_TESTS=OFF); fi
  if have ninja; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi
  if ((gpu_count > 0)); then flags+=(-DRANKBENCH_CUDA=ON -DRANKBENCH_REQUIRE_TORCH_CUDA=ON); fi
  split_words user_flags "${RANKBENCH_CMAKE_FLAGS-}"

  rm -rf "$build"/{CMakeCache.txt,CMakeFiles,include/picked,missing.txt}
  "$cmake" -S "$root" -B "$build" "${flags[@]}" "${route_flags[@]}" "${user_flags[@]}" \
    >"$build/configure.log" 2>&1 && return
  if [[ ! -f $build/missing.txt ]]; then
    if [[ $cmake != cmake ]] || has_toolchain; then
      cat "$build/configure.log" >&2
      die "CMake failed"
    fi
    echo "toolchain: a C++20 compiler, CMake 3.22 or later, and Ninja or Make" >"$build/missing.txt"
  fi
  return 1
}

choose_route() {
  case ${RANKBENCH_SETUP:-auto} in
    auto)
      if conda_program >/dev/null && conda_fits_machine; then echo conda; elif apt_is_usable; then echo apt; else echo none; fi
      ;;
    conda) if conda_program >/dev/null; then echo conda; else die "no micromamba, mamba or conda is on PATH"; fi ;;
    apt | none) echo "$RANKBENCH_SETUP" ;;
    *) die "RANKBENCH_SETUP is '$RANKBENCH_SETUP'. It takes auto, conda, apt or none." ;;
  esac
}

# Adds to missing.txt what the user wants installed although the machine has it.
add_requested_parts() {
  local part
  for part in ${RANKBENCH_INSTALL-}; do
    contains "$part" MPI CUDA NCCL LibTorch ||
      die "RANKBENCH_INSTALL has '$part'. It takes MPI, CUDA, NCCL and LibTorch."
    if [[ $part == LibTorch ]] && ((gpu_count > 0)); then part=LibTorch-CUDA; fi
    echo "$part: asked for by RANKBENCH_INSTALL" >>"$build/missing.txt"
  done
}

# An MPI from elsewhere brings a libfabric of its own. NCCL's plugin may load that in place of EFA's,
# and NCCL then falls back to sockets.
require_own_mpi_with_efa() {
  if contains MPI "$@" && ! contains MPI "${RANKBENCH_INSTALL-}" &&
    grep -qsx DRIVER=efa /sys/class/infiniband/*/device/uevent; then
    say "Put the machine's mpicxx on PATH, or set MPI_HOME, which is usually /opt/amazon/openmpi." \
      "RANKBENCH_INSTALL=MPI installs another MPI all the same."
    stop_with_missing "this host has EFA, which needs the machine's own MPI"
  fi
}

install_missing() {
  local route=$1 parts own_torch cuda_major=$gpu_cuda_major
  [[ $route != none ]] || stop_with_missing "set-up installs only with apt, or on x86-64 with micromamba, mamba or conda"
  mkdir -p "$environments"
  if grep -q '^toolchain:' "$build/missing.txt"; then
    "${route}_bring_toolchain"
    configure || true
    add_requested_parts
  fi

  touch "$build/missing.txt"
  mapfile -t parts < <(cut -d : -f 1 "$build/missing.txt")
  require_own_mpi_with_efa "${parts[@]}"
  own_torch=$(cached LibTorch_INCLUDE_DIR)
  if ((gpu_count > 0)) && [[ $(cached RANKBENCH_CUDA_MAJOR) ]]; then cuda_major=$(cached RANKBENCH_CUDA_MAJOR); fi
  "${route}_install" "${parts[@]}"
  if ! needs_torch "${parts[@]}" && [[ -d $own_torch ]]; then
    route_flags+=("-DLibTorch_INCLUDE_DIR=$own_torch")
  fi
  configure || stop_with_missing "set-up could not bring everything"
}

set_up() {
  local route cmake=cmake route_flags=()
  route=$(choose_route)
  say "Looking for the libraries that rankbench needs."
  echo unfinished >"$build/circumstances.txt"
  configure || true
  add_requested_parts
  if [[ -f $build/missing.txt ]]; then install_missing "$route"; fi
  sed -n '/^-- rankbench /,/^-- Configuring/p' "$build/configure.log" | sed '$d; s/^-- //' >&2
  circumstances >"$build/circumstances.txt"
}

# A folder that the user has configured with CMake is taken as it is. One with LibTorch also serves
# a run that needs none.
is_set_up() {
  [[ -f $build/cmake_install.cmake && -x $(cached CMAKE_COMMAND) ]] || return 1
  [[ ! -f $build/circumstances.txt || $(<"$build/circumstances.txt") == "$(circumstances)" ||
    $(<"$build/circumstances.txt") == "$(torch=ON circumstances)" ]]
}

# A source file that includes LibTorch takes up to 2 GiB to compile.
build_jobs() {
  local by_memory
  by_memory=$(awk '/^MemAvailable:/ { print int($2 / 2097152) }' /proc/meminfo)
  echo $((by_memory < 1 ? 1 : by_memory < $(nproc) ? by_memory : $(nproc)))
}

# set_up_and_build TARGET. Call find_gpus first.
set_up_and_build() {
  mkdir -p "$build" || die "the build needs a folder that it can write. Set RANKBENCH_BUILD."
  (
    # Jobs that start together, as those of an array do, take turns.
    flock 9 2>/dev/null || true
    if $installing || ! is_set_up; then set_up; fi
    "$(cached CMAKE_COMMAND)" --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(build_jobs)}" \
      --target "$1" >&2 9>&- || die "the build failed"
  ) 9>"$build/lock"
}
