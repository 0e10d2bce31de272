// An HTTP server on loopback that gives every request the text of answer(), as it was at the start.
// It has no signal handling, so it dies at once. Variables: PORT (any, by default), BOOT_MS, REQUEST_MS,
// and JOURNAL, a file that gets the body of each request as a line. It takes a socket from LISTEN_FDS.

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>

const char* answer();

namespace {

constexpr int kThreads = 16;

long number(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? std::strtol(value, nullptr, 10) : 0;
}

void pause_for(const char* variable) {
  std::this_thread::sleep_for(std::chrono::milliseconds(number(variable)));
}

int open_listener() {
  if (number("LISTEN_PID") == ::getpid()) return 3;
  const int listener = ::socket(AF_INET, SOCK_STREAM, 0);
  const int on = 1;
  ::setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  ::setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const sockaddr_in address{
      AF_INET, htons(static_cast<std::uint16_t>(number("PORT"))), {htonl(INADDR_LOOPBACK)}, {}};
  if (::bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::listen(listener, SOMAXCONN) != 0) {
    std::perror("bind");
    std::exit(1);
  }
  return listener;
}

bool read_more(int client, std::string& input) {
  std::array<char, 4096> block;
  const ssize_t count = ::read(client, block.data(), block.size());
  if (count > 0) input.append(block.data(), static_cast<std::size_t>(count));
  return count > 0;
}

/// False once the connection is over.
bool serve_request(int client, std::string& input, const std::string& text, int journal) {
  while (input.find("\r\n\r\n") == std::string::npos) {
    if (!read_more(client, input)) return false;
  }
  const std::string head = input.substr(0, input.find("\r\n\r\n") + 4);
  const char* field = ::strcasestr(head.c_str(), "content-length:");
  const std::size_t length = field != nullptr ? std::strtoul(std::strchr(field, ':') + 1, nullptr, 10) : 0;
  while (input.size() < head.size() + length) {
    if (!read_more(client, input)) return false;
  }
  const std::string line = input.substr(head.size(), length) + '\n';
  input.erase(0, head.size() + length);
  if (journal >= 0 && ::write(journal, line.data(), line.size()) < 0) return false;
  pause_for("REQUEST_MS");
  const std::string response =
      "HTTP/1.1 200 OK\r\nContent-Length: " + std::to_string(text.size()) + "\r\n\r\n" + text;
  return ::send(client, response.data(), response.size(), MSG_NOSIGNAL) > 0 &&
         ::strcasestr(head.c_str(), "connection: close") == nullptr;
}

}  // namespace

int main() {
  const std::string text = answer();
  const char* journal_path = std::getenv("JOURNAL");
  const int journal =
      journal_path != nullptr ? ::open(journal_path, O_WRONLY | O_APPEND | O_CREAT, 0666) : -1;
  pause_for("BOOT_MS");
  const int listener = open_listener();
  for (int count = 0; count < kThreads; ++count) {
    std::thread([&] {
      for (int client = 0; (client = ::accept(listener, nullptr, nullptr)) >= 0; ::close(client)) {
        for (std::string input; serve_request(client, input, text, journal);) {
        }
      }
    }).detach();
  }
  ::pause();
}
