#pragma once
// A model behind a purifier. It decides, and suspects an attack when purification changes the model's answer.

#include <iwmf/guard/calibrate_pairs.hpp>
#include <iwmf/guard/probe.hpp>
#include <iwmf/methods/request.hpp>

namespace iwmf {

/// Immutable, cheap to copy, and as safe to call from many threads as its model is. Whatever goes wrong is thrown, so
/// that it cannot pass for a verdict. Each call takes one Image<float>, or Photos for a result for each.
class Guard {
 public:
  /// Throws if a calibration was made for another purifier or model.
  template <Purifier P>
  Guard(GuardedModel model, P purifier, std::optional<Calibration> calibration = {})
      : parts_(std::make_shared<const Parts>(Parts{std::move(model), std::move(purifier)})) {
    if (calibration) adopt(std::move(*calibration));
  }

  /// A calibration then holds the method's name and settings too, and an error can say which differs.
  Guard(GuardedModel model, const Method<float>& method, std::optional<Calibration> calibration = {})
      : parts_(std::make_shared<const Parts>(Parts{std::move(model), method.purifier, method.name, texts_of(method)})) {
    if (calibration) adopt(std::move(*calibration));
  }

  /// With a hardened copy of the model, which must match the template too. Give it before calibrating, and whenever
  /// that calibration is used to verify.
  [[nodiscard]] Guard hardened(GuardedModel copy) const {
    if (calibration_) {
      if (!needs_hardened()) detail::guard::refuse_calibration("without a hardened copy");
      detail::guard::check_model(*calibration_, copy, calibration_->verification->hardened->probe, "hardened copy");
    }
    Guard guard = *this;
    guard.hardened_ = std::make_shared<const GuardedModel>(std::move(copy));
    return guard;
  }

  /// For verification: two clean photos of each person, in one order. A few bad pairs are left out, and named in the
  /// calibration. Throws if there are many, or if the guard would be of no use.
  [[nodiscard]] Guard calibrated(const Photos& enrolled, const Photos& genuine,
                                 const CalibrationSettings& settings = {}, const RunOptions& options = {}) const {
    if (enrolled.size() != genuine.size()) {
      detail::fail("got ", enrolled.size(), " enrolled photos but ", genuine.size(),
                   " genuine ones: each person needs one of both, in one order");
    }
    detail::guard::check_enough_photos(enrolled.size(), true, settings);
    const Photos all = detail::guard::one_after_another(genuine, enrolled);
    return with(detail::guard::calibrate_pairs(pipeline_to_calibrate(all, settings), all, settings, options), options);
  }

  /// For classification, or for screening alone: clean photos, without labels.
  [[nodiscard]] Guard calibrated(const Photos& photos, const CalibrationSettings& settings = {},
                                 const RunOptions& options = {}) const {
    if (hardened_) {
      detail::fail(ErrorKind::bad_setting, "a hardened copy is for verification: to classify, give it as the model");
    }
    detail::guard::check_enough_photos(photos.size(), false, settings);
    return with(detail::guard::calibrate_photos(pipeline_to_calibrate(photos, settings), photos, settings, options),
                options);
  }

  [[nodiscard]] bool is_calibrated() const { return calibration_ != nullptr; }

  [[nodiscard]] const Calibration& calibration() const {
    if (!calibration_) detail::fail(ErrorKind::bad_setting, "the guard has no calibration: make or load one first");
    return *calibration_;
  }

  /// The model's plain embeddings. It needs no calibration, but with one on pairs it refuses unusable photos.
  [[nodiscard]] ModelOutputs enrol(const Photos& photos) const {
    std::vector<detail::guard::Quality> qualities;
    ModelOutputs templates = (calibration_ ? pipeline() : pipeline_for(photos)).raw_outputs(photos, qualities);
    if (calibration_ && calibration_->verification) {
      detail::guard::check_usable(qualities, templates, calibration_->verification->usability.value());
    }
    return templates;
  }

  /// Each photo against the template of its row, or all against one.
  [[nodiscard]] std::vector<Verdict> verify(const Photos& presented, const Templates& templates,
                                            const RunOptions& options = {}) const {
    if (templates.size() != 1 && templates.size() != presented.size()) {
      detail::fail("got ", templates.size(), " templates for ", presented.size(),
                   " photos: pass one for each, or search a gallery with identify");
    }
    return match(presented, templates, templates.size() != 1, options);
  }

  /// Each photo against every template. The threshold rises with their number, so that false_accepts holds for the
  /// search.
  [[nodiscard]] std::vector<Verdict> identify(const Photos& presented, const Templates& gallery,
                                              const RunOptions& options = {}) const {
    if (gallery.size() == 0) detail::fail("the gallery is empty: enrol someone first");
    return match(presented, gallery, false, options);
  }

  [[nodiscard]] std::vector<Classification> classify(const Photos& images, const RunOptions& options = {}) const {
    if (calibration().outputs == OutputKind::embeddings) {
      detail::fail(ErrorKind::bad_setting,
                   "the calibration is for embeddings: to classify, calibrate on single photos");
    }
    std::vector<Classification> answers;
    pipeline().for_each_answer(images, nullptr, options, [&](std::size_t /*index*/, const Answer& answer) {
      answers.push_back(detail::guard::classify(answer, *calibration_));
    });
    return answers;
  }

  /// Only looks for an attack. It works with any calibration.
  [[nodiscard]] std::vector<Screening> screen(const Photos& images, const RunOptions& options = {}) const {
    return screenings(images, nullptr, options);
  }

  /// Uses what this guard's purifier has made of them, unless one is grey, or was purified at another size.
  [[nodiscard]] std::vector<Screening> screen(const Photos& images, const Photos& purified,
                                              const RunOptions& options = {}) const {
    return screenings(images, &purified, options);
  }

  // These are templates so that a Batch is not converted to an Image.

  template <std::same_as<Image<float>> I>
  [[nodiscard]] std::vector<float> enrol(const I& photo) const {
    const ModelOutputs outputs = enrol(detail::guard::one_photo(photo));
    return {outputs.data(), outputs.data() + outputs.size()};
  }

  template <std::same_as<Image<float>> I>
  [[nodiscard]] Verdict verify(const I& presented, const Templates& enrolled, const RunOptions& options = {}) const {
    return verify(detail::guard::one_photo(presented), enrolled, options).front();
  }

  template <std::same_as<Image<float>> I>
  [[nodiscard]] Verdict identify(const I& presented, const Templates& gallery, const RunOptions& options = {}) const {
    return identify(detail::guard::one_photo(presented), gallery, options).front();
  }

  template <std::same_as<Image<float>> I>
  [[nodiscard]] Classification classify(const I& image, const RunOptions& options = {}) const {
    return classify(detail::guard::one_photo(image), options).front();
  }

  template <std::same_as<Image<float>> I>
  [[nodiscard]] Screening screen(const I& image, const RunOptions& options = {}) const {
    return screen(detail::guard::one_photo(image), options).front();
  }

  template <std::same_as<Image<float>> I>
  [[nodiscard]] Screening screen(const I& image, const I& purified, const RunOptions& options = {}) const {
    return screen(detail::guard::one_photo(image), detail::guard::one_photo(purified), options).front();
  }

 private:
  using Answer = detail::guard::Answer;
  using Texts = std::map<std::string, std::string>;

  struct Parts {
    GuardedModel model;
    AnyPurifier<float> purifier;
    std::string method{};
    Texts settings{};
  };

  static Texts texts_of(const Method<float>& method) {
    Texts texts;
    for (const MethodStage& stage : method.stages) {
      const std::string prefix = method.stages.size() > 1 ? stage.name + '.' : "";
      for (const Setting& setting : stage.settings) texts[prefix + setting.name] = setting_text(setting.value);
    }
    if (method.draws) texts["draws"] = std::to_string(*method.draws);
    return texts;
  }

  void adopt(Calibration calibration) {
    detail::guard::check_calibration(calibration);
    detail::guard::check_settings(calibration, parts_->method, parts_->settings);
    detail::guard::check_purifier(calibration, parts_->purifier);
    detail::guard::check_model(calibration, parts_->model, calibration.model_probe, "model");
    if (calibration.verification) detail::guard::assume_what_is_missing(calibration, parts_->model);
    calibration_ = std::make_shared<const Calibration>(std::move(calibration));
  }

  /// Completes a new calibration with what it was made for.
  [[nodiscard]] Guard with(Calibration made, const RunOptions& options) const {
    made.method = parts_->method;
    made.settings = parts_->settings;
    made.purifier_probe = detail::guard::probe_purifier(parts_->purifier, made.size, options.threads);
    made.model_probe = detail::guard::probe_model(parts_->model, made);
    if (hardened_) made.verification->hardened->probe = detail::guard::probe_model(*hardened_, made);
    Guard guard = *this;
    guard.calibration_ = std::make_shared<const Calibration>(std::move(made));
    return guard;
  }

  /// Without a calibration.
  [[nodiscard]] detail::guard::Pipeline pipeline_for(const Photos& photos, std::optional<Size> size = {}) const {
    if (!size) size = parts_->model.size();
    if (!size) size = detail::guard::common_size(photos);
    detail::guard::check_size(*size);
    return {parts_->model, parts_->purifier, *size};
  }

  [[nodiscard]] detail::guard::Pipeline pipeline_to_calibrate(const Photos& photos,
                                                              const CalibrationSettings& settings) const {
    detail::guard::Pipeline found = pipeline_for(photos, settings.size);
    detail::guard::check_batch_independence(parts_->model, found.size);
    if (hardened_) detail::guard::check_batch_independence(*hardened_, found.size);
    found.hardened = hardened_.get();
    return found;
  }

  [[nodiscard]] detail::guard::Pipeline pipeline(const GuardedModel* hardened = nullptr) const {
    return {parts_->model, parts_->purifier, calibration().size, calibration().width, hardened};
  }

  [[nodiscard]] bool needs_hardened() const {
    return calibration().verification && calibration_->verification->hardened;
  }

  [[nodiscard]] std::vector<Verdict> match(const Photos& presented, const Templates& templates, bool pair_by_pair,
                                           const RunOptions& options) const {
    const detail::guard::Matcher matcher(templates, calibration());
    if (needs_hardened() && !hardened_)
      detail::guard::refuse_calibration("with a hardened copy, and this guard has none");
    std::vector<Verdict> verdicts;
    pipeline(hardened_.get()).for_each_answer(presented, nullptr, options, [&](std::size_t i, const Answer& answer) {
      const detail::guard::Evidence evidence(answer, *calibration_);
      verdicts.push_back(pair_by_pair ? matcher.against(i, evidence) : matcher.best(evidence));
    });
    return verdicts;
  }

  [[nodiscard]] std::vector<Screening> screenings(const Photos& images, const Photos* ready,
                                                  const RunOptions& options) const {
    std::vector<Screening> found;
    pipeline().for_each_answer(images, ready, options, [&](std::size_t /*index*/, const Answer& answer) {
      found.push_back(detail::guard::screen(answer, *calibration_));
    });
    return found;
  }

  std::shared_ptr<const Parts> parts_;
  std::shared_ptr<const GuardedModel> hardened_;
  std::shared_ptr<const Calibration> calibration_;
};

}  // namespace iwmf
