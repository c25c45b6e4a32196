// Follows the parser through its verbose log, to tell which node it was on when it crashed or hung.
// Sending each of a large model's lines would cost more than the parse, so the latest is kept in memory
// and sent ten times a second, and once more from the handler of a fatal signal.
#pragma once

#include <string_view>

namespace trtscope {

// Takes every verbose line, and ignores those that name no node.
void trackNode(std::string_view logLine);

void reportNodeOnCrash();

}  // namespace trtscope
