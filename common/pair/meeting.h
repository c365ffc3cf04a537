// Where the two launches of a pair find each other, and how `rankbench-compare ab` learns whether
// they did.
//
// `ab` makes a private folder, and puts a link to it beside each result file that is to be written.
// Rank 0 of rankbench looks for that link. So a command needs no flag that another program would
// refuse, and no variable that a launcher could drop. Each side has a log in the folder.

#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace rankbench {

// In the order in which they are started.
enum class Side { kFirst, kSecond };
inline constexpr auto kSideNames = std::to_array<std::string_view>({"first", "second"});

constexpr Side Opposite(Side side) { return side == Side::kFirst ? Side::kSecond : Side::kFirst; }

enum class Fate {
  kOwn,        // Its exit status and its file speak of the launch itself.
  kWithdrawn,  // It left because the sides cannot pair, or was never started. It is no launch.
  kAbandoned,  // It left because the other side ended early. Its file has what it had measured.
};

struct PairOutcome {
  std::string obstacle;    // Why the sides cannot pair, as a phrase. Empty if they can.
  bool may_retry = false;  // The second side only came too late, as after a build.
  std::array<Fate, 2> fates = {};

  Fate FateOf(Side side) const { return fates.at(static_cast<std::size_t>(side)); }
};

// One side's place in the folder of a meeting.
class PairLog {
 public:
  enum class Event {
    kArrived,    // It can pair, and reads its pipe. The text is its version of the protocol.
    kConnected,  // It has opened the other side's pipe.
    kObstacle,   // The text says why the sides cannot pair.
    kLate,       // It has given up waiting for the other side.
    kLeft,       // It ends through no fault of its own.
    kEnded,      // Its command has exited. This one is written by `ab`.
  };

  PairLog(std::filesystem::path folder, Side side) : folder_(std::move(folder)), side_(side) {}

  // The place to which the launch that writes `result` is invited, if it is. An invitation holds
  // once, and only if it comes from this user, or for root from the owner of the result's folder.
  static std::optional<PairLog> TakeInvitation(const std::filesystem::path& result);

  Side side() const { return side_; }
  PairLog other() const { return {folder_, Opposite(side_)}; }

  // Of the named pipe that this side reads.
  std::filesystem::path pipe() const;

  void Add(Event event, std::string_view text = "") const;

  // The text of the event, if it has happened.
  std::optional<std::string> Find(Event event) const;

 private:
  friend class Meeting;

  std::filesystem::path place() const;
  std::filesystem::path file() const;

  std::filesystem::path folder_;
  Side side_;
};

// The part of `ab`. It starts the first side, and the second once the first has arrived. A first
// side that ends without arriving was an ordinary launch, and so is such a second side.
class Meeting {
 public:
  // Makes a hidden folder in `folder`, and invites both launches. Throws InputError.
  Meeting(const std::filesystem::path& folder, const std::filesystem::path& first_result,
          const std::filesystem::path& second_result);
  ~Meeting() { Remove(); }
  Meeting(const Meeting&) = delete;
  Meeting& operator=(const Meeting&) = delete;

  // Whether that side can pair. It then sleeps until the other arrives, and has opened no GPU yet.
  bool Arrived(Side side) const;

  // Once that side's command has exited, so that the other stops waiting for it.
  void NoteEnded(Side side) const;

  // Once every command that was started has exited.
  PairOutcome Outcome() const;

 private:
  PairLog LogOf(Side side) const { return {folder_, side}; }
  void Remove() const;

  std::filesystem::path folder_;
  std::array<std::filesystem::path, 2> invitations_;
};

}  // namespace rankbench
