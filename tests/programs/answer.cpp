#include <fstream>
#include <string>

/// What the server says: the first line of app.txt.
const char* answer() {
  static std::string line;
  std::ifstream file("app.txt");
  std::getline(file, line);
  return line.c_str();
}
