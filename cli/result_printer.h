// Reads a result to its end and prints it, holding only a bounded part of it. Stateless.
#pragma once

#include "cli/arguments.h"
#include "drumlin/result.h"

namespace drumlin::cli {

struct PrintOptions {
  Format format = Format::kTable;
  bool profile = false;
  // On a terminal, a table is cut to the window's width and to its first and last rows.
  bool abridge = true;
};

void PrintResult(Result& result, const PrintOptions& options);

}  // namespace drumlin::cli
