#include <iwmf/filter/iwmf.hpp>

auto purify_bytes(const xt::xtensor<std::uint8_t, 3>& bytes) { return iwmf::Iwmf()(bytes); }
