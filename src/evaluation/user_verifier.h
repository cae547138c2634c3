#pragma once

#include <memory>

#include "evaluation/contents.h"
#include "evaluation/device_context.h"

namespace tutti::detail {

/// The job's verifier function. It is loaded at its first call, and only once.
class UserVerifier {
public:
    /// `seconds` is the limit for each call.
    UserVerifier(DeviceContext& context, const Binary& binary, double seconds)
        : context_(context), binary_(binary), seconds_(seconds) {}

    /// Shows it copies of `contents`, in which an empty buffer stands for poison.
    VerifierVerdict judge(const Scope& scope, const ArgumentBytes& contents);

private:
    DeviceContext& context_;
    const Binary& binary_;
    double seconds_;
    std::unique_ptr<Module> module_;
};

}  // namespace tutti::detail
