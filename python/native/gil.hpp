#pragma once
// Leaving Python for a long call, and coming back for a callback or a Ctrl-C.

#include <nanobind/nanobind.h>

#include <chrono>
#include <iwmf/core/error.hpp>
#include <iwmf/core/run_options.hpp>
#include <memory>
#include <thread>

namespace native {

namespace nb = nanobind;

/// Before 3.14, an exiting Python ends a daemon thread that asks for the GIL by unwinding its stack, which aborts the
/// process at the first noexcept frame. This makes the thread sleep until the process ends instead, as 3.14 does.
template <class Work>
[[gnu::noinline]] auto parked_at_exit(const Work& work) {
  struct Parking {
    int exceptions = std::uncaught_exceptions();
    bool returned = false;
    ~Parking() {
      while (!returned && std::uncaught_exceptions() == exceptions) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } parking;
  auto result = work();
  parking.returned = true;
  return result;
}

template <class Work>
auto with_gil(const Work& work) {
  struct Held {
    PyGILState_STATE state = parked_at_exit([] { return PyGILState_Ensure(); });
    ~Held() { PyGILState_Release(state); }
  } const held;
  return parked_at_exit(work);
}

template <class Work>
auto without_gil(const Work& work) {
  struct Released {
    PyThreadState* state = PyEval_SaveThread();
    ~Released() {
      parked_at_exit([this] { return PyEval_RestoreThread(state), true; });
    }
  } const released;
  return work();
}

/// A Python object that may be copied and dropped without the GIL.
using SharedObject = std::shared_ptr<PyObject>;

inline SharedObject share(nb::object object) {
  return {object.release().ptr(), [](PyObject* last) { with_gil([last] { return nb::handle(last).dec_ref(); }); }};
}

/// Runs `work(options)` without the GIL. What a signal handler raises, such as KeyboardInterrupt, stops it.
template <class Work>
auto interruptibly(iwmf::RunOptions options, const Work& work) {
  using Clock = std::chrono::steady_clock;
  // Taking the GIL from a busy thread costs 5 ms, and the library asks before every layer.
  static constexpr std::chrono::milliseconds interval(100);
  std::exception_ptr raised;
  options.stop = [&raised, next = Clock::now() + interval]() mutable {
    if (!raised && Clock::now() >= next) {
      raised =
          with_gil([] { return PyErr_CheckSignals() == 0 ? nullptr : std::make_exception_ptr(nb::python_error()); });
      next = Clock::now() + interval;
    }
    return raised != nullptr;
  };
  try {
    auto result = without_gil([&] { return work(options); });
    if (!raised) return result;
  } catch (const iwmf::Stopped&) {
    if (!raised) throw;
  }
  std::rethrow_exception(raised);
}

}  // namespace native
