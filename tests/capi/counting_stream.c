#include "tests/capi/counting_stream.h"

#include <errno.h>
#include <stdlib.h>

typedef struct SchemaParts {
  CountingStream* counts;
  struct ArrowSchema column, *children[1];
} SchemaParts;

typedef struct ArrayParts {
  CountingStream* counts;
  struct ArrowArray column, *children[1];
  const void* buffers[2];
  int64_t values[];
} ArrayParts;

static void ReleaseChildSchema(struct ArrowSchema* schema) { schema->release = NULL; }

static void ReleaseChildArray(struct ArrowArray* array) { array->release = NULL; }

static void ReleaseSchema(struct ArrowSchema* schema) {
  SchemaParts* parts = schema->private_data;
  ++parts->counts->schemas_released;
  free(parts);
  schema->release = NULL;
}

static void ReleaseArray(struct ArrowArray* array) {
  ArrayParts* parts = array->private_data;
  __atomic_add_fetch(&parts->counts->arrays_released, 1, __ATOMIC_RELAXED);
  free(parts);
  array->release = NULL;
}

static int GetSchema(struct ArrowArrayStream* stream, struct ArrowSchema* out) {
  SchemaParts* parts = malloc(sizeof *parts);
  parts->counts = stream->private_data;
  parts->column = (struct ArrowSchema){.format = "l", .name = "i", .release = ReleaseChildSchema};
  parts->children[0] = &parts->column;
  *out = (struct ArrowSchema){.format = "+s",
                              .name = "",
                              .n_children = 1,
                              .children = parts->children,
                              .release = ReleaseSchema,
                              .private_data = parts};
  ++parts->counts->schemas_given;
  return 0;
}

static int GetNext(struct ArrowArrayStream* stream, struct ArrowArray* out) {
  CountingStream* counts = stream->private_data;
  const int64_t rows = counts->batch_rows;
  out->release = NULL;
  if (counts->arrays_given == counts->batches) return counts->fails ? EIO : 0;

  ArrayParts* parts = malloc(sizeof *parts + rows * sizeof(int64_t));
  for (int64_t row = 0; row < rows; ++row) parts->values[row] = counts->arrays_given * rows + row;
  parts->counts = counts;
  parts->buffers[0] = NULL;
  parts->buffers[1] = parts->values;
  parts->column = (struct ArrowArray){
      .length = rows, .n_buffers = 2, .buffers = parts->buffers, .release = ReleaseChildArray};
  parts->children[0] = &parts->column;
  *out = (struct ArrowArray){.length = rows,
                             .n_buffers = 1,
                             .n_children = 1,
                             .buffers = parts->buffers,
                             .children = parts->children,
                             .release = ReleaseArray,
                             .private_data = parts};
  ++counts->arrays_given;
  return 0;
}

static const char* GetLastError(struct ArrowArrayStream* stream) {
  (void)stream;
  return "the producer broke";
}

static void ReleaseStream(struct ArrowArrayStream* stream) {
  ++((CountingStream*)stream->private_data)->streams_released;
  stream->release = NULL;
}

struct ArrowArrayStream OpenCountingStream(CountingStream* counts) {
  return (struct ArrowArrayStream){GetSchema, GetNext, GetLastError, ReleaseStream, counts};
}

int SumStream(struct ArrowArrayStream* stream, int64_t* rows, int64_t* sum) {
  struct ArrowArray batch;
  int code;
  *rows = *sum = 0;
  while ((code = stream->get_next(stream, &batch)) == 0 && batch.release != NULL) {
    *rows += batch.length;
    for (int64_t row = 0; batch.n_children > 0 && row < batch.length; ++row) {
      const struct ArrowArray* column = batch.children[0];
      *sum += ((const int64_t*)column->buffers[1])[column->offset + row];
    }
    batch.release(&batch);
  }
  stream->release(stream);
  return code;
}
