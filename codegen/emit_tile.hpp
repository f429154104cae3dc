// The statements that move a tile, or work on each of its elements.
#pragma once

#include "codegen/kernel_scope.hpp"

namespace lora::codegen {

void emit_tile(const KernelScope& scope, const ir::Load& load);
void emit_tile(const KernelScope& scope, const ir::Store& store);
void emit_tile(const KernelScope& scope, const ir::Copy& copy);
void emit_tile(const KernelScope& scope, const ir::Compute& compute);
void emit_tile(const KernelScope& scope, const ir::Survey& survey);
void emit_tile(const KernelScope& scope, const ir::Seed& seed);
void emit_tile(const KernelScope& scope, const ir::Rescale& rescale);
void emit_tile(const KernelScope& scope, const ir::Audit& audit);

/// The kernel's parameters that describe a bulk copy's source, that receive a survey, and that hold
/// the rms and the scale of an input's lines.
std::string map_variable(const ir::Copy& copy);
std::string digest_variable(const ir::Survey& survey);
std::string lines_variable(const std::string& input);

}  // namespace lora::codegen
