#include <iwmf/io/image/decode.hpp>
