// A pass that rewrites `a - b` as `a + ~b + 1`, with the mistake of adding 2.

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h" // llvm/Passes/PassPlugin.h before LLVM 22

using namespace llvm;

struct MbaSub : PassInfoMixin<MbaSub> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      if (I.getOpcode() != Instruction::Sub)
        continue;
      IRBuilder<> B(&I);
      Value *Sum = B.CreateAdd(I.getOperand(0), B.CreateNot(I.getOperand(1)));
      I.replaceAllUsesWith(B.CreateAdd(Sum, ConstantInt::get(I.getType(), 2)));
      I.eraseFromParent();
    }
    return PreservedAnalyses::none();
  }
};

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "mba-sub", "1", [](PassBuilder &PB) {
            // With this, opt knows the pass by its name also where a pipeline adds it.
            if (auto *Callbacks = PB.getPassInstrumentationCallbacks())
              Callbacks->addClassToPassName(MbaSub::name(), "mba-sub");
            PB.registerPipelineParsingCallback([](StringRef Name, FunctionPassManager &FPM, auto) {
              if (Name == "mba-sub")
                FPM.addPass(MbaSub());
              return Name == "mba-sub";
            });
            PB.registerScalarOptimizerLateEPCallback(
                [](FunctionPassManager &FPM, OptimizationLevel) { FPM.addPass(MbaSub()); });
          }};
}
