# shellcheck shell=bash
# What the machine's NVIDIA GPUs are.

# Sets gpu_count, and gpu_cuda_major to the newest CUDA that both driver and GPUs support.
# shellcheck disable=SC2034 # Only set-up reads the second.
find_gpus() {
  local listing driver capability device
  gpu_count=0
  gpu_cuda_major=13
  if listing=$(nvidia-smi --query-gpu=driver_version,compute_cap --format=csv,noheader 2>/dev/null); then
    while IFS=', ' read -r driver capability; do
      [[ $driver ]] || continue
      gpu_count=$((gpu_count + 1))
      at_least "$driver" 580 && at_least "$capability" 7.5 || gpu_cuda_major=12
    done <<<"$listing"
    return
  fi
  # A GPU whose driver fails still counts: rankbench is to report it, not to run on the host.
  for device in /sys/bus/pci/devices/*; do
    if [[ -r $device/vendor && $(<"$device/vendor") == 0x10de && $(<"$device/class") == 0x03* ]]; then
      gpu_count=$((gpu_count + 1))
    fi
  done
  # Sandboxes hide the PCI bus and pass the driver's devices through.
  if ((gpu_count == 0)); then gpu_count=$(compgen -G '/dev/nvidia[0-9]*' | grep -c . || true); fi
}

# Prints how many GPUs CUDA will show. It reads CUDA_VISIBLE_DEVICES up to the first bad entry.
visible_gpus() {
  if [[ ! -v CUDA_VISIBLE_DEVICES ]] || ((gpu_count == 0)); then
    echo "$gpu_count"
    return
  fi
  local entries entry count=0
  IFS=', ' read -ra entries <<<"$CUDA_VISIBLE_DEVICES"
  for entry in "${entries[@]}"; do
    if [[ $entry =~ ^[0-9]+$ ]]; then ((10#$entry < gpu_count)); else [[ $entry =~ ^(GPU|MIG)- ]]; fi || break
    count=$((count + 1))
  done
  echo "$count"
}
