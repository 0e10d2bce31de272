#include "supervisor/service/lifecycle.hpp"

#include <array>
#include <random>

#include "loop/base/overloaded.hpp"
#include "tests/unit/support.hpp"

namespace reloader::lifecycle {
namespace {

/// The world around a lifecycle. It does as it is told, answers in any order, and notes what must not happen.
class World {
 public:
  explicit World(unsigned seed) : dice_(seed) { edit_policy(); }

  /// The first rule that was broken; empty if none was.
  std::string_view play() {
    give(input::Start{});
    for (int count = 0; count < 24; ++count) roll(3) == 0 ? disturb() : answer(false);
    if (roll(2) == 0) give(input::Stop{});
    for (int count = 0; count < 40 && (!answers_.empty() || state_.has_work()); ++count) answer(true);

    require(answers_.empty() && !state_.has_work(), "it comes to rest");
    require(state_.wanted || (!child_exists_ && !building_ && state_.is_down()), "a stop ends everything");
    const bool says_so = state_.build == Build::failed;
    require(!state_.wanted || says_so || (!child_is_stale_ && !build_is_stale_), "no change is lost");
    return fault_;
  }

 private:
  unsigned roll(std::size_t sides) { return static_cast<unsigned>(dice_() % sides); }

  void require(bool holds, std::string_view rule) {
    if (!holds && fault_.empty()) fault_ = rule;
  }

  void edit_policy() {
    policy_ = {roll(2) == 0, static_cast<ExitPolicy>(roll(3)), static_cast<ExitPolicy>(roll(3))};
  }

  void change(Demand demand) {
    child_is_stale_ = child_is_stale_ || demand.effect >= Effect::signal;
    build_is_stale_ = build_is_stale_ || demand.build;
    give(input::Changed{demand});
  }

  void disturb() {
    const int old = state_.generation - 1 - static_cast<int>(roll(2));
    switch (roll(9)) {
      case 0: return give(input::Stop{});
      case 1: return give(input::Start{});
      case 2: return edit_policy(), change({Effect::restart, policy_.has_build});
      case 3:
        return give(std::array<Input, 4>{
            input::Gone{old}, input::Exited{old, {}}, input::Prepared{old},
            input::Ready{
                old}}.at(roll(4)));
      case 4:
        if (child_exists_) give(input::Exited{state_.generation, {.code = static_cast<int>(roll(2))}});
        return;
      default: return change({static_cast<Effect>(roll(4)), roll(2) == 0, roll(4) == 0});
    }
  }

  void answer(bool is_calm) {
    if (answers_.empty()) return give(input::Calmer{}, is_calm);
    const auto chosen = answers_.begin() + roll(answers_.size());
    const Input input = *chosen;
    answers_.erase(chosen);
    if (std::holds_alternative<input::Gone>(input)) child_exists_ = false;
    if (std::holds_alternative<input::BuildEnded>(input)) building_ = false;
    give(input, is_calm);
  }

  void give(const Input& input, bool is_calm = false) {
    const Calm calm = is_calm ? Calm::settled : static_cast<Calm>(roll(3));
    for (const Action& action : step(state_, policy_, input, calm, now_ += 10ms)) obey(action, calm);
  }

  void obey(const Action& action, Calm calm) {
    const int generation = state_.generation;
    std::visit(Overloaded{
                   [&](action::StartBuild) {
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
                     child_is_stale_ = is_told_to_stop_ = false;
                     answers_.emplace_back(input::Ready{generation});
                   },
                   [&](action::Prepare) {
                     require(!building_ && state_.build != Build::failed, "the old child outlives a build");
                     answers_.emplace_back(input::Prepared{generation});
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
                   [&](action::HandleExit exit) {
                     if (exit.policy == ExitPolicy::restart)
                       answers_.emplace_back(input::RetryDue{generation});
                   },
                   [](auto) {},
               },
               action);
  }

  std::minstd_rand dice_;
  State state_;
  Policy policy_;
  TimePoint now_;
  std::vector<Input> answers_;
  bool child_exists_ = false;
  bool is_told_to_stop_ = false;
  bool building_ = false;
  bool child_is_stale_ = false;
  bool build_is_stale_ = false;
  std::string_view fault_;
};

TEST_CASE("a million random orderings never give two generations, a lost change or an endless stop") {
  for (unsigned seed = 1; seed <= 1'000'000; ++seed) {
    if (const std::string_view fault = World(seed).play(); !fault.empty())
      FAIL("seed ", seed, " breaks: ", std::string(fault));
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
    return std::get<action::HandleExit>(actions.front()).delay / 1ms;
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
