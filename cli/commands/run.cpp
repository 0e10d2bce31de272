#include <fmt/format.h>

#include "cli/commands/commands.hpp"
#include "cli/commands/session.hpp"
#include "loop/base/path.hpp"
#include "supervisor/control/server.hpp"

namespace reloader {
namespace {

using Level = event::Notice::Level;

class Run : Immovable {
 public:
  Run(const Invocation& invocation, Project project)
      : invocation_(invocation), project_(std::move(project)), session_(project_.process, true) {}

  int run() {
    // The file is read again once it is watched: an edit in between is then seen by one or the other.
    autoreload::start(loop_, session_.initial_watch_options());
    autoreload::watch(loop_, project_.config_file);
    autoreload::add_reload_hook(loop_, [this] { apply_edit(); });
    project_ = reload_project(invocation_, project_);
    const std::vector<std::string> warnings = check_runnable(project_);
    configure_process(project_.process);
    supervisor_.apply(project_.services, {});
    for (const std::string& warning : warnings) supervisor_.notify(Level::warning, warning);
    {
      const control::Server server(loop_, supervisor_, project_.root);
      session_.run();
    }
    return session_.finish();
  }

 private:
  void observe(const Event& event) {
    if (const auto* exit = std::get_if<event::Exited>(&event.what);
        exit != nullptr && exit->next == ExitPolicy::quit) {
      session_.set_exit_code(exit->status.shell_code());
    }
    if (!std::holds_alternative<Status>(event.what)) return;
    // Only while no child could want the input.
    const auto press = [this] { supervisor_.revive("Enter pressed"); };
    session_.host().terminal.listen_for_enter(supervisor_.can_revive() ? Callback(press) : Callback());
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
  Session session_;
  Supervisor& supervisor_ = session_.supervisor();
  IOLoop& loop_ = session_.host().loop;
  std::shared_ptr<Observer> observer_ =
      supervisor_.add_observer([this](const Event& event) { observe(event); });
};

}  // namespace

int run_command(const Invocation& invocation) {
  return Run(invocation, load_project(invocation, invocation.operands)).run();
}

}  // namespace reloader
