#include "supervisor/http/websocket.hpp"
#include "supervisor/process/command.hpp"
#include "supervisor/process/env_file.hpp"
#include "supervisor/proxy/content_policy.hpp"
#include "supervisor/proxy/page_rewriter.hpp"
#include "tests/unit/support.hpp"

namespace reloader {
namespace {

Environment parsed(std::string_view text) {
  Environment environment;
  parse_env_file(text, "vars", environment);
  return environment;
}

TEST_CASE("an env file has comments, quotes and values over several lines, and expands no bare name") {
  CHECK(parsed("A=1 # one\n\n  # note\nexport B = two words \nC=\nD= # none\nE=#fff") ==
        Environment{{"A", "1"}, {"B", "two words"}, {"C", ""}, {"D", ""}, {"E", "#fff"}});
  CHECK(parsed("A=\"x \\\"y\\\"\\n\\q $B\" # note\nB='a\\n\r\nb '") ==
        Environment{{"A", "x \"y\"\n\\q $B"}, {"B", "a\\n\nb "}});
}

TEST_CASE("an env file expands names in braces, and keeps passwords whole") {
  const std::vector<std::pair<std::string, std::string>> table{{"pg://${H}/x", "pg://db/x"},
                                                               {"\"${H}:${P:-5432}\"", "db:5432"},
                                                               {"${H:-other}", "db"},
                                                               {"${EMPTY:-x}", "x"},
                                                               {"'${H}'", "${H}"},
                                                               {"pa$H$$word", "pa$H$$word"},
                                                               {R"("\${H}")", "${H}"},
                                                               {"a${UNSET}b", "a${UNSET}b"},
                                                               {"a${b", "a${b"},
                                                               {R"('Let\'s go')", "Let's go"},
                                                               {R"("{"a": "b"}")", R"({"a": "b"})"}};
  for (const auto& [written, value] : table)
    CHECK(parsed("H=db\nEMPTY=\nBARE\nK=" + written).at("K") == value);
}

TEST_CASE("a bad env file is refused with the line and the cause") {
  CHECK_THROWS_WITH(parsed("A=1\rB=2"),
                    "vars:1: a line ends in a carriage return alone; save the file with LF or CRLF");
  CHECK_THROWS_WITH(parsed("A B=1"), "vars:1: \"A B\" is not a variable's name");
  CHECK_THROWS_WITH(parsed("\nA=\"1\nB=2"), "vars:2: the quote \" is never closed");
  CHECK_THROWS_WITH(parsed("A='1'2"), "vars:1: text follows the closing quote; quote the whole value");
  CHECK_THROWS_WITH(parsed("A=" + std::string(131072, 'x')), "vars:1: a variable can hold 128 KiB at most");
}

TEST_CASE("the shell is told to exec only where that keeps the meaning") {
  const auto script = [](const std::string& text, bool exec_last) {
    return Command{{text}, true, "/"}.argv(exec_last).back();
  };
  CHECK(script("A=1 ./server 'a;b' > log 2>&1 # c", false) == "A=1 exec ./server 'a;b' > log 2>&1 # c");
  CHECK(script("cd x && server;\n", true) == "cd x && exec server;\n");
  CHECK(script("cd x && server", false) == "cd x && server");
  for (const char* text : {"a | b", "a &", "exec a", "exit 3", "while a; do b; done", "(a)", "a <<E\nb\nE",
                           "$A b", "> x a", "trap a EXIT; b", "a() { b; }; a"}) {
    CHECK(script(text, true) == text);
  }
}

TEST_CASE("the arguments of shell text leave out where output goes") {
  CHECK(Command{{"sh", "-c", "a \"b c\" >out <in"}, false, "/"}.arguments() ==
        std::vector<std::string>{"-c", "a", "b c", "in"});
}

TEST_CASE("a content policy is widened by the script and its socket alone") {
  const auto widened = [](std::string_view policy) { return allow_live_reload(policy, "localhost:1", "N"); };
  CHECK(widened("img-src *") == "img-src *");
  CHECK(widened("default-src 'none'") ==
        "default-src 'none'; script-src localhost:1/__reloader/live.js 'nonce-N'; connect-src "
        "ws://localhost:1/__reloader/events");
  CHECK(widened("Script-Src 'unsafe-inline', script-src-elem 'self'") ==
        "Script-Src 'unsafe-inline' localhost:1/__reloader/live.js, script-src-elem 'self' 'nonce-N'");
}

TEST_CASE("the script goes after the doctype and the opening tags, however the page is cut up") {
  const auto rewritten = [](std::string_view page) {
    PageRewriter rewriter({}, "@", false);
    std::string output;
    for (const char c : page) output += rewriter.feed({&c, 1}, false);
    return output + rewriter.feed({}, true);
  };
  CHECK(rewritten("\xEF\xBB\xBF<!-- <head> --> <!DOCTYPE html>\n<HTML a='>'><Head>x") ==
        "\xEF\xBB\xBF<!-- <head> --> <!DOCTYPE html>\n<HTML a='>'><Head>@x");
  CHECK(rewritten("<!doctype html><header>") == "<!doctype html>@<header>");
  CHECK(rewritten("<body>") == "@<body>");
  CHECK(rewritten("<html>") == "<html>@");
  CHECK(rewritten("<div>fragment</div>") == "<div>fragment</div>");
}

TEST_CASE("the WebSocket handshake gives the answer of RFC 6455") {
  HttpHead request;
  request.fields = {{"Upgrade", "WebSocket"}, {"Sec-WebSocket-Key", "dGhlIHNhbXBsZSBub25jZQ=="}};
  CHECK(accept_websocket(request).value_or("").ends_with("Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n\r\n"));
}

}  // namespace
}  // namespace reloader
