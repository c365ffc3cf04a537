#include "rankbench/common/pair/meeting.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"

namespace rankbench {
namespace {

namespace fs = std::filesystem;
using Event = PairLog::Event;

constexpr auto kSides = std::to_array({Side::kFirst, Side::kSecond});
constexpr auto kEventNames =
    std::to_array<std::string_view>({"arrived", "connected", "obstacle", "late", "left", "ended"});

std::string PrefixOf(Event event) {
  return std::string(kEventNames.at(static_cast<std::size_t>(event))) + ": ";
}

// It is hidden, so that no comparison takes it for a result.
fs::path InvitationFor(const fs::path& result) {
  return fs::absolute(result).parent_path() / ('.' + result.filename().string() + ".pair");
}

// Root is what a container often runs as.
bool IsTrusted(const fs::path& invitation) {
  struct stat link{};
  struct stat folder{};
  return lstat(invitation.c_str(), &link) == 0 &&
         stat(invitation.parent_path().c_str(), &folder) == 0 &&
         (link.st_uid == geteuid() || (geteuid() == 0 && link.st_uid == folder.st_uid));
}

}  // namespace

std::optional<PairLog> PairLog::TakeInvitation(const fs::path& result) {
  if (result.empty()) return std::nullopt;
  const fs::path invitation = InvitationFor(result);
  if (!IsTrusted(invitation)) return std::nullopt;
  std::error_code ignored;
  const fs::path place = fs::read_symlink(invitation, ignored);
  for (const Side side : kSides) {
    PairLog log(place.parent_path(), side);
    if (log.place() != place || access(log.file().c_str(), W_OK) != 0) continue;
    fs::remove(invitation, ignored);
    return log;
  }
  return std::nullopt;
}

fs::path PairLog::place() const { return folder_ / kSideNames.at(static_cast<std::size_t>(side_)); }
fs::path PairLog::pipe() const { return place() += ".pipe"; }
fs::path PairLog::file() const { return place() += ".log"; }

// The file is opened anew each time, which is what shows a change to another host over NFS.
void PairLog::Add(Event event, std::string_view text) const {
  std::ofstream(file(), std::ios::app) << PrefixOf(event) + Printable(text) + '\n';
}

std::optional<std::string> PairLog::Find(Event event) const {
  const std::string prefix = PrefixOf(event);
  std::ifstream log(file());
  for (std::string line; std::getline(log, line) && !log.eof();) {
    if (line.starts_with(prefix)) return line.substr(prefix.size());
  }
  return std::nullopt;
}

Meeting::Meeting(const fs::path& folder, const fs::path& first_result,
                 const fs::path& second_result)
    : invitations_{InvitationFor(first_result), InvitationFor(second_result)} {
  std::string name = fs::absolute(folder) / ".pair-XXXXXX";
  std::error_code error;
  if (mkdtemp(name.data()) == nullptr) {
    error = {errno, std::generic_category()};
  } else {
    folder_ = name;
  }
  for (std::size_t i = 0; i < kSides.size() && !error; ++i) {
    const PairLog log = LogOf(kSides.at(i));
    // Over NFS, a file that was looked for too early would stay unseen for up to a minute.
    if (!std::ofstream(log.file())) error = {errno, std::generic_category()};
    if (!error) fs::remove(invitations_.at(i), error);  // Of an `ab` that was killed.
    if (!error) fs::create_symlink(log.place(), invitations_.at(i), error);
  }
  if (!error) return;
  Remove();
  throw InputError("the sides cannot meet in " + folder.string() + ": " + error.message());
}

void Meeting::Remove() const {
  std::error_code ignored;
  for (const fs::path& invitation : invitations_) fs::remove(invitation, ignored);
  if (!folder_.empty()) fs::remove_all(folder_, ignored);
}

bool Meeting::Arrived(Side side) const { return LogOf(side).Find(Event::kArrived).has_value(); }

void Meeting::NoteEnded(Side side) const { LogOf(side).Add(Event::kEnded); }

PairOutcome Meeting::Outcome() const {
  const PairLog first = LogOf(Side::kFirst);
  const PairLog second = LogOf(Side::kSecond);
  PairOutcome outcome;
  if (!Arrived(Side::kFirst) || !Arrived(Side::kSecond)) {
    outcome.obstacle = "one command is another program, a rankbench up to 0.2.0, or cannot see " +
                       folder_.parent_path().string();
  } else if (const auto late = first.Find(Event::kLate)) {
    outcome = {.obstacle = *late, .may_retry = true};
  } else {
    outcome.obstacle =
        first.Find(Event::kObstacle).value_or(second.Find(Event::kObstacle).value_or(""));
  }
  std::ranges::transform(kSides, outcome.fates.begin(), [&](Side side) {
    const bool was_started = side == Side::kFirst || Arrived(Side::kFirst);
    if (was_started && !LogOf(side).Find(Event::kLeft)) return Fate::kOwn;
    return outcome.obstacle.empty() ? Fate::kAbandoned : Fate::kWithdrawn;
  });
  return outcome;
}

}  // namespace rankbench
