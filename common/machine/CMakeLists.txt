rankbench_library(machine
  SOURCES adapters.cc binding.cc describe.cc memory.cc pci.cc system_files.cc
  PUBLIC rankbench::result
  PRIVATE fmt::fmt hwloc::hwloc)
