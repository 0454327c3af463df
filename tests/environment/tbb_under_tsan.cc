// Tells the thread sanitizer how oneTBB orders work, which it cannot see in a packaged libtbb.
// Linked into each program, these hidden definitions take our calls of libtbb. They add only the
// edges that oneTBB promises: from a spawn to its task, and from a task to whoever waits for it.
#include <dlfcn.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <sanitizer/tsan_interface.h>

#include <new>
#include <string>

namespace tbb::detail::r1 {
namespace {

using Context = d1::task_group_context;

// libtbb's own function, by the end of its mangled name.
template <typename... Arguments>
auto Real(const std::string& name) {
  return reinterpret_cast<void (*)(Arguments...)>(
      dlsym(RTLD_NEXT, ("_ZN3tbb6detail2r1" + name).c_str()));
}

constexpr std::align_val_t kTaskAlignment{d1::task_alignment};

class AcquireAtExit {
 public:
  explicit AcquireAtExit(void* address) : address_(address) {}
  ~AcquireAtExit() { __tsan_acquire(address_); }

 private:
  void* address_;
};

// Tasks count themselves off in this word, in inline code that the sanitizer does see.
void* CounterOf(d1::wait_context& wait) { return reinterpret_cast<uint64_t*>(&wait) + 1; }

class SpawnedTask final : public d1::task {
 public:
  explicit SpawnedTask(d1::task& inner) : inner_(inner) { __tsan_release(this); }

  // A task that throws is then cancelled, so it must outlive that.
  d1::task* execute(d1::execution_data& data) override { return End(Begin().execute(data)); }
  d1::task* cancel(d1::execution_data& data) override { return End(Begin().cancel(data)); }

 private:
  d1::task& Begin() {
    __tsan_acquire(this);
    return inner_;
  }
  d1::task* End(d1::task* next) {
    delete this;
    return next;
  }

  d1::task& inner_;
};

// A full arena has one of its own threads run the work.
class DelegatedWork final : public d1::delegate_base {
 public:
  explicit DelegatedWork(d1::delegate_base& inner) : inner_(&inner) { __tsan_release(this); }
  ~DelegatedWork() override { __tsan_acquire(this); }

  bool operator()() const override {
    const auto release = [](void* address) { __tsan_release(address); };
    const std::unique_ptr<void, decltype(release)> at_exit(const_cast<DelegatedWork*>(this));
    __tsan_acquire(at_exit.get());
    return (*inner_)();
  }

 private:
  d1::delegate_base* inner_;
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

void spawn(d1::task& task, Context& context) {
  static const auto kReal =
      Real<d1::task&, Context&>("5spawnERNS0_2d14taskERNS2_18task_group_contextE");
  kReal(*new SpawnedTask(task), context);
}

void wait(d1::wait_context& tasks, Context& context) {
  static const auto kReal =
      Real<d1::wait_context&, Context&>("4waitERNS0_2d112wait_contextERNS2_18task_group_contextE");
  const AcquireAtExit acquire(CounterOf(tasks));
  kReal(tasks, context);
}

void execute_and_wait(d1::task& task, Context& own, d1::wait_context& tasks, Context& context) {
  static const auto kReal = Real<d1::task&, Context&, d1::wait_context&, Context&>(
      "16execute_and_waitERNS0_2d14taskERNS2_18task_group_contextERNS2_12wait_contextES6_");
  const AcquireAtExit acquire(CounterOf(tasks));
  kReal(task, own, tasks, context);
}

void execute(d1::task_arena_base& arena, d1::delegate_base& work) {
  static const auto kReal = Real<d1::task_arena_base&, d1::delegate_base&>(
      "7executeERNS0_2d115task_arena_baseERNS2_13delegate_baseE");
  DelegatedWork delegated(work);
  kReal(arena, delegated);
}

// Its tasks lie wholly inside libtbb, so it gets one thread, and is not checked.
void parallel_pipeline(Context& context, size_t tokens, const d1::filter_node& filters) {
  static const auto kReal = Real<Context&, size_t, const d1::filter_node&>(
      "17parallel_pipelineERNS0_2d118task_group_contextEmRKNS2_11filter_nodeE");
  task_arena(1).execute([&] { kReal(context, tokens, filters); });
}

// A group's tasks would count themselves off inside libtbb first.
d1::wait_tree_vertex_interface* get_thread_reference_vertex(d1::wait_tree_vertex_interface* all) {
  return all;
}

// oneTBB's pools would hand one thread's old task to another, unseen.
void* allocate(d1::small_object_pool*& pool, size_t bytes) {
  static struct : d1::small_object_pool {
  } unused;
  pool = &unused;
  return ::operator new(bytes, kTaskAlignment);
}

void* allocate(d1::small_object_pool*& pool, size_t bytes, const d1::execution_data& /*data*/) {
  return allocate(pool, bytes);
}

void deallocate(d1::small_object_pool& /*pool*/, void* object, size_t /*bytes*/) {
  ::operator delete(object, kTaskAlignment);
}

void deallocate(d1::small_object_pool& pool, void* object, size_t bytes,
                const d1::execution_data& /*data*/) {
  deallocate(pool, object, bytes);
}

// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

}  // namespace tbb::detail::r1
