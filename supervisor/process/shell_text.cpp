#include "supervisor/process/shell_text.hpp"

#include <algorithm>
#include <utility>

#include "loop/base/text.hpp"

namespace reloader {
namespace {

struct Token {
  std::string text;
  std::size_t offset;
  bool is_operator;
};

constexpr std::string_view kOperators = ";&|()<>`\n";

/// Adds the character or quoted string at `at` to `word`, and returns where it ends.
std::size_t read_piece(std::string_view script, std::size_t at, std::string& word) {
  const char first = script[at++];
  if (first != '"' && first != '\'') {
    word += first == '\\' && at < script.size() ? script[at++] : first;
    return at;
  }
  for (; at < script.size() && script[at] != first; ++at) {
    if (first == '"' && script[at] == '\\' && at + 1 < script.size()) ++at;
    word += script[at];
  }
  return at + 1;
}

std::vector<Token> tokenize(std::string_view script) {
  const auto is_operator = [&](std::size_t at) { return contains(kOperators, script.substr(at, 1)); };
  const auto is_blank = [&](std::size_t at) { return script[at] == ' ' || script[at] == '\t'; };
  std::vector<Token> tokens;
  for (std::size_t at = 0; at < script.size();) {
    if (is_blank(at)) {
      ++at;
    } else if (script.substr(at, 2) == "\\\n") {
      at += 2;
    } else if (script[at] == '#') {
      at = script.find('\n', at);
    } else if (is_operator(at)) {
      const std::size_t length = is_one_of(script.substr(at, 2), "&& || >> >& <& << >|") ? 2 : 1;
      tokens.push_back({std::string(script.substr(at, length)), at, true});
      at += length;
    } else {
      Token& word = tokens.emplace_back(Token{{}, at, false});
      while (at < script.size() && !is_blank(at) && !is_operator(at)) at = read_piece(script, at, word.text);
    }
  }
  return tokens;
}

bool ends_a_command(const Token& token) {
  return token.is_operator && is_one_of(token.text, "; && || \n &");
}

/// Whether a script sets a trap or defines a function, both of which an exec would pass by.
bool needs_its_shell(const std::vector<Token>& tokens) {
  const auto is_empty_pair = [](const Token& left, const Token& right) {
    return left.text == "(" && right.text == ")";
  };
  return std::ranges::adjacent_find(tokens, is_empty_pair) != tokens.end() ||
         (std::ranges::any_of(tokens, ends_a_command) &&
          std::ranges::count(tokens, "trap", &Token::text) > 0);
}

}  // namespace

std::vector<std::string> shell_words(std::string_view script) {
  std::vector<std::string> words;
  bool is_output = false;
  for (Token& token : tokenize(script)) {
    const bool redirects = token.is_operator && token.text.starts_with('>');
    if (!std::exchange(is_output, redirects) && !token.is_operator) words.push_back(std::move(token.text));
  }
  return words;
}

std::optional<LastProgram> find_last_program(std::string_view script) {
  std::vector<Token> tokens = tokenize(script);
  while (!tokens.empty() && tokens.back().is_operator && is_one_of(tokens.back().text, "; \n"))
    tokens.pop_back();
  const auto start = std::find_if(tokens.rbegin(), tokens.rend(), ends_a_command).base();
  const auto is = [](const char* list) {
    return [list](const Token& token) { return token.is_operator && is_one_of(token.text, list); };
  };
  if (std::any_of(start, tokens.end(), is("| ( ) `")) || std::ranges::any_of(tokens, is("<<")))
    return std::nullopt;

  if (needs_its_shell(tokens)) return std::nullopt;
  auto word =
      std::find_if(start, tokens.end(), [](const Token& token) { return !contains(token.text, "="); });
  const bool has_exec = word != tokens.end() && word->text == "exec";
  if (has_exec) ++word;
  if (word == tokens.end() || word->is_operator || word->text.find_first_of("$~*?") != std::string::npos)
    return std::nullopt;
  constexpr std::string_view not_programs =
      "! . : { } [ alias break cd command continue done echo esac eval exit export false fi getopts hash "
      "kill local printf pwd read readonly return set shift test time times trap true type ulimit umask "
      "unset wait";
  if (is_one_of(word->text, not_programs)) return std::nullopt;
  return LastProgram{word->text, word->offset, start == tokens.begin(), has_exec};
}

}  // namespace reloader
