// One run of one plan, under the guard's watch.
#pragma once

#include "codegen/runtime/guard.hpp"
#include "codegen/runtime/inspection.hpp"

namespace lora::runtime {

class Attempt final : public Watch {
 public:
  /// With no `limits` the guard only answers the plan's questions, and never objects to the inputs.
  Attempt(const Plan& plan, const Call& call, Inspection& inspection,
          const std::vector<double>* limits = nullptr)
      : plan_(plan),
        call_(call),
        inspection_(inspection),
        limits_(plan.guarded ? limits : nullptr) {}

  /// Returns why `output` must not be used, or null.
  const char* run(at::Tensor& output, Setting setting = {}) {
    // The plan starts before the glance is in, so that the GPU does not wait for the host. A plan
    // that follows another has the evidence at hand.
    if (plan_.guarded && !inspection_.start_glance()) {
      if (!promising() || (inspection_.has_surveyed() && !admitted())) return objection_;
    }
    output = call_.run(plan_.run, this, setting);
    if (admitted() && tally_.defined())
      objection_ = SpeculationGuard::objection(audit_ = read_tally());
    return objection_;
  }

  /// All zeros unless the plan has repaired.
  const Tally& audit() const { return audit_; }

 private:
  Tally read_tally() const {
    Tally tally;
    cudaStream_t stream = at::cuda::getCurrentCUDAStream();
    C10_CUDA_CHECK(
        cudaMemcpyAsync(&tally, tally_.data_ptr(), sizeof tally, cudaMemcpyDeviceToHost, stream));
    C10_CUDA_CHECK(cudaStreamSynchronize(stream));
    return tally;
  }

  float scale(int input) override { return inspection_.glance().scale(plan_, input); }

  bool promising() override {
    const Evidence& glance = inspection_.glance();
    if (limits_ == nullptr || objection_ != nullptr) return objection_ == nullptr;
    objection_ = Guard(glance, plan_).early_objection(*limits_);
    promised_ = objection_ == nullptr;
    if (!promised_) return false;
    survey_if_all_digested();
    inspection_.start_survey(plan_);
    return true;
  }

  Veto veto() override {
    return inspection_.veto(limits_ != nullptr && !limits_->empty() ? limits_->front() : INFINITY);
  }

  /// A kernel that was vetoed has left no digest, so none is read before the verdict of the glance.
  void survey_if_all_digested() {
    if (promised_ && digests_.size() == plan_.digested.size())
      inspection_.survey_digests(digests_, digest_stream_);
  }

  /// Digests that share a stream share a launch.
  void digest(cudaStream_t stream, int input, const Matrix& digest) override {
    if (limits_ == nullptr) return;
    if (stream != digest_stream_) inspection_.survey_digests(digests_, digest_stream_);
    digest_stream_ = stream;
    digests_.emplace_back(input, digest);
    survey_if_all_digested();
  }

  bool admitted() override {
    if (limits_ != nullptr && objection_ == nullptr && !std::exchange(judged_, true))
      objection_ = Guard(inspection_.finish_survey(plan_), plan_).objection(*limits_);
    return objection_ == nullptr;
  }

  float underflow() override {
    return static_cast<float>(
        SpeculationGuard(inspection_.finish_survey(plan_), plan_).underflow());
  }

  Matrix lines(int input) override {
    inspection_.finish_survey(plan_);
    return inspection_.lines(input);
  }

  Tally* tally() override {
    tally_ = at::empty({sizeof(Tally)}, at::device(call_.device()).dtype(at::kByte));
    C10_CUDA_CHECK(
        cudaMemsetAsync(tally_.data_ptr(), 0, sizeof(Tally), at::cuda::getCurrentCUDAStream()));
    return static_cast<Tally*>(tally_.data_ptr());
  }

  const Plan& plan_;
  const Call& call_;
  Inspection& inspection_;
  const std::vector<double>* limits_;
  const char* objection_ = nullptr;
  bool promised_ = false, judged_ = false;
  std::vector<std::pair<int, Matrix>> digests_;
  cudaStream_t digest_stream_ = nullptr;
  at::Tensor tally_;
  Tally audit_;
};

}  // namespace lora::runtime
