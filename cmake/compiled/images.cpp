#include <iwmf/io/image/with_stb.hpp>
