#pragma once

#include <wick/tools/entry_call.hpp>

namespace wick::core::tools {

/// `NAME=FILE` for each of the names that has a file in `--data`: KIND_0.npy or KIND_0.pb for the first, and so on.
std::vector<std::string> filesInData(const Invocation& invocation, std::string_view kind,
                                     const std::vector<std::string>& names);

/// `wick verify`: calls the entry point once, and prints a line for each output. Says whether all agree with their
/// files.
bool verify(const Invocation& invocation, EntryCall& entry);

}  // namespace wick::core::tools
