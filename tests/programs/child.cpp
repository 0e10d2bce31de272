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

/// By way of a draft outside the project, so that /proc never shows the file itself open.
void scribble(const char* path) {
  FILE* draft = std::fopen("../scribble", "w");
  if (draft == nullptr) return;
  std::fprintf(draft, "%d\n", ::getpid());
  std::fclose(draft);
  std::rename("../scribble", path);
}

}  // namespace

int main() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  if (const char* scribbled = std::getenv("SCRIBBLE")) scribble(scribbled);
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
