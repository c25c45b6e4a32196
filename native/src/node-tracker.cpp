#include "node-tracker.h"

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <string>
#include <thread>

#include "channel.h"
#include "exports.h"

namespace trtscope {
namespace {

struct TrackedNode {
  std::mutex mutex;
  std::string name;
  std::string op;
  bool importing = false;
  int64_t count = 0;
  // A whole line, ready for a signal handler, which may not allocate. Null when no parse is running.
  std::atomic<const std::string*> message{nullptr};
  // The next is made beside the last, since the stack can overflow in the middle of that.
  std::array<std::string, 2> drafts;
  bool sent = true;
};

// Never destroyed, since a detached thread reads it until the process ends.
TrackedNode& trackedNode() {
  static auto* node = new TrackedNode;
  return *node;
}

bool removePrefix(std::string_view& text, std::string_view prefix) {
  if (text.substr(0, prefix.size()) != prefix) return false;
  text.remove_prefix(prefix.size());
  return true;
}

void sendTrackedNodeForever() {
  for (auto& node = trackedNode();;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    const std::lock_guard lock(node.mutex);
    if (!node.sent) sendLine(*node.message);
    node.sent = true;
  }
}

void sendLastWords() {
  static std::atomic_flag said = ATOMIC_FLAG_INIT;
  const auto* message = trackedNode().message.load();
  // In one write, so that no other thread's line gets between it and its end.
  if (!said.test_and_set() && message != nullptr) sendUnlocked(*message);
}

void onFatalSignal(int signal) {
  sendLastWords();
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

void catchFatalSignals() {
#ifdef _WIN32
  for (const int signal : {SIGSEGV, SIGABRT, SIGFPE, SIGILL}) std::signal(signal, onFatalSignal);
#else
  // On a stack of its own, since one way to crash the parser is to overflow the ordinary one.
  static std::array<char, 1U << 16U> memory;
  stack_t stack{};
  stack.ss_sp = memory.data();
  stack.ss_size = memory.size();
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_handler = onFatalSignal;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGABRT, SIGFPE, SIGILL, SIGBUS}) sigaction(signal, &action, nullptr);
#endif
}

Napi::Value takeLastNode(const Napi::CallbackInfo& info) {
  auto& node = trackedNode();
  const std::lock_guard lock(node.mutex);
  if (node.message == nullptr) return info.Env().Null();
  auto result = Napi::Object::New(info.Env());
  result.Set("name", node.name);
  result.Set("op", node.op);
  result.Set("pass", node.importing ? "import" : "check");
  result.Set("count", static_cast<double>(node.count));
  node.message = nullptr;
  node.count = 0;
  node.sent = true;
  return result;
}

const Exports kNodeTrackerExports{
    [](Napi::Env, Napi::Object exports) { exportFunction(exports, "takeLastNode", takeLastNode); }};

}  // namespace

void trackNode(std::string_view logLine) {
  const bool importing = removePrefix(logLine, "Parsing node: ");
  if (!importing && !removePrefix(logLine, "Static check for parsing node: ")) return;
  // What is left is "NAME [OP]", and a name may hold brackets too.
  const auto bracket = logLine.rfind(" [");
  if (bracket == std::string_view::npos || logLine.back() != ']') return;
  const auto name = logLine.substr(0, bracket);

  auto& node = trackedNode();
  const std::lock_guard lock(node.mutex);
  const bool sameNode = importing && !node.importing && node.count > 0 && node.name == name;
  if (!sameNode) ++node.count;
  node.name = name;
  node.op = logLine.substr(bracket + 2, logLine.size() - bracket - 3);
  node.importing = importing;
  // Appended in place: this runs twice for each node of a model.
  auto& line = node.message == &node.drafts.front() ? node.drafts.back() : node.drafts.front();
  line = R"({"type":"node","node":{"name":)";
  appendJson(line, node.name);
  line += R"(,"op":)";
  appendJson(line, node.op);
  line += importing ? R"(,"pass":"import","count":)" : R"(,"pass":"check","count":)";
  line += std::to_string(node.count);
  line += "}}\n";
  node.message = &line;
  node.sent = false;
}

void reportNodeOnCrash() {
  std::thread(sendTrackedNodeForever).detach();
  catchFatalSignals();
  static_cast<void>(std::atexit(sendLastWords));
}

}  // namespace trtscope
