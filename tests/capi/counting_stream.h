// A producer of Arrow batches, in C, that counts the calls of its release callbacks.
#pragma once

// NOLINTBEGIN: this is C.
#include "drumlin/drumlin.h"

#ifdef __cplusplus
extern "C" {
#endif

// It has one BIGINT column, i, which counts from 0.
typedef struct CountingStream {
  int batches;
  int batch_rows;
  int fails;  // In place of the end.

  int schemas_given, schemas_released;
  int arrays_given, arrays_released;
  int streams_released;
} CountingStream;

struct ArrowArrayStream OpenCountingStream(CountingStream* counts);

// Reads `stream` to its end, releases it, and adds up its first column, a BIGINT. Gives the code of
// the call that failed, or 0.
int SumStream(struct ArrowArrayStream* stream, int64_t* rows, int64_t* sum);

#ifdef __cplusplus
}
#endif
// NOLINTEND
