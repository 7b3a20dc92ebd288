// A face log-in, from a camera frame to a name. login.py says what it takes, and opens the same files.

#include <iostream>
#include <iwmf/guard/guard.hpp>
#include <iwmf/io/calibration.hpp>
#include <iwmf/io/gallery.hpp>
#include <iwmf/io/guarded_onnx.hpp>
#include <iwmf/io/people.hpp>
#include <iwmf/iwmf.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/objdetect.hpp>

/// YuNet takes BGR from 0 to 255, and finds faces of up to about 300 pixels. It needs OpenCV 5.
iwmf::Detector yunet(const std::string& file) {
  return [network = cv::FaceDetectorYN::create(file, "", {320, 320}, 0.8F)](const iwmf::Image<float>& rgb) {
    const cv::Mat frame(static_cast<int>(rgb.shape(0)), static_cast<int>(rgb.shape(1)), CV_32FC3,
                        const_cast<float*>(rgb.data()));
    const double scale = std::min(480.0 / std::max(frame.rows, frame.cols), 1.0);
    cv::Mat small, faces;
    cv::resize(frame, small, {}, scale, scale, cv::INTER_AREA);
    cv::cvtColor(255 * small, small, cv::COLOR_RGB2BGR);
    network->setInputSize(small.size());
    network->detect(small, faces);
    const cv::Mat points = faces.empty() ? faces : cv::Mat(faces.colRange(4, 14) / scale);
    return iwmf::landmarks_from({points.ptr<float>(), points.total()});
  };
}

int main(int argc, char** argv) try {
  if (argc != 4) throw iwmf::Error("usage: login MATCHER.onnx YUNET.onnx PEOPLE|FRAME");
  const iwmf::OnnxModel matcher(argv[1], {.mean = {0.485F, 0.456F, 0.406F}, .std = {0.229F, 0.224F, 0.225F}});
  const iwmf::IwmfDiff purify(iwmf::builtin_network());

  if (std::filesystem::is_directory(argv[3])) {
    const iwmf::PeopleFolder team = iwmf::read_people(argv[3]);
    const auto guard = iwmf::Guard(matcher, purify).detector(yunet(argv[2])).calibrated(team.photos, team.people);
    iwmf::save_gallery("team.gallery", guard.enrol(team.photos, team.people));
    iwmf::save_calibration("calibration.json", guard.calibration());
    return 0;
  }
  const auto guard = iwmf::Guard(matcher, purify, iwmf::load_calibration("calibration.json")).detector(yunet(argv[2]));
  const iwmf::Verdict verdict = guard.identify(iwmf::read_image(argv[3]), iwmf::load_gallery("team.gallery"));
  if (verdict.accepted) {
    std::cout << "Welcome, " << verdict.person << '\n';
    return 0;
  }
  std::cout << (verdict.retake ? "Try again: " : "Not recognised") << verdict.retake_reason << '\n';
  throw iwmf::Error("For the operator's log: " + verdict.reason());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
