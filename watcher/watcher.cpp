#include "watcher/watcher.hpp"

#include <algorithm>

#include "loop/base/path.hpp"

namespace reloader {
namespace {

/// How long the loop is kept from its other work.
constexpr Duration kSlice = 1ms;
/// Larger trees are armed as soon as they are listed and watched; their stamps follow at leisure.
constexpr std::size_t kFilesStampedBeforeArming = 2000;

}  // namespace

/// The roots of one WatchSpec, and the files outside them that their git rules come from.
struct Watcher::Trees : Immovable {
  Trees(Watcher& owner, const WatchSpec& spec) : watcher(owner) {
    audience.selection.emplace(spec);
    audience.armed = false;
    for (const std::string& root : audience.selection->roots()) {
      roots.emplace_back(watcher.targets_, audience, root, Target::Role::root);
    }
    load_rules();
    watcher.trees_.push_back(this);
  }

  ~Trees() {
    watcher.trees_.remove(this);
    roots.clear();
    watcher.walk_.forget(audience);
  }

  void load_rules() {
    for (Target& root : roots) {
      if (root.resolution().kind == FileKind::file) continue;
      std::vector<std::string> sources;
      root.inherit(0, audience.selection->rules_above(root.path(), sources));
      for (const std::string& source : sources) {
        rule_files.try_emplace(source, watcher.targets_, rule_audience, source, Target::Role::data);
      }
    }
  }

  Watcher& watcher;
  Audience audience;
  Audience rule_audience;
  std::list<Target> roots;
  std::map<std::string, Target> rule_files;
  std::weak_ptr<Trees> self;
  bool arming = false;
};

Watcher::Watcher(IOLoop& loop, ProblemHandler on_problem)
    : loop_(loop),
      index_(
          loop, [this] { run_slice(); }, on_problem),
      walk_(loop, index_, targets_, suspects_, links_, std::move(on_problem)) {}

Watcher::~Watcher() = default;

void Watcher::use_events(bool wanted) {
  if (std::exchange(use_events_, wanted) == wanted) return;
  index_.use_events(wanted);
  if (index_.first_from("") != nullptr) start_over();
}

/// Opens every folder again, since its watch may have ended, and looks at every file.
void Watcher::start_over() {
  index_.for_each([this](Folder& folder) { index_.enqueue(folder); });
  rescan([] {});
}

void Watcher::reload_on_update(Duration period) {
  audit_.tick(period);
  check_modules();
}

bool Watcher::is_watched(std::string_view real) const {
  const Folder* folder = index_.find(parent_of(real));
  return folder != nullptr && suspects_.is_wanted(*folder, name_of(real));
}

void Watcher::poll_for_more(std::string_view real) {
  const Folder* folder = index_.find(parent_of(real));
  const bool has_events = folder != nullptr && folder->watching == Folder::Watching::events;
  // One lap may be half done, so a second must follow it; a third would add nothing.
  if (has_events || !index_.has_polled_folders() || polls_owed_ == 2) return;
  ++polls_owed_;
  audit_.sweep(Audit::Scope::polled, [this] { --polls_owed_; });
  schedule();
}

void Watcher::finish_listing() {
  walk_.run_until(TimePoint::max());
}

void Watcher::catch_up() {
  examine_until(loop_.time() + kSlice);
  schedule();
}

void Watcher::check_modules() {
  take_events();
  targets_.check();
  catch_up();
}

void Watcher::rescan(Callback done) {
  targets_.check();
  audit_.sweep(Audit::Scope::all, [this, done = std::move(done)] { after_walk_.push_back(done); });
  schedule();
}

std::shared_ptr<Watcher::Trees> Watcher::trees_for(const WatchSpec& spec) {
  for (const Trees* trees : trees_) {
    if (trees->audience.selection->spec() == spec) return trees->self.lock();
  }
  auto trees = std::make_shared<Trees>(*this, spec);
  trees->self = trees;
  return trees;
}

void Watcher::run_slice() {
  const TimePoint deadline = loop_.time() + kSlice;
  examine_until(deadline);
  if (!index_.has_queued()) {
    const auto due = suspects_.next_due();
    if (!due || *due > loop_.time()) {
      for (const Callback& done : std::exchange(after_walk_, {})) done();
    }
    arm_new_trees();
    audit_.run_until(deadline);
  }
  schedule();
}

void Watcher::examine_until(TimePoint deadline) {
  if (std::exchange(examining_, true)) return;  // A subscriber has called back.
  try {
    take_events();
    walk_.run_until(deadline);
    suspects_.examine_until(deadline);
    deliver();
  } catch (const std::exception& error) {
    loop_.handle_callback_exception(error);
  }
  examining_ = false;
}

void Watcher::take_events() {
  index_.drain_events([this](Folder* folder, const FolderEvent& event) {
    if (folder == nullptr) return start_over();
    walk_.on_event(*folder, event);
  });
}

void Watcher::arm_new_trees() {
  std::vector<std::weak_ptr<Trees>> listed;
  for (Trees* trees : trees_) {
    if (!std::exchange(trees->arming, true)) listed.push_back(trees->self);
  }
  if (!listed.empty()) {
    const auto scope =
        walk_.count_files() <= kFilesStampedBeforeArming ? Audit::Scope::all : Audit::Scope::polled;
    audit_.sweep(scope, [this, listed] {
      after_walk_.emplace_back([this, listed] {
        for (const auto& weak : listed) {
          if (const auto trees = weak.lock()) trees->audience.armed = true;
        }
        audit_.take_baseline();
      });
    });
  }
  for (Subscription* subscription : subscriptions_) {
    if (!subscription->next_trees_ || !subscription->next_trees_->audience.armed) continue;
    subscription->trees_ = std::exchange(subscription->next_trees_, nullptr);
    std::exchange(subscription->on_armed_, {})();
  }
}

void Watcher::deliver() {
  std::vector<std::pair<Subscription*, std::vector<Change>>> deliveries;
  for (Subscription* subscription : subscriptions_) {
    if (auto changes = subscription->collect_changes(); !changes.empty())
      deliveries.emplace_back(subscription, std::move(changes));
  }
  for (Trees* trees : trees_) {
    trees->audience.inbox.clear();
    if (!std::exchange(trees->rule_audience.inbox, {}).empty()) trees->load_rules();
  }
  for (const auto& [subscription, changes] : deliveries) subscription->on_change_(changes);
}

void Watcher::schedule() {
  const bool has_work = index_.has_queued() || audit_.has_work() || !after_walk_.empty() ||
                        std::ranges::any_of(subscriptions_, [](const Subscription* subscription) {
                          return subscription->next_trees_ || !subscription->module_audience_.inbox.empty() ||
                                 (subscription->trees_ && !subscription->trees_->audience.inbox.empty());
                        });
  if (const auto due = has_work ? loop_.time() : suspects_.next_due())
    timer_.call_at(*due, [this] { run_slice(); });
}

Subscription::Subscription(Watcher& watcher, ChangeHandler on_change)
    : watcher_(watcher), on_change_(std::move(on_change)) {
  watcher_.subscriptions_.push_back(this);
}

Subscription::~Subscription() {
  watcher_.subscriptions_.remove(this);
}

void Subscription::watch_trees(const WatchSpec& spec, Callback on_armed) {
  next_trees_ = watcher_.trees_for(spec);
  on_armed_ = std::move(on_armed);
  watcher_.schedule();
}

void Subscription::watch(const std::string& path, Target::Role role) {
  if (const auto known = modules_.find(path); known != modules_.end() && known->second.role() != role)
    modules_.erase(known);
  if (modules_.try_emplace(path, watcher_.targets_, module_audience_, path, role).second) watcher_.schedule();
}

bool Subscription::is_unsettled(const std::function<bool(const OpenQuestion&)>& test) const {
  // Cheapest first: in a burst this is asked after every slice, with any number of suspects.
  const Suspects& suspects = watcher_.suspects_;
  return next_trees_ || watcher_.polls_owed_ > 0 || watcher_.index_.has_queued() || suspects.has_backlog() ||
         (trees_ && suspects.any_for(trees_->audience, test)) || suspects.any_for(module_audience_, test);
}

bool Subscription::is_in_trees(std::string_view real) const {
  const Folder* folder = watcher_.index_.find(parent_of(real));
  return trees_ && folder != nullptr && folder->shows_to(trees_->audience, name_of(real));
}

std::vector<std::string> Subscription::files() const {
  std::vector<std::string> paths;
  const auto add = [&](const Target& target) {
    if (target.resolution().kind == FileKind::file) paths.push_back(target.path());
  };
  if (const auto& trees = next_trees_ ? next_trees_ : trees_) {
    paths = watcher_.walk_.files_of(trees->audience);
    std::ranges::for_each(trees->roots, add);
  }
  for (const auto& [path, module] : modules_) add(module);
  std::ranges::sort(paths);
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  return paths;
}

std::vector<Change> Subscription::collect_changes() {
  std::vector<Change> changes = std::exchange(module_audience_.inbox, {});
  if (trees_) changes.insert(changes.end(), trees_->audience.inbox.begin(), trees_->audience.inbox.end());
  // A file can be both a module and part of a tree.
  std::set<std::string> modules;
  for (const Change& change : changes) {
    if (change.is_module) modules.insert(change.path);
  }
  std::erase_if(changes,
                [&](const Change& change) { return !change.is_module && modules.contains(change.path); });
  return changes;
}

}  // namespace reloader
