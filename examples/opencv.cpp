// Purifies a region of an OpenCV frame in place: BGR, 8 bits, with rows that are longer than the region.

#include <iostream>
#include <iwmf/iwmf.hpp>
#include <opencv2/core.hpp>

void purify_in_place(cv::Mat& bgr) {
  CV_Assert(bgr.type() == CV_8UC3 && !bgr.empty());
  static const iwmf::IwmfDiff purify{iwmf::builtin_network()};
  const iwmf::ByteLayout layout{static_cast<std::size_t>(bgr.rows), static_cast<std::size_t>(bgr.cols),
                                iwmf::ChannelOrder::bgr, bgr.step};
  const std::span bytes(bgr.data, bgr.step * (layout.height - 1) + 3 * layout.width);
  iwmf::to_bytes(purify(iwmf::from_bytes(bytes, layout)), bytes, layout);
}

int main() {
  const cv::Mat clean(120, 160, CV_8UC3, cv::Scalar(170, 120, 60));
  cv::Mat frame(clean.size(), CV_8UC3);
  cv::randu(frame, cv::Scalar(162, 112, 52), cv::Scalar(179, 129, 69));
  const cv::Mat before = frame.clone();

  const cv::Rect box(30, 10, 101, 90);
  cv::Mat region = frame(box);
  purify_in_place(region);

  const double gain = cv::PSNR(region, clean(box)) - cv::PSNR(before(box), clean(box));
  const bool rest_kept = cv::norm(frame, before, cv::NORM_L1) == cv::norm(region, before(box), cv::NORM_L1);
  std::cout << "The region gained " << gain << " dB; the rest " << (rest_kept ? "is untouched\n" : "has changed\n");
  return gain > 0 && rest_kept ? 0 : 1;
}
