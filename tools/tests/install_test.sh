#!/usr/bin/env bash
# Installs from a copy of the checkout, deletes the copy, and uses the installation.
# Usage: tools/tests/install_test.sh BUILD, with the RANKBENCH_* variables that BUILD was set up with.
#
# Set-up, CMake, the linker and the installation are real. To save time, the compiler's output is
# taken from BUILD, except for a file whose definitions name the copy.
set -euo pipefail

source=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../.." && pwd)
work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT
OBJECTS=$(realpath "$1")
export OBJECTS CHECKOUT=$work/checkout
prefix=$work/prefix

fail() { echo "FAILED: $1" >&2 && exit 1; }

cat >"$work/compile" <<'END'
#!/usr/bin/env bash
for word; do
  [[ $word != -D*"$CHECKOUT"* ]] || exec "$@"
  [[ $previous != -o ]] || object=$word
  previous=$word
done
cp "$OBJECTS/$object" "$object" || exec "$@"
END
chmod +x "$work/compile"
mkdir "$CHECKOUT"
git -C "$source" ls-files -z | tar -C "$source" --null -T - -c | tar -C "$CHECKOUT" -x
RANKBENCH_CMAKE_FLAGS+=" -DCMAKE_CXX_COMPILER_LAUNCHER=$work/compile"
env -u RANKBENCH_BUILD RANKBENCH_CMAKE_FLAGS="$RANKBENCH_CMAKE_FLAGS" "$CHECKOUT/tools/install" "$prefix"
rm -rf "$CHECKOUT"
cd "$work"
PATH=$prefix/bin:$PATH

# The checkout that was copied still has its own environments, so running alone would not show their use.
libraries=$(ldd "$prefix"/bin/rankbench{,-compare})
if grep -F -e "$source/" -e 'not found' <<<"$libraries"; then fail "these libraries are not installed"; fi
if grep -rlF "$CHECKOUT" "$prefix"/{bin,include,lib*/cmake,share}; then fail "these files name the copy"; fi
if grep -rlIF "$source/" "$prefix"/{bin,include,lib*/cmake,share}; then fail "these files name the checkout"; fi
if [[ ${RANKBENCH_INSTALL-} == *MPI* ]]; then
  grep -q "libmpi.* => $prefix/" <<<"$libraries" || fail "MPI is not under the prefix"
fi

export HYDRA_IFACE=lo OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_btl_tcp_if_include=lo
export OMPI_MCA_mpi_yield_when_idle=1 MPIR_CVAR_POSIX_NUM_COLLS_THRESHOLD=1000000000 # For a busy machine.
rankbench-run --backend=host --preset=core --benchmark_dry_run --sizes=4KiB \
  --benchmark_filter='-resnet101|resnext|large' >console.txt
grep ' measured, .* 0 failed' console.txt
rankbench-compare show rankbench-results/*.json | grep '^all_reduce' >/dev/null

short=(rankbench-run --backend=host --preset=quick --benchmark_filter=^h2d_copy/pageable --sizes=4KiB)
rankbench-compare ab --launches=2 --confirm=0 --threshold=900% --allow-undecided --format=json \
  -- "${short[@]}" -- "${short[@]}" >ab.json
grep '"paired": *true' ab.json

# As cron starts it, without the installation on PATH. The first night has no baseline to pass.
status=0
PATH=${PATH#*:} "$prefix/share/rankbench/recipes/nightly.sh" --launches=5 nightly "${short[@]}" \
  >nightly.txt || status=$?
((status == 3)) || fail "nightly.sh ended with $status"
grep -m 1 h2d_copy nightly/runs.csv
echo "The installation works without the checkout."
