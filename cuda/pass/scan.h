// The fused pass, as the function of a thrust::for_each. A warp takes some blocks in turn. Each of
// its threads filters the 32 rows of one lane, and runs the program's body for those that are left.
// Threads exchange nothing but through atomics.
#pragma once

#include "cuda/pass/code_test.h"
#include "cuda/pass/machine.h"

namespace drumlin::gpu::DRUMLIN_SYSTEM {

// An item is one lane of a warp's blocks on a GPU, and all 32 on the host.
inline constexpr uint32_t kLanesPerItem = kIsGpu ? 1 : kLanes;

// The start of scratch memory.
struct TeamHeader {
  Job job;
  uint32_t rows_kept = 0;
};
static_assert(sizeof(TeamHeader) <= kMasksAt);

template <typename Word, int kRows>
struct TeamScan {
  const Job& job;

  // Thrust's kernel calls its function from four places, and this is too long to repeat.
  DRUMLIN_OUTLINE static void Run(uint32_t item, ScratchAddress address) {
    uint8_t* scratch = address.get();
    auto& header = *reinterpret_cast<TeamHeader*>(scratch);
    const Job& job = header.job;
    const TeamScan scan{job};
    job.accumulators.Clear(scratch, job.table.slots);
    Team::Meet();

    const uint32_t kept = scan.ScanBlocks(item * kLanesPerItem, scratch);
    if (kept != 0) AtomicAdd(&header.rows_kept, kept);
    Team::Meet();

    if (header.rows_kept == 0) return;
    if (job.accumulators.copies != 0) job.accumulators.Flush(scratch, job.table);
    if (Team::rank() == 0) scan.Report(header.rows_kept);
  }

  DRUMLIN_INLINE void Report(uint64_t kept) const {
    const bool is_survey = job.buckets.count != 0 && job.candidates == nullptr;
    if (!is_survey) AtomicAdd(&job.status->rows_kept, kept);
    if (!job.has_keys && job.table.slots != 0) AtomicAdd(job.table.cells, kept);
  }

  DRUMLIN_INLINE const PartitionView* PartitionOf(uint32_t block) const {
    const auto* partition = job.Views<PartitionView>(0);
    for (uint32_t count = job.batch.partitions; count > 1; count -= count / 2) {
      if (partition[count / 2].first_block <= block) partition += count / 2;
    }
    return partition;
  }

  DRUMLIN_INLINE uint32_t ScanBlocks(uint32_t first_lane, uint8_t* scratch) const {
    const uint32_t first = first_lane / kLanes * job.blocks_per_warp;
    if (first >= job.batch.blocks) return 0;
    const uint32_t left = job.batch.blocks - first;
    const PartitionView* partition = PartitionOf(first);
    uint32_t block = first - partition->first_block;
    uint32_t kept = 0;
    DRUMLIN_ROLLED
    for (uint32_t count = left < job.blocks_per_warp ? left : job.blocks_per_warp; count > 0;
         --count, ++block) {
      if (block * kRowsInBlock >= partition->rows) {
        ++partition;
        block = 0;
      }
      if (IsRuledOut(*partition, block)) continue;
      for (uint32_t lane = first_lane; lane != first_lane + kLanesPerItem; ++lane) {
        const Lane at{block, lane % kLanes, partition->rows - 1};
        Request(*partition, at);
        kept += ScanLane(*partition, at, scratch, kIsGpu ? Team::rank() : lane % kTeamThreads);
      }
    }
    return kept;
  }

  DRUMLIN_INLINE const TermView* TermsOf(const PartitionView& partition) const {
    return job.Views<TermView>(partition.terms_at);
  }

  // A term that is evaluated may fault, so no later one may spare it its rows.
  DRUMLIN_INLINE bool IsRuledOut(const PartitionView& partition, uint32_t block) const {
    const TermView* terms = TermsOf(partition);
    DRUMLIN_ROLLED
    for (uint32_t i = 0; i < partition.terms && !terms[i].is_evaluated; ++i) {
      if (RulesOut(job.batch.description, terms[i], block)) return true;
    }
    return false;
  }

  // Puts the block of every column in flight at once. Otherwise a warp would wait for each in turn.
  DRUMLIN_INLINE void Request(const PartitionView& partition, const Lane& at) const {
    constexpr uint32_t kWordsPerRequest = 16;
    const auto* packed = job.Views<PackedView>(partition.packed_at);
    DRUMLIN_ROLLED
    for (uint32_t i = 0; i < partition.packed; ++i) {
      const PackedView chunk = packed[i];
      const uint32_t start = Read(chunk.starts + at.block);
      const uint32_t count = (Read(chunk.starts + at.block + 1) - start) * kLanes;
      const uint32_t* words = chunk.words + uint64_t{start} * kLanes;
      DRUMLIN_ROLLED
      for (uint32_t word = at.lane * kWordsPerRequest; word < count;
           word += kLanes * kWordsPerRequest) {
        Prefetch(words + word);
      }
    }
  }

  // Gives the number of rows kept. The body is run as one more term, so that the kernel holds one
  // copy of the machine.
  DRUMLIN_INLINE uint32_t ScanLane(const PartitionView& partition, const Lane& at, uint8_t* scratch,
                                   uint32_t thread) const {
    if (at.InPartition(0) > at.last_row) return 0;
    const uint32_t last = (at.last_row - at.InPartition(0)) / kLanes;
    uint32_t rows = last >= kLaneRows ? ~0U : ~0U >> (kLaneRows - 1 - last);
    const TermView* terms = TermsOf(partition);
    const uint32_t count = partition.terms;
    DRUMLIN_ROLLED
    for (uint32_t i = 0; i < count + (job.has_body ? 1 : 0) && rows != 0; ++i) {
      const bool is_body = i == count;
      if (!is_body && !terms[i].is_evaluated) {
        rows &= PassingRows(job.batch.description, terms[i], at);
        continue;
      }
      const uint32_t kept = Machine<Word, kRows>(job, partition, at, scratch, thread)
                                .Run(is_body ? job.body : terms[i].first_instruction, rows);
      if (!is_body) rows = kept;
    }
    return CountBits(rows);
  }
};

template <typename Word, int kRows>
struct Scan {
  Job job;

  // Every thread of a team calls it equally often.
  DRUMLIN_INLINE void operator()(uint32_t item) const {
    DRUMLIN_EITHER(__shared__, ) __attribute__((aligned(16))) uint8_t scratch[kScratchBytes];
    if (Team::size() > kTeamThreads) return AtomicStore(&job.status->misfit, 1);
    if (Team::rank() == 0) *reinterpret_cast<TeamHeader*>(scratch) = {job};
    Team::Meet();
    TeamScan<Word, kRows>::Run(item, ScratchAddress::Of(scratch));
    Team::Meet();
  }
};

}  // namespace drumlin::gpu::DRUMLIN_SYSTEM
