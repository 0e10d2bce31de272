// Prints one line when it starts, and waits to be stopped. The tab-separated fields are the monotonic time
// in nanoseconds, the generation, the changed paths, and the content of $SHOW (app.txt by default).
// If $SCRIBBLE names a file, it writes its pid there first. Plain libc, so that it starts at once.

#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>

namespace {

const char* variable(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

void print_field(const char* text) {
  std::putchar('\t');
  for (; *text != '\0'; ++text) std::putchar(*text == '\n' ? ',' : *text);
}

}  // namespace

int main() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  if (FILE* file = std::fopen(variable("SCRIBBLE", ""), "w")) {
    std::fprintf(file, "%d\n", ::getpid());
    std::fclose(file);
  }
  std::array<char, 4096> content{};
  if (FILE* file = std::fopen(variable("SHOW", "app.txt"), "r")) {
    content.at(std::fread(content.data(), 1, content.size() - 1, file)) = '\0';
    std::fclose(file);
  }
  std::printf("%lld", now.tv_sec * 1'000'000'000LL + now.tv_nsec);
  print_field(variable("RELOADER_GENERATION", "0"));
  print_field(variable("RELOADER_CHANGED", ""));
  print_field(content.data());
  std::putchar('\n');
  std::fflush(stdout);
  ::pause();
}
