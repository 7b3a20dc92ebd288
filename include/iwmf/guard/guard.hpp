#pragma once
// A model behind a purifier. It decides, and suspects an attack when purification changes the model's answer.

#include <iwmf/guard/calibrate_people.hpp>
#include <iwmf/guard/enrolment.hpp>
#include <iwmf/guard/gallery.hpp>
#include <iwmf/guard/matcher.hpp>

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
      : parts_(std::make_shared<const Parts>(
            Parts{std::move(model), method.purifier, method.name, detail::guard::texts_of(method)})) {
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

  /// For whole photos: it aligns the largest face, and purifies after that. No face is a retake.
  [[nodiscard]] Guard detector(Detector find) const {
    Guard guard = *this;
    guard.detector_ = find ? std::make_shared<const Detector>(std::move(find)) : nullptr;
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
    detail::guard::check_limit(enrolled.size(), "people");
    return verifying(detail::guard::one_after_another(genuine, enrolled),
                     detail::guard::shots_of_pairs(enrolled.size()), settings, options);
  }

  /// The same from any number of photos of each person, with a name for each photo.
  template <std::same_as<std::vector<std::string>> Names>  // so that {} is taken for settings
  [[nodiscard]] Guard calibrated(const Photos& photos, const Names& people, const CalibrationSettings& settings = {},
                                 const RunOptions& options = {}) const {
    detail::guard::check_names(photos, people);
    detail::guard::check_limit(photos.size(), "photos");
    return verifying(photos, detail::guard::shots_of_people(people), settings, options);
  }

  /// For classification, or for screening alone: clean photos, without labels.
  [[nodiscard]] Guard calibrated(const Photos& photos, const CalibrationSettings& settings = {},
                                 const RunOptions& options = {}) const {
    if (hardened_) {
      detail::fail(ErrorKind::bad_setting, "a hardened copy is for verification: to classify, give it as the model");
    }
    detail::guard::check_enough(photos.size(), false, settings);
    return with(detail::guard::calibrate_photos(pipeline_to_calibrate(photos, settings), photos, settings, options),
                options);
  }

  /// With new alarms, from clean photos without labels. The thresholds of the scores stay. Of the settings, only
  /// false_alarms, noise_test and cameras count.
  [[nodiscard]] Guard refreshed(const Photos& photos, CalibrationSettings settings = {},
                                const RunOptions& options = {}) const {
    settings.embeddings = calibration().outputs == OutputKind::embeddings;
    settings.size = calibration_->size;
    settings.noise_test = settings.noise_test.value_or(calibration_->noise_threshold.has_value());
    if (!calibration_->verification) return calibrated(photos, settings, options);
    detail::guard::check_enough(photos.size(), false, settings);
    Guard guard = *this;
    guard.calibration_ = std::make_shared<const Calibration>(
        detail::guard::refresh_alarms(*calibration_, pipeline(), photos, settings, options));
    return guard;
  }

  [[nodiscard]] bool is_calibrated() const { return calibration_ != nullptr; }

  /// Whether it runs the purifier with `distilled` off, because its calibration was made so.
  [[nodiscard]] bool sets_students_aside() const { return !distilled_; }

  [[nodiscard]] const Calibration& calibration() const {
    if (!calibration_) detail::fail(ErrorKind::bad_setting, "the guard has no calibration: make or load one first");
    return *calibration_;
  }

  /// The model's plain embeddings. It needs no calibration, but with one for verification it refuses unusable photos.
  [[nodiscard]] ModelOutputs enrol(const Photos& photos) const {
    detail::guard::Pipeline used = calibration_ ? pipeline() : pipeline_for(photos);
    return templates_of(photos, used, {});
  }

  /// The same with a name for each photo. With no photos, it is an empty gallery for this model.
  [[nodiscard]] Gallery enrol(const Photos& photos, const std::vector<std::string>& people) const {
    detail::guard::check_names(photos, people);
    detail::guard::Pipeline used = calibration_ ? pipeline() : pipeline_for(photos);
    const ModelOutputs templates = templates_of(photos, used, people);
    if (used.width == 0) used.width = parts_->model(detail::guard::probe_pictures(1, used.size)).size();
    Gallery gallery({used.width, detail::guard::probe_model(parts_->model, {.width = used.width, .size = used.size})});
    for (std::size_t i = 0; i < people.size(); ++i) gallery.add(people[i], {&templates(i, 0), 1, used.width});
    return gallery;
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

  /// Against one person's templates, which `gallery[name]` gives.
  [[nodiscard]] std::vector<Verdict> verify(const Photos& presented, const Gallery& person,
                                            const RunOptions& options = {}) const {
    if (person.size() != 1) {
      detail::fail("got a gallery of ", person.size(),
                   " people: verify against gallery[name], or search with identify");
    }
    return identify(presented, person, options);
  }

  /// Also names the person who is accepted.
  [[nodiscard]] std::vector<Verdict> identify(const Photos& presented, const Gallery& gallery,
                                              const RunOptions& options = {}) const {
    detail::guard::verification_of(calibration());
    gallery.check_model({calibration_->width, calibration_->model_probe});
    std::vector<Verdict> verdicts = identify(presented, gallery.templates(), options);
    for (Verdict& verdict : verdicts) verdict.person = verdict.accepted ? gallery.owners()[verdict.match] : "";
    return verdicts;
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

  template <std::same_as<Image<float>> I, class Enrolled = Templates>
  [[nodiscard]] Verdict verify(const I& presented, const Enrolled& enrolled, const RunOptions& options = {}) const {
    return verify(detail::guard::one_photo(presented), enrolled, options).front();
  }

  template <std::same_as<Image<float>> I, class Enrolled = Templates>
  [[nodiscard]] Verdict identify(const I& presented, const Enrolled& gallery, const RunOptions& options = {}) const {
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

  struct Parts {
    GuardedModel model;
    AnyPurifier<float> purifier;
    std::string method{};
    std::map<std::string, std::string> settings{};
  };

  [[nodiscard]] Guard verifying(const Photos& photos, detail::guard::Shots shots, const CalibrationSettings& settings,
                                const RunOptions& options) const {
    detail::guard::check_enough(detail::guard::count_people(shots), true, settings);
    detail::guard::check_second_photos(shots);
    return with(detail::guard::calibrate_people(pipeline_to_calibrate(photos, settings), photos, std::move(shots),
                                                settings, options),
                options);
  }

  [[nodiscard]] ModelOutputs templates_of(const Photos& photos, detail::guard::Pipeline& used,
                                          const std::vector<std::string>& people) const {
    std::vector<detail::guard::Quality> qualities;
    ModelOutputs templates = used.raw_outputs(photos, qualities);
    const bool vets = calibration_ && calibration_->verification;
    detail::guard::check_enrolment(qualities, templates, vets ? &*calibration_->verification : nullptr, people);
    return templates;
  }

  void adopt(Calibration calibration) {
    detail::guard::check_calibration(calibration);
    detail::guard::check_settings(calibration, parts_->method, parts_->settings);
    distilled_ = detail::guard::check_purifier(calibration, parts_->purifier);
    detail::guard::check_model(calibration, parts_->model, calibration.model_probe, "model");
    if (calibration.verification) detail::guard::assume_what_is_missing(calibration, parts_->model);
    calibration_ = std::make_shared<const Calibration>(std::move(calibration));
  }

  /// Completes a new calibration with what it was made for.
  [[nodiscard]] Guard with(Calibration made, const RunOptions& options) const {
    made.method = parts_->method;
    made.settings = parts_->settings;
    made.purifier_probe = detail::guard::repeatable_probe(parts_->purifier, made.size, options.threads);
    made.model_probe = detail::guard::probe_model(parts_->model, made);
    if (hardened_) made.verification->hardened->probe = detail::guard::probe_model(*hardened_, made);
    Guard guard = *this;
    guard.calibration_ = std::make_shared<const Calibration>(std::move(made));
    guard.distilled_ = true;
    return guard;
  }

  /// Without a calibration.
  [[nodiscard]] detail::guard::Pipeline pipeline_for(const Photos& photos, std::optional<Size> size = {}) const {
    if (!size) size = parts_->model.size();
    if (!size) size = detector_ ? detail::guard::aligned_size : detail::guard::common_size(photos);
    detail::guard::check_size(*size);
    return {parts_->model, parts_->purifier, *size, 0, nullptr, detector_.get()};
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
    const double exposure = calibration().verification ? calibration_->verification->exposure : 0;
    return {parts_->model, parts_->purifier, calibration_->size, calibration_->width,
            hardened,      detector_.get(),  exposure,           distilled_};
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
      verdicts.push_back(pair_by_pair ? matcher.against(i, evidence) : matcher.best(evidence, options.threads));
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
  std::shared_ptr<const Detector> detector_;
  std::shared_ptr<const Calibration> calibration_;
  bool distilled_ = true;
};

}  // namespace iwmf
