#include "rankbench/common/machine/describe.h"

#include <fmt/format.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "rankbench/common/base/text.h"
#include "rankbench/common/base/variables.h"
#include "rankbench/common/machine/adapters.h"
#include "rankbench/common/machine/system_files.h"

namespace rankbench {
namespace {

namespace fs = std::filesystem;

std::string DescribeAdapter(const fs::path& adapter, const std::string& rate) {
  std::error_code absent;
  const fs::path driver = adapter / "device/driver";
  std::vector<std::string> facts = {fs::read_symlink(driver, absent).filename(),
                                    ReadSystemFile(driver / "module/version"), rate};
  std::erase(facts, "");
  return fmt::format("{} ({})", adapter.filename().string(), Join(facts, ", "));
}

std::string DescribeAdapters(const fs::path& root) {
  std::vector<std::string> adapters;
  for (const fs::path& adapter : ListSystemFolder(root / "sys/class/net")) {
    // Loopback, bridges and containers' interfaces have no device.
    std::error_code absent;
    if (!fs::exists(adapter / "device", absent)) continue;
    const int speed = ParseNumber<int>(ReadSystemFile(adapter / "speed")).value_or(0);
    adapters.push_back(DescribeAdapter(adapter, speed > 0 ? fmt::format("{} Mb/s", speed) : ""));
  }
  for (const fs::path& adapter : ListSystemFolder(root / "sys/class/infiniband")) {
    for (const fs::path& port : ListSystemFolder(adapter / "ports")) {
      adapters.push_back(DescribeAdapter(adapter, ReadSystemFile(port / "rate")));
    }
  }
  return adapters.empty() ? "none" : Join(adapters, ", ");
}

// Keeps a value that is there already.
void AddSetting(std::string_view prefix, std::string_view assignment, Context& context) {
  const std::size_t equals = assignment.find('=');
  const std::string_view name = assignment.substr(0, equals);
  if (equals != std::string_view::npos && IsRecordedVariable(name)) {
    context.emplace(fmt::format("{}.{}", prefix, name), Trim(assignment.substr(equals + 1)));
  }
}

std::vector<std::string> NcclConfLines(const fs::path& root) {
  // The user's file comes first, since it wins over the system's.
  std::vector<fs::path> files;
  if (const char* named = std::getenv("NCCL_CONF_FILE")) {
    files.emplace_back(named);
  } else if (const char* home = std::getenv("HOME")) {
    files.push_back(fs::path(home) / ".nccl.conf");
  }
  files.push_back(root / "etc/nccl.conf");

  std::vector<std::string> lines;
  for (const fs::path& file : files) {
    const std::string text = ReadSystemFile(file);
    for (const std::string_view line : Split(text, '\n')) lines.emplace_back(line);
  }
  return lines;
}

}  // namespace

Context DescribeMachine(const fs::path& root) {
  utsname system{};
  uname(&system);
  const std::string model = ReadSystemField(root / "proc/cpuinfo", "model name");
  Context context = {{"cpu_model", model.empty() ? system.machine : model},
                     {"kernel", system.release},
                     {"network_adapters", DescribeAdapters(root)}};
  const std::string governor =
      ReadSystemFile(root / "sys/devices/system/cpu/cpu0/cpufreq/scaling_governor");
  if (!governor.empty()) context["cpu_governor"] = governor;
  context.merge(DescribeRdmaPorts(ListRdmaPorts(root)));
  return context;
}

Context DescribeEnvironment() {
  Context context;
  for (char** entry = environ; *entry != nullptr; ++entry) AddSetting("env", *entry, context);
  return context;
}

Context DescribeNcclConf(const fs::path& root) {
  Context context;
  for (const std::string& line : NcclConfLines(root)) AddSetting("nccl_conf", line, context);
  return context;
}

std::string NcclSetting(const std::string& name, const fs::path& root) {
  if (const char* value = std::getenv(name.c_str())) return value;
  for (const std::string& line : NcclConfLines(root)) {
    if (line.starts_with(name + '=')) return line.substr(name.size() + 1);
  }
  return "";
}

// The list of mappings names the file behind all symbolic links. A wrapper may be loaded beside the
// driver's own library, so the file with a version wins.
Context DescribeLibcuda(const fs::path& root) {
  constexpr std::string_view kStem = "/libcuda.so.";
  constexpr std::string_view kReplaced = " (deleted)";
  constexpr int kOldestBranch =
      100;  // A lower number is that of the interface, as in libcuda.so.1.
  Context context;
  const std::string mappings = ReadSystemFile(root / "proc/self/maps");
  for (std::string_view line : Split(mappings, '\n')) {
    if (line.ends_with(kReplaced)) line.remove_suffix(kReplaced.size());
    const std::size_t name = line.rfind('/');
    if (name == std::string_view::npos || !line.substr(name).starts_with(kStem)) continue;
    context["libcuda_path"] = line.substr(line.find('/'));
    const std::string_view version = line.substr(name + kStem.size());
    if (ParseNumber<int>(version.substr(0, version.find('.'))).value_or(0) >= kOldestBranch) {
      context["libcuda_version"] = version;
      break;
    }
  }
  return context;
}

bool HasNvidiaGpu(const fs::path& root) {
  const auto is_gpu = [](const fs::path& device) {
    return ReadSystemFile(device / "vendor") == "0x10de" &&
           ReadSystemFile(device / "class").starts_with("0x03");
  };
  // Sandboxes hide the PCI bus and pass the driver's device through.
  std::error_code absent;
  return fs::exists(root / "dev/nvidiactl", absent) ||
         std::ranges::any_of(ListSystemFolder(root / "sys/bus/pci/devices"), is_gpu);
}

}  // namespace rankbench
