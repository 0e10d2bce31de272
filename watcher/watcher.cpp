#include "watcher/watcher.hpp"

#include <algorithm>

#include "loop/base/path.hpp"

namespace reloader {
namespace {

/// How long the loop is kept from its other work.
constexpr Duration kSlice = 1ms;
/// Larger trees are armed as soon as they are listed and watched; their stamps follow at leisure.
constexpr std::size_t kFilesStampedBeforeArming = 2000;
/// The next save is most likely of a file that was saved lately, so those are polled far more often.
constexpr std::size_t kMostBeingEdited = 8;
constexpr Duration kEditPoll = 25ms;
constexpr Duration kLongestThought = 30min;

}  // namespace

Watcher::Watcher(IOLoop& loop, ProblemHandler on_problem)
    : loop_(loop),
      index_(
          loop, [this] { run_slice(); }, on_problem),
      walk_(loop, index_, paths_, pending_, links_, std::move(on_problem)) {}

void Watcher::use_events(bool wanted) {
  if (std::exchange(use_events_, wanted) == wanted) return;
  index_.use_events(wanted);
  if (index_.first_from("") != nullptr) start_over();
}

std::vector<std::string> Watcher::modules() {
  take_events();
  std::vector<std::string> files;
  for (WatchedPath* module : paths_.modules()) {
    module->follow_if_in_doubt();
    if (module->resolution().kind == FileKind::file) files.push_back(module->resolution().real);
  }
  schedule();
  return files;
}

FileInfo Watcher::inspect_now(const std::string& real) const {
  const Folder* folder = index_.find(parent_of(real));
  return inspect(real, folder != nullptr && folder->is_foreign());
}

std::optional<Stamp> Watcher::last_stamp(const std::string& real) const {
  Folder* folder = index_.find(parent_of(real));
  const FileEntry* entry = folder != nullptr ? folder->files.find(name_of(real)) : nullptr;
  return entry != nullptr && entry->state == FileEntry::State::stamped ? std::optional(entry->stamp)
                                                                       : std::nullopt;
}

void Watcher::look_closer(const std::string& real) {
  pending_.add(real);
  schedule();
}

void Watcher::scan_on(Duration period) {
  scan_.tick(period);
  for (const std::string& real : check_.recently_changed()) scan_.poll(real);
  schedule();
}

void Watcher::hear_events() {
  take_events();
  schedule();
}

void Watcher::catch_up() {
  examine_until(loop_.time() + kSlice);
  deliver();
  schedule();
}

std::uint64_t Watcher::rescan() {
  const std::uint64_t number = scan_.sweep(PollScan::Scope::all);
  for (const std::string& real : modules()) pending_.add(real);
  schedule();
  return number;
}

void Watcher::poll_for_more(std::string_view real) {
  const Folder* folder = index_.find(parent_of(real));
  const bool has_events = folder != nullptr && folder->watching == Folder::Watching::events;
  if (!has_events) {
    std::erase(being_edited_, real);
    being_edited_.emplace_front(real);
    being_edited_.resize(std::min(being_edited_.size(), kMostBeingEdited));
    last_edit_ = loop_.time();
    edit_timer_.call_later(kEditPoll, [this] { poll_edited(); });
  }
  // One lap may be half done, so a second must follow it; a third would add nothing.
  if (has_events || !index_.has_polled_folders() || scan_.swept() < poll_before_last_) return;
  poll_before_last_ = std::exchange(last_poll_, scan_.sweep(PollScan::Scope::polled));
  schedule();
}

void Watcher::poll_edited() {
  const TimePoint start = loop_.time();
  for (const std::string& real : being_edited_) scan_.poll(real);
  if (!pending_.all().empty()) schedule();
  // On a slow mount this may take a fiftieth of the time.
  if (start - last_edit_ < kLongestThought)
    edit_timer_.call_later(std::max(kEditPoll, 50 * (loop_.time() - start)), [this] { poll_edited(); });
}

bool Watcher::is_watched(std::string_view real) const {
  if (const Folder* folder = index_.find(parent_of(real)); folder != nullptr && !folder->queued)
    return paths_.is_wanted(*folder, name_of(real));
  for (std::string_view path = parent_of(real); path != "/"; path = parent_of(path)) {
    if (const Folder* above = index_.find(parent_of(path)))
      return above->queued || above->shows_to_anyone(name_of(path), true) || index_.find(path) != nullptr;
  }
  return false;
}

bool Watcher::is_behind() const {
  return scan_.swept() < last_poll_ || index_.has_queued() || check_.has_backlog();
}

std::shared_ptr<Forest> Watcher::forest_for(const WatchSpec& spec) {
  for (const Planted& planted : forests_) {
    if (auto forest = planted.forest.lock(); forest && forest->spec() == spec) return forest;
  }
  auto forest = std::make_shared<Forest>(paths_, walk_, spec);
  forests_.push_back({forest, std::nullopt});
  return forest;
}

void Watcher::run_slice() {
  const TimePoint deadline = loop_.time() + kSlice;
  ++slices_;
  examine_until(deadline);
  if (!index_.has_queued()) {
    if (const auto due = pending_.next_due(); !due || *due > loop_.time()) finished_sweep_ = scan_.swept();
    arm_new_forests();
    scan_.run_until(deadline);
  }
  deliver();
  schedule();
}

void Watcher::examine_until(TimePoint deadline) {
  try {
    take_events();
    if (index_.has_queued()) ++slices_;
    walk_.run_until(deadline);
    check_.run_until(deadline);
    std::erase_if(forests_, [](const Planted& planted) { return planted.forest.expired(); });
    for (const Planted& planted : forests_) planted.forest.lock()->update_rules();
  } catch (const std::exception& error) {
    loop_.handle_callback_exception(error);
  }
}

void Watcher::take_events() {
  index_.drain_events([this](Folder* folder, const FolderEvent& event) {
    has_had_events_ = true;
    if (folder == nullptr) return start_over();
    walk_.on_event(*folder, event);
  });
}

/// Opens every folder again, since its watch may have ended, and looks at every file.
void Watcher::start_over() {
  index_.for_each([this](Folder& folder) { index_.enqueue(folder); });
  scan_.sweep(PollScan::Scope::all);
  schedule();
}

void Watcher::arm_new_forests() {
  std::optional<std::uint64_t> sweep;
  for (Planted& planted : forests_) {
    const auto forest = planted.forest.lock();
    if (!forest || forest->audience().armed) continue;
    if (!planted.arming_sweep) {
      if (!sweep)
        sweep = scan_.sweep(walk_.count_files() <= kFilesStampedBeforeArming ? PollScan::Scope::all
                                                                             : PollScan::Scope::polled);
      planted.arming_sweep = sweep;
    } else if (has_rescanned(*planted.arming_sweep)) {
      forest->audience().armed = true;
      scan_.take_baseline();
    }
  }
}

void Watcher::deliver() {
  const bool had_events = std::exchange(has_had_events_, false);
  for (Inbox* inbox : inboxes_) {
    std::vector<Change>& changes = inbox->own.inbox;
    if (inbox->trees) std::ranges::copy(inbox->trees->audience().inbox, std::back_inserter(changes));
    const bool is_newly_armed = inbox->next_trees && inbox->next_trees->audience().armed;
    if (is_newly_armed) inbox->trees = std::exchange(inbox->next_trees, nullptr);
    const bool has_progressed =
        inbox->awaited_progress && *inbox->awaited_progress != progress() && !is_behind();
    if (has_progressed) inbox->awaited_progress.reset();
    const bool has_news =
        is_newly_armed || has_progressed || !changes.empty() || (had_events && inbox->wants_all_events);
    if (has_news && !inbox->bell.is_pending()) inbox->bell.call_later(0s, inbox->on_news);
  }
  for (const Planted& planted : forests_) {
    if (const auto forest = planted.forest.lock()) forest->audience().inbox.clear();
  }
}

void Watcher::schedule() {
  const auto needs_delivery = [](const Inbox* inbox) {
    return inbox->next_trees || (!inbox->own.inbox.empty() && !inbox->bell.is_pending()) ||
           (inbox->trees && !inbox->trees->audience().inbox.empty());
  };
  const bool has_work = index_.has_queued() || scan_.has_work() || finished_sweep_ < scan_.swept() ||
                        std::ranges::any_of(inboxes_, needs_delivery);
  if (const auto due = has_work ? loop_.time() : pending_.next_due())
    timer_.call_at(*due, [this] { run_slice(); });
}

}  // namespace reloader
