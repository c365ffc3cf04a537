# shellcheck shell=bash
# The conda-forge route: one environment with a compiler, all ordinary libraries, and whichever of
# MPI, CUDA, NCCL and LibTorch are missing.

conda_program() {
  command -v micromamba || command -v mamba || command -v conda
}

conda_fits_machine() { [[ $(uname -sm) == "Linux x86_64" ]]; }

# conda-forge's compiler and mpicxx break on a space in their own path. From such a checkout the
# environment goes to the user's cache, with a link in its usual place.
conda_prefix() {
  local plain='^[A-Za-z0-9_./+-]+$' prefix=$environments/conda
  if [[ ! $prefix =~ $plain ]]; then
    if $installing; then die "conda-forge's compiler cannot live in $prefix. Choose a PREFIX without spaces."; fi
    prefix=${XDG_CACHE_HOME:-$HOME/.cache}/rankbench/conda-$(cksum <<<"$prefix" | cut -d ' ' -f 1)
    [[ $prefix =~ $plain ]] ||
      die "conda-forge's compiler cannot live in $prefix. Set XDG_CACHE_HOME to a path without spaces."
    ln -sfn "$prefix" "$environments/conda"
  fi
  echo "$prefix"
}

conda_packages() {
  packages_for <(sed -sn '/^dependencies:/,$ s/^  - //p' "$setup"/environment{,-gpu}.yml) "$@"
  if needs_cuda_packages "$@"; then echo "cuda-version=$cuda_major"; fi
}

conda_create() {
  local prefix=$1 packages=("${@:2}")
  say "Making a conda-forge environment in $prefix with:" "  ${packages[*]}"
  rm -rf "$prefix"
  # The solver would otherwise refuse CUDA packages wherever it cannot ask the driver.
  CONDA_OVERRIDE_CUDA=${CONDA_OVERRIDE_CUDA:-$cuda_major.99} "$(conda_program)" create --yes --quiet \
    --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}" >&2 ||
    stop_with_missing "the environment could not be made"
  echo "${packages[*]}" >"$prefix/rankbench-packages"
}

# Brings a toolchain with which to look for the machine's own libraries.
conda_bring_toolchain() {
  local prefix
  prefix=$(conda_prefix)
  [[ -f $prefix/rankbench-packages ]] || conda_install toolchain
  conda_use_toolchain "$prefix"
  route_flags+=("-DCMAKE_IGNORE_PREFIX_PATH=$prefix")
}

# conda_install PART...
conda_install() {
  local prefix packages
  conda_fits_machine ||
    stop_with_missing "the conda-forge environment is pinned for x86-64 Linux (try RANKBENCH_SETUP=apt)"
  prefix=$(conda_prefix)
  mapfile -t packages < <(conda_packages "$@")
  if [[ $(cat "$prefix/rankbench-packages" 2>/dev/null) != "${packages[*]}" ]]; then
    conda_create "$prefix" "${packages[@]}"
  fi
  conda_use_toolchain "$prefix"
  route_flags+=("-DCMAKE_PREFIX_PATH=$prefix")
  if needs_torch "$@"; then route_flags+=("-DLibTorch_ROOT=$prefix"); fi
}

conda_use_toolchain() {
  cmake=$1/bin/cmake
  # The machine's own MPI and CUDA call a newer C library than this compiler knows of.
  route_flags=(-G Ninja "-DCMAKE_MAKE_PROGRAM=$1/bin/ninja"
    "-DCMAKE_CXX_COMPILER=$1/bin/x86_64-conda-linux-gnu-g++"
    "-DCMAKE_EXE_LINKER_FLAGS=-Wl,-rpath,$1/lib -Wl,--allow-shlib-undefined")
}
