// All threading. Work is cut into tasks that do not depend on the number of threads, and their
// results are added in task order, so any number of threads gives the same bits.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <span>
#include <thread>
#include <vector>

namespace cogdiag {

// What OpenMP would use: it follows CPU affinity, OMP_NUM_THREADS and threadpoolctl.
int default_threads();

// Makes OpenMP usable in a forked child. Call once.
void survive_fork();

// The threads of one call from Python.
class Team {
  public:
    // `poll` runs now and then on the calling thread, and throws to cancel the work.
    Team(int threads, std::function<void()> poll);

    // Runs task(0) to task(n - 1), and rethrows the first exception. Within a task it uses no more threads.
    void run(size_t n, const std::function<void(size_t)>& task);

    // The sum of n vectors of the given size; each task adds its share to zeros.
    std::vector<double> sum(size_t n, size_t size,
                            const std::function<void(size_t, std::span<double>)>& task);

    [[nodiscard]] size_t threads() const { return threads_; }

    // Throws if the work has been cancelled.
    void check();

  private:
    size_t threads_;
    std::function<void()> poll_;
    std::thread::id caller_ = std::this_thread::get_id();
    std::chrono::steady_clock::time_point polled_ = std::chrono::steady_clock::now();
    bool busy_ = false;
    std::atomic<bool> cancelled_ = false;
};

}  // namespace cogdiag
