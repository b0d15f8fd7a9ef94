// Cycles through C++ are found only by a full collection. The incremental collector of early CPython 3.14 releases
// never starts one, so the runtime does.
#pragma once

namespace ferrule {

constexpr long oldest_generation = 2;

// Called after each collection.
void note_collection(long generation, bool may_have_cycles);

extern bool is_full_collection_due;

// Runs Python code.
void collect_if_due();

}  // namespace ferrule
