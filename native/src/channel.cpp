#include "channel.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <mutex>
#include <thread>

#ifdef _WIN32
#include <windows.h>
#else
#include <unistd.h>
#endif

#include "exports.h"
#include "node-tracker.h"
#include "values.h"

namespace trtscope {
namespace {

std::mutex channelMutex;

#ifdef _WIN32

HANDLE replyPipe = INVALID_HANDLE_VALUE;

// Descriptors belong to Node's own C runtime, so Node is asked for the handle.
void openReplyPipe(int descriptor) {
  const auto handleOf = GetProcAddress(GetModuleHandleW(nullptr), "uv_get_osfhandle");
  replyPipe = reinterpret_cast<HANDLE (*)(int)>(handleOf)(descriptor);
}

int64_t writeSome(std::string_view bytes) {
  DWORD written = 0;
  const auto size = static_cast<DWORD>(std::min<size_t>(bytes.size(), 1 << 30));
  return WriteFile(replyPipe, bytes.data(), size, &written, nullptr) ? int64_t{written} : -1;
}

void waitForStdinToClose() {
  char byte = 0;
  DWORD count = 0;
  while (ReadFile(GetStdHandle(STD_INPUT_HANDLE), &byte, 1, &count, nullptr) && count > 0) {
  }
}

#else

int replyPipe = -1;

void openReplyPipe(int descriptor) { replyPipe = descriptor; }

int64_t writeSome(std::string_view bytes) {
  const auto written = write(replyPipe, bytes.data(), bytes.size());
  return written < 0 && errno == EINTR ? 0 : written;
}

void waitForStdinToClose() {
  char byte = 0;
  while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR) {
  }
}

#endif

void connectChannel(const Napi::CallbackInfo& info) {
  openReplyPipe(static_cast<int>(toInteger(info[0])));
  // The system closes the parent's end however the parent dies, and this thread runs even in mid-build.
  std::thread([] {
    waitForStdinToClose();
    std::_Exit(EXIT_FAILURE);
  }).detach();
  reportNodeOnCrash();
}

void sendPieces(const Napi::CallbackInfo& info) {
  const auto pieces = info[0].As<Napi::Array>();
  const std::lock_guard lock(channelMutex);
  for (uint32_t index = 0; index < pieces.Length(); ++index) {
    const auto [data, size] = toBytes(pieces.Get(index));
    sendUnlocked({data, size});
  }
}

const Exports kChannelExports{[](Napi::Env, Napi::Object exports) {
  exportFunction(exports, "connect", connectChannel);
  exportFunction(exports, "send", sendPieces);
}};

}  // namespace

void appendJson(std::string& json, std::string_view text) {
  static constexpr std::string_view kHex = "0123456789abcdef";
  json += '"';
  size_t plainFrom = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto code = static_cast<unsigned char>(text[at]);
    if (code >= 0x20 && code != '"' && code != '\\') continue;
    json += text.substr(plainFrom, at - plainFrom);
    json += {'\\', 'u', '0', '0', kHex[code >> 4U], kHex[code & 0xfU]};
    plainFrom = at + 1;
  }
  json += text.substr(plainFrom);
  json += '"';
}

std::string quoteJson(std::string_view text) {
  std::string json;
  appendJson(json, text);
  return json;
}

void sendUnlocked(std::string_view bytes) noexcept {
  while (!bytes.empty()) {
    const auto written = writeSome(bytes);
    if (written < 0) std::_Exit(EXIT_FAILURE);  // Nobody is listening any more.
    bytes.remove_prefix(static_cast<size_t>(written));
  }
}

void sendLine(std::string_view line) {
  const std::lock_guard lock(channelMutex);
  sendUnlocked(line);
}

void sendMessage(std::string json) { sendLine(json += '\n'); }

void sendEvent(const std::string& json) { sendMessage(R"({"type":"event","body":)" + json + "}"); }

}  // namespace trtscope
