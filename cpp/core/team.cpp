#include "core/team.hpp"

#include <algorithm>
#include <exception>
#include <stdexcept>

#ifdef _OPENMP
#include <omp.h>
#endif
// Only GCC's runtime hangs after a fork; LLVM's looks after itself.
#if defined(_OPENMP) && !defined(KMP_VERSION_MAJOR) && !defined(_WIN32)
#include <pthread.h>
#define PAUSE_BEFORE_FORK
#endif

namespace cogdiag {
namespace {

// Polling takes the GIL, which is slow beside a busy Python thread.
constexpr std::chrono::milliseconds kPollInterval{50};
constexpr size_t kMaxThreads = 1024;
constexpr size_t kPartialSums = size_t{1} << 19;  // Doubles held before they are added up.

}  // namespace

int default_threads() {
#ifdef _OPENMP
    return omp_get_max_threads();
#else
    return 1;
#endif
}

void survive_fork() {
#ifdef PAUSE_BEFORE_FORK
    pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
#endif
}

Team::Team(int threads, std::function<void()> poll)
    : threads_(std::min<size_t>(std::max(threads, 1), kMaxThreads)), poll_(std::move(poll)) {}

void Team::check() {
    if (cancelled_) throw std::runtime_error("cancelled");
    if (std::this_thread::get_id() != caller_) return;
    if (std::chrono::steady_clock::now() - polled_ < kPollInterval) return;
    poll_();
    polled_ = std::chrono::steady_clock::now();
}

void Team::run(size_t n, const std::function<void(size_t)>& task) {
    const auto threads = static_cast<int>(std::min(threads_, n));
    if (busy_ || threads < 2) {
        for (size_t i = 0; i < n; ++i) {
            check();
            task(i);
        }
        return;
    }
    std::exception_ptr failure;
    std::atomic<size_t> next = 0;
    busy_ = true;
#pragma omp parallel num_threads(threads)
    try {
        for (size_t i = next++; i < n; i = next++) {
            check();
            task(i);
        }
    } catch (...) {
        if (!cancelled_.exchange(true)) failure = std::current_exception();
    }
    busy_ = false;
    if (failure) std::rethrow_exception(failure);
}

std::vector<double> Team::sum(size_t n, size_t size,
                              const std::function<void(size_t, std::span<double>)>& task) {
    std::vector<double> total(size);
    const size_t wave = std::min(n, busy_ ? 1 : std::max(threads_, kPartialSums / (size + 1)));
    std::vector<std::vector<double>> parts(wave);
    for (size_t first = 0; first < n; first += wave) {
        const size_t count = std::min(wave, n - first);
        run(count, [&](size_t i) {
            parts[i].assign(size, 0.0);
            task(first + i, parts[i]);
        });
        for (size_t i = 0; i < count; ++i)
            std::ranges::transform(total, parts[i], total.begin(), std::plus{});
    }
    return total;
}

}  // namespace cogdiag
