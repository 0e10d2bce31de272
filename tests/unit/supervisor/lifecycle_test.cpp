#include "supervisor/service/lifecycle.hpp"

#include <array>
#include <deque>
#include <random>

#include "loop/base/overloaded.hpp"
#include "supervisor/service/status.hpp"
#include "supervisor/start_order.hpp"
#include "tests/unit/support.hpp"

namespace reloader::lifecycle {
namespace {

using Outlook = Status::Outlook;

/// The world around one lifecycle. It does as it is told, answers in any order, and notes what must not
/// happen.
class World {
 public:
  World(std::minstd_rand& dice, std::string_view& fault, bool takes_turns) : dice_(dice), fault_(fault) {
    policy_.takes_turns = takes_turns;
    edit_policy();
  }

  const State& state() const { return state_; }
  Outlook outlook() const { return outlook_of(state_, {.is_late = is_late_}); }
  bool has_been_ready() const { return has_been_ready_; }
  bool is_busy() const {
    return !answers_.empty() || state_.has_work() || state_.is_checking || state_.deferred != Demand{};
  }
  bool is_stale() const { return child_is_stale_ || build_is_stale_ || has_unseen_change_; }

  /// Called just before a child is started, or made ready to be stopped for a restart.
  std::function<void(bool is_start)> on_turn = [](bool) {};

  void require(bool holds, std::string_view rule) {
    if (!holds && fault_.empty()) fault_ = rule;
  }

  void require_rest() {
    require(!is_busy(), "it comes to rest");
    require(state_.wanted || (!child_exists_ && !standby_exists_ && !building_ && state_.is_down()),
            "a stop ends everything");
    const bool says_so = state_.build == Build::failed;
    require(!state_.wanted || says_so || (!child_is_stale_ && !build_is_stale_), "no change is lost");
    require(!state_.wanted || says_so || !must_come_back_ || child_exists_,
            "a child that is to be restarted is");
  }

  void change(Demand demand, bool is_deferred = false) {
    child_is_stale_ = child_is_stale_ || demand.effect >= Effect::signal;
    build_is_stale_ = build_is_stale_ || (demand.steps && !is_deferred);
    give(input::Changed{std::move(demand), true, is_deferred});
  }

  /// A file is saved, and `reloader wait` is called before the watcher has noticed.
  void save_and_check() {
    has_unseen_change_ = true;
    give(input::Check{});
  }

  void disturb() {
    const int old = state_.generation - 1 - static_cast<int>(roll(2));
    switch (roll(9)) {
      case 0: return give(input::Stop{});
      case 1: return give(input::Start{});
      case 2:
        return edit_policy(), give(input::StandbyOutdated{}),
               change({Effect::restart, steps_if(policy_.has_build)});
      case 3:
        return give(std::array<Input, 4>{
            input::Gone{old}, input::Exited{old, {}}, input::Prepared{old},
            input::Ready{
                old}}.at(roll(4)));
      case 4: return exit();
      default:
        return change({static_cast<Effect>(roll(4)), steps_if(roll(2) == 0), roll(4) == 0}, roll(8) == 0);
    }
  }

  void answer(bool is_calm) {
    if (state_.is_checking && roll(2) == 0) {
      if (std::exchange(has_unseen_change_, false)) change({Effect::restart});
      return give(input::Checked{}, is_calm);
    }
    if (state_.deferred != Demand{} && roll(2) == 0) return give(input::Release{}, is_calm);
    if (answers_.empty()) return give(input::Calmer{}, is_calm);
    const auto chosen = answers_.begin() + roll(answers_.size());
    const Input input = *chosen;
    answers_.erase(chosen);
    if (std::holds_alternative<input::Gone>(input)) child_exists_ = false;
    if (std::holds_alternative<input::BuildEnded>(input)) building_ = false;
    if (const auto* ready = std::get_if<input::Ready>(&input))
      is_late_ = ready->generation == state_.generation;
    give(input, is_calm);
    has_been_ready_ = has_been_ready_ || state_.child == Child::ready;
  }

  void give(const Input& input, bool is_calm = false) {
    const Calm calm = is_calm ? Calm::settled : static_cast<Calm>(roll(3));
    for (const Action& action : step(state_, policy_, input, calm, now_ += 10ms)) obey(action, calm);
    require(outlook() != Outlook::ready || (child_exists_ && !child_is_stale_ && !build_is_stale_),
            "only the latest code is called ready");
  }

 private:
  unsigned roll(std::size_t sides) { return static_cast<unsigned>(dice_() % sides); }
  static std::optional<Steps> steps_if(bool builds) {
    return builds ? std::optional(Steps{{}, true}) : std::nullopt;
  }

  void edit_policy() {
    policy_.has_build = roll(2) == 0;
    policy_.warms = roll(2) == 0;
    standby_is_stale_ = standby_exists_;
    policy_.on_success = static_cast<ExitPolicy>(roll(3));
    policy_.on_failure = static_cast<ExitPolicy>(roll(3));
  }

  void exit() {
    if (!child_exists_) return;
    const bool is_running = state_.child == Child::starting || state_.child == Child::ready;
    const ExitStatus status{.code = static_cast<int>(roll(2))};
    const ExitPolicy policy = status.succeeded() ? policy_.on_success : policy_.on_failure;
    must_come_back_ = must_come_back_ || (is_running && policy == ExitPolicy::restart);
    is_late_ = true;
    give(input::Exited{state_.generation, status});
    require(!is_running || policy != ExitPolicy::quit || !state_.wanted, "quit ends the service");
  }

  void obey(const Action& action, Calm calm) {
    const int generation = state_.generation;
    std::visit(Overloaded{
                   [&](const action::StartBuild&) {
                     require(!std::exchange(building_, true), "never two builds");
                     build_is_stale_ = false;
                     answers_.emplace_back(input::BuildEnded{roll(4) != 0});
                   },
                   [&](action::CancelBuild) {
                     require(building_, "only a running build is cancelled");
                     build_is_stale_ = true;
                   },
                   [&](action::Spawn) {
                     require(!std::exchange(child_exists_, true), "never two generations");
                     require(state_.wanted && calm == Calm::settled, "a start needs a wish and quiet files");
                     require(!building_ && !build_is_stale_ && state_.build != Build::failed,
                             "a start needs a good build");
                     child_is_stale_ = is_told_to_stop_ = must_come_back_ = is_late_ = false;
                     require(!standby_exists_ || !standby_is_stale_, "no standby outlives its settings");
                     standby_exists_ = false;
                     answers_.emplace_back(input::Ready{generation});
                     answers_.emplace_back(input::StandbyDue{generation});
                     on_turn(true);
                   },
                   [&](action::BootStandby) {
                     require(!std::exchange(standby_exists_, true), "never two standbys");
                     require(state_.wanted && policy_.warms && !building_, "a standby boots only at rest");
                     standby_is_stale_ = false;
                   },
                   [&](action::DropStandby) {
                     require(std::exchange(standby_exists_, false), "a standby is dropped once");
                   },
                   [&](action::Prepare) {
                     require(!building_ && state_.build != Build::failed, "the old child outlives a build");
                     answers_.emplace_back(input::Prepared{generation});
                     on_turn(false);
                   },
                   [&](action::StopChild) {
                     require(child_exists_ && !std::exchange(is_told_to_stop_, true),
                             "a child is stopped once");
                     answers_.emplace_back(input::Gone{generation});
                   },
                   [&](action::SignalChild) {
                     require(child_exists_ && !is_told_to_stop_, "only a running child is signalled");
                     child_is_stale_ = false;
                   },
                   [&](action::RetryAfter) { answers_.emplace_back(input::RetryDue{generation}); },
                   [](const auto&) {},
               },
               action);
  }

  std::minstd_rand& dice_;
  std::string_view& fault_;
  State state_;
  Policy policy_;
  TimePoint now_;
  std::vector<Input> answers_;
  bool child_exists_ = false;
  bool is_told_to_stop_ = false;
  bool standby_exists_ = false;
  bool standby_is_stale_ = false;
  bool is_late_ = false;
  bool has_been_ready_ = false;
  bool must_come_back_ = false;
  bool building_ = false;
  bool child_is_stale_ = false;
  bool build_is_stale_ = false;
  bool has_unseen_change_ = false;
};

/// The first rule that was broken; empty if none was.
std::string_view play_alone(unsigned seed) {
  std::minstd_rand dice(seed);
  std::string_view fault;
  World world(dice, fault, false);
  world.give(input::Start{});
  for (int count = 0; count < 24; ++count) dice() % 3 == 0 ? world.disturb() : world.answer(false);
  if (dice() % 2 == 0) world.give(input::Stop{});
  for (int count = 0; count < 100 && world.is_busy(); ++count) world.answer(true);
  world.require_rest();
  return fault;
}

/// Four services, each after some of those before it, and a supervisor that gives them their turns.
class Together {
 public:
  explicit Together(unsigned seed) : dice_(seed) {
    for (std::size_t at = 0; at < 4; ++at) {
      worlds_.emplace_back(dice_, fault_, true).on_turn = [this, at](bool is_start) {
        check_turn(at, is_start);
      };
      std::vector<std::size_t>& after = after_.emplace_back();
      for (std::size_t earlier = 0; earlier < at; ++earlier) {
        if (dice_() % 2 == 0) after.push_back(earlier);
      }
    }
  }

  std::string_view play() {
    for (int count = 0; count < 120; ++count) {
      if (dice_() % 25 == 0) save();
      take_step(dice_() % 2 == 0);
    }
    for (World& world : worlds_) world.save_and_check();
    for (int count = 0; count < 2000 && std::ranges::any_of(worlds_, &World::is_busy); ++count) {
      take_step(true);
      check_wait();
    }
    for (World& world : worlds_) world.require_rest();
    return fault_;
  }

 private:
  /// One change, which the services hear of one after another.
  void save() {
    for (World& world : worlds_) {
      if (dice_() % 4 != 0)
        world.change({Effect::restart, dice_() % 3 == 0 ? std::optional(Steps()) : std::nullopt});
    }
  }

  void take_step(bool is_calm) {
    std::vector<Standing> standings;
    for (const World& world : worlds_)
      standings.push_back({after_[standings.size()], &world.state(), world.outlook() == Outlook::pending,
                           world.has_been_ready(), false});
    const std::vector<Allowance> allowances = allowances_for(standings);
    for (std::size_t at = 0; at < worlds_.size(); ++at) {
      worlds_[at].give(allowances[at].turn.value_or(input::Turn{true, true}), is_calm);
      if (!worlds_[at].state().wanted && !allowances[at].awaited) worlds_[at].give(input::Start{});
    }
    worlds_[dice_() % worlds_.size()].answer(is_calm);
  }

  void check_turn(std::size_t at, bool is_start) {
    for (std::size_t other = 0; other < worlds_.size(); ++other) {
      World& world = worlds_[other];
      if (is_start && std::ranges::count(after_[at], other) > 0)
        world.require(world.has_been_ready() && world.outlook() != Outlook::pending,
                      "a service starts after those that it needs");
      if (!is_start && std::ranges::count(after_[other], at) > 0)
        world.require(!world.state().is_about_to_stop() && !world.state().builds_for_restart(),
                      "a service stops after those that need it");
    }
  }

  void check_wait() {
    std::vector<Status> statuses(worlds_.size());
    for (std::size_t at = 0; at < worlds_.size(); ++at) {
      statuses[at].outlook = worlds_[at].outlook();
      statuses[at].is_checking = worlds_[at].state().is_checking;
    }
    const bool passes =
        is_wait_over(statuses) &&
        std::ranges::count(statuses, Outlook::ready, &Status::outlook) == std::ssize(statuses);
    worlds_[0].require(!passes || std::ranges::none_of(worlds_, &World::is_stale),
                       "wait passes only for the latest code");
  }

  std::minstd_rand dice_;
  std::string_view fault_;
  std::deque<World> worlds_;
  std::vector<std::vector<std::size_t>> after_;
};

TEST_CASE("a million random orderings never give two generations, a lost change or an endless stop") {
  for (unsigned seed = 1; seed <= 1'000'000; ++seed) {
    if (const std::string_view fault = play_alone(seed); !fault.empty())
      FAIL("seed ", seed, " breaks: ", std::string(fault));
  }
}

TEST_CASE("services that come after others keep their order, never wait for ever, and never fool wait") {
  for (unsigned seed = 1; seed <= 3000; ++seed) {
    if (const std::string_view fault = Together(seed).play(); !fault.empty())
      FAIL("seed ", seed, " breaks: ", std::string(fault));
  }
}

TEST_CASE("what follows when the child exits by itself") {
  struct Row {
    Policy policy;
    ExitStatus status;
    ExitPolicy next;
    std::optional<Duration> retry = {};
  };
  const std::vector<Row> rows{
      {{}, {.code = 1}, ExitPolicy::wait},
      {{.on_success = ExitPolicy::quit}, {}, ExitPolicy::quit},
      {{.on_failure = ExitPolicy::restart}, {.signal = SIGSEGV}, ExitPolicy::restart, 100ms},
      {{.is_original = true}, {.code = 127, .start_error = "not found"}, ExitPolicy::quit},
      {{.is_shell_text = true, .is_original = true}, {.code = 127}, ExitPolicy::quit},
      {{.is_original = true}, {.code = 127}, ExitPolicy::wait},
      {{}, {.code = 126, .start_error = "no memory", .is_transient = true}, ExitPolicy::wait, 1s},
  };
  for (const Row& row : rows) {
    State state;
    step(state, row.policy, input::Start{}, Calm::settled, {});
    const auto actions = step(state, row.policy, input::Exited{1, row.status}, Calm::settled, {});
    CHECK(std::get<action::ReportExit>(actions.at(0)).policy == row.next);
    const auto* retry = std::get_if<action::RetryAfter>(&actions.at(1));
    CHECK((retry != nullptr ? std::optional(retry->delay) : std::nullopt) == row.retry);
  }
}

TEST_CASE("the back-off doubles from 100 ms to 10 s, and a change or a long life resets it") {
  State state;
  const Policy policy{.on_failure = ExitPolicy::restart};
  TimePoint now;
  step(state, policy, input::Start{}, Calm::settled, now);
  const auto crash_after = [&](Duration life) {
    const int generation = state.generation;
    const auto actions =
        step(state, policy, input::Exited{generation, {.code = 1}}, Calm::settled, now += life);
    step(state, policy, input::Gone{generation}, Calm::settled, now);
    step(state, policy, input::RetryDue{generation}, Calm::settled, now);
    return std::get<action::ReportExit>(actions.front()).delay / 1ms;
  };
  for (const int expected : {100, 200, 400, 800, 1600, 3200, 6400, 10000, 10000})
    CHECK(crash_after(1s) == expected);
  CHECK(crash_after(11s) == 100);
  CHECK(crash_after(1s) == 200);
  step(state, policy, input::Changed{{Effect::revive}}, Calm::settled, now);
  CHECK(crash_after(1s) == 100);
}

}  // namespace
}  // namespace reloader::lifecycle
