#include <iwmf/iwmf.hpp>

namespace iwmf {

template class IwmfDiff<Unet>;
template std::vector<MethodInfo> methods<float>();
template ModelNeed check_request<float>(const MethodRequest&);
template Method<float> make_method<float>(const MethodRequest&, const Models<float>&);

}  // namespace iwmf
