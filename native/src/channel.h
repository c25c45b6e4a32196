// The worker's line to the main process (app/base/process/messages.ts). TensorRT calls back from threads of
// its own while JavaScript is blocked, and may crash right after, so messages are written here, at once.
#pragma once

#include <string>
#include <string_view>

namespace trtscope {

// As a JSON string, quotes included.
std::string quoteJson(std::string_view text);
void appendJson(std::string& json, std::string_view text);

// `json` is one Reply. Safe from any thread.
void sendMessage(std::string json);

// The same, for a message that already ends in its line break.
void sendLine(std::string_view line);

// `json` reaches the request's onEvent. Safe from any thread.
void sendEvent(const std::string& json);

// For a signal handler: takes no lock and allocates nothing.
void sendUnlocked(std::string_view bytes) noexcept;

}  // namespace trtscope
