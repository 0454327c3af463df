// The self-check: seeded programs over made-up chunks, each against the oracle.
#pragma once

#include <ostream>

#include "cuda/check/settings.h"

namespace drumlin::gpu::check {

// Prints a line for each check, and what failed. True if all passed. Throws kUnavailable without a
// device, and std::invalid_argument if `settings.only` names no check.
bool RunChecks(const Settings& settings, std::ostream& out);

class Trial;

void CheckEncodings(Trial& trial);
void CheckWidths(Trial& trial);
void CheckBlockEdges(Trial& trial);
void CheckLookups(Trial& trial);
void CheckTerms(Trial& trial);

void CheckIntegers(Trial& trial);
void CheckDoubles(Trial& trial);
void CheckLogic(Trial& trial);
void CheckLongPrograms(Trial& trial);
void CheckFaults(Trial& trial);

void CheckGroups(Trial& trial);
void CheckWideSums(Trial& trial);
void CheckTopRows(Trial& trial);
void CheckTopGroups(Trial& trial);
void CheckManyBlocks(Trial& trial);

void CheckBatches(Trial& trial);
void CheckCache(Trial& trial);
void CheckOutOfMemory(Trial& trial);
void CheckConcurrency(Trial& trial);

void CheckRandomPrograms(Trial& trial);

}  // namespace drumlin::gpu::check
