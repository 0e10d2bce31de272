#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "cli/commands/commands.hpp"
#include "cli/commands/detach.hpp"
#include "cli/commands/failure.hpp"
#include "cli/commands/keys.hpp"
#include "cli/commands/session.hpp"
#include "cli/log/messages.hpp"
#include "loop/base/path.hpp"
#include "loop/base/text.hpp"
#include "supervisor/control/server.hpp"
#include "supervisor/service/status.hpp"

namespace reloader {
namespace {

using Level = event::Notice::Level;

class Run : Immovable {
 public:
  /// `launcher` is null unless this is a background process.
  Run(const Invocation& invocation, Project project, Launcher* launcher)
      : invocation_(invocation),
        project_(std::move(project)),
        launcher_(launcher),
        session_(project_.process, true, launcher != nullptr) {}

  int run() {
    // The file is read again once it is watched: an edit in between is then seen by one or the other.
    autoreload::start(loop_, session_.initial_watch_options());
    autoreload::watch(loop_, project_.config_file);
    autoreload::add_reload_hook(loop_, [this] { apply_edit(); });
    project_ = reload_project(invocation_, project_);
    const std::vector<std::string> warnings = check_runnable(project_);
    configure_process(project_.process);
    server_.emplace(loop_, supervisor_, project_.root);  // Before the locks, which may take a while.
    supervisor_.apply(project_.services, {});
    for (const std::string& warning : warnings) supervisor_.notify(Level::warning, warning);
    session_.host().terminal.listen_for_lines(
        [this](std::string_view line) { obey_typed_line(line, session_); });
    if (launcher_ != nullptr)
      launcher_gone_.emplace(loop_, duplicate(launcher_->fd()), kRead, [this](Interest) { give_up(); });
    session_.run();
    const std::string history = launcher_ != nullptr && launcher_->is_waiting() ? server_->history() : "";
    server_.reset();
    const int code = session_.finish();
    if (launcher_ != nullptr) launcher_->dismiss(has_given_up_ || code < 0 ? 1 : code, history);
    return code;
  }

 private:
  void observe(const Event& event) {
    if (const auto* exit = std::get_if<event::Exited>(&event.what);
        exit != nullptr && exit->next == ExitPolicy::quit)
      session_.set_exit_code(exit->status.shell_code());
    if (const Message message = describe(event, true);
        server_ && is_news(event) && message.level != Level::detail)
      server_->note_line(event, "reloader: " + to_text(event, message));
    if (launcher_gone_ && std::holds_alternative<Status>(event.what))
      verdict_timer_.call_later(0s, [this] { judge_start(); });
  }

  void judge_start() {
    std::vector<Status> statuses = supervisor_.statuses({});
    for (const Service* service : supervisor_.services()) {
      if (service->state().is_postponed)
        std::erase_if(statuses,
                      [&](const Status& each) { return each.service == service->status().service; });
    }
    if (!launcher_gone_ || supervisor_.is_shutting_down() || !is_wait_over(statuses)) return;
    const auto failed = std::ranges::find(statuses, Status::Outlook::failed, &Status::outlook);
    if (failed != statuses.end()) {
      supervisor_.notify(Level::error, fmt::format("{} did not get ready, so nothing is left running: {}",
                                                   failed->service, failed->result));
      return give_up();
    }
    std::string text;
    for (const Status& status : statuses)
      text += fmt::format("reloader: {}: {}{}\n", printable(status.service), status.result,
                          status.address ? " on " + status.address->text() : "");
    for (const Service* service : supervisor_.services()) {
      if (const auto& proxy = service->settings().child.proxy)
        text += fmt::format("reloader: {}: proxy on http://{}\n", printable(service->status().service),
                            resolve(*proxy).front().text());
    }
    launcher_gone_.reset();
    launcher_->dismiss(
        0, text + fmt::format("reloader: running in the background (pid {}); \"reloader stop\" ends it\n",
                              ::getpid()));
  }

  void give_up() {
    has_given_up_ = true;
    launcher_gone_.reset();
    supervisor_.shut_down();
  }

  void configure_process(const ProcessSettings& settings) {
    session_.log().configure(settings);
    const autoreload::Options options = watch_options(settings);
    autoreload::retune(loop_, options.check_time, options.use_events);
  }

  void apply_edit() {
    if (supervisor_.is_shutting_down()) return;
    const std::string name(name_of(project_.config_file));
    try {
      Project edited = reload_project(invocation_, project_);
      const std::vector<std::string> warnings = check_runnable(edited);
      const bool differs = edited.services != project_.services || edited.process != project_.process;
      supervisor_.apply(edited.services, name + " changed");
      configure_process(edited.process);
      if (differs || supervisor_.config_problem) supervisor_.notify(Level::info, name + " applied");
      for (const std::string& warning : warnings) supervisor_.notify(Level::warning, warning);
      if (edited.process.backend != project_.process.backend)
        supervisor_.notify(Level::warning, "loop takes effect when reloader is next started");
      project_ = std::move(edited);
      supervisor_.config_problem.reset();
    } catch (const std::runtime_error& error) {
      supervisor_.config_problem = fmt::format("{} (the old settings stay)", error.what());
      supervisor_.notify(Level::error, *supervisor_.config_problem);
    }
  }

  const Invocation& invocation_;
  Project project_;
  Launcher* launcher_;
  Session session_;
  Supervisor& supervisor_ = session_.supervisor();
  IOLoop& loop_ = session_.host().loop;
  std::optional<control::Server> server_;
  std::optional<WatchedFd> launcher_gone_;
  bool has_given_up_ = false;
  Timer verdict_timer_{loop_};
  std::shared_ptr<Observer> observer_ =
      supervisor_.add_observer([this](const Event& event) { observe(event); });
};

}  // namespace

int run_command(const Invocation& invocation) {
  Project project = load_project(invocation, invocation.operands);
  if (!invocation.has_switch) return Run(invocation, std::move(project), nullptr).run();
  if (std::ranges::any_of(project.services,
                          [](const ServiceSettings& service) { return service.child.foreground; }))
    throw UsageError("--detach leaves no terminal for --foreground to hand over; use \"reloader attach\"");
  auto side = detach();
  if (const int* code = std::get_if<int>(&side)) return *code;
  auto& launcher = std::get<Launcher>(side);
  try {
    return Run(invocation, std::move(project), &launcher).run();
  } catch (const std::exception& error) {
    launcher.dismiss(exit_code_for(error), "reloader: " + printable(error.what()) + '\n');
    throw;
  }
}

}  // namespace reloader
