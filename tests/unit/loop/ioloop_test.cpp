#include <fcntl.h>
#include <sys/select.h>
#include <unistd.h>

#include <stdexcept>
#include <thread>

#include "loop/net/iostream.hpp"
#include "loop/net/netutil.hpp"
#include "loop/periodic_callback.hpp"
#include "loop/signals.hpp"
#include "tests/unit/support.hpp"

namespace reloader::testing {
namespace {

/// The seconds at which a callback with a period of 10 s is called, if each call takes as long as given.
std::vector<long> schedule_for(const std::vector<int>& call_seconds) {
  FakeTime time(each_backend());
  std::vector<long> calls;
  PeriodicCallback periodic(
      time.loop,
      [&] {
        calls.push_back(time.now.time_since_epoch() / 1s);
        time.now += std::chrono::seconds(call_seconds.at(calls.size() - 1));
        if (calls.size() == call_seconds.size()) time.loop.stop();
      },
      10s);
  periodic.start();
  time.loop.start();
  return calls;
}

TEST_CASE("a periodic callback keeps to its grid") {
  CHECK(schedule_for({0, 0, 0, 0, 0}) == std::vector<long>{1010, 1020, 1030, 1040, 1050});
}

TEST_CASE("a periodic callback skips the ticks that it has missed") {
  CHECK(schedule_for({9, 9, 10, 11, 20, 20, 35, 35, 0, 0, 0}) ==
        std::vector<long>{1010, 1020, 1030, 1050, 1070, 1100, 1130, 1170, 1210, 1220, 1230});
}

TEST_CASE("a periodic callback survives an exception, and can stop itself") {
  FakeTime time(each_backend());
  int calls = 0;
  int errors = 0;
  time.loop.handle_callback_exception = [&](const std::exception&) { ++errors; };
  PeriodicCallback periodic(
      time.loop,
      [&] {
        if (++calls == 3) periodic.stop();
        throw std::runtime_error("on purpose");
      },
      1s);
  periodic.start();
  CHECK(periodic.is_running());
  time.run_for(1min);
  CHECK(calls == 3);
  CHECK(errors == 3);
  CHECK_FALSE(periodic.is_running());
}

TEST_CASE("jitter varies the period within its bounds") {
  FakeTime time;
  std::vector<Duration> gaps;
  TimePoint last = time.now;
  PeriodicCallback periodic(
      time.loop, [&] { gaps.push_back(time.now - std::exchange(last, time.now)); }, 10s, 0.2);
  periodic.start();
  time.run_for(1000s);
  const auto [shortest, longest] = std::minmax_element(gaps.begin(), gaps.end());
  CHECK((*shortest >= 9s && *shortest < *longest && *longest <= 11s));
}

TEST_CASE("timers fire by deadline, the first added first, and can remove each other") {
  FakeTime time(each_backend());
  std::string order;
  IOLoop::Timeout removed;
  time.loop.add_timeout(2s, [&] { order += 'c'; });
  time.loop.add_timeout(time.now + 1s, [&] {
    order += 'a';
    time.loop.remove_timeout(removed);
  });
  removed = time.loop.call_later(1s, [&] { order += 'x'; });
  time.loop.call_at(time.now + 1s, [&] { order += 'b'; });
  time.run_for(3s);
  CHECK(order == "abc");
}

TEST_CASE("a real timer never fires early") {
  IOLoop loop(make_poller(each_backend()));
  const TimePoint deadline = loop.time() + 1500us;
  loop.call_at(deadline, [&] { loop.stop(); });
  loop.start();
  CHECK(Clock::now() >= deadline);
}

TEST_CASE("a handler that another has removed is not called, even if its number is reused") {
  FakeTime time(each_backend());
  std::array<Pipe, 2> pipes{make_pipe(), make_pipe()};
  const Pipe quiet = make_pipe();
  int calls = 0;
  for (const Pipe& pipe : pipes) {
    write_all(pipe.write.get(), "x");
    time.loop.add_handler(pipe.read.get(), kRead, [&](Interest) {
      ++calls;
      for (const Pipe& each : pipes) {
        time.loop.remove_handler(each.read.get());
        ::dup2(quiet.read.get(), each.read.get());
        time.loop.add_handler(each.read.get(), kRead, [&](Interest) { ++calls; });
      }
    });
  }
  time.run_for(1s);
  CHECK(calls == 1);
}

TEST_CASE("a handler hears only what it is waiting for") {
  FakeTime time(each_backend());
  const Pipe pipe = make_pipe();
  std::vector<Interest> heard;
  time.loop.add_handler(pipe.write.get(), kRead, [&](Interest events) {
    heard.push_back(events);
    time.loop.update_handler(pipe.write.get(), {});
  });
  time.run_for(1s);
  CHECK(heard.empty());
  time.loop.update_handler(pipe.write.get(), kWrite);
  time.run_for(1s);
  CHECK(heard == std::vector{kWrite});
}

TEST_CASE("another thread can wake the loop, and sees the process-wide one as current") {
  IOLoop loop(make_poller(each_backend()));
  const IOLoop* on_other_thread = nullptr;
  const IOLoop* in_callback = nullptr;
  std::thread other([&] {
    on_other_thread = &IOLoop::current();
    loop.add_callback([&] {
      in_callback = &IOLoop::current();
      loop.stop();
    });
  });
  loop.start();
  other.join();
  CHECK(in_callback == &loop);
  CHECK(on_other_thread == &IOLoop::instance());
  CHECK(&IOLoop::current() == &IOLoop::instance());
}

TEST_CASE("select refuses a descriptor that it cannot hold") {
  IOLoop loop(make_poller(Backend::select));
  CHECK_THROWS_WITH(loop.add_handler(FD_SETSIZE, kRead, [](Interest) {}),
                    "select cannot wait on descriptor 1024; use --loop epoll");
}

TEST_CASE("a signal arrives as a callback") {
  FakeTime time(each_backend());
  int received = 0;
  const SignalHandler handler(time.loop, {SIGUSR2},
                              [&](const ReceivedSignal& signal) { received = signal.number; });
  std::raise(SIGUSR2);
  time.run_for(1s);
  CHECK(received == SIGUSR2);
}

TEST_CASE("a stream carries more than its buffers hold, and then its end") {
  IOLoop loop(make_poller(each_backend()));
  std::vector<Fd> sockets = bind_sockets({});
  const Address address = local_address(sockets.front().get());
  CHECK(address.ip == "127.0.0.1");
  std::size_t received = 0;
  std::optional<IOStream> server;
  const auto acceptor = add_accept_handler(loop, std::move(sockets.front()), [&](Fd connection) {
    server.emplace(loop, std::move(connection), [&] {
      received += server->input().size();
      server->consume(server->input().size());
      if (server->input_ended()) loop.stop();
    });
  });
  IOStream client(loop, begin_connect(address), [] {});
  client.write(std::string(8'000'000, 'x'));
  client.end_output();
  loop.start();
  CHECK(received == 8'000'000);
}

}  // namespace
}  // namespace reloader::testing
