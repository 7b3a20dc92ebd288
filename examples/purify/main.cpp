// purify INPUT... -o OUTPUT [options]

#include "console/command_line.hpp"
#include "job/run.hpp"

int main(int argc, char** argv) {
  constexpr int failure = 1;
  constexpr int wrong_usage = 2;
  try {
    purify::Options options;
    purify::MethodOptions method_options;
    if (!purify::parse_command_line({argv, argv + argc}, options, method_options)) return 0;
    const purify::Places places(options);
    return purify::Job(options, places, purify::open_method(method_options)).run() ? 0 : failure;
  } catch (const iwmf::Error& error) {
    purify::print_line(error.what());
    return error.kind() == iwmf::ErrorKind::bad_setting ? wrong_usage : failure;
  } catch (const std::bad_alloc&) {
    purify::print_line("there is not enough memory");
    return failure;
  } catch (const std::exception& error) {
    purify::print_line(error.what());
    return failure;
  }
}
