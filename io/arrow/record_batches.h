// Arrow record batches of any size, as pieces for a load. Threading is InputReader's.
#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <string>

#include "io/input.h"

namespace drumlin {

// Gives a batch whose columns have passed Arrow's quick validation, or null at the end. A NULL
// struct is a row of NULLs. `where` names the input and the row, for errors.
using NextRecordBatch =
    std::function<std::shared_ptr<arrow::StructArray>(const std::string& where)>;

// Decoded, a piece takes a small share of `memory_bytes`, however compact the batch's encoding is.
std::unique_ptr<InputReader> ReadRecordBatches(std::string name, NextRecordBatch next,
                                               size_t memory_bytes);

}  // namespace drumlin
