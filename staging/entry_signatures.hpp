#pragma once

#include <wick/staging/entry_point.hpp>

// What a tool needs to call an entry point that another process staged.

namespace wick::core {

/// The entry point of this name, or with no name the only one.
detail::EntrySignature chooseEntryPoint(const std::vector<detail::EntrySignature>& all, const std::string& name);

/// Signatures as a list of words, and back.
std::vector<std::string> wordsOfSignatures(const std::vector<detail::EntrySignature>& signatures);
std::vector<detail::EntrySignature> signaturesOfWords(const std::vector<std::string>& words);

}  // namespace wick::core
