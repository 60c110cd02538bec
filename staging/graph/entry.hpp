#pragma once

#include <wick/staging/graph/graph.hpp>

#include <vector>

// The graph of a library. Its root runs once, and holds an `entry` for each entry point. No value leaves an entry: what
// it takes, gives and keeps for the next call passes through the effects below.

namespace wick::core {

namespace prim {

/// Runs its region at each call of the entry point "name". If it lists "sizes", it is a bucket, which serves only where
/// those lie from "low" to "high". The one with no name comes last, and gives a new context's state its first values.
extern const Primitive entry;

/// The size "name", which is the extent of the input at "position" along "axis".
extern const Primitive entrySize;
/// The input at "position", which has a "name", and "extents" as they were declared.
extern const Primitive entryInput;
/// Tells the caller the "dtype" and "shape" of the output at "position". The "last" of these ends the call if some
/// output has too little room.
extern const Primitive entryShape;
/// Gives its operand as the output at "position".
extern const Primitive entryOutput;

/// Gives the values of the variables whose numbers are its "states".
extern const Primitive readState;
/// Assigns them all at once, as an entry's last step. Its outputs stand for their storage. In the entry with no name it
/// has their "names" in a file, and says which are "weights".
extern const Primitive writeState;

/// The tensor "name" of the library's file of weights, or the operand if the library was opened without a file.
extern const Primitive libraryWeight;

}  // namespace prim

/// The most axes that an entry point's input or output can have.
inline constexpr size_t mostEntryAxes = 8;

/// The root's entries, in order. A program has none.
std::vector<NodeId> entriesOf(const Graph& graph);

/// Moves the entries behind the root's other nodes.
void putEntriesLast(Graph& graph);

/// Whether an entry is an entry point's general code: neither a bucket nor the start of a context.
bool isGeneralEntry(const Node& entry);

/// The nodes of an entry's own region that apply a primitive.
std::vector<const Node*> stepsOf(const Graph& graph, const Node& entry, const Primitive& primitive);

}  // namespace wick::core
